//! Finds bubblewrap, tries it, and says what is wrong.

use std::ffi::OsString;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use rustix::fs::{Access, access};

use super::plan::follow;
use super::{Mounter, Sandbox, landlock};
use crate::{Carrier, Change, Pause, Running, Supervisor, Terms};

const USUAL_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/local/bin", "/bin", "/run/current-system/sw/bin"];
const SYSTEM: [&str; 8] = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/opt", "/nix/store", "/gnu/store"];
const INSTALL: &str = "Install the bubblewrap package, with apt, dnf, pacman or the like";

impl Sandbox {
    /// A bubblewrap early on `PATH`, such as conda's, may be forbidden what the system's own is allowed.
    pub(crate) fn probe(path: &str, untrusted: &[PathBuf], helper: Vec<OsString>) -> Result<Self, String> {
        let mut first_fault = None;
        for bubblewrap in find(path, untrusted) {
            match Self::probe_one(bubblewrap, &helper) {
                Ok(sandbox) => return Ok(sandbox),
                Err(why) => first_fault = first_fault.or(Some(why)),
            }
        }
        Err(first_fault.unwrap_or_else(|| format!("bubblewrap (bwrap) was not found outside the project. {INSTALL}")))
    }

    fn probe_one(bubblewrap: PathBuf, helper: &[OsString]) -> Result<Self, String> {
        let version = version(&bubblewrap)
            .ok_or_else(|| format!("{} does not run as bubblewrap. {INSTALL}", bubblewrap.display()))?;
        let (program, arguments) = helper.split_first().ok_or("the sandbox was given no helper")?;
        let numbers: Vec<u32> = version.split('.').map_while(|number| number.parse().ok()).collect();
        let mut sandbox = Self {
            bubblewrap,
            version,
            helper: fs::canonicalize(program).map_err(|error| format!("{}: {error}", program.display()))?,
            helper_arguments: arguments.to_vec(),
            landlock_abi: landlock::abi(),
            mounter: Mounter::Helper,
            bubblewrap_overlays: numbers >= vec![0, 11],
        };
        let mut fault = String::new();
        for mounter in [Mounter::Helper, Mounter::Joiner, Mounter::Bubblewrap] {
            sandbox.mounter = mounter;
            match sandbox.try_out() {
                Ok(()) => return Ok(sandbox),
                Err(why) => fault = why,
            }
        }
        Err(explain(&fault, |path| fs::read_to_string(path).ok()))
    }

    fn try_out(&self) -> Result<(), String> {
        let terms = Terms { readable: SYSTEM.map(PathBuf::from).into(), ..Terms::default() };
        let command = ["/bin/sh", "-c", ": > /dev/null; exit 42"].map(OsString::from);
        let mut trial = Trial::default();
        let ended = self.run_in(Path::new("/"), Vec::new(), &terms, &command, &mut trial);
        match ended.map_err(|error| error.to_string())?.code {
            42 if trial.is_blind => Err("no permission to read a confined command's system calls".to_owned()),
            42 => {
                trial.running.iter().try_for_each(Running::end).map_err(|error| format!("it can't be ended: {error}"))
            }
            code => Err(format!("a trial command ended with code {code}")),
        }
    }
}

#[derive(Default)]
struct Trial {
    running: Option<Running>,
    is_blind: bool,
}

impl Supervisor for Trial {
    fn started(&mut self, running: Running) {
        self.running = Some(running);
    }

    fn changes(&mut self, _: Change<'_>) {
        self.is_blind = true;
    }

    fn is_private(&mut self, _: &Path) -> bool {
        false
    }

    fn may_read(&mut self, _: &Path) -> bool {
        false
    }

    fn connects(&mut self, _: SocketAddr, _: &dyn Pause) -> io::Result<Carrier> {
        Err(io::ErrorKind::ConnectionRefused.into())
    }

    fn resolves(&mut self, _: &[u8]) -> Option<Vec<u8>> {
        None
    }

    fn tick(&mut self) {}
}

fn find(path: &str, untrusted: &[PathBuf]) -> Vec<PathBuf> {
    let untrusted: Vec<_> = untrusted.iter().map(|root| fs::canonicalize(root).unwrap_or(root.clone())).collect();
    let is_trusted = |path: &Path| !untrusted.iter().any(|root| path.starts_with(root));
    let mut found = Vec::new();
    for folder in std::env::split_paths(path).chain(USUAL_FOLDERS.map(PathBuf::from)) {
        if let Ok(resolved) = follow(&folder.join("bwrap"))
            && resolved.steps().all(is_trusted)
            && resolved.real.is_file()
            && access(&resolved.real, Access::EXEC_OK).is_ok()
            && !found.contains(&resolved.real)
        {
            found.push(resolved.real);
        }
    }
    found
}

fn version(bubblewrap: &Path) -> Option<String> {
    let output = Command::new(bubblewrap).arg("--version").env_clear().current_dir("/").output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().strip_prefix("bubblewrap ")?.to_owned())
}

fn explain(error: &str, read: impl Fn(&str) -> Option<String>) -> String {
    let is = |setting: &str, value: &str| read(&format!("/proc/sys/{setting}")).is_some_and(|now| now.trim() == value);
    let is_refusal = ["ermission", "not permitted", "namespace"].iter().any(|sign| error.contains(sign));
    let advice = if error.contains("already observes") {
        "WSL's mirrored networking does that, and so do some containers"
    } else if !is_refusal {
        "It needs Linux 5.6 and bubblewrap 0.5 or later"
    } else if is("kernel/yama/ptrace_scope", "3") {
        "It can't follow a command while kernel.yama.ptrace_scope is 3"
    } else if read("/.dockerenv").or_else(|| read("/run/.containerenv")).is_some() {
        "This container forbids it. Docker allows it with `--security-opt seccomp=unconfined --security-opt \
         apparmor=unconfined --security-opt systempaths=unconfined`, which weakens the container itself"
    } else if is("kernel/apparmor_restrict_unprivileged_userns", "1") {
        "AppArmor restricts user namespaces, as on Ubuntu 24.04. Install the bubblewrap and apparmor-profiles \
         packages, copy /usr/share/apparmor/extra-profiles/bwrap-userns-restrict to /etc/apparmor.d, and run \
         `sudo systemctl reload apparmor`"
    } else if is("kernel/unprivileged_userns_clone", "0") {
        "User namespaces are off. Turn them on with `sudo sysctl kernel.unprivileged_userns_clone=1`"
    } else if is("user/max_user_namespaces", "0") {
        "User namespaces are off. Turn them on with `sudo sysctl user.max_user_namespaces=15000`"
    } else {
        "It needs user namespaces, which another sandbox or a security policy may forbid here"
    };
    format!("the sandbox does not start ({error}). {advice}")
}

#[cfg(test)]
mod tests {
    use super::explain;

    #[test]
    fn advice_fits_the_machine() {
        let refused = "bwrap: setting up uid map: Permission denied";
        for (error, file, text, advice) in [
            (refused, "/.dockerenv", "", "--security-opt"),
            (refused, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "1\n", "bwrap-userns-restrict"),
            (refused, "/proc/sys/kernel/apparmor_restrict_unprivileged_userns", "0\n", "needs user namespaces"),
            (refused, "/proc/sys/user/max_user_namespaces", "0\n", "max_user_namespaces="),
            ("bwrap: Unknown option --as-pid-1", "/.dockerenv", "", "or later"),
        ] {
            let said = explain(error, |path| (path == file).then(|| text.to_owned()));
            assert!(said.contains(error) && said.contains(advice), "{said}");
        }
    }
}
