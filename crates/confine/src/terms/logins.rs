//! The places in toolchains and caches where people leave secrets, and other projects' environments among them.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use interlock_files::{entries, read_text};
use interlock_secrets::{holds_secret, is_secret_variable};
use parking_lot::Mutex;

use super::draft::Draft;
use super::project::spelled_out_from;

const MAX_BYTES: u64 = 4 << 20;
/// Where a folder that is shown holds one toolchain, or several of them.
const PREFIXES: &str = ". versions/* versions/*/* installs/*/* node-versions/*/installation tools/image/node/* candidates/*/* \
    envs/* versions/*/envs/*";
/// Under each of those: settings, which are shown without their secret lines.
const SETTINGS: &str = "etc/npmrc lib/node_modules/npm/npmrc pip.conf .condarc conf/settings.xml etc/conda/activate.d/* \
    etc/conda/deactivate.d/* bin/activate bin/activate.* bin/postactivate bin/preactivate";
/// The same for files that are no use in part.
const WHOLE: &str = "conda-meta/state conda-meta/history pkgs/urls pkgs/urls.txt .env";
const SYSTEM_SETTINGS: &str = "/etc/profile /etc/profile.d/* /etc/bash.bashrc /etc/zsh/* /etc/maven/settings.xml /etc/conda/.condarc \
    /opt/conda/.condarc";
/// In the caches of Go, cargo, uv and pre-commit, git keeps the address that it fetched from, login and all.
const CLONES: &str = "cache/vcs/* db/* checkouts/*/*/.git git-v*/db/*/.git git-v*/checkouts/*/*/.git repo*/.git";
const ADDRESS_FILES: &str = "config FETCH_HEAD logs/HEAD";
const ADDRESS_LISTS: &str = "db.db cache/vcs/*.info";
const ENVIRONMENTS: &str = "envs/* versions/*/envs/*";
/// Each folder in these is some project's environment.
const ENVIRONMENT_HOMES: &[(&str, &str)] =
    &[("WORKON_HOME", ".local/share/virtualenvs"), ("POETRY_VIRTUALENVS_PATH", ".cache/pypoetry/virtualenvs")];
/// A project names its environment in these.
const NAMING_FILES: &str = ".python-version environment.yml environment.yaml";

/// For each file that was read: when it last changed, and whether it holds a secret.
static READ: Mutex<BTreeMap<PathBuf, (SystemTime, bool)>> = Mutex::new(BTreeMap::new());

/// Cleaning the same files for each command would take milliseconds.
pub(super) static CLEANED: Mutex<BTreeMap<PathBuf, Cleaned>> = Mutex::new(BTreeMap::new());

/// A tool's settings, with and without their secret lines.
pub(super) struct Cleaned {
    pub(super) text: String,
    shown: String,
    pub(super) had_secret: bool,
}

impl Cleaned {
    pub(super) fn of(file: &Path, text: String) -> Self {
        let is_secret = |line: &str| {
            (is_login(line) && variable_in(line).is_none())
                || is_secret_line(line)
                // People leave old tokens in comments, and npm reads nothing but assignments.
                || line.trim_start().starts_with(['#', ';'])
                || (file.ends_with(".npmrc") && !line.contains('='))
        };
        let shown: String = text.split_inclusive('\n').filter(|line| !is_secret(line)).collect();
        // Maven ships its settings with sample passwords in comments.
        let in_force: String = text.split("-->").filter_map(|part| part.split("<!--").next()).collect();
        let had_secret = holds_secret(&in_force) || in_force.lines().any(is_login);
        Self { shown: if holds_secret(&shown) { String::new() } else { shown }, had_secret, text }
    }

    /// A login that comes from a variable stays if the command may see that. A placeholder would be turned away.
    pub(super) fn shown_with(&self, is_granted: &dyn Fn(&str) -> bool) -> String {
        self.shown
            .split_inclusive('\n')
            .filter(|line| !is_login(line) || variable_in(line).is_some_and(is_granted))
            .collect()
    }
}

fn is_login(line: &str) -> bool {
    let name = line.split(['=', ' ']).find(|word| !word.is_empty()).unwrap_or_default().to_lowercase();
    !name.starts_with(['#', ';'])
        && ["token", "_auth", "password", "secret-key"].iter().any(|end| name.trim_matches(['"', ':']).ends_with(end))
}

/// The name, in a line whose whole value is `${NAME}`.
fn variable_in(line: &str) -> Option<&str> {
    let (start, name) = line.trim_end().trim_end_matches('"').strip_suffix('}')?.split_once("${")?;
    let is_name = name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
    (is_name && start.trim_end_matches([' ', '"']).ends_with(['=', ':'])).then_some(name)
}

