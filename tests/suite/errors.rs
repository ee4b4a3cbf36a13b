//! Mistakes are named, and pointed at.

use crate::support::*;
use scentfield::codegen::{Shape, compile};
use scentfield::{Error, Sim};

const START: &str = "[world]\nsize = [8, 8]\nvars = { gold = 0 }\n[fields.trail]\ntype = 'diffusion'\n[kinds.ant]\ncount = 2\n\
                     vars = { n = 0, f = 0.0, mood = ['calm', 'angry'] }\n";

fn with_script(script: &str) -> String {
    format!("{START}[[kinds.ant.needs]]\ndo = '''\n{script}\n'''\n")
}

fn refusal(toml: &str, settings: &[&str]) -> String {
    match scentfield::load_text(toml, settings).and_then(|model| compile(&model, Shape::SOFTWARE)) {
        Err(error) if error.exit_status() == 2 => error.to_string(),
        Err(error) => panic!("wrong sort of error: {error}"),
        Ok(_) => panic!("accepted:\n{toml}"),
    }
}

#[test]
fn an_error_shows_file_line_text_and_hint() {
    let expected = "\
error: unknown field `trial`; did you mean `trail`?
  --> world.toml:11:7
   |
11 | climb(trial)
   |       ^^^^^

error: expected an integer, found a float
  --> world.toml:12:5
   |
12 | n = n / 2
   |     ^^^^^
   |
   = help: round it with `round`, `floor` or `div`; or, for a variable, start it as a float such as `0.0`";
    assert_eq!(refusal(&with_script("climb(trial)\nn = n / 2"), &[]), expected);
}

#[test]
fn scripts() {
    let deep = format!("n = {}1{}", "(".repeat(5000), ")".repeat(5000));
    let long = format!("n = 1{}", " + 1".repeat(5000));
    let cases = [
        ("wandr()", "did you mean `wander`?"),
        ("mood = angy", "did you mean `angry`?"),
        ("n = count_near(aunt)", "did you mean `ant`?"),
        ("remove(ant, ahaed)", "did you mean `ahead`?"),
        ("if n { die() }", "expected true or false, found an integer"),
        ("if n = 1 { die() }", "to compare, write `==`"),
        ("if n > 1 && n < 3 { die() }", "write `and`"),
        ("if 1 < n < 3 { die() }", "do not chain"),
        ("if true { die()", "never closed"),
        ("}", "closes nothing"),
        ("n == 1", "to assign, write `=`"),
        ("x = 3", "changes place with"),
        ("trail = 1", "`deposit` and `consume`"),
        ("world.gold = 1", "only by `+=`"),
        ("n = gold", "write `world.gold`"),
        ("n = dx", "candidate cell"),
        ("n = sum(ant, n)", "only a metric"),
        ("n = 3000000000", "does not fit"),
        ("f = 5parsec", "unknown unit"),
        ("turn()", "write `turn(degrees)`"),
        ("n = die()", "gives no value"),
        ("move(forward())", "may only read"),
        ("move(0, witin = 2)", "no argument named `witin`"),
        ("n = count_near(ant, n)", "can read only parameters"),
        ("n = count_near(ant, 101)", "from 0 to 100"),
        ("move(count_near(ant, 50), within = 50)", "more than 60000 cells"),
        ("spawn(ant, beside, m = 1)", "unknown variable `m`"),
        ("send(ant, helo)", "unknown message `helo`"),
        ("broadcast(ant, helo)", "give `ant` a handler"),
        ("while n < 3 { n += 1 }", "without a lasting call"),
        ("while true { if n > 0 { wait(1s) } }", "without a lasting call"),
        ("pose(sit)", "has no `poses`"),
        ("say(hello)", "text in quotes"),
        ("n = sender", "only a message's handler"),
        ("n = self", "found a reference to a `ant`"),
        ("die", "write `die()`"),
        ("climb(ant)", "`ant` is a kind, and `climb` follows a field"),
        ("if chance(30) { die() }", "from 0 to 1, not 30"),
        ("n = random(5)", "`randint(a, b)`"),
        ("if n > 1 { die() } elif n > 0 { die() }", "write `else if`"),
        ("spawn(ant, count = 2)", "only a world script"),
        ("ant.n -= 1", "another's variables"),
        (&deep, "nested more than"),
        (&long, "more than 256 operators"),
    ];
    for (script, cause) in cases {
        let message = refusal(&with_script(script), &[]);
        assert!(message.contains(cause) && message.contains("world.toml:11:"), "{message}");
        assert_eq!(message.matches("error:").count(), 1, "{message}");
    }
}

