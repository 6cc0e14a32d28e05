//! The footer and the one-line notices. None of this reaches the agent.

use interlock_gate::{Notice, Outcome};
use interlock_types::text::{one_line, shorten};
use interlock_types::{Basis, Decision, DenyCause, RiskLevel};
use parking_lot::Mutex;

use crate::pipe::link::Link;
use crate::pipe::wire::{FromGate, Level};
use crate::ui::document::{headline, terms};

/// The most notices that stay on screen together.
const STACKED_NOTICES: usize = 16;
const REVIEW_FAILED: &str =
    "\n  /interlock shows each reviewer's state. To be asked when review fails, set \"onReviewFailure\": \"ask\".";

pub(crate) struct Screen {
    pub(super) link: Link,
    pub(crate) is_tui: bool,
    has_ui: bool,
    shown: Mutex<Shown>,
}

#[derive(Default)]
struct Shown {
    reviewing: usize,
    proven: u64,
    confined: u64,
    reviewed: u64,
    blocked: u64,
    footer: Option<String>,
    stacked: Vec<String>,
    breaker_announced: bool,
    /// With nobody watching, the run's blocked calls, to list at its end.
    unseen: Vec<String>,
}

impl Screen {
    pub(crate) fn new(link: Link, is_tui: bool, has_ui: bool) -> Self {
        Self { link, is_tui, has_ui, shown: Mutex::default() }
    }

    pub(crate) fn notify(&self, level: Level, text: &str) {
        self.shown.lock().stacked.clear();
        self.link.send(FromGate::Notify { text: text.to_owned(), level });
    }

    /// Pi's TUI replaces an info line with the next, so those of one message are sent together.
    pub(crate) fn stack(&self, line: String) {
        let stacked = &mut self.shown.lock().stacked;
        stacked.push(line);
        stacked.drain(..stacked.len().saturating_sub(if self.is_tui { STACKED_NOTICES } else { 1 }));
        self.link.send(FromGate::Notify { text: stacked.join("\n"), level: Level::Info });
    }

    pub(crate) fn start_message(&self) {
        self.shown.lock().stacked.clear();
    }

    pub(crate) fn end_run(&self) {
        let unseen = {
            let shown = &mut *self.shown.lock();
            shown.breaker_announced = false;
            std::mem::take(&mut shown.unseen)
        };
        if !unseen.is_empty() {
            self.notify(Level::Warning, &format!("Interlock blocked these calls:\n  {}", unseen.join("\n  ")));
        }
    }

    pub(crate) fn show_notice(&self, notice: Notice) {
        if let Notice::Reviewing(count) = notice {
            self.update_footer(|shown| shown.reviewing = count);
        } else if let Notice::WorkLost(line) | Notice::PutBack(line) = notice {
            self.notify(Level::Warning, &format!("Interlock: {}", line.replace("`interlock undo", "`/interlock undo")));
        } else if let Notice::Remark(line) = notice {
            self.stack(format!("Interlock: {}", line.replace("`interlock ", "`/interlock ")));
        } else if let Some(warning) = notice.warning() {
            self.notify(Level::Warning, &format!("Interlock: {warning}"));
        }
    }

    pub(crate) fn show_outcome(&self, outcome: &Outcome) {
        self.update_footer(|shown| {
            let basis = if let Decision::Allow(grant) = &outcome.decision { Some(grant.basis) } else { None };
            shown.proven += u64::from(matches!(basis, Some(Basis::Proof | Basis::Trust)));
            shown.confined +=
                u64::from(matches!(&outcome.decision, Decision::Allow(grant) if grant.rights().is_some()));
            shown.reviewed += u64::from(outcome.assessed().is_some());
            shown.blocked += u64::from(basis.is_none() && !is_cancelled(outcome));
        });
        if let Some(Err(failure)) = outcome.review.as_ref().filter(|_| !is_cancelled(outcome)) {
            let causes = if failure.details.is_empty() { failure.cause.clone() } else { failure.details.join("; ") };
            let remedy = match outcome.decision {
                Decision::Deny(_) if self.has_ui && !is_declined(outcome) => REVIEW_FAILED,
                _ => "",
            };
            self.stack(format!("Interlock: review failed: {}{remedy}", one_line(&causes)));
        }
        if let Some(line) = notice(outcome) {
            let way = way_through(outcome).filter(|_| self.is_tui).map(|way| format!("\n  {way}"));
            self.stack(line + &way.unwrap_or_default());
        }
        if let (Decision::Deny(denial), false) = (&outcome.decision, self.has_ui || is_cancelled(outcome)) {
            let why = denial.message.lines().next().and_then(|line| line.split_once(": ")).map_or("", |(_, why)| why);
            self.shown.lock().unseen.push(
                interlock_gate::mask(&format!("{}: {}", headline(&outcome.call, 100), shorten(why, 200))).into_owned(),
            );
        }
        if outcome.abort_run && !std::mem::replace(&mut self.shown.lock().breaker_announced, true) {
            let next = if self.has_ui { " Send a message to go on." } else { "" };
            self.notify(Level::Warning, &format!("Interlock: the circuit breaker opened and stopped the run.{next}"));
        }
    }

