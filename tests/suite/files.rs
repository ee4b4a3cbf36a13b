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
        (&"[".repeat(100_000), "nested more than 32 levels"),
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
        "#..\r.#.\r",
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
    std::fs::write(path("title.csv"), "sep=;\nHöhe, 4.1.2027;;\nRows;2\n\n0;0,2;0,4\n0,6;0,8;1").unwrap();
    std::fs::write(path("numpy.txt"), "# made by savetxt\n0.0e+00 2.0e-01 4.0e-01\n6.0e-01 8.0e-01 1.0e+00\n").unwrap();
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
    for file in ["title.csv", "numpy.txt"] {
        assert_eq!(start(&gpu(), load(file, "[3, 2]").unwrap()).field(0).unwrap(), expected, "{file}");
    }
    let [png, npy] = ["c.png", "d.npy"].map(|file| std::fs::read(path(file)).unwrap());
    let refused: [(&str, &[u8], &str); 10] = [
        ("e.csv", b"1;1.250;2\n3;4;5", "line 1, column 2: `1.250` could be read in two ways"),
        ("e.csv", b"1,2,3\n4,\"1,250\",5", "line 2, column 2: `1,250` could be read in two ways"),
        ("e.csv", b"n/a,1,2\n1,2,3\n4,5,6", "`n/a` is not a number"),
        ("e.csv", b"1,2,3\n4,5,6\nOwn survey", "line 3, column 1: `Own survey` is not a number"),
        ("e.csv", b"1,,3\n4,5,6", "this cell is empty"),
        ("e.csv", b"1,2,3\nH\xf6he", "line 2 is not UTF-8 text"),
        ("e.png", &png[..png.len() - 20], "cut short"),
        ("e.png", b"\xff\xd8\xff\xe0 a JPEG", "save it as a PNG"),
        ("e.npy", &npy[..npy.len() - 1], "cut short"),
        ("e.npy", b"PK\x03\x04 an npz", "`numpy.save`"),
    ];
    for (file, bytes, cause) in refused {
        std::fs::write(path(file), bytes).unwrap();
        let message = load(file, "[3, 2]").unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    for file in ["a.csv", "b.csv", "c.png", "d.npy"] {
        assert_eq!(start(&gpu(), load(file, "[3, 2]").unwrap()).field(0).unwrap(), expected, "{file}");
        assert!(load(file, "[3, 3]").unwrap_err().to_string().contains("3 wide and 2 high, but the map is 3 by 3"));
    }
}

#[test]
fn rate_files() {
    let folder = tempfile::tempdir().unwrap();
    let (world, file) = (folder.path().join("w.toml"), folder.path().join("débit d'été.csv"));
    std::fs::write(
        &world,
        "world.size = [4, 4]\nkinds.a = {}\narrivals = [{ kind = 'a', rate_file = \"débit d'été.csv\" }]",
    )
    .unwrap();
    let rates = |text: &str| {
        std::fs::write(&file, text).unwrap();
        scentfield::load(world.to_str().unwrap(), &[""; 0]).map(|model| model.arrivals[0].rates.clone())
    };
    let same = [
        "time,rate\n09:00:00,1800\n13:30:00,112.5\n",
        "\u{feff}Time , RATE \r\n\r\n9:00, 1800\r\n13:30,112.5",
        "sep=;\nCafé, week 1;\n;\nrate;time\n1800;9:00\n112,5;13:30\n;\n",
        "time;rate\n9:00;0.500/s\n13:30;1.875/min",
        "1:30 PM\t112.5\n9:00 am\t30/min\n",
    ];
    for text in same {
        assert_eq!(rates(text).unwrap(), [(32_400_000_000, 0.5), (48_600_000_000, 0.031_25)], "{text}");
    }
    let refused = [
        ("time;rate\n9:00;1.800\n", "`1.800` could be read in two ways", 2),
        ("time,rate\n9:00,5\n10:00,112,5\n", "more cells than the first", 3),
        ("time,rate\n9:00,\n", "this row has no rate", 2),
        ("time,people\n9:00,5\n", "no `rate` column", 1),
        ("time,rate\n9:00,5\nTotal,5\n", "`Total` is not a time of day", 3),
    ];
    for (text, cause, line) in refused {
        let message = rates(text).unwrap_err().to_string();
        assert!(message.contains(cause) && message.contains(&format!(".csv:{line}:")), "{message}");
    }
}

#[test]
fn slips_from_pasting_are_named() {
    let cases = [
        ("w.toml", "[world]\nticks\u{a0}=\u{a0}9", "no-break space"),
        ("w.toml", "[world]\nedges = “wrap”", "curly quotes"),
        ("w.toml", "[world]\nmap_file = \"maps\\plan.png\"", "write `/`"),
        ("w.toml", "```toml\n[world]\n```", "fence"),
        ("w.json", "{\"world\": {} // small\n}", "JSON has none"),
        ("w.json", "\n", "the file is empty"),
    ];
    for (name, text, cause) in cases {
        let message = scentfield::world::Document::parse(name, text, "".as_ref()).err().unwrap().to_string();
        assert!(message.contains(cause), "{message}");
    }
}
