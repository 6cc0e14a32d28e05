//! Runs one review: channel after channel, each with a deadline and up to three attempts.

use std::sync::Arc;
use std::time::Duration;

use interlock_types::model::{ModelClient, ModelError, Request, Usage};
use interlock_types::text::shorten;
use interlock_types::{Assessed, Assessment, FailureKind, ReviewFailure};
use tokio::time::Instant;

use crate::actor::Report;
use crate::reply::invalid;
use crate::{Brief, Channel, InvalidReply, mask};

const ATTEMPTS: u32 = 3;
const FIRST_BACKOFF: Duration = Duration::from_millis(200);
const TOOL_ROUNDS: usize = 4;
const TOOL_USES_A_ROUND: usize = 8;

pub(crate) async fn review(client: &dyn ModelClient, brief: Arc<Brief>, channels: &[Channel]) -> Report {
    let mut run = Run { client, brief, usage: Usage::default() };
    let mut failed: Vec<(Channel, String)> = Vec::new();
    let mut failure =
        ReviewFailure::new(FailureKind::Failed, "no reviewer model is set; set primaryModel in interlock.json");
    for channel in channels {
        let timeout = run.brief.settings.timeout;
        let deadline = Instant::now() + timeout;
        failure = match tokio::time::timeout_at(deadline, run.ask_channel(channel, deadline)).await {
            Ok(Ok(assessments)) => return Report { outcome: Ok(run.credit(assessments, channel)), failed },
            Ok(Err(error)) => ReviewFailure::new(FailureKind::Failed, shorten(&mask(&error.message), 300)),
            Err(_) => {
                let cause = format!("the reviewer timed out after {} s", timeout.as_secs_f64());
                ReviewFailure::new(FailureKind::TimedOut, cause)
            }
        };
        tracing::warn!(model = %channel.model, cause = ?failure.cause, "channel failed");
        failed.push((channel.clone(), failure.cause.clone()));
        if failure.kind == FailureKind::TimedOut {
            break;
        }
    }
    failure.details =
        failed.iter().map(|(channel, cause)| format!("{} ({}): {cause}", channel.model, channel.rank)).collect();
    for channel in channels {
        failure.cause = failure.cause.replace(&channel.model.to_string(), "the reviewer model");
    }
    Report { outcome: Err(failure), failed }
}

struct Run<'a> {
    client: &'a dyn ModelClient,
    brief: Arc<Brief>,
    usage: Usage,
}

enum Setback {
    Error(ModelError),
    Invalid(InvalidReply),
}

