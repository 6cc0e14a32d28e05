//! Makes the npm tarball, which carries the binary and has no install script.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use interlock_xtask::toolchain::Toolchain;
use interlock_xtask::{build_release, cargo, copy_tree, printed, root};
use serde_json::Value;

const SHIPPED: &[&str] =
    &["crates/host-pi/extension", "docs", "README.md", "LICENSE-APACHE", "LICENSE-MIT", "interlock.schema.json"];

pub(crate) fn run(binaries: Option<&Path>) -> Result<()> {
    let (toolchain, dist) = (Toolchain::get()?, root().join("target/dist"));
    let package = dist.join("package");
    if dist.exists() {
        std::fs::remove_dir_all(&dist)?;
    }
    SHIPPED.iter().try_for_each(|name| copy_tree(&root().join(name), &package.join(name)))?;
    if let Some(binaries) = binaries {
        copy_tree(binaries, &package.join("bin"))?;
    } else {
        let binary = build_release()?;
        let platform = printed(Command::new(&toolchain.node).args(["-p", "process.platform + '-' + process.arch"]))?;
        copy_tree(&binary, &package.join("bin").join(platform.trim()).join(binary.file_name().context("no name")?))?;
    }
    // A binary that came through a workflow's artifacts has lost its mode.
    #[cfg(unix)]
    interlock_xtask::run(Command::new("chmod").args(["-R", "755"]).arg(package.join("bin")))?;

    let mut manifest: serde_json::Map<_, _> = serde_json::from_slice(&std::fs::read(root().join("package.json"))?)?;
    manifest.shift_remove("scripts");
    std::fs::write(package.join("package.json"), format!("{:#}\n", Value::Object(manifest)))?;
    std::fs::write(package.join("THIRD-PARTY.txt"), third_party_notices()?)?;
    let mut pack = toolchain.npm()?;
    pack.current_dir(&package).args(["pack", "--silent", "--pack-destination"]).arg(&dist);
    println!("{}", dist.join(printed(pack.stdout(std::process::Stdio::piped()))?.trim()).display());
    Ok(())
}

/// The licence texts of the crates in the binary, each once.
fn third_party_notices() -> Result<String> {
    let linked =
        printed(&mut cargo("tree --locked --package interlock-cli --edges normal --target all --prefix none"))?;
    let metadata: Value = serde_json::from_str(&printed(&mut cargo("metadata --locked --format-version 1"))?)?;
    let mut crates_by_text = BTreeMap::<String, BTreeSet<String>>::new();
    for package in metadata.get("packages").and_then(Value::as_array).context("no packages")? {
        let field = |name| package.get(name).and_then(Value::as_str).unwrap_or_default();
        let name = format!("{} v{}", field("name"), field("version"));
        if field("source").is_empty() || !linked.lines().any(|line| line.starts_with(&name)) {
            continue;
        }
        crates_by_text.entry(format!("Licence: {}", field("license"))).or_default().insert(name.clone());
        for file in Path::new(field("manifest_path")).with_file_name("").read_dir()?.flatten() {
            let file_name = file.file_name().to_string_lossy().to_uppercase();
            if ["LICEN", "COPYING", "NOTICE"].iter().any(|start| file_name.starts_with(start)) && file.path().is_file()
            {
                let text = String::from_utf8_lossy(&std::fs::read(file.path())?).trim().to_owned();
                crates_by_text.entry(text).or_default().insert(name.clone());
            }
        }
    }
    let section = |(text, crates): (String, BTreeSet<String>)| {
        format!("==== {}\n\n{text}\n\n", Vec::from_iter(crates).join(", "))
    };
    Ok(crates_by_text.into_iter().map(section).collect())
}
