//! What package clients need, so that what they install in the sandbox also works outside it.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use interlock_files::read_text;

use super::draft::Draft;

const MAX_SETTINGS_BYTES: u64 = 16 << 20;
const NODE_CLIENTS: &[&str] = &["npm", "npx", "pnpm", "pnpx", "yarn", "bun", "bunx"];
/// They read these at every start, and need the login in them only to install.
const CLIENT_SETTINGS: &[&str] = &[".npmrc", ".yarnrc.yml"];

fn names(draft: &Draft, programs: &[&str]) -> bool {
    draft.site.text.split(|c: char| !c.is_ascii_alphanumeric()).any(|word| programs.contains(&word))
}

pub(super) fn add(draft: &mut Draft) -> io::Result<()> {
    if names(draft, NODE_CLIENTS) || draft.site.stand_in.is_some() {
        let is_settings = |file: &mut PathBuf| CLIENT_SETTINGS.iter().any(|name| file.ends_with(name));
        for file in draft.terms.withheld.extract_if(.., is_settings).collect::<Vec<_>>() {
            match draft.classifier.is_listed_private(&file) {
                true => draft.terms.withheld.push(file),
                false => draft.show_without_secrets(file)?,
            }
        }
    }
    // No link can be made from the sandbox's cache, and a Python that it downloaded would be missing outside.
    draft.set_unless_chosen("UV_LINK_MODE", "copy");
    draft.set_unless_chosen("UV_PYTHON_DOWNLOADS", "never");
    if let Some(store) = pnpm_store(draft) {
        draft.set_unless_chosen("pnpm_config_store_dir", &store.to_string_lossy());
        // Older versions read only this one, of which npm complains.
        if names(draft, &["pnpm", "pnpx"]) || !names(draft, &["npm", "npx"]) {
            draft.set_unless_chosen("npm_config_store_dir", &store.to_string_lossy());
        }
    }
    Ok(())
}

/// With the project on a mount of its own, pnpm would start a store in it, and refuse to go on outside.
fn pnpm_store(draft: &Draft) -> Option<PathBuf> {
    let root = draft
        .classifier
        .project()
        .filter(|root| names(draft, &["pnpm", "pnpx"]) || root.join("pnpm-lock.yaml").exists())?;
    let read = |file: PathBuf| read_text(&file, MAX_SETTINGS_BYTES).unwrap_or_default();
    let state = read(root.join("node_modules/.modules.yaml"));
    let used =
        state.lines().find_map(|line| line.split_once("storeDir")).map(|(_, it)| it.trim_matches(['"', ':', ' ', ',']));
    let settings = [
        root.join(".npmrc"),
        root.join("pnpm-workspace.yaml"),
        draft.home.join(".npmrc"),
        draft.place("", ".config/pnpm/rc")?,
    ];
    match used.and_then(|store| Path::new(store).parent()) {
        Some(store) => Some(store.to_owned()),
        None if settings.map(read).iter().any(|text| text.contains("store-dir") || text.contains("storeDir")) => None,
        None => Some(draft.place("PNPM_HOME", ".local/share/pnpm")?.join("store")),
    }
}

/// Gives each file that is shared with a package store a copy of its own, so that an install may replace it.
pub(super) fn unshare(path: &Path) -> io::Result<()> {
    #[cfg(unix)]
    for entry in interlock_files::walk(path).min_depth(0) {
        let entry = entry?;
        if entry.file_type().is_file() && std::os::unix::fs::MetadataExt::nlink(&entry.metadata()?) > 1 {
            let copy = tempfile::NamedTempFile::new_in(entry.path().with_file_name(""))?;
            fs::copy(entry.path(), copy.path())?;
            copy.as_file().set_modified(entry.metadata()?.modified()?)?;
            copy.persist(entry.path())?;
        }
    }
    // What is known of a folder of packages holds until its time changes.
    for folder in path.ancestors().take(2).filter(|it| it.is_dir()) {
        fs::File::open(folder)?.set_modified(std::time::SystemTime::now())?;
    }
    Ok(())
}