#[test]
fn keys_and_settings() {
    let cases = [
        ("world.sise=3", "did you mean `size`?"),
        ("world.size=[0,4]", "from 1 to"),
        ("world.size=7", "a list of two numbers"),
        ("world.edges=torus", "the choices are `wall`, `wrap`"),
        ("world.moves=6", "8 or 4"),
        ("world.dt=0", "must be from"),
        ("world.start=soon", "not a date"),
        ("world.stop=1", "expected true or false"),
        ("world.map_file=missing.map", "cannot read `missing.map`"),
        ("fields.trail.spread=1.5", "from 0 to 1, not 1.5"),
        ("fields.trail.spread=nan", "fits a 32-bit float"),
        ("fields.trail.type=difusion", "did you mean `diffusion`?"),
        ("fields.trail.update=1", "unknown key `update`"),
        ("fields.trail.init=trail + 1", "depends on itself"),
        ("fields.trail.sources={ 'ant where n == my.n' = 1 }", "`my.` cannot be used here"),
        ("fields.trial.decay=0", "did you mean `trail`?"),
        ("kinds.ant.count=65", "no room for 65"),
        ("kinds.ant.count=1.5", "whole number"),
        ("kinds.ant.count=1/0", "no finite value"),
        ("kinds.ant.positions=[[8,0]]", "outside the world"),
        ("kinds.ant.positions=[[1,1],[1,1]]", "already holds a solid"),
        ("kinds.ant.vars.trail=1", "already the name of a field"),
        ("kinds.ant.vars.x=1", "built in"),
        ("kinds.ant.vars.e=randint(1,2)", "kind's `init`"),
        ("kinds.ant.init=wander()", "`init` cannot call it"),
        ("kinds.ant.color=blurple", "unknown colour"),
        ("metrics.m=trail", "mean(cells, trail)"),
        ("metrics.m=mean(trail)", "mean(cells, trail)"),
        ("speed=3", "unknown parameter `speed`"),
        ("nonsense", "expected NAME=VALUE"),
    ];
    for (setting, cause) in cases {
        let message = refusal(START, &[setting]);
        assert!(message.contains(cause) && message.contains(" --> "), "{setting}: {message}");
    }
}

#[test]
fn a_slip_in_a_header_is_named() {
    let world = model(&format!("{START}[[kinds.ants.needs]]\ndo = 'wander()'"), &[]);
    assert_eq!(world.warnings[0].message, "there is never a `ants`; did you mean `ant`?");
    let message = refusal(&format!("{START}[[kinds.ants.needs]]\ndo = 'turn(mood)'"), &[]);
    assert!(message.contains("a variable of `ant`, not of `ants`"), "{message}");
}

#[test]
fn what_is_not_a_world_file_is_named() {
    let cause = |world| scentfield::load(world, &[""; 0]).err().unwrap().to_string();
    assert!(cause("tests/checkpoints/format-1.ckpt").contains("open it with --resume"));
    assert!(cause("tests/worlds/doors").contains("did you mean `tests/worlds/doors.toml`?"));
}

