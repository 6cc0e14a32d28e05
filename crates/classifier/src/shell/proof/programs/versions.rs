//! Exact commands that print a version, and the files through which a project could make them run something else.

use super::{Operands, PLAIN, Program, SideEffect};

/// What a program, or the shim that stands in for it, obeys before it prints its version.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct Launcher {
    /// Names of files, and the texts in one that choose code to run or fetch. With no texts, any such file does.
    pub(crate) files: &'static [(&'static str, &'static str)],
    /// Variables that load code, perhaps from the project.
    pub(crate) variables: &'static str,
}

/// Any program may be a shim of Volta, or of pyenv and its kin, which take a path for a version.
pub(crate) const VERSION_MANAGERS: &[(&str, &str)] = &[
    (".python-version .node-version .ruby-version .java-version .go-version", r"/ \ .. :"),
    ("package.json", r#""volta" \u006 \u007"#),
];

const COREPACK: (&str, &str) = ("package.json", r"packageManager devEngines \u00");
const DIRECT: Launcher = Launcher { files: &[], variables: "" };
const NODE: Launcher = Launcher { files: &[], variables: "NODE_OPTIONS" };
const NPM: Launcher = Launcher { files: &[COREPACK, (".npmrc .corepack.env", "")], ..NODE };
const PNPM: Launcher = Launcher {
    files: &[
        COREPACK,
        (".npmrc .corepack.env pnpm-workspace.yaml .pnpmfile.cjs .pnpmfile.mjs package.yaml package.json5", ""),
    ],
    ..NODE
};
const YARN: Launcher = Launcher { files: &[COREPACK, (".npmrc .corepack.env .yarnrc .yarnrc.yml", "")], ..NODE };
const PIP: Launcher = Launcher { files: &[], variables: "PYTHONPATH PYTHONHOME PYTHONUSERBASE" };
const RUBY: Launcher = Launcher { files: &[], variables: "RUBYOPT RUBYLIB" };
const PERL: Launcher = Launcher { files: &[], variables: "PERL5OPT PERL5LIB PERLLIB" };
const PHP: Launcher = Launcher { files: &[], variables: "PHPRC PHP_INI_SCAN_DIR" };
const DOTNET: Launcher = Launcher { files: &[("global.json", "")], variables: "DOTNET_STARTUP_HOOKS" };
/// A `go` line fetches and runs a newer toolchain, just as a `toolchain` line does.
const GO: Launcher = Launcher { files: &[("go.mod go.work", "")], variables: "GOWORK" };
const RUSTUP: Launcher = Launcher { files: &[("rust-toolchain rust-toolchain.toml", "")], variables: "" };
const JAVA: Launcher =
    Launcher { files: &[], variables: "JAVA_TOOL_OPTIONS JDK_JAVA_OPTIONS JDK_JAVAC_OPTIONS _JAVA_OPTIONS" };

const fn version(name: &'static str, launcher: &'static Launcher) -> Program {
    Program {
        name,
        operands: Operands::Version(launcher),
        side_effects: &[SideEffect::UsesOwnInstallation],
        proven: &[""],
        refused: &["README.md", "-e a", "--"],
        ..PLAIN
    }
}

pub(super) const PROGRAMS: &[Program] = &[
    version("node --version", &NODE),
    version("node -v", &NODE),
    version("npm --version", &NPM),
    version("npm -v", &NPM),
    version("pnpm --version", &PNPM),
    version("pnpm -v", &PNPM),
    version("yarn --version", &YARN),
    version("yarn -v", &YARN),
    version("bun --version", &DIRECT),
    version("deno --version", &DIRECT),
    version("python --version", &DIRECT),
    version("python -V", &DIRECT),
    version("python3 --version", &DIRECT),
    version("python3 -V", &DIRECT),
    version("pip --version", &PIP),
    version("pip -V", &PIP),
    version("pip3 --version", &PIP),
    version("pip3 -V", &PIP),
    version("uv --version", &DIRECT),
    version("ruby --version", &RUBY),
    version("ruby -v", &RUBY),
    version("go version", &GO),
    version("rustc --version", &RUSTUP),
    version("rustc -V", &RUSTUP),
    version("rustc -vV", &RUSTUP),
    version("cargo --version", &RUSTUP),
    version("cargo -V", &RUSTUP),
    version("java -version", &JAVA),
    version("java --version", &JAVA),
    version("javac -version", &JAVA),
    version("javac --version", &JAVA),
    version("git --version", &DIRECT),
    version("git version", &DIRECT),
    version("gh --version", &DIRECT),
    version("gh version", &DIRECT),
    version("docker --version", &DIRECT),
    version("docker -v", &DIRECT),
    version("gcc --version", &DIRECT),
    version("g++ --version", &DIRECT),
    version("cc --version", &DIRECT),
    version("clang --version", &DIRECT),
    version("make --version", &DIRECT),
    version("cmake --version", &DIRECT),
    version("curl --version", &DIRECT),
    version("jq --version", &DIRECT),
    version("rg --version", &DIRECT),
    version("bash --version", &DIRECT),
    version("grep --version", &DIRECT),
    version("sed --version", &DIRECT),
    version("tar --version", &DIRECT),
    version("wget --version", &DIRECT),
    version("ssh -V", &DIRECT),
    version("tmux -V", &DIRECT),
    version("clang++ --version", &DIRECT),
    version("zig version", &DIRECT),
    version("ruff --version", &DIRECT),
    version("psql --version", &DIRECT),
    version("sqlite3 --version", &DIRECT),
    version("openssl version", &DIRECT),
    version("docker compose version", &DIRECT),
    version("perl -v", &PERL),
    version("perl --version", &PERL),
    version("php -v", &PHP),
    version("php --version", &PHP),
    version("aws --version", &PIP),
    version("rustup --version", &RUSTUP),
    version("dotnet --version", &DOTNET),
];
