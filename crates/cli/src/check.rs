//! `interlock check`.

use std::process::ExitCode;

use anyhow::{Result, bail};
use interlock_gate::lines::read_all;
use interlock_gate::{Asking, Situation, Verdict};
use interlock_host_pi::PiTools;
use interlock_types::text::visible;
use interlock_types::{Action, Entry, Origin};

use crate::input::{CallLine, MAX_LINE_BYTES, OneCall, Place, print, stdin};

/// Decide one call in full, with a model if it needs one. The call is not run
#[derive(clap::Args)]
#[command(after_help = r#"Exit status: 0 allow, 1 deny, 3 ask, 2 could not decide.

Examples:
  interlock check --request 'Clean the build' -- 'rm -rf build'
  interlock check --model anthropic/claude-haiku-4-5 --tool read .env
  echo '{"tool":"bash","input":{"command":"make"}}' | interlock check --json"#)]
pub(crate) struct Arguments {
    #[command(flatten)]
    call: OneCall,
    /// What the person asked for, in their own words. Only this can authorise the call
    #[arg(long, value_name = "TEXT")]
    request: Vec<String>,
    /// The reviewer, in place of the configured ones
    #[arg(long, value_name = "PROVIDER/MODEL")]
    model: Option<interlock_types::model::ModelId>,
    /// Print the decision as JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: Place,
}

pub(crate) async fn run(arguments: Arguments) -> Result<ExitCode> {
    let workspace = arguments.place.workspace()?;
    let tools = PiTools::new(&workspace);
    let call = match arguments.call.subject {
        None if !std::io::IsTerminal::is_terminal(&std::io::stdin()) => {
            match read_all(&mut stdin(), MAX_LINE_BYTES).await? {
                Some(text) => CallLine::parse(&text)?.describe("1", &tools),
                None => bail!("the input is over the limit of 16 MB"),
            }
        }
        _ => arguments.call.describe(&tools)?,
    };
    let gate = crate::start::start_gate(workspace, Some("check"), arguments.model.as_ref()).await?;
    arguments.request.into_iter().for_each(|text| gate.record(Entry::Message(Origin::User, text)));
    let situation = Situation { asking: Asking::Host, ..Situation::default() };
    let outcome = gate.decide(crate::input::reviewed_if_unknown(call), situation.clone()).await;

    let verdict = Verdict::new(&outcome, gate.config(&situation).workspace());
    if arguments.json {
        print(interlock_types::text::json_line(serde_json::to_string(&verdict)?))?;
    } else {
        verdict.lines().iter().try_for_each(|line| print(visible(line)))?;
    }
    Ok(ExitCode::from(match verdict.decision {
        Action::Allow => 0,
        Action::Deny => 1,
        Action::Ask => 3,
    }))
}
