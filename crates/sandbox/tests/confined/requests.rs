//! A command waits for what is withheld, and gets it only on a yes.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::process::{Child, Stdio};
use std::time::{Duration, SystemTime};

use interlock_sandbox::{Barrier, Obstacle, Stopped};

use crate::world::{World, eventually, everywhere, printed};

fn withhold(world: &mut World) {
    world.outside("echo A=decoy > .env; chmod 640 .env; ln -s .env link; sleep 0.02");
    world.terms.withheld = world.paths(&["home/project/.env"]);
    world.terms.checked_at = Some(SystemTime::now());
}

fn start(world: &World, script: &str) -> Child {
    world.confined(script).stdout(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_withheld_file_looks_real_and_reads_whole_once_granted() {
    everywhere(|world| {
        withhold(world);
        let status = "stat -c '%s %a %Y' .env; test -s .env";
        assert_eq!(world.inside(status), world.outside(status));
        assert!(!world.path("notes/asked").exists());
        world.answer("yes");
        assert_eq!(world.inside("cat link; . ./.env; echo $A; cd /; cat $OLDPWD/.env"), "A=decoy\ndecoy\nA=decoy");
        assert_eq!(world.read("notes/asked"), format!("{}\n", world.path("home/project/.env").display()));
        assert_eq!(world.outside("grep -rl decoy ../../notes || true"), "");
    });
}

#[test]
fn a_refusal_ends_the_command_at_the_open() {
    everywhere(|world| {
        withhold(world);
        world.answer("no");
        let reopen = "perl -e 'sysopen F, q(.env), 010000000; open G, q(/proc/self/fd/) . fileno F; print <G>'";
        for read in ["cat .env", "cat link", "cp .env copy", reopen] {
            let output = world.confined(&format!("{read} || true; touch went-on")).output().unwrap();
            assert!(output.stdout.is_empty() && !world.path("home/project/went-on").exists(), "{read}");
            assert_eq!(world.ended().stopped, Some(Stopped::Refused(world.path("home/project/.env"))));
        }
    });
}

#[test]
fn an_open_that_cannot_wait_fails_with_no_request() {
    everywhere(|world| {
        withhold(world);
        for script in ["grep -r decoy .", "tar cf /tmp/backup.tar .env"] {
            assert!(!world.confined(script).output().unwrap().status.success(), "{script}");
            let expected = Obstacle { kind: Barrier::Withheld, path: world.path("home/project/.env") };
            assert!(world.ended().obstacles.contains(&expected), "{script}");
        }
        assert!(!world.path("notes/asked").exists());
    });
}

#[test]
fn all_of_it_is_frozen_during_a_request_and_its_time_stands_still() {
    everywhere(|world| {
        withhold(world);
        world.terms.time_limit = Some(Duration::from_secs(2));
        world.answer("");
        let command = start(world, "exec 3> count; (while :; do echo >&3; done) & cat .env; kill $!");
        eventually(|| world.path("notes/asked").exists());
        std::thread::sleep(Duration::from_millis(300));
        let count = world.read("home/project/count").len();
        std::thread::sleep(Duration::from_millis(if world.machine.mounter == "Helper" { 2000 } else { 100 }));
        assert_eq!(world.read("home/project/count").len(), count);
        world.answer("yes");
        assert_eq!(printed(&command.wait_with_output().unwrap()), "A=decoy");

        world.terms.time_limit = Some(Duration::from_millis(50));
        assert_eq!(world.confined("sleep 60").status().unwrap().code(), Some(124));
    });
}

#[test]
fn a_private_file_that_is_saved_during_the_run_stays_withheld() {
    for (save, read) in [
        ("echo A=later > new; mv new .env", "cat .env"),
        ("echo later > new.key", "cat new.key"),
        (
            "mkdir deep; echo later > deep/new.key",
            "ln deep/new.key other || true; mv deep/new.key other || true; cat other deep/*",
        ),
    ] {
        everywhere(|world| {
            withhold(world);
            world.answer("no");
            let wait = "echo own > own.key; touch started; until test -e go; do sleep 0.01; done; cat plain own.key";
            let command = start(world, &format!("{wait}; {read}"));
            eventually(|| world.path("home/project/started").exists());
            world.outside(&format!("echo plain > plain; {save}; touch go"));
            let output = String::from_utf8(command.wait_with_output().unwrap().stdout).unwrap();
            assert!(!output.contains("later"), "{read}");
            match world.ended().stopped {
                Some(Stopped::Refused(_)) => assert_eq!(output, "plain\nown\n"),
                stopped => assert!(!world.can_join() && matches!(stopped, Some(Stopped::Exposed(_))), "{stopped:?}"),
            }
        });
    }
}

#[test]
fn a_port_of_the_host_is_reached_only_on_a_yes() {
    everywhere(|world| {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        let script = format!("cat < /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port());
        world.answer("no");
        assert!(!world.confined(&script).output().unwrap().status.success());
        server.set_nonblocking(true).unwrap();
        assert!(server.accept().is_err());

        server.set_nonblocking(false).unwrap();
        world.answer("yes");
        let mut command = start(world, &script);
        server.accept().unwrap().0.write_all(b"served").unwrap();
        let mut output = String::new();
        command.stdout.take().unwrap().read_to_string(&mut output).unwrap();
        assert!(command.wait().unwrap().success());
        assert_eq!(output, "served");
    });
}

#[test]
fn its_dns_queries_come_to_the_supervisor() {
    everywhere(|world| {
        world.outside("echo nameserver 127.0.0.1 > ../../resolver");
        let (path, source) = ("/etc/resolv.conf".into(), world.path("resolver"));
        world.terms.stand_ins.push(interlock_sandbox::StandIn { path, source, is_writable: false });
        world.inside("if getent hosts decoy.invalid; then exit 1; fi");
        assert!(world.read("notes/queries").contains("decoy"));
    });
}
