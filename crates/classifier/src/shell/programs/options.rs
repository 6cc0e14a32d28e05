//! Divides a program's words as `getopt_long` and git do, for the stages that only describe. No proof rests on it.

/// A program's options and operands.
#[derive(Default)]
pub(in crate::shell) struct Options<'w> {
    /// Each option under all its names, with its value.
    found: Vec<(&'static str, Option<&'w str>)>,
    pub(in crate::shell) operands: Vec<&'w str>,
    /// How many operands come before `--`, if there is one.
    pub(in crate::shell) separator: Option<usize>,
    /// Whether an option is not in the list, is abbreviated, or is marked as not understood.
    pub(in crate::shell) has_unknown: bool,
}

fn names(option: &str) -> impl Iterator<Item = &str> {
    option.trim_start_matches('?').trim_end_matches('=').split('|')
}

impl<'w> Options<'w> {
    /// `known` lists options such as `f|force e|exclude=`, where `=` marks one that needs a value, and a `?` in
    /// front one whose effect is not understood.
    pub(in crate::shell) fn parse(words: impl IntoIterator<Item = &'w str>, known: &'static str) -> Self {
        Self::divide(words.into_iter(), known, true)
    }

    /// The same for a program that takes no abbreviation of a long option.
    pub(in crate::shell) fn parse_unabbreviated(words: impl IntoIterator<Item = &'w str>, known: &'static str) -> Self {
        Self::divide(words.into_iter(), known, false)
    }

    fn divide(mut words: impl Iterator<Item = &'w str>, known: &'static str, abbreviates: bool) -> Self {
        let find = |is_it: &dyn Fn(&str) -> bool| known.split_whitespace().find(|option| names(option).any(is_it));
        let mut parsed = Self::default();
        while let Some(word) = words.next() {
            if parsed.separator.is_some() || word == "-" || !word.starts_with('-') {
                parsed.operands.push(word);
            } else if word == "--" {
                parsed.separator = Some(parsed.operands.len());
            } else if let Some(long) = word.strip_prefix("--") {
                let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
                let exact = find(&|known| known.len() > 1 && known == name);
                parsed.has_unknown |= exact.is_none();
                if let Some(option) =
                    exact.or_else(|| find(&|known| abbreviates && known.len() > 1 && known.starts_with(name)))
                {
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
        parsed.has_unknown |= parsed.found.iter().any(|(option, _)| option.starts_with('?'));
        parsed
    }

    /// Each time that any of these options is given: the name as it is wanted, and its value.
    pub(in crate::shell) fn in_order<'n>(&self, wanted: &'n str) -> impl Iterator<Item = (&'n str, Option<&'w str>)> {
        let name_of = move |option| wanted.split(' ').find(|wanted| names(option).any(|name| name == *wanted));
        self.found.iter().filter_map(move |(option, value)| Some((name_of(option)?, *value)))
    }

    /// One item for each time that any of these options is given.
    pub(in crate::shell) fn each(&self, wanted: &str) -> impl Iterator<Item = Option<&'w str>> {
        self.in_order(wanted).map(|(_, value)| value)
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

/// Asks a real program, for each long option in its help, whether it needs a value, and compares that with `parse`.
#[cfg(test)]
#[cfg(target_os = "linux")]
pub(super) fn check_against_help(program: &std::path::Path, complaint: &str, parse: impl Fn(Vec<&str>) -> Options<'_>) {
    let home = interlock_xtask::rig::Home::new().unwrap();
    let say = |words: &[&str]| {
        let output = home.command(program).args(words).stdin(std::process::Stdio::null()).output().unwrap();
        String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
    };
    let help = say(&["--help"]);
    let lines = help.lines().filter(|line| line.trim_start().starts_with('-'));
    let options = lines.filter_map(|line| line.split([' ', ',', '=', '[']).find(|word| word.starts_with("--")));
    let options: Vec<_> = options.filter(|name| name.len() > 2 && !["--daemon", "--server"].contains(name)).collect();
    assert!(options.len() > 2, "{help}");
    for option in options {
        let takes_value = parse(vec![option, "word"]).operands.is_empty();
        assert_eq!(takes_value, say(&[option]).contains(complaint), "{} {option}", program.display());
    }
}
