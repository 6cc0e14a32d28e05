//! What is seen of a command's changes, and of the obstacles that it meets.

use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixListener;

use interlock_sandbox::Barrier;

use crate::world::everywhere;

#[test]
fn every_way_to_change_a_file_is_seen() {
    let reopen = "exec 3< d/f; echo x > /dev/fd/3";
    let by_descriptor = "perl -e 'open F, q(<d/f); chmod 0600, *F or die'";
    for (script, expected) in [
        ("echo x >> d/f", "Path(@/d/f)"),
        ("cd d; : > ../d/./f", "Path(@/d/f)"),
        ("echo x > link", "Path(@/d/f)"),
        ("ln -s $PWD/d /tmp/far; echo x > /tmp/far/f", "Path(@/d/f)"),
        (reopen, "Path(@/d/f)"),
        (by_descriptor, "Path(@/d/f)"),
        ("chmod +x link", "Path(@/d/f)"),
        ("perl -e 'truncate q(d/f), 0'", "Path(@/d/f)"),
        ("rm link", "Path(@/link)"),
        ("rm -r d", "Path(@/d/f)"),
        ("mv d e", "Tree(@/d)"),
        ("mv d e", "Tree(@/e)"),
        ("mkdir -p d/a/b", "Path(@/d/a/b)"),
        ("mkfifo d/p", "Path(@/d/p)"),
        ("ln d/f hard; echo x >> hard", "Inode("),
    ] {
        everywhere(|world| {
            world.outside("mkdir d; echo text > d/f; ln -s d/f link; touch other");
            world.inside(&format!("cat other; ({script})"));
            let seen = world.read("notes/changes").replace(world.path("home/project").to_str().unwrap(), "@");
            let seen = seen.replace('"', "");
            assert!(
                seen.contains(expected) && !seen.contains("other") && !seen.contains("Unknown"),
                "{script}: {seen}"
            );
        });
    }
}

#[test]
fn a_call_that_cannot_be_read_may_change_anything() {
    everywhere(|world| {
        world.inside(&format!("perl -e 'syscall {}, -100, 1, 0'", libc::SYS_unlinkat));
        assert_eq!(world.read("notes/changes"), "Unknown\n");
    });
}

#[test]
fn obstacles_are_what_differs_from_outside() {
    everywhere(|world| {
        world.outside("mkdir .git keys; touch ~/diary keys/one; ln -s ~/diary link");
        let _server = UnixListener::bind(world.path("home/db")).unwrap();
        (world.terms.protected, world.terms.closed) =
            (world.paths(&["home/project/.git"]), world.paths(&["home/project/keys"]));
        world.inside(
            "set +e; cat missing ~/missing link keys/one; mkdir -p ~/tools .git; touch .git/a ~/tools/b
             perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un qq($ENV{HOME}/db)'",
        );
        let home = world.path("home");
        let obstacles = world.ended().obstacles;
        let seen = obstacles.iter().filter_map(|it| Some((it.kind, it.path.strip_prefix(&home).ok()?.to_str()?)));
        let expected = [
            (Barrier::Withheld, "project/keys"),
            (Barrier::Hidden, "project/link"),
            (Barrier::ReadOnly, "project/.git/a"),
            (Barrier::ReadOnly, "tools/b"),
            (Barrier::Socket, "db"),
        ];
        assert_eq!(seen.collect::<Vec<_>>(), expected);
    });
}

#[test]
fn what_is_left_in_home_is_collected() {
    everywhere(|world| {
        world.outside("mkdir ~/Downloads");
        world.inside(
            "cd; echo data > Downloads/a.csv; touch run .rc; chmod +x run; ln -s /etc/passwd link
             mkdir -p .config/a/b; touch .config/a/b/{c,d}; if echo > missing/b; then exit 1; fi",
        );
        let mut left = world.ended().leftovers;
        left.sort_by(|a, b| a.path.cmp(&b.path));
        let names: Vec<_> =
            left.iter().map(|it| it.path.strip_prefix(world.path("home")).unwrap().to_str().unwrap()).collect();
        assert_eq!(names, [".config/a/b", ".rc", "Downloads/a.csv", "link", "run"]);
        let copies: Vec<_> =
            left.iter().filter_map(|it| Some(world.read(&format!("notes/{}", it.copy.as_ref()?)))).collect();
        assert_eq!(copies, ["data\n"]);
    });
}

#[test]
fn a_name_that_is_not_utf8_is_like_any_other() {
    everywhere(|world| {
        let file = world.path("home/project").join(std::ffi::OsStr::from_bytes(b"caf\xe9.key"));
        std::fs::write(&file, "decoy").unwrap();
        world.terms.withheld.push(file);
        world.answer("yes");
        assert_eq!(world.inside("cat caf*"), "decoy");
        assert!(world.path("notes/asked").exists());
    });
}
