//! The project must not supply code to a process that starts outside the sandbox.

use std::path::Path;

use interlock_classifier::Classifier;
use interlock_types::{Effect, Settings};
use interlock_xtask::rig::Home;

use crate::{bash, check, workspace};

fn with(home: &Home, variable: &str, value: &str) -> Classifier {
    let mut workspace = workspace(home);
    workspace.variables.insert(variable.into(), value.replace('~', home.path().to_str().unwrap()));
    Classifier::new(workspace, &Settings::default())
}

fn is_sensitive(gate: &Classifier, home: &Home, name: &str) -> bool {
    gate.is_sensitive_by_name(&home.project(), Path::new(name), false)
}

#[test]
fn a_program_that_would_stand_in_for_another_is_sensitive_and_never_run_unreviewed() {
    for (path, folder) in [("~/proj/bin:/usr/bin:/bin", "bin/"), ("bin:/usr/bin", "bin/"), (":/usr/bin", "")] {
        let home = Home::new().unwrap();
        home.write_program(&format!("{folder}my-tool"), "").unwrap();
        let gate = with(&home, "PATH", path);
        for (name, expected) in [("rg", true), ("fd", true), ("env", true), ("git-x", true), ("my-tool", false)] {
            assert_eq!(is_sensitive(&gate, &home, &format!("{folder}{name}")), expected, "{path} {name}");
        }
        check(&gate, Effect::Write, "review", &[&format!("{folder}rg")]);
        check(&gate, Effect::Find, "skip", &["src"]);
        home.write_program(&format!("{folder}rg"), "").unwrap();
        check(&gate, Effect::Find, "review", &["src"]);
    }
    let home = Home::new().unwrap();
    assert!(!is_sensitive(&with(&home, "PATH", "/usr/bin:~/proj/bin"), &home, "bin/env"));
    // A link in the folder's place would choose all of its programs.
    assert!(is_sensitive(&with(&home, "PATH", "~/proj/tools/bin:/usr/bin"), &home, "tools"));
}

#[test]
#[cfg(target_env = "gnu")]
fn a_library_counts_wherever_the_loader_looks_for_it() {
    use interlock_types::Needs;

    use crate::call;

    let home = Home::new().unwrap();
    let (gate, project) = (with(&home, "LD_LIBRARY_PATH", "/x:"), home.project());
    let mut ls = home.command("ls");
    let trace = ls.env("LD_LIBRARY_PATH", "/x:").env("LD_DEBUG", "libs").output().unwrap().stderr;
    let trace = String::from_utf8(trace).unwrap();
    let tried = trace.lines().filter_map(|line| line.split_once("trying file=")).map(|(_, file)| file);
    let tried: Vec<_> = tried.filter(|file| !file.starts_with('/')).collect();
    assert!(tried.contains(&"libc.so.6"), "{trace}");
    check(&gate, bash, "proven", &["ls"]);
    for file in tried {
        assert!(is_sensitive(&gate, &home, file), "{file}");
        home.write(file, "").unwrap();
        check(&gate, bash, "review", &["ls", "echo"]);
        check(&gate, Effect::Find, "review", &["src"]);
        assert_eq!(gate.classify(&call(bash("make".into()))).needs, Needs::More, "{file}");
        std::fs::remove_file(project.join(file)).unwrap();
    }
    // The project's own library is ordinary work, though no proof can tell that nothing asks for it.
    home.write("src/libmine.so", "").unwrap();
    assert!(!is_sensitive(&gate, &home, "libmine.so"));
    check(&gate, bash, "proven", &["ls src"]);
    let findings = gate.classify(&call(bash("cd src && ls".into())));
    assert_eq!((findings.route.as_str(), findings.needs), ("review", Needs::Sandbox));

    let preloading = with(&home, "LD_PRELOAD", "~/proj/src/libmine.so");
    assert!(is_sensitive(&preloading, &home, "src/libmine.so"));
    check(&preloading, bash, "review", &["ls"]);
}

#[test]
fn a_shim_is_proven_only_while_the_project_just_pins_versions() {
    for name in [
        "mise/config.local.toml",
        ".config/mise/conf.d/a.toml",
        ".rtx.toml",
        ".mise.staging.toml",
        ".mise/config.toml",
        ".tool-versions",
    ] {
        let home = Home::new().unwrap();
        home.write_program("../mise/shims/jq", "").unwrap();
        let gate = with(&home, "PATH", "~/mise/shims:/usr/bin:/bin");
        assert!(is_sensitive(&gate, &home, name), "{name}");
        home.write(name, "# pinned\n[tools]\njq = \"1.7.1\"\nnode 22\n").unwrap();
        check(&gate, bash, "proven", &["jq . package.json"]);
        for text in ["[tools]\njq = \"path:./own\"", "jq path:own", "[env]\n_.source = 'a'", "env._.path = 'bin'"] {
            home.write(name, text).unwrap();
            check(&gate, bash, "review", &["jq . package.json", "cd src && jq . ../package.json"]);
            check(&gate, bash, "proven", &["cat package.json"]);
        }
    }
}

#[test]
fn a_hook_is_found_however_its_folder_is_spelled() {
    for (file, value, folder) in [
        (".git/config", ":(optional)hk", "hk"),
        (".git/config", ":(optional)hk", ":(optional)hk"),
        (".git/config", "\"h\"k # note", "hk"),
        (".git/config", "~/proj/hk", "hk"),
        ("../.gitconfig", "hk", "hk"),
    ] {
        let home = Home::new().unwrap();
        let before = std::fs::read_to_string(home.project().join(file)).unwrap_or_default();
        home.write(file, format!("{before}[core]\n\thooksPath = {value}\n")).unwrap();
        let gate = crate::classifier(&home);
        check(&gate, bash, "proven", &["git status"]);
        home.write_program(&format!("{folder}/post-index-change"), "").unwrap();
        check(&gate, bash, "review", &["git status"]);
    }
}
