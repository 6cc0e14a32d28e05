//! `interlock explain`.

use anyhow::{Result, anyhow};
use interlock_gate::lines::{Line, read_line};
use interlock_gate::{Config, ConfigFiles};
use interlock_host_pi::PiTools;
use interlock_types::text::visible;
use interlock_types::{Findings, Privacy, Route};
use serde_json::json;

use crate::input::{CallLine, MAX_LINE_BYTES, OneCall, Place, is_unknown, print, stdin};

/// Show how a call is classified, with no model and without running it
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
    #[command(flatten)]
    place: Place,
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let workspace = arguments.place.workspace()?;
    let tools = PiTools::new(&workspace);
    let config = ConfigFiles::new(workspace).load(false);
    config.warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    if arguments.jsonl {
        return explain_lines(&config, &tools).await;
    }
    let call = arguments.call.describe(&tools)?;
    let mut lines = describe(&config.investigate(&call));
    lines.extend(is_unknown(&call).then(|| {
        format!("Note:     {:?} is read as a custom tool in Pi, whose own are named bash, read and so on", call.tool)
    }));
    Ok(lines.iter().try_for_each(|line| print(visible(line)))?)
}

async fn explain_lines(config: &Config, tools: &PiTools) -> Result<()> {
    let mut input = stdin();
    while let Some(line) = read_line(&mut input, MAX_LINE_BYTES).await? {
        let call = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => CallLine::parse(&line),
            Line::TooLong => Err(anyhow!("the line is over the limit of 16 MB")),
        };
        print(match call {
            Ok(call) => serde_json::to_string(&config.classify(&call.describe("1", tools), &[]))?,
            Err(error) => json!({ "error": error.to_string() }).to_string(),
        })?;
    }
    Ok(())
}

fn describe(findings: &Findings) -> Vec<String> {
    let meaning = match findings.route {
        Route::Skip => "outside the review scope, so it runs",
        Route::Proven => "harmless, so it counts as very_low and needs no model",
        Route::Trusted => "you vouched for it, so it counts as low and needs no model",
        Route::Review if findings.floor.is_some() => "it has a floor, which no model can lower",
        Route::Review => "a model assesses it, and then policy decides",
    };
    let mut lines = vec![format!("Route:    {}: {meaning}", findings.route)];
    lines.extend(findings.floor.map(|floor| format!("Floor:    {floor}")));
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
