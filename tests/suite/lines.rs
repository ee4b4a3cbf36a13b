//! Offers, lines and arrivals.

use crate::support::*;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use scentfield::Sim;

fn tills(count: u32) -> Sim {
    run(open("tests/crowds/tills.toml", &[&format!("tills={count}"), "world.sample=200000"]))
}

#[test]
fn three_tills_agree_with_erlang_c() {
    let mut sim = tills(3);
    let (served, wait) = (metric(&sim, "served"), metric(&sim, "mean_wait"));
    println!("3 tills: {served} served, mean wait {wait}");
    assert!((served - 33_333.0).abs() < 800.0 && (22.6..=32.7).contains(&wait));
    let report = &sim.report().unwrap().offers["till.pay"];
    assert_eq!((f64::from(report.served), report.mean_wait.map(f64::from)), (served, Some(wait)));
    assert_eq!(report.p95_wait.map(f64::from), Some(metric(&sim, "slowest")));
    assert!((report.utilisation.unwrap() - 2.0 / 3.0).abs() < 0.03);
}

#[test]
fn four_tills_agree_with_erlang_c() {
    let wait = metric(&tills(4), "mean_wait");
    println!("4 tills: mean wait {wait}");
    assert!((4.3..=6.6).contains(&wait));
}

const SHOP: &str = r#"
[world]
ticks = 150
vars = { left = 0 }
map = """
#############
#..T..T..c..#
#...........#
#.......c...#
#..........c#
E..........X#
#############
"""
[legend]
T = { kind = "till", heading = 180 }
c = "chair"
E = "door"
X = "exit"
[params]
rate = 0.5
patience = 1000
[[arrivals]]
kind = "guest"
from = "door"
rate = "rate/s"
[kinds]
door.solid = false
exit.solid = false
[kinds.till.offers.pay]
spot = "front"
line = "shared"
do = "served = tick; stood = waited; desk = host; wait(randint(2, 9) * 1s)"
[kinds.chair.offers.sit]
spot = "on"
do = "seat = host; wait(randint(1, 12) * 1s); seat = nobody"
[kinds.guest]
vars = { served = 0, stood = 0.0, desk = "till", seat = "chair" }
rules = [{ checks = ["chance(0.005)"], success = "world.left += 1; die()" }]
needs = [{ do = "use(till.pay, patience = patience); use(chair.sit, patience = 9s); goto(exit); world.left += 1; die()" }]
[metrics]
balance = "arrived(guest) - world.left - count(guest) - outside(guest)"
outside = "outside(guest)"
"#;

proptest! {
    #![proptest_config(Config { cases: 8, rng_seed: RngSeed::Fixed(3), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn lines_are_fair_seats_hold_one_and_nobody_is_lost(seed in 0_u64..1 << 20, rate in 0.2..2.5, patience in 5_u32..60, is_shared: bool) {
        // Those who walk up to a till take different times to get there, so the order of service shows best with no walk.
        let line = if is_shared { "shared" } else { "own" };
        let settings = [format!("world.seed={seed}"), format!("rate={rate:.2}"), format!("patience={patience}"), format!("kinds.till.offers.pay.line={line}")];
        for spot in ["anywhere", "front"] {
            let spot_setting = format!("kinds.till.offers.pay.spot={spot}");
            let settings: Vec<&str> = settings.iter().chain([&spot_setting]).map(String::as_str).collect();
            let mut sim = start(&gpu(), model(SHOP, &settings));
            // For each line, when those served joined it, in the order in which they were served.
            let mut joined: [Vec<f64>; 2] = Default::default();
            for tick in 1..=150 {
                advance(&mut sim, tick);
                prop_assert_eq!(metric(&sim, "balance"), 0.0);
                let guests = sim.agents(4).unwrap();
                let value = |guest: &scentfield::sim::Agent, var: usize| guest.vars[var].as_f64();
                let mut seats: Vec<f64> = guests.iter().filter_map(|guest| value(guest, 3)).collect();
                seats.sort_by(f64::total_cmp);
                prop_assert!(seats.windows(2).all(|pair| pair[0] != pair[1]), "a seat holds two at tick {}", tick);
                let cells: std::collections::BTreeSet<_> = guests.iter().map(|guest| (guest.x, guest.y)).collect();
                prop_assert_eq!(cells.len(), guests.len());
                let mut now: Vec<_> = guests.iter().filter(|guest| value(guest, 0) == Some(tick.into())).collect();
                now.sort_by(|a, b| value(b, 1).unwrap().total_cmp(&value(a, 1).unwrap()));
                for guest in now {
                    let waited = value(guest, 1).unwrap();
                    prop_assert!(waited <= f64::from(patience));
                    joined[if is_shared { 0 } else { value(guest, 2).unwrap() as usize }].push(f64::from(tick) - waited);
                }
            }
            prop_assert!(joined.concat().len() > 10);
            prop_assert!(spot == "front" || joined.iter().all(|line| line.is_sorted()), "{:?}", joined);
        }
    }
}

