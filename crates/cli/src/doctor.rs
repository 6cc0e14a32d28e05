//! `interlock doctor`.

use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Result;
use interlock_gate::trial::Trial;
use interlock_gate::{AuditLog, Config, FileScope, Gate, Options, Situation, permissions, trust};
use interlock_host_hook::Harness;
use interlock_types::text::visible;
use interlock_types::{Findings, Route, ToolCall};

use crate::input::{Place, print};

/// Check the settings, the reviewers, shell proofs, the log, checkpoints and the hooks. Exits with 1 if something is wrong
#[derive(clap::Args)]
#[command(
    after_help = "Inside Pi, /interlock shows the reviewers that Pi would use.\n\nExample:\n  interlock doctor --ask"
)]
pub(crate) struct Arguments {
    /// Also send each reviewer one small request
    #[arg(long)]
    ask: bool,
    #[command(flatten)]
    place: Place,
}

#[derive(Clone, Copy, PartialEq)]
enum Health {
    Fine,
    Note,
    Wrong,
}

type Check = (Health, String);

pub(crate) async fn run(arguments: Arguments) -> Result<ExitCode> {
    let workspace = arguments.place.workspace()?;
    let in_pi = Situation { project_trusted: interlock_host_pi::trusts_cwd(&workspace), ..Situation::default() };
    let gate = Gate::start(Options::over_http(workspace)).await?;
    let config = gate.config(&Situation::default());
    let hooked: Vec<_> = Harness::ALL
        .iter()
        .filter(|harness| harness.is_installed(config.workspace()))
        .map(ToString::to_string)
        .collect();
    let mut checks = vec![(Health::Fine, format!("interlock {}", env!("CARGO_PKG_VERSION")))];
    checks.extend(files(&gate.config(&in_pi)));
    checks.extend(rules(&config, in_pi.project_trusted));
    checks.extend(reviewers(&gate, &config, !hooked.is_empty(), arguments.ask).await);
    checks.extend([proofs(&config), log(&config), checkpoints(&config)]);
    checks.push(match interlock_gate::confine::Forecast::new(&config, std::env::current_exe()?).status() {
        Ok(description) => (Health::Fine, format!("sandbox, in Pi: {description}")),
        Err(why) if config.settings.no_model => {
            (Health::Note, format!("sandbox: off, so unproven commands ask: {why}"))
        }
        Err(why) => (Health::Note, format!("sandbox: off, so unproven commands are reviewed: {why}")),
    });
    checks.push(match hooked.as_slice() {
        [] => (Health::Note, "hooks: none in force; add one with interlock hook install HOST".to_owned()),
        hosts => (Health::Fine, format!("hooks: {}", hosts.join(", "))),
    });
    for (health, text) in &checks {
        let mark = match health {
            Health::Fine => "ok",
            Health::Note => "note",
            Health::Wrong => "WRONG",
        };
        print(format_args!("{mark:6}{}", visible(text)))?;
    }
    Ok(if checks.iter().any(|(health, _)| *health == Health::Wrong) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn files(config: &Config) -> Vec<Check> {
    let files: Vec<_> =
        config.global_file.iter().chain(&config.project_files).map(|file| config.workspace().show(file)).collect();
    let expected = config.workspace().show(&config.file_to_write(FileScope::Global));
    let mut checks = vec![match files.as_slice() {
        [] => (Health::Note, format!("config: none, so the defaults apply; it would be {expected}")),
        files => (Health::Fine, format!("config: {}", files.join(", "))),
    }];
    let settings = config.to_json();
    checks.extend(config.sources.keys().filter_map(|key| {
        Some((Health::Fine, format!("  {key}: {}", interlock_gate::mask(&settings.get(key)?.to_string()))))
    }));
    checks.extend(config.warnings.iter().map(|warning| (Health::Wrong, warning.clone())));
    checks
}

fn rules(config: &Config, pi_trusts: bool) -> Vec<Check> {
    let waits = match pi_trusts {
        true => "trust: Pi trusts this folder; for its allow rules, and outside Pi, run interlock trust",
        false => "trust: this project has settings that wait for you; run interlock trust",
    };
    let mut checks: Vec<_> = permissions::overreach(config).into_iter().map(|text| (Health::Note, text)).collect();
    checks.extend(match trust::offer(config) {
        Some(_) => Some((Health::Note, waits.to_owned())),
        None => trust::has_accepted(config).then(|| (Health::Fine, "trust: this project is accepted".to_owned())),
    });
    checks
}

async fn reviewers(gate: &Gate, config: &Config, is_needed: bool, ask: bool) -> Vec<Check> {
    if config.settings.no_model {
        let text =
            "reviewer: none, as you chose; hooks leave unproven calls to the harness, and elsewhere you are asked";
        return vec![(Health::Fine, text.to_owned())];
    }
    let failing = if is_needed || ask { Health::Wrong } else { Health::Note };
    let trial = Trial::new(
        &[],
        Vec::new(),
        vec![(ToolCall::bash("1", "make test"), Findings::new(Route::Review))],
        Arc::clone(&config.settings),
    );
    let mut checks = Vec::new();
    for channel in gate.channels(&Situation::default()) {
        let name = format!("{} reviewer {}", channel.rank, channel.model);
        let obstacle = config.obstacle_over_http(&channel.model);
        checks.push(match obstacle {
            Some(why) => (failing, format!("{name}, outside Pi: {why}")),
            None if !ask => (Health::Fine, format!("{name}: set up; --ask tries it")),
            None => match trial.run(gate, channel).await {
                Ok(_) => (Health::Fine, format!("{name}: gave a valid assessment")),
                Err(failure) => (Health::Wrong, format!("{name}: {}", failure.cause)),
            },
        });
    }
    if checks.is_empty() {
        let text = "reviewer: none outside Pi, so hooks, check and serve block what needs review; set primaryModel, or \
            run interlock hook install HOST to choose";
        checks.push((failing, text.to_owned()));
    }
    checks
}

fn proofs(config: &Config) -> Check {
    let findings = ["true", "git status"].map(|command| (command, config.classify(&ToolCall::bash("1", command), &[])));
    match findings.iter().find(|(_, findings)| findings.route != Route::Proven) {
        Some((command, findings)) => (
            Health::Note,
            format!("shell proofs: even `{command}` is not proven here: {}", findings.reasons.join("; ")),
        ),
        None => (Health::Fine, "shell proofs: on".to_owned()),
    }
}

fn log(config: &Config) -> Check {
    let log = AuditLog::new(config.workspace());
    let path = config.workspace().show(&log.path());
    match config.settings.audit_log.then(|| log.check()) {
        None => (Health::Note, "audit log: off".to_owned()),
        Some(Ok(())) => (Health::Fine, format!("audit log: {path}")),
        Some(Err(error)) => (Health::Wrong, format!("audit log: {path} can't be written: {error}")),
    }
}

fn checkpoints(config: &Config) -> Check {
    let (folder, bytes) = interlock_gate::undo::store_size(config);
    let size = format!("{:.1} MB in {folder}", bytes as f64 / 1e6);
    match interlock_gate::undo::history(config).map(|history| history.batches(0)) {
        _ if !config.settings.checkpoints => (Health::Note, format!("checkpoints: off; {size}")),
        Ok(Ok(_)) => (Health::Fine, format!("checkpoints: {size}")),
        Ok(Err(error)) => (Health::Wrong, format!("checkpoints: {size}, which can't be read: {error}")),
        Err(why) => (Health::Note, format!("checkpoints: {size}; {why}")),
    }
}
