//! Sockets, processes and system calls.

use std::fs;
use std::net::TcpListener;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixDatagram, UnixListener};

use crate::world::{eventually, everywhere, printed};

fn connect(name: &str) -> String {
    format!(r#"perl -MSocket -e 'socket S, AF_UNIX, SOCK_STREAM, 0; connect S, pack_sockaddr_un "{name}" or die $!'"#)
}

#[test]
fn the_hosts_loopback_and_abstract_sockets_are_out_of_reach() {
    everywhere(|world| {
        let server = TcpListener::bind("127.0.0.1:0").unwrap();
        world.refuses(&format!("echo > /dev/tcp/127.0.0.1/{}", server.local_addr().unwrap().port()));
        let name = world.path("abstract").display().to_string();
        let _server = UnixListener::bind_addr(&SocketAddr::from_abstract_name(&name).unwrap()).unwrap();
        world.refuses(&connect(&format!("\\0{name}")));
    });
}

#[test]
fn the_hosts_sockets_are_out_of_reach_by_any_path() {
    everywhere(|world| {
        world.outside("mkdir -p deep/er");
        let names = ["home/project/deep/a b", "home/tools/s", "home/tools/passing", "home/linked", "temp/s"];
        let _servers = names.map(|name| UnixListener::bind(world.path(name)).unwrap());
        let _datagrams = UnixDatagram::bind(world.path("home/project/deep/log")).unwrap();
        fs::rename(world.path("home/tools/passing"), world.path("home/tools/renamed")).unwrap();
        fs::hard_link(world.path("home/linked"), world.path("home/project/deep/er/hard")).unwrap();
        world.hand_over();
        for name in ["deep/a b", "../tools/s", "../tools/renamed", "deep/er/hard"] {
            world.refuses(&connect(name));
        }
        for make in ["socket S, AF_UNIX, SOCK_DGRAM, 0", "socketpair S, T, AF_UNIX, SOCK_DGRAM, 0"] {
            world.refuses(&format!("perl -MSocket -e '{make}; send S, 1, 0, pack_sockaddr_un q(deep/log) or die $!'"));
        }
        world.outside(&connect("../../temp/s"));
        world.inside(&format!("test -e /tmp/s; if {}; then exit 1; fi", connect("/tmp/s")));
    });
}

#[test]
fn a_socket_bound_by_a_relative_name_is_out_of_reach() {
    everywhere(|world| {
        let serve = "chdir q(../tools); socket S, AF_UNIX, SOCK_STREAM, 0; bind S, pack_sockaddr_un q(near); \
                     listen S, 9; mkdir q(up); sleep 60";
        let mut server = world.command("perl").args(["-MSocket", "-e", serve]).spawn().unwrap();
        eventually(|| world.path("home/tools/up").exists());
        world.refuses(&connect("../tools/near"));
        server.kill().unwrap();
        server.wait().unwrap();
    });
}

#[test]
fn a_socket_that_is_made_later_is_out_of_reach() {
    everywhere(|world| {
        let script = format!("touch started; until test -e go; do sleep 0.01; done; {} || exit 7", connect("late"));
        let mut command = world.confined(&script).spawn().unwrap();
        eventually(|| world.path("home/project/started").exists());
        let _server = UnixListener::bind(world.path("home/project/late")).unwrap();
        world.hand_over();
        world.outside(&format!("{}; touch go", connect("late")));
        assert_eq!(command.wait().unwrap().code(), Some(7));
    });
}

#[test]
fn its_own_sockets_work() {
    everywhere(|world| {
        let script = r#"perl -MSocket -e '
            for $at (map(pack_sockaddr_un($_), "/tmp/own", "own", "\0own"), pack_sockaddr_in(8080, INADDR_LOOPBACK)) {
                socket $_, sockaddr_family($at), SOCK_STREAM, 0 for my $server, my $client;
                bind $server, $at and listen $server, 1 and connect $client, $at or die $!;
                print "ok ";
            }
            socketpair A, B, AF_UNIX, SOCK_DGRAM, 0 or die $!; send A, "pair", 0; recv B, $got, 9, 0; print $got'"#;
        assert_eq!(world.inside(script), "ok ok ok ok pair");
    });
}

#[test]
fn it_has_no_powers_and_sees_no_other_process() {
    everywhere(|world| {
        world.refuses(&format!("test -e /proc/{}", std::process::id()));
        let held = world.inside("grep -E '^Cap(Inh|Prm|Eff|Amb)' /proc/self/status | cut -f2 | sort -u");
        assert_eq!(held, "0000000000000000");
        world.inside("test ! -w /proc/sys/kernel/core_pattern; test ! -e /proc/1/fd/1");
        world.inside("if true < /proc/1/mem; then exit 1; fi");
        // The session's leader is the helper.
        assert_eq!(world.inside("cut -d' ' -f6 /proc/self/stat"), "1");
    });
}

#[test]
fn calls_that_lead_past_the_namespaces_are_refused() {
    everywhere(|world| {
        // The arguments make no sense, so a call that gets through only fails in another way.
        for (call, arguments, refusal) in [
            (libc::SYS_io_uring_setup, "0, 0".to_owned(), libc::ENOSYS),
            (libc::SYS_clone3, "0, 0".to_owned(), libc::ENOSYS),
            (libc::SYS_keyctl, "9999".to_owned(), libc::EPERM),
            (libc::SYS_add_key, "0, 0, 0, 0, 0".to_owned(), libc::EPERM),
            (libc::SYS_socket, format!("{}, 99, 0", libc::AF_VSOCK), libc::EAFNOSUPPORT),
            (libc::SYS_ioctl, format!("99, {}, 0", libc::TIOCSTI), libc::EPERM),
            (libc::SYS_ioctl, format!("99, {} + (1 << 32), 0", libc::TIOCSTI), libc::EPERM),
            (libc::SYS_unshare, format!("{}", libc::CLONE_NEWUSER | 1), libc::EPERM),
            (libc::SYS_clone, format!("{}, 0, 0, 0, 0", libc::CLONE_NEWUSER | libc::CLONE_FS), libc::EPERM),
        ] {
            let script = format!("perl -e 'syscall {call}, {arguments}; print $! + 0'");
            assert_eq!(world.inside(&script), refusal.to_string(), "{script}");
            // A kernel may be built without io_uring.
            assert!(call == libc::SYS_io_uring_setup || world.outside(&script) != refusal.to_string(), "{script}");
        }
    });
}

#[test]
fn an_inherited_descriptor_is_closed() {
    everywhere(|world| {
        world.outside("echo decoy > ~/diary");
        let wrapper = world.confined("cat <&7 || echo closed");
        let mut shell = world.command("bash");
        shell
            .args(["-c", r#"exec 7< ~/diary; "$@"; cat <&7"#, "-"])
            .arg(wrapper.get_program())
            .args(wrapper.get_args());
        assert_eq!(printed(&shell.output().unwrap()), "closed\ndecoy");
    });
}

#[test]
fn variables_reach_the_command_alone() {
    everywhere(|world| {
        world.terms.unset = vec!["TOKEN".into()];
        world.terms.set.insert("LD_PRELOAD".into(), "/missing.so".into());
        let mut command = world.confined("echo ${TOKEN-unset} $KEPT");
        let output = command.env("TOKEN", "decoy").env("KEPT", "kept").output().unwrap();
        assert_eq!(printed(&output), "unset kept");
        assert_eq!(String::from_utf8_lossy(&output.stderr).matches("/missing.so").count(), 1);

        world.terms.set.clear();
        let mut command = world.confined("touch started; sleep 60").env("TOKEN", "decoy").spawn().unwrap();
        eventually(|| world.path("home/project/started").exists());
        let bubblewrap = fs::read_to_string(format!("/proc/{0}/task/{0}/children", command.id())).unwrap();
        let read = |name: &str| fs::read_to_string(format!("/proc/{}/{name}", bubblewrap.trim())).unwrap();
        assert_eq!(read("environ"), "");
        assert!(!read("cmdline").contains("project") && !read("cmdline").contains("sleep"));
        command.kill().unwrap();
        command.wait().unwrap();
    });
}
