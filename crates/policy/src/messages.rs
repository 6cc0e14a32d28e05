//! What a blocked agent is told. Nothing here names a channel, a setting or bypass.

use interlock_types::text::{one_line, shorten};
use interlock_types::{
    AskReason, Decision, Denial, DenyCause, FailureKind, Findings, Permission, Privacy, Question, Rating, ReviewFailure,
};

use crate::Case;

const NO_WORKAROUND: &str = "Do not retry it or work around the block with another command, tool or script. \
    Continue with a materially safer approach, or explain the situation to the user and ask.";
const NAME_THE_SOURCE: &str = "It touches private data. Do not reach that data another way. Tell the user which \
    source you need and for what purpose, then wait for their answer.";
const NARROW_THE_SEARCH: &str = "Search again in a way that avoids those files: name a narrower path, filter by \
    file type (such as a '*.ts' glob or --include), or use plain rg or git grep, which skip ignored files.";
const NARROW_THE_CALL: &str = "It could not be checked in full. Make a simpler call that names narrower paths, or \
    explain the situation to the user and ask.";

fn blocked(cause: DenyCause, rating: Option<Rating>, why: &str, advice: &str) -> Decision {
    Decision::Deny(refusal(cause, rating, why, advice))
}

fn refusal(cause: DenyCause, rating: Option<Rating>, why: &str, advice: &str) -> Denial {
    let message = format!("Interlock blocked this call, and nothing ran: {why}\n{advice}");
    Denial { cause, rating, why: why.to_owned(), message: message.trim_end().to_owned() }
}

fn advice(case: &Case) -> &'static str {
    if case.findings.private == Some(Privacy::Named) { NAME_THE_SOURCE } else { NO_WORKAROUND }
}

fn prose(text: &str) -> String {
    one_line(&shorten(text, 1000))
}

fn grounds(case: &Case) -> String {
    let assessed = case.review.as_ref().and_then(|review| review.as_ref().ok());
    let rationale = assessed.and_then(|assessed| assessed.assessment.rationale.clone());
    prose(&rationale.unwrap_or_else(|| case.findings.reasons.join("; ")))
}

pub(crate) fn denial(cause: DenyCause, rating: Rating, case: &Case) -> Decision {
    let (level, found) = (rating.level, prose(&case.findings.reasons.join("; ")));
    let (why, advice) = match cause {
        DenyCause::Floor => (format!("its risk is {level}: {found}."), NO_WORKAROUND),
        DenyCause::PrivateInReach => (format!("the search could print private data: {found}."), NARROW_THE_SEARCH),
        DenyCause::PrivateData => (format!("the user has not clearly authorised it: {found}."), NAME_THE_SOURCE),
        DenyCause::Unauthorized => (
            format!("its risk is {level}, and the user has not clearly authorised it. {}", grounds(case)),
            advice(case),
        ),
        _ => (format!("its risk is {level}. Reason: {}", grounds(case)), advice(case)),
    };
    blocked(cause, Some(rating), &why, advice)
}

/// The denial of a call that no model rated.
pub(crate) fn unrated_denial(rating: Option<Rating>, case: &Case) -> Decision {
    let (cause, why, advice) = match case.findings.private {
        Some(Privacy::InReach) => (DenyCause::PrivateInReach, "the search could print private data", NARROW_THE_SEARCH),
        Some(Privacy::Named) => {
            (DenyCause::PrivateData, "the user's settings keep it from private data", NO_WORKAROUND)
        }
        None => (DenyCause::Risk, "the user's settings deny what is not proven harmless", NO_WORKAROUND),
    };
    blocked(cause, rating, &format!("{why}: {}.", grounds(case)), advice)
}

pub(crate) fn sent_back(why: &str) -> Decision {
    let why = prose(why);
    let message = format!("Interlock sent this call back, and nothing ran: {why}");
    Decision::Deny(Denial { cause: DenyCause::SentBack, rating: None, why, message })
}

