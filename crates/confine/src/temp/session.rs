//! What happens to the session's temp files around each call.

use std::collections::VecDeque;
use std::fs::Metadata;
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use interlock_types::{Route, ToolCall};
use parking_lot::{Mutex, MutexGuard};

use super::carry::{Budget, Carrier};
use super::ledger::{Ledger, Side, is_this_users};
use super::names::{Name, Part, named, path_of};
use super::places::Places;
use super::store::Store;
use crate::Context;
use interlock_files::owner_only;

/// A call that is denied never comes back for its claims.
const MAX_WAITING_CALLS: usize = 256;

/// A file's times may lag the clock by this much.
const TICK: Duration = Duration::from_millis(12);

/// One for each session.
pub struct Temp {
    session: Option<String>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    is_recalled: bool,
    store: Option<Store>,
    ledger: Ledger,
    /// For each call that may be running.
    claims: VecDeque<(String, Claim)>,
}

struct Claim {
    /// Those that were missing or the session's before the call.
    paths: Vec<PathBuf>,
    /// Afterwards it may be too late to tell, as when the call moves a file that is private by its content.
    was_private: bool,
}

impl Temp {
    /// Touches nothing. The same name finds the same files after the gate restarts.
    pub fn new(session: Option<&str>) -> Self {
        Self { session: session.map(str::to_owned), state: Mutex::default() }
    }

    /// The folder that stands at `/tmp` in the sandbox, and at `TMPDIR`.
    pub(crate) fn folder(&self, context: &Context) -> io::Result<PathBuf> {
        self.files(context, &mut self.state(context))
    }

    /// Whether a file tool's call keeps to temp files that are the session's own, or new.
    pub fn owns(&self, context: &Context, call: &ToolCall) -> bool {
        let (places, state) = (Places::new(context), self.state(context));
        let is_free = |typed: &str| is_free(&places, &state, context.workspace().absolute(typed).as_std_path());
        !call.effects.is_empty() && call.effects.iter().all(|effect| path_of(effect).is_some_and(is_free))
    }

    /// The temp files that a command names and would not find in the sandbox, each up to its first glob.
    pub fn missing_inside(&self, context: &Context, call: &ToolCall) -> Vec<PathBuf> {
        let (places, mut budget) = (Places::new(context), Budget::NAMED);
        let mut names = named(&places, call);
        names.retain(|name| {
            !name.parts.is_empty()
                && !would_be_shown(&places, &self.state(context).ledger, &name.root, &name.parts, &mut budget)
        });
        names.iter().map(Name::plain).collect()
    }

    /// Puts what the call names in the real temp folder. It may be called again just before the call runs.
    pub fn before_unconfined(&self, context: &Context, call: &ToolCall) {
        let places = Places::new(context);
        let names = named(&places, call);
        if names.is_empty() {
            return;
        }
        let state = &mut *self.state(context);
        if state.store.is_some() || self.session.as_ref().is_some_and(|name| Store::was_opened(context, name)) {
            self.carry(&places, state, Side::Inside, &[(&names, Budget::NAMED)]);
        }
        let paths: Vec<_> = names.iter().flat_map(|name| claims(&places, &state.ledger, name)).collect();
        let was_private = !paths.is_empty() && may_write(call) && context.classifier.classify(call).private.is_some();
        state.claims.retain(|(id, _)| *id != call.id);
        state.claims.push_front((call.id.clone(), Claim { paths, was_private }));
        state.claims.truncate(MAX_WAITING_CALLS);
    }

    /// Takes what the call named and made as the session's, unless private data may have gone into it.
    pub fn after_unconfined(&self, context: &Context, call: &ToolCall) {
        let claim = {
            let claims = &mut self.state.lock().claims;
            claims.iter().position(|(id, _)| *id == call.id).and_then(|at| claims.remove(at))
        };
        let Some((_, claim)) = claim.filter(|(_, claim)| !claim.paths.is_empty() && may_write(call)) else { return };
        let findings = context.classifier.classify(call);
        if findings.route == Route::Proven {
            return;
        }
        self.change(context, &mut self.state(context), |ledger| {
            for path in &claim.paths {
                match path.symlink_metadata() {
                    Ok(_) if claim.was_private || findings.private.is_some() => ledger.disown(path),
                    Ok(found) => ledger.own(path, &found),
                    Err(_) => {}
                }
            }
        });
    }

