//! Learns from each real program how many words each listed flag takes, and compares that with the table.
//!
//! A flag is followed by one that no program knows. It took that one for its value if the program then succeeds or
//! says something new about it, or if the program asks for a value when the flag is its last word.

use std::path::PathBuf;
use std::process::Stdio;

use interlock_xtask::rig::Home;
use interlock_xtask::toolchain::program;

use crate::shell::proof::flags::{Takes, entries};
use crate::shell::proof::programs::{FIND_TESTS, Operands, Program, TABLES};

const PROBE: &str = "--no-such-flag";
/// Programs that a machine may lack, with their conda-forge packages.
const PACKAGES: &[(&str, &str)] = &[
    ("rg", "ripgrep"),
    ("free", "procps-ng"),
    ("column", "util-linux"),
    ("hexdump", "util-linux"),
    ("rev", "util-linux"),
];
const MISSING_VALUE: &[&str] = &[
    "requires a",
    "missing argument",
    "missing value",
    "needs an argument",
    "value is required",
    "specify one or more",
];
const BUILTINS: &[&str] = &["pwd", "type"];

struct Prober {
    home: Home,
    bwrap: PathBuf,
}

impl Prober {
    /// What the program prints when it is given these words, and whether it succeeds.
    fn run(&self, entry: &Program, words: &[&str]) -> (String, bool) {
        let mut name = entry.name.split(' ');
        let first = name.next().unwrap();
        let mut command = self.home.command(&self.bwrap);
        command.args("--ro-bind / / --dev /dev --unshare-all --die-with-parent timeout 20".split(' '));
        if BUILTINS.contains(&first) {
            command.args(["bash", "-c", "\"$0\" \"$@\"", first]);
        } else {
            let package = PACKAGES.iter().find(|(known, _)| *known == first).map_or(first, |(_, package)| package);
            command.arg(program(first, package).unwrap());
        }
        let output = command.args(name).args(words).stdin(Stdio::null()).output().unwrap();
        (String::from_utf8_lossy(&[output.stderr, output.stdout].concat()).into_owned(), output.status.success())
    }

    /// How many words the flag takes. `rejection` is what the program says of the probe alone.
    fn arity(&self, entry: &Program, flag: &str, rejection: &str) -> Option<usize> {
        let (printed, succeeded) = self.run(entry, &[flag, PROBE]);
        let about_probe = printed.lines().find(|line| line.contains(PROBE.trim_start_matches('-')));
        let as_last_word = self.run(entry, &[flag]).0.lines().next().unwrap_or_default().to_lowercase();
        // A version that lacks the flag does nothing at all.
        if as_last_word.contains(&format!("'{flag}' which wasn't expected")) {
            return None;
        }
        // Ripgrep 13 refuses a value that starts with a dash, and asks for its pattern before it asks for a value.
        if about_probe == Some(rejection) {
            let lacks_operand = as_last_word.contains("required arguments were not provided");
            return Some(usize::from(lacks_operand && self.run(entry, &["a", flag]).0.contains("requires a value")));
        }
        if as_last_word.contains("takes two") {
            return Some(2);
        }
        let wants_value = MISSING_VALUE.iter().any(|words| as_last_word.contains(words));
        Some(usize::from(
            wants_value || succeeded || about_probe.is_some() || printed.contains("required arguments were not"),
        ))
    }

    fn disagreements(&self, entry: &Program) -> Vec<String> {
        let table = if entry.operands == Operands::Find { FIND_TESTS } else { entry.flags };
        if table.is_empty() {
            return Vec::new();
        }
        let printed = self.run(entry, &[PROBE]).0;
        let rejection = printed.lines().next().unwrap_or_default();
        let differs = |(flag, takes): (&str, Takes)| {
            let listed = match takes {
                Takes::Nothing | Takes::Optional => 0,
                Takes::Pair => 2,
                Takes::Value | Takes::ValueUnlessLast | Takes::Pattern | Takes::File => 1,
            };
            let real = self.arity(entry, flag, rejection)?;
            (real != listed).then(|| format!("{} {flag} takes {real} words, not {listed}", entry.name))
        };
        entries(table).filter(|(flag, _)| flag.starts_with('-') && *flag != "-NUM").filter_map(differs).collect()
    }
}

fn prober() -> Prober {
    let home = Home::new().unwrap();
    home.write("README.md", "stashed\n").unwrap();
    home.git(&["stash", "-q"]).unwrap();
    Prober { home, bwrap: program("bwrap", "bubblewrap").unwrap() }
}

#[test]
fn every_flag_takes_as_many_words_as_the_table_says() {
    let prober = prober();
    let wrong: Vec<_> =
        TABLES.iter().flat_map(|table| table.iter()).flat_map(|entry| prober.disagreements(entry)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
fn a_wrong_arity_is_noticed() {
    let flags = &["-r= -k -u"];
    let entry =
        Program { name: "sort", operands: Operands::Files, flags, side_effects: &[], proven: &[], refused: &[] };
    assert_eq!(prober().disagreements(&entry).len(), 2);
}
