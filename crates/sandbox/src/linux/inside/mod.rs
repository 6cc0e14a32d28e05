//! The helper: the sandbox's first process, which locks it, starts the command and outlives it.

mod reaper;

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::net::{Ipv4Addr, Ipv6Addr, TcpListener, UdpSocket};
use std::os::fd::{AsFd, RawFd};
use std::path::Path;
use std::process::{Command, ExitCode};

use nix::sched::{CloneFlags, unshare};
use rustix::process::{DumpableBehavior, Pid, Signal, getpid, kill_process_group, set_dumpable_behavior};
use rustix::thread::{self, CapabilitySet, CapabilitySets};

use super::channel::{Channel, Control, Orders, Report};
use super::{about, joiner, landlock, mounts, seccomp};

pub(crate) fn enter(arguments: &[OsString]) -> ExitCode {
    if arguments == [joiner::ARGUMENT] {
        return if joiner::serve().is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE };
    }
    // Anywhere else, the helper would mount over real files and kill real processes.
    if !arguments.is_empty() || !getpid().is_init() {
        eprintln!("This command is a part of the sandbox, and does nothing by itself.");
        return ExitCode::FAILURE;
    }
    let reported = close_inherited().and_then(|()| {
        let mut channel = Channel::new(io::stdout().as_fd().try_clone_to_owned()?.into());
        let report = serve(&mut channel).unwrap_or_else(|error| Report::Failed(error.to_string()));
        channel.send(&report, &[])
    });
    match reported {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

/// An error means that the command never ran.
fn serve(channel: &mut Channel) -> io::Result<Report> {
    let orders: Orders = channel.receive()?;
    mounts::check(&orders.expected)?;
    if let Some(steps) = &orders.steps {
        // Bubblewrap's mounts may belong to an outer user namespace, where the helper has no say.
        if !rustix::process::geteuid().is_root() {
            unshare(CloneFlags::CLONE_NEWNS)?;
        }
        std::env::set_current_dir(mounts::DESCRIPTORS)?;
        mounts::finish(steps)?;
    }
    drop_capabilities()?;
    hand_out_handles(channel)?;
    // Keeps the command from tracing the helper or taking its descriptors.
    set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
    seccomp::confined::install()?;

    let (Control::Start, [input, output, errors]) = (channel.receive()?, channel.descriptors()?) else {
        return Err(io::ErrorKind::InvalidData.into());
    };
    std::env::set_current_dir(&orders.folder).map_err(|error| about(Path::new(&orders.folder), error))?;
    landlock::confine(orders.landlock_abi, &orders.writable, &[input.as_fd(), output.as_fd(), errors.as_fd()])?;
    let caller = Channel::new(channel.socket().try_clone()?);
    channel.send(&Report::Observed, &[seccomp::observed::install()?.0.as_fd()])?;
    std::thread::Builder::new().spawn(move || obey(caller))?;
    let (program, arguments) = orders.command.split_first().ok_or(io::Error::other("there is no command to run"))?;
    let command = Command::new(program)
        .args(arguments)
        .env_clear()
        .envs(orders.environment)
        .stdin(input)
        .stdout(output)
        .stderr(errors)
        .spawn()
        .map_err(|error| about(Path::new(program), error))?;
    Ok(reaper::outlive(Pid::from_child(&command)))
}

/// What the caller needs to see the command's files, and to stand in for the network.
fn hand_out_handles(channel: &Channel) -> io::Result<()> {
    let (root, mounts, network) =
        (File::open("/")?, File::open("/proc/self/ns/mnt")?, File::open("/proc/self/ns/net")?);
    let relay =
        TcpListener::bind((Ipv6Addr::UNSPECIFIED, 0)).or_else(|_| TcpListener::bind((Ipv4Addr::LOCALHOST, 0)))?;
    let stub = UdpSocket::bind((Ipv4Addr::LOCALHOST, 0))?;
    channel.send(&Report::Ready, &[root.as_fd(), mounts.as_fd(), network.as_fd(), relay.as_fd(), stub.as_fd()])
}

/// Leaves when the caller does. The parent-death signal misses one that died while bubblewrap was starting.
fn obey(mut caller: Channel) -> ! {
    while let Ok(word) = caller.receive() {
        // This group's number means every process but this one.
        let _ =
            kill_process_group(Pid::INIT, if matches!(word, Control::Freeze) { Signal::STOP } else { Signal::CONT });
    }
    std::process::exit(1)
}

/// An open folder or socket would lead past every mount.
fn close_inherited() -> io::Result<()> {
    let names = std::fs::read_dir("/proc/self/fd")?.map(|entry| Ok(entry?.file_name()));
    for name in names.collect::<io::Result<Vec<_>>>()? {
        if let Some(descriptor @ 3..) = name.to_str().and_then(|name| name.parse::<RawFd>().ok()) {
            // One of them was the listing's own, and is closed already.
            let _ = nix::unistd::close(descriptor);
        }
    }
    Ok(())
}

fn drop_capabilities() -> io::Result<()> {
    let held = thread::capabilities(None)?.effective;
    if held.contains(CapabilitySet::SETPCAP) {
        // An older kernel refuses those that it does not know. With none held and none to gain, this is only tidiness.
        for (_, capability) in CapabilitySet::all().iter_names() {
            let _ = thread::remove_capability_from_bounding_set(capability);
        }
    }
    let none = CapabilitySet::empty();
    thread::set_capabilities(None, CapabilitySets { effective: none, permitted: none, inheritable: none })?;
    Ok(thread::set_no_new_privs(true)?)
}
