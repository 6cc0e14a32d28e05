//! The rights that a command needs for the paths that it names.

use std::path::{Component, Path};

use interlock_types::{Exit, Right};

use super::{Need, addresses};
use crate::git::holds_repository;
use crate::place::Target;
use crate::shell::context::Context;
use crate::shell::expand::{Arg, Value, World};
use crate::shell::flow::Call;
use crate::shell::programs::wants::{FILE_TOOLS, TEXT_TOOLS};
use crate::wildcard::any_matches;

const TEMP: &str = "/tmp /private/tmp /var/folders /private/var/folders";
const SYSTEM: &str = "/usr /bin /sbin /lib /lib32 /lib64 /etc /nix/store /sys/devices/system/cpu /sys/fs/cgroup \
    /proc/self /proc/cpuinfo /proc/meminfo /proc/version";
const DEVICES: &str = "/dev/null /dev/zero /dev/*random /dev/std* /dev/tty /dev/fd/* /dev/shm/*";
/// Under home.
const TOOLCHAINS: &str = ".cargo/bin .cargo/registry .cargo/git .rustup go/pkg go/bin .nvm .volta .bun .deno .pyenv .rbenv .asdf .sdkman \
    .npm .m2/repository .gradle/caches .local/bin .local/share/mise .local/share/uv .local/share/pnpm .cache/go-build";
/// A word that starts with one of these is a path even where there is no such folder.
const DATA_FOLDERS: &str = "Users home root Volumes mnt media srv var private Library Applications";
/// The sandbox has its own of these, so no right can show the host's.
const KERNELS: &str = "/proc /sys /dev /run";
/// Folders of everything. A relative one is under home.
const WIDE: &str = ".local .local/share .local/state .config .cache /var /var/lib /srv /mnt /media /opt";
const AGENT_FOLDERS: &str = ".pi .claude .codex .agents .gemini";
/// Their first operand is a pattern or a script, unless a flag gives one.
const MATCHERS: &str = "grep egrep fgrep rg ag sed awk gawk jq yq";
const TEXT_FLAGS: &str = "-e -c -E --eval --regexp --grep -run -name -iname -path -ipath -regex -g --glob --exclude* --include* \
    --message --title --body --format --pretty";

const MAX_REMOVED: usize = 50;

#[derive(PartialEq)]
enum Access {
    None,
    Read,
    Write,
}

fn access(context: &Context<'_>, target: &Target) -> Access {
    if target.in_project {
        return Access::Write;
    }
    let (place, real) = (context.place, &target.real);
    let is_named = |test: &dyn Fn(&Path) -> bool| target.names().any(test);
    let is_on_path = || {
        let mut folders = place.workspace.variable("PATH").into_iter().flat_map(std::env::split_paths);
        folders
            .any(|folder| folder.is_absolute() && folder != place.home && is_named(&|name| name.starts_with(&folder)))
    };
    // A toolchain such as /opt/a keeps its other files beside its programs.
    let is_beside_path = || {
        let mut folders = place.workspace.variable("PATH").into_iter().flat_map(std::env::split_paths);
        folders.any(|folder| folder.parent().is_some_and(|above| above.iter().count() > 2 && real.starts_with(above)))
    };
    let temp = place.workspace.variable("TMPDIR").filter(|folder| folder.len() > 1);
    match real.strip_prefix(&place.home) {
        _ if is_named(&|name| any_matches(DEVICES, &name.to_string_lossy())) => Access::Write,
        Ok(rest) if is_under(TOOLCHAINS, rest) || is_on_path() => Access::Read,
        Ok(rest) if place.is_installed(target) && !is_under(AGENT_FOLDERS, rest) => Access::Read,
        Ok(_) => Access::None,
        Err(_) if is_under(TEMP, real) || temp.is_some_and(|temp| real.starts_with(temp)) => Access::Write,
        Err(_)
            if is_named(&|name| is_under(SYSTEM, name))
                || is_on_path()
                || is_beside_path()
                || place.is_installed(target) =>
        {
            Access::Read
        }
        Err(_) => Access::None,
    }
}

fn is_under(folders: &str, path: &Path) -> bool {
    folders.split_whitespace().any(|folder| path.starts_with(folder))
}

