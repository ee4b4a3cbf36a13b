//! `scentfield render`.

use super::interrupt::Interrupt;
use super::run::RunArgs;
use super::{GpuArgs, say};
use indicatif::{ProgressBar, ProgressStyle};
use scentfield::diagnostic::Diagnostic;
use scentfield::draw::{Canvas, Footer, Framing, Layers, Region, Route, Script};
use scentfield::output::{Film, Format};
use scentfield::{Error, Model, Result};
use std::path::PathBuf;

const LONGEST_SIDE: u32 = 16_384;

#[derive(clap::Args)]
pub struct Render {
    #[command(flatten)]
    args: RunArgs,
    /// A .png of the last tick, a .gif, an .mp4, or a folder/ of PNG frames
    #[arg(short, long, value_name = "PATH")]
    output: PathBuf,
    /// Draw the first tick and every K-th after it
    #[arg(long, value_name = "K", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..))]
    every: u32,
    /// Take this many frames from one drawn tick to the next, so that agents glide
    #[arg(long, value_name = "FRAMES", default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=1000))]
    glide: u32,
    /// Frames a second
    #[arg(long, default_value_t = 30.0, value_parser = parse_fps)]
    fps: f64,
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", value_parser = parse_size)]
    size: Option<[u32; 2]>,
    /// The cells to show, or `all`
    #[arg(long, value_name = "X,Y,W,H", value_parser = parse_region, allow_hyphen_values = true)]
    region: Option<Sight>,
    /// Have the camera reach this region, or `all`, at this tick. Give several for a tour
    #[arg(long = "camera", value_name = "TICK:X,Y,W,H", value_parser = parse_keyframe)]
    keyframes: Vec<(u32, Sight)>,
    /// Draw these fields, and no others
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    fields: Option<Vec<String>>,
    /// Leave out these kinds and fields
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    hide: Vec<String>,
    /// Show these metrics beside the clock
    #[arg(long, value_name = "METRICS", value_delimiter = ',')]
    caption: Option<Vec<String>>,
    /// Put this text before the clock
    #[arg(long, value_name = "TEXT")]
    title: Option<String>,
    /// Draw the world alone, with no caption or legend
    #[arg(long, conflicts_with_all = ["caption", "title"])]
    plain: bool,
}

/// None is the whole world.
#[derive(Clone, Copy)]
struct Sight(Option<Region>);

impl Sight {
    fn within(self, model: &Model) -> Result<Region> {
        let [width, height] = [model.grid.width, model.grid.height].map(f64::from);
        match self.0 {
            Some([x, y, w, h]) if x >= width || y >= height || x + w <= 0.0 || y + h <= 0.0 => Err(Error::Input(
                format!("the region {x},{y},{w},{h} is outside the world, which is {width} by {height} cells"),
            )),
            region => Ok(region.unwrap_or([0.0, 0.0, width, height])),
        }
    }
}

pub fn parse_size(text: &str) -> Result<[u32; 2], String> {
    let side = |side: &str| side.trim().parse().ok().filter(|side| (1..=LONGEST_SIDE).contains(side));
    let size = text.split_once(['x', 'X', '×']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    size.ok_or(format!("expected a size such as 1920x1080, with each side from 1 to {LONGEST_SIDE}"))
}

fn parse_fps(text: &str) -> Result<f64, &'static str> {
    text.parse().ok().filter(|fps| (0.01..=240.0).contains(fps)).ok_or("expected a number from 0.01 to 240")
}

fn parse_region(text: &str) -> Result<Sight, &'static str> {
    let number = |part: &str| part.trim().parse().ok().filter(|number: &f64| number.abs() <= 1e7);
    match text.split(',').map(number).collect::<Option<Vec<f64>>>().as_deref() {
        _ if text.trim() == "all" => Ok(Sight(None)),
        Some(&[x, y, width, height]) if width.min(height) >= 1.0 => Ok(Sight(Some([x, y, width, height]))),
        _ => Err("expected `all`, or left, top, width and height in cells, such as 100,50,64,36"),
    }
}

fn parse_keyframe(text: &str) -> Result<(u32, Sight), &'static str> {
    let parts = text.split_once(':').and_then(|(tick, region)| Some((tick.trim().parse().ok()?, region)));
    let (tick, region) = parts.ok_or("expected a tick and a region, such as 200:100,50,64,36")?;
    Ok((tick, parse_region(region)?))
}

