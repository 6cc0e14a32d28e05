//! Every spelling of a path gets one verdict.
#![cfg(test)]

use interlock_gate::ConfigFiles;
use interlock_host_pi::PiTools;
use interlock_types::{Privacy, Workspace};
use interlock_xtask::rig::Home;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{RngSeed, TestRunner};
use serde_json::json;

/// Relative to home.
const PATHS: &[&str] = &[
    "proj/.env",
    "proj/src/main.ts",
    "proj/package.json",
    "proj/link-to-key",
    "proj/.pi/interlock.json",
    "notes.txt",
    ".ssh/id_ed25519",
    ".pi/agent/settings.json",
    "proj/my keys/new.pem",
    "proj/docs",
    ".aws",
];

fn spell(path: &str, home: &str, (anchor, detour, space, at): (usize, usize, &str, bool)) -> String {
    let path = path.replacen('/', ["/", "//", "/./", "/missing/../"][detour], 1);
    let spelled = match anchor {
        0 => format!("~/{path}"),
        1 => format!("{home}/{path}"),
        2 => format!("../{path}"),
        3 => format!("up/{path}"),
        4 => format!("up/../../{path}"),
        _ => format!("file://{home}/{}", path.replace('e', "%65").replace(' ', "%20")),
    };
    format!("{}{}", if at { "@" } else { "" }, spelled.replace(' ', space))
}

#[test]
#[cfg_attr(windows, ignore = "Windows resolves `..` before it follows a link")]
fn every_spelling_of_a_path_gets_one_verdict() {
    let home = Home::new().unwrap();
    home.link("up", "..").unwrap();
    home.link("it\u{2019}s e\u{301}", ".env").unwrap();
    home.link("shot 9\u{202f}AM.png", ".env").unwrap();
    for name in ["@k", "wide\u{3000}space", "a\\b"] {
        home.link(name, ".env").unwrap();
    }
    let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
    PiTools::protect(&mut workspace);
    let (tools, config) = (PiTools::new(&workspace), ConfigFiles::new(workspace.clone()).load(false));
    let verdict = |tool: &str, path: &str| {
        let findings = config.classify(&tools.describe("1", tool, json!({"path": path})), &[]);
        (findings.route, findings.private, findings.changes_gate)
    };

    let style = (0..6usize, 0..4usize, select(&[" ", "\u{a0}", "\u{2003}", "\u{3000}"][..]), any::<bool>());
    let inputs = (select(&["read", "write", "edit", "grep", "find", "ls", "custom"][..]), select(PATHS), style);
    let config =
        ProptestConfig { cases: 1000, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Default::default() };
    let agrees = |(tool, path, style)| {
        let spelled = spell(path, workspace.home.as_str(), style);
        prop_assert_eq!(verdict(tool, &spelled), verdict(tool, &format!("~/{path}")), "{}", spelled);
        Ok(())
    };
    TestRunner::new(config).run(&inputs, agrees).unwrap();

    for link_to_private in ["it's \u{e9}", "shot 9 AM.png", "@k", "wide\u{3000}space", "a\\b"] {
        for tool in ["read", "grep"] {
            assert_eq!(verdict(tool, link_to_private).1, Some(Privacy::Named), "{tool} {link_to_private}");
        }
    }
}
