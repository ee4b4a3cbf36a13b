//! Files as people save them give the same world as clean ones.

use crate::support::*;
use npyz::WriterBuilder;
use std::path::Path;

const WORLD: &str = "[world]\nticks = 9\nmap = \"\"\"\n#####\n#a..#\n#...#\n\"\"\"\n[legend]\na = \"ant\"\n[kinds.ant]\nvars = { n = 0 }\n\
                     [[kinds.ant.needs]]\ndo = \"\"\"\nn += 1 # count\nwander()\n\"\"\"\n";

fn hash_of(folder: &Path, name: &str, text: &str) -> u64 {
    std::fs::write(folder.join(name), text).unwrap();
    run(open(folder.join(name).to_str().unwrap(), &[])).hash().unwrap()
}

#[test]
fn world_files() {
    let folder = tempfile::tempdir().unwrap();
    let clean = hash_of(folder.path(), "clean.toml", WORLD);
    let json = r#"{"world": {"ticks": 9, "map": "\u0023####\n#a..#\n#...#"}, "legend": {"a": "ant"},
                   "kinds": {"ant": {"vars": {"n": 0}, "needs": [{"do": "n += 1; wander()"}]}}}"#;
    let variants = [
        ("crlf.toml", WORLD.replace('\n', "\r\n")),
        ("bom.toml", format!("\u{feff}{WORLD}")),
        ("spaces.toml", WORLD.replace('\n', "  \n")),
        ("indented.toml", WORLD.replace('\n', "\n\t")),
        ("fourmis é.toml", WORLD.trim_end().to_owned()),
        ("world.json", json.to_owned()),
        ("bom.JSON", format!("\u{feff}{}", json.replace('\n', "\r\n"))),
    ];
    for (name, text) in variants {
        assert_eq!(hash_of(folder.path(), name, &text), clean, "{name}");
    }
}

#[test]
fn json_errors_have_places() {
    let folder = tempfile::tempdir().unwrap();
    let cases = [
        ("{\"world\": {\n\"size\": [4, 4],\n}}", "w.json:3:1"),
        ("{\"world\": {\"size\": [4, 4]},\n\"metrics\": {\"m\": \"1 +\\ttik\"}}", "w.json:2:24"),
        ("{\"world\": {},\n\"world\": {}}", "duplicate key"),
        (&"[".repeat(100_000), "recursion limit"),
    ];
    for (json, cause) in cases {
        std::fs::write(folder.path().join("w.json"), json).unwrap();
        let check = finish(&mut command(folder.path(), "check w.json"));
        assert!(check.status == 2 && check.err.contains(cause), "{}", check.err);
    }
}

#[test]
fn map_files() {
    let folder = tempfile::tempdir().unwrap();
    let maps = [
        "#..\n.#.\n",
        "\u{feff}#..  \r\n.#.\r\n\r\n",
        "type octile\nheight 2\nwidth 3\nmap\n@.G\nSW.\n",
        "type octile\r\nwidth 3\r\nheight 2\r\nmap\r\nT..\r\n.O.",
    ];
    for map in maps {
        std::fs::write(folder.path().join("plan.map"), map).unwrap();
        std::fs::write(folder.path().join("w.toml"), "[world]\nmap_file = 'plan.map'").unwrap();
        let terrain = open(folder.path().join("w.toml").to_str().unwrap(), &[]).terrain;
        let walls: Vec<bool> = (0..6).map(|cell| terrain.at(cell % 3, cell / 3).wall).collect();
        assert_eq!(
            (terrain.width, terrain.height, &walls[..]),
            (3, 2, &[true, false, false, false, true, false][..]),
            "{map:?}"
        );
    }
}

#[test]
fn field_files() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    let expected = [0.0, 0.2, 0.4, 0.6, 0.8, 1.0];
    std::fs::write(path("a.csv"), "0,0.2,0.4\n0.6,0.8,1\n").unwrap();
    std::fs::write(path("b.csv"), "\u{feff}0;0,2;0,4;\r\n\"0,6\"; 0,8;1;\r\n;;;\r\n").unwrap();
    image::GrayImage::from_raw(3, 2, vec![0, 51, 102, 153, 204, 255]).unwrap().save(path("c.png")).unwrap();
    let options = npyz::WriteOptions::new().default_dtype().shape(&[2, 3]).order(npyz::Order::Fortran);
    let mut npy = options.writer(std::fs::File::create(path("d.npy")).unwrap()).begin_nd().unwrap();
    npy.extend([0.0_f64, 0.6, 0.2, 0.8, 0.4, 1.0]).unwrap();
    npy.finish().unwrap();
    let load = |file: &str, size: &str| {
        std::fs::write(path("w.toml"), format!("[world]\nsize = {size}\n[fields.f]\ntype = 'layer'\nfile = '{file}'"))
            .unwrap();
        scentfield::load(path("w.toml").to_str().unwrap(), &[""; 0])
    };
    for file in ["a.csv", "b.csv", "c.png", "d.npy"] {
        assert_eq!(start(&gpu(), load(file, "[3, 2]").unwrap()).field(0).unwrap(), expected, "{file}");
        assert!(load(file, "[3, 3]").unwrap_err().to_string().contains("3 wide and 2 high, but the map is 3 by 3"));
    }
}
