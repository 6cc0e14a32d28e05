//! Sums up records of the log, and finds commands that may be worth a standing rule.

use std::collections::{BTreeMap, BTreeSet};

use interlock_types::model::Usage;

use super::AuditEntry;

/// Allowing these would allow whatever they are told to run, delete or send.
const NEVER_SUGGESTED: &str = "sudo doas env xargs timeout nice time rtk eval exec sh bash zsh ssh scp rsync curl wget rm mv cp dd \
    chmod chown kill node deno ruby perl python python3 npx bunx uvx docker kubectl aws gcloud az gh terraform psql mysql";
const RISKY_SUBCOMMANDS: &str =
    "push reset clean checkout restore rebase publish exec x dlx run install add remove uninstall stash";

/// What records add up to. Counts are ordered with the highest first.
pub struct Stats<'a> {
    /// How many there are of each decision.
    pub decisions: Vec<(&'a str, usize)>,
    /// How many each decider decided.
    pub deciders: Vec<(&'a str, usize)>,
    /// All the time that calls waited.
    pub waited_ms: f64,
    /// The [`spread`] of the waits that involved no model.
    pub local_waits_ms: (f64, f64),
    /// The [`spread`] of the other waits.
    pub reviewed_waits_ms: (f64, f64),
    /// The reviewers' tokens and cost.
    pub usage: Usage,
    /// How many ran in the sandbox.
    pub confined: usize,
    /// Each reason that the agent gave for leaving the sandbox.
    pub reasons_to_leave: Vec<(&'a str, usize)>,
    /// How many of those requests were allowed.
    pub let_out: usize,
    /// Why commands ran with all rights although there was a sandbox.
    pub all_rights: Vec<(&'a str, usize)>,
}

impl<'a> Stats<'a> {
    /// Sums up `records`, which are all decisions.
    pub fn of(records: &'a [AuditEntry]) -> Self {
        let waits = |with_model: bool| {
            spread(records.iter().filter(|r| r.model.is_some() == with_model).map(|r| r.waited_ms).collect())
        };
        let mut usage = Usage::default();
        records.iter().filter_map(|record| record.usage).for_each(|used| usage += used);
        Self {
            decisions: most_first(records.iter().map(|record| record.decision.as_str())),
            deciders: most_first(records.iter().map(|record| record.by.as_str())),
            waited_ms: records.iter().map(|record| record.waited_ms).sum(),
            local_waits_ms: waits(false),
            reviewed_waits_ms: waits(true),
            usage,
            confined: records.iter().filter(|record| record.confined == Some(true)).count(),
            reasons_to_leave: most_first(records.iter().filter_map(|record| record.unconfined.as_deref())),
            let_out: records.iter().filter(|record| record.unconfined.is_some() && record.decision == "allow").count(),
            all_rights: most_first(records.iter().filter_map(|record| record.all_rights.as_deref())),
        }
    }
}

fn most_first<K: Ord>(keys: impl IntoIterator<Item = K>) -> Vec<(K, usize)> {
    let mut counts = BTreeMap::new();
    keys.into_iter().for_each(|key| *counts.entry(key).or_default() += 1);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|(_, count)| std::cmp::Reverse(*count));
    counts
}

/// The median and the 95th percentile.
pub fn spread(mut values: Vec<f64>) -> (f64, f64) {
    values.sort_by(f64::total_cmp);
    let at = |percent: usize| values.get(values.len() * percent / 100).copied().unwrap_or_default();
    (at(50), at(95))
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

/// A command that was reviewed at least twice in one project, and always rated low or below.
pub struct Candidate<'a> {
    /// The `allow` rule for it.
    pub rule: String,
    /// The project.
    pub place: &'a str,
    /// Its reviews, oldest first.
    pub records: Vec<&'a AuditEntry>,
}

/// The candidates among `records`, the most reviewed first. None was ever denied or doubted in the `whole` log.
pub fn candidates<'a>(records: &'a [AuditEntry], whole: &[AuditEntry]) -> Vec<Candidate<'a>> {
    let was_harmless = |record: &&AuditEntry| {
        record.decision == "allow" && record.by == "model" && matches!(record.risk.as_deref(), Some("very_low" | "low"))
    };
    let mut harmless: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for record in records.iter().filter(was_harmless) {
        for pattern in record.unproven.iter().filter_map(|command| pattern(command)).collect::<BTreeSet<_>>() {
            harmless.entry((pattern, record.place())).or_default().push(record);
        }
    }
    let is_doubted =
        |record: &&AuditEntry| record.decision == "deny" || (record.model.is_some() && !was_harmless(record));
    let doubted: BTreeSet<_> = whole.iter().filter(is_doubted).map(|record| record.subject.as_str()).collect();
    let mut found: Vec<_> = harmless
        .into_iter()
        .filter(|((pattern, _), records)| records.len() > 1 && !doubted.iter().any(|text| mentions(text, pattern)))
        .map(|((pattern, place), records)| Candidate { rule: format!("bash({pattern})"), place, records })
        .collect();
    found.sort_by_key(|candidate| std::cmp::Reverse(candidate.records.len()));
    found
}

/// Whether a command has the pattern's words in order, whatever quotes, folders or options come between.
fn mentions(command: &str, pattern: &str) -> bool {
    let mut words = command.split(|c: char| !c.is_ascii_alphanumeric() && !":_-".contains(c));
    pattern.split(' ').filter(|wanted| *wanted != "*").all(|wanted| words.any(|word| word == wanted))
}
