//! What the window and the runner say to each other.

use glam::DVec2;
use scentfield::Model;
use scentfield::draw::{Area, Caption, Layers, Scene};
use scentfield::sim::{Edit, Inspection, Sample};
use std::path::PathBuf;
use std::sync::Arc;

pub enum Order {
    Play(bool),
    Step,
    Restart,
    Reload,
    /// Ticks a second. Infinity is as fast as possible.
    Speed(f64),
    /// What to survey, in the world with this number.
    Look(u32, Area, Layers),
    /// The window is ready for another frame.
    Next,
    /// Select the agent nearest to a place, within a distance in cells.
    Pick(DVec2, f64),
    Deselect,
    Set(usize, f64),
    Edit(Vec<[u32; 2]>, Edit),
    Save(PathBuf),
    Open(PathBuf),
    Quit,
}

pub enum News {
    /// A world has been set up, and has this number.
    World(u32, Arc<Model>),
    Frame(Box<Frame>),
    Samples(Vec<Sample>),
    /// The runner has paused by itself.
    Paused(String),
    Notice(String),
    Problem(String),
    /// The runner has returned.
    Ended,
}

#[derive(Clone, Default)]
pub struct Frame {
    pub scene: Arc<Scene>,
    pub caption: Caption,
    /// Ticks and agent-steps a second.
    pub rates: [f64; 2],
    pub selected: Option<Selected>,
}

#[derive(Clone)]
pub struct Selected {
    pub kind: usize,
    pub id: u32,
    /// None for a tile, and for an agent that has died.
    pub inspection: Option<Inspection>,
}
