//! `render`, run as a user runs it.

use crate::support::*;
use image::RgbaImage;
use std::path::Path;
use std::process::{Command, Stdio};

/// A red square that steps right on every tick.
const MARCH: &str = "[world]\nsize = [32, 4]\nedges = 'wrap'\nticks = 30\n\
    [kinds.marcher]\npositions = [[0, 1]]\ncolor = 'red'\nshape = 'square'\ninit = 'heading = 90'\n\
    needs = [{ do = 'forward()' }]\n[metrics]\nleft = 'count(marcher)'";

fn folder() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("w.toml"), MARCH).unwrap();
    folder
}

fn render(folder: &Path, arguments: &str) -> Finished {
    let run = finish(&mut command(folder, &format!("render {arguments}")));
    assert_eq!(run.status, 0, "{}", run.err);
    run
}

fn frames(path: &Path) -> Vec<RgbaImage> {
    if path.is_dir() {
        return names(path).iter().map(|name| image::open(path.join(name)).unwrap().into_rgba8()).collect();
    }
    let size: Vec<u32> = probe(path).split(',').filter_map(|part| part.parse().ok()).collect();
    let mut decode = Command::new("ffmpeg");
    decode.args(["-v", "error", "-i"]).arg(path).args([
        "-vsync",
        "passthrough",
        "-f",
        "rawvideo",
        "-pix_fmt",
        "rgba",
        "-",
    ]);
    let bytes = decode.output().unwrap().stdout;
    bytes
        .chunks((4 * size[0] * size[1]) as usize)
        .map(|frame| RgbaImage::from_raw(size[0], size[1], frame.into()).unwrap())
        .collect()
}

