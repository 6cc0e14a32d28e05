//! `interlock serve`: the gate for any harness, as JSON lines. `docs/embedding.md` describes the protocol.

mod batches;
mod protocol;

use std::sync::Arc;

use anyhow::{Result, anyhow};
use interlock_gate::lines::{Line, read_line};
use interlock_gate::{Gate, Notice, Options};
use interlock_host_pi::PiTools;
use interlock_types::{Entry, Origin};
use serde_json::{Value, json};

use self::batches::Batches;
use self::protocol::Incoming;
use crate::input::{MAX_LINE_BYTES, Place, print, stdin};

/// Gate any harness's calls through a JSON-lines protocol on stdin and stdout
#[derive(clap::Args)]
#[command(after_help = r#"Example:
  echo '{"type":"batch","id":1,"calls":[{"id":"a","tool":"sh","input":{},"effects":[{"bash":"ls"}]}]}' | interlock serve"#)]
pub(crate) struct Arguments {
    /// The protocol version that the client speaks
    #[arg(long, default_value_t = protocol::VERSION, value_parser = clap::value_parser!(u32).range(1..=i64::from(protocol::VERSION)))]
    protocol: u32,
    #[command(flatten)]
    place: Place,
}

/// A client that has gone will close our input too.
fn send(message: Value) {
    let _ = print(message);
}

pub(crate) async fn run(arguments: Arguments) -> Result<()> {
    let workspace = arguments.place.workspace()?;
    let tools = PiTools::new(&workspace);
    let mut options = Options::over_http(workspace);
    options.host = "serve".to_owned();
    options.notify = Arc::new(|notice: Notice| {
        notice.warning().inspect(|text| send(json!({ "type": "notice", "text": text })));
    });
    let gate = Gate::start(options).await?;
    send(json!({ "type": "ready", "protocol": arguments.protocol, "version": env!("CARGO_PKG_VERSION") }));

    let (batches, mut input) = (Batches::new(gate.clone(), tools), stdin());
    while let Some(line) = read_line(&mut input, MAX_LINE_BYTES).await? {
        let message = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => serde_json::from_slice::<Value>(crate::input::without_mark(&line)).map_err(Into::into),
            Line::TooLong => Err(anyhow!("the line is over the limit of 16 MB")),
        };
        let batch = message.as_ref().ok().and_then(|message| message.get("id").cloned());
        if let Err(error) = async { handle(serde_json::from_value(message?)?, &gate, &batches).await }.await {
            send(json!({ "type": "error", "batch": batch, "message": error.to_string() }));
        }
    }
    batches.finish().await;
    Ok(())
}

async fn handle(message: Incoming, gate: &Gate, batches: &Batches) -> Result<()> {
    match message {
        Incoming::Message { origin, text } => {
            gate.record(Entry::Message(origin, text));
            if origin == Origin::User {
                gate.reset_breaker().await;
            }
        }
        Incoming::Result { call, text } => gate.record(Entry::Result { call_id: call, text, nested: Vec::new() }),
        Incoming::Batch(batch) => batches.open(batch)?,
        Incoming::Answer { batch, call, approve, note, rule } => {
            batches.answer(&batch, &call, approve, note, rule).await?
        }
        Incoming::Cancel { batch } => batches.cancel(&batch),
        Incoming::Settled => gate.reset_breaker().await,
    }
    Ok(())
}
