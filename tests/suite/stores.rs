//! The shoe store, the mall and the towns.

use crate::support::*;
use scentfield::Model;
use scentfield::model::Traced;
use scentfield::world::builtin;
use std::collections::BTreeSet;

#[test]
fn the_shoe_store_has_its_day() {
    let model = open("shoe-store", &["world.sample=28800"]);
    let salesperson = model.kinds.iter().position(|kind| kind.name == "salesperson").unwrap();
    let mut sim = start(&gpu(), Model { trace: Some(Traced::Agent(salesperson, 0)), ..model.clone() });
    let mut chosen = BTreeSet::new();
    sim.run_until(model.ticks, |progress| {
        chosen.extend(progress.story.iter().map(|line| line.note).filter(|note| model.notes[*note].is_choice));
        Ok(())
    })
    .unwrap();
    let (visits, sales) = (metric(&sim, "visits"), metric(&sim, "sales"));
    println!("{visits} visits, {sales} sales");
    assert!((600.0..=790.0).contains(&visits) && (0.25..=0.41).contains(&(sales / visits)));
    assert_eq!(chosen.len(), 5, "every need gets its turn");
}

#[test]
fn the_mall_is_the_same_store() {
    let from_map =
        |name| builtin::find(name).unwrap().text.split("[view]").next().unwrap().split_once("moves = 4").unwrap().1;
    assert_eq!(from_map("mall"), from_map("shoe-store"));
    assert_eq!(open("mall", &[]).starting_count(4), 10_000);
}

/// `SCENTFIELD_MALL=100` runs the whole mall, which takes minutes on a software adapter.
#[test]
fn in_the_mall_nobody_is_stuck_and_no_message_strays() {
    let side = std::env::var("SCENTFIELD_MALL").unwrap_or("12".into());
    // Every handler checks that the sender stands in its own store, and each salesperson notes its last move and customer.
    let own_store = "(x + dx) div 16 == x div 16 and (y + dy) div 7 == y div 7";
    let check = |kind: &str| {
        let here = own_store.replace("(x + dx)", "my.x").replace("(y + dy)", "my.y");
        format!("world.strays += sender != nobody and count_near({kind} where name == sender and {here}, 15) == 0; ")
    };
    let text = builtin::find("mall").unwrap().text;
    let text = text
        .replace("vars = { ", "init = 'name = self'\nvars = { name = 'KIND', ")
        .replacen("'KIND'", "'register'", 1)
        .replacen("'KIND'", "'bench'", 1)
        .replacen("'KIND'", "'salesperson', place = 0, moved_at = 0, served_at = 0", 1)
        .replace("on.sale = '", &format!("on.sale = '{}", check("salesperson")))
        .replace("on.help = \"\"\"\n", &format!("on.help = \"\"\"\n{}", check("salesperson")))
        .replace("on.door_bell = \"", &format!("on.door_bell = \"world.bells += 1; {}", check("bench")))
        .replace("on.take_box = \"", &format!("on.take_box = \"{}", check("register")))
        .replace("on.customer_left = \"", "on.customer_left = \"served_at = tick; ")
        .replace(
            "since_cleaning = 1 }",
            "since_cleaning = 1 }\nsuccess = 'if place != x + 2000 * y { place = x + 2000 * y; moved_at = tick }'",
        );
    let settings = [
        &format!("world.repeat=[{side},{side}]"),
        "world.ticks=5001",
        "world.vars={ strays = 0, bells = 0 }",
        "metrics.strays=world.strays",
        "metrics.unheard=sum(bench, visits) - world.bells",
        "metrics.still=max(salesperson, tick - moved_at)",
        "metrics.idle=max(salesperson, tick - served_at)",
    ];
    let sim = run(model(&text, &settings));
    println!("{:?}", sim.metrics());
    assert_eq!([metric(&sim, "strays"), metric(&sim, "unheard")], [0.0, 0.0]);
    // A customer comes with chance 0.5 every 20 ticks, so 600 ticks without one is a chance in a billion.
    assert!(metric(&sim, "still") < 50.0 && metric(&sim, "idle") < 600.0);
}

#[test]
fn the_gold_rush_town_works() {
    let model = open("town", &[]);
    let rules = |kind: &&scentfield::model::Kind| kind.is_fixed() && kind.acts();
    assert!(model.kinds.iter().filter(rules).count() >= 10);
    assert!(model.notes.iter().filter(|note| note.text.ends_with("fires")).count() >= 40);
    // One week, of which the nights are skipped.
    let sim = run(Model { ticks: 7 * 16 * 12, ..model });
    assert_eq!(sim.model().clock.show(sim.time()), "2027-01-10T21:00:00");
    assert_eq!((metric(&sim, "market_days"), sim.totals().dropped_entries), (1.0, 6));
    assert!(
        ["cart_trips", "shoes_sold", "crime", "treasury"].iter().all(|name| metric(&sim, name) > 0.0),
        "{:?}",
        sim.metrics()
    );
}

#[test]
fn a_json_town_is_changed_without_a_rebuild() {
    let folder = tempfile::tempdir().unwrap();
    let text = builtin::find("small-town").unwrap().text;
    std::fs::write(folder.path().join("mod.json"), text.replace("\"baked\": 2", "\"baked\": 4")).unwrap();
    let baked = |world: &str| metric(&run(open(world, &[])), "baked");
    let plain = baked("small-town");
    assert!(plain > 0.0);
    assert_eq!(baked(folder.path().join("mod.json").to_str().unwrap()), 2.0 * plain);
}
