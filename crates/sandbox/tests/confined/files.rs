//! What a command can see and change.

use std::fs;

use interlock_sandbox::StandIn;

use crate::world::everywhere;

#[test]
fn only_what_is_listed_is_there() {
    everywhere(|world| {
        world.outside("echo decoy > ~/diary; echo tool > ~/tools/tool; ln -s ~/diary link; echo plain > ../../config");
        let source = world.path("config");
        world.terms.stand_ins.push(StandIn { path: world.path("home/.gitconfig"), source, is_writable: false });
        let seen = world.inside("cat ~/tools/tool ~/.gitconfig; echo a > made; echo b > /tmp/kept; echo c > ~/lost");
        assert_eq!(seen, "tool\nplain");
        assert_eq!([world.read("home/project/made"), world.read("temp/kept")], ["a\n", "b\n"]);
        assert!(!world.path("home/lost").exists());
        for script in ["cat ~/diary", "cat link", "cat /proc/self/root$HOME/diary", "ls /var", "echo x >> ~/tools/tool"]
        {
            world.refuses(script);
        }
        world.refuses("chmod 600 ~/tools/tool");
        world.refuses("ln ~/tools/tool hard");
        world.inside("if echo x >> ~/.gitconfig; then exit 1; fi");
    });
}

#[test]
fn a_protected_path_stays_put_with_its_parents() {
    everywhere(|world| {
        world.terms.protected = world.paths(&["home/project/.git", "home/project/a/b/.git"]);
        for script in [
            "echo x > .git/config",
            "touch .git/commondir",
            "mv .git x",
            "rm -r .git",
            "ln .git/config hard",
            "echo x > a/b/.git",
            "mv a/b/.git x",
            "touch y; mv y a/b/.git",
            "mv a/b a/c",
            "mv a z",
        ] {
            world.outside("rm -rf ./* .git; mkdir -p .git a/b; touch .git/config a/b/.git");
            world.refuses(script);
        }
    });
}

#[test]
fn files_still_move_past_a_protected_one_and_deeper_paths_win() {
    everywhere(|world| {
        world.outside("mkdir -p a/b .git/objects/info; touch a/b/.git f");
        world.terms.protected =
            world.paths(&["home/project/.git/objects/info", "home/project/a/b/.git", "home/project/.git"]);
        world.terms.writable.push(world.path("home/project/.git/objects"));
        world.inside("perl -e 'rename q(f), q(a/b/f) or die $!'; ln a/b/f g; touch .git/objects/new");
        world.refuses("touch .git/objects/info/alternates");
        world.refuses("touch .git/config");
    });
}

#[test]
fn closed_paths_can_be_neither_read_nor_changed() {
    everywhere(|world| {
        world.terms.closed =
            world.paths(&["home/project/a/.env", "home/project/keys", "home/tools/token", "home/hidden"]);
        world.terms.protected = world.paths(&["home/project/keys/one", "home/hidden"]);
        let prepare = "rm -rf ./*; mkdir a keys; echo decoy | tee a/.env keys/one ~/tools/token ~/hidden";
        world.outside(prepare);
        world.inside("test -f a/.env; test ! -e ~/hidden");
        for script in [
            "cat a/.env",
            "cat ~/tools/token",
            "ls keys",
            "echo x > a/.env",
            "chmod 666 a/.env",
            "rm a/.env",
            "mv a b",
            "touch keys/two",
            "mv keys k",
        ] {
            world.outside(prepare);
            world.refuses(script);
        }
    });
}

#[test]
fn thousands_of_files_can_be_withheld() {
    everywhere(|world| {
        let count = if world.can_join() { 3500 } else { 100 };
        world.outside(&format!("for n in $(seq {count}); do echo decoy > \"key $n\"; done"));
        world.terms.withheld = (1..=count).map(|n| world.path(&format!("home/project/key {n}"))).collect();
        assert_eq!(world.inside("grep -rs decoy . || ls | wc -l"), count.to_string());
    });
}

#[test]
fn missing_paths_leave_no_placeholder() {
    everywhere(|world| {
        let missing = |name: &str| world.paths(&[&format!("home/project/{name}"), &format!("home/tools/{name}/x")]);
        let (protected, closed, scratch, replaced) = (missing("a"), missing("b"), missing("c"), missing("d"));
        (world.terms.protected, world.terms.closed) = (protected, closed);
        world.terms.scratch.extend(scratch);
        for path in replaced {
            world.terms.stand_ins.push(StandIn { path, source: world.path("temp"), is_writable: false });
        }
        assert_eq!(world.inside("find . ~/tools -mindepth 1"), "");
        assert_eq!(world.outside("find . ~/tools -mindepth 1"), "");
    });
}

#[test]
fn a_path_that_became_a_link_shows_nothing() {
    everywhere(|world| {
        world.outside("mkdir ~/private; echo decoy > ~/private/diary; for n in r w p; do ln -s ~/private $n; done");
        world.terms.readable.push(world.path("home/project/r"));
        world.terms.writable.push(world.path("home/project/w"));
        world.terms.protected.push(world.path("home/project/p"));
        for script in ["cat r/diary", "cat w/diary", "cat p/diary", "cat ~/private/diary"] {
            world.refuses(script);
        }
        if world.can_join() {
            world.refuses("rm p");
        }
        world.outside("ln -s private ~/other");
        world.terms.writable.push(world.path("home/other"));
        assert_eq!(world.confined("true").output().unwrap().status.code(), Some(125));
    });
}

#[test]
fn a_path_swapped_after_the_plan_stops_the_command() {
    everywhere(|world| {
        // This bubblewrap makes the swap at the last moment.
        let real = world.sandbox["bubblewrap"].as_str().unwrap().to_owned();
        let tools = world.path("home/tools").display().to_string();
        let swap = format!("#!/bin/sh\n/bin/rmdir {tools}; /bin/ln -s private {tools}; exec {real} \"$@\"");
        world.outside(&format!(
            "mkdir ~/private; echo decoy > ~/private/diary; echo '{swap}' > ~/swap; chmod +x ~/swap"
        ));
        world.sandbox["bubblewrap"] = world.path("home/swap").to_str().into();
        let output = world.confined("cat ~/tools/diary").output().unwrap();
        assert!(String::from_utf8_lossy(&output.stderr).contains("was replaced"), "{output:?}");
        assert!(output.stdout.is_empty());
        assert_eq!(world.outside("cat ~/tools/diary"), "decoy");
    });
}

#[test]
fn a_link_left_in_the_temp_folder_steers_no_mount() {
    everywhere(|world| {
        let name = world.path("").file_name().unwrap().to_owned();
        std::os::unix::fs::symlink(world.path("home/tools"), world.path("temp").join(name)).unwrap();
        assert_eq!(world.confined("true").output().unwrap().status.code(), Some(125));
        assert_eq!(fs::read_dir(world.path("home/tools")).unwrap().count(), 0);
    });
}
