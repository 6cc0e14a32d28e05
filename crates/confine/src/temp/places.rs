//! What counts as a temp file, and which places in the temp folder are other programs'.

use std::path::{Path, PathBuf};

use interlock_types::Right;

use super::names::Part;
use crate::Context;

/// Names at the top of the temp folder that a program trusts, even if they don't exist yet. Each row has an example.
#[rustfmt::skip]
pub(super) const OTHERS: &[(&str, &str)] = &[
    // Sockets and locks, and what programs look for in every folder above their own.
    (".* node_modules __pycache__", ".X11-unix"),
    ("*.sock *.socket *.pid", "mysql.sock"),
    // Caches of code.
    ("jiti node-jiti node-compile-cache v8-compile-cache* tsx-[0-9]* tsx-{user} esbuild-* ts-node-*", "node-compile-cache"),
    ("jest jest_* metro-cache haste-map-* bunx-* bun-node* xfs-* yarn--* npm-[0-9]*", "jest_rs"),
    ("pytest-of-* torchinductor_* pip-build-* pip-install-* pip-unpack-* pymp-* _MEI* ansible-*", "pytest-of-ann"),
    ("go-build* go-link-* gopls-* cargo-install* rustc?????? hsperfdata_* jna-* par-* NuGetScratch* MSBuildTemp*", "hsperfdata_ann"),
    // Agents and editors.
    ("pi-extension* pi-editor-* pi-share-* pi-wsl-clip-* pi-clipboard-* pi-mcp-*", "pi-extensions"),
    ("claude claude-* codex-* gemini-cli* opencode cursor-* vscode-* nvim.* emacs[0-9]* zed-*", "claude-501"),
    // The desktop and the system.
    ("tmux-* ssh-* gpg-* keyring-* dbus-* pulse-* uscreens screens zellij-* krb5cc_* xauth* runtime-*", "tmux-1000"),
    ("systemd-private-* snap-private-tmp snap.* containers-user-* podman-run-* storage-run-*", "snap-private-tmp"),
    ("org.chromium.* com.google.Chrome.* playwright* puppeteer_* mozilla_* RustMozprofile*", "playwright-transform-cache-0"),
];

/// Notes and output, such as `jest_output.txt`, are nobody's cache or socket.
const PLAIN_TEXT: &str = "[!.]*.{log,txt,md,out,err,diff,patch}";
/// Except for an agent's instructions, and the output that Pi keeps.
const TRUSTED_TEXT: &str = "AGENTS*.md CLAUDE*.md GEMINI.md pi-bash-* pi-output-* pi-powershell-*";

/// What build tools look for in the folders above a project. It matters where the project lies in the temp folder.
const FOUND_FROM_BELOW: &str = "package.json pnpm-workspace.yaml tsconfig.json *.config.* Cargo.toml rust-toolchain* \
    go.work go.mod pyproject.toml uv.toml conftest.py pytest.ini tox.ini setup.cfg mise.toml Directory.Build.*";

const DOCUMENTS: &str = "txt md rst log out err diff patch csv tsv json jsonl ndjson xml yaml yml html htm pdf docx xlsx pptx \
    png jpg jpeg gif svg webp mp4 webm wav mp3 zip gz tgz tar bz2 xz zst sql db sqlite sqlite3 parquet dat prof";

/// A variable whose name ends so tells a program where to find its own files.
const LOCATING: &[&str] = &["PATH", "HOME", "DIR", "DIRS", "CACHE", "CONFIG", "ENV", "ROOT", "PREFIX", "SOCK"];

pub(super) struct Places<'a> {
    pub(super) context: &'a Context,
    /// `TMPDIR` comes first. The session's folder stands for each of them.
    pub(super) roots: Vec<PathBuf>,
}

impl<'a> Places<'a> {
    pub(super) fn new(context: &'a Context) -> Self {
        Self { context, roots: context.classifier.temp_folders() }
    }

    pub(super) fn root_of(&self, path: &Path) -> Option<&Path> {
        self.roots.iter().map(PathBuf::as_path).find(|root| path.starts_with(root))
    }

    /// False for what the sandbox shows as it is: the project, and the paths in the settings. False for home too.
    pub(super) fn is_temp(&self, path: &Path) -> bool {
        let (classifier, Some(root)) = (&self.context.classifier, self.root_of(path)) else { return false };
        let holds = |right: &Right| match right {
            Right::Read(spelled) | Right::Write(spelled) => {
                let shown = classifier.locate_right(spelled.trim_end_matches("/**"));
                shown.starts_with(root) && path.starts_with(shown)
            }
            _ => false,
        };
        classifier.is_temp_file(root, path) && !classifier.standing_rights().iter().any(holds)
    }

    /// Whether a file of this name, at the top of the temp folder, is for a person to look at and not for a program to run.
    pub(super) fn is_document(&self, root: &Path, name: &str) -> bool {
        let ending = name.rsplit_once('.').map(|(_, ending)| ending.to_lowercase());
        DOCUMENTS.split_whitespace().any(|known| Some(known) == ending.as_deref())
            && !FOUND_FROM_BELOW.split_whitespace().any(|known| Part::new(known).matches(name))
            && !self.context.classifier.is_sensitive_by_name(root, Path::new(name), false)
    }

    /// Whether another program, or the gate, would take a file at this path for its own.
    pub(super) fn is_reserved(&self, path: &Path) -> bool {
        let workspace = self.context.workspace();
        let Some(root) = self.root_of(path) else { return true };
        let Some(top) = path.strip_prefix(root).ok().and_then(|rest| rest.iter().next()?.to_str()) else { return true };
        let user = workspace.variable("USER").unwrap_or("root");
        let lists = |list: &str| list.replace("{user}", user).split(' ').any(|name| Part::new(name).matches(top));
        let locating = workspace.variables.iter().filter(|(name, _)| LOCATING.iter().any(|end| name.ends_with(end)));
        let mut used = (locating.flat_map(|(_, value)| value.split(':')).map(Path::new))
            .chain(workspace.gate_paths.iter().map(|path| path.as_std_path()))
            .filter(|used| used.starts_with(root) && *used != root);
        used.any(|used| used.starts_with(path) || path.starts_with(used))
            || lists(TRUSTED_TEXT)
            || (OTHERS.iter().any(|(names, _)| lists(names)) && !lists(PLAIN_TEXT))
            || (workspace.cwd.starts_with(root) && lists(FOUND_FROM_BELOW))
    }
}
