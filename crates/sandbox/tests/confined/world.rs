//! A throwaway home and project, on each kind of machine that users have.

use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use interlock_sandbox::{Ended, StandIn, Terms};
use serde_json::Value;
use tempfile::TempDir;

const NOBODY: u32 = 65534;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Machine {
    user: Option<u32>,
    pub(crate) landlock: &'static str,
    /// Who mounts. Under Ubuntu's AppArmor profile, the helper can't.
    pub(crate) mounter: &'static str,
    /// False before bubblewrap 0.11.
    pub(crate) bubblewrap_overlays: bool,
}

fn machines() -> Vec<Machine> {
    let users = if rustix::process::geteuid().is_root() { vec![None, Some(NOBODY)] } else { vec![None] };
    let kinds = [("99", "Helper", true), ("0", "Joiner", false), ("4", "Bubblewrap", true)];
    let for_user = |user| {
        kinds.map(|(landlock, mounter, bubblewrap_overlays)| Machine { user, landlock, mounter, bubblewrap_overlays })
    };
    users.into_iter().flat_map(for_user).collect()
}

pub(crate) fn everywhere(test: impl Fn(&mut World)) {
    let bubblewrap = interlock_xtask::toolchain::program("bwrap", "bubblewrap").unwrap();
    for machine in machines() {
        eprintln!("on {machine:?}");
        test(&mut World::new(machine, &bubblewrap));
    }
}

pub(crate) struct World {
    root: TempDir,
    pub(crate) machine: Machine,
    pub(crate) sandbox: Value,
    pub(crate) terms: Terms,
}

impl World {
    fn new(machine: Machine, bubblewrap: &Path) -> Self {
        let root = tempfile::tempdir_in("/tmp").unwrap();
        let mut world = Self { root, machine, sandbox: Value::Null, terms: Terms::default() };
        for folder in ["bin", "lib", "notes", "temp", "home/project", "home/tools"] {
            fs::create_dir_all(world.path(folder)).unwrap();
        }
        // Another user may not reach the build folder. A copy made by this process could be busy when it is run.
        let copy = |from: &Path, to: &str| Command::new("cp").arg(from).arg(world.path(to)).output().unwrap();
        copy(env!("CARGO_BIN_EXE_sandbox-rig").as_ref(), "bin/rig");
        let mut tools = bubblewrap.parent().unwrap().to_owned();
        if machine.user.is_some() && !bubblewrap.starts_with("/usr") {
            copy(bubblewrap, "bin");
            copy(&tools.join("../lib/libcap.so.2"), "lib");
            tools = world.path("bin");
        }
        world.hand_over();
        // Tried bare first, so that a machine's limit is not taken for a fault of ours.
        let bare = world
            .command(tools.join("bwrap"))
            .args("--unshare-all --ro-bind / / --proc /proc true".split(' '))
            .output();
        assert!(bare.as_ref().is_ok_and(|bare| bare.status.success()), "bubblewrap can't start here: {bare:?}");
        let probed = world.rig("probe").arg(tools).arg(world.path("home")).output().unwrap();
        world.sandbox = serde_json::from_str(&printed(&probed)).unwrap();
        if machine.mounter != "Helper" && world.can_join() {
            world.sandbox["mounter"] = machine.mounter.into();
        }
        if !machine.bubblewrap_overlays {
            world.sandbox["bubblewrap_overlays"] = false.into();
        }
        world.terms.readable = ["/usr", "/bin", "/lib", "/lib64", "/etc"].map(PathBuf::from).into();
        world.terms.readable.extend(world.paths(&["home/tools", "home/missing"]));
        world.terms.own_folder = world.path("notes");
        world.terms.writable = world.paths(&["home/project"]);
        world.terms.scratch = world.paths(&["home"]);
        world.terms.stand_ins = vec![StandIn { path: "/tmp".into(), source: world.path("temp"), is_writable: true }];
        world
    }

    pub(crate) fn has_overlays(&self) -> bool {
        self.can_join() || self.sandbox["bubblewrap_overlays"] == true
    }

    pub(crate) fn can_join(&self) -> bool {
        self.sandbox["mounter"] != "Bubblewrap"
    }

    pub(crate) fn ended(&self) -> Ended {
        serde_json::from_str(&self.read("notes/ended")).unwrap()
    }

    /// Until there is one, a request waits.
    pub(crate) fn answer(&self, answer: &str) {
        fs::write(self.path("notes/answer"), answer).unwrap();
    }

    pub(crate) fn landlock_abi(&self) -> i64 {
        self.sandbox["landlock_abi"].as_i64().unwrap()
    }

    pub(crate) fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    pub(crate) fn paths(&self, names: &[&str]) -> Vec<PathBuf> {
        names.iter().map(|name| self.path(name)).collect()
    }

    pub(crate) fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Gives everything to the user that the commands run as.
    pub(crate) fn hand_over(&self) {
        if let Some(user) = self.machine.user {
            printed(
                &Command::new("chown").args(["-hR", &format!("{user}:{user}")]).arg(self.root.path()).output().unwrap(),
            );
        }
    }

    pub(crate) fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env_clear().env("PATH", "/usr/bin:/bin").env("HOME", self.path("home"));
        command.env("INTERLOCK_LANDLOCK_ABI", self.machine.landlock);
        command.current_dir(self.path("home/project")).stdin(Stdio::null());
        if let Some(user) = self.machine.user {
            command.uid(user).gid(user);
        }
        command
    }

    pub(crate) fn rig(&self, verb: &str) -> Command {
        let mut command = self.command(self.path("bin/rig"));
        command.arg(verb);
        command
    }

    /// The rig, waiting for the command to confine.
    pub(crate) fn wrapper(&self) -> Command {
        fs::write(self.path("notes/orders"), serde_json::to_vec(&(&self.sandbox, &self.terms)).unwrap()).unwrap();
        let mut command = self.rig("run");
        command.arg(self.path("notes"));
        command
    }

    pub(crate) fn confined(&self, script: &str) -> Command {
        let mut command = self.wrapper();
        command.args(["bash", "-ec", script]);
        command
    }

    /// What a script prints in the sandbox, where it must succeed.
    pub(crate) fn inside(&self, script: &str) -> String {
        printed(&self.confined(script).output().unwrap())
    }

    /// What a script prints with no sandbox, where it must succeed.
    pub(crate) fn outside(&self, script: &str) -> String {
        printed(&self.command("bash").args(["-ec", script]).output().unwrap())
    }

    /// The script starts but fails in the sandbox, and succeeds without it.
    pub(crate) fn refuses(&self, script: &str) {
        let output = self.confined(&format!("echo started; {script}")).output().unwrap();
        assert!(output.stdout.starts_with(b"started") && !output.status.success(), "{script}: {output:?}");
        self.outside(script);
    }
}

pub(crate) fn printed(output: &Output) -> String {
    assert!(output.status.success(), "{output:?}");
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

pub(crate) fn eventually(is_so: impl Fn() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "it never happened");
        std::thread::sleep(Duration::from_millis(5));
    }
}