/// A right for a real path, unless that would be a right to nearly everything.
fn right_to(context: &Context<'_>, real: &Path, right: fn(String) -> Right) -> Need {
    let place = context.place;
    let in_home = real.strip_prefix(&place.home).unwrap_or(real);
    let is_wide = place.home.starts_with(real)
        || place.project.as_ref().is_some_and(|project| project.starts_with(real))
        || WIDE.split_whitespace().any(|wide| in_home == Path::new(wide));
    if is_wide || is_under(KERNELS, real) { Need::Exit(Exit::Folder) } else { Need::Right(right(place.spell(real))) }
}

fn is_withheld(context: &Context<'_>, target: &Target) -> bool {
    (context.place.private(target).is_some() || context.place.is_hidden(&target.real)) && target.real.exists()
}

pub(super) fn of_read(context: &Context<'_>, target: &Target) -> Option<Need> {
    let is_needed = access(context, target) == Access::None || is_withheld(context, target);
    is_needed.then(|| right_to(context, &target.real, Right::Read))
}

pub(super) fn of_listing(context: &Context<'_>, folder: &Target) -> Option<Need> {
    // A glob lists the folders on the way to its matches too.
    let is_on_the_way = context.place.cwd.starts_with(&folder.real);
    (!is_on_the_way && folder.real.is_dir() && !folder.in_project).then(|| of_read(context, folder))?
}

/// A program that is run in another folder builds there.
pub(super) fn of_working_folder(context: &Context<'_>, world: &World) -> Option<Need> {
    let folder = context.place.target(&world.cwd.as_ref()?.real);
    (access(context, &folder) == Access::None).then(|| right_to(context, &folder.real, Right::Write))
}

fn is_in_project(context: &Context<'_>, word: &Value, world: &World) -> bool {
    locate(context, word, world).is_some_and(|target| target.in_project)
}

pub(super) fn is_writable(context: &Context<'_>, word: &Value, world: &World) -> bool {
    locate(context, word, world).is_some_and(|target| access(context, &target) == Access::Write)
}

pub(super) fn is_about_files(need: &Need) -> bool {
    matches!(need, Need::Right(Right::Read(_) | Right::Write(_)) | Need::Exit(Exit::Folder))
}

/// Where the known start of a word leads.
fn locate(context: &Context<'_>, word: &Value, world: &World) -> Option<Target> {
    let start = || word.stretches().next()?.rsplit_once('/').map(|(folder, _)| folder);
    let path = word.known().or_else(start).filter(|path| !path.is_empty())?;
    match path.strip_prefix("~/") {
        Some(rest) => Some(context.place.target(&context.place.home.join(rest))),
        None => context.locate(path, world),
    }
}

/// For a file that is opened and written. One that is new is delivered afterwards.
pub(super) fn of_write(context: &Context<'_>, word: &Value, world: &World) -> Option<Need> {
    addresses::of_text(word.text()).or_else(|| of_change(context, &locate(context, word, world)?, false))
}

/// `is_replaced` says that a file tool may remove or rename the path, which takes the folder that holds it.
fn of_change(context: &Context<'_>, target: &Target, is_replaced: bool) -> Option<Need> {
    let place = context.place;
    match access(context, target) {
        Access::Write => {
            let is_guarded = || place.sensitive(target).or_else(|| place.private_to_change(target)).is_some();
            match target.in_project && (is_guarded() || place.is_hidden(&target.real)) {
                true if target.real.iter().any(|name| name == ".git") => Some(Need::Exit(Exit::Git)),
                is_guarded => is_guarded.then(|| Need::Right(Right::Write(place.spell(&target.real)))),
            }
        }
        // Programs there run unasked, and some of it is a cache whose changes would be dropped.
        Access::Read => Some(Need::Exit(Exit::Folder)),
        Access::None if place.private(target).is_some() => Some(Need::Exit(Exit::Folder)),
        Access::None if is_replaced => {
            let folder = target.real.ancestors().skip(1).find(|above| above.is_dir())?;
            Some(right_to(context, folder, Right::Write))
        }
        Access::None => Some(right_to(context, &target.real, Right::Write)),
    }
}

/// For a word that may be an address, a path or neither, by itself or after `=`.
pub(super) fn of_word(context: &Context<'_>, word: &Value, world: &World) -> Option<Need> {
    let text = word.text();
    let setting = text.split_once('=').filter(|(name, _)| !name.contains(['/', ' ']));
    if setting.is_some_and(|(name, _)| name.ends_with("PATH") || any_matches(TEXT_FLAGS, name)) {
        return None;
    }
    let attached = ["-I../", "-L../"].iter().any(|start| text.starts_with(start)).then(|| text.get(2..)).flatten();
    let value = attached.unwrap_or(setting.map_or(text, |(_, value)| value));
    addresses::of_text(value).or_else(|| of_path(context, &word.part(value), world))
}