fn is_secret_line(line: &str) -> bool {
    let assigned = line.split_once('=').and_then(|(name, value)| Some((name.split_whitespace().last()?, value)));
    let is_literal = |value: &str| !value.contains(['$', '`']);
    holds_secret(line)
        || assigned.is_some_and(|(name, value)| {
            line.trim_start().starts_with("export ")
                && is_literal(value)
                && is_secret_variable(name, value.trim().trim_matches(['"', '\'']))
        })
}

fn has_secret(file: &Path) -> bool {
    let Some(changed) = file.metadata().ok().filter(|it| it.is_file()).and_then(|it| interlock_files::changed_at(&it))
    else {
        return false;
    };
    let mut known = READ.lock();
    if let Some((_, found)) = known.get(file).filter(|(then, _)| *then == changed) {
        return *found;
    }
    let found = read_text(file, MAX_BYTES).is_ok_and(|text| text.lines().any(is_secret_line));
    known.insert(file.to_owned(), (changed, found));
    found
}

fn under(folders: &[PathBuf], patterns: &str) -> Vec<PathBuf> {
    let found = |folder: &PathBuf| {
        patterns.split_whitespace().flat_map(|it| spelled_out_from(folder, Path::new(it))).collect::<Vec<_>>()
    };
    folders.iter().flat_map(found).collect()
}

/// For when all toolchains and caches are shown.
pub(super) fn hide(draft: &mut Draft) -> io::Result<()> {
    for (variable, usual) in ENVIRONMENT_HOMES {
        for environment in draft.place(variable, usual).iter().flat_map(|home| entries(home)).map(|entry| entry.path())
        {
            if is_projects(draft, &environment) {
                super::toolchains::show_checked(draft, &environment);
            }
        }
    }
    let toolchains = std::mem::take(&mut draft.toolchains);
    let (own, others): (Vec<_>, Vec<_>) =
        under(&toolchains, ENVIRONMENTS).into_iter().partition(|it| is_projects(draft, it));
    let mut prefixes = under(&toolchains, PREFIXES);
    prefixes.retain(|prefix| !others.contains(prefix));
    prefixes.extend(own.into_iter().chain(toolchains.iter().filter_map(|it| Some(it.parent()?.to_owned()))));
    prefixes.sort();
    prefixes.dedup();
    draft.terms.closed.extend(others.into_iter().filter(|path| path.is_dir()));
    // A checkout on `PATH` has its whole history there.
    draft
        .terms
        .closed
        .extend(under(&prefixes, ".git").into_iter().filter(|path| !draft.classifier.is_in_project(path)));

    let caches: Vec<_> = draft.terms.caches.iter().map(|cache| cache.path.clone()).collect();
    let whole = [under(&prefixes, WHOLE), under(&under(&caches, CLONES), ADDRESS_FILES), under(&caches, ADDRESS_LISTS)]
        .concat();
    let is_open = |file: &PathBuf| draft.shows(file) && !draft.is_writable(file) && has_secret(file);
    let whole: Vec<_> = whole.into_iter().filter(is_open).collect();
    let settings = [under(&prefixes, SETTINGS), under(&["/".into()], SYSTEM_SETTINGS)].concat();
    let settings: Vec<_> = settings.into_iter().filter(is_open).collect();
    draft.terms.closed.extend(whole);
    settings.iter().try_for_each(|file| draft.show_settings(file))
}

/// Whether the command, its variables or the project name this environment.
fn is_projects(draft: &Draft, environment: &Path) -> bool {
    let (Some(root), Some(name)) = (draft.classifier.project(), environment.file_name().and_then(|it| it.to_str()))
    else {
        return false;
    };
    let read = |file: &Path| read_text(file, MAX_BYTES).unwrap_or_default();
    let names = |text: &str| text.split(|c: char| c.is_whitespace() || "/:\"'=".contains(c)).any(|word| word == name);
    let is_active = ["PATH", "VIRTUAL_ENV", "CONDA_PREFIX"]
        .iter()
        .filter_map(|it| draft.site.variables.get(*it))
        .any(|value| std::env::split_paths(value).any(|path| path.starts_with(environment)));
    // Poetry's are called NAME-HASH-pyVERSION.
    let is_poetrys = || {
        let project = name.rsplit_once("-py").and_then(|(start, _)| start.get(..start.len().checked_sub(9)?));
        let manifests = [root, draft.workspace.cwd.as_std_path()]
            .map(|it| read(&it.join("pyproject.toml")).to_lowercase().replace(['_', '.'], "-"));
        project.is_some_and(|it| {
            manifests.iter().any(|text| text.contains(&format!("name = \"{}\"", it.replace(['_', '.'], "-"))))
        })
    };
    is_active
        || names(draft.site.text)
        || Path::new(read(&environment.join(".project")).trim()).starts_with(root)
        || NAMING_FILES.split(' ').any(|file| names(&read(&root.join(file))))
        || is_poetrys()
}