impl Run<'_> {
    async fn ask_channel(&mut self, channel: &Channel, deadline: Instant) -> Result<Vec<Assessment>, ModelError> {
        let window = self.client.context_window(&channel.model).await?;
        let mut request = self.brief.request(channel, window);
        let mut attempt = 1;
        loop {
            let error = match self.converse(&mut request).await {
                Ok(assessments) => return Ok(assessments),
                Err(Setback::Error(error)) => error,
                Err(Setback::Invalid(why)) => {
                    request.user = with_reminder(&request.user);
                    request.prefer_schema = true;
                    let mut error = ModelError::new(why.to_string());
                    error.retry = Some(true);
                    error
                }
            };
            let backoff = (FIRST_BACKOFF * 2u32.pow(attempt - 1)).mul_f64(1.0 + fastrand::f64() / 4.0);
            let wait = backoff.max(error.retry_after.unwrap_or_default());
            // Waiting out the deadline would make a time-out, which is final, of a failure that another channel can mend.
            if attempt == ATTEMPTS
                || !is_transient(&error)
                || wait >= deadline.saturating_duration_since(Instant::now())
            {
                return Err(error);
            }
            tracing::debug!(attempt, ?wait, "retrying");
            tokio::time::sleep(wait).await;
            attempt += 1;
        }
    }

    /// Tool rounds stay in `request`, so a retry neither repeats them nor gets four more.
    async fn converse(&mut self, request: &mut Request) -> Result<Vec<Assessment>, Setback> {
        loop {
            let reply = self.client.complete(request).await.map_err(Setback::Error)?;
            self.usage += reply.usage;
            if reply.tool_uses.is_empty() || reply.cut_off {
                return self.brief.read_reply(&reply).map_err(Setback::Invalid);
            }
            if request.tools.is_empty() || request.rounds.len() == TOOL_ROUNDS {
                return Err(Setback::Invalid(invalid("it called a tool when it had none left")));
            }
            let (brief, uses) = (self.brief.clone(), reply.tool_uses.clone());
            let is_last = request.rounds.len() + 1 == TOOL_ROUNDS;
            let outputs = tokio::task::spawn_blocking(move || {
                let output = |(index, tool): (usize, &interlock_types::model::ToolUse)| {
                    let text = match index {
                        ..TOOL_USES_A_ROUND => brief.run_tool(&tool.name, &tool.arguments),
                        _ => "Error: too many tool calls at once".to_owned(),
                    };
                    if is_last { text + "\nThat was your last tool round. Give your answer now." } else { text }
                };
                uses.iter().enumerate().map(output).collect()
            });
            let outputs =
                outputs.await.map_err(|_| Setback::Error(ModelError::permanent("a reviewer tool crashed")))?;
            request.rounds.push((reply, outputs));
        }
    }

    fn credit(&self, assessments: Vec<Assessment>, channel: &Channel) -> Vec<Assessed> {
        let count = assessments.len() as u64;
        // The first calls take the remainder, so that the shares add up.
        let share = |total: u64, index: u64| total / count + u64::from(index < total % count);
        let credited =
            assessments.into_iter().zip(&self.brief.subjects).zip(0..).map(|((assessment, subject), index)| {
                let mut assessed = Assessed::new(assessment, channel.model.clone());
                (assessed.rank, assessed.input_cut) = (channel.rank, subject.input_is_cut());
                assessed.usage.input = share(self.usage.input, index);
                assessed.usage.cached = share(self.usage.cached, index);
                assessed.usage.output = share(self.usage.output, index);
                assessed.usage.cost = self.usage.cost / count as f64;
                assessed
            });
        credited.collect()
    }
}

/// The calls must stay on the last line.
fn with_reminder(user: &str) -> String {
    const REMINDER: &str =
        "Your last reply was invalid. Reply with only the JSON object, with every field for each id.";
    match user.rsplit_once('\n') {
        Some((before, calls)) if !before.ends_with(REMINDER) => format!("{before}\n{REMINDER}\n{calls}"),
        _ => user.to_owned(),
    }
}

fn is_transient(error: &ModelError) -> bool {
    #[rustfmt::skip]
    const FINAL: &[&str] = &[
        "insufficient_quota", "quota exceeded", "current quota", "billing", "credit", "usage limit", "usage_limit",
        "out of budget", "payment", "unauthorized", "forbidden", "api key", "api_key", "authentication",
    ];
    #[rustfmt::skip]
    const TRANSIENT: &[&str] = &[
        "overload", "rate limit", "rate_limit", "too many requests", "server error", "server_error", "internal error",
        "unavailable", "bad gateway", "timeout", "timed out", "connect", "network", "socket", "stream", "terminated",
        "fetch failed", "econn", "other side closed", "ended", "try again", "retry", "json",
    ];
    let message = error.message.to_lowercase();
    let mentions = |words: &[&str]| words.iter().any(|word| message.contains(word));
    let leading_status = || message.get(..3)?.parse().ok().filter(|status| (400..600).contains(status));
    error.retry.unwrap_or_else(|| match error.status.filter(|status| *status >= 400).or_else(leading_status) {
        _ if mentions(FINAL) => false,
        Some(status) => matches!(status, 408 | 409 | 429 | 500..),
        None => mentions(TRANSIENT),
    })
}
