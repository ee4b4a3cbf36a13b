//! Writes a random world that is well typed, and that keeps books on itself.
//!
//! Every world has the same cast. A `hunter` removes `prey` and `rock`s and may die, and nobody removes it, so no tally
//! is lost. A `ghost` is not solid, and a `stall` has an offer.

use crate::support::{noise, walled};

pub const KINDS: [&str; 5] = ["hunter", "prey", "ghost", "rock", "stall"];
/// What `world.stock` starts with, and the layer `food` in each cell.
pub const STOCK: f64 = 40.0;
pub const FOOD: f64 = 2.0;

pub struct World {
    pub text: String,
    /// The most visitors at one stall.
    pub capacity: usize,
}

/// What a script may call. Each allows those before it.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Calls {
    Instant,
    Contested,
    Waits,
    Errands,
}

struct Writer {
    seed: u64,
    draws: usize,
    /// Whose script is being written.
    kind: &'static str,
    has_errands: bool,
}

/// One of the formats at random. Only the chosen one's arguments are worked out.
macro_rules! one_of {
    ($writer:ident, $(($($format:tt)*)),+ $(,)?) => {{
        let choices: &[&dyn Fn(&mut Writer) -> String] = &[$(&|#[allow(unused_variables)] $writer| format!($($format)*)),+];
        choices[$writer.below(choices.len())]($writer)
    }};
}

pub fn world(seed: u64) -> World {
    let w = &mut Writer { seed, draws: 0, kind: "", has_errands: seed.is_multiple_of(2) };
    let (size, walls, capacity) = ([8 + w.below(24), 8 + w.below(16)], w.below(3) as f64 / 12.0, 1 + w.below(2));
    let mut rest = format!(
        "seed = {seed}\nedges = '{}'\nmoves = {}\nfriction = {}\n\
         vars = {{ born = 0, gone = 0, stock = {STOCK}, taken = 0, eaten = 0, open = true, mark = 0.0 }}\n\
         [params]\nrate = 0.{}\n",
        w.pick(&["wall", "wrap"]),
        w.pick(&["4", "8"]),
        w.pick(&["0", "0.3"]),
        1 + w.below(9),
    );
    rest += &w.fields();
    rest += &w.stall(capacity);
    rest += "[kinds.rock]\ndensity = 0.05\n";
    KINDS[..3].iter().for_each(|kind| rest += &w.walker(kind));
    rest += &w.calendar();
    rest += &format!(
        "[metrics]\nchange = 'world.born - world.gone{}'\nheads = '{}'\nstock = 'world.stock + world.taken'\n\
         stock_left = 'world.stock'\nfood = 'sum(cells, food) + world.eaten'\nleast_food = 'min(cells, food)'\n\
         floor = 'count(cells)'\nseated = '{}'\nany = '{}'\n",
        if rest.contains("[[arrivals]]") { " + arrived(prey) - outside(prey)" } else { "" },
        KINDS.map(|kind| format!("count({kind})")).join(" + "),
        if rest.contains("use(") { "using(stall.serve)" } else { "0" },
        w.pick(&["mean(prey where flag, f)", "max(ghost, n)", "sum(cells, heat)", "count(hunter where mood == cross)"]),
    );
    World { text: walled(size, |x, y| noise(seed + 1, x, y) < walls, &rest), capacity }
}

impl Writer {
    fn below(&mut self, bound: usize) -> usize {
        self.draws += 1;
        (noise(self.seed, self.draws, 1000) * bound as f64) as usize
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.below(choices.len())]
    }

    /// One time in two.
    fn maybe(&mut self, write: impl FnOnce(&mut Self) -> String) -> String {
        if self.below(2) == 0 { write(self) } else { String::new() }
    }

    fn fields(&mut self) -> String {
        format!(
            "[fields.food]\ntype = 'layer'\ninit = {FOOD}\n\
             [fields.heat]\ntype = 'diffusion'\ndecay = 0.1\nsubsteps = {}\n{}\n{}\n\
             [fields.smell]\ntype = 'scent'\nsources = {{ '{}' = 100 }}\n{}\n\
             [fields.way]\n{}\n",
            1 + self.below(3),
            self.pick(&["", "init = 'uniform(0, x)'", "sources = { stall = 5 }"]),
            self.pick(&["", "colors = 'magma'", "colors = ['black', 'red']\nscale = 'log'", "range = [0.1, 3]"]),
            self.pick(&["stall", "prey", "ghost where flag"]),
            self.pick(&["", "blocked_by = ['hunter']", "substeps = 4"]),
            self.pick(&[
                "type = 'distance'\nsources = ['stall']",
                "type = 'distance'\nsources = ['rock', 'prey where flag']",
                "type = 'layer'\nupdate = 'sum_around(way / dist) / 9 + count_near(ghost, here)'",
                "type = 'layer'\nupdate = 'if chance(rate) { heat } else { way }'",
            ]),
        )
    }

    fn stall(&mut self, capacity: usize) -> String {
        self.kind = "any visitor";
        let offer = format!(
            "[kinds.stall.offers.serve]\ncapacity = {capacity}\nspot = '{}'\nline = '{}'\n{}\n\
             do = '''host.sales += 1; record(queued, waited); {}'''\n",
            self.pick(&["front", "beside", "anywhere"]),
            self.pick(&["none", "own", "shared"]),
            self.pick(&["", "when = 'world.open'", "when = 'sales < 5'"]),
            self.script(Calls::Waits, 0),
        );
        format!("[kinds.stall]\ncount = 2\nvars = {{ sales = 0 }}\n{}", if self.has_errands { &offer } else { "" })
    }

    fn walker(&mut self, kind: &'static str) -> String {
        self.kind = kind;
        let lasting = if self.has_errands { Calls::Errands } else { Calls::Waits };
        let parts = [
            format!("[kinds.{kind}]\ndensity = 0.1\nsolid = {}", kind != "ghost"),
            "vars = { n = 0, f = 0.5, flag = false, mood = ['calm', 'cross'], friend = 'ghost' }".into(),
            "poses = { idle = 'grey', busy = { color = 'orange', sprite = '#. .#' } }".into(),
            self.pick(&["", "shape = 'bug'", "size = 2", "carries = { rock = 'flag' }", "heatmap = true"]).into(),
            self.pick(&["", "", "speed = '0.7m/s'", "color = 'if flag { \"red\" } else { \"blue\" }'"]).into(),
            self.maybe(|w| format!("init = 'flag = {}; n = {}'", w.condition(1), w.integer(1))),
            format!("on.ping = '''{}'''", {
                let calls = if self.below(4) == 0 { Calls::Contested } else { Calls::Instant };
                self.pick(&["", "flag = sender != nobody; "]).to_owned() + &self.script(calls, 0)
            }),
            self.maybe(|w| {
                format!(
                    "[[kinds.{kind}.rules]]\nevery = '{}s'\nchecks = ['{}']\noutputs = {{ {} }}\n{}\nfailure = '''{}'''",
                    1 + w.below(4),
                    w.condition(1),
                    w.pick(&["f = 0.25", "heat = 1", "n = 2, 'world.mark' = 0.5"]),
                    w.pick(&[
                        "inputs = { n = 1 }",
                        "inputs = { 'world.stock' = 3 }\nsuccess = 'world.taken += 3'",
                        "inputs = { f = 0.1, food = 1 }\nsuccess = 'world.eaten += 1'",
                    ]),
                    w.script(Calls::Instant, 0),
                )
            }),
            self.maybe(|w| {
                let (when, is_interruptible) = (w.condition(2), w.below(2) == 0);
                let script = w.script(lasting, 0);
                format!("[[kinds.{kind}.needs]]\nwhen = '{when}'\ninterruptible = {is_interruptible}\ndo = '''{script}'''")
            }),
            format!("[[kinds.{kind}.needs]]\ndo = '''{}'''\n", self.script(lasting, 1)),
        ];
        parts.join("\n")
    }

    fn calendar(&mut self) -> String {
        let entry = self.maybe(|w| {
            format!(
                "[[schedule]]\n{}\ndo = '{}'\n",
                w.pick(&["every = '3s'", "at = '4s'", "every = '7s'\nskip = '2s'"]),
                w.pick(&[
                    "world.open = not world.open",
                    "broadcast(prey where flag, ping)",
                    "if spawn(ghost, count = 1, where = x > 2, n = y) { world.born += 1 }",
                ]),
            )
        });
        let rule = self.maybe(|_| "[[rules]]\nevery = '2s'\ninputs = { stock = 1 }\noutputs = { taken = 1 }\n".into());
        let arrivals =
            self.maybe(|w| format!("[[arrivals]]\nkind = 'prey'\nrate = '1/s'\n{}\n", w.pick(&["", "from = 'stall'"])));
        entry + &rule + &arrivals
    }

    fn selection(&mut self) -> String {
        let condition = self.pick(&["", "", " where flag", " where mood == my.mood", " where n > dx"]);
        format!("{}{condition}", self.pick(&KINDS[..3]))
    }

    fn place(&mut self) -> &'static str {
        self.pick(&["ahead", "behind", "left", "right", "beside", "here"])
    }

    fn integer(&mut self, depth: u32) -> String {
        let w = self;
        if depth == 0 {
            return w.pick(&["n", "3", "-2", "x", "y", "tick", "id", "randint(0, 4)", "world.taken", "minute"]).into();
        }
        one_of!(
            w,
            ("{}", w.integer(0)),
            ("({} {} {})", w.integer(depth - 1), w.pick(&["+", "-", "*"]), w.integer(depth - 1)),
            ("({} {} 7)", w.integer(depth - 1), w.pick(&["%", "div"])),
            ("{}({}, {})", w.pick(&["min", "max"]), w.integer(depth - 1), w.integer(0)),
            ("{}({})", w.pick(&["floor", "ceil", "round"]), w.float(depth - 1)),
            ("count_near({}, {})", w.selection(), 1 + w.below(2)),
            ("count_near({}, {})", w.pick(&KINDS), w.place()),
            ("count({})", w.pick(&KINDS)),
            ("(if {} {{ {} }} else {{ {} }})", w.condition(depth - 1), w.integer(depth - 1), w.integer(0)),
        )
    }

    fn float(&mut self, depth: u32) -> String {
        let w = self;
        if depth == 0 {
            return w
                .pick(&["f", "rate", "0.25", "heat", "smell", "food", "min(way, 99)", "gumbel()", "world.mark"])
                .into();
        }
        one_of!(
            w,
            ("{}", w.float(0)),
            ("({} {} {})", w.float(depth - 1), w.pick(&["+", "-", "*"]), w.float(depth - 1)),
            ("({} / 3)", w.integer(depth - 1)),
            ("{}({})", w.pick(&["abs", "sin", "tanh", "atan"]), w.float(depth - 1)),
            ("{}(1 + abs({}))", w.pick(&["sqrt", "log", "exponential"]), w.float(depth - 1)),
            ("normal({}, 1)", w.float(depth - 1)),
            ("sum_around({} / dist)", w.pick(&["heat", "dx", "food"])),
        )
    }

    fn condition(&mut self, depth: u32) -> String {
        let w = self;
        if depth == 0 {
            let plain = [
                "flag",
                "chance(rate)",
                "blocked()",
                "mood == cross",
                "friend != nobody",
                "world.open",
                "pose == busy",
            ];
            return w.pick(&plain).into();
        }
        one_of!(
            w,
            ("{}", w.condition(0)),
            ("(not {})", w.condition(depth - 1)),
            ("({} {} {})", w.condition(depth - 1), w.pick(&["and", "or"]), w.condition(depth - 1)),
            ("{} {} {}", w.integer(depth - 1), w.pick(&["<", "==", ">="]), w.integer(depth - 1)),
            ("{} < {}", w.float(depth - 1), w.float(depth - 1)),
        )
    }

    fn script(&mut self, calls: Calls, depth: u32) -> String {
        (0..2 + self.below(2)).map(|_| self.statement(calls, depth) + "\n").collect()
    }

    fn statement(&mut self, calls: Calls, depth: u32) -> String {
        let w = self;
        match w.below(8) {
            0 if depth > 0 => {
                let branches = [(); 2].map(|()| w.statement(calls, depth - 1));
                format!("if {} {{ {} }} else {{ {} }}", w.condition(1), branches[0], branches[1])
            }
            1 if depth > 0 && calls >= Calls::Waits => format!(
                "let turns = 0; while turns < 3 {{ turns += 1; {}; wait(1s) }}",
                w.statement(Calls::Contested, depth - 1)
            ),
            2 | 3 if calls == Calls::Errands => one_of!(
                w,
                ("flag = use(stall.serve{})", w.pick(&["", ", patience = 4s"])),
                ("use(stall.serve); n += waiting(stall.serve)"),
                ("goto({})", w.pick(&["stall", "rock", "stall where sales < 2"])),
            ),
            2 if calls >= Calls::Waits => format!("wait({})", w.pick(&["2s", "randint(1, 3)", "exponential(2s)"])),
            3..=5 if calls >= Calls::Contested => w.contested(),
            _ => w.instant(),
        }
    }

    fn instant(&mut self) -> String {
        let w = self;
        one_of!(
            w,
            ("n = {} % 50", w.integer(2)),
            ("f = clamp({}, -9, 9)", w.float(2)),
            ("flag = {}", w.condition(2)),
            ("mood = if {} {{ calm }} else {{ cross }}", w.condition(1)),
            ("turn(45 * ({} % 8))", w.integer(1)),
            ("flag = face({}, 2)", w.selection()),
            ("deposit(heat, min(abs({}), 9))", w.float(1)),
            ("pose({}); say(\"Hello\")", w.pick(&["idle", "busy"])),
            ("send({}, ping)", w.selection()),
            ("send(friend, ping)"),
            ("broadcast({}, ping)", w.pick(&["hunter", "prey where n > 0", "ghost"])),
            ("record(seen, {})", w.float(1)),
        )
    }

    fn contested(&mut self) -> String {
        let w = self;
        let born = "{ world.born += 1 }";
        if w.kind == "hunter" && w.below(3) == 0 {
            return one_of!(
                w,
                (
                    "if remove({}, {}) {{ world.gone += 1 }}",
                    w.pick(&["prey", "prey where n >= my.n", "rock"]),
                    w.place()
                ),
                ("if chance(0.1) {{ world.gone += 1; die() }}"),
            );
        }
        let friend = if w.kind == "ghost" { "self" } else { "friend" };
        one_of!(
            w,
            ("{}", w.pick(&["wander()", "forward()", "jump()"])),
            ("{}({}) or wander()", w.pick(&["climb", "descend"]), w.pick(&["smell", "heat", "way"])),
            ("flag = move({} - dist, within = {})", w.float(1), 1 + w.below(2)),
            ("move({}, where = abs(angle) <= 90)", w.integer(1)),
            ("if chance(0.1) and spawn({}, {}, friend = {friend}) {born}", w.pick(&KINDS[..3]), w.place()),
            ("if chance(0.1) and {} {born}", w.pick(&["split()", "split(n = 0)", "spawn(rock, behind)"])),
            ("if consume(food, 1) {{ world.eaten += 1 }}"),
            ("if consume(world.stock, 2) {{ world.taken += 2 }}"),
        )
    }
}
