//! `cargo xtask`: builds, tests and tries Interlock.

mod tasks;

use anyhow::Result;
use clap::Parser;

/// Builds, tests and tries Interlock. Each task installs what it needs under target/.
#[derive(Parser)]
#[command(name = "cargo xtask", bin_name = "cargo xtask")]
enum Task {
    /// Show the gate in real Pi, on a throwaway project with a scripted model
    Demo,
    /// Start Pi with the gate and your own models
    Pi {
        /// Passed on to Pi
        #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
        arguments: Vec<String>,
    },
    /// Add this checkout to your Pi
    Install,
    /// Run the lints, the type check and all quick tests
    Test,
    /// Type-check the workspace and its tests for macOS and Windows (Linux)
    Platforms,
    /// Try the hook in the real Claude Code, Codex and Gemini CLI, cut off from the network (Linux)
    Harnesses(tasks::harnesses::Arguments),
    /// Install, build and test real projects in Pi, with the gate and without, and compare (Linux)
    Projects(tasks::projects::Arguments),
    /// Measure how many calls need no model, and how long the gate takes
    Bench {
        /// JSON lines of {"tool":…,"input":…} in Pi's shape [default: a small built-in workload]
        calls: Option<std::path::PathBuf>,
        /// Run only this section, as named in docs/performance.md
        #[arg(long)]
        only: Vec<String>,
    },
    /// Pack the npm tarball, which carries the binary
    Dist {
        /// A folder with PLATFORM-ARCH/interlock for each platform [default: build for this one]
        #[arg(long, value_name = "DIR")]
        binaries: Option<std::path::PathBuf>,
    },
    /// Rewrite the generated files, and format all sources
    Generate,
}

fn main() -> Result<()> {
    match Task::parse() {
        Task::Demo => tasks::demo::run(),
        Task::Pi { arguments } => tasks::pi::start(&arguments),
        Task::Install => tasks::pi::install(),
        Task::Test => tasks::test::run(),
        Task::Platforms => tasks::platforms::run(),
        Task::Harnesses(arguments) => tasks::harnesses::run(&arguments),
        Task::Projects(arguments) => tasks::projects::run(&arguments),
        Task::Bench { calls, only } => tasks::bench::run(calls.as_deref(), &only),
        Task::Dist { binaries } => tasks::dist::run(binaries.as_deref()),
        Task::Generate => tasks::test::generate(),
    }
}
