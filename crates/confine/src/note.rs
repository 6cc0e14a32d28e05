//! What the agent is told of the sandbox. All of it comes from what was observed.

use std::path::{Path, PathBuf};
use std::time::Duration;

use interlock_sandbox::{Barrier, Stopped};
use interlock_types::Right;
use interlock_types::text::{listed, one_line, shorten};

use crate::Context;
use crate::command::requests::Asked;
use crate::command::wrapper::Outcome;
use crate::terms::{Layout, PLACEHOLDER};

/// For the agent's system prompt. They never vary, so that they cost no prompt cache.
pub const GUIDELINES: [&str; 3] = [
    "Bash commands run in a sandbox: they can change the project and /tmp, can't see the rest of home, and their background \
     processes end with them. One that opens a private file such as .env, or connects to a host or a local port, waits while \
     that is decided. A note from Interlock says what was withheld.",
    "To ask in advance, or for a secret variable or another folder, make the first line like \
     `# needs: env DATABASE_URL, read ../lib, write ~/out, net example.com`.",
    "Only if that can't do, as for containers or sudo, make `# unconfined: REASON` the first line. The command is then \
     reviewed, and runs outside if allowed. Keep builds and tests in other calls than git push.",
];

pub(crate) const NEVER_STARTED: &str =
    "This command never started: Interlock was holding it until other calls had finished.";
/// A shorter wait trips no program's own time-out.
const NOTICEABLE: Duration = Duration::from_millis(500);
/// The C library and desktop libraries try these, and do without.
const OPTIONAL_SOCKETS: &[&str] =
    &["nscd", "systemd", "/dev/log", "dbus", "/bus", "sss", "avahi", "pulse", "X11", "wayland"];

const NOT_SETTINGS: &[&str] = &[".bash", ".zsh", "profile", "history", "hsts", "cache", "configstore", ".local/state"];

fn names(context: &Context, paths: &[PathBuf]) -> String {
    listed(&paths.iter().map(|path| shorten(&context.show(path), 120).into_owned()).collect::<Vec<_>>(), 4)
}

/// One sentence for each thing that was withheld. A success that met nothing gets none.
pub(crate) fn withheld(context: &Context, layout: &Layout, asked: &[Asked], outcome: Option<&Outcome>) -> Vec<String> {
    let mut notes = Vec::new();
    for Asked { right, refusal, .. } in asked {
        let effect =
            if matches!(right, Right::Read(_)) { "so it was ended there" } else { "so that connection failed" };
        notes.extend(refusal.as_ref().map(|why| format!("It was refused the right to {right}, {effect}: {why}")));
    }
    let Some(Outcome { ended, spoken_to, faults, .. }) = outcome else { return notes };
    let has_failed = ended.code != 0;
    let is_late = |it: &&Asked| {
        let was_used =
            !matches!(it.right, Right::Net(_)) || spoken_to.contains(&it.right) || faults.contains_key(&it.right);
        it.refusal.is_none() && it.waited > NOTICEABLE && (has_failed || !was_used)
    };
    if asked.iter().any(|it| is_late(&it)) {
        notes.push(format!(
            "It was frozen while a request was decided, and may have given up meanwhile. To spare it that wait, start with \
             `# needs: {}`.",
            asked.iter().filter(is_late).map(|it| one_line(&it.right.to_string())).collect::<Vec<_>>().join(", ")
        ));
    }
    notes.extend(
        faults.iter().take(4).map(|(right, why)| format!("Its connection ({right}) failed: {}.", one_line(why))),
    );
    match &ended.stopped {
        Some(Stopped::Exposed(path)) => {
            notes.push(format!(
                "It was ended, since {} was saved meanwhile and could not be withheld. Run it again.",
                context.show(path)
            ));
        }
        Some(Stopped::Refused(_)) => return notes,
        _ => {}
    }
    notes.extend(obstacles(context, outcome, has_failed));
    if !ended.left_running.is_empty() {
        let mut left: Vec<_> =
            ended.left_running.iter().map(|name| shorten(&one_line(name), 40).into_owned()).collect();
        left.dedup();
        notes.push(format!("Ended with the command, since nothing outlives it in the sandbox: {}.", listed(&left, 3)));
    }
    if has_failed {
        if !layout.withheld_variables.is_empty() {
            notes.push(format!("It had placeholders for {}.", listed(&layout.withheld_variables, 12)));
        }
        let has_connected = !spoken_to.is_empty() || !faults.is_empty();
        if has_connected && !layout.without_logins.is_empty() {
            notes.push(format!("Logins were left out of {}.", names(context, &layout.without_logins)));
        }
        notes.push("If it lacked something, ask in a first line: `# needs: read PATH, write PATH, env NAME`, or else `# unconfined: REASON`.".to_owned());
    }
    notes
}

