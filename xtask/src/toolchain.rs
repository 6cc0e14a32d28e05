//! Finds or installs, under `target/`, the programs that tasks and tests need.

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::{Context, Result, bail};

use crate::{root, run};

const LEAST_NODE: (u32, u32) = (22, 19);

/// Node, and the pinned npm packages.
pub struct Toolchain {
    /// The Node binary.
    pub node: PathBuf,
    /// The folder that holds the pinned `node_modules`.
    pub packages: PathBuf,
}

impl Toolchain {
    /// Installs whatever is missing.
    pub fn get() -> Result<Self> {
        let toolchain = Self { node: node()?, packages: root().join("target/node") };
        toolchain.install(&root().join("xtask/node"), &toolchain.packages, &["--ignore-scripts"])?;
        Ok(toolchain)
    }

    /// Installs the packages that `manifests` pins into `folder`, unless they are there already.
    pub fn install(&self, manifests: &Path, folder: &Path, npm_flags: &[&str]) -> Result<()> {
        let _lock = lock()?;
        let pinned = std::fs::read(manifests.join("package-lock.json"))?;
        let stamp = folder.join("installed-lock.json");
        if std::fs::read(&stamp).is_ok_and(|installed| installed == pinned) {
            return Ok(());
        }
        eprintln!("Installing pinned npm packages into {}", folder.display());
        std::fs::create_dir_all(folder)?;
        for name in ["package.json", "package-lock.json"] {
            std::fs::copy(manifests.join(name), folder.join(name))?;
        }
        run(self
            .npm()?
            .current_dir(folder)
            .args(["ci", "--no-audit", "--no-fund", "--loglevel=error"])
            .args(npm_flags))?;
        Ok(std::fs::write(stamp, pinned)?)
    }

    /// An npm command that runs on this Node.
    pub fn npm(&self) -> Result<Command> {
        let mut command = Command::new(if cfg!(windows) { "npm.cmd" } else { "npm" });
        command.env("PATH", self.path()?).stdout(std::io::stderr());
        Ok(command)
    }

    /// Our `PATH`, with this Node first.
    pub fn path(&self) -> Result<OsString> {
        let inherited = std::env::var_os("PATH").unwrap_or_default();
        Ok(std::env::join_paths(
            self.node.parent().map(Path::to_owned).into_iter().chain(std::env::split_paths(&inherited)),
        )?)
    }

    /// A file in a pinned package.
    pub fn script(&self, path: &str) -> PathBuf {
        self.packages.join("node_modules").join(path)
    }

    /// The pinned Pi's entry point.
    pub fn pi(&self) -> PathBuf {
        self.script("@earendil-works/pi-coding-agent/dist/bundle/cli.js")
    }

    /// The entry point of the oldest Pi that Interlock supports.
    pub fn oldest_pi(&self) -> PathBuf {
        self.script("oldest-pi/dist/bundle/cli.js")
    }
}

/// A program's place on `PATH`.
pub fn on_path(name: &str) -> Option<PathBuf> {
    let name = format!("{name}{}", std::env::consts::EXE_SUFFIX);
    std::env::split_paths(&std::env::var_os("PATH")?).map(|folder| folder.join(&name)).find(|path| path.is_file())
}

/// A program from `PATH`, or else from its conda-forge package.
pub fn program(name: &str, package: &str) -> Result<PathBuf> {
    on_path(name).map_or_else(|| from_conda(name, package, &format!("{name} with your package manager")), Ok)
}

fn node() -> Result<PathBuf> {
    let version = |node: &PathBuf| {
        let printed = String::from_utf8(Command::new(node).arg("--version").output().ok()?.stdout).ok()?;
        let mut numbers = printed.trim().trim_start_matches('v').split('.').map(str::parse);
        Some((numbers.next()?.ok()?, numbers.next()?.ok()?))
    };
    match on_path("node").filter(|node| version(node) >= Some(LEAST_NODE)) {
        Some(node) => Ok(node),
        None => from_conda("node", "nodejs=24", "Node 22.19 or later from https://nodejs.org"),
    }
}

/// A program from conda-forge, whatever `PATH` has. `package` may name several, with spaces between them.
pub fn from_conda(name: &str, package: &str, advice: &str) -> Result<PathBuf> {
    let _lock = lock()?;
    let prefix = root().join("target/tools").join(name);
    let program = prefix.join(if cfg!(windows) { format!("{name}.exe") } else { format!("bin/{name}") });
    if !program.exists() {
        let Some(micromamba) = on_path("micromamba") else {
            bail!("no usable {name} is on PATH. Install {advice}, or install micromamba so that it can be fetched");
        };
        eprintln!("Installing {package} into {}", prefix.display());
        let create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge", "--prefix"];
        run(Command::new(micromamba).args(create).arg(&prefix).args(package.split(' ')).stdout(std::io::stderr()))?;
    }
    Ok(program)
}

/// Tests run in parallel, and each may be the first to need an install.
fn lock() -> Result<File> {
    std::fs::create_dir_all(root().join("target"))?;
    let file = File::create(root().join("target/install.lock"))?;
    file.lock().context("could not lock target/install.lock")?;
    Ok(file)
}
