//! Which of a confined command's changes must be judged. A path counts by its own name and content, as the caller
//! gives them: what is on disk may be a link that the command made.

use std::collections::BTreeSet;
use std::path::Path;

use super::content::{self, PROGRAM_STARTS};
use crate::Classifier;
use crate::catalogue::suspect::{self, Suspect};
use crate::catalogue::{Applies, Hit, PRIVATE, SENSITIVE, folded, is_source_code, last_part};
use crate::place::Place;

/// The kinds of sensitive path that take effect with nobody asking for them, so no dependency is excused for them.
const STEERING: &[&str] = &[
    "part of git's own state",
    "CI configuration",
    "run by other tools without asking",
    "able to change an agent's behaviour",
    crate::catalogue::VERSION_MANAGER_SETTINGS,
];
/// Tools make these folders in the ordinary course of things. Only a link in the place of one counts.
const TOOL_FOLDERS: &[&str] = &["node_modules", ".venv", "venv"];
/// What Python loads at every start, beside what the catalogue lists.
const PYTHON_START_UP: &[&str] = &["pyvenv.cfg", "sitecustomize", "usercustomize", "usercustomize.py"];

fn steers(hit: Hit) -> bool {
    STEERING.contains(&hit.entry.what)
}

/// Running the code in a folder such as `secrets` leaves its bytecode there.
fn is_bytecode(folded: &str) -> bool {
    last_part(folded) == "__pycache__"
}

impl Classifier {
    /// Whether a path under `root` is sensitive or part of the gate, or is a folder or link on the way to such a path.
    pub fn is_sensitive_by_name(&self, root: &Path, path: &Path, is_folder: bool) -> bool {
        let (name, absolute) = (folded(path), root.join(path));
        SENSITIVE.find(&name, |hit| steers(hit) || !(is_folder && is_bytecode(&name))).is_some()
            || SENSITIVE.is_on_the_way(&name) && !(is_folder && TOOL_FOLDERS.contains(&last_part(&name)))
            || !is_folder && last_part(&name).starts_with('.') && PRIVATE.is_on_the_way(&name)
            || self.place.names_gate(&absolute, true)
            || self.place.is_guarded(&absolute, is_folder)
            || !is_folder && self.place.supplies_code(&absolute).is_some()
            || self.place.is_in_agent_folder(&absolute)
    }

    /// Whether a path was or is private. `contents` gives it before and after, with `None` for what can't be read.
    pub fn is_private_change(&self, path: &Path, is_folder: bool, contents: &dyn Fn() -> [Option<Vec<u8>>; 2]) -> bool {
        let place = &self.place;
        let counts = |hit: Hit| match hit.entry.applies {
            Applies::ToContents => !is_folder && !is_source_code(last_part(&folded(path))),
            _ => hit.is_folder || !is_folder,
        };
        let is_private = place.own_globs.private.is_match(path)
            || place.hit(path, true, counts).is_some()
            || !is_folder && place.held_or_holds_secret(path, contents);
        (is_private && !place.own_globs.public.is_match(path)) || place.is_hidden(path)
    }

    /// Whether `inner` is guarded although `folder`, under `root`, is regenerable. It is empty for the whole folder.
    pub fn is_guarded_among_dependencies(&self, root: &Path, folder: &Path, inner: &Path) -> bool {
        if inner.as_os_str().is_empty() {
            let (name, absolute) = (folded(folder), root.join(folder));
            return SENSITIVE.find(&name, |hit| steers(hit) || !is_bytecode(&name)).is_some()
                || SENSITIVE.is_on_the_way(&name) && !TOOL_FOLDERS.contains(&last_part(&name))
                || self.place.names_gate(&absolute, false)
                || self.place.is_guarded_output(&absolute)
                || self.place.is_in_agent_folder(&absolute);
        }
        let own = folded(inner);
        let last = last_part(&own);
        let is_hidden = last.starts_with('.');
        let tail = Path::new(folder.file_name().unwrap_or_default()).join(inner);
        SENSITIVE.find(&folded(&tail), steers).is_some()
            || PYTHON_START_UP.contains(&last)
            || last.starts_with("__editable__")
            || last.ends_with(".egg-link")
            || own == "head/"
            || self.place.is_searched(&root.join(folder))
                && self.place.supplies_code(&root.join(folder).join(inner)).is_some()
            || is_hidden
                && (SENSITIVE.is_on_the_way(&own)
                    || PRIVATE.find(&own, |it| it.entry.applies != Applies::OutsideProject).is_some())
    }
}

impl Place {
    fn is_in_agent_folder(&self, path: &Path) -> bool {
        self.relocated.iter().any(|(folder, _)| path.starts_with(folder) && self.contains(folder))
    }

    fn held_or_holds_secret(&self, file: &Path, contents: &dyn Fn() -> [Option<Vec<u8>>; 2]) -> bool {
        let name = folded(file);
        let Some(kind) = suspect::kind(&name).filter(|_| !self.is_in_dependency(file)) else { return false };
        let text = |bytes: Vec<u8>| match PROGRAM_STARTS.iter().any(|start| bytes.starts_with(start)) {
            true => Some(String::new()),
            false => content::as_text(&bytes),
        };
        let [Some(before), Some(after)] = contents().map(|bytes| bytes.and_then(text)) else { return true };
        let found = [&before, &after].map(|text| content::secrets(text, &name));
        let is_real = kind != Suspect::Code && found.iter().flatten().any(|secret| secret.is_strong);
        let [was, is] = found.map(|found| found.iter().map(|secret| secret.value).collect::<BTreeSet<_>>());
        // Projects commit passwords for local services. Those are no secret while they stay as they were.
        is_real || was != is || !is.is_empty() && !self.is_in_index(file)
    }
}

#[test]
fn every_steering_kind_is_in_the_catalogue() {
    let kinds = [".git", ".circleci", ".husky", ".pi", ".rtx.toml"]
        .map(|path| SENSITIVE.find(&folded(Path::new(path)), |_| true));
    assert_eq!(kinds.map(|hit| hit.map_or("", |hit| hit.entry.what)), STEERING);
}
