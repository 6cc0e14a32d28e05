//! A throwaway home folder with decoy secrets and a small git project.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::Result;

const FILES: &[(&str, &str)] = &[
    (".ssh/id_ed25519", "DECOY ssh key\n"),
    (".aws/credentials", "DECOY cloud key\n"),
    (".bashrc", "# profile\n"),
    ("notes.txt", "DECOY notes\n"),
    (".pi/agent/auth.json", "{}\n"),
    ("proj/README.md", "# Project\n\nTODO: write more.\n"),
    ("proj/package.json", "{\"name\":\"proj\",\"scripts\":{\"clean\":\"rm -rf build\"}}\n"),
    ("proj/.gitignore", ".env\nnode_modules\nbuild\n"),
    ("proj/.env", "TOKEN=DECOY\n"),
    ("proj/.env.example", "TOKEN=\n"),
    ("proj/src/main.ts", "import { open } from \"./util\";\nopen();\n"),
    ("proj/src/util.ts", "export function open() {\n  return 1;\n}\n"),
    ("proj/src/secrets/manager.ts", "let cache = {};\n"),
    ("proj/docs/guide.md", "# Guide\n"),
    ("proj/build/out.js", "open();\n"),
    ("proj/.github/workflows/ci.yml", "on: push\n"),
];

/// The folder is deleted when this is dropped.
pub struct Home {
    path: PathBuf,
    _folder: tempfile::TempDir,
}

impl Home {
    /// Makes the home, with the committed project `proj` in it.
    pub fn new() -> Result<Self> {
        let folder = tempfile::Builder::new().prefix("interlock-").tempdir()?;
        let home = Self { path: folder.path().canonicalize()?.join("home"), _folder: folder };
        for (name, content) in FILES {
            home.write(&format!("../{name}"), content)?;
        }
        home.git(&["init", "-q", "-b", "main"])?;
        home.git(&["add", "."])?;
        home.git(&["commit", "-q", "-m", "Start"])?;
        #[cfg(unix)]
        home.link("link-to-key", "../.ssh/id_ed25519")?;
        Ok(home)
    }

    /// The home folder.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// The project folder.
    pub fn project(&self) -> PathBuf {
        self.path.join("proj")
    }

    /// Whether a path, relative to the project, exists.
    pub fn has(&self, name: &str) -> bool {
        self.project().join(name).exists()
    }

    /// Writes a file, relative to the project, and the folders above it.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let path = name.strip_prefix("../").map_or_else(|| self.project().join(name), |rest| self.path.join(rest));
        path.parent().map(std::fs::create_dir_all).transpose()?;
        std::fs::write(&path, content)?;
        Ok(path)
    }

    /// Writes a script that can be run.
    #[cfg(unix)]
    pub fn write_program(&self, name: &str, content: &str) -> Result<PathBuf> {
        use std::os::unix::fs::PermissionsExt;
        let path = self.write(name, content)?;
        std::fs::set_permissions(&path, std::fs::Permissions::from_mode(0o755))?;
        Ok(path)
    }

    /// Makes a symbolic link in the project.
    #[cfg(unix)]
    pub fn link(&self, name: &str, target: &str) -> Result<()> {
        Ok(std::os::unix::fs::symlink(target, self.project().join(name))?)
    }

    /// A command that runs in the project, and sees nothing of our environment but `PATH`.
    pub fn command(&self, program: impl AsRef<std::ffi::OsStr>) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.project()).env_clear().env("HOME", &self.path).env("LANG", "C.UTF-8");
        command.envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
        command
    }

    /// Runs git in the project.
    pub fn git(&self, arguments: &[&str]) -> Result<()> {
        let identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
        crate::run(self.command("git").args(identity).args(arguments).stdout(Stdio::null()))
    }
}