#[test]
fn files() {
    let cases = [
        ("", "no `[world]` table"),
        ("[world", "world.toml:1:"),
        ("[world]\nsize = [4, 4]\nsize = [5, 5]", "world.toml:3:"),
        ("[world]\nsize = [4, 4]\ndt = '1min'\nticks = '1.5h'", "write `1.5h / dt`"),
        ("[world]\nsize = [4, 4]\n[kinds.a.needs]\n[kinds.a.needs]", "starts with `[[...]]`"),
        ("[world]\nsize = [4, 4]\n[[kinds.a.needs]]\ndo = \"say(\"hi\")\"", "inside single ones"),
        ("[world]\nsize = [4, 4]\nmap = '..'", "keep one"),
        ("[world]\nmap = '''\n...\n..\n'''", "row 2 of the map has 2 cells"),
        ("[world]\nmap = '''\n...\n.Q.\n'''", "world.toml:4:2"),
        ("[world]\nmap = '''\ntype hex\nheight 1\nwidth 1\nmap\n.'''", "another format"),
        ("[world]\nmap = '''\ntype octile\nheight 2\nwidth 1\nmap\n.'''", "says 2 rows"),
        ("[world]\nsize = [4, 4]\n[kinds.'../up']", "cannot be a name"),
        ("[world]\nsize = [4, 4]\n[kinds.a]\nneeds = [{ do = \"turn(\\u0031)\\nturn(oops)\" }]", "world.toml:4:37"),
    ];
    for (toml, cause) in cases {
        let message = refusal(toml, &[]);
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn faults_name_the_cause_the_tick_and_the_line() {
    let cases = [
        ("f = 1 / (3 - tick)", 3, "division by zero"),
        ("n = 7 % (5 - tick)", 5, "division by zero"),
        ("n += 1_000_000_000", 3, "overflows a 32-bit integer"),
        ("n = (n + 1) * 1000", 4, "overflows a 32-bit integer"),
        ("f = (f + 1) * 1e20", 2, "overflows a 32-bit float"),
        ("f = 1e30 * 1e30", 1, "overflows a 32-bit float"),
        ("f = sqrt(2 - tick)", 3, "`sqrt` of a negative number"),
        ("n = randint(tick, 1)", 2, "wrong way round"),
        ("consume(trail, -1)", 1, "negative amount"),
    ];
    for (script, tick, cause) in cases {
        let mut sim = start(&gpu(), model(&with_script(script), &[]));
        let Err(Error::Script(message)) = sim.run_until(50, |_| Ok(())) else { panic!("{script} ran on") };
        assert!(
            message.contains(&format!("at tick {tick}: "))
                && message.contains(cause)
                && message.contains("world.toml:11:"),
            "{message}"
        );
        assert_eq!(sim.tick(), tick - 1);
    }
    let mut sim = start(&gpu(), model(&with_script("world.gold += 1_000_000_000"), &[]));
    assert!(sim.run_until(50, |_| Ok(())).unwrap_err().to_string().contains("at tick 2: `world.gold` overflows"));
}

#[test]
fn a_where_with_too_few_cells_is_refused() {
    let Err(Error::World(message)) = Sim::new(&gpu(), model(START, &["kinds.ant.where=x + y == 0"])) else { panic!() };
    assert!(message.contains("no room for 2 of `ant`: only 1 cells are free"), "{message}");
}

#[test]
fn behaviour_mistakes_exit_with_2_at_their_line() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("on.help = 'n += 1'\n[[kinds.ant.needs]]\ndo = 'send(ant, hlep)'", 11, "did you mean `help`?"),
        ("[[schedule]]\nname = 'x'\ncron = '0 25 * * *'", 11, "bad cron pattern"),
        ("[[schedule]]\ncron = '0 0 30 2 *'", 10, "no date from `start` on"),
        ("[[schedule]]\nat = '25:00'", 10, "not a time of day"),
        ("[[schedule]]\ndo = 'world.gold = 1'", 9, "needs `at`, `every` or `cron`"),
        ("[[schedule]]\nevery = '1h'\nskip = '1h'", 9, "due again for ever"),
        ("[[schedule]]\nevery = '1h'\ndo = 'wander()'", 11, "is for agents"),
        ("[[schedule]]\nevery = '1h'\ndo = 'spawn(ant, here)'", 11, "count = N"),
        ("[[kinds.ant.needs]]\ndo = '''\nn = 0\nwhile n < 9 { wander() }'''", 12, "without a lasting call"),
        ("[[kinds.ant.rules]]\nevery = '1s'\nsuccess = 'wait(2s)'", 11, "only a need can call it"),
        ("on.help = 'wait(2s)'", 9, "only a need can call it"),
        ("[[kinds.ant.rules]]\ninputs = { trail = 1, world.gold = 1 }", 10, "only one input"),
        ("[[kinds.ant.rules]]\noutputs = { n = 0.5 }", 10, "expected an integer"),
        ("[[kinds.ant.rules]]\ninputs = { mood = 1 }", 10, "holds a number"),
        ("speed = '3m/s'", 9, "set `dt = \"0.333s\"` or less"),
        ("[[arrivals]]\nkind = 'ant'\nrate = 120", 11, "needs a unit of time"),
        ("needs = [{ do = 'use(till.pai)' }]\n[kinds.till.offers.pay]", 9, "did you mean `pay`?"),
        (
            "needs = [{ do = 'use(till.pay)' }]\n[kinds.till.offers.pay]\ndo = 'use(till.pay)'",
            11,
            "cannot use another offer",
        ),
        ("needs = [{ do = 'use(ant.hug); wander()' }]\noffers.hug = {}", 10, "stay in one place"),
        ("needs = [{ do = 'goto(ant where n == my.n)' }]", 9, "`my.` cannot be used"),
        ("[plan]\ndraw = [{ rect = [4, 4, 5, 1], with = 'wall' }]", 10, "runs outside the map"),
        ("[[rules]]\noutputs = { trail = 1 }", 10, "no cell of its own"),
    ];
    for (rest, line, cause) in cases {
        std::fs::write(folder.path().join("w.toml"), format!("{START}{rest}")).unwrap();
        let run = finish(&mut command(folder.path(), "run w.toml"));
        assert!(
            run.status == 2 && run.err.contains(cause) && run.err.contains(&format!("w.toml:{line}:")),
            "{}",
            run.err
        );
    }
}
