//! How a command starts and ends.

use std::fs::{self, File};
use std::os::unix::process::CommandExt;
use std::process::Child;

use interlock_sandbox::StandIn;
use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::world::{World, eventually, everywhere, printed};

/// Holds a lock from a session of its own, for as long as it lives.
const LINGER: &str = "setsid flock lock sh -c 'touch started; exec sleep 600' > /dev/null 2>&1 &
                      until test -e started; do sleep 0.01; done";

fn is_gone(world: &World) -> bool {
    File::open(world.path("home/project/lock")).unwrap().try_lock().is_ok()
}

fn linger(world: &World) -> Child {
    world.outside("rm -f started");
    let wrapper = world.confined(&format!("{LINGER}; sleep 600")).process_group(0).spawn().unwrap();
    eventually(|| world.path("home/project/started").exists());
    assert!(!is_gone(world));
    wrapper
}

#[test]
fn streams_and_codes_are_as_without_it() {
    everywhere(|world| {
        world.outside("echo input > ~/in; touch ~/out");
        let mut command = world.confined("cat; pwd >> /dev/stdout; yes | head -1; echo complaint >&2; exit 3");
        command.stdin(File::open(world.path("home/in")).unwrap());
        let output =
            command.stdout(File::options().append(true).open(world.path("home/out")).unwrap()).output().unwrap();
        assert_eq!((output.status.code(), output.stderr), (Some(3), b"complaint\n".to_vec()));
        assert_eq!(world.read("home/out"), format!("input\n{}\ny\n", world.path("home/project").display()));
        assert_eq!(world.confined("kill -TERM $$").status().unwrap().code(), Some(143));
        assert_eq!(world.read("notes/left"), "");
        assert_eq!(world.inside("umask; trap"), world.outside("umask; trap"));
    });
}

#[test]
fn what_is_left_running_is_ended_and_named() {
    everywhere(|world| {
        world.inside(LINGER);
        assert!(is_gone(world));
        assert!(world.read("notes/left").contains("flock"));
    });
}

#[test]
fn killing_the_wrapper_or_its_group_ends_everything() {
    everywhere(|world| {
        for kill in [kill_process_group, kill_process] {
            let mut wrapper = linger(world);
            kill(Pid::from_child(&wrapper), Signal::KILL).unwrap();
            wrapper.wait().unwrap();
            eventually(|| is_gone(world));
        }
    });
}

#[test]
fn another_process_can_end_it_but_never_a_namesake() {
    everywhere(|world| {
        let mut wrapper = linger(world);
        let end = |name: &str| printed(&world.rig("end").arg(world.path(name)).output().unwrap());
        let mut earlier: serde_json::Value = serde_json::from_str(&world.read("notes/running")).unwrap();
        earlier["started"] = "1".into();
        fs::write(world.path("notes/earlier"), earlier.to_string()).unwrap();
        end("notes/earlier");
        assert!(!is_gone(world));
        end("notes/running");
        assert!(is_gone(world));
        assert_eq!(wrapper.wait().unwrap().code(), Some(137));
        end("notes/running");
    });
}

#[test]
fn a_failure_to_start_is_an_error_and_nothing_runs() {
    everywhere(|world| {
        let fails = |world: &World, program: &str, why: &str| {
            let output = world.wrapper().args([program, "ran"]).output().unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(said.starts_with("never ran") && said.contains(why), "{output:?}");
            assert!(!world.path("home/project/ran").exists());
        };
        fails(world, "no-such-program", "no-such-program");
        let terms = world.terms.clone();
        world.terms.stand_ins.push(StandIn { path: "/x".into(), source: world.path("gone"), is_writable: false });
        fails(world, "touch", "gone");
        world.terms = terms.clone();
        world.terms.closed.push("relative".into());
        fails(world, "touch", "not an absolute path");
        world.terms = terms;
        world.sandbox["bubblewrap"] = "/bin/true".into();
        fails(world, "touch", "did not answer");
        assert!(!world.rig("enter").output().unwrap().status.success());
    });
}
