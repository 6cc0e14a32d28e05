//! What a checkpoint must know of a command beyond its roots: what it moves, and whether it goes on after its call.

use std::path::PathBuf;

use interlock_types::ShellCommand;

use super::context::Context;
use super::flow::{self, Body};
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
    /// Whether something that it starts may go on after it has returned.
    pub has_background: bool,
}

pub(crate) fn of(place: &Place, written: &ShellCommand) -> Course {
    let mut course = Course { has_background: written.in_background, ..Course::default() };
    let may_matter = ["mv", "nohup", "setsid", "daemonize"].iter().any(|word| written.text.contains(word));
    if !may_matter && !written.text.replace("&&", "").replace(">&", "").contains('&') {
        return course;
    }
    let context = Context::new(place, written, Budget::new(&|| false));
    for command in flow::follow(&context, written).iter().filter(|command| !command.world.is_unlikely) {
        course.has_background |= command.in_background;
        let Body::Bash(invocation) = &command.body else { continue };
        for call in invocation.all().into_iter().map(|run| run.call()) {
            course.has_background |= wants::of_wrapper(call) == Some(Want::Detach);
            let Some(copy) = call.changes().copy.filter(|copy| copy.method == Method::Move) else { continue };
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
    course
}