    fn update_footer(&self, change: impl FnOnce(&mut Shown)) {
        let shown = &mut *self.shown.lock();
        change(shown);
        let counts = [
            (shown.proven, "proven"),
            (shown.confined, "confined"),
            (shown.reviewed, "reviewed"),
            (shown.blocked, "blocked"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0).map(|(count, what)| format!("{count} {what}"));
        let reviewing = (shown.reviewing > 0).then(|| format!("reviewing {}…", shown.reviewing));
        let parts: Vec<_> = reviewing.into_iter().chain(counts).collect();
        let footer = (!parts.is_empty()).then(|| format!("interlock: {}", parts.join(" · ")));
        if footer != shown.footer {
            shown.footer = footer.clone();
            self.link.send(FromGate::Status { text: footer });
        }
    }
}

fn is_cancelled(outcome: &Outcome) -> bool {
    matches!(&outcome.decision, Decision::Deny(denial) if denial.cause == DenyCause::Cancelled)
}

fn is_declined(outcome: &Outcome) -> bool {
    matches!(&outcome.decision, Decision::Deny(denial) if denial.cause == DenyCause::Declined)
}

/// How the person can let a blocked call through.
fn way_through(outcome: &Outcome) -> Option<&'static str> {
    let Decision::Deny(denial) = &outcome.decision else { return None };
    Some(match denial.cause {
        DenyCause::Declined | DenyCause::Cancelled | DenyCause::Breaker | DenyCause::Fault | DenyCause::SentBack => {
            return None;
        }
        DenyCause::Permission => "/interlock permissions shows the rule.",
        _ if denial.rating.as_ref().is_some_and(|rating| rating.level == RiskLevel::Critical) => {
            "An agent can never run this. If you mean it, run it yourself."
        }
        _ => "To let it through: /interlock allow-once",
    })
}

/// One line for each call that a model reviewed, that was blocked, or that the person passed.
fn notice(outcome: &Outcome) -> Option<String> {
    let rating = outcome.decision.rating();
    let verb = match &outcome.decision {
        Decision::Allow(grant) if grant.basis == Basis::Person => "approved by you",
        Decision::Deny(denial) if denial.cause == DenyCause::Permission => "blocked by a standing rule",
        Decision::Deny(_) if way_through(outcome).is_some() => "blocked",
        _ if outcome.assessed().is_none() || is_cancelled(outcome) => return None,
        Decision::Allow(_) => "allowed",
        Decision::Deny(denial) if denial.cause == DenyCause::Declined => "declined by you",
        _ => "blocked",
    };
    let risk = rating.map(|rating| match &rating.lowered {
        Some((rule, from)) => format!(" ({from} → {} by rule {}: {})", rating.level, rule.id, shorten(&rule.text, 60)),
        None => format!(" ({})", rating.level),
    });
    let terms = outcome
        .findings
        .as_ref()
        .filter(|_| matches!(outcome.decision, Decision::Allow(_)))
        .and_then(|it| terms(&outcome.call, it));
    let terms = terms.map(|terms| format!("\n  {}", shorten(&terms, 150))).unwrap_or_default();
    Some(format!("Interlock {verb}{}: {}{terms}", risk.unwrap_or_default(), headline(&outcome.call, 48)))
}
