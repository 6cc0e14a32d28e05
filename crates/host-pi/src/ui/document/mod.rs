//! The approval prompt's content. Text from an agent, a model or a file enters it only with nothing invisible left.

mod change;
mod markdown;

use interlock_gate::Outcome;
use interlock_gate::confine::CHANGE_TOOL;
use interlock_types::text::{head, one_line, shorten, visible};
use interlock_types::{AskReason, Decision, Effect, Findings, Needs, RiskLevel, ToolCall, list_rights};
use serde_json::Value;

pub(crate) use self::markdown::to_markdown;
use crate::pipe::wire::{Block, Tone};

pub(crate) const TITLE: &str = "Approval Required";
const PREVIEW_CHARS: usize = 300;
const PREVIEW_LINES: usize = 8;
const DIFF_PREVIEW_CHARS: usize = 2_000;
const DIFF_PREVIEW_LINES: usize = 24;

/// A call in at most about `limit` characters, on one line.
pub(crate) fn headline(call: &ToolCall, limit: usize) -> String {
    let text = match (call.shell_command(), call.input.get("path").and_then(Value::as_str)) {
        (Some(command), _) => command.text.clone(),
        (None, Some(path)) => format!("{} {path}", call.tool),
        (None, None) => format!("{} {}", call.tool, call.input),
    };
    visible(&shorten(text.trim(), limit)).into_owned()
}

/// How a command would run, where there is a sandbox.
pub(crate) fn terms(call: &ToolCall, findings: &Findings) -> Option<String> {
    (findings.has_sandbox && call.shell_command().is_some()).then(|| match findings.confined_with() {
        Some(rights) if rights.is_empty() => "In the sandbox.".to_owned(),
        Some(rights) => format!("In the sandbox, with: {}.", one_line(&list_rights(rights))),
        None if findings.needs == Needs::Credentials => {
            "Outside the sandbox, with all your rights. Git's hooks run inside.".to_owned()
        }
        None => "Outside the sandbox, with all your rights.".to_owned(),
    })
}

/// Made off the runtime's thread, since a diff reads the file.
pub(crate) async fn document(outcome: &Outcome) -> Result<Vec<Block>, String> {
    let outcome = outcome.clone();
    tokio::task::spawn_blocking(move || blocks(&outcome)).await.map_err(|error| error.to_string())
}

fn blocks(outcome: &Outcome) -> Vec<Block> {
    let (call, rating) = (&outcome.call, outcome.decision.rating());
    // Nothing went wrong with a call that was never sent for review.
    let (unrated, unrated_tone) =
        if outcome.review.is_none() { ("not rated", Tone::Warning) } else { ("unknown", Tone::Error) };
    let tone = match rating.map(|rating| rating.level) {
        None => unrated_tone,
        Some(RiskLevel::VeryLow | RiskLevel::Low) => Tone::Plain,
        Some(RiskLevel::Medium | RiskLevel::High) => Tone::Warning,
        _ => Tone::Error,
    };
    let level = rating.map_or(unrated, |rating| rating.level.as_str());
    let mut blocks = vec![Block::Risk { text: format!("Risk: {level}"), tone }];
    if let Decision::Ask(question) = &outcome.decision
        && question.reason != AskReason::Risk
    {
        blocks.push(Block::Text { text: question.reason.explanation().to_owned() });
    }
    if call.tool == CHANGE_TOOL || call.request().is_some() {
        blocks.extend(of_confined_command(outcome));
        return blocks;
    }
    blocks
        .extend(outcome.findings.as_ref().and_then(|findings| terms(call, findings)).map(|text| Block::Text { text }));
    section(&mut blocks, "Review Information:", review_information(outcome).iter().map(|text| item(text)));

    let change = change::diff(outcome);
    section(
        &mut blocks,
        &format!("Operation (tool: {}):", one_line(&shorten(&call.tool, 80))),
        [operation(call, change.is_some())],
    );
    if let Some(findings) = &outcome.findings {
        let is_flagged =
            findings.private.is_some() || findings.changes_gate || findings.floor.is_some() || findings.unchecked;
        let reasons = findings.reasons.iter().filter(|_| is_flagged || call.shell_command().is_none());
        section(&mut blocks, "Facts:", reasons.chain(&findings.facts).map(|text| item(text)));
    }
    if let Some(assessed) = outcome.assessed() {
        let prose = |text: &Option<String>| text.as_deref().map(|text| Block::Text { text: one_line(text) });
        section(&mut blocks, "Operation Summary:", prose(&assessed.assessment.action_summary));
        section(&mut blocks, "Reason:", prose(&assessed.assessment.rationale));
    }
    // Last, so that however long it is, it pushes nothing else off the screen.
    section(&mut blocks, "Change:", change.map(|diff| code("diff", &diff, DIFF_PREVIEW_CHARS, DIFF_PREVIEW_LINES)));
    blocks
}

