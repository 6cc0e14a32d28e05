//! Which bubblewrap is used.

use std::path::Path;

use crate::world::{everywhere, printed};

#[test]
fn bubblewrap_is_never_taken_from_the_project() {
    everywhere(|world| {
        world.outside(
            r#"printf '#!/bin/sh\n: > %s/ran\n' "$PWD" > bwrap; chmod +x bwrap; cp bwrap ../../lib
               ln -s "$PWD/bwrap" ../tools/bwrap; ln -s project ../alias; ln -s ../../lib out"#,
        );
        let real = Path::new(world.sandbox["bubblewrap"].as_str().unwrap()).parent().unwrap().to_owned();
        let mut folders = world.paths(&["home/project", "home/tools", "home/alias", "home/project/out"]);
        folders.extend(["".into(), ".".into(), real]);
        let path = std::env::join_paths(folders).unwrap();
        let probe = |untrusted: &str| world.rig("probe").arg(&path).arg(world.path(untrusted)).output().unwrap();
        printed(&probe("home/project"));
        assert!(!world.path("home/project/ran").exists());
        // One that is trusted and does not work gives way to the next.
        printed(&probe("elsewhere"));
        assert!(world.path("home/project/ran").exists());
    });
}

#[test]
fn the_variable_limits_landlock() {
    everywhere(|world| assert!(world.landlock_abi() <= world.machine.landlock.parse().unwrap()));
}
