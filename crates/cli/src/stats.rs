//! `interlock stats`.

use std::fmt::Display;
use std::path::Path;

use anyhow::Result;
use interlock_gate::filter::Here;
use interlock_gate::stats::{Candidate, Stats, candidates};
use interlock_gate::{AuditEntry, AuditLog, ConfigFiles, permissions};
use interlock_host_pi::PiTools;
use interlock_types::text::{one_line, visible};
use interlock_types::{Route, Workspace};

use crate::input::print;
use crate::log::Selection;

const LISTED: usize = 10;
/// How many of a candidate's latest calls its rule is tried on.
const TRIED: usize = 10;

/// Summarise the audit log: who decided, the sandbox's share, time waited, cost, and rules worth adding
#[derive(clap::Args)]
#[command(after_help = "Example:\n  interlock stats --here --days 7")]
pub(crate) struct Arguments {
    /// Only the last DAYS days
    #[arg(long)]
    days: Option<u64>,
    #[command(flatten)]
    selection: Selection,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let workspace = interlock_gate::process_workspace(None)?;
    let (whole, filter) =
        (crate::log::read(&workspace, AuditLog::read)?.records, arguments.selection.filter(&workspace));
    let is_recent = |record: &AuditEntry| {
        arguments.days.is_none_or(|days| record.age().is_some_and(|age| age.as_secs() / 86_400 < days))
    };
    let chosen = whole.iter().filter(|record| is_recent(record) && filter.keeps(record));
    let (records, switches): (Vec<_>, Vec<_>) = chosen.cloned().partition(AuditEntry::is_decision);
    let mut lines = vec![format!("{} decisions", records.len())];
    let bypasses = switches.iter().filter(|switch| switch.subject == "on").count();
    lines.extend((bypasses > 0).then(|| format!("Bypassed {bypasses} time(s). Calls made then are not counted.")));
    if !records.is_empty() {
        let stats = Stats::of(&records);
        lines.extend(shares("Decision", &stats.decisions, records.len()));
        lines.extend(shares("Decided by", &stats.deciders, records.len()));
        lines.extend(sandbox(&stats, records.len()));
        lines.extend(costs(&stats));
        lines.extend(suggestions(&candidates(&records, &whole), &workspace));
    }
    Ok(lines.iter().try_for_each(|line| print(visible(line)))?)
}

fn shares(title: &str, counts: &[(&str, usize)], total: usize) -> Vec<String> {
    let row =
        |(name, count): &(&str, usize)| format!("  {name:8} {count:>7} {:>6.1}%", 100.0 * *count as f64 / total as f64);
    [String::new(), title.to_owned()].into_iter().chain(counts.iter().map(row)).collect()
}

fn costs(stats: &Stats) -> Vec<String> {
    let (local, reviewed, usage) = (stats.local_waits_ms, stats.reviewed_waits_ms, stats.usage);
    let cost =
        if usage.cost > 0.0 { format!("${:.4}", usage.cost) } else { "unknown (no price was reported)".to_owned() };
    vec![
        String::new(),
        format!("Waiting: {:.1} s in all", stats.waited_ms / 1000.0),
        format!("  with no model  median {:.1} ms, 95th percentile {:.1} ms", local.0, local.1),
        format!("  with a model   median {:.0} ms, 95th percentile {:.0} ms", reviewed.0, reviewed.1),
        format!("Reviewer tokens: {} in ({} cached), {} out", usage.input, usage.cached, usage.output),
        format!("Reviewer cost: {cost}"),
    ]
}

fn sandbox(stats: &Stats, total: usize) -> Vec<String> {
    let share = 100.0 * stats.confined as f64 / total as f64;
    let mut lines = vec![String::new(), format!("Ran confined: {} of {total} ({share:.1}%)", stats.confined)];
    let outside: usize = stats.all_rights.iter().map(|(_, count)| count).sum();
    lines.push(format!("Ran with all rights: {outside} of {total} ({:.1}%)", 100.0 * outside as f64 / total as f64));
    lines.extend(most_common(&stats.all_rights));
    let asked: usize = stats.reasons_to_leave.iter().map(|(_, count)| count).sum();
    lines.push(format!("Asked to leave the sandbox: {asked}, of which {} allowed", stats.let_out));
    lines.extend(most_common(&stats.reasons_to_leave));
    lines
}

fn most_common(counts: &[(impl Display, usize)]) -> impl Iterator<Item = String> {
    counts.iter().take(LISTED).map(|(text, count)| match one_line(&text.to_string()) {
        text if text.is_empty() => format!("  {count:>5}  (no reason given)"),
        text => format!("  {count:>5}  {text}"),
    })
}

fn suggestions(candidates: &[Candidate], workspace: &Workspace) -> Vec<String> {
    let here = Here::of(&ConfigFiles::new(workspace.clone()).load(false));
    let row = |candidate: &Candidate| {
        Some(format!("  {:>5}  {}", candidate.records.len(), command_to_add(candidate, &here)?))
    };
    let rows: Vec<_> = candidates.iter().filter_map(row).take(LISTED).collect();
    let title = match rows.is_empty() {
        true => "No standing rule to suggest. That takes a command reviewed twice, always rated low and never denied.",
        false => "Standing rules for commands often reviewed and always rated low. Add only those that you vouch for.",
    };
    [String::new(), title.to_owned()].into_iter().chain(rows).collect()
}

/// `None` unless the rule, added to today's settings, would spare one of the candidate's calls its review.
fn command_to_add(candidate: &Candidate, here: &Here) -> Option<String> {
    let is_elsewhere = !matches!(here, Here::Project(root) if root == Path::new(candidate.place));
    // A project that has moved or gone can't be named, so its rule is offered for this one.
    let folder = Some(candidate.place).filter(|place| is_elsewhere && Path::new(place).is_dir());
    let mut workspace = interlock_gate::process_workspace(folder.map(Path::new)).ok()?;
    PiTools::protect(&mut workspace);
    let (tools, config) = (PiTools::new(&workspace), ConfigFiles::new(workspace).load(false));
    let is_spared = |record: &&AuditEntry| {
        let call = tools.describe("1", "bash", serde_json::json!({ "command": record.subject }));
        let findings = config.classify(&call, &[]);
        findings.route == Route::Review
            && findings.permission.is_none()
            && permissions::covers(&config, &call, &candidate.rule) == Ok(true)
    };
    let words = ["interlock", "permissions", "add", "allow", &candidate.rule];
    let words = words.into_iter().chain(folder.into_iter().flat_map(|folder| ["--cwd", folder]));
    shlex::try_join(words).ok().filter(|_| candidate.records.iter().rev().take(TRIED).any(is_spared))
}
