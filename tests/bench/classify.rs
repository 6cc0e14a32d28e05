//! How many calls need no model, and how long a shell command takes to classify.

use std::collections::BTreeMap;
use std::time::Instant;

use anyhow::{Context, Result, ensure};
use interlock_gate::MAX_CALLS;
use interlock_gate::confine::Forecast;
use interlock_types::{Route, ToolCall};
use interlock_xtask::rig::Home;
use serde_json::Value;

use crate::{binary, percentile, row, setting};

pub(crate) fn run() -> Result<()> {
    let (name, text) = match std::env::var("BENCH_CALLS") {
        Ok(path) => (path.clone(), std::fs::read_to_string(&path).with_context(|| format!("could not read {path}"))?),
        Err(_) => ("the built-in workload".to_owned(), include_str!("workload.jsonl").to_owned()),
    };
    let home = Home::new()?;
    home.write_program(".git/hooks/pre-commit", "#!/bin/sh\nnpx lint-staged\n")?;
    let (tools, config) = setting(&home)?;
    let text =
        text.replace("{PROJECT}", &home.project().to_string_lossy()).replace("{HOME}", &home.path().to_string_lossy());

    // Neighbouring calls with the same source, session and message are siblings.
    let (mut needs, mut labels) = (BTreeMap::new(), BTreeMap::<_, (usize, usize, usize)>::new());
    let mut batches: Vec<(Value, Vec<ToolCall>)> = Vec::new();
    for (line, number) in
        text.trim_start_matches('\u{feff}').lines().zip(1..).filter(|(line, _)| !line.trim().is_empty())
    {
        let line: Value = serde_json::from_str(line).with_context(|| format!("line {number} of {name}"))?;
        let tool =
            line.get("tool").and_then(Value::as_str).with_context(|| format!("line {number} of {name} has no tool"))?;
        let call = tools.describe(&number.to_string(), tool, line.get("input").cloned().unwrap_or_default());
        needs.extend(line.get("needs").and_then(Value::as_str).map(|label| (call.id.clone(), label.to_owned())));
        let key = line
            .get("message")
            .map_or(number.into(), |message| serde_json::json!([line.get("source"), line.get("session"), message]));
        match batches.last_mut().filter(|(last, _)| *last == key) {
            Some((_, calls)) => calls.push(call),
            None => batches.push((key, vec![call])),
        }
    }
    ensure!(!batches.is_empty(), "{name} holds no calls");

    // Timed apart from the counting, which gathers facts and so starts git.
    let mut times = Vec::new();
    for (call, calls) in batches.iter().flat_map(|(_, calls)| calls.iter().map(move |call| (call, calls))) {
        let started = Instant::now();
        std::hint::black_box(config.classify(call, calls));
        times.extend(call.shell_command().map(|_| started.elapsed()));
    }

    let (mut total, mut reviewed, mut requests, mut floors) = (0, 0, 0, Vec::new());
    let (forecast, mut unconfined, mut confined_requests) = (Forecast::new(&config, binary()), 0, 0);
    let mut all_rights = BTreeMap::<_, usize>::new();
    for (_, calls) in &batches {
        let (mut for_model, mut past_sandbox) = (0usize, 0usize);
        for call in calls {
            let findings = config.classify(call, calls);
            let needs_model = findings.route == Route::Review && findings.floor.is_none();
            for_model += usize::from(needs_model);
            let fitted = forecast.in_sandbox(call, &findings).unwrap_or(findings.clone());
            let is_sent_back = fitted.has_sandbox && fitted.sent_back.is_some();
            let (is_confined, needs_model) = (fitted.confined_with().is_some(), needs_model && !is_sent_back);
            let is_spared = forecast.needs_no_model(&fitted);
            if needs_model && !is_confined && call.shell_command().is_some() {
                *all_rights.entry(fitted.exit.map_or("not known", |exit| exit.as_str())).or_default() += 1;
            }
            // It comes back as two calls, of which one is reviewed.
            past_sandbox += usize::from(is_sent_back);
            past_sandbox += usize::from(needs_model && !is_spared);
            if let Some(label) = needs.get(&call.id) {
                let (all, confined, reviewed) = labels.entry(label).or_default();
                (*all, *confined) = (*all + 1, *confined + usize::from(is_confined));
                *reviewed += usize::from(needs_model && !is_spared);
            }
            floors.extend(findings.floor.map(|_| format!("{}: {}", call.input, findings.reasons.join("; "))));
        }
        (unconfined, confined_requests) =
            (unconfined + past_sandbox, confined_requests + past_sandbox.div_ceil(MAX_CALLS));
        (total, reviewed, requests) =
            (total + calls.len(), reviewed + for_model, requests + for_model.div_ceil(MAX_CALLS));
    }
    println!("Classifying {total} calls from {name}, each once, in a repository with a commit hook");
    let spared = |reviewed: usize| format!("{:.1}%", 100.0 * (total - reviewed) as f64 / total as f64);
    row("Sandbox", forecast.status().clone().unwrap_or_else(|why| format!("off: {why}")));
    row(
        "Calls that need no model, without and with the sandbox",
        format!("{}, {}", spared(reviewed), spared(unconfined)),
    );
    row("Reviewer requests, likewise", format!("{requests}, {confined_requests}"));
    row(
        "Calls that run with all rights",
        format!("{:.1}%", 100.0 * all_rights.values().sum::<usize>() as f64 / total as f64),
    );
    all_rights.iter().for_each(|(why, count)| row(&format!("  {why}"), count));
    for (label, (all, confined, reviewed)) in labels {
        row(&format!("Labelled {label}: all, confined, reviewed"), format!("{all}, {confined}, {reviewed}"));
    }
    row("Floors raised", floors.len());
    floors.iter().for_each(|floor| println!("    {floor}"));
    row("Classifying a shell command, median", format!("{:.1?}", percentile(&mut times, 50)));
    row("Classifying a shell command, 99th percentile", format!("{:.1?}", percentile(&mut times, 99)));
    Ok(())
}