pub(super) fn of_path(context: &Context<'_>, word: &Value, world: &World) -> Option<Need> {
    let text = word.text();
    // `/api/users` and `/^a/d` are no paths.
    let is_rooted = |top: &str| any_matches(DATA_FOLDERS, top) || Path::new("/").join(top).is_dir();
    let is_path = match Path::new(text).components().nth(1) {
        _ if text.contains('\n') || text.starts_with('-') => false,
        Some(Component::Normal(top)) if text.starts_with('/') => is_rooted(&top.to_string_lossy()),
        _ => !text.starts_with('/'),
    };
    of_read(context, &is_path.then(|| locate(context, word, world))??)
}

pub(super) fn of_call(context: &Context<'_>, call: Call<'_>) -> Vec<Need> {
    if call.is(TEXT_TOOLS) {
        return Vec::new();
    }
    let is_file_tool = call.is(FILE_TOOLS);
    let takes_text = |flag: &str| any_matches(TEXT_FLAGS, flag) && !(is_file_tool && any_matches("-c -E", flag));
    let mut words: Vec<&Arg> = call.with_previous().filter(|(_, flag)| !takes_text(flag)).map(|(arg, _)| arg).collect();
    if call.is(MATCHERS) && !call.has("-e -f --regexp* --files") {
        let is_pattern = |arg: &&Arg| !arg.text().starts_with('-') && !arg.text().chars().all(|c| c.is_ascii_digit());
        words.iter().position(is_pattern).map(|at| words.remove(at));
    }
    let of_arg = |arg: &&Arg| match () {
        () if arg.text() == "/" => call.is("find ls du grep rg fd tree").then_some(Need::Exit(Exit::Folder)),
        () if is_file_tool || call.name == "git" => of_path(context, &arg.value, call.world),
        () => of_word(context, &arg.value, call.world),
    };
    let mut needs: Vec<_> = words.iter().filter_map(of_arg).collect();
    needs
        .extend(call.program.text().contains('/').then(|| of_path(context, &call.program.value, call.world)).flatten());
    needs.extend(takes_repository(context, call).then_some(Need::Exit(Exit::Git)));
    for (path, is_replaced) in changed_paths(context, call) {
        let Some(target) = locate(context, &path, call.world) else { continue };
        // The right to change it holds the right to read it.
        needs.retain(|need| Some(need) != of_read(context, &target).as_ref());
        needs.extend(of_change(context, &target, is_replaced));
    }
    needs
}

/// No confined command can remove or move a `.git`, so it would take only the files around one.
fn takes_repository(context: &Context<'_>, call: Call<'_>) -> bool {
    let changes = call.changes();
    let moved = changes.copy.iter().filter(|copy| copy.removes_sources).flat_map(|copy| &copy.sources);
    let paths = changes.deleted.iter().filter(|_| changes.is_recursive).chain(moved).take(MAX_REMOVED);
    let targets = paths.filter_map(|path| locate(context, &Value::from(call.value_of(path).known()?), call.world));
    targets.filter(|it| it.in_project && it.aliases.is_empty()).any(|it| holds_repository(&it.real))
}

/// Each with whether it may be removed or renamed.
fn changed_paths(context: &Context<'_>, call: Call<'_>) -> Vec<(Value, bool)> {
    let changes = call.changes();
    let real = |path: &str| locate(context, &call.value_of(path), call.world).map(|target| target.real);
    let edited = changes.edited.iter().filter(|path| real(path).is_some_and(|real| real.exists()));
    let mut paths: Vec<_> = changes.deleted.iter().chain(edited).map(|it| (call.value_of(it), true)).collect();
    // An empty folder is not delivered.
    paths.extend(changes.written.iter().map(|it| (call.value_of(it), call.is("mkdir ln"))));
    if let Some(copy) = &changes.copy {
        let into_folder = real(copy.destination).is_some_and(|real| real.is_dir());
        paths.push((call.value_of(copy.destination), !into_folder));
        let landings = copy.sources.iter().map(|source| call.landing(copy, source, into_folder));
        paths.extend(landings.filter(|path| is_in_project(context, path, call.world)).map(|path| (path, true)));
        paths.extend(copy.sources.iter().filter(|_| copy.removes_sources).map(|source| (call.value_of(source), true)));
    }
    if call.name == "find" && call.has("-delete") {
        paths.extend(call.find_parts().0.iter().map(|root| (root.value.clone(), false)));
    }
    paths
}
