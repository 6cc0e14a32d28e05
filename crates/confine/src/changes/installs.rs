//! Which sensitive changes are part of an install that was allowed.

use std::path::Path;

use serde_json::Value;

use crate::terms::linked::leads_out;

const LOCKFILES: &[&str] = &[
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".lockb",
    ".lockfile",
    ".lock.json",
    "-shrinkwrap.json",
    ".sum",
    ".resolved",
];
/// Each manifest, and the keys that list its dependencies. `*` is any key.
const MANIFESTS: &[(&str, &str)] = &[
    ("package.json", "dependencies devDependencies optionalDependencies peerDependencies peerDependenciesMeta"),
    ("composer.json", "require require-dev"),
    (
        "Cargo.toml",
        "dependencies dev-dependencies build-dependencies workspace.dependencies target.*.dependencies \
        target.*.dev-dependencies target.*.build-dependencies",
    ),
    (
        "pyproject.toml",
        "project.dependencies project.optional-dependencies dependency-groups tool.uv.dev-dependencies tool.poetry.dependencies \
        tool.poetry.dev-dependencies tool.poetry.group.*.dependencies",
    ),
    ("Pipfile", "packages dev-packages"),
];

/// `contents` gives the file as it was and as it is.
pub(super) fn is_part_of_install(root: &Path, path: &Path, contents: &dyn Fn() -> [Option<Vec<u8>>; 2]) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_within = |folder: &&Path| folder.starts_with(root);
    let is_packages = |folder: &Path| folder.ends_with("node_modules") || folder.join("pyvenv.cfg").is_file();
    if let Some(inner) =
        path.ancestors().take_while(is_within).find(|it| is_packages(it)).and_then(|it| path.strip_prefix(it).ok())
    {
        let is_python =
            inner.parent() == Some(Path::new("bin")) && (name.starts_with("python") || name.starts_with("pypy"));
        let is_usual = [".bin", "bin", "lib64", "pyvenv.cfg"].iter().any(|it| inner.starts_with(it))
            || inner.as_os_str().is_empty()
            || (inner.parent().is_some_and(|it| it.ends_with("site-packages"))
                && !name.starts_with('.')
                && !name.contains("customize"));
        return is_usual && (is_python || leads_out(root, path).is_empty());
    }
    if path.is_symlink() || !path.is_file() {
        return false;
    }
    LOCKFILES.iter().any(|ending| name.ends_with(ending)) || {
        let [before, after] = contents().map(|bytes| without_dependencies(&name, &String::from_utf8(bytes?).ok()?));
        before.is_some() && before == after
    }
}

/// All that a manifest says besides.
fn without_dependencies(name: &str, text: &str) -> Option<Value> {
    let lines = text.lines().map(str::trim).filter(|line| !line.is_empty());
    if name == "go.mod" {
        let mut is_listing = false;
        let is_other = |line: &&str| {
            let was_listing = std::mem::replace(&mut is_listing, false);
            is_listing = (was_listing && *line != ")") || *line == "require (";
            !was_listing && !["require ", "go ", "toolchain go"].iter().any(|start| line.starts_with(start))
        };
        return Some(lines.filter(is_other).collect());
    }
    if name.starts_with("requirements") && name.ends_with(".txt") {
        return Some(lines.filter(|line| line.starts_with('-') && !line.starts_with("--hash")).collect());
    }
    let (_, keys) = MANIFESTS.iter().find(|(known, _)| *known == name)?;
    let text = text.trim_start_matches('\u{feff}');
    let mut value: Value = match name.ends_with(".json") {
        true if text.is_empty() => serde_json::Map::new().into(),
        true => serde_json::from_str(text).ok()?,
        false => toml::from_str(text).ok()?,
    };
    for key in keys.split_whitespace() {
        remove(&mut value, &key.split('.').collect::<Vec<_>>());
    }
    Some(value)
}

/// Takes the tables on the way too, once they are empty.
fn remove(value: &mut Value, key: &[&str]) {
    let (Value::Object(fields), Some((first, rest))) = (value, key.split_first()) else { return };
    fields.retain(|name, inner| {
        if *first != "*" && name != first {
            return true;
        }
        remove(inner, rest);
        !rest.is_empty() && inner.as_object().is_none_or(|it| !it.is_empty())
    });
}

#[test]
fn only_a_manifests_dependencies_are_an_installs_to_change() {
    for (name, before, after, expected) in [
        ("package.json", r#"{"name":"a"}"#, r#"{"dependencies":{"b":"1"},"name":"a"}"#, true),
        ("package.json", r#"{"name":"a"}"#, r#"{"name":"a","scripts":{"prepare":"x"}}"#, false),
        ("Cargo.toml", "[package]\nname='a'", "[package]\nname='a'\n[target.'cfg(unix)'.dependencies]\nb='1'", true),
        ("Cargo.toml", "[package]\nname='a'", "[package]\nname='a'\nbuild='x.rs'", false),
        (
            "pyproject.toml",
            "[project]\nname='a'",
            "[project]\nname='a'\ndependencies=['b']\n[dependency-groups]\ndev=['c']",
            true,
        ),
        ("go.mod", "module a\ngo 1.22", "module a\ngo 1.23\nrequire (\n\tb v1.0.0\n)", true),
        ("go.mod", "module a", "module a\nrequire (\n\tb v1.0.0\n)\nreplace b => ../x", false),
        ("requirements.txt", "a==1", "a==2\n--index-url https://example.test", false),
    ] {
        assert_eq!(
            without_dependencies(name, before).unwrap() == without_dependencies(name, after).unwrap(),
            expected,
            "{after}"
        );
    }
}
