//! Git's reading forms, in the project's own repository.

use std::path::{Component, Path};
use std::rc::Rc;

use interlock_types::Privacy;

use super::{Proof, after_program};
use crate::git::Repository;
use crate::shell::command::{Call, quoted};
use crate::shell::expand::Arg;
use crate::shell::flags::Parsed;
use crate::shell::programs::{GitFeature, GitOperands, Operands};
use crate::shell::world::{Folder, World};
use crate::shell::{Analysis, Doubt};
use crate::wildcard::any_matches;

/// Any other `GIT_*` variable may move the repository, add config or name a program.
const HARMLESS_VARIABLES: &str = "GIT_AUTHOR_* GIT_COMMITTER_* GIT_*EDITOR GIT_PAGER GIT_SSL_* GIT_SSH* GIT_ASKPASS GIT_LFS_* \
    GIT_TERMINAL_PROMPT GIT_OPTIONAL_LOCKS GIT_MERGE_AUTOEDIT GIT_PS1_* GIT_PROMPT_* GIT_COMPLETION_* GIT_CONFIG_NOSYSTEM \
    GIT_CONFIG_GLOBAL GIT_CONFIG_SYSTEM GIT_CEILING_DIRECTORIES GIT_COMMIT GIT_BRANCH GIT_URL GIT_TOKEN GIT_USER*";
const PLAIN_SETTINGS: &str = "user.name user.email remote.*.url branch.*.remote branch.*.merge init.defaultbranch core.hookspath \
    core.autocrlf pull.rebase push.default commit.gpgsign";

/// The `-C` folders, any other option before the subcommand, and the subcommand with its arguments.
pub(in crate::shell) fn git_subcommand(args: &[Arg]) -> (Vec<&Arg>, Option<&Arg>, &[Arg]) {
    let (mut folders, mut other, mut rest) = (Vec::new(), None, args);
    loop {
        rest = match rest {
            [option, folder, after @ ..] if option.text == "-C" => {
                folders.push(folder);
                after
            }
            [option, after @ ..] if any_matches("--no-pager -P --no-optional-locks", &option.text) => after,
            [option, after @ ..] if option.text.starts_with('-') => {
                other.get_or_insert(option);
                after
                    .get(usize::from(any_matches("-c --git-dir --work-tree --namespace", &option.text))..)
                    .unwrap_or_default()
            }
            _ => return (folders, other, rest),
        };
    }
}