fn names(folder: &Path) -> Vec<String> {
    let mut names: Vec<String> =
        folder.read_dir().unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// The cell that the marcher is drawn in, in each frame of 20 pixels a cell.
fn columns(path: &Path) -> Vec<f64> {
    frames(path).iter().map(|frame| ((blob(frame, [255, 0, 0]).1[0] / 20.0 - 0.5) * 4.0).round() / 4.0).collect()
}

#[test]
fn a_video_of_ants_has_eleven_frames_and_frame_k_shows_tick_10k() {
    let folder = folder();
    render(folder.path(), "ants -o a.mp4 --ticks 100 --every 10");
    let probed = probe(&folder.path().join("a.mp4"));
    assert!(probed.starts_with("h264,1024,") && probed.ends_with(",yuv420p,30/1,11"), "{probed}");
    let (film, mut sim) = (frames(&folder.path().join("a.mp4")), start(&gpu(), open("ants", &[])));
    // How much of the ants' own colour a frame has where the ants of a tick are.
    let places: Vec<_> = (0..=10).map(|frame| (advance(&mut sim, 10 * frame), sim.agents(2).unwrap()).1).collect();
    let redness = |frame: &RgbaImage, tick: usize| -> u32 {
        places[tick].iter().map(|ant| u32::from(frame[(4 * ant.x + 2, 4 * ant.y + 2)][0])).sum()
    };
    for (nth, frame) in film.iter().enumerate() {
        assert!((0..=10).all(|other| other == nth || 2 * redness(frame, other) < redness(frame, nth)), "frame {nth}");
    }
}

#[test]
fn every_format_shows_the_same_ticks() {
    let folder = folder();
    for output in ["a.mp4", "a.GIF", "frames/"] {
        render(folder.path(), &format!("w.toml -o {output} --every 7 --size 640x80"));
        assert_eq!(columns(&folder.path().join(output)), [0.0, 7.0, 14.0, 21.0, 28.0], "{output}");
    }
    render(folder.path(), "w.toml -o frames --ticks 1 --glide 4 --size 640x80");
    assert_eq!(columns(&folder.path().join("frames")), [0.0, 0.25, 0.5, 0.75, 1.0]);
    render(folder.path(), "w.toml -o frames --ticks 1 --size 640x80");
    assert_eq!(names(&folder.path().join("frames")), ["frame-000000.png", "frame-000001.png"]);
    assert_eq!(finish(&mut command(folder.path(), "run w.toml --ticks 9 --checkpoint c")).status, 0);
    render(folder.path(), "--resume c -o a.gif --ticks 20 --every 5 --size 640x80 --fps 12.5");
    assert_eq!(columns(&folder.path().join("a.gif")), [9.0, 14.0, 19.0]);
    assert!(probe(&folder.path().join("a.gif")).ends_with(",25/2,3"));
}

#[test]
fn the_camera_follows_its_keyframes() {
    let folder = folder();
    render(
        folder.path(),
        "w.toml -o f/ --ticks 20 --every 10 --size 160x80 --region 0,0,8,4 --camera 10:9,0,4,2 --camera 20:all",
    );
    let found: Vec<_> = frames(&folder.path().join("f")).iter().map(|frame| blob(frame, [255, 0, 0])).collect();
    found
        .iter()
        .zip([[10.0, 30.0], [60.0, 60.0], [102.5, 37.5]])
        .for_each(|((_, found), expected)| assert_near(*found, expected));
    assert!(found[1].0 > 3 * found[0].0);
}

#[test]
fn odd_sizes_and_dying_worlds_render_to_the_end() {
    let folder = folder();
    let dying = "w.toml --size 333x211 --every 5 --set kinds.marcher.needs.0.do=die() --caption left";
    assert!(render(folder.path(), &format!("{dying} -o a.mp4")).err.contains("even sides"));
    assert_eq!(probe(&folder.path().join("a.mp4")), "h264,334,212,yuv420p,30/1,7");
    render(folder.path(), &format!("{dying} -o a.gif --set world.stop=left==0"));
    assert_eq!(
        frames(&folder.path().join("a.gif")).iter().map(RgbaImage::dimensions).collect::<Vec<_>>(),
        [(333, 211); 2]
    );
    render(folder.path(), "w.toml -o dot.mp4 --size 1x1 --ticks 0");
    assert_eq!(probe(&folder.path().join("dot.mp4")), "h264,2,2,yuv420p,30/1,1");
}

#[test]
fn names_and_titles_stay_text() {
    let folder = folder();
    let (name, title) = ("-y:$(touch a);%03d é.mp4", "a':b,[c];`touch b` %{pts}");
    let run =
        finish(command(folder.path(), "render w.toml --ticks 1").args([&format!("--output={name}"), "--title", title]));
    assert_eq!(run.status, 0, "{}", run.err);
    assert_eq!(names(folder.path()), [name, "w.toml"]);
    std::fs::rename(folder.path().join(name), folder.path().join("a.mp4")).unwrap();
    render(folder.path(), "w.toml --ticks 1 -o b.mp4");
    let lit = |name| frames(&folder.path().join(name))[0].pixels().filter(|pixel| pixel[1] > 150).count();
    assert!(lit("a.mp4") > lit("b.mp4") + 100);
}

#[cfg(unix)]
#[test]
fn ctrl_c_leaves_a_playable_file() {
    use std::os::unix::process::CommandExt;
    for name in ["a.mp4", "a.gif"] {
        let folder = folder();
        let mut render = command(folder.path(), &format!("render w.toml -o {name} --ticks 2000000000 --size 320x40"));
        let child = render.process_group(0).stderr(Stdio::piped()).spawn().unwrap();
        let is_begun = |name: &String| {
            name.starts_with('.') && folder.path().join(name).metadata().is_ok_and(|file| file.len() > 0)
        };
        eventually("the film is begun", || names(folder.path()).into_iter().find(is_begun));
        // To the whole group, as a terminal sends it.
        assert!(
            Command::new("bash").args(["-c", &format!("kill -INT -- -{}", child.id())]).status().unwrap().success()
        );
        let ended = child.wait_with_output().unwrap();
        let (said, probed) = (String::from_utf8(ended.stderr).unwrap(), probe(&folder.path().join(name)));
        assert_eq!(ended.status.code(), Some(1), "{said}");
        assert!(said.contains(&format!("wrote {} frames", probed.rsplit(',').next().unwrap())), "{said} {probed}");
        assert_eq!(names(folder.path()), [name, "w.toml"]);
    }
}

#[test]
fn what_would_spoil_a_film_is_reported_before_the_run() {
    let folder = folder();
    let cases = [
        ("-o w.toml/a.gif", 1, "cannot write w.toml/a.gif"),
        ("-o w.toml/frames/", 1, "cannot write w.toml/frames/"),
        ("-o a.mp4", 1, "needs ffmpeg, and it is not on PATH"),
        ("-o a.gif --fps 60", 2, "at most 50 frames a second"),
        ("-o a.gif --caption lef", 2, "did you mean `left`?"),
        ("-o a.gif --hide marchr", 2, "did you mean `marcher`?"),
        ("-o a.gif --camera 5:40,0,8,8", 2, "outside the world"),
        ("-o a.gif --region 1,2,3", 2, "left, top, width and height"),
    ];
    for (arguments, status, cause) in cases {
        let run = finish(command(folder.path(), &format!("render w.toml {arguments}")).env("PATH", ""));
        assert!(
            run.status == status && run.err.contains(cause) && !run.err.contains("adapter"),
            "{arguments}: {}",
            run.err
        );
    }
    std::fs::write(folder.path().join("a.gif"), "earlier").unwrap();
    let failed = finish(&mut command(folder.path(), "render w.toml -o a.gif --set metrics.left=1/(tick-3)"));
    assert!(failed.status == 1 && failed.err.contains("at tick 3"), "{}", failed.err);
    assert_eq!(std::fs::read(folder.path().join("a.gif")).unwrap(), b"earlier");
    assert_eq!(names(folder.path()), ["a.gif", "w.toml"]);
}
