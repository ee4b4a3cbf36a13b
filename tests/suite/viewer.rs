//! The real window, on an X server of its own, driven by real key presses and clicks.

use crate::support::*;
use image::RgbaImage;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};

const SIZE: [u32; 2] = [1000, 640];
const RED: [u8; 3] = [255, 0, 0];
const RING: [u8; 3] = [0, 255, 255];
const ACTIVE_NEED: [u8; 3] = [116, 192, 252];
const WALL: [u8; 3] = [78, 86, 106];
const PROBLEM: [u8; 3] = [84, 18, 24];

const WORLD: &str = r#"
[world]
size = [14, 10]
edges = "wrap"

[kinds.walker]
positions = [[2, 3]]
color = "red"
shape = "circle"
init = "heading = 90"
needs = [{ name = "march on and on and on and on", do = "forward()" }]
"#;

/// Ends with the test, however that ends.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Desk {
    display: String,
    viewer: Running,
    _server: Running,
}

impl Desk {
    fn open(folder: &Path, arguments: &str) -> Self {
        let [width, height] = SIZE;
        let options = format!("-displayfd 1 -nolisten tcp -noreset -screen 0 {width}x{height}x24");
        let mut server = Running(
            Command::new("Xvfb")
                .args(options.split(' '))
                .stdout(Stdio::piped())
                .stderr(Stdio::null())
                .spawn()
                .expect("no Xvfb; run scripts/test"),
        );
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut view = command(folder, &format!("view {arguments} --size {width}x{height}"));
        view.env("DISPLAY", &display).env("WINIT_X11_SCALE_FACTOR", "1").env_remove("WAYLAND_DISPLAY");
        let desk = Self { viewer: Running(view.stdout(Stdio::piped()).spawn().unwrap()), display, _server: server };
        eventually("the window opens", || desk.xdotool("search --onlyvisible --name Scentfield windowfocus --sync"));
        desk
    }

    fn xdotool(&self, arguments: &str) -> Option<String> {
        let run = finish(Command::new("xdotool").args(arguments.split(' ')).env("DISPLAY", &self.display));
        (run.status == 0).then_some(run.out)
    }

    fn send(&self, arguments: &str) {
        self.xdotool(arguments).unwrap();
    }

    fn await_tick(&self, tick: u32) {
        let title = format!("w, paused at tick {tick} - Scentfield\n");
        eventually(&title, || {
            self.xdotool("search --onlyvisible --name Scentfield getwindowname").filter(|found| *found == title)
        });
    }

    /// The first screenshot that passes `test`.
    fn await_screen(&self, what: &str, test: impl Fn(&RgbaImage) -> bool) -> RgbaImage {
        let grab = format!(
            "-v error -f x11grab -draw_mouse 0 -probesize 32 -i {} -frames:v 1 -f rawvideo -pix_fmt rgba -",
            self.display
        );
        let screen = || {
            RgbaImage::from_raw(SIZE[0], SIZE[1], Command::new("ffmpeg").args(grab.split(' ')).output().unwrap().stdout)
        };
        eventually(what, || screen().filter(&test))
    }

    fn quit(mut self) -> String {
        self.send("key ctrl+q");
        assert!(eventually("the viewer ends", || self.viewer.0.try_wait().unwrap()).success());
        std::io::read_to_string(self.viewer.0.stdout.take().unwrap()).unwrap()
    }
}

/// Without the legend and the side panel.
fn world_in(screen: &RgbaImage) -> RgbaImage {
    image::imageops::crop_imm(screen, 0, 0, 700, 600).to_image()
}

fn is_at(screen: &RgbaImage, color: [u8; 3], [x, y]: [f64; 2]) -> bool {
    let (_, found) = blob(&world_in(screen), color);
    (found[0] - x).hypot(found[1] - y) < 2.0
}