    /// Takes a file that the host made for a call, such as its full output.
    pub fn adopt(&self, context: &Context, path: &Path) {
        let is_plain = Places::new(context).is_temp(path) && path.canonicalize().is_ok_and(|real| real == path);
        if let Some(found) = path.symlink_metadata().ok().filter(|found| is_plain && found.is_file()) {
            self.change(context, &mut self.state(context), |ledger| ledger.own(path, &found));
        }
    }

    /// Brings in what changed outside: all that the command names, and of the rest as much as is cheap.
    pub(crate) fn before_confined(&self, context: &Context, call: &ToolCall) {
        let state = &mut *self.state(context);
        state.claims.retain(|(id, _)| *id != call.id);
        let owned = state.ledger.owned();
        if !owned.is_empty() {
            let places = Places::new(context);
            let owned: Vec<_> = owned.iter().filter_map(|path| Name::new(&places, path)).collect();
            let (folders, files): (Vec<_>, Vec<_>) = owned.into_iter().partition(|name| name.plain().is_dir());
            let names = named(&places, call);
            let rounds = [(&*names, Budget::NAMED), (&*files, Budget::UNNAMED), (&*folders, Budget::UNNAMED)];
            self.carry(&places, state, Side::Outside, &rounds);
        }
    }

    /// Delivers the documents that a command left at the top of the folder, and removes the copies of what it removed.
    /// Gives the documents that found another's in the way.
    pub(crate) fn after_confined(&self, context: &Context, started: SystemTime) -> Vec<PathBuf> {
        let (places, state, root) = (Places::new(context), &mut *self.state(context), Path::new("/tmp"));
        let is_new = |found: &Metadata| {
            found.is_file()
                && found.mode() & 0o111 == 0
                && interlock_files::changed_at(found).is_some_and(|time| time + TICK > started)
        };
        let entries = state.store.iter().flat_map(|store| interlock_files::entries(&store.files()));
        let entries = entries.filter(|it| it.file_name().to_str().is_some_and(|name| places.is_document(root, name)));
        let paths: Vec<_> = entries
            .filter(|it| it.metadata().is_ok_and(|it| is_new(&it)))
            .map(|it| root.join(it.file_name()))
            .collect();
        let is_removed = |name: &Name| {
            let inside = state.store.as_ref().zip(name.plain().strip_prefix(&name.root).ok().map(Path::to_owned));
            inside.is_some_and(|(store, rest)| is_missing(&store.files().join(rest)))
        };
        let removed: Vec<_> =
            state.ledger.owned().iter().filter_map(|path| Name::new(&places, path)).filter(is_removed).collect();
        let names: Vec<_> = paths.iter().filter_map(|path| Name::new(&places, path)).collect();
        if !names.is_empty() || !removed.is_empty() {
            self.carry(&places, state, Side::Inside, &[(&names, Budget::NAMED), (&removed, Budget::NAMED)]);
        }
        names.iter().map(Name::plain).filter(|path| state.ledger.owner(path).is_none() && !is_missing(path)).collect()
    }

    fn state(&self, context: &Context) -> MutexGuard<'_, State> {
        let mut state = self.state.lock();
        if !std::mem::replace(&mut state.is_recalled, true) {
            state.ledger = self.session.as_ref().and_then(|name| Store::recall(context, name)).unwrap_or_default();
        }
        state
    }

    fn files(&self, context: &Context, state: &mut State) -> io::Result<PathBuf> {
        let store = state.store.take().map_or_else(|| Store::open(context, self.session.as_deref()), Ok)?;
        let store = state.store.insert(store);
        if !store.files().is_dir() {
            state.ledger.forget_inside();
            owner_only::create_folder(store.files())?;
            store.save(&state.ledger)?;
        }
        Ok(store.files())
    }

    fn carry(&self, places: &Places, state: &mut State, from: Side, rounds: &[(&[Name], Budget)]) {
        let Ok(files) = self.files(places.context, state) else { return };
        self.change(places.context, state, |ledger| {
            for &(names, budget) in rounds {
                let mut carrier = Carrier { places, ledger, from, budget };
                names.iter().for_each(|name| note_failure(carrier.carry(&files, name)));
            }
        });
    }

    /// Saves the ledger if `change` changes it.
    fn change(&self, context: &Context, state: &mut State, change: impl FnOnce(&mut Ledger)) {
        let before = state.ledger.clone();
        change(&mut state.ledger);
        if state.ledger != before {
            let opened = self.files(context, state);
            note_failure(opened.and_then(|_| state.store.iter().try_for_each(|store| store.save(&state.ledger))));
        }
    }
}