/// Where each of `names` stands among the `known`.
fn places(names: &[String], what: &str, known: &[&str]) -> Result<Vec<usize>> {
    let place = |name: &String| {
        known.iter().position(|known| *known == name.trim()).ok_or_else(|| {
            let error = Diagnostic::unknown(Default::default(), what, name, known.iter().copied());
            Error::Input([Some(error.message), error.hint].into_iter().flatten().collect::<Vec<_>>().join("; "))
        })
    };
    names.iter().map(place).collect()
}

impl Render {
    pub fn run(self, gpu: &GpuArgs) -> Result<()> {
        let format = Format::of(&self.output)?;
        let prepared = self.args.prepare()?;
        let (script, framing) = self.plan(prepared.model(), format)?;
        let interrupt = Interrupt::catch();
        let mut film = Film::create(&self.output, self.fps)?;
        let [gpu, easel] = gpu.open_two(&scentfield::gpu::adapters())?;
        let mut canvas = Canvas::new(&easel, prepared.model(), framing)?;
        let [width, height] = canvas.size();
        if self.size.is_some_and(|size| size != [width, height]) {
            say(&format!("note: H.264 needs even sides, so the video is {width}x{height}"));
        }
        let mut sim = prepared.start(&gpu)?;
        let style = ProgressStyle::with_template("{bar:40} tick {pos}/{len}, {eta} left");
        let bar = ProgressBar::new(script.last.into()).with_style(style.unwrap_or(ProgressStyle::default_bar()));
        let shot = script.shoot(&mut sim, &mut canvas, &mut film, |tick| {
            bar.set_position(tick.into());
            interrupt.flow()
        });
        bar.finish_and_clear();
        let written = match shot.and_then(|()| film.finish())? {
            0 => "nothing was written".into(),
            _ if format == Format::Png => format!("wrote tick {} to {}", sim.tick(), self.output.display()),
            frames => format!("wrote {frames} frames of {width}x{height} to {}", self.output.display()),
        };
        if interrupt.has_come() {
            return Err(Error::Unfinished(format!("interrupted at tick {}; {written}", sim.tick())));
        }
        say(&written);
        Ok(())
    }

    fn plan(&self, model: &Model, format: Format) -> Result<(Script, Framing)> {
        let (looks, usual) = (&model.looks, Framing::of(model));
        let metrics: Vec<&str> = model.metrics.iter().map(|metric| metric.name.as_str()).collect();
        let caption =
            self.caption.as_ref().map_or(Ok(looks.view.caption.clone()), |names| places(names, "metric", &metrics))?;
        let layers = self.layers(model)?;
        let footer = match self.plain {
            true => Footer::default(),
            false => Footer::default().with_caption(model, self.title.as_deref(), &caption).with_legend(looks, &layers),
        };
        let keyframes = self.keyframes.iter().map(|(tick, sight)| Ok((*tick, sight.within(model)?)));
        let start = self.region.map_or(Ok(usual.region), |sight| sight.within(model))?;
        let route = Route::new(start, keyframes.collect::<Result<_>>()?);
        let framing = Framing { size: self.size, is_even: format == Format::Mp4, region: route.start(), footer };
        let poster = looks.view.poster.filter(|_| format == Format::Png && self.args.ticks.is_none());
        let script = Script {
            layers,
            route,
            last: poster.unwrap_or(u32::MAX).min(model.ticks),
            every: (format != Format::Png).then_some(self.every),
            glide: self.glide,
            takes_metrics: !caption.is_empty() && !self.plain,
        };
        Ok((script, framing))
    }

    fn layers(&self, model: &Model) -> Result<Layers> {
        let mut layers = Layers::of(model);
        let fields: Vec<usize> = (0..model.fields.len()).filter(|field| !model.fields[*field].is_hidden).collect();
        let mut names: Vec<&str> = fields.iter().map(|field| model.fields[*field].name.as_str()).collect();
        if let Some(wanted) = &self.fields {
            let wanted = places(wanted, "field", &names)?;
            fields
                .iter()
                .enumerate()
                .for_each(|(place, field)| layers.fields[*field].is_shown = wanted.contains(&place));
        }
        names.extend(model.kinds.iter().map(|kind| kind.name.as_str()));
        for place in places(&self.hide, "kind or field", &names)? {
            match fields.get(place) {
                Some(field) => layers.fields[*field].is_shown = false,
                None => layers.kinds[place - fields.len()] = false,
            }
        }
        Ok(layers)
    }
}
