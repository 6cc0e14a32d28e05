//! Whether the sandbox shows the paths that a command names, and lets it change those that it would.

use std::path::{Component, Path};

use crate::place::Target;
use crate::shell::context::Context;
use crate::shell::expand::{Arg, Lookup, Value, World};
use crate::shell::flow::Call;
use crate::shell::programs::transfers::is_loopback;
use crate::shell::programs::wants::{FILE_TOOLS, TEXT_TOOLS, Want, of_address};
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
const AGENT_FOLDERS: &str = ".pi .claude .codex .agents .gemini";
/// Their first operand is a pattern or a script, unless a flag gives one.
const MATCHERS: &str = "grep egrep fgrep rg ag sed awk gawk jq yq";
const TEXT_FLAGS: &str = "-e -c -E --eval --regexp --grep -run -name -iname -path -ipath -regex -g --glob --exclude* --include* \
    --message --title --body --format --pretty";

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
    let is_under = |folders: &str, path: &Path| folders.split_whitespace().any(|folder| path.starts_with(folder));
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

pub(super) fn of_read(context: &Context<'_>, target: &Target) -> Option<Want> {
    (access(context, target) == Access::None).then_some(Want::Outside)
}

pub(super) fn of_lookup(context: &Context<'_>, lookup: &Lookup) -> Option<Want> {
    // A glob lists the folders on the way to its matches too.
    let is_on_the_way = |folder: &Target| context.place.cwd.starts_with(&folder.real);
    match lookup {
        Lookup::Folder(folder) if !is_on_the_way(folder) && folder.real.is_dir() => of_read(context, folder),
        _ => None,
    }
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

/// Bash opens a connection for these paths.
fn of_socket(path: &str) -> Option<Want> {
    let address = path.strip_prefix("/dev/tcp/").or(path.strip_prefix("/dev/udp/"))?;
    Some(if is_loopback(address) { Want::Loopback } else { Want::Outside })
}

pub(super) fn of_change(context: &Context<'_>, word: &Value, world: &World) -> Option<Want> {
    of_socket(word.text()).or_else(|| {
        let target = locate(context, word, world)?;
        (access(context, &target) != Access::Write || context.place.sensitive(&target).is_some())
            .then_some(Want::Outside)
    })
}

/// For a word that may be an address, a path or neither, by itself or after `=`.
pub(super) fn of_word(context: &Context<'_>, word: &Value, world: &World) -> Option<Want> {
    let text = word.text();
    let setting = text.split_once('=').filter(|(name, _)| !name.contains(['/', ' ']));
    if setting.is_some_and(|(name, _)| name.ends_with("PATH") || any_matches(TEXT_FLAGS, name)) {
        return None;
    }
    let attached = ["-I../", "-L../"].iter().any(|start| text.starts_with(start)).then(|| text.get(2..)).flatten();
    let value = attached.unwrap_or(setting.map_or(text, |(_, value)| value));
    of_address(value).or_else(|| of_socket(value)).or_else(|| of_path(context, &word.part(value), world))
}

pub(super) fn of_path(context: &Context<'_>, word: &Value, world: &World) -> Option<Want> {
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

pub(super) fn of_call(context: &Context<'_>, call: Call<'_>) -> Vec<Want> {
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
        () if arg.text() == "/" => call.is("find ls du grep rg fd tree").then_some(Want::Outside),
        () if is_file_tool || call.name == "git" => of_path(context, &arg.value, call.world),
        () => of_word(context, &arg.value, call.world),
    };
    let mut wants: Vec<_> = words.iter().filter_map(of_arg).collect();
    wants
        .extend(call.program.text().contains('/').then(|| of_path(context, &call.program.value, call.world)).flatten());
    wants.extend(changed_paths(context, call).iter().filter_map(|path| of_change(context, path, call.world)));
    wants
}

fn changed_paths(context: &Context<'_>, call: Call<'_>) -> Vec<Value> {
    let changes = call.changes();
    let real = |path: &str| locate(context, &call.value_of(path), call.world).map(|target| target.real);
    let edited = changes.edited.iter().filter(|path| real(path).is_some_and(|real| real.exists()));
    let mut paths: Vec<_> =
        changes.deleted.iter().chain(&changes.written).chain(edited).map(|it| call.value_of(it)).collect();
    if let Some(copy) = &changes.copy {
        let into_folder = real(copy.destination).is_some_and(|real| real.is_dir());
        paths.push(call.value_of(copy.destination));
        paths.extend(copy.sources.iter().map(|source| call.landing(copy, source, into_folder)));
        paths.extend(copy.sources.iter().filter(|_| copy.removes_sources).map(|source| call.value_of(source)));
    }
    if call.name == "find" && call.has("-delete") {
        paths.extend(call.find_parts().0.iter().map(|root| root.value.clone()));
    }
    paths
}