impl Drop for Temp {
    fn drop(&mut self) {
        let state = self.state.get_mut();
        note_failure(state.store.take().map_or(Ok(()), |store| store.close(&mut state.ledger)));
    }
}

/// A failure here leaves a file missing or a call reviewed, and lets nothing through.
fn note_failure(result: io::Result<()>) {
    if let Err(error) = result {
        tracing::warn!(%error, "the session's temp files are not up to date");
    }
}

fn may_write(call: &ToolCall) -> bool {
    use interlock_types::Effect::{Find, List, Read, Search};
    let only_looks = |effect| matches!(effect, &(Read(_) | Search(_) | Find(_) | List(_)));
    !call.changes_nothing && (call.effects.is_empty() || !call.effects.iter().all(only_looks))
}

fn is_missing(path: &Path) -> bool {
    path.symlink_metadata().is_err_and(|error| error.kind() == io::ErrorKind::NotFound)
}

/// What is the session's if it is there after a call that names this. Its own files count, since editors replace them.
fn claims(places: &Places, ledger: &Ledger, name: &Name) -> Vec<PathBuf> {
    let path = name.plain();
    if let Some(owner) = ledger.owner(&path) {
        return vec![owner.to_owned()];
    }
    if let Some(first) = path.ancestors().take_while(|above| is_missing(above)).last() {
        let is_direct = first.parent().is_some_and(|parent| parent.canonicalize().is_ok_and(|real| real == parent));
        return Vec::from_iter((is_direct && !places.is_reserved(first)).then(|| first.to_owned()));
    }
    let is_named = |owned: &PathBuf| {
        let below = owned.strip_prefix(&name.root).into_iter().flatten();
        owned.starts_with(&path) && name.parts.iter().zip(below).all(|(part, at)| part.matches(&at.to_string_lossy()))
    };
    ledger.owned().into_iter().filter(|owned| is_named(owned) && ledger.owner(owned).is_some()).collect()
}

/// Whether the host's own tools may use a path unreviewed: it is the session's, or new and in nobody's place.
fn is_free(places: &Places, state: &State, path: &Path) -> bool {
    let Some((root, rest)) = places.root_of(path).and_then(|root| Some((root, path.strip_prefix(root).ok()?))) else {
        return false;
    };
    let is_plain = |above: &Path| {
        let inside = state.store.as_ref().and_then(|store| store.files().join(above).symlink_metadata().ok());
        let outside = root.join(above);
        inside.is_none_or(|found| found.is_dir() || found.is_file())
            && outside.symlink_metadata().map_or_else(
                |_| is_missing(&outside),
                |found| found.is_dir() || (found.is_file() && found.nlink() == 1 && is_this_users(&found)),
            )
    };
    let is_new = || rest.iter().next().is_some_and(|top| is_missing(&root.join(top))) && !places.is_reserved(path);
    rest.iter().all(|part| part != "..")
        && places.is_temp(path)
        && rest.ancestors().filter(|above| !above.as_os_str().is_empty()).all(is_plain)
        && !places.context.classifier.is_private(path)
        && (state.ledger.owner(path).is_some() || is_new())
}

/// Whether all that `parts` match under `path` would be there in the sandbox too.
fn would_be_shown(places: &Places, ledger: &Ledger, path: &Path, parts: &[Part], budget: &mut Budget) -> bool {
    let Ok(found) = path.symlink_metadata() else { return true };
    let entries = || interlock_files::entries(path);
    match parts.split_first() {
        _ if !places.is_temp(path) => true,
        Some((part, rest)) if !part.is_glob() => would_be_shown(places, ledger, &path.join(&part.text), rest, budget),
        Some((part, rest)) => entries()
            .filter(|entry| part.matches(&entry.file_name().to_string_lossy()))
            .all(|entry| budget.spend(1, 0) && would_be_shown(places, ledger, &entry.path(), rest, budget)),
        None if ledger.owner(path).is_none() => false,
        None if found.is_dir() => {
            entries().all(|entry| budget.spend(1, 0) && would_be_shown(places, ledger, &entry.path(), &[], budget))
        }
        None => {
            ledger.is_as_agreed(path, Side::Outside, &found)
                || found.is_symlink()
                || (found.is_file() && found.nlink() == 1 && budget.spend(0, found.len()))
        }
    }
}
