//! What a checkpoint must know of a command beyond its roots: what it moves, and whether it goes on after its call.

use std::path::PathBuf;

use interlock_types::ShellCommand;

use super::context::Context;
use super::expand::Value;
use super::flow::{self, Body, Redirect};
use super::programs::files::Method;
use super::programs::wants::{self, Want};
use crate::place::Place;
use crate::search::Budget;

const MOST_MOVES: usize = 1_000;

/// How a call will go, as far as its text shows.
#[derive(Debug, Default)]
pub struct Course {
    /// Each path that it moves, and where to. They are absolute, and a link at the end is not followed.
    pub moves: Vec<(PathBuf, PathBuf)>,
    /// What it reads outside the project and also removes, of which it may leave the only copy.
    pub sources: Vec<PathBuf>,
    /// The files that it names and changes, as far as they exist.
    pub overwritten: Vec<PathBuf>,
    /// Whether something that it starts may go on after it has returned.
    pub has_background: bool,
}

pub(crate) fn of(place: &Place, written: &ShellCommand) -> Course {
    let mut course = Course { has_background: written.in_background, ..Course::default() };
    let (context, mut read) = (Context::new(place, written, Budget::new(&|| false)), Vec::new());
    for command in flow::follow(&context, written).iter().filter(|command| !command.world.is_unlikely) {
        course.has_background |= command.in_background;
        let file = |word: &Value| context.locate(word.known()?, &command.world).filter(|it| it.real.exists());
        for redirect in &command.redirects {
            match redirect {
                Redirect::Write { file: word, .. } => course.overwritten.extend(file(&word.value).map(|it| it.real)),
                Redirect::Read { file: word, .. } => read.extend(file(&word.value).map(|it| it.real)),
                _ => {}
            }
        }
        let Body::Bash(invocation) = &command.body else { continue };
        for call in invocation.all().into_iter().map(|run| run.call()) {
            course.has_background |= wants::of_wrapper(call) == Some(Want::Detach);
            let (changes, real) = (call.changes(), |path: &&str| Some(file(&call.value_of(path))?.real));
            let changed = changes.deleted.iter().chain(&changes.replaced).chain(&changes.edited);
            course.overwritten.extend(changed.take(MOST_MOVES).filter_map(real));
            let named = call.texts().take(MOST_MOVES).filter(|text| text.starts_with(['/', '.']));
            let named = named.filter_map(|text| real(&text)).filter(|path| !place.contains(path));
            match changes.copy.as_ref().is_some_and(|it| it.removes_sources) || call.has("--remove-files") {
                true => course.sources.extend(named),
                false if changes.deleted.is_empty() => read.extend(named),
                false => course.sources.extend(named.filter(|path| read.iter().any(|it| it.starts_with(path)))),
            }
            let Some(copy) = changes.copy.filter(|copy| copy.method == Method::Move) else { continue };
            let entry = |path: &str| {
                let path = call.world.cwd.as_ref()?.real.join(path);
                Some(interlock_files::resolve(path.parent()?).join(path.file_name()?))
            };
            let into_folder = context.locate(copy.destination, call.world).is_some_and(|it| it.real.is_dir())
                || copy.destination.ends_with('/')
                || copy.sources.len() > 1;
            for source in copy.sources.iter().take(MOST_MOVES) {
                let (from, to) = (call.value_of(source), call.landing(&copy, source, into_folder));
                course.moves.extend(from.known().and_then(entry).zip(to.known().and_then(entry)));
            }
        }
    }
    course.overwritten.retain(|file| place.contains(file) && file.is_file());
    course
}
