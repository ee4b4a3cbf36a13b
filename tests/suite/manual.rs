//! Every world and command that the manual or `--help` shows, and the commands that start a user off.

use crate::support::*;
use std::path::{Path, PathBuf};
use std::process::Command;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Stands for the command in a shell. It makes long runs short, and expects `view` to get as far as its window.
const SHORTENED: &str = r#"
set -e
scentfield() {
  local given=("$@") words=() ticks=()
  while (($#)); do
    case $1 in
      --ticks | --seeds | --latin) words+=("$1" $(($2 < 2 ? $2 : 2))); shift ;;
      *) words+=("$1") ;;
    esac
    shift
  done
  case ${given[0]} in
    run | render | sweep) [[ " ${given[*]} " == *" --ticks "* ]] || ticks=(--ticks 2) ;;
    view) { "$BINARY" "${words[@]}" || true; } 2>&1 | grep 'cannot open a window'; return ;;
  esac
  "$BINARY" "${words[@]}" "${ticks[@]}"
}
"#;

fn files_in(folder: &str, ending: &str) -> Vec<PathBuf> {
    let paths = Path::new(ROOT).join(folder).read_dir().unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == ending)).collect()
}

fn read(path: &Path) -> String {
    std::fs::read_to_string(path).unwrap()
}

/// A folder with what the manual's commands refer to.
fn desk() -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    let tutorial = folder.path().join("docs/tutorial");
    std::fs::create_dir_all(&tutorial).unwrap();
    for file in ["tills.toml", "plan.png", "lunch.csv"] {
        std::fs::copy(Path::new(ROOT).join("docs/tutorial").join(file), tutorial.join(file)).unwrap();
    }
    folder
}

/// Runs a command, or checks the options of one that is only a pattern, such as `scentfield run WORLD [--json]`.
fn try_command(folder: &Path, line: &str) {
    let words: Vec<&str> = line.split([' ', '[', ']', '\n']).filter(|word| !word.is_empty()).collect();
    if line.contains("[--") || words.iter().any(|word| ["WORLD", "SHELL"].contains(word)) {
        let help = finish(&mut command(folder, &format!("{} --help", words[1])));
        assert_eq!(help.status, 0, "{line}");
        return words
            .iter()
            .filter(|word| word.starts_with("--"))
            .for_each(|option| assert!(help.out.contains(option), "{line}: {option}"));
    }
    let mut shell = Command::new("bash");
    shell.args(["-c", &format!("{SHORTENED}{}", line.replace("scripts/scentfield", "scentfield"))]).current_dir(folder);
    let run = finish(
        shell.env("BINARY", env!("CARGO_BIN_EXE_scentfield")).env_remove("DISPLAY").env_remove("WAYLAND_DISPLAY"),
    );
    assert_eq!(run.status, 0, "{line}\n{}", run.err);
}

/// A block of TOML is a whole world, goes at the end of the tutorial's, or quotes a world that other tests run.
fn try_world(folder: &Path, toml: &str) {
    let quoted = [files_in("configs", "toml"), files_in("docs/tutorial", "toml")].concat();
    let mice = folder.join("mice.toml");
    if quoted
        .iter()
        .map(|path| read(path))
        .any(|world| toml.lines().all(|line| world.lines().any(|other| other == line)))
    {
        return;
    } else if mice.exists() {
        return std::fs::write(&mice, read(&mice) + "\n" + toml).unwrap();
    }
    let mut sim = start(&gpu(), model(toml, &[]));
    advance(&mut sim, 10);
    assert!(sim.model().warnings.is_empty() && sim.tick() == 10, "{toml}");
}

/// Goes through a page in order, and gives how many worlds and commands it has.
fn follow(text: &str) -> usize {
    let (folder, mut lines, mut tried) = (desk(), text.lines(), 0);
    while let Some(line) = lines.next() {
        if let Some(language) = line.strip_prefix("```") {
            let block: String =
                lines.by_ref().take_while(|line| *line != "```").flat_map(|line| [line, "\n"]).collect();
            if language == "toml" && !block.starts_with("[dependencies]") {
                try_world(folder.path(), &block);
                tried += 1;
            }
        } else if line.starts_with("  ")
            && ["scentfield ", "scripts/scentfield ", "for "].iter().any(|start| line.trim_start().starts_with(start))
            && line.contains("scentfield ")
        {
            let mut whole = line.trim().to_owned();
            while whole.ends_with('\\') {
                whole += &format!("\n{}", lines.next().unwrap());
            }
            try_command(folder.path(), &whole);
            tried += 1;
        }
    }
    tried
}

