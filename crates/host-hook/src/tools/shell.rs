//! Describes a shell call: where it runs, and whether bash's reading of it holds.

use interlock_types::{Effect, Shell, ShellCommand};

use crate::Harness;
use crate::site::Site;

/// `program` is the shell that the harness will use, if that is known.
pub(super) fn run(text: &str, program: Option<&str>, site: &Site<'_>) -> Vec<Effect> {
    let mut command = ShellCommand::new(Shell::Bash, text);
    command.runs_in_cwd = site.folder_is_sure;
    command.prefix = (site.has_moved() && site.folder_is_sure).then(|| format!("cd {}", quote(site.folder.as_str())));
    let is_bash =
        program.is_some_and(|program| matches!(program.rsplit(['/', '\\']).next(), Some("bash" | "bash.exe")));
    if !is_bash && !reads_alike_in_zsh(text) {
        command.unprovable = Some("the shell may not be bash, and others read this command differently".to_owned());
    }
    [Effect::Run(command)].into_iter().chain(uninstalled_hooks(text, site)).collect()
}

pub(super) fn run_powershell(text: &str, site: &Site<'_>) -> Vec<Effect> {
    let mut command = ShellCommand::new(Shell::PowerShell, text);
    command.runs_in_cwd = site.folder_is_sure && !site.has_moved();
    [Effect::Run(command)].into_iter().chain(uninstalled_hooks(text, site)).collect()
}

/// The text as one word of a POSIX shell.
pub(crate) fn quote(text: &str) -> String {
    format!("'{}'", text.replace('\'', r"'\''"))
}

/// `interlock hook uninstall` changes a harness's settings without naming them.
fn uninstalled_hooks(text: &str, site: &Site<'_>) -> Vec<Effect> {
    let words: Vec<_> = text.split_whitespace().map(|word| word.trim_matches(['\'', '"'])).collect();
    let uninstalls = |words: &[&str]| matches!(words, [program, "hook", "uninstall"] if program.ends_with("interlock"));
    let harnesses = words.windows(3).any(uninstalls).then_some(Harness::ALL).into_iter().flatten();
    harnesses.map(|harness| Effect::Edit(harness.hooks_file(site.workspace).into_string())).collect()
}

/// Whether the text avoids what zsh expands and bash does not, such as `**/`, `=ls`, `$x:h` and `<1-9>`.
fn reads_alike_in_zsh(text: &str) -> bool {
    let (mut quote, mut previous, mut characters) = (None, ' ', text.chars());
    while let Some(character) = characters.next() {
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (Some('\''), _) => {}
            (_, '\\') => drop(characters.next()),
            (_, '$' | '`') => return false,
            (Some(_), _) => {}
            (None, '\'' | '"') => quote = Some(character),
            (None, '(' | '<' | '{' | '^' | '#') => return false,
            (None, '*') if previous == '*' => return false,
            (None, '=') if previous.is_whitespace() || ";&|>'\"".contains(previous) => return false,
            (None, _) => {}
        }
        previous = character;
    }
    true
}

#[test]
fn only_what_zsh_reads_as_bash_does_counts_as_alike() {
    for alike in ["ls src/*.ts | head -3", "git log --format=%h HEAD~2", r#"grep -n '$x(' "a\"^" 2>/dev/null"#] {
        assert!(reads_alike_in_zsh(alike), "{alike}");
    }
    for different in ["cat **/*", "cat =ls", "cat $HOME:h", "cat \"$a[1]\"", "cat <1-9>", "cat ^a", r"cat \' $x \'"] {
        assert!(!reads_alike_in_zsh(different), "{different}");
    }
}
