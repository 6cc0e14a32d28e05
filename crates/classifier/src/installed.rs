//! Installed skills and the sources of dependencies: outside the project, and fine to read.

use std::path::{Path, PathBuf};

use interlock_files::resolve;
use interlock_types::Workspace;

use crate::roots::is_narrow;
use crate::wildcard;

/// A tool's folder, and what may be read in it. Each list is separated by spaces.
struct Store {
    /// Variables that move the folder.
    variables: &'static str,
    /// Its usual places. A relative one is under home.
    usual: &'static str,
    /// The tool's logins and settings lie beside these.
    readable: &'static str,
}

#[rustfmt::skip]
const STORES: &[Store] = &[
    Store { variables: "PI_CODING_AGENT_DIR", usual: ".pi/agent", readable: "skills npm/node_modules git tmp/extensions" },
    Store { variables: "CLAUDE_CONFIG_DIR", usual: ".claude", readable: "skills plugins/cache plugins/marketplaces" },
    Store { variables: "CODEX_HOME", usual: ".codex /etc/codex", readable: "skills plugins/cache" },
    Store { variables: "", usual: ".agents .gemini", readable: "skills" },
    Store { variables: "CARGO_HOME", usual: ".cargo", readable: "registry/src git/checkouts" },
    Store { variables: "GOPATH", usual: "go", readable: "pkg/mod" },
    Store { variables: "GOMODCACHE", usual: "", readable: "." },
    Store { variables: "GOROOT", usual: "/usr/local/go /usr/lib/go", readable: "src" },
    Store { variables: "PNPM_HOME", usual: ".local/share/pnpm Library/pnpm AppData/Local/pnpm", readable: "global store" },
    Store { variables: "XDG_DATA_HOME", usual: "", readable: "pnpm/global pnpm/store" },
    Store { variables: "BUN_INSTALL", usual: ".bun", readable: "install/cache install/global/node_modules" },
    Store { variables: "APPDATA", usual: "AppData/Roaming", readable: "npm/node_modules" },
    Store { variables: "", usual: ".", readable: ".pnpm-store .config/yarn/global/node_modules" },
];

/// Layouts that are the same under every prefix, version manager and virtual environment.
const LAYOUTS: &[&str] = &[
    "lib/node_modules",
    "lib/rustlib/src",
    "lib/python*/site-packages",
    "lib64/python*/site-packages",
    "lib/pypy*/site-packages",
    "lib/python*/dist-packages",
    "Lib/site-packages",
    "Python/Python*/site-packages",
    "usr/lib/python3*",
    "usr/local/lib/python3*",
];

/// The real paths of the readable folders.
pub(crate) struct Installed(Vec<PathBuf>);

impl Installed {
    pub(crate) fn new(workspace: &Workspace, home: &Path) -> Self {
        let mut folders = Vec::new();
        for store in STORES {
            let values = store.variables.split_whitespace().filter_map(|name| workspace.variable(name));
            let given = values.flat_map(std::env::split_paths);
            let given = given.map(|folder| folder.strip_prefix("~").map_or(folder.clone(), |rest| home.join(rest)));
            let usual = || store.usual.split_whitespace();
            let moved = workspace.relocated.iter().filter(|(_, place)| usual().any(|usual| usual == place));
            let moved = moved.map(|(folder, _)| folder.as_std_path().to_owned());
            for base in
                given.chain(moved).chain(usual().map(|usual| home.join(usual))).filter(|base| base.is_absolute())
            {
                folders.extend(store.readable.split_whitespace().map(|inner| resolve(&base.join(inner))));
            }
        }
        folders.retain(|folder| is_narrow(folder, home));
        Self(folders)
    }

    pub(crate) fn holds(&self, real: &Path, home: &Path) -> bool {
        let ends_in = |folder: &Path, layout: &str| {
            let mut names = folder.iter().rev().map(|name| name.to_string_lossy());
            layout.rsplit('/').all(|part| names.next().is_some_and(|name| wildcard::matches(part, &name)))
        };
        let mut above = real.ancestors().take_while(|folder| is_narrow(folder, home));
        self.0.iter().any(|folder| real.starts_with(folder))
            || above.any(|folder| LAYOUTS.iter().any(|layout| ends_in(folder, layout)))
    }
}
