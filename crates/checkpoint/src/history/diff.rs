//! A batch's changes as a unified diff that is safe to show.

use std::collections::HashSet;
use std::io;
use std::path::Path;
use std::time::Duration;

use gix_hash::ObjectId;
use interlock_types::text::{shorten, visible};

use super::edits::{Edit, Place};
use super::{Batch, History};
use crate::record::{LARGE_BYTES, Node};
use crate::{Extent, Kind, Record};

const MAX_LINES: usize = 2000;
const MAX_LINE_CHARS: usize = 400;
const MAX_FILE_BYTES: usize = 1 << 20;
/// A shorter word of a private file, such as `true`, is too common to give anything away.
const MIN_SECRET_CHARS: usize = 8;

/// What private files hold, to recognise it under another name.
#[derive(Default)]
struct Secrets {
    blobs: HashSet<ObjectId>,
    lines: HashSet<String>,
    words: HashSet<String>,
}

impl Secrets {
    fn learn(&mut self, content: &[u8]) {
        let text = String::from_utf8_lossy(content.get(..MAX_FILE_BYTES).unwrap_or(content));
        let lines = text.lines().map(str::trim).filter(|line| line.contains(char::is_alphanumeric));
        self.lines.extend(lines.map(str::to_owned));
        self.words.extend(long_words(&text).map(str::to_owned));
    }

    fn are_in(&self, line: &str) -> bool {
        self.lines.contains(line.trim()) || long_words(line).any(|word| self.words.contains(word))
    }
}

fn long_words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_alphanumeric() && !"-_+".contains(c)).filter(|word| word.len() >= MIN_SECRET_CHARS)
}

impl History {
    /// A unified diff of at most 2,000 lines, with invisible characters spelled out. It hides the content of private
    /// files, also where that was moved or copied to another path. `is_private` is given absolute paths.
    pub fn diff(&self, batch: &Batch, is_private: &dyn Fn(&Path) -> bool) -> io::Result<String> {
        let secrets = self.secrets(batch, is_private)?;
        let mut lines = Vec::new();
        for (place, edit) in batch.edits.paths.iter().filter(|(_, edit)| edit.kind().is_some()) {
            if lines.len() > MAX_LINES {
                break;
            }
            lines.extend(self.diff_path(batch, place, edit, is_private(&place.absolute()), &secrets)?);
        }
        for [from, to] in batch.edits.moves.values().filter_map(|it| Some([it.before.as_ref()?, it.after.as_ref()?])) {
            lines.push(format!("{}: moved to {}", self.name_of(from), self.name_of(to)));
        }
        for (place, unsaved) in &batch.edits.unsaved {
            let fate = if unsaved.kind == Kind::Removed { "gone" } else { "changed" };
            lines.push(format!("{}: {fate}, and in no checkpoint", self.name_of(&place.absolute())));
        }
        let git = batch.edits.git.iter().filter(|((_, part), edit)| !part.is_incidental() && edit.kind().is_some());
        for ((folder, part), edit) in git {
            let [before, after] =
                [&edit.before, &edit.after].map(|value| value.as_ref().map_or("none".into(), ToString::to_string));
            lines.push(format!("{}: {before} -> {after}", batch.edits.label(folder, part, edit)));
        }
        if lines.len() > MAX_LINES {
            lines.truncate(MAX_LINES);
            lines.push(format!("(cut after {MAX_LINES} lines)"));
        }
        let shown = |line: &String| visible(&shorten(line, MAX_LINE_CHARS).replace('\t', "    ")).into_owned() + "\n";
        Ok(lines.iter().map(shown).collect())
    }

