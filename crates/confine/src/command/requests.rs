//! The gate's part while a command runs: it hears the wrapper, and has each request decided.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use interlock_types::text::{one_line, shorten};
use interlock_types::{Host, Right, RightRequest, Rights, Shell, ShellCommand};

use super::socket::Connection;
use super::wrapper::{Order, Outcome, Report};
use super::{DYING_TIME, Run};
use crate::error::off_runtime;
use crate::{Question, Refusal};

/// Past this, a command is going through files and not using them, and each would cost a review.
const MAX_FILES: usize = 32;

/// A request, and what came of it.
pub(crate) struct Asked {
    pub(crate) right: Right,
    /// Why not, if it was refused.
    pub(crate) refusal: Option<String>,
    pub(crate) waited: Duration,
}

impl Run {
    /// Returns only when nothing of the command can write any more, however it ends.
    pub(super) async fn follow(
        self: &Arc<Self>,
        wrapper: &mut Option<Connection>,
        order: Order,
        asked: &mut Vec<Asked>,
    ) -> Option<Outcome> {
        let mut running = None;
        let reports = async {
            let wrapper = wrapper.as_mut()?;
            wrapper.send(&Ok::<_, String>(order)).await.ok()?;
            loop {
                let question = match wrapper.receive().await? {
                    Report::Started(started) => {
                        running = Some(started);
                        continue;
                    }
                    Report::Ended(outcome) => return Some(*outcome),
                    question => question,
                };
                let answer = tokio::select! {
                    answer = self.answer(question, asked) => answer?,
                    // A wrapper says nothing while it waits, so this is its death.
                    _ = wrapper.receive::<Report>() => return None,
                };
                wrapper.send(&answer).await.ok()?;
            }
        };
        if let Some(outcome) = self.command.abort.run_until_cancelled(reports).await.flatten() {
            return Some(outcome);
        }
        *wrapper = None;
        match running {
            Some(running) => drop(off_runtime(move || running.end()).await),
            None => tokio::time::sleep(DYING_TIME).await,
        }
        None
    }

    async fn answer(self: &Arc<Self>, question: Report, asked: &mut Vec<Asked>) -> Option<bool> {
        let granted = asked.iter().filter(|it| it.refusal.is_none()).map(|it| it.right.clone());
        let holds: Rights = self.command.rights.iter().cloned().chain(granted).collect();
        let (right, reached_by) = match question {
            Report::Found(path) => return self.blocking(move |run| run.must_withhold(path)).await.ok(),
            Report::Opens(path) => (Right::Read(self.context.classifier.spell(&path)), None),
            Report::Connects { target, reached_by } => (target, reached_by),
            Report::Started(_) | Report::Ended(_) => return None,
        };
        let (started, is_private_address) = (Instant::now(), reached_by.is_some());
        let is_file = |right: &Right| matches!(right, Right::Read(_));
        let decided = if is_file(&right) && holds.contains(&right) {
            // The person saved it again.
            return Some(true);
        } else if is_file(&right) && asked.iter().filter(|it| is_file(&it.right)).count() >= MAX_FILES {
            Err(Refusal(format!("one command may open at most {MAX_FILES} private files.")))
        } else {
            let wanted = right.clone();
            let request = self.blocking(move |run| run.request(wanted, holds, reached_by)).await.ok()?;
            self.command.authority.decide(Question::Right { request, is_private_address }).await
        };
        let is_granted = decided.is_ok();
        asked.push(Asked { right, refusal: decided.err().map(|refusal| refusal.0), waited: started.elapsed() });
        Some(is_granted)
    }

    fn must_withhold(&self, path: PathBuf) -> bool {
        let (classifier, name) = (&self.context.classifier, self.context.classifier.spell(&path));
        let is_granted = |right: &Right| self.command.rights.contains(right) || classifier.is_ruled(right);
        let is_direct = self.command.git.as_ref().is_some_and(|work| work.is_direct);
        !is_direct
            && classifier.is_private(&path)
            && ![Right::Read(name.clone()), Right::Write(name)].iter().any(is_granted)
    }

    fn request(&self, right: Right, holds: Rights, reached_by: Option<String>) -> RightRequest {
        let command = self.command.call.shell_command().cloned().unwrap_or_else(|| ShellCommand::new(Shell::Bash, ""));
        let mut facts: Vec<_> =
            reached_by.map(|name| format!("the allowed name {name} leads to this address")).into_iter().collect();
        let listener = describe_listener(&self.context, &right);
        let is_open_ended = listener.as_ref().is_some_and(|(_, is_open_ended)| *is_open_ended);
        facts.extend(listener.map(|(fact, _)| fact));
        RightRequest { right, holds, command, facts, is_open_ended, accepted: None }
    }
}

/// For a port of this machine that is in use: a fact that names its listener, and whether that does whatever it is told.
pub fn describe_listener(context: &crate::Context, right: &Right) -> Option<(String, bool)> {
    let Right::Net(endpoint) = right else { return None };
    let port = endpoint.port.filter(|_| endpoint.host == Host::Local)?;
    let listener = interlock_broker::listener(port, &|name| context.workspace().variable(name).map(str::to_owned))?;
    let program = listener
        .program
        .map_or("another user's program".to_owned(), |name| format!("{:?}", shorten(&one_line(&name), 40)));
    let warning = if listener.is_open_ended {
        ", which does what it is told: reaching it is as much as leaving the sandbox"
    } else {
        ""
    };
    Some((format!("on port {port} listens {program}{warning}"), listener.is_open_ended))
}
