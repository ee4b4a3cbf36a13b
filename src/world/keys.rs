//! Every key of a world file. The checker refuses any other, and the JSON Schema for editors is made from these.

use Sort::*;

/// What a key takes.
#[derive(Clone, Copy)]
pub enum Sort {
    Text,
    /// A number, or an expression in quotes.
    Number,
    /// True, false, or an expression in quotes.
    Condition,
    /// Whatever a variable can start as.
    Anything,
    Choice(&'static [&'static str]),
    List(&'static Sort),
    /// A table whose keys are the user's own names.
    Named(&'static Sort),
    Table(Keys),
    Either(&'static [Sort]),
}

/// Each key's name, what it takes, and what it means.
pub type Keys = &'static [(&'static str, Sort, &'static str)];

pub fn names(keys: Keys) -> Vec<&'static str> {
    keys.iter().map(|(name, ..)| *name).collect()
}

const NUMBERS: Sort = List(&Number);
const NAMES: Sort = List(&Text);
const SYMBOL: Sort = Either(&[Text, Named(&Anything)]);
const SHAPE: Sort = Choice(&[
    "tile", "square", "circle", "ring", "diamond", "star", "cross", "house", "ghost", "arrow", "person", "bug",
    "animal", "mouth", "chair",
]);

pub const ROOT: Keys = &[
    ("$schema", Text, "For editors. Scentfield ignores it."),
    ("world", Table(WORLD), "The grid, the clock and the length of a run."),
    ("legend", Named(&SYMBOL), "What each map symbol or colour stands for: wall, floor, a kind, or a table."),
    ("params", Named(&Either(&[Number, Table(PARAM)])), "Numbers that sliders, --set and sweeps change."),
    ("fields", Named(&Table(FIELD)), "A number in every cell."),
    ("kinds", Named(&Table(KIND)), "The kinds of agent."),
    ("plan", Table(PLAN), "How a floor plan becomes cells, and what to draw on the map."),
    ("rules", List(&Table(RULE)), "The world's own production rules."),
    ("schedule", List(&Table(ENTRY)), "World scripts that run by the calendar."),
    ("arrivals", List(&Table(ARRIVALS)), "Streams of newcomers."),
    ("metrics", Named(&Anything), "Expressions that are measured on sampled ticks."),
    ("view", Table(VIEW), "How pictures and the window start."),
];

pub const WORLD: Keys = &[
    ("size", NUMBERS, "[width, height] in cells. Give one of size, map and map_file."),
    ("map", Text, "Rows of symbols."),
    ("map_file", Text, "A text map, a Moving AI .map, or a floor plan in PNG or PGM."),
    ("repeat", NUMBERS, "Tiles the map [across, down]."),
    ("edges", Choice(&["wall", "wrap"]), "What lies beyond the edges (wall)."),
    ("moves", Number, "8 directions, or 4."),
    ("friction", Number, "The chance that nobody wins a cell that several want (0)."),
    ("dt", Number, "The length of a tick (1s)."),
    ("start", Anything, "The date and time of tick 0."),
    ("seed", Number, "Decides every random number (0)."),
    ("ticks", Number, "The last tick of a run (1000)."),
    ("sample", Number, "Ticks between metrics (1)."),
    ("stop", Condition, "A condition on metrics that ends the run."),
    ("vars", Named(&Anything), "Variables that are read as world.NAME."),
    ("cell_size", Number, "A cell's side in metres (1)."),
];

pub const PARAM: Keys = &[
    ("value", Number, "3 is an integer, and 3.0 a float."),
    ("min", Number, "Where its slider starts."),
    ("max", Number, "Where its slider ends."),
    ("step", Number, "Its slider's step."),
];

/// Each type of field takes only some of these.
pub const FIELD: Keys = &[
    ("type", Choice(&["scent", "diffusion", "distance", "layer"]), "How it changes."),
    ("init", Anything, "An expression for each cell at tick 0."),
    ("file", Text, "A .npy, .png or .csv of starting values."),
    ("substeps", Number, "Sweeps of a scent or diffusion in a tick (1)."),
    ("sources", Either(&[NAMES, Named(&Number)]), "{ KIND = strength }, or for a distance a list of kinds."),
    ("blocked_by", NAMES, "Kinds that a scent cannot pass."),
    ("spread", Number, "How fast a diffusion spreads, from 0 to 1 (0.5)."),
    ("decay", Number, "The share of a diffusion that is lost each tick (0)."),
    ("update", Anything, "A layer's next value in each cell."),
    ("colors", Either(&[Text, NAMES]), "A colour map, a colour, or a list of colours from low to high."),
    ("scale", Choice(&["linear", "log"]), "How values become colours."),
    ("range", NUMBERS, "The [low, high] that the colours span."),
];

pub const KIND: Keys = &[
    ("count", Number, "That many, placed at random."),
    ("density", Number, "That share of the floor cells."),
    ("positions", List(&NUMBERS), "[[x, y], ...]"),
    ("where", Condition, "A condition on the cell, for count or density."),
    ("solid", Condition, "One solid agent a cell (true)."),
    ("color", Text, "A CSS colour, or a choice between colours."),
    ("shape", SHAPE, "How it is drawn from near."),
    ("sprite", Text, "A .png file, or rows of . # + - o x."),
    ("size", Number, "How large it is drawn, in cells (1)."),
    ("carries", Named(&Condition), "A kind or a colour that it is drawn holding, and when."),
    ("poses", Named(&Either(&[Text, Table(POSE)])), "Looks that pose(NAME) switches between."),
    ("vars", Named(&Anything), "Variables, each typed by its first value."),
    ("init", Text, "A script that runs at birth."),
    ("needs", List(&Table(NEED)), "What it does, in order of priority."),
    ("rules", List(&Table(RULE)), "Production rules."),
    ("on", Named(&Text), "A script for each message."),
    ("offers", Named(&Table(OFFER)), "What others can use."),
    ("speed", Number, "Metres a second, as in \"1.33m/s\"."),
    ("heatmap", Condition, "Adds the layer KIND_heatmap: the seconds spent in each cell."),
];

pub const POSE: Keys = &[("color", Text, "A CSS colour."), ("shape", SHAPE, "A shape."), ("sprite", Text, "A sprite.")];

pub const NEED: Keys = &[
    ("name", Text, "For traces and the inspector."),
    ("when", Condition, "An idle agent takes the first need whose condition holds."),
    ("do", Text, "The script."),
    ("interruptible", Condition, "Whether a higher need can cut it short (true)."),
];

pub const RULE: Keys = &[
    ("name", Text, "For traces."),
    ("every", Number, "Its period. With none, it is due on every tick."),
    ("checks", List(&Condition), "Conditions that must all hold."),
    ("inputs", Named(&Anything), "Amounts to take: all of them, or none."),
    ("outputs", Named(&Anything), "Amounts to add."),
    ("success", Text, "A script for when it fires."),
    ("failure", Text, "A script for when a check or an input fails."),
];

pub const OFFER: Keys = &[
    ("spot", Choice(&["on", "front", "beside", "anywhere"]), "Where a visitor stands (beside)."),
    ("capacity", Number, "Visitors at once (1)."),
    ("when", Condition, "A closed offer draws nobody."),
    ("line", Choice(&["none", "own", "shared"]), "How visitors wait (none)."),
    ("line_on", Text, "A kind whose cells the line follows."),
    ("do", Text, "The script that a visitor runs while holding it."),
];

pub const ENTRY: Keys = &[
    ("name", Text, "For the log."),
    ("at", Anything, "A date and time, a time of day, or a duration after the start."),
    ("every", Number, "A period."),
    ("cron", Text, "Minute, hour, day, month and weekday."),
    ("drop_after", Number, "An occurrence later than this is dropped."),
    ("skip", Number, "Jumps the clock by this duration."),
    ("do", Text, "A world script."),
];

pub const ARRIVALS: Keys = &[
    ("kind", Text, "Who comes."),
    ("from", Text, "A kind at whose cells they appear."),
    ("rate", Number, "A Poisson rate, as in \"120/h\"."),
    ("rate_file", Text, "A CSV of time,rate."),
    ("when", Condition, "Nobody new comes while this is false."),
];

pub const PLAN: Keys = &[
    ("threshold", Number, "Pixels darker than this, from 0 to 1, are wall (0.6)."),
    ("thinnest", Number, "Drops lines thinner than this many pixels."),
    ("scale", Number, "Pixels to a cell."),
    ("pixel_size", Number, "Metres to a pixel."),
    ("crop", NUMBERS, "[x, y, width, height] in pixels."),
    ("draw", List(&Table(STROKE)), "Rectangles to draw on the map."),
];

pub const STROKE: Keys = &[("rect", NUMBERS, "[x, y, width, height] in cells."), ("with", SYMBOL, "As in a legend.")];

pub const VIEW: Keys = &[
    ("fields", NAMES, "The fields to draw."),
    ("hide", NAMES, "Kinds to leave out."),
    ("region", NUMBERS, "[left, top, width, height] to start from."),
    ("caption", NAMES, "Metrics to show with the clock."),
    ("speed", Number, "Ticks a second in the window (60)."),
    ("poster", Number, "The tick that a .png shows unless --ticks is given."),
    ("inspect", Condition, "Keeps what the inspector shows. The viewer sets it."),
];
