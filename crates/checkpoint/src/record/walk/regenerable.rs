//! The folders that tools make: those that a tool alone owns, and build output, where people put things too.

use super::folder::{Folder, Type};

/// Names that only a tool gives, so they are left out even where there is no git to say that they are ignored.
const UNMISTAKABLE: &[&str] = &[
    "node_modules",
    "__pycache__",
    ".mypy_cache",
    ".pytest_cache",
    ".ruff_cache",
    ".tox",
    ".nox",
    ".next",
    ".nuxt",
    ".svelte-kit",
    ".turbo",
    ".parcel-cache",
    ".docusaurus",
    ".angular",
    ".gradle",
    ".pnpm-store",
    ".dart_tool",
    ".stack-work",
    "dist-newstyle",
    ".zig-cache",
    "elm-stuff",
];

const GRADLE: &[&str] = &["build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"];
const PYTHON: &[&str] = &["pyproject.toml", "setup.py"];

/// Names of build output, which a person might give too. Each counts only beside a file of the tool that makes it.
const BESIDE: &[(&[&str], &[&str])] = &[
    (&["target"], &["Cargo.toml", "pom.xml", "build.sbt", "project.clj"]),
    (&["dist", "build", "coverage", "storybook-static"], &["package.json"]),
    (&["dist", "build", "htmlcov", ".eggs"], PYTHON),
    (&["build"], GRADLE),
    (&["build"], &["pubspec.yaml"]),
    (&["vendor"], &["composer.json", "go.mod"]),
    (&["_build", "deps"], &["mix.exs"]),
    (&["_build"], &["dune-project", "rebar.config"]),
    (&["Pods"], &["Podfile"]),
    (&[".build"], &["Package.swift"]),
    (&["zig-out"], &["build.zig"]),
    (&["obj", "bin"], &[".csproj", ".fsproj"]),
];

/// The folders of a virtual environment that only its tools write.
const OF_ENVIRONMENT: &[&[u8]] = &[b"bin", b"Scripts", b"lib", b"lib64", b"Lib", b"include", b"Include"];
const CACHE_TAG: &[u8] = b"Signature: 8a477f597d28d172789f06886806bc55";

pub(super) fn by_name_alone(name: &[u8]) -> bool {
    UNMISTAKABLE.iter().any(|known| known.as_bytes() == name)
}

pub(super) fn by_neighbours(name: &[u8], neighbours: &[Vec<u8>]) -> bool {
    let is_there = |file: &&str| {
        let is_suffix = file.starts_with('.');
        neighbours.iter().any(|it| if is_suffix { it.ends_with(file.as_bytes()) } else { it == file.as_bytes() })
    };
    BESIDE.iter().any(|(names, files)| names.iter().any(|it| it.as_bytes() == name) && files.iter().any(is_there))
}

fn has_file(folder: &Folder, name: &[u8]) -> bool {
    folder.status(name).is_ok_and(|status| status.kind == Type::File)
}

/// One can be made in among a person's own files, so it counts only where git ignores it, or under its usual names.
pub(super) fn is_environment(name: &[u8], folder: &Folder, is_ignored: bool) -> bool {
    (is_ignored || matches!(name, b".venv" | b"venv")) && has_file(folder, b"pyvenv.cfg")
}

pub(super) fn is_of_environment(name: &[u8]) -> bool {
    OF_ENVIRONMENT.contains(&name)
}

/// Cargo's `target`, or a folder that its tool has tagged as a cache.
pub(super) fn is_cache(name: &[u8], folder: &Folder, neighbours: &[Vec<u8>], is_ignored: bool) -> bool {
    is_ignored && name == b"target" && neighbours.iter().any(|it| it == b"Cargo.toml")
        || folder.read(b"CACHEDIR.TAG").is_ok_and(|(_, text)| text.starts_with(CACHE_TAG))
}

/// For a folder that git ignores.
pub(super) fn is_build_output(name: &[u8], folder: &Folder, neighbours: &[Vec<u8>]) -> bool {
    by_neighbours(name, neighbours) || has_file(folder, b"CMakeCache.txt")
}

/// The same, with nothing but its name to say so.
pub(super) fn may_be_build_output(name: &[u8]) -> bool {
    matches!(name, b"build" | b"dist" | b"out" | b"target" | b"obj" | b"bin" | b"_build")
}

/// Whether a file of this name tells what its folder is.
pub(super) fn is_mark(name: &[u8]) -> bool {
    matches!(name, b"CACHEDIR.TAG" | b"pyvenv.cfg" | b"CMakeCache.txt")
}

/// Whether a folder with these names in it has the name, place and mark that a build tool would give it.
pub(super) fn is_usual_build(name: &[u8], names: &[Vec<u8>], neighbours: &[Vec<u8>]) -> bool {
    let has = |names: &[Vec<u8>], file: &[u8]| names.iter().any(|it| it == file);
    let is_named_build = name.starts_with(b"build") || name.starts_with(b"cmake-build");
    name == b"target" && has(names, b"CACHEDIR.TAG") && has(neighbours, b"Cargo.toml")
        || is_named_build && has(names, b"CMakeCache.txt") && has(neighbours, b"CMakeLists.txt")
}

pub(super) fn may_be_by_neighbours(name: &[u8]) -> bool {
    BESIDE.iter().any(|(names, _)| names.iter().any(|it| it.as_bytes() == name))
}
