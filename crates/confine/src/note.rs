//! What the agent is told of the sandbox.

use interlock_types::text::listed;

use crate::command::Ending;
use crate::obstacles::obstacles;

/// For the agent's system prompt. They never vary, so that they cost no prompt cache.
pub const GUIDELINES: [&str; 2] = [
    "Ordinary bash commands run in a sandbox: they can change the project and /tmp, but have no network, can't see the \
     rest of home or any secret, and their background processes end with them.",
    "If a command needs more than that, make `# unconfined: REASON` its first line. It is then reviewed, and runs \
     outside the sandbox if allowed.",
];

const NEVER_STARTED: &str = "This command never started: Interlock was holding it until other calls had finished.";

/// The note after a command's output. An ordinary success or failure gets none.
pub(crate) fn after(ending: &Ending, command: &str, output: &str) -> Option<String> {
    let signs = ending.layout.iter().flat_map(|layout| obstacles(layout, command, output, ending.ended.as_ref()));
    let signs: Vec<_> = signs.collect();
    let changes = match ending.judged.as_ref().map(|judged| judged.changed.as_slice()) {
        None => "What it changed in the project stands.".to_owned(),
        Some([]) => "It changed none of the project's recorded files.".to_owned(),
        Some(changed) => format!("It had already changed {}.", listed(changed, 8)),
    };
    let hindered = (!signs.is_empty()).then(|| {
        format!(
            "Interlock ran this in a sandbox. {} {changes} To run it outside, after review, make `# unconfined: REASON` \
             its first line.",
            signs.join(" ")
        )
    });
    let refusal = ending.judged.as_ref().and_then(|judged| judged.refusal.clone());
    let waiting = ending.was_waiting.then(|| NEVER_STARTED.to_owned());
    let notes = ending.recovered.clone().into_iter().chain(waiting).chain(hindered).chain(refusal);
    let notes: Vec<_> = notes.map(|note| format!("[{note}]")).collect();
    (!notes.is_empty()).then(|| notes.join("\n"))
}