    fn secrets(&self, batch: &Batch, is_private: &dyn Fn(&Path) -> bool) -> io::Result<Secrets> {
        let mut files = Vec::new();
        // Later records differ from the first one of their root only by the batch's edits, or by their extent.
        let mut seen = Vec::new();
        // A lone edit's records hold no other file. If the project is too large, the caller's masking is all there is.
        let is_whole = |record: &Record| record.root() == self.project && *record.extent() == Extent::Whole;
        let present = (!batch.records.iter().any(is_whole)).then(|| self.store.record(&self.project, &Extent::Whole));
        for record in batch.records.iter().chain(present.iter().flatten()) {
            if !seen.contains(&(record.root(), record.extent())) {
                seen.push((record.root(), record.extent()));
                files.extend(self.store.files(record)?.into_iter().map(|(path, blob)| (record.root(), path, blob)));
            }
        }
        for (place, edit) in &batch.edits.paths {
            let blobs = [&edit.before, &edit.after].into_iter().filter_map(|node| node.and_then(Node::blob));
            files.extend(blobs.map(|blob| (place.root.as_path(), place.path.clone(), blob)));
        }
        let mut secrets = Secrets::default();
        for (root, path, blob) in files {
            if !secrets.blobs.contains(&blob) && is_private(&root.join(path)) {
                let length = self.length(batch, root, blob);
                if length > 0 {
                    secrets.blobs.insert(blob);
                }
                if length <= LARGE_BYTES {
                    secrets.learn(&self.content(batch, root, blob)?);
                }
            }
        }
        Ok(secrets)
    }

    fn diff_path(
        &self,
        batch: &Batch,
        place: &Place,
        edit: &Edit<Node>,
        private: bool,
        secrets: &Secrets,
    ) -> io::Result<Vec<String>> {
        let name = self.name_of(&place.absolute());
        if edit.is_after_left_out {
            return Ok(vec![format!("{name}: changed to something that a checkpoint can't hold")]);
        }
        let mut lines = Vec::new();
        let [was, is] = [&edit.before, &edit.after].map(|node| self.describe(batch, &place.root, node.as_ref()));
        let (was, is) = (was?, is?);
        if was != is {
            lines.push(format!("{name}: {was} -> {is}"));
        }
        let blobs = [&edit.before, &edit.after].map(|node| node.and_then(Node::blob));
        let [before, after] = blobs;
        if before == after {
            return Ok(lines);
        }
        if private || blobs.iter().flatten().any(|blob| secrets.blobs.contains(blob)) {
            lines.push(format!("{name}: private content, not shown"));
            return Ok(lines);
        }
        let [old_length, new_length] = blobs.map(|blob| blob.map_or(0, |blob| self.length(batch, &place.root, blob)));
        let is_large = old_length.max(new_length) > MAX_FILE_BYTES as u64;
        let read =
            |blob: Option<ObjectId>| blob.filter(|_| !is_large).map(|blob| self.content(batch, &place.root, blob));
        let [old, new] = blobs.map(|blob| read(blob).unwrap_or(Ok(Vec::new())));
        let (old, new) = (old?, new?);
        if is_large || old.contains(&0) || new.contains(&0) {
            lines.push(format!("{name}: binary or large, {old_length} -> {new_length} bytes"));
            return Ok(lines);
        }
        lines.push(before.map_or("--- /dev/null".into(), |_| format!("--- a/{name}")));
        lines.push(after.map_or("+++ /dev/null".into(), |_| format!("+++ b/{name}")));
        let (old, new) = (String::from_utf8_lossy(&old), String::from_utf8_lossy(&new));
        let diff = similar::TextDiff::configure().timeout(Duration::from_millis(200)).diff_lines(&*old, &*new);
        for hunk in diff.unified_diff().iter_hunks() {
            lines.push(hunk.header().to_string());
            lines.extend(hunk.iter_changes().take(MAX_LINES).map(|change| {
                let line = change.value().trim_end_matches('\n');
                format!("{}{}", change.tag(), if secrets.are_in(line) { "(private content, not shown)" } else { line })
            }));
        }
        Ok(lines)
    }

    fn describe(&self, batch: &Batch, root: &Path, node: Option<&Node>) -> io::Result<String> {
        Ok(match node {
            None => "none".into(),
            Some(Node::File { mode, .. }) => format!("file {mode:o}"),
            Some(Node::Folder { mode }) => format!("folder {mode:o}"),
            Some(Node::Link { blob }) => {
                format!("link to {}", String::from_utf8_lossy(&self.content(batch, root, *blob)?))
            }
        })
    }
}
