//! Turns a running world into pictures. One renderer serves the window, exports and programs that embed a world.
//!
//! A [`Camera`] says which [`Area`] is in sight, and [`Sim::survey`](crate::Sim::survey) boils that down to a
//! [`Scene`] of about the picture's size. A [`Painter`] then draws the scene from any camera nearby, on any device,
//! and never waits for the simulation. A [`Canvas`] does all of that, and adds the legend and caption.

mod atlas;
mod camera;
mod canvas;
mod footer;
mod glide;
mod overlay;
mod painter;
mod raster;
mod shapes;
mod shoot;
mod speech;
mod stage;
mod swatch;

pub use crate::sim::{Area, FieldLayer, Layers, Lens, Scene};
pub use camera::{Camera, Region, Route};
pub use canvas::{Canvas, Framing};
pub use footer::{Caption, Footer, number};
/// The release of glam that a camera uses.
pub use glam;
pub use painter::{Painter, Shot};
pub use shoot::Script;
pub use speech::paint_speech;
pub use stage::{BACKDROP, Stage};
