//! The pattern of words in a `bash` rule.

use std::path::Path;

use interlock_types::Target;

use crate::wildcard;

#[derive(Clone)]
pub(crate) struct Pattern {
    /// The variables that it sets in front, each with its value's pattern.
    pub(crate) variables: Vec<(String, String)>,
    pub(crate) words: Vec<String>,
}

impl Pattern {
    pub(crate) fn any() -> Self {
        Self { variables: Vec::new(), words: vec!["*".to_owned()] }
    }

    /// One for each command of a pipeline.
    pub(crate) fn stages(pattern: &str, home: &Path) -> Vec<Self> {
        Target::stages(pattern).unwrap_or_default().into_iter().map(|words| Self::new(words, home)).collect()
    }

    fn new(words: Vec<String>, home: &Path) -> Self {
        let plain = |word: String| {
            let mut letters: Vec<_> = word.chars().collect();
            letters.dedup_by(|one, other| (*one, *other) == ('*', '*'));
            let word = String::from_iter(letters);
            let rest = ["~", "$HOME", "${HOME}"].iter().find_map(|start| word.strip_prefix(start));
            let rest = rest.filter(|rest| rest.is_empty() || rest.starts_with(['/', '*']));
            rest.map(|rest| format!("{}{rest}", home.display())).unwrap_or(word)
        };
        let mut words = words.into_iter().map(plain).peekable();
        let is_assignment = |word: &String| word.split_once('=').is_some_and(|(name, _)| !name.contains(['*', '/']));
        let assignments = std::iter::from_fn(|| words.next_if(is_assignment));
        let variables =
            assignments.filter_map(|word| word.split_once('=').map(|(name, value)| (name.into(), value.into())));
        let (variables, mut words): (_, Vec<_>) = (variables.collect(), words.collect());
        words.extend(words.is_empty().then(|| "*".to_owned()));
        Self { variables, words }
    }

    /// Whether these are its words, in its order. A `*` may span words, and a last one may stand for none.
    pub(crate) fn spells(&self, given: &[&str]) -> bool {
        let (pattern, text) = (self.words.join("\0"), given.join("\0"));
        wildcard::matches(&pattern, &text)
            || pattern.strip_suffix("\0*").is_some_and(|fixed| wildcard::matches(fixed, &text))
    }

    /// For one like `*DROP TABLE*`, whose words may stand inside a quoted argument, or in the command's input.
    pub(crate) fn is_within(&self, given: &[&str], input: &str) -> bool {
        let is_open = self.words.iter().rev().skip(1).any(|word| word.starts_with('*'));
        if !is_open {
            return false;
        }
        // Keywords are written in capitals, and mean the same without.
        let is_keyword = |word: &str| word.len() > 3 && word.chars().all(|c| c.is_ascii_uppercase());
        let folds = self.words.iter().any(|word| is_keyword(word.trim_matches('*')));
        let plain = |text: String| {
            let text = text.split_whitespace().collect::<Vec<_>>().join(" ");
            if folds { text.to_lowercase() } else { text }
        };
        let (pattern, words) = (plain(self.words.join(" ")), plain(given.join(" ")));
        let patterns = [Some(pattern.as_str()), pattern.strip_suffix(" *")];
        let texts = [plain(format!("{words} {input}")), words];
        patterns.iter().flatten().any(|pattern| texts.iter().any(|text| wildcard::matches(pattern, text)))
    }
}
