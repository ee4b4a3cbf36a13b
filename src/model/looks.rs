//! How a world is drawn. Nothing here changes a result.

use super::{Color, Expr, FieldId, KindId};

#[derive(Clone, Debug, Default)]
pub struct Looks {
    /// By kind, by field and by parameter.
    pub kinds: Vec<KindLook>,
    pub fields: Vec<FieldLook>,
    pub sliders: Vec<Slider>,
    pub sprites: Vec<Sprite>,
    /// Each different text that an agent can `say`.
    pub phrases: Vec<String>,
    pub view: View,
}

/// An index into [`Looks::sprites`].
pub type SpriteId = usize;

#[derive(Clone, Debug)]
pub struct KindLook {
    pub name: String,
    pub color: Expr,
    /// One for each pose, or just one.
    pub sprites: Vec<SpriteId>,
    pub poses: Vec<String>,
    /// Every colour that `color` can give: with poses, one for each.
    pub colors: Vec<Color>,
    /// In cells.
    pub size: f32,
    pub loads: Vec<Load>,
    pub layer: Layer,
    pub shares_cells: bool,
}

/// What is drawn over what.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Layer {
    Floor,
    Furniture,
    Movers,
}

/// Something that an agent is drawn holding.
#[derive(Clone, Debug)]
pub struct Load {
    pub when: Expr,
    pub color: Color,
    pub sprite: SpriteId,
}

#[derive(Clone, Debug)]
pub struct FieldLook {
    pub name: String,
    /// From low to high.
    pub colors: Vec<Color>,
    pub is_log: bool,
    /// None follows the values.
    pub range: Option<[f32; 2]>,
    pub is_hidden: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Slider {
    pub min: f64,
    pub max: f64,
    /// 0 for any value.
    pub step: f64,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Sprite {
    Shape(Shape),
    /// Rows of [`Sprite::INKS`].
    Art(Vec<String>),
    Picture(image::RgbaImage),
}

impl Sprite {
    /// Each symbol of text art, with its share of the agent's colour, its share of white, and its opacity.
    pub const INKS: [(char, [f32; 3]); 6] = [
        ('.', [0.0, 0.0, 0.0]),
        ('#', [1.0, 0.0, 1.0]),
        ('+', [0.5, 0.5, 1.0]),
        ('-', [0.55, 0.0, 1.0]),
        ('o', [0.0, 1.0, 1.0]),
        ('x', [0.0, 0.05, 1.0]),
    ];
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Tile,
    Square,
    Circle,
    Ring,
    Diamond,
    Star,
    Cross,
    House,
    Ghost,
    Arrow,
    Person,
    Bug,
    Animal,
    Mouth,
    Chair,
}

impl Shape {
    pub const NAMED: [(&str, Self); 15] = [
        ("tile", Self::Tile),
        ("square", Self::Square),
        ("circle", Self::Circle),
        ("ring", Self::Ring),
        ("diamond", Self::Diamond),
        ("star", Self::Star),
        ("cross", Self::Cross),
        ("house", Self::House),
        ("ghost", Self::Ghost),
        ("arrow", Self::Arrow),
        ("person", Self::Person),
        ("bug", Self::Bug),
        ("animal", Self::Animal),
        ("mouth", Self::Mouth),
        ("chair", Self::Chair),
    ];

    /// Whether it is seen from above, and so turns with its heading.
    pub fn turns(self) -> bool {
        matches!(self, Self::Arrow | Self::Person | Self::Bug | Self::Animal | Self::Mouth | Self::Chair)
    }
}

/// `[view]`: how pictures and the window start.
#[derive(Clone, Debug, Default)]
pub struct View {
    pub fields: Vec<FieldId>,
    pub hidden_kinds: Vec<KindId>,
    /// Left, top, width and height, in cells.
    pub region: Option<[f64; 4]>,
    /// Indexes into the model's `metrics`.
    pub caption: Vec<usize>,
    /// Ticks a second in the window.
    pub speed: Option<f64>,
    /// The tick that a still picture shows, unless told otherwise.
    pub poster: Option<u32>,
    /// Agents keep the need that they chose and their last contested call, which costs two words each.
    pub inspects: bool,
}

impl FieldLook {
    /// `share` is from 0 to 1.
    pub fn color_at(&self, share: f32) -> Color {
        let place = share * (self.colors.len() - 1) as f32;
        let [low, high] = [place.floor(), place.ceil()].map(|stop| self.colors[stop as usize].map(f32::from));
        [0, 1, 2].map(|channel| (low[channel] + (high[channel] - low[channel]) * place.fract()).round() as u8)
    }
}
