//! `interlock replay`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use interlock_gate::{Asking, Gate, Situation, Verdict};
use interlock_host_pi::PiTools;
use interlock_types::text::{shorten, visible};
use interlock_types::{Entry, Origin, Route, ToolCall, Workspace};
use serde_json::{Value, json};

use crate::input::{print, read_text};
use crate::start::start_gate;

/// Show what the gate would do with a recorded Pi or Claude Code session. Nothing is run or logged
#[derive(clap::Args)]
#[command(after_help = "Calls are judged against your files as they are now.

Examples:
  interlock replay ~/.pi/agent/sessions/PROJECT/SESSION.jsonl
  interlock replay --model openai/gpt-5-mini ~/.claude/projects/PROJECT/SESSION.jsonl")]
pub(crate) struct Arguments {
    /// The session's JSON-lines file
    file: PathBuf,
    /// Also ask this model about the calls that need review. The conversation is sent to it
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<interlock_types::model::ModelId>,
    /// The folder that the agent worked in [default: the one that the file names]
    #[arg(long, value_name = "DIR")]
    cwd: Option<PathBuf>,
    /// Print one JSON line for each call
    #[arg(long)]
    json: bool,
}

fn read(arguments: &Arguments) -> Result<(Workspace, Vec<Entry>)> {
    let text = read_text(&arguments.file)?;
    let lines: Vec<_> = text
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(|line| serde_json::from_slice::<Value>(&interlock_types::text::well_formed_json(line.as_bytes())).ok())
        .collect();
    let has_type = |kinds: &[&str]| {
        lines.iter().flatten().any(|line| kinds.iter().any(|kind| line.get("type") == Some(&json!(kind))))
    };
    let named = lines.iter().flatten().find_map(|line| line.get("cwd")?.as_str()).map(PathBuf::from);
    let mut workspace = interlock_gate::process_workspace(arguments.cwd.as_deref().or(named.as_deref()))?;
    PiTools::protect(&mut workspace);
    let entries = match () {
        () if has_type(&["user", "assistant"]) => interlock_host_hook::claude_code_entries(&text, &workspace),
        () if has_type(&["session", "message"]) => interlock_host_pi::session_entries(&text, &PiTools::new(&workspace)),
        () => bail!("{} is neither a Pi nor a Claude Code session in JSON lines", arguments.file.display()),
    };
    if let Some(index) = lines.iter().position(Option::is_none) {
        eprintln!("warning: skipped lines that are not JSON, the first of them entry {}", index + 1);
    }
    if !workspace.cwd.is_dir() {
        eprintln!(
            "warning: {} does not exist here, so fewer commands can be proven; see --cwd",
            visible(workspace.cwd.as_str())
        );
    }
    ensure!(entries.iter().any(|entry| matches!(entry, Entry::Call(_))), "the session holds no tool calls");
    Ok((workspace, entries))
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let (workspace, entries) = read(&arguments)?;
    let gate = start_gate(workspace, None, arguments.model.as_ref()).await?;
    let (mut totals, mut requests) = (BTreeMap::<String, usize>::new(), 0);
    for group in entries.chunk_by(|one, next| matches!((one, next), (Entry::Call(_), Entry::Call(_)))) {
        let calls: Vec<_> = group
            .iter()
            .filter_map(|entry| if let Entry::Call(call) = entry { Some(call.clone()) } else { None })
            .collect();
        let rows = judge(&gate, &calls, arguments.model.is_some()).await;
        requests += rows.iter().filter(|row| row.needs_model).count().div_ceil(interlock_gate::MAX_CALLS);
        for (call, row) in calls.iter().zip(rows) {
            print(if arguments.json { interlock_types::text::json_line(row.json(call)) } else { row.line(call) })?;
            *totals.entry(row.decision).or_default() += 1;
        }
        group.iter().cloned().for_each(|entry| {
            // A saved session does not prove who typed a message. A running gate would have known, so assume the person.
            gate.record(if let Entry::Message(Origin::Unverified, text) = entry {
                Entry::Message(Origin::User, text)
            } else {
                entry
            });
        });
    }
    if !arguments.json {
        let counts: Vec<_> = totals.iter().map(|(decision, count)| format!("{count} {decision}")).collect();
        print(format_args!(
            "\n{} calls: {}. Reviewer requests: {requests}.",
            totals.values().sum::<usize>(),
            counts.join(", ")
        ))
        .context("could not print")?;
    }
    Ok(())
}

struct Row {
    /// `review` when only a model could say.
    decision: String,
    why: String,
    needs_model: bool,
}

async fn judge(gate: &Gate, calls: &[ToolCall], with_model: bool) -> Vec<Row> {
    let situation = Situation { asking: Asking::Host, ..Situation::default() };
    let config = gate.config(&situation);
    // An open breaker would deny the rest of the recording, and hide what each call would get by itself.
    gate.reset_breaker().await;
    let batch = with_model.then(|| gate.open(calls.to_vec(), situation));
    let mut rows = Vec::new();
    for call in calls {
        let findings = config.classify(call, calls);
        let foreseen = config.decide_without_model(&findings);
        let (decision, why) = match (&foreseen, &batch) {
            (Some(decision), _) if let Some(rule) = crate::explain::deciding_rule(&findings, decision) => {
                (decision.action().to_string(), format!("permission: {}", rule.text))
            }
            (Some(decision), _) if findings.route == Route::Review => {
                (decision.action().to_string(), format!("floor: {}", findings.reasons.join("; ")))
            }
            (Some(decision), _) => (decision.action().to_string(), findings.route.to_string()),
            (None, None) => ("review".to_owned(), findings.reasons.join("; ")),
            (None, Some(batch)) => {
                let verdict = Verdict::new(&batch.decide(call.clone()).await, config.workspace());
                (verdict.decision.to_string(), verdict.lines().join(" "))
            }
        };
        rows.push(Row { decision, why, needs_model: foreseen.is_none() });
    }
    rows
}

impl Row {
    fn json(&self, call: &ToolCall) -> String {
        json!({ "id": call.id, "tool": call.tool, "subject": interlock_gate::AuditEntry::subject_of(call), "decision": self.decision, "why": self.why }).to_string()
    }

    fn line(&self, call: &ToolCall) -> String {
        let subject = interlock_gate::AuditEntry::subject_of(call);
        visible(&format!("{:6} {} {}  [{}]", self.decision, call.tool, shorten(&subject, 70), shorten(&self.why, 160)))
            .into_owned()
    }
}
