//! `interlock stats`.

use std::collections::BTreeMap;

use anyhow::Result;
use interlock_gate::Record;
use interlock_types::model::Usage;
use interlock_types::text::visible;

use crate::input::print;

/// Trusting these would trust whatever they are told to run, delete or send.
const NEVER_SUGGESTED: &str = "sudo doas env xargs timeout nice time rtk eval exec sh bash zsh ssh scp rsync curl wget rm mv cp dd \
    chmod chown kill node deno ruby perl python python3 npx bunx uvx docker kubectl aws gcloud az gh terraform psql mysql";
const RISKY_SUBCOMMANDS: &str =
    "push reset clean checkout restore rebase publish exec x dlx run install add remove uninstall stash";
const CANDIDATES: usize = 10;

/// Summarise the audit log: who decided, time waited, cost, and commands worth trusting
#[derive(clap::Args)]
#[command(after_help = "Example:\n  interlock stats --days 7")]
pub(crate) struct Arguments {
    /// Only the last DAYS days
    #[arg(long)]
    days: Option<u64>,
}

pub(crate) fn run(arguments: &Arguments) -> Result<()> {
    let mut records = crate::log::read(interlock_gate::AuditLog::read)?.records;
    records.retain(|record| {
        arguments.days.is_none_or(|days| record.age().is_some_and(|age| age.as_secs() / 86_400 < days))
    });
    let mut lines = vec![format!("{} decisions", records.len())];
    if !records.is_empty() {
        lines.extend(shares("Decision", &records, |record| &record.decision));
        lines.extend(shares("Decided by", &records, |record| &record.by));
        lines.extend(costs(&records));
        lines.extend(candidates(&records));
    }
    Ok(lines.iter().try_for_each(|line| print(visible(line)))?)
}

fn most_first<K: Ord>(counts: BTreeMap<K, usize>) -> Vec<(K, usize)> {
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

fn shares(title: &str, records: &[Record], key: fn(&Record) -> &String) -> Vec<String> {
    let mut counts = BTreeMap::new();
    records.iter().for_each(|record| *counts.entry(key(record)).or_default() += 1);
    let row = |(name, count): (&String, usize)| {
        format!("  {name:8} {count:>7} {:>6.1}%", 100.0 * count as f64 / records.len() as f64)
    };
    [String::new(), title.to_owned()].into_iter().chain(most_first(counts).into_iter().map(row)).collect()
}

/// The median and the 95th percentile.
pub(crate) fn spread(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_by(f64::total_cmp);
    let at = |percent: usize| values.get(values.len() * percent / 100).copied().unwrap_or_default();
    (at(50), at(95))
}

fn costs(records: &[Record]) -> Vec<String> {
    let waits = |with_model: bool| {
        spread(records.iter().filter(|r| r.model.is_some() == with_model).map(|r| r.waited_ms).collect())
    };
    let (local, reviewed) = (waits(false), waits(true));
    let mut usage = Usage::default();
    records.iter().filter_map(|record| record.usage).for_each(|used| usage += used);
    let cost =
        if usage.cost > 0.0 { format!("${:.4}", usage.cost) } else { "unknown (no price was reported)".to_owned() };
    vec![
        String::new(),
        format!("Waiting: {:.1} s in all", records.iter().map(|record| record.waited_ms).sum::<f64>() / 1000.0),
        format!("  with no model  median {:.1} ms, 95th percentile {:.1} ms", local.0, local.1),
        format!("  with a model   median {:.0} ms, 95th percentile {:.0} ms", reviewed.0, reviewed.1),
        format!("Reviewer tokens: {} in ({} cached), {} out", usage.input, usage.cached, usage.output),
        format!("Reviewer cost: {cost}"),
    ]
}

/// `cargo test -p a` becomes `cargo test *`, and `npm run lint -- --fix` becomes `npm run lint *`.
fn pattern(command: &str) -> Option<String> {
    let is_listed = |list: &str, word: &str| list.split_whitespace().any(|listed| listed == word);
    let is_plain = |word: &&str| {
        word.starts_with(|c: char| c.is_ascii_lowercase())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || ":_-".contains(c))
    };
    let words: Vec<_> = command.split_whitespace().filter(|word| !word.contains('>')).collect();
    let plain: Vec<_> = words.iter().copied().take_while(is_plain).collect();
    match plain.as_slice() {
        [program, ..] if is_listed(NEVER_SUGGESTED, program) => None,
        [program, "run", script, ..] => Some(format!("{program} run {script} *")),
        [_, subcommand, ..] if is_listed(RISKY_SUBCOMMANDS, subcommand) => None,
        [program, subcommand, ..] => Some(format!("{program} {subcommand} *")),
        [program] if words.len() == 1 => Some((*program).to_owned()),
        _ => None,
    }
}

fn candidates(records: &[Record]) -> Vec<String> {
    let (mut counts, mut doubted) = (BTreeMap::new(), Vec::new());
    for record in records.iter().filter(|record| record.model.is_some()) {
        let was_harmless = record.decision == "allow"
            && record.by == "model"
            && matches!(record.risk.as_deref(), Some("very_low" | "low"));
        for pattern in record.unproven.iter().filter_map(|command| pattern(command)) {
            if was_harmless { *counts.entry(pattern).or_default() += 1 } else { doubted.push(pattern) }
        }
    }
    counts.retain(|pattern, count| *count > 1 && !doubted.contains(pattern));
    let title = match counts.is_empty() {
        true => "No command has yet been reviewed twice and always rated low.",
        false => {
            "Candidates for trustedCommands: often reviewed, always rated low or below. Add only those that you vouch for."
        }
    };
    let rows =
        most_first(counts).into_iter().take(CANDIDATES).map(|(pattern, count)| format!("  {count:>5}  {pattern:?}"));
    [String::new(), title.to_owned()].into_iter().chain(rows).collect()
}
