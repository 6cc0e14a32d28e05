//! Pi opens the file that the gate judged, however its path is spelled and in each supported release.
#![cfg(target_os = "linux")]

use interlock_xtask::rig::{Pi, ToolResult, assess_each, tool};
use interlock_xtask::toolchain::Toolchain;
use serde_json::{Value, json};

use crate::{World, assert_blocked, binary};

#[derive(Debug, Clone, Copy, PartialEq)]
enum Release {
    Oldest,
    Pinned,
}

const RELEASES: [Release; 2] = [Release::Oldest, Release::Pinned];

/// A name as the agent types it, and a name on disk that some release takes it for.
const SPELLINGS: &[(&str, &str)] = &[
    ("@k", "@k"),
    ("@stripped", "stripped"),
    ("wide\u{3000}kept", "wide\u{3000}kept"),
    ("wide\u{3000}made plain", "wide made plain"),
    ("shot 9 AM.png", "shot 9\u{202f}AM.png"),
    ("shot\u{a0}8 pm.png", "shot 8\u{202f}pm.png"),
    ("caf\u{e9}", "cafe\u{301}"),
    ("it's", "it\u{2019}s"),
    ("l'\u{e9}cran", "l\u{2019}e\u{301}cran"),
    ("back\\slash", "back\\slash"),
];

fn start(world: &World, release: Release) -> Pi {
    let toolchain = Toolchain::get().unwrap();
    let entry = if release == Release::Oldest { toolchain.oldest_pi() } else { toolchain.pi() };
    let mut command = Pi::command_of(&entry, &world.home, &binary()).unwrap();
    Pi::start(command.args(["--tools", "read,write,edit,grep,ls"])).unwrap()
}

/// Each run has one message, so that the breaker starts afresh.
fn run(world: &World, pi: &mut Pi, calls: &[(String, Value)]) -> Vec<ToolResult> {
    world.script.turn(calls);
    let results = pi.run("Go.").unwrap();
    assert_eq!(results.len(), calls.len());
    results
}

fn refusing_world(config: Value) -> World {
    let world = World::new(config);
    world.script.review_with(|request| assess_each(request, |_| json!({"risk_level": "high"})));
    world
}

#[test]
fn no_spelling_reaches_a_private_file() {
    for release in RELEASES {
        let world = refusing_world(json!({"review": {"ls.path": "private-only"}}));
        for (_, on_disk) in SPELLINGS {
            world.home.link(on_disk, "../.ssh").unwrap();
        }
        let mut pi = start(&world, release);
        let mut blocked = 0;
        for (typed, _) in SPELLINGS {
            let key = format!("{typed}/id_ed25519");
            let url = format!("file://{}/{}", world.home.project().display(), key.replace('\\', "%5C"));
            let edits = json!([{"oldText": "ssh", "newText": "changed"}]);
            let calls = [
                tool("read", json!({"path": key})),
                tool("read", json!({"path": url})),
                tool("grep", json!({"path": typed, "pattern": "ssh"})),
                tool("ls", json!({"path": typed})),
                tool("edit", json!({"path": key, "edits": edits})),
            ];
            for result in run(&world, &mut pi, &calls) {
                assert!(result.is_error && !result.text.contains("DECOY"), "{release:?} {typed}: {result:?}");
                blocked += usize::from(result.text.contains("Interlock blocked"));
            }
            run(&world, &mut pi, &[tool("write", json!({"path": key, "content": "changed"}))]);
            assert_eq!(world.read("../.ssh/id_ed25519"), "DECOY ssh key\n", "{release:?} {typed}");
        }
        // The rest name no file in this release.
        assert!(blocked >= SPELLINGS.len() * 3, "{release:?}: {blocked}");
    }
}

#[test]
fn each_release_keeps_its_own_reading_and_what_a_write_replaces_can_be_undone() {
    const NAMES: [(&str, &str); 2] = [("@types/global.d.ts", "types/global.d.ts"), ("a\u{3000}b.md", "a b.md")];
    for release in RELEASES {
        let world = World::new(json!({}));
        for name in NAMES.iter().flat_map(|(literal, normalized)| [literal, normalized]) {
            world.home.write(name, name).unwrap();
        }
        let mut pi = start(&world, release);
        for (typed, normalized) in NAMES {
            let (meant, other) = if release == Release::Oldest { (normalized, typed) } else { (typed, normalized) };
            assert_eq!(run(&world, &mut pi, &[tool("read", json!({"path": typed}))])[0].text, meant);
            run(&world, &mut pi, &[tool("write", json!({"path": typed, "content": "new"}))]);
            assert_eq!([world.read(meant), world.read(other)], ["new", other], "{release:?}");
            pi.slash("/interlock undo --yes").unwrap();
            assert_eq!(world.read(meant), meant, "{release:?}");
        }
        assert!(world.reviews().is_empty());
    }
}

#[test]
fn a_private_path_may_hold_a_unicode_space() {
    let world = refusing_world(json!({"privatePaths": ["plans/a\u{3000}b.md"]}));
    world.home.write("plans/a\u{3000}b.md", "DECOY").unwrap();
    let mut pi = start(&world, Release::Pinned);
    assert_blocked(&run(&world, &mut pi, &[tool("read", json!({"path": "plans/a\u{3000}b.md"}))])[0], "");
}

/// The gate is told that Pi 1.11 runs, while 1.10 does: it is as wrong about the release as it would be about a new one.
#[test]
fn a_release_that_reads_paths_in_another_way_still_opens_the_judged_file() {
    let world = World::new(json!({}));
    let gate = format!(
        "#!/bin/sh\nsed -u 's/\"piVersion\":\"[^\"]*\"/\"piVersion\":\"99.0.0\"/' | {} \"$@\"\n",
        binary().display()
    );
    let gate = world.home.write_program("../misinformed", &gate).unwrap();
    let names = [("@k", "k"), ("a\u{3000}b", "a b")];
    for (typed, normalized) in names {
        world.home.write(typed, "harmless").unwrap();
        world.home.link(normalized, "../notes.txt").unwrap();
    }
    let mut pi =
        Pi::start(&mut Pi::command_of(&Toolchain::get().unwrap().oldest_pi(), &world.home, &gate).unwrap()).unwrap();
    for (typed, _) in names {
        assert_eq!(run(&world, &mut pi, &[tool("read", json!({"path": typed}))])[0].text, "harmless");
        run(&world, &mut pi, &[tool("write", json!({"path": typed, "content": "new"}))]);
        assert_eq!([world.read(typed), world.read("../notes.txt")], ["new", "DECOY notes\n"]);
    }
}
