//! The gate for any harness, as JSON lines. `docs/embedding.md` describes the protocol.

mod batches;
mod outbox;
mod protocol;

use std::io;
use std::sync::Arc;

use anyhow::{Result, anyhow};
use interlock_files::without_bom;
use interlock_gate::lines::{Line, read_line};
use interlock_gate::{Gate, Notice, Options};
use interlock_types::text::well_formed_json;
use interlock_types::{Entry, Origin, ToolCall, Workspace};
use serde_json::{Value, json};
use tokio::io::{AsyncBufRead, AsyncWrite};

use self::batches::Batches;
use self::outbox::Outbox;
use self::protocol::{Describe, Incoming, MAX_LINE_BYTES};

/// The newest version of the protocol. Every earlier one is served too.
pub const PROTOCOL: u32 = 1;

/// Serves one client until `input` ends and its batches are decided. `protocol` is the version that it speaks.
///
/// `describe` says what a call does, from its id, tool and input, when the client gives no `effects`.
pub async fn serve(
    protocol: u32,
    workspace: Workspace,
    describe: impl Fn(&str, &str, Value) -> ToolCall,
    input: impl AsyncBufRead + Unpin,
    output: impl AsyncWrite + Unpin,
) -> io::Result<()> {
    if !(1..=PROTOCOL).contains(&protocol) {
        return Err(io::Error::other(format!("protocol {protocol} is unknown; the newest is {PROTOCOL}")));
    }
    let (outbox, writing) = Outbox::new(output);
    let reading = async {
        let result = read(protocol, workspace, describe, input, &outbox).await;
        outbox.close();
        result
    };
    tokio::join!(reading, writing).0
}

async fn read(
    protocol: u32,
    workspace: Workspace,
    describe: impl Describe,
    mut input: impl AsyncBufRead + Unpin,
    outbox: &Outbox,
) -> io::Result<()> {
    let (mut options, notices) = (Options::over_http(workspace.clone()), outbox.clone());
    options.host = "serve".to_owned();
    options.notify = Arc::new(move |notice: Notice| {
        notice.warning().inspect(|text| notices.notify(text));
    });
    let gate = Gate::start(options).await.map_err(io::Error::other)?;
    outbox.send(json!({ "type": "ready", "protocol": protocol, "version": env!("CARGO_PKG_VERSION") })).await;

    let batches = Batches::new(gate.clone(), workspace, outbox.clone());
    while let Some(line) = read_line(&mut input, MAX_LINE_BYTES).await? {
        let message = match line {
            Line::Whole(line) if line.trim_ascii().is_empty() => continue,
            Line::Whole(line) => {
                serde_json::from_slice::<Value>(&well_formed_json(without_bom(&line))).map_err(Into::into)
            }
            Line::TooLong => Err(anyhow!("the line is over the limit of 16 MB")),
        };
        let batch = message.as_ref().ok().and_then(|message| message.get("id").cloned());
        if let Err(error) = async { handle(serde_json::from_value(message?)?, &gate, &batches, &describe).await }.await
        {
            outbox.send(json!({ "type": "error", "batch": batch, "message": error.to_string() })).await;
        }
    }
    batches.finish().await;
    Ok(())
}

async fn handle(message: Incoming, gate: &Gate, batches: &Batches, describe: &impl Describe) -> Result<()> {
    match message {
        Incoming::Message { origin, text } => {
            gate.record(Entry::Message(origin, text));
            if origin == Origin::User {
                gate.reset_breaker().await;
            }
        }
        Incoming::Result { call, text } => gate.record(Entry::Result { call_id: call, text, nested: Vec::new() }),
        Incoming::Batch(batch) => batches.open(batch, describe)?,
        Incoming::Answer { batch, call, approve, note, rule } => {
            batches.answer(&batch, &call, approve, note, rule).await?
        }
        Incoming::Cancel { batch } => batches.cancel(&batch),
        Incoming::Settled => gate.end_run().await,
    }
    Ok(())
}
