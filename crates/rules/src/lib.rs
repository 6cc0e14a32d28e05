//! Session approval rules: short texts that the person adds, kept in memory only.
//!
//! ```
//! let mut rules = interlock_rules::RuleStore::default();
//! let rule = rules.add("Allow\n pnpm test")?;
//! assert_eq!((rule.id.as_str(), rule.text.as_str()), ("R1", "Allow pnpm test"));
//! # Ok::<(), interlock_rules::RuleError>(())
//! ```

#[cfg(feature = "actor")]
pub mod actor;
mod sanitise;

use interlock_types::SessionRule;

/// The most rules that a session can hold.
const MAX_RULES: usize = 20;
/// The most characters in a rule, after it is sanitised.
const MAX_RULE_CHARS: usize = 500;

/// Why a change was refused. Nothing is ever cut to fit.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum RuleError {
    /// No text is left after sanitising.
    #[error("The rule is empty.")]
    Empty,
    /// The text has this many characters.
    #[error("The rule has {0} characters; the limit is {MAX_RULE_CHARS}.")]
    TooLong(usize),
    /// The store is full.
    #[error("This session already has {MAX_RULES} rules, which is the limit.")]
    Full,
    /// No live rule has that id.
    #[error("That rule no longer exists.")]
    Unknown,
}

/// The live rules of one session.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct RuleStore {
    rules: Vec<SessionRule>,
    issued: u64,
}

impl RuleStore {
    /// An empty store whose ids follow the `issued` ones of a store that was lost.
    pub fn after(issued: u64) -> Self {
        Self { rules: Vec::new(), issued }
    }

    /// How many ids have been handed out.
    pub fn issued(&self) -> u64 {
        self.issued
    }

    /// The live rules, oldest first.
    pub fn rules(&self) -> &[SessionRule] {
        &self.rules
    }

    /// Adds a rule under a new id.
    pub fn add(&mut self, text: &str) -> Result<SessionRule, RuleError> {
        self.add_numbered(self.issued + 1, text)
    }

    /// The caller keeps the count, and must never give a number twice.
    fn add_numbered(&mut self, number: u64, text: &str) -> Result<SessionRule, RuleError> {
        if self.rules.len() >= MAX_RULES {
            return Err(RuleError::Full);
        }
        let text = checked(text)?;
        self.issued = self.issued.max(number);
        let rule = SessionRule::new(format!("R{number}"), text);
        self.rules.push(rule.clone());
        Ok(rule)
    }

    /// Replaces a rule's text, keeping its id.
    pub fn edit(&mut self, id: &str, text: &str) -> Result<SessionRule, RuleError> {
        let rule = self.rules.iter_mut().find(|rule| rule.id == id).ok_or(RuleError::Unknown)?;
        rule.text = checked(text)?;
        Ok(rule.clone())
    }

    /// Removes a rule. Its id is never used again.
    pub fn remove(&mut self, id: &str) -> Result<SessionRule, RuleError> {
        let index = self.rules.iter().position(|rule| rule.id == id).ok_or(RuleError::Unknown)?;
        Ok(self.rules.remove(index))
    }
}

fn checked(typed: &str) -> Result<String, RuleError> {
    let text = sanitise::sanitise(typed);
    match text.chars().count() {
        0 => Err(RuleError::Empty),
        1..=MAX_RULE_CHARS => Ok(text),
        length => Err(RuleError::TooLong(length)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_are_never_reused() {
        let mut store = RuleStore::default();
        store.add("one").unwrap();
        store.add("two").unwrap();
        assert_eq!(store.remove("R2").unwrap().text, "two");
        assert_eq!(store.add("three").unwrap().id, "R3");
        assert_eq!(store.rules().iter().map(|rule| rule.id.as_str()).collect::<Vec<_>>(), ["R1", "R3"]);
        assert_eq!(RuleStore::after(store.issued()).add("four").unwrap().id, "R4");
    }

    #[test]
    fn limits_refuse_and_change_nothing() {
        let mut store = RuleStore::default();
        assert_eq!(store.add(" \x1b[31m\n"), Err(RuleError::Empty));
        assert_eq!(store.add(&"語".repeat(501)), Err(RuleError::TooLong(501)));
        assert_eq!(store, RuleStore::default());
        for _ in 0..20 {
            store.add(&format!("\x1b[1m{}", "語".repeat(500))).unwrap();
        }
        assert_eq!(store.add("one more"), Err(RuleError::Full));
    }

    #[test]
    fn editing_keeps_the_id_and_checks_the_text() {
        let mut store = RuleStore::default();
        store.add("one").unwrap();
        store.add("two").unwrap();
        assert_eq!(store.edit("R2", "deux").unwrap(), SessionRule::new("R2".into(), "deux".into()));
        assert_eq!(store.edit("R2", ""), Err(RuleError::Empty));
        assert_eq!(store.edit("R9", "x"), Err(RuleError::Unknown));
        assert_eq!(store.remove("R9"), Err(RuleError::Unknown));
        assert_eq!(store.rules().iter().map(|rule| rule.text.as_str()).collect::<Vec<_>>(), ["one", "deux"]);
    }
}
