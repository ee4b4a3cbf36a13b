//! Makes the inputs, at any scale. None is a built-in world.

use image::{GrayImage, ImageFormat, Luma};
use std::io::Cursor;

pub struct World {
    /// The world file, and then any that it names.
    pub files: Vec<(&'static str, Vec<u8>)>,
}

impl World {
    pub fn of(toml: String) -> Self {
        Self { files: vec![("world.toml", toml.into())] }
    }

    fn with(mut self, name: &'static str, bytes: impl Into<Vec<u8>>) -> Self {
        self.files.push((name, bytes.into()));
        self
    }
}

/// Sides that are no power of two, with 100,000 cells for each unit of `area`.
fn sides(area: u32) -> [u32; 2] {
    [400.0, 250.0].map(|side: f64| (side * f64::from(area).sqrt()).round() as u32)
}

/// A world with no walls. `rest` goes on from inside `[world]`.
pub fn open(area: u32, rest: &str) -> World {
    World::of(format!("[world]\nsize = {:?}\n{rest}", sides(area)))
}

/// Rooms of 23 by 17 cells, with a gap in each wall.
fn is_wall(x: u32, y: u32) -> bool {
    x.is_multiple_of(23) && !(7..10).contains(&(y % 17)) || y.is_multiple_of(17) && !(9..13).contains(&(x % 23))
}

fn grid_text([width, height]: [u32; 2], between: &str, cell: impl Fn(u32, u32) -> String) -> String {
    (0..height).map(|y| (0..width).map(|x| cell(x, y)).collect::<Vec<_>>().join(between) + "\n").collect()
}

pub fn rooms(area: u32, rest: &str) -> World {
    let map = grid_text(sides(area), "", |x, y| if is_wall(x, y) { "#" } else { "." }.into());
    World::of(format!("[world]\nmap_file = 'rooms.txt'\n{rest}")).with("rooms.txt", map)
}

pub fn floor_plan(area: u32) -> World {
    let ([width, height], mut png) = (sides(area), Cursor::new(Vec::new()));
    let plan = GrayImage::from_fn(width, height, |x, y| Luma([if is_wall(x / 4, y / 4) { 0 } else { 255 }]));
    plan.write_to(&mut png, ImageFormat::Png).expect("memory can be written to");
    World::of("[world]\nmap_file = 'plan.png'\ncell_size = 0.4\n[plan]\npixel_size = 0.1".into())
        .with("plan.png", png.into_inner())
}

pub fn field_file(area: u32) -> World {
    let table = grid_text(sides(area), ",", |x, y| format!("{:.3}", f64::from(x * 7 + y * 13).sin()));
    open(area, "[fields.height]\ntype = 'layer'\nfile = 'height.csv'").with("height.csv", table)
}

/// 5,000 listed agents for each unit of `area`.
fn positions(area: u32) -> Vec<[u32; 2]> {
    let [width, height] = sides(area);
    (0..width * height).step_by(20).map(|cell| [cell % width, cell / width]).collect()
}

pub fn listed(area: u32) -> World {
    open(area, &format!("[kinds.post]\nvars.height = 1\npositions = {:?}", positions(area)))
}

pub fn listed_in_json(area: u32) -> World {
    let world = serde_json::json!({
        "world": { "size": sides(area) },
        "kinds": { "post": { "vars": { "height": 1 }, "positions": positions(area) } },
    });
    World { files: vec![("world.json", world.to_string().into())] }
}

/// A ring of kinds, each of which looks for the next.
pub fn food_chain(kinds: u32) -> World {
    let kind = |nth: u32| {
        let next = (nth + 1) % kinds;
        format!(
            "[kinds.beast{nth}]\ncount = 5\nvars = {{ hunger = 0.0 }}\nneeds = [\n\
             {{ when = 'hunger > {nth} and count_near(beast{next}, 2) > 0', do = 'hunger /= 2; wait(3s)' }},\n\
             {{ do = 'hunger += uniform(0, 2); wander()' }},\n]\n"
        )
    };
    World::of(format!("[world]\nsize = [90, 70]\n{}", (0..kinds).map(kind).collect::<String>()))
}

/// A schedule whose entries each come round every few minutes.
pub fn timetable(entries: u32) -> World {
    let entry = |nth: u32| format!("[[schedule]]\nevery = '{}min'\ndo = 'world.bells += {nth}'\n", 3 + nth % 5);
    let entries: String = (0..entries).map(entry).collect();
    World::of(format!("[world]\nsize = [9, 9]\ndt = '1min'\nvars.bells = 0\n{entries}"))
}

/// Walled-off offices, 100 for each unit of `count`, in which visitors go round between two desks and a bench.
pub fn offices(count: u32, line: &str) -> World {
    World::of(format!(
        r#"[world]
repeat = [10, {}]
map = """
###############
#..D.......D..#
#.............#
#.v.v.v.v.v.v.#
#.............#
#..v.v.v.v.v..#
#.............#
#......B......#
###############
"""
[legend]
D = {{ kind = "desk", heading = 180 }}
B = "bench"
v = "visitor"
[kinds.bench]
solid = false
[kinds.desk.offers.ask]
spot = "front"
line = "{line}"
do = "wait(exponential(4s))"
[kinds.visitor]
needs = [{{ do = "use(desk.ask, patience = 30s); goto(bench)" }}]
"#,
        10 * count
    ))
}
