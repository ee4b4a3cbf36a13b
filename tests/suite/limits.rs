//! Past each limit the refusal is clear, and needs little memory.

use crate::support::*;
use std::path::Path;

const START: &str = "[world]\nsize = [8, 8]\n";

/// Within 512 MiB of address space.
fn require_refusal(folder: &Path, arguments: &str, cause: &str) {
    let run = finish(&mut limited("-v 524288", folder, arguments));
    assert!(run.status == 2 && run.err.contains(cause) && run.err.len() < 8000, "{arguments}: {}", run.err);
}

fn each(count: usize, write: impl Fn(usize) -> String) -> String {
    (0..count).map(write).collect()
}

#[test]
fn too_much_in_a_world_file() {
    let script = |script: String| format!("[kinds.a]\nneeds = [{{ do = '{script}' }}]");
    let sprite = |nth: usize| format!("{nth:010b}").replace('0', ".").replace('1', "#");
    let pose = |nth| format!("kinds.k{}.poses.p{nth}.sprite = '{}'\n", nth / 200, sprite(nth));
    let cases = [
        (format!("x = {}", "[".repeat(100_000)), "nested more than 32"),
        (format!("{}a = 1", "a.".repeat(100_000)), "nested more than 32"),
        (format!("x = {}1{}", format!("{{{}a=", "a.".repeat(70)).repeat(70), "}".repeat(70)), "nested more than 32"),
        (format!("{} = 1", "a".repeat(100_000)), "unknown key"),
        (each(251, |nth| format!("[kinds.k{nth}]\n")), "at most 250 names"),
        ("[[rules]]\n".repeat(1001), "`rules` takes at most 1000"),
        ("[[kinds.a.rules]]\n".repeat(1001), "`kinds.a.rules` takes at most 1000"),
        ("[[kinds.a.needs]]\n".repeat(1001), "`kinds.a.needs` takes at most 1000"),
        ("[[arrivals]]\n".repeat(251), "at most 250"),
        ("[[schedule]]\n".repeat(10_001), "at most 10000"),
        (format!("[[rules]]\nchecks = [{}]", "true,".repeat(251)), "at most 250"),
        (each(129, |nth| format!("[[rules]]\nevery = {}\n", nth + 1)), "at most 128"),
        (format!("[metrics]\nm = 'max({})'", "1,".repeat(40_000)), "64 KiB"),
        (script("turn(1);".repeat(9000)), "64 KiB"),
        (script("wander();".repeat(65)), "more than 64 contested"),
        (script(each(101, |nth| format!("record(s{nth}, 1);"))), "at most 100 offers and series"),
        (script(each(1025, |nth| format!("say(\"{nth}\");"))), "at most 1024"),
        ("[fields.f]\ntype = 'scent'\nsubsteps = 4097".into(), "from 1 to 4096"),
        ("repeat = [65535, 65535]".into(), "at most 65535 cells"),
        ("[kinds.a]\nsolid = false\ncount = 4e9".into(), "at most 1073741824 agents"),
    ];
    let folder = tempfile::tempdir().unwrap();
    let texts = cases.map(|(rest, cause)| (format!("{START}{rest}"), cause));
    for (text, cause) in texts.into_iter().chain([(each(901, pose) + START, "at most 900 sprites")]) {
        std::fs::write(folder.path().join("w.toml"), text).unwrap();
        require_refusal(folder.path(), "check w.toml", cause);
    }
}

#[test]
fn files_that_are_too_large_or_claim_to_be() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    std::fs::write(path("w.toml"), format!("{START}[fields.f]\ntype = 'layer'\n[kinds.a]")).unwrap();
    // Sparse, so they take no room.
    for name in ["huge.txt", "huge.png", "huge.npy"] {
        std::fs::File::create(path(name)).unwrap().set_len(9 << 30).unwrap();
    }
    std::fs::write(path("bomb.pgm"), "P5 60000 60000 255\n").unwrap();
    std::fs::write(path("deep.ppm"), "P6 16384 16384 65535\n").unwrap();
    image::GrayImage::new(4097, 1).save(path("wide.png")).unwrap();
    std::fs::write(path("long.npy"), b"\x93NUMPY\x02\0\xff\xff\xff\xff{").unwrap();
    std::fs::write(path("deep.npy"), [&b"\x93NUMPY\x01\0\x3c\0"[..], &[b'['; 60]].concat()).unwrap();
    let cases = [
        ("check huge.txt", "limit of 64 MiB"),
        ("check /dev/zero", "limit of 64 MiB for a pipe or a device"),
        ("check w.toml --set world.map_file=/dev/zero", "for a pipe or a device"),
        ("check w.toml --set world.map_file=huge.txt", "limit of 1 GiB"),
        ("check w.toml --set world.map_file=bomb.pgm", "from 1 to 268435456"),
        ("check w.toml --set world.map_file=deep.ppm", "not enough memory"),
        ("check w.toml --set kinds.a.sprite=huge.png", "limit of 1 GiB"),
        ("check w.toml --set kinds.a.sprite=wide.png", "at most 4096 pixels a side"),
        ("check w.toml --set fields.f.file=huge.npy", "limit of 8 GiB"),
        ("check w.toml --set fields.f.file=long.npy", "cut short"),
        ("check w.toml --set fields.f.file=deep.npy", "records, not numbers"),
        ("check w.toml --set world.size=[16385,4] --set plan.draw=[]", "a side is at most 16384"),
        ("run --resume /dev/zero", "not a Scentfield checkpoint"),
        ("run --resume huge.txt", "not a Scentfield checkpoint"),
        ("sweep w.toml --out s --seeds 4000000000", "10000000"),
        ("sweep w.toml --out s --vary world.ticks=1..4000000000", "1000000"),
    ];
    for (arguments, cause) in cases {
        require_refusal(folder.path(), arguments, cause);
    }
    require_refusal(folder.path(), &format!("check w.toml --set {}a=1", "a.".repeat(30_000)), "nested more than 32");
}