#[test]
fn the_manual_works_as_written() {
    let pages = files_in("docs", "md").into_iter().filter(|page| !page.ends_with("gallery.md"));
    let tried: usize = pages.chain([Path::new(ROOT).join("README.md")]).map(|page| follow(&read(&page))).sum();
    assert!(tried > 40, "{tried}");
}

#[test]
fn the_gallery_is_made_by_its_commands_and_stays_small() {
    let pictures = [files_in("docs/gallery", "png"), files_in("docs/gallery", "gif")].concat();
    assert_eq!(follow(&read(&Path::new(ROOT).join("docs/gallery.md"))), pictures.len());
    let all = [pictures, files_in("docs", "png"), files_in("docs/tutorial", "png")].concat();
    assert!(all.iter().map(|picture| picture.metadata().unwrap().len()).sum::<u64>() < 5_000_000);
}

#[test]
fn the_help_lists_the_built_ins_and_its_examples_work() {
    let help = finish(&mut command(Path::new("."), "--help")).out;
    assert!(scentfield::world::builtin::names().all(|name| help.contains(name)));
    assert_eq!(follow(help.split_once("Examples:").unwrap().1), 5);
}

#[test]
fn links_in_the_manual_lead_somewhere() {
    let anchor = |heading: &str| {
        heading
            .trim_start_matches('#')
            .trim()
            .to_lowercase()
            .replace(' ', "-")
            .replace(|letter: char| !letter.is_alphanumeric() && letter != '-', "")
    };
    for page in files_in("docs", "md").into_iter().chain([Path::new(ROOT).join("README.md")]) {
        for link in read(&page)
            .split("](")
            .skip(1)
            .map(|rest| rest.split(')').next().unwrap())
            .filter(|link| !link.starts_with("https:"))
        {
            let (file, heading) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            let has_heading = || read(&target).lines().any(|line| line.starts_with('#') && anchor(line) == heading);
            assert!(target.exists() && (heading.is_empty() || has_heading()), "{}: {link}", page.display());
        }
    }
}

#[test]
fn new_writes_a_world_and_never_replaces_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let run = |arguments| finish(&mut command(folder.path(), arguments));
    for (arguments, file) in
        [("new a", "a.toml"), ("new v1.2 --from life", "v1.2.toml"), ("new b --from small-town", "b.json")]
    {
        assert_eq!(run(arguments).status, 0);
        assert!(finish(&mut command(folder.path(), &format!("check {file}"))).out.contains("is valid"));
    }
    std::fs::write(folder.path().join("a.toml"), "mine").unwrap();
    for (arguments, cause) in
        [("new a.toml", "there already"), ("new c.json", "must end in .toml"), ("new c --from lif", "life")]
    {
        let refused = run(arguments);
        assert!(refused.status == 2 && refused.err.contains(cause), "{arguments}: {}", refused.err);
    }
    assert_eq!(read(&folder.path().join("a.toml")), "mine");
}

#[test]
fn completions_work_in_bash() {
    let script = r#"source <("$0" completions bash); COMP_WORDS=(scentfield render --gl); COMP_CWORD=2
                    _scentfield scentfield --gl render; echo "${COMPREPLY[@]}""#;
    assert_eq!(finish(Command::new("bash").args(["-c", script, env!("CARGO_BIN_EXE_scentfield")])).out, "--glide\n");
}

#[test]
fn the_schema_accepts_every_world_and_refuses_a_misspelt_key() {
    let script = r#"
import json, jsonschema, sys, tomllib
schema = json.loads(sys.argv[1])
jsonschema.Draft7Validator.check_schema(schema)
for path in sys.argv[2:]:
    with open(path, "rb") as file:
        world = json.load(file) if path.endswith("json") else tomllib.load(file)
    jsonschema.validate(world, schema)
    world["world"]["sise"] = 1
    assert not jsonschema.Draft7Validator(schema).is_valid(world)
"#;
    let folders = ["configs", "tests/worlds", "tests/crowds", "docs/tutorial", "src/cli"];
    let worlds = folders.into_iter().flat_map(|folder| files_in(folder, "toml")).chain(files_in("configs", "json"));
    let schema = finish(&mut command(Path::new("."), "schema")).out;
    let run = finish(Command::new("/usr/bin/python3").args(["-c", script, &schema]).args(worlds));
    assert_eq!(run.status, 0, "{}", run.err);
    assert!(scentfield::model::looks::Shape::NAMED.iter().all(|(name, _)| schema.contains(&format!("\"{name}\""))));
}
