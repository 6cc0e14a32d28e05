//! Turns a plan into bubblewrap's arguments and the helper's orders.

use std::ffi::OsStr;
use std::fs::File;
use std::io::{self, Seek, Write};
use std::os::fd::OwnedFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use rustix::fs::{MemfdFlags, memfd_create};

use super::channel::{Orders, Step};
use super::plan::{Mount, Plan};
use super::stand_ins::StandIns;
use super::{Mounter, STAGE, STAND_INS, Sandbox, about};

const ISOLATION: &str = "--unshare-user --unshare-ipc --unshare-pid --unshare-net --unshare-uts --unshare-cgroup-try \
                         --new-session --die-with-parent --as-pid-1 --chdir / --cap-drop ALL";
/// The helper gives these up before it starts the command.
const MOUNTING: &str = "--cap-add CAP_SYS_ADMIN --cap-add CAP_SETPCAP --cap-add CAP_DAC_OVERRIDE";

#[derive(Default)]
pub(super) struct Setup {
    pub(super) orders: Orders,
    arguments: Vec<u8>,
    steps: Vec<(PathBuf, Step)>,
    /// Made read-only last, once the mounts in them have their places.
    sealed: Vec<PathBuf>,
}

impl Setup {
    pub(super) fn new(sandbox: &Sandbox, plan: &Plan, stand_ins: &mut StandIns) -> io::Result<Self> {
        let mut setup = Self::default();
        setup.words(ISOLATION);
        if sandbox.mounter == Mounter::Helper {
            setup.words(MOUNTING);
        }
        if !plan.mounts.contains_key(Path::new("/")) {
            setup.sealed.push("/".into());
        }
        for (path, mount) in &plan.mounts {
            if sandbox.mounter == Mounter::Bubblewrap {
                setup.add_pins(plan, path, mount);
                setup.add(sandbox, stand_ins, path, mount)?;
            } else {
                setup.add_with_steps(sandbox, stand_ins, plan, (path, mount))?;
            }
            if mount.is_writable() {
                setup.orders.writable.push(path.into());
            }
        }
        setup.option("--ro-bind", &[&sandbox.helper, &Path::new(STAGE).join("helper")]);
        setup.option("--ro-bind", &[stand_ins.folder(), STAND_INS.as_ref()]);
        for path in std::mem::take(&mut setup.sealed) {
            setup.option("--remount-ro", &[&path]);
        }
        let steps = setup.steps.drain(..).map(|(path, step)| (path.into(), step));
        setup.orders.steps = (sandbox.mounter != Mounter::Bubblewrap).then(|| steps.collect());
        setup.orders.landlock_abi = sandbox.landlock_abi;
        Ok(setup)
    }

    /// Nothing of the command's reaches bubblewrap or the helper: no variable, folder, stream or argument.
    pub(super) fn spawn(&self, sandbox: &Sandbox, channel: UnixStream) -> io::Result<Child> {
        let mut arguments = File::from(memfd_create("arguments", MemfdFlags::CLOEXEC)?);
        arguments.write_all(&self.arguments)?;
        arguments.rewind()?;
        Command::new(&sandbox.bubblewrap)
            .args(["--args", "0"])
            .arg(Path::new(STAGE).join("helper"))
            .args(&sandbox.helper_arguments)
            .env_clear()
            .current_dir("/")
            .stdin(arguments)
            .stdout(OwnedFd::from(channel))
            .stderr(Stdio::piped())
            .spawn()
            .map_err(|error| about(&sandbox.bubblewrap, error))
    }

