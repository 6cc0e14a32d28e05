//! The paths that a command names. It guesses freely, since a wrong guess only costs a checkpoint.

use interlock_types::ShellCommand;

use super::context::Context;
use super::expand::Arg;
use super::flow::{self, Body, Command, Redirect};
use super::programs::git::git_subcommand;
use crate::changed_roots::Named;
use crate::place::Place;
use crate::search::Budget;

pub(crate) fn add(place: &Place, written: &ShellCommand, named: &mut Named<'_>) {
    let context = Context::new(place, written, Budget::new(&|| false));
    flow::follow(&context, written).iter().for_each(|command| add_command(&context, command, named));
}

fn add_command(context: &Context<'_>, command: &Command, named: &mut Named<'_>) {
    let folder = command.world.cwd.as_ref().map_or(&context.place.cwd, |cwd| &cwd.real);
    named.add_folder(folder);
    let files = command.redirects.iter().filter_map(|redirect| match redirect {
        Redirect::Write { file, .. } => Some(file),
        _ => None,
    });
    files.chain(&command.assignments).for_each(|word| named.add_text(word.text(), folder));
    let (Body::Bash(invocation) | Body::PowerShell(invocation)) = &command.body else { return };
    for run in invocation.all() {
        let call = run.call();
        let (folders, _, git_words) = if call.name == "git" { git_subcommand(call.args) } else { Default::default() };
        let world = context.enter(&folders, call.world);
        let inner = world.cwd.as_ref().map_or(folder, |cwd| &cwd.real);
        named.add_folder(inner);
        let input = call.input.data.value.as_deref().map(|value| value.text());
        for text in call.texts().chain([call.program.text()]).chain(input) {
            named.add_text(text, inner);
        }
        if git_words.first().is_some_and(|word| word.text() == "worktree") {
            git_words.iter().skip(2).map(Arg::text).for_each(|name| named.add_ending(name));
        }
        run.windows_commands.iter().for_each(|inner| add_command(context, inner, named));
    }
}
