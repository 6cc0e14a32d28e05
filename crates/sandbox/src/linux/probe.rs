//! Finds bubblewrap, tries it, and says what is wrong.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::fs::{Access, access};

use super::plan::follow;
use super::{Sandbox, landlock};
use crate::Terms;

const USUAL_FOLDERS: [&str; 4] = ["/usr/bin", "/usr/local/bin", "/bin", "/run/current-system/sw/bin"];
const SYSTEM: [&str; 8] = ["/usr", "/bin", "/lib", "/lib64", "/etc", "/opt", "/nix/store", "/gnu/store"];
const INSTALL: &str = "Install the bubblewrap package, with apt, dnf, pacman or the like";

impl Sandbox {
    pub(crate) fn probe(path: &str, untrusted: &[PathBuf], helper: Vec<OsString>) -> Result<Self, String> {
        let bubblewrap = find(path, untrusted)
            .ok_or_else(|| format!("bubblewrap (bwrap) was not found outside the project. {INSTALL}"))?;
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
            helper_mounts: true,
            bubblewrap_overlays: numbers >= vec![0, 11],
        };
        if sandbox.try_out().is_err() {
            sandbox.helper_mounts = false;
            sandbox.try_out().map_err(|error| explain(&error, |path| fs::read_to_string(path).ok()))?;
        }
        Ok(sandbox)
    }

    fn try_out(&self) -> Result<(), String> {
        let terms = Terms { readable: SYSTEM.map(PathBuf::from).into(), ..Terms::default() };
        let command = ["/bin/sh", "-c", "exit 42"].map(OsString::from);
        let mut running = None;
        let ended = self.run_in(Path::new("/"), Vec::new(), &terms, &command, |started| running = Some(started));
        match ended.map_err(|error| error.to_string())?.code {
            42 => {
                running.map_or(Ok(()), |running| running.end()).map_err(|error| format!("it can't be ended: {error}"))
            }
            code => Err(format!("a trial command ended with code {code}")),
        }
    }
}

fn find(path: &str, untrusted: &[PathBuf]) -> Option<PathBuf> {
    let untrusted: Vec<_> = untrusted.iter().map(|root| fs::canonicalize(root).unwrap_or(root.clone())).collect();
    let is_trusted = |path: &Path| !untrusted.iter().any(|root| path.starts_with(root));
    std::env::split_paths(path)
        .chain(USUAL_FOLDERS.map(PathBuf::from))
        .filter_map(|folder| follow(&folder.join("bwrap")).ok())
        .filter(|resolved| resolved.steps().all(is_trusted))
        .map(|resolved| resolved.real)
        .find(|program| program.is_file() && access(program, Access::EXEC_OK).is_ok())
}

fn version(bubblewrap: &Path) -> Option<String> {
    let output = Command::new(bubblewrap).arg("--version").env_clear().current_dir("/").output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).trim().strip_prefix("bubblewrap ")?.to_owned())
}

fn explain(error: &str, read: impl Fn(&str) -> Option<String>) -> String {
    let is = |setting: &str, value: &str| read(&format!("/proc/sys/{setting}")).is_some_and(|now| now.trim() == value);
    let is_refusal = ["ermission", "not permitted", "namespace"].iter().any(|sign| error.contains(sign));
    let advice = if !is_refusal {
        "It needs Linux 5.6 and bubblewrap 0.4 or later"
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
