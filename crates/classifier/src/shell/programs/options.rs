//! Divides a program's words as `getopt_long` and git do, for the stages that only describe. No proof rests on it.

/// A program's options and operands.
#[derive(Default)]
pub(in crate::shell) struct Options<'w> {
    /// Each option under all its names, with its value.
    found: Vec<(&'static str, Option<&'w str>)>,
    pub(in crate::shell) operands: Vec<&'w str>,
    /// How many operands come before `--`, if there is one.
    pub(in crate::shell) separator: Option<usize>,
    /// Whether an option is not in the list, or is abbreviated.
    pub(in crate::shell) has_unknown: bool,
}

fn names(option: &str) -> impl Iterator<Item = &str> {
    option.trim_end_matches('=').split('|')
}

impl<'w> Options<'w> {
    /// `known` lists options such as `f|force e|exclude=`, where `=` marks one that needs a value.
    pub(in crate::shell) fn parse(words: impl IntoIterator<Item = &'w str>, known: &'static str) -> Self {
        let find = |is_it: &dyn Fn(&str) -> bool| known.split_whitespace().find(|option| names(option).any(is_it));
        let (mut parsed, mut words) = (Self::default(), words.into_iter());
        while let Some(word) = words.next() {
            if parsed.separator.is_some() || word == "-" || !word.starts_with('-') {
                parsed.operands.push(word);
            } else if word == "--" {
                parsed.separator = Some(parsed.operands.len());
            } else if let Some(long) = word.strip_prefix("--") {
                let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let exact = find(&|known| known.len() > 1 && known == name);
                parsed.has_unknown |= exact.is_none();
                if let Some(option) = exact.or_else(|| find(&|known| known.len() > 1 && known.starts_with(name))) {
                    parsed.found.push((option, value.or_else(|| option.ends_with('=').then(|| words.next())?)));
                }
            } else {
                let mut letters = word.chars();
                letters.next();
                while let Some(letter) = letters.next() {
                    match find(&|known| known.chars().eq([letter])) {
                        Some(option) if option.ends_with('=') => {
                            let attached = Some(letters.as_str()).filter(|rest| !rest.is_empty());
                            parsed.found.push((option, attached.or_else(|| words.next())));
                            break;
                        }
                        Some(option) => parsed.found.push((option, None)),
                        None => parsed.has_unknown = true,
                    }
                }
            }
        }
        parsed
    }

    /// One item for each time that any of these options is given.
    pub(in crate::shell) fn each(&self, wanted: &str) -> impl Iterator<Item = Option<&'w str>> {
        let is_wanted = move |option| names(option).any(|name| wanted.split(' ').any(|wanted| wanted == name));
        self.found.iter().filter(move |(option, _)| is_wanted(option)).map(|(_, value)| *value)
    }

    pub(in crate::shell) fn has(&self, wanted: &str) -> bool {
        self.each(wanted).next().is_some()
    }

    /// An unknown option may take a dry run back, as `--no-dry-run` does.
    pub(in crate::shell) fn is_surely_dry_run(&self) -> bool {
        self.has("dry-run") && !self.has_unknown
    }

    /// The last value given.
    pub(in crate::shell) fn value(&self, wanted: &str) -> Option<&'w str> {
        self.each(wanted).flatten().last()
    }
}