/// Whether a file in home is a program, or the settings of one that is no shell.
fn may_steer(path: &Path, in_home: &Path) -> bool {
    let name = in_home.to_string_lossy();
    let is_settings = in_home.strip_prefix(".config").map_or(in_home.iter().count() == 1, |it| it.iter().count() <= 2);
    let is_noise = NOT_SETTINGS.iter().any(|part| name.contains(part));
    #[cfg(unix)]
    let is_program = path.metadata().is_ok_and(|it| std::os::unix::fs::MetadataExt::mode(&it) & 0o100 != 0);
    #[cfg(not(unix))]
    let is_program = false;
    path.is_file() && (is_settings || is_program) && !is_noise
}

/// Programs look for much that they can do without. After a success, only what may be the person's own data is named.
fn obstacles(context: &Context, outcome: Option<&Outcome>, has_failed: bool) -> Vec<String> {
    let (home, classifier) = (interlock_files::resolve(context.workspace().home.as_std_path()), &context.classifier);
    let is_hidden =
        |path: &Path| path.iter().any(|name| name.as_encoded_bytes().starts_with(b".") || name == "__pycache__");
    let is_cache = |path: &Path| path.iter().any(|name| name == "jiti" || name.to_string_lossy().contains("cache"));
    let beside = classifier.project().and_then(Path::parent).filter(|above| above.parent().is_some());
    let is_persons = |path: &Path| {
        let mut places = [home.as_path()]
            .into_iter()
            .chain(beside)
            .chain(["/mnt", "/media", "/srv", "/data", "/tmp"].map(Path::new));
        places.find_map(|place| path.strip_prefix(place).ok()).is_some_and(|rest| !is_hidden(rest) && !is_cache(rest))
    };
    let is_work = |path: &Path| classifier.is_in_project(path) && !path.iter().any(|name| name == ".git");
    let matters = |kind: Barrier, path: &Path| match kind {
        Barrier::Socket => !OPTIONAL_SOCKETS.iter().any(|part| path.to_string_lossy().contains(part)),
        Barrier::Withheld => has_failed || is_work(path) || is_persons(path),
        // A stand-in for git's folder has the real one's objects elsewhere.
        Barrier::Hidden if path.iter().any(|name| name == ".git") => false,
        Barrier::Hidden => {
            let steers = path
                .strip_prefix(&home)
                .is_ok_and(|inner| has_failed || may_steer(path, inner) && !classifier.is_private(path));
            is_persons(path) || steers || classifier.project().is_some_and(|root| path.starts_with(root))
        }
        Barrier::ReadOnly => {
            !path.iter().any(|name| name == "__pycache__") && (has_failed || is_persons(path) || is_work(path))
        }
    };
    let kinds = [
        (Barrier::Withheld, "Private, so it could not read"),
        (Barrier::Hidden, "Outside the sandbox, so it did not find"),
        (Barrier::ReadOnly, "Read-only in the sandbox, so it could not change"),
        (Barrier::Socket, "Sockets of other programs, which it could not reach"),
    ];
    let met = outcome.iter().flat_map(|outcome| &outcome.ended.obstacles).filter(|it| matters(it.kind, &it.path));
    let sentence = |(kind, start): (Barrier, &str)| {
        let real = |path: &PathBuf| {
            let real = (kind == Barrier::Hidden).then(|| interlock_files::resolve(path));
            real.filter(|real| !classifier.is_in_project(real)).unwrap_or_else(|| path.clone())
        };
        let mut paths: Vec<_> = met.clone().filter(|it| it.kind == kind).map(|it| real(&it.path)).collect();
        paths.sort_by_cached_key(|path| (!is_persons(path), path.clone()));
        paths.dedup();
        (!paths.is_empty()).then(|| format!("{start}: {}.", names(context, &paths)))
    };
    kinds.into_iter().filter_map(sentence).collect()
}

/// For text that a command printed or saved.
pub(crate) fn placeholders_in<'a>(texts: impl Iterator<Item = &'a str>) -> Option<String> {
    let name =
        |rest: &str| rest.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').take(80).collect::<String>();
    let names: std::collections::BTreeSet<_> =
        texts.flat_map(|text| text.split(PLACEHOLDER).skip(1)).map(name).collect();
    let names: Vec<_> = names.into_iter().filter(|name| !name.is_empty()).collect();
    let first = names.first()?;
    Some(format!(
        "It wrote a placeholder for {}, whose value is withheld. To ask for it, start with `# needs: env {first}`.",
        listed(&names, 12)
    ))
}

/// The sentences as one note.
pub(crate) fn join(sentences: &[String]) -> Option<String> {
    (!sentences.is_empty()).then(|| format!("[Interlock ran this in a sandbox. {}]", sentences.join(" ")))
}
