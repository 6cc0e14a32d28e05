//! What a package script expands to, and how a local script begins.

use std::path::Path;

use serde_json::Value;

use super::Gatherer;
use crate::git::read_small;

const HEAD_LINES: usize = 15;

impl Gatherer<'_> {
    /// A file's text, or the fact that it is private. A project can make any file private, which must not pass for
    /// having nothing to report.
    fn public_text(&self, cwd: &Path, path: &str) -> Result<Option<String>, String> {
        let target = self.place.target_from(cwd, Path::new(path));
        if !target.real.is_file() {
            return Ok(None);
        }
        if self.place.private(&target).is_some() {
            return Err(format!("{path} is private, so what it runs is unknown"));
        }
        let is_ours = target.in_project
            || [std::env::temp_dir().as_path(), Path::new("/tmp")].iter().any(|tmp| target.real.starts_with(tmp));
        Ok(is_ours.then(|| read_small(&target.real)).flatten().filter(|text| !text.contains('\0')))
    }

    pub(super) fn package_script(&self, cwd: &Path, name: &str) -> Vec<String> {
        let nearest = cwd.ancestors().find(|folder| folder.join("package.json").is_file());
        let manifest: Value = match nearest.map(|folder| self.public_text(folder, "package.json")) {
            Some(Ok(Some(text))) => serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default(),
            Some(Err(fact)) => return vec![fact],
            _ => return Vec::new(),
        };
        let script = |name: String| {
            Some(format!("package script \"{name}\" runs: {}", manifest.get("scripts")?.get(&name)?.as_str()?))
        };
        ["pre", "", "post"].iter().filter_map(|stage| script(format!("{stage}{name}"))).collect()
    }

    pub(super) fn script_head(&self, cwd: &Path, path: &str) -> Option<String> {
        let text = match self.public_text(cwd, path) {
            Ok(text) => text?,
            Err(fact) => return Some(fact),
        };
        let lines: Vec<_> = text.lines().map(str::trim_end).filter(|line| !line.is_empty()).collect();
        let head = lines.iter().take(HEAD_LINES).copied().collect::<Vec<_>>().join("\n");
        let is_whole = lines.len() <= HEAD_LINES && head.len() < 400;
        Some(if is_whole {
            format!("{path} holds: {head}")
        } else {
            format!("{path} ({} lines) begins: {head}", lines.len())
        })
    }
}