#[test]
fn the_window_answers_keys_the_mouse_and_a_saved_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = |name: &str| folder.path().join(name);
    std::fs::write(file("w.toml"), WORLD).unwrap();
    let desk = Desk::open(folder.path(), "w.toml --paused");
    desk.await_tick(0);
    // The world is 700 pixels wide, so a cell is 50.
    let first = desk.await_screen("the walker shows", |screen| (blob(&world_in(screen), RED).1[0] - 125.0).abs() < 1.0);
    let (area, [_, y]) = blob(&world_in(&first), RED);
    desk.send("key n n n");
    desk.await_tick(3);
    desk.await_screen("three steps show", |screen| is_at(screen, RED, [275.0, y]));

    desk.send(&format!("mousemove 275 {y:.0} click --repeat 3 4"));
    desk.await_screen("the wheel zooms in on the pointer", |screen| {
        blob(screen, RED).0 > 3 * area && is_at(screen, RED, [275.0, y])
    });
    desk.send("key f");
    let fitted = desk.await_screen("the world fits again", |screen| blob(&world_in(screen), RED).0.abs_diff(area) < 30);

    assert!(blob(&fitted, RING).0 == 0 && blob(&fitted, ACTIVE_NEED).0 < 100);
    desk.send("click 1");
    desk.await_screen("the walker is inspected", |screen| {
        is_at(screen, RING, [275.0, y]) && blob(screen, ACTIVE_NEED).0 > 1000
    });
    desk.send("key l n");
    desk.await_tick(4);
    desk.await_screen("the camera follows", |screen| is_at(screen, RED, [350.0, y + 75.0]));
    desk.send("key Escape f");
    desk.await_screen("nothing is selected", |screen| blob(screen, RING).0 == 0 && is_at(screen, RED, [325.0, y]));

    desk.send("key s r");
    let shot = eventually("there is a screenshot", || image::open(file("w-4.png")).ok()).into_rgba8();
    assert!(blob(&shot, RED).0 > area / 2);
    desk.send("key n");
    desk.await_tick(5);
    desk.send("key r ctrl+s");
    eventually("there is a recording and a checkpoint", || {
        (file("w-4.mp4").exists() && file("w-5.checkpoint").exists()).then_some(())
    });
    assert!(probe(&file("w-4.mp4")).starts_with("h264,700,"));

    desk.send(&format!("key 2 mousemove 475 {0:.0} sleep 0.2 click 1", y));
    desk.await_screen("a wall is painted", |screen| screen[(465, y as u32 + 10)].0[..3] == WALL);
    desk.send("key 1 n n n");
    desk.await_tick(8);
    desk.await_screen("the wall stops the walker", |screen| is_at(screen, RED, [425.0, y]));
    desk.send("key ctrl+o");
    desk.await_tick(5);
    desk.await_screen("the checkpoint is back", |screen| {
        is_at(screen, RED, [375.0, y]) && screen[(465, y as u32 + 10)].0[..3] != WALL
    });

    std::fs::write(file("w.toml"), WORLD.replace("forward", "forwrd")).unwrap();
    desk.await_screen("the mistake shows", |screen| blob(screen, PROBLEM).0 > 10_000);
    desk.send("key n");
    desk.await_tick(6);
    // As editors save: by renaming a new file.
    std::fs::write(file("new"), WORLD.replace("red", "lime")).unwrap();
    std::fs::rename(file("new"), file("w.toml")).unwrap();
    desk.await_tick(0);
    desk.await_screen("the new world shows", |screen| {
        is_at(screen, [0, 255, 0], [125.0, y]) && blob(screen, PROBLEM).0 < 1000
    });
    desk.send("key n");
    desk.await_tick(1);
    desk.send("key BackSpace");
    desk.await_tick(0);
    assert!(desk.quit().starts_with("tick 0\n"));
}

#[test]
fn viewing_leaves_the_hash_unchanged() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::copy(concat!(env!("CARGO_MANIFEST_DIR"), "/configs/wolf-sheep.toml"), folder.path().join("w.toml"))
        .unwrap();
    let desk = Desk::open(folder.path(), "w.toml --ticks 60 --speed 40 --set world.sample=25");
    desk.send("mousemove 300 300 click 1 click 4");
    desk.await_tick(60);
    let (viewed, run) = (desk.quit(), finish(&mut command(folder.path(), "run w.toml --ticks 60")));
    assert_eq!(viewed.lines().last(), run.out.lines().last());
}

#[test]
fn with_no_display_it_points_to_render() {
    let run = finish(
        command(Path::new("."), "view ants")
            .env_remove("DISPLAY")
            .env_remove("WAYLAND_DISPLAY")
            .env_remove("WAYLAND_SOCKET"),
    );
    assert!(run.status == 1 && run.err.contains("scentfield render") && !run.err.contains(".rs"), "{}", run.err);
}
