//! `interlock explain`.

use anyhow::{Result, anyhow};
use interlock_gate::confine::Forecast;
use interlock_gate::lines::{Line, read_line};
use interlock_gate::{Config, ConfigFiles, permissions};
use interlock_host_pi::PiTools;
use interlock_types::text::visible;
use interlock_types::{
    Action, AskReason, Basis, Decision, Findings, Needs, Permission, Privacy, Route, ToolCall, list_rights,
};
use serde_json::{Value, json};

use crate::input::{CallLine, MAX_LINE_BYTES, OneCall, Place, is_unknown, print, stdin};

/// Show what would happen to a call and why, with no model and without running it
#[derive(clap::Args)]
#[command(after_help = r#"Examples:
  interlock explain 'git log --oneline | head -5'
  interlock explain --tool read .env
  echo '{"tool":"bash","input":{"command":"ls"}}' | interlock explain --jsonl"#)]
pub(crate) struct Arguments {
    #[command(flatten)]
    call: OneCall,
    /// Read {"tool":…,"input":…} lines on stdin, and print one JSON line for each
    #[arg(long, conflicts_with_all = ["subject", "tool"])]
    jsonl: bool,
    /// With --jsonl, add "facts" to each line: what the call would do to this machine. Up to 200 ms a call
    #[arg(long, requires = "jsonl", conflicts_with_all = ["subject", "tool"])]
    facts: bool,
    #[command(flatten)]
    place: Place,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let workspace = arguments.place.workspace()?;
    let tools = PiTools::new(&workspace);
    let config = ConfigFiles::new(workspace).load(false);
    config.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    let forecast = Forecast::new(&config, std::env::current_exe()?);
    if arguments.jsonl {
        return explain_lines(&config, &forecast, &tools, arguments.facts).await;
    }
    let call = arguments.call.describe(&tools)?;
    let findings = config.investigate(&call);
    let mut lines = describe(&findings, config.decide_without_model(&findings).as_ref());
    if config.leaves_to_harness(&findings) {
        lines.insert(1, "In hooks: it is left to the harness's own permissions".to_owned());
    }
    if let Some(line) = forecast.in_sandbox(&call, &findings).and_then(|findings| in_pi(&forecast, &call, &findings)) {
        lines.insert(1, format!("In Pi:    {line}"));
    }
    if let Some(rule) = &findings.permission {
        lines.insert(1, format!("Rule:     {} {} ({})", rule.action, rule.text, permissions::source(&config, rule)));
    }
    lines.extend(is_unknown(&call).then(|| {
        format!("Note:     {:?} is read as a custom tool in Pi, whose own are named bash, read and so on", call.tool)
    }));
    Ok(lines.iter().try_for_each(|line| print(visible(line)))?)
}

async fn explain_lines(config: &Config, forecast: &Forecast<'_>, tools: &PiTools, wants_facts: bool) -> Result<()> {
    let mut input = stdin();
    while let Some(line) = read_line(&mut input, MAX_LINE_BYTES).await? {
        let call = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => CallLine::parse(&line),
            Line::TooLong => Err(anyhow!("the line is over the limit of 16 MB")),
        };
        print(interlock_types::text::json_line(match call.map(|call| call.describe("1", tools)) {
            Ok(call) => as_json(config, forecast, &call, wants_facts)?,
            Err(error) => json!({ "error": error.to_string() }),
        }))?;
    }
    Ok(())
}

fn as_json(config: &Config, forecast: &Forecast<'_>, call: &ToolCall, wants_facts: bool) -> Result<Value> {
    let findings = if wants_facts { config.investigate(call) } else { config.classify(call, &[]) };
    let mut fields: serde_json::Map<_, _> = serde_json::from_value(serde_json::to_value(&findings)?)?;
    // `facts` is there even when it is empty, since it was asked for.
    fields.extend(wants_facts.then(|| ("facts".to_owned(), json!(findings.facts))));
    fields.extend(findings.facts_incomplete.then(|| ("facts_incomplete".to_owned(), json!(true))));
    match forecast.in_sandbox(call, &findings) {
        Some(fitted) if forecast.needs_no_model(&fitted) && !is_asked(&fitted) => {
            drop(fields.insert("confined".to_owned(), json!(true)))
        }
        Some(fitted) if fitted.needs == Needs::Rewriting => drop(fields.insert("sent_back".to_owned(), json!(true))),
        Some(fitted) => fields.extend(fitted.confined_with().map(|rights| ("rights".to_owned(), json!(rights)))),
        None => {}
    }
    if let (Some(rule), Some(Value::Object(shown))) = (&findings.permission, fields.get_mut("permission")) {
        shown.insert("source".to_owned(), permissions::source(config, rule).into());
    }
    Ok(fields.into())
}

