//! Git's reading forms, in the project's own repository.

use std::path::Path;

use super::{Reader, after_program};
use crate::git::Repository;
use crate::shell::expand::{Arg, World};
use crate::shell::flow::Call;
use crate::shell::proof::access::Mode;
use crate::shell::proof::flags::Parsed;
use crate::shell::proof::git_output::GitOutput;
use crate::shell::proof::programs::{GitFeature, GitOperands, Operands};
use crate::shell::proof::{Doubt, Ground, Proof, Verdict, quoted};
use crate::wildcard::any_matches;

/// Any other `GIT_*` variable may move the repository, add config or name a program.
const HARMLESS_VARIABLES: &str = "GIT_AUTHOR_* GIT_COMMITTER_* GIT_*EDITOR GIT_PAGER GIT_SSL_* GIT_SSH* GIT_ASKPASS GIT_LFS_* \
    GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_PS1_* GIT_PROMPT_* GIT_COMPLETION_* GIT_CONFIG_NOSYSTEM \
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CEILING_DIRECTORIES GIT_COMMIT GIT_BRANCH GIT_URL GIT_TOKEN GIT_USER*";
const PLAIN_SETTINGS: &str = "user.name user.email remote.*.url branch.*.remote branch.*.merge init.defaultbranch core.hookspath \
    core.autocrlf pull.rebase push.default commit.gpgsign";

/// The `-C` folders, the first option that is not proven, and the words from the subcommand on.
fn before_subcommand(mut words: &[Arg]) -> (Vec<&Arg>, Option<&Arg>, &[Arg]) {
    let (mut folders, mut unproven) = (Vec::new(), None);
    while let [option, rest @ ..] = words
        && option.text().starts_with('-')
    {
        words = rest;
        match (option.text(), rest) {
            ("-C", [folder, rest @ ..]) => {
                folders.push(folder);
                words = rest;
            }
            ("--no-pager" | "-P" | "--no-optional-locks", _) => {}
            // The subcommand is still found, so that the alarms hear of the files that it would print.
            ("-c" | "--git-dir" | "--work-tree" | "--namespace", [_, rest @ ..]) => {
                (unproven, words) = (unproven.or(Some(option)), rest);
            }
            _ => unproven = unproven.or(Some(option)),
        }
    }
    (folders, unproven, words)
}

impl Reader<'_> {
    pub(super) fn prove_git(&mut self, call: Call<'_>) -> Verdict {
        let (folders, option, rest) = before_subcommand(call.args);
        let (entry, world) = (self.entry("git", rest), self.context.enter(&folders, call.world));
        let table = entry.as_ref().map(|(program, _)| program.flags).unwrap_or_default();
        for output in world.cwd.iter().flat_map(|cwd| GitOutput::of(rest, table, &cwd.real)) {
            self.open(&".".into(), Mode::Git(output), &world);
        }
        let (program, args) = entry?;
        let Operands::Git(operands, features) = program.operands else { return Err("git has no reader".into()) };
        let parsed = self.parse(program, Call { args, world: &world, ..call });
        let checked = self.check_git_operands(operands, &parsed, &world);
        if let Some(why) = option
            .map(|option| format!("git's option {} is not proven", quoted(option.text())))
            .or(parsed.refusal.clone())
        {
            return Err(why.into());
        }
        checked?;
        if parsed.values("--format --pretty --sort").any(Repository::format_runs_program) {
            return Err("its format makes git run another program".into());
        }
        self.own_repository(&world, features)?;
        Ok(Proof(Ground::ReadsRepository))
    }

    pub(super) fn own_repository(&self, world: &World, features: &[GitFeature]) -> Result<Repository, Doubt> {
        let names = self.place.workspace.variables.range("GIT_".to_owned()..).map(|(name, _)| name);
        if let Some(name) =
            names.take_while(|name| name.starts_with("GIT_")).find(|name| !any_matches(HARMLESS_VARIABLES, name))
        {
            return Err(format!("{name} is set, which changes what git does").into());
        }
        let not_ours = || Doubt::from("it does not run in the project's own repository");
        let cwd = world.cwd.as_ref().ok_or_else(not_ours)?;
        let root = &self.place.work_tree_of(&cwd.real).ok_or_else(not_ours)?;
        // Git stops at the first folder that holds a repository or looks like a bare one.
        let is_repository =
            |folder: &Path| [".git", "HEAD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok());
        if cwd.real.ancestors().take_while(|folder| *folder != root).any(is_repository) {
            return Err(not_ours());
        }
        Ok(self.place.git.vetted(root, features)?)
    }

    fn check_git_operands(&mut self, kind: GitOperands, parsed: &Parsed<'_>, world: &World) -> Result<(), Doubt> {
        let allowed = match kind {
            GitOperands::None => parsed.operands.is_empty(),
            GitOperands::OnlyWith(flags) => parsed.operands.is_empty() || parsed.has(flags),
            GitOperands::SettingName => {
                let is_plain =
                    |key: &Arg| key.pattern.is_none() && any_matches(PLAIN_SETTINGS, &key.text().to_lowercase());
                matches!(parsed.operands.as_slice(), [key] if is_plain(key)) && parsed.late.is_empty()
            }
            GitOperands::Names | GitOperands::Content | GitOperands::PatternThenContent => {
                let paths = if kind == GitOperands::PatternThenContent {
                    after_program(parsed, "-e")?.1
                } else {
                    &parsed.operands
                };
                for (index, path) in
                    (parsed.operands.len() - paths.len()..).zip(paths).filter(|(_, path)| !is_exclusion(path.text()))
                {
                    let is_path = parsed.before_separator.is_some_and(|count| index >= count);
                    self.open(
                        &path.value,
                        Mode::Revision { is_path, shows_content: kind != GitOperands::Names },
                        world,
                    );
                }
                true
            }
        };
        if allowed { Ok(()) } else { Err("with these operands it may change something".into()) }
    }
}

/// A pathspec that only leaves paths out.
fn is_exclusion(text: &str) -> bool {
    [":!", ":^", ":(exclude)"].iter().any(|magic| text.starts_with(magic)) && !text.contains("..")
}