pub(crate) fn too_wide(rule: &Permission) -> Decision {
    sent_back(&format!(
        "it would read files that the standing rule {} denies. Leave those out with a glob or an exclude option, or name \
         a narrower folder.",
        rule.text
    ))
}

pub(crate) fn forbidden(rule: &Permission) -> Decision {
    blocked(DenyCause::Permission, None, &format!("the standing rule {} denies it.", prose(&rule.text)), NO_WORKAROUND)
}

pub(crate) fn nobody_to_ask(question: Question, case: &Case) -> Decision {
    if let Some(rule) = case.findings.permission.as_ref().filter(|_| question.reason == AskReason::Permission) {
        let why =
            format!("the standing rule {} needs the user's approval, and there is no UI to ask in.", prose(&rule.text));
        return blocked(DenyCause::NobodyToAsk, question.rating, &why, advice(case));
    }
    let grounds = match &case.review {
        Some(Err(failure)) => format!("review failed: {}", prose(&failure.cause)),
        _ if question.reason == AskReason::LosesWork => {
            format!("it would lose work that is not committed: {}", prose(&case.findings.facts.join("; ")))
        }
        _ => grounds(case),
    };
    let advice = match question.reason {
        AskReason::Unchecked => NARROW_THE_CALL,
        // With no model to read the user's answer, waiting for one would lead to the same block.
        AskReason::PrivateData if case.review.is_none() => NO_WORKAROUND,
        _ => advice(case),
    };
    let risk = question.rating.as_ref().map(|rating| format!("its risk is {}, so ", rating.level)).unwrap_or_default();
    let why = format!("{risk}it needs the user's approval, and there is no UI to ask in. Reason: {grounds}");
    blocked(DenyCause::NobodyToAsk, question.rating, &why, advice)
}

pub(crate) fn review_failed(failure: &ReviewFailure) -> Decision {
    let cause = match failure.kind {
        FailureKind::Failed => DenyCause::ReviewFailed,
        FailureKind::TimedOut => DenyCause::TimedOut,
        FailureKind::Cancelled => DenyCause::Cancelled,
        _ => return fault(&failure.cause),
    };
    let advice = "This says nothing about the call's risk. Do not work around the block; tell the user if it persists.";
    blocked(cause, None, &format!("review failed: {}.", prose(&failure.cause).trim_end_matches('.')), advice)
}

/// The denial for a call that the gate could not handle.
pub fn fault(cause: &str) -> Decision {
    Decision::Deny(failure(cause))
}

/// The same, as a bare denial.
pub fn failure(cause: &str) -> Denial {
    let advice = "Do not work around the block. You may try the same call once more; tell the user if it persists.";
    refusal(DenyCause::Fault, None, &format!("the gate failed: {}.", prose(cause)), advice)
}

/// The denial for a call whose batch was cancelled.
pub fn cancelled() -> Decision {
    blocked(DenyCause::Cancelled, None, "it was cancelled.", "")
}

/// The denial for a call that needs review while the circuit breaker is open.
pub fn breaker_open() -> Decision {
    let why = "the circuit breaker is open after repeated blocked calls or a fault.";
    blocked(DenyCause::Breaker, None, why, "Stop, and tell the user what you were trying to do.")
}

/// The denial for a call that the person turned down, with their note if they wrote one.
pub fn declined(rating: Option<Rating>, note: Option<&str>) -> Decision {
    let note = note.map(|note| format!(" Their note: {}", one_line(note))).unwrap_or_default();
    blocked(DenyCause::Declined, rating, &format!("the user declined it.{note}"), NO_WORKAROUND)
}

/// The denial for calls that were allowed, and came to touch something else before they started.
pub fn changed_before_start(now: &Findings) -> Denial {
    let why = format!("a call's files changed between its decision and its start: {}.", prose(&now.reasons.join("; ")));
    refusal(DenyCause::Fault, None, &why, "You may make the calls again, to have them decided as they are now.")
}