/// The command and what it wants come first, so that both fit on a small screen.
fn of_confined_command(outcome: &Outcome) -> Vec<Block> {
    let (call, mut blocks) = (&outcome.call, Vec::new());
    let text = |key: &str| call.input.get(key).and_then(Value::as_str).unwrap_or_default();
    let line = |text: String| Block::Text { text: visible(&text).into_owned() };
    if let Some(request) = call.request() {
        blocks.push(line(format!("This command waits in the sandbox for this right: {}", request.right)));
        blocks.push(code("bash", &request.command.text, PREVIEW_CHARS, 4));
        blocks.extend(
            (!request.holds.is_empty()).then(|| line(format!("It already has: {}", list_rights(&request.holds)))),
        );
    } else {
        let commands =
            call.input.get("made_by").and_then(Value::as_array).into_iter().flatten().filter_map(Value::as_str);
        let commands: Vec<_> = commands.map(|command| shorten(&one_line(command), 60).into_owned()).collect();
        blocks.push(line(format!("`{}` {} {}", commands.join("`, `"), text("change"), text("path"))));
        blocks.push(code("diff", text("diff"), DIFF_PREVIEW_CHARS, DIFF_PREVIEW_LINES));
    }
    let findings = outcome.findings.iter().filter(|_| call.request().is_some());
    section(
        &mut blocks,
        "Facts:",
        findings.flat_map(|it| it.reasons.iter().skip(1).chain(&it.facts)).map(|text| item(text)),
    );
    let rationale = outcome.assessed().and_then(|it| it.assessment.rationale.as_deref());
    section(&mut blocks, "Reason:", rationale.map(|text| line(one_line(text))));
    section(&mut blocks, "Review Information:", review_information(outcome).iter().map(|text| item(text)));
    blocks
}

/// What an undo would do, a line for each path, and the diff that it would take back.
pub(crate) fn undo_document(headline: &str, steps: &[String], diff: &str) -> Vec<Block> {
    let mut blocks = vec![Block::Text { text: headline.to_owned() }];
    section(&mut blocks, "Undoing it would:", steps.iter().map(|step| item(step)));
    let diff = (!diff.is_empty()).then(|| code("diff", diff, DIFF_PREVIEW_CHARS, DIFF_PREVIEW_LINES));
    section(&mut blocks, "What it changed:", diff);
    blocks
}

pub(crate) fn list_document(label: &str, lines: &[String]) -> Vec<Block> {
    let mut blocks = Vec::new();
    section(&mut blocks, label, lines.iter().map(|line| item(line)));
    blocks
}

fn section(blocks: &mut Vec<Block>, label: &str, content: impl IntoIterator<Item = Block>) {
    let mut content = content.into_iter().peekable();
    if content.peek().is_some() {
        blocks.push(Block::Label { text: label.to_owned() });
        blocks.extend(content);
    }
}

fn item(text: &str) -> Block {
    Block::Item { text: visible(text).into_owned() }
}

fn review_information(outcome: &Outcome) -> Vec<String> {
    let mut lines = Vec::new();
    match &outcome.review {
        Some(Ok(assessed)) => {
            lines.push(format!("Risk Assessor: {} ({})", assessed.model, assessed.rank));
            lines.push(format!("Instruction Alignment: {}", assessed.assessment.instruction_alignment));
        }
        Some(Err(failure)) if failure.details.is_empty() => lines.push(format!("Review failed: {}", failure.cause)),
        Some(Err(failure)) => lines.extend(failure.details.iter().map(|detail| format!("Review failed: {detail}"))),
        None => lines.push("Risk Assessor: Interlock's own check (no model)".to_owned()),
    }
    let standing = outcome.permission();
    lines.extend(standing.map(|rule| format!("Standing Rule: {} {}", rule.action, rule.text)));
    if let Some((rule, from)) = outcome.decision.rating().and_then(|rating| rating.lowered.as_ref()) {
        lines.push(format!("Session Rule: {} lowered this from {from}: {}", rule.id, rule.text));
    }
    lines
}

fn operation(call: &ToolCall, has_diff: bool) -> Block {
    let only_path = has_diff || matches!(call.effects.as_slice(), [Effect::Read(_) | Effect::List(_)]);
    let (language, text) = match (call.shell_command(), call.input.get("path").and_then(Value::as_str)) {
        (Some(command), _) => (command.shell.as_str(), command.text.clone()),
        (None, Some(path)) if only_path => ("text", visible(path).into_owned()),
        _ => ("json", format!("{:#}", call.input)),
    };
    code(language, &text, PREVIEW_CHARS, PREVIEW_LINES)
}

fn code(language: &str, text: &str, chars: usize, lines: usize) -> Block {
    let shown: Vec<_> =
        text.trim_end_matches('\n').split('\n').map(|line| visible(&line.replace('\t', "    ")).into_owned()).collect();
    let whole = shown.join("\n");
    let preview = head(&whole, chars).unwrap_or(&whole).split('\n').take(lines).collect::<Vec<_>>().join("\n");
    Block::Code { language: language.to_owned(), whole: (preview != whole).then_some(whole), preview }
}