    fn add_with_steps(
        &mut self,
        sandbox: &Sandbox,
        stand_ins: &mut StandIns,
        plan: &Plan,
        (path, mount): (&Path, &Mount),
    ) -> io::Result<()> {
        if let Some(pins) = plan.pins.get(path) {
            self.steps.push((path.into(), Step::Pin(pins.iter().map(Into::into).collect())));
        }
        let step = match mount {
            Mount::Protected { .. } if plan.is_last_layer(path) => Step::Protect,
            Mount::Closed { .. } if plan.is_last_layer(path) => Step::Close,
            // Elsewhere, there is nothing yet to mount it on.
            Mount::Withheld if path.parent().is_some_and(|it| plan.showing(it).is_some()) => {
                match stand_ins.add(path) {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(()),
                    name => Step::Withhold(name?),
                }
            }
            Mount::ProtectedLink => Step::Protect,
            Mount::Overlay { own, must_be_writable } if !sandbox.bubblewrap_overlays && plan.is_last_layer(path) => {
                let staged = Path::new(STAGE).join(self.steps.len().to_string());
                self.option("--bind", &[own, &staged]);
                self.add(sandbox, stand_ins, path, &Mount::Overlay { own: own.clone(), must_be_writable: false })?;
                Step::Overlay { own: staged.into(), must_be_writable: *must_be_writable }
            }
            _ => return self.add(sandbox, stand_ins, path, mount),
        };
        self.steps.push((path.into(), step));
        Ok(())
    }

    /// A folder with a mount on it can't be renamed, even when that mount is buried under the next. Burying it lets
    /// files still be moved in and out of the folder.
    fn add_pins(&mut self, plan: &Plan, path: &Path, mount: &Mount) {
        let (Some(pins), Some(source)) = (plan.pins.get(path), mount.source(path)) else { return };
        self.option("--bind", &[source, path]);
        for pin in pins {
            self.option("--bind", &[&source.join(pin.strip_prefix(path).unwrap_or(pin)), pin]);
        }
    }

    fn add(&mut self, sandbox: &Sandbox, stand_ins: &mut StandIns, path: &Path, mount: &Mount) -> io::Result<()> {
        let mut identity = None;
        match mount {
            Mount::Shown { source, is_writable, id } => {
                self.option(if *is_writable { "--bind" } else { "--ro-bind" }, &[source, path]);
                identity = Some(*id);
            }
            Mount::Protected { id } => {
                self.option("--ro-bind", &[path, path]);
                identity = Some(*id);
            }
            Mount::Closed { is_folder: true, leads_on } => {
                self.words(if *leads_on { "--perms 0111" } else { "--perms 0000" });
                self.option("--tmpfs", &[path]);
                self.sealed.push(path.into());
            }
            Mount::Closed { .. } => self.option("--ro-bind", &[&stand_ins.closed()?, path]),
            Mount::Withheld => {
                let name = stand_ins.add(path).map_err(|error| about(path, error))?;
                self.option("--ro-bind", &[&stand_ins.folder().join(name), path]);
            }
            Mount::Overlay { own, .. } if sandbox.bubblewrap_overlays => {
                self.option("--overlay-src", &[path]);
                self.option("--overlay", &[&own.join("upper"), &own.join("work"), path]);
            }
            Mount::Overlay { own, must_be_writable: true } => self.option("--bind", &[&own.join("alone"), path]),
            Mount::Overlay { .. } => self.option("--ro-bind", &[path, path]),
            Mount::Scratch => self.option("--tmpfs", &[path]),
            Mount::Devices => self.option("--dev", &[path]),
            Mount::Processes => {
                self.option("--proc", &[path]);
                // Root needs no capability to change the kernel's settings there.
                if rustix::process::geteuid().is_root() {
                    self.sealed.push(path.into());
                }
            }
            Mount::Link { target } => {
                self.option("--symlink", &[target, path]);
                return Ok(());
            }
            // Bubblewrap can't mount on a link.
            Mount::ProtectedLink => return Ok(()),
        }
        self.orders.expected.push((path.into(), identity));
        Ok(())
    }

    fn words(&mut self, words: &str) {
        words.split_whitespace().for_each(|word| self.push(word.as_ref()));
    }

    fn option(&mut self, name: &str, paths: &[&Path]) {
        self.push(name.as_ref());
        paths.iter().for_each(|path| self.push(path.as_os_str()));
    }

    fn push(&mut self, argument: &OsStr) {
        self.arguments.extend(argument.as_bytes());
        self.arguments.push(0);
    }
}