#[test]
fn those_who_walk_are_served_in_the_order_in_which_they_joined() {
    // With one till, the order in which people are called is the order in which they are served.
    let settings = [
        "legend.T=floor",
        "kinds.till.positions=[[6,1]]",
        "kinds.till.init=heading = 180",
        "kinds.guest.rules=[]",
        "rate=0.3",
        "kinds.till.offers.pay.line=own",
        "kinds.till.offers.pay.do=served = tick; stood = waited; wait(5s)",
    ];
    let mut sim = start(&gpu(), model(SHOP, &settings));
    let (mut order, mut places) = (Vec::new(), std::collections::BTreeMap::new());
    for tick in 1..=200 {
        advance(&mut sim, tick);
        for guest in sim.agents(4).unwrap() {
            match guest.vars[0].as_f64() {
                Some(0.0) if guest.x == 6 && guest.y > 2 => {
                    places.entry(guest.id).or_insert_with(Vec::new).push(guest.y)
                }
                served if served == Some(tick.into()) => order.push((f64::from(tick), guest.vars[1].as_f64().unwrap())),
                _ => {}
            }
        }
    }
    // Whoever waited was called in the tick that the one before was done, which gives the tick when they joined.
    let joined: Vec<f64> =
        order.windows(2).filter(|pair| pair[1].1 > 0.0).map(|pair| pair[0].0 + 5.0 - pair[1].1).collect();
    assert!(joined.len() > 15 && joined.is_sorted(), "{joined:?}");
    let shuffled =
        places.values().filter(|rows| rows.ends_with(&[3]) && rows.contains(&4) && rows.contains(&5)).count();
    assert!(shuffled > 5, "{places:?}");
}

#[test]
fn a_thousand_who_join_at_once_are_served_one_a_tick() {
    let world = "[world]\nsize = [8, 8]\nticks = 1000\n[kinds.desk]\ncount = 1\noffers.ask = { spot = 'anywhere', line = 'shared', do = 'turn = tick; wait(1s)' }\n\
                 [kinds.caller]\nsolid = false\ncount = 1000\nvars = { turn = 0 }\nneeds = [{ when = 'turn == 0', do = 'use(desk.ask)' }]";
    let mut sim = run(model(world, &[]));
    let mut turns: Vec<f64> = sim.agents(1).unwrap().iter().map(|caller| caller.vars[0].as_f64().unwrap()).collect();
    assert!(!turns.is_sorted());
    turns.sort_by(f64::total_cmp);
    assert!(turns.into_iter().eq((1..=1000).map(f64::from)));
    let report = &sim.report().unwrap().offers["desk.ask"];
    assert_eq!(
        (report.longest_line, report.mean_wait, report.p95_wait, report.utilisation),
        (999, Some(499.5), Some(949.0), Some(1.0))
    );
}

#[test]
fn a_closed_offer_turns_people_away_and_a_full_door_keeps_them_outside() {
    let mut sim = run(model(SHOP, &["kinds.till.offers.pay.when=false", "rate=5"]));
    let report = sim.report().unwrap();
    assert!(report.offers["till.pay"].served == 0 && report.offers["till.pay"].turned_away > 30);
    assert!(report.arrivals["guest"].outside > 300 && metric(&sim, "balance") == 0.0);
}