impl Analysis<'_> {
    /// The world as git sees it after its `-C` options.
    pub(in crate::shell) fn enter(&mut self, folders: &[&Arg], world: &World) -> World {
        let mut world = world.clone();
        for folder in folders {
            let target = self.locate(&folder.text, &world).filter(|_| folder.pattern.is_none());
            world.cwd = target.map(|target| Rc::new(Folder { logical: target.real.clone(), real: target.real }));
        }
        world
    }

    pub(super) fn prove_git(&mut self, call: Call<'_>) -> Proof {
        let (folders, option, rest) = git_subcommand(call.args);
        let (program, args) = self.entry("git", rest)?;
        let Operands::Git(operands, features) = program.operands else { return Err("git has no reader".to_owned()) };
        let world = self.enter(&folders, call.world);
        let parsed = self.parse(program, Call { args, world: &world, ..call });
        let checked = self.check_git_operands(operands, &parsed, &world);
        if let Some(why) = option
            .map(|option| format!("git's option {} is not proven", quoted(&option.text)))
            .or(parsed.refusal.clone())
        {
            return Err(why);
        }
        checked?;
        if parsed.values("--format --pretty --sort").any(Repository::format_runs_program) {
            return Err("its format makes git run another program".to_owned());
        }
        self.own_repository(&world, features)?;
        Ok("only reads the project's own repository")
    }

    pub(super) fn own_repository(&self, world: &World, features: &[GitFeature]) -> Result<Repository, Doubt> {
        let names = self.place.workspace.variables.range("GIT_".to_owned()..).map(|(name, _)| name);
        if let Some(name) =
            names.take_while(|name| name.starts_with("GIT_")).find(|name| !any_matches(HARMLESS_VARIABLES, name))
        {
            return Err(format!("{name} is set, which changes what git does"));
        }
        let not_ours = || "it does not run in the project's own repository".to_owned();
        let root = self
            .place
            .project
            .as_deref()
            .filter(|root| self.place.git.work_tree.as_deref() == Some(root))
            .ok_or_else(not_ours)?;
        let cwd = world.cwd.as_ref().filter(|cwd| cwd.real.starts_with(root)).ok_or_else(not_ours)?;
        // Git stops at the first folder that holds a repository or looks like a bare one.
        let is_repository =
            |folder: &Path| [".git", "HEAD"].iter().any(|name| folder.join(name).symlink_metadata().is_ok());
        if cwd.real.ancestors().take_while(|folder| *folder != root).any(is_repository) {
            return Err(not_ours());
        }
        self.place.git.vetted(root, features)
    }

    fn check_git_operands(&mut self, kind: GitOperands, parsed: &Parsed<'_>, world: &World) -> Result<(), Doubt> {
        let allowed = match kind {
            GitOperands::None => parsed.operands.is_empty(),
            GitOperands::OnlyWith(flags) => parsed.operands.is_empty() || parsed.has(flags),
            GitOperands::SettingName => {
                let is_plain =
                    |key: &Arg| key.pattern.is_none() && any_matches(PLAIN_SETTINGS, &key.text.to_lowercase());
                matches!(parsed.operands.as_slice(), [key] if is_plain(key)) && parsed.late.is_empty()
            }
            GitOperands::Names | GitOperands::Content | GitOperands::PatternThenContent => {
                let paths = if kind == GitOperands::PatternThenContent {
                    after_program(parsed, "-e")?.1
                } else {
                    &parsed.operands
                };
                for (index, path) in (parsed.operands.len() - paths.len()..).zip(paths) {
                    let is_path = parsed.before_separator.is_some_and(|count| index >= count);
                    self.check_revision_or_path(&path.text, is_path, kind != GitOperands::Names, world);
                }
                true
            }
        };
        if allowed { Ok(()) } else { Err("with these operands it may change something".to_owned()) }
    }

    fn check_revision_or_path(&mut self, text: &str, is_path: bool, shows_content: bool, world: &World) {
        if [":!", ":^", ":(exclude)"].iter().any(|magic| text.starts_with(magic)) && !text.contains("..") {
            return;
        }
        let (Some(target), Some(cwd)) = (self.locate(text, world), &world.cwd) else { return };
        // `git diff` compares any two files once a path leaves the work tree, even one that comes back.
        let mut at = cwd.real.clone();
        let stays_inside = Path::new(text).components().all(|part| match part {
            Component::ParentDir => at.pop() && self.place.contains(&at),
            other => {
                at.push(other);
                true
            }
        });
        if !stays_inside || !self.place.contains(&at) {
            self.doubt(format!("{} leaves the repository", quoted(text)));
        }
        self.place.note_if_outside(&target, &mut self.touch);
        // A word such as `origin/secrets/fix` is a branch, unless there is such a file.
        let in_revision = text.rsplit_once([':', ')']).map(|(_, path)| path);
        let is_glob = text.contains(['*', '?', '[', '\\']);
        if shows_content && (is_path || is_glob || in_revision.is_some() || target.real.exists()) {
            let path = in_revision.unwrap_or(text);
            let spelled_out = path.replace(['*', '[', ']', '\\'], "");
            let named = [text, path, &spelled_out].into_iter().find_map(|path| {
                let target = self.guess(path, world);
                self.place.private(&target)
            });
            let matches_env = || {
                (is_glob
                    && path.contains(|c: char| c.is_alphanumeric() || c == '?')
                    && crate::shell::glob::may_match(path, ".env"))
                .then(|| format!("{path} matches .env"))
            };
            named.or_else(matches_env).into_iter().for_each(|why| self.touch.expose(Privacy::Named, why));
        }
    }
}