/// What the sandbox changes.
fn in_pi(forecast: &Forecast<'_>, call: &ToolCall, findings: &Findings) -> Option<String> {
    if forecast.needs_no_model(findings) {
        let how = if call.shell_command().is_some() { "it runs confined" } else { "it is a temp file of its own" };
        return Some(format!("{}{how}, with no model", if is_asked(findings) { "once you approve, " } else { "" }));
    }
    Some(match (findings.needs, findings.confined_with()) {
        (_, Some(rights)) if rights.is_empty() => "if it is allowed, it runs confined".to_owned(),
        (_, Some(rights)) => format!("if it is allowed, it runs confined, with: {}", list_rights(rights)),
        (Needs::Credentials, _) => "if it is allowed, it runs outside the sandbox, and git's hooks inside".to_owned(),
        (Needs::Rewriting, _) => format!("it is sent back: {}", findings.sent_back.as_deref()?),
        _ if findings.is_beyond_rules => {
            "it leaves the sandbox, so it is reviewed whatever an allow rule says".to_owned()
        }
        _ => return None,
    })
}

fn is_asked(findings: &Findings) -> bool {
    findings.permission.as_ref().is_some_and(|rule| rule.action == Action::Ask)
}

/// The standing rule that this decision, made with no model, rests on.
pub(crate) fn deciding_rule<'a>(findings: &'a Findings, decision: &Decision) -> Option<&'a Permission> {
    findings.permission.as_ref().filter(|rule| match decision {
        Decision::Allow(grant) => grant.basis == Basis::Permission,
        _ => rule.action == decision.action(),
    })
}

/// The route and what comes of it. There is no `decision` when that depends on a model.
fn outcome(findings: &Findings, decision: Option<&Decision>) -> String {
    let route = findings.route;
    let Some(decision) = decision else {
        let then = if is_asked(findings) { "you are asked, unless it is denied" } else { "policy decides" };
        return format!("{route}: a model assesses it, and then {then}");
    };
    let result = match decision {
        Decision::Allow(_) => "it runs",
        Decision::Ask(_) => "you are asked",
        Decision::Deny(_) => "it is denied",
    };
    match route {
        _ if deciding_rule(findings, decision).is_some() => {
            format!("{}: a standing rule says so, and {result} with no model", decision.action())
        }
        Route::Skip => format!("{route}: outside the review scope, so {result}"),
        Route::Proven => format!("{route}: harmless, so it counts as very_low, and {result} with no model"),
        Route::Trusted => format!("{route}: you vouched for it, so it counts as low, and {result} with no model"),
        Route::Review if findings.floor.is_none() => match decision {
            Decision::Ask(question) if question.reason != AskReason::NoModel => {
                format!("ask: models are off, and {result}. {}", question.reason.explanation())
            }
            _ => format!("{}: it is not proven and models are off, so {result}", decision.action()),
        },
        // No review takes place, so the route's name would mislead.
        Route::Review => format!("{}: it has a floor, so {result} with no model", decision.action()),
    }
}

fn describe(findings: &Findings, decision: Option<&Decision>) -> Vec<String> {
    let mut lines = vec![format!("Route:    {}", outcome(findings, decision))];
    lines.extend(findings.floor.map(|floor| format!("Floor:    {floor}, which no model can lower")));
    lines.extend(findings.private.map(|privacy| match privacy {
        Privacy::Named => "Private:  named: it needs your explicit permission".to_owned(),
        Privacy::InReach => "Private:  in reach: the agent is told to narrow its search".to_owned(),
    }));
    lines.extend(
        findings.changes_gate.then(|| "Gate:     it may change Interlock, so it never runs unasked".to_owned()),
    );
    let listed = |label: &'static str, items: &[String]| {
        let labels = [label].into_iter().chain(std::iter::repeat(""));
        labels.zip(items).map(|(label, item)| format!("{label:10}{item}")).collect::<Vec<_>>()
    };
    if findings.route == Route::Review {
        lines.extend(listed("Why:", &findings.reasons));
    }
    lines.extend(listed("Facts:", &findings.facts));
    for part in &findings.parts {
        lines.extend([String::new(), format!("  {:8}{}", part.route, part.text), format!("{:10}{}", "", part.reason)]);
    }
    lines
}
