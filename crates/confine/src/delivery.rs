//! Brings what a command saved in its own home to the person's, so that no write only looks saved.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use interlock_checkpoint::{Guarded, Kind, text_diff};
use interlock_files::resolve;
use interlock_sandbox::{Leftover, Terms};
use interlock_types::text::listed;

use crate::error::off_runtime;
use crate::{Authority, Context, Question};

const MAX_FILES: usize = 200;
const SHOWN_BYTES: u64 = 1_000;
/// Under home, what tools keep for themselves.
const TOOLS_OWN: &str = ".npm .yarn .bun .deno .pnpm-store .pnpm-state .node-gyp .cargo .rustup .gradle .m2 .java .nuget .dotnet .conda \
    .matplotlib .ipython .pki .mozilla .android .kotlin .bundle .gem .pub-cache .dart-tool go/pkg .local/share/pnpm \
    .local/state/pnpm .local/state/gh .local/state/mise .local/share/uv .local/share/virtualenv .local/share/pki \
    .config/configstore .config/go .config/pnpm .config/yarn .config/matplotlib .config/chromium .config/google-chrome \
    .config/Cypress .config/pulse";

fn is_cache_or_log(name: &Path) -> bool {
    let text = name.to_string_lossy().to_lowercase();
    let is_hidden = text.starts_with('.');
    TOOLS_OWN.split_whitespace().any(|own| name.starts_with(own))
        || (is_hidden
            && ["cache", "telemetry", "/log", ".log", "history", "hst"].iter().any(|mark| text.contains(mark)))
}

#[derive(Default)]
struct Sorted {
    /// Each path with its copy.
    granted: Vec<(PathBuf, PathBuf)>,
    to_review: Vec<(PathBuf, PathBuf)>,
    changes: Vec<Guarded>,
    held_back: Vec<PathBuf>,
}

/// Whether a file there could be run, or obeyed, with nobody asking for it.
fn is_plain(context: &Context, home: &Path, real: &Path) -> bool {
    let Ok(name) = real.strip_prefix(home) else { return false };
    let mut searched = std::env::split_paths(context.workspace().variable("PATH").unwrap_or_default());
    name.to_str().is_some()
        && !name.iter().any(|part| part.as_encoded_bytes().starts_with(b"."))
        && !name.starts_with("bin")
        && !searched.any(|folder| folder.is_absolute() && real.parent() == Some(&resolve(&folder)))
        && !context.classifier.is_sensitive_by_name(home, name, false)
}

fn sort(context: &Context, terms: &Terms, leftovers: &[Leftover]) -> Sorted {
    let (home, mut sorted) = (resolve(context.workspace().home.as_std_path()), Sorted::default());
    for Leftover { path, copy } in leftovers {
        let (real, is_granted) = (resolve(path), terms.kept.iter().any(|kept| path.starts_with(kept)));
        let copy = copy.as_ref().map(|name| terms.own_folder.join(name)).filter(|_| real.symlink_metadata().is_err());
        match copy {
            Some(copy) if is_granted && real == *path => sorted.granted.push((real, copy)),
            _ if !is_granted && path.strip_prefix(&home).ok().is_none_or(is_cache_or_log) => {}
            Some(copy) if sorted.changes.len() < MAX_FILES && is_plain(context, &home, &real) => {
                let mut start = Vec::new();
                let size = File::open(&copy)
                    .and_then(|file| file.try_clone()?.take(SHOWN_BYTES).read_to_end(&mut start).and(file.metadata()));
                let diff = text_diff(Path::new(&context.show(&real)), b"", &start).unwrap_or_default();
                let diff = format!("a new file of {} bytes, which starts:\n{diff}", size.map_or(0, |it| it.len()));
                let diff = (!context.classifier.is_private(&real)).then_some(diff);
                sorted.changes.push(Guarded {
                    path: real.clone(),
                    kind: Kind::Added,
                    diff,
                    is_unjudgeable: false,
                    is_contested: false,
                });
                sorted.to_review.push((real, copy));
            }
            _ => sorted.held_back.push(path.clone()),
        }
    }
    sorted
}

fn place(real: &Path, copy: &Path) -> io::Result<()> {
    let folder = real.with_file_name("");
    fs::create_dir_all(&folder)?;
    let draft = tempfile::NamedTempFile::new_in(&folder)?;
    fs::copy(copy, draft.path())?;
    Ok(draft.persist_noclobber(real).map(drop)?)
}

/// Gives a sentence for the agent about each kind of file that was not delivered.
pub(crate) async fn deliver(
    context: &Arc<Context>,
    authority: &dyn Authority,
    terms: Terms,
    leftovers: Vec<Leftover>,
) -> Vec<String> {
    let names = |paths: &[PathBuf]| listed(&paths.iter().map(|path| context.show(path)).collect::<Vec<_>>(), 5);
    let (for_sorting, all) = (context.clone(), leftovers.iter().map(|it| it.path.clone()).collect());
    let sorted = off_runtime(move || sort(&for_sorting, &terms, &leftovers)).await;
    let Sorted { mut granted, to_review, changes, mut held_back } =
        sorted.unwrap_or_else(|_| Sorted { held_back: all, ..Sorted::default() });
    let mut notes = Vec::new();
    if !changes.is_empty() {
        match authority.decide(Question::Delivery(&changes)).await {
            Ok(()) => granted.extend(to_review),
            Err(refusal) => {
                let paths: Vec<_> = changes.into_iter().map(|it| it.path).collect();
                notes.push(format!("NOT saved: {}. That write was refused: {}", names(&paths), refusal.0));
            }
        }
    }
    let paths: Vec<_> = granted.iter().map(|(real, _)| real.clone()).collect();
    let failed =
        move || granted.into_iter().filter(|(real, copy)| place(real, copy).is_err()).map(|(real, _)| real).collect();
    held_back.extend(off_runtime(failed).await.unwrap_or(paths));
    if let Some(first) = held_back.first() {
        let shared = first.ancestors().find(|above| held_back.iter().all(|path| path.starts_with(above)));
        let first = shared.filter(|folder| !folder.exists()).unwrap_or(first);
        notes.push(format!(
            "NOT saved: {}. It wrote to a home of its own, from which only new, plain files are delivered. To write there, start \
             with `# needs: write {}`.",
            names(&held_back),
            context.show(first)
        ));
    }
    notes
}