#[test]
fn rate_files_as_people_save_them() {
    let folder = tempfile::tempdir().unwrap();
    let world = "[world]\nsize = [4, 4]\ndt = '20min'\nticks = 72\n[kinds.moth]\nsolid = false\n[[arrivals]]\nkind = 'moth'\nrate_file = 'r.csv'\n\
                 [metrics]\nmoths = 'arrived(moth)'";
    std::fs::write(folder.path().join("w.toml"), world).unwrap();
    let load = |csv: &str| {
        std::fs::write(folder.path().join("r.csv"), csv).unwrap();
        scentfield::load(folder.path().join("w.toml").to_str().unwrap(), &[""; 0])
    };
    let clean = load("time,rate\n09:00:00,1200.5\n13:30:00,0\n").unwrap();
    let variants = [
        "\u{feff}Lunch count\r\n\r\nTime;Rate\r\n9:00;1200,5\r\n13:30;0;\r\n",
        "rate\ttime\n0\t1:30 PM\n1200.5/h\t9:00 AM",
        "9:00, 1200.5\n13:30, 0",
    ];
    variants
        .into_iter()
        .for_each(|csv| assert_eq!(load(csv).unwrap().arrivals[0].rates, clean.arrivals[0].rates, "{csv}"));
    for (csv, cause) in [
        ("time,rate\n\n9:00,x", "r.csv:3:"),
        ("time,rate\n9:00,1,5", "more cells"),
        ("time,rate\nnoon,1", "not a time"),
        ("9:00,1\n9:00,2", "earlier row"),
    ] {
        assert!(load(csv).unwrap_err().to_string().contains(cause), "{csv}");
    }
    let counts = &history(&mut start(&gpu(), clean))[0];
    assert_eq!((counts[27], counts[41]), (0.0, counts[72]));
    assert!((counts[72] - 4.5 * 1200.5).abs() < 370.0 && counts[41] > counts[40]);
}

#[test]
fn the_cafe_and_the_library_serve_their_visitors() {
    let mut cafe = run(open("cafe", &["world.start=2027-01-04T12:00:00", "world.vars.on_shift=3", "world.ticks=4000"]));
    let report = cafe.report().unwrap();
    assert!(report.offers.values().all(|offer| offer.served > 5) && report.no_path_steps == 0, "{report:?}");
    // Every customer's every second is in the heat map.
    let heat: f64 =
        cafe.field(cafe.model().kinds.last().unwrap().heatmap.unwrap()).unwrap().into_iter().map(f64::from).sum();
    assert_eq!(heat, 0.5 * (cafe.totals().agent_steps - 4 * 4000) as f64);

    let mut library = run(open("library", &["world.ticks=4000"]));
    assert!(library.model().warnings.is_empty() && metric(&library, "loans") > 10.0);
    let report = library.report().unwrap();
    assert!(report.offers["shelf.browse"].served > 2 * report.offers["desk.lend"].served);
}

#[test]
fn the_food_court_keeps_its_customers() {
    assert!(open("food-court", &[]).starting_count(7) >= 100_000);
    let mut sim = run(open("food-court", &["across=2", "down=2", "world.ticks=3000"]));
    let report = sim.report().unwrap();
    assert!(
        metric(&sim, "customers") > 340.0 && report.offers["till.order"].served > 900 && report.no_path_steps == 0,
        "{report:?}"
    );
}

#[test]
fn the_study_of_tills_runs_as_written() {
    let mut sim = run(open("docs/tutorial/tills.toml", &["world.ticks=4000"]));
    assert!(sim.model().warnings.is_empty() && sim.report().unwrap().offers["till.pay"].served > 5);
    let (page, world) = (include_str!("../../docs/tills.md"), include_str!("../../docs/tutorial/tills.toml"));
    let excerpts: Vec<&str> = page.split("```toml\n").skip(1).map(|rest| rest.split("```").next().unwrap()).collect();
    assert!(excerpts.len() >= 3 && excerpts.iter().all(|excerpt| world.contains(excerpt)));
}
