//! One fact. It says that nothing would be lost only if that was measured with no doubt.

use std::path::PathBuf;

/// Why more may be lost than was seen.
pub(super) type Doubt = &'static str;

pub(super) const UNKNOWN_OPTION: Doubt = "one of its options is not understood";
pub(super) const NO_ANSWER: Doubt = "git could not say";

#[derive(Debug, PartialEq)]
pub(super) struct Fact {
    /// What holds whatever the doubts.
    statement: String,
    stake: Stake,
    doubt: Option<Doubt>,
    /// What would be deleted or overwritten.
    targets: Vec<PathBuf>,
    removes: Option<Copies>,
}

/// What git restores from. A fact that counts on these is void if the same command removes them.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(super) enum Copies {
    /// A branch or tag, here or on a remote, which may be the other holder of some commits.
    Ref,
    History,
}

#[derive(Debug, PartialEq)]
enum Stake {
    /// The fact is not about a loss.
    Unrelated,
    /// No loss was seen. The text is said only if there is no doubt.
    Nothing(String),
    /// Files that are ignored, lie outside the project or may be spared, or commits that are held elsewhere.
    Other,
    /// Uncommitted work, or commits or stashes that nothing else holds.
    Work,
}

impl Fact {
    fn new(statement: String, stake: Stake) -> Self {
        Self { statement, stake, doubt: None, targets: Vec::new(), removes: None }
    }

    pub(super) fn note(statement: String) -> Self {
        Self::new(statement, Stake::Unrelated)
    }

    pub(super) fn loss(statement: String, is_work: bool) -> Self {
        Self::new(statement, if is_work { Stake::Work } else { Stake::Other })
    }

    /// `reassurance` is the whole text if there is no doubt. Otherwise only `statement` is said.
    pub(super) fn safe(statement: String, reassurance: String) -> Self {
        Self::new(statement, Stake::Nothing(reassurance))
    }

    pub(super) fn unmeasured(statement: String, why: Doubt) -> Self {
        Self::safe(statement, String::new()).doubted(Some(why))
    }

    pub(super) fn doubted(self, doubt: Option<Doubt>) -> Self {
        Self { doubt: self.doubt.or(doubt), ..self }
    }

    /// For an upper bound, of which no part is known to be lost.
    pub(super) fn at_most(self, is_bound: bool) -> Self {
        if is_bound && self.loses_work() { Self { stake: Stake::Other, ..self } } else { self }
    }

    pub(super) fn at(self, targets: impl IntoIterator<Item = PathBuf>) -> Self {
        Self { targets: targets.into_iter().collect(), ..self }
    }

    pub(super) fn removing(self, copies: Copies) -> Self {
        Self { removes: Some(copies), ..self }
    }

    pub(super) fn removes(&self, copies: Copies) -> bool {
        self.removes == Some(copies)
    }

    /// Whether work is known to be lost. `false` is no promise that none is.
    pub(super) fn loses_work(&self) -> bool {
        self.stake == Stake::Work
    }

    pub(super) fn into_targets(self) -> Vec<PathBuf> {
        self.targets
    }

    pub(super) fn text(&self) -> String {
        let statement = &self.statement;
        match (&self.stake, self.doubt) {
            (Stake::Nothing(reassurance), None) => reassurance.clone(),
            (Stake::Nothing(_), Some(why)) => format!("{statement}; the loss was not measured, since {why}"),
            (Stake::Other | Stake::Work, Some(why)) => format!("{statement}; the real loss may differ, since {why}"),
            _ => statement.clone(),
        }
    }
}
