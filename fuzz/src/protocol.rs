//! Reading the extension's lines, after a hello that keeps the session in a throwaway project.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::io::{AsyncWriteExt, BufReader};

use crate::HOME;

pub fn check(bytes: &[u8]) {
    // An earlier input may have changed this through `init`. The log would be in the real home.
    let config = HOME.write("../.pi/agent/interlock.json", r#"{"auditLog": false}"#).unwrap();
    let trust = json!({ "flag": false, "piHadToAsk": false, "saved": false, "byOption": false });
    let hello = json!({ "type": "hello", "state": {}, "start": {
        "cwd": HOME.project(), "agentDir": config.parent(), "ownPaths": [], "mode": "rpc", "hasUi": true, "trust": trust,
        "lineage": { "pid": "1", "firstPid": "1", "otherSessions": 0, "hasUi": true }, "restarted": false, "memo": null, "otherCommands": [],
    } });
    let (hello, (mut pipe, input), mut output) = (hello.to_string(), tokio::io::duplex(1 << 20), Vec::new());
    let lines: Vec<_> =
        [hello.as_bytes(), br#"{"type":"ping"}"#].into_iter().chain(bytes.split(|byte| *byte == b'\n')).collect();
    let feed = async {
        for line in &lines {
            let _ = pipe.write_all(&[line, &b"\n"[..]].concat()).await;
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
        drop(pipe);
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().start_paused(true).build().unwrap();
    drop(runtime.block_on(async {
        tokio::join!(feed, interlock_host_pi::serve(interlock_host_pi::PROTOCOL, BufReader::new(input), &mut output))
    }));

    // Actors whose runtime ends under them are never freed, so they get time to stop.
    runtime.block_on(async { tokio::time::sleep(Duration::from_secs(1)).await });

    let said: Vec<Value> = output
        .trim_ascii_end()
        .split(|byte| *byte == b'\n')
        .map(|line| serde_json::from_slice(line).unwrap())
        .collect();
    assert!(said.contains(&json!({ "type": "pong" })), "the hello was refused");
    let heard: Vec<Value> = lines.iter().filter_map(|line| serde_json::from_slice(line).ok()).collect();
    for allow in said.iter().filter(|line| line["type"] == "allow") {
        // Serde also reads a message from an array of its fields.
        let is_call = |line: &&Value| (line["type"] == "tool_call" && line["id"] == allow["id"]) || line.is_array();
        let is_verdict = |line: &&Value| line["type"] == "allow" && line["id"] == allow["id"];
        assert!(
            said.iter().filter(is_verdict).count() <= heard.iter().filter(is_call).count(),
            "{allow} answers no call"
        );
    }
}
