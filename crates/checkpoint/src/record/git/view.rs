//! Reads the parts of a git folder as a record holds it.

use std::cell::OnceCell;
use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use bstr::{BString, ByteSlice};
use gix_hash::ObjectId;
use interlock_files::git::{common_folder, git_folder};
use interlock_files::resolve;

use super::folders::GitFolder;
use super::parts::{Part, State, Value};
use super::reftable::Tables;
use super::{format_1, object_files, staged};
use crate::Store;
use crate::record::compare::{differences, entry_at};
use crate::record::objects::tree::Entry;
use crate::record::objects::{HASH, Objects};
use crate::record::{Node, Record, Why};
use interlock_files::names::{bytes_of, path_of};

/// A part as it was, and as it is.
type PartChange = (Part, Option<Value>, Option<Value>);

const STASH: &str = "refs/stash";
const TABLES: &str = "reftable/tables.list";

/// One git folder at one time.
pub(crate) struct GitView {
    /// Absolute.
    pub(crate) folder: PathBuf,
    pub(crate) holder: PathBuf,
    /// `None` in format 1, which has `listed` in its place.
    pub(crate) recorded: Option<GitFolder>,
    listed: BTreeMap<Part, State>,
    objects: Rc<Objects>,
    /// The refs that have no file of their own.
    packed: OnceCell<Tables>,
}

/// The stash is known by its entries.
fn part_named(name: &[u8]) -> Option<Part> {
    match name {
        b"HEAD" => Some(Part::Head),
        _ => (name != STASH.as_bytes()).then(|| Part::Ref(name.into())),
    }
}

/// From entries with their messages, newest first.
pub(super) fn stash_parts(stashes: &[(String, BString)]) -> impl Iterator<Item = (Part, State)> {
    stashes.iter().enumerate().map(|(number, (id, message))| {
        let older = stashes.iter().skip(number + 1).map(|(id, _)| id.clone()).collect();
        (Part::Stash(id.clone()), State::Stash { message: message.clone(), number, older })
    })
}

impl Store {
    pub(crate) fn git_views(&self, record: &Record) -> io::Result<Vec<GitView>> {
        let (objects, root) = (Rc::new(Objects::at(&self.place_of(&record.root))), &record.root);
        let view = |folder, recorded, listed| {
            let (holder, objects) = (record.root.clone(), objects.clone());
            GitView { folder, holder, recorded, listed, objects, packed: OnceCell::new() }
        };
        let Some(list) = record.refs else {
            return Ok(record
                .git
                .iter()
                .map(|it| view(root.join(&it.path), Some(it.clone()), BTreeMap::new()))
                .collect());
        };
        let listed = format_1::decode(&objects.get(list.0)?);
        let listed = listed.ok_or_else(|| io::Error::other("a record's list of branches is damaged"))?;
        // Format 1 did not say where the folder was.
        let own =
            root.ancestors().skip(usize::from(listed.is_outer)).take(if listed.is_outer { usize::MAX } else { 1 });
        let own = own.into_iter().find_map(git_folder).map_or_else(|| root.join(".git"), |own| resolve(&own));
        let common = resolve(&common_folder(&own));
        if own == common {
            return Ok(vec![view(own, None, listed.parts)]);
        }
        let (of_checkout, shared) = listed.parts.into_iter().partition(|(part, _)| part.is_of_checkout());
        Ok(vec![view(common, None, shared), view(own, None, of_checkout)])
    }

    pub(crate) fn git_view(&self, folder: &Path, holder: &Path, recorded: GitFolder) -> GitView {
        let objects = Rc::new(Objects::at(&self.place_of(holder)));
        let (folder, holder, listed, packed) = (folder.to_owned(), holder.to_owned(), BTreeMap::new(), OnceCell::new());
        GitView { folder, holder, recorded: Some(recorded), listed, objects, packed }
    }

    /// Gives the objects folder `target` the files of a recorded list that it no longer has.
    pub(crate) fn bring_back_objects(&self, holder: &Path, list: ObjectId, target: &Path) -> io::Result<()> {
        object_files::bring_back(&Objects::at(&self.place_of(holder)), list, target)
    }

    /// All that is under a recorded tree, each folder before what it holds.
    pub(crate) fn all_under(&self, holder: &Path, tree: ObjectId) -> io::Result<Vec<(PathBuf, Node)>> {
        let found = differences([&Objects::at(&self.place_of(holder)); 2], &|_| true, [None, Some(tree)])?;
        Ok(found.into_iter().filter_map(|it| Some((it.path, it.after?))).collect())
    }
}

impl GitView {
    pub(crate) fn has_work_tree(&self) -> bool {
        self.recorded.as_ref().is_none_or(|it| it.has_work_tree)
    }

    pub(crate) fn is_own(&self) -> bool {
        self.recorded.as_ref().is_none_or(|it| it.is_own)
    }

    pub(crate) fn is_sha256(&self) -> bool {
        self.recorded.as_ref().is_some_and(|it| it.is_sha256)
    }

    pub(crate) fn gap(&self) -> Option<Why> {
        self.recorded.as_ref()?.gap
    }

    /// Whether it is a linked work tree's, whose branches and objects are in the folder two above.
    pub(crate) fn is_linked(&self) -> bool {
        self.folder.parent().is_some_and(|parent| parent.ends_with("worktrees"))
    }

    /// Where its files were checked out.
    pub(crate) fn work_tree(&self) -> Option<PathBuf> {
        if self.folder.ends_with(".git") {
            return self.folder.parent().map(Path::to_owned);
        }
        let named = match self.read("gitdir").ok()? {
            Some(dot_git) => path_of(dot_git.trim_ascii()).parent()?.to_owned(),
            None => {
                let config = interlock_files::git::parse_config(&self.read("config").ok()??).ok()?;
                config.into_iter().rfind(|it| it.key == "core.worktree")?.value.to_string().into()
            }
        };
        Some(interlock_files::normalise(&self.folder.join(named)))
    }

    /// A work tree's `HEAD` and index are only put back together with its files.
    pub(crate) fn answers_for(&self, part: &Part) -> bool {
        self.has_work_tree() || !part.is_of_checkout()
    }

    pub(crate) fn was_last_moved_by_push(&self, part: &Part) -> io::Result<bool> {
        if !part.file().starts_with("refs/remotes") {
            return Ok(false);
        }
        Ok(self.log(&part.file())?.first().is_some_and(|(_, message)| message == "update by push"))
    }

    /// What must be put back if the folder goes. Format 1 has no files to hold the rest.
    pub(crate) fn all_that_goes_with_it(&self) -> io::Result<Vec<(Part, Value)>> {
        let mut all = Vec::new();
        for part in [&Part::Repository].into_iter().chain(self.listed.keys()) {
            all.extend(self.value(part)?.map(|value| (part.clone(), value)));
        }
        Ok(all)
    }

    fn entry(&self, file: impl AsRef<Path>) -> io::Result<Option<Entry>> {
        self.recorded.as_ref().map_or(Ok(None), |it| entry_at(&self.objects, it.files.0, file.as_ref()))
    }

    fn file(&self, file: impl AsRef<Path>) -> io::Result<Option<Node>> {
        Ok(self.entry(file)?.map(Entry::node).filter(|node| !matches!(node, Node::Folder { .. })))
    }

    pub(crate) fn read(&self, file: impl AsRef<Path>) -> io::Result<Option<Vec<u8>>> {
        let Some(Node::File { blob, .. }) = self.file(file)? else { return Ok(None) };
        let mut bytes = Vec::new();
        self.objects.copy_to(blob, &mut bytes).map(|()| Some(bytes))
    }

    fn packed(&self) -> io::Result<&Tables> {
        if let Some(packed) = self.packed.get() {
            return Ok(packed);
        }
        let (mut packed, text) = (Tables::default(), self.read("packed-refs")?.unwrap_or_default());
        let lines = text.lines().filter(|line| !line.starts_with(b"#")).filter_map(|line| line.split_once_str(" "));
        packed.refs.extend(lines.map(|(id, name)| (name.into(), id.into())));
        for name in self.read(TABLES)?.unwrap_or_default().lines() {
            // A table is missing if git merged it away while the folder was being recorded.
            let added =
                self.read(Path::new(TABLES).with_file_name(path_of(name)))?.and_then(|table| packed.add(&table));
            added.ok_or_else(|| {
                io::Error::other(format!("the recorded refs of {} can't be read", self.folder.display()))
            })?;
        }
        Ok(self.packed.get_or_init(|| packed))
    }

    /// Each entry's id and message, newest first.
    fn log(&self, name: &Path) -> io::Result<Vec<(String, BString)>> {
        let Some(log) = self.read(Path::new("logs").join(name))? else {
            return Ok(self.packed()?.log(&bytes_of(name)));
        };
        let entry = |line: &[u8]| {
            let message = line.split_once_str("\t").map_or(&b""[..], |(_, message)| message);
            Some((line.fields().nth(1)?.to_str().ok()?.to_owned(), BString::from(message)))
        };
        Ok(log.lines().rev().filter_map(entry).collect())
    }

    fn stashes(&self) -> io::Result<BTreeMap<Part, State>> {
        Ok(stash_parts(&self.log(STASH.as_ref())?).collect())
    }

    pub(crate) fn index(&self) -> io::Result<Option<gix_index::State>> {
        Ok(self
            .read("index")?
            .map_or_else(|| Some(gix_index::State::new(HASH)), |it| staged::parse(&it, self.is_sha256())))
    }

    pub(crate) fn value(&self, part: &Part) -> io::Result<Option<Value>> {
        let loose = |file: &Path| Ok::<_, io::Error>(self.read(file)?.map(|text| BString::from(text.trim_ascii())));
        let state = match part {
            Part::Repository => Some(State::Exists(self.recorded.clone())),
            _ if self.recorded.is_none() => self.listed.get(part).cloned(),
            Part::File(file) => self.file(file)?.map(State::File),
            // Where there are tables, the file only keeps older versions of git away.
            Part::Head => self
                .packed()?
                .refs
                .get(&b"HEAD"[..])
                .cloned()
                .or(loose(&part.file())?)
                .map(|text| State::Target { text, log: None }),
            Part::Ref(name) => {
                let log = self.file(Path::new("logs").join(part.file()))?;
                loose(&part.file())?.or(self.packed()?.refs.get(name).cloned()).map(|text| State::Target { text, log })
            }
            Part::Stash(_) => self.stashes()?.remove(part),
            Part::Index => {
                let file = self.file("index")?;
                let digest = self.index()?.as_ref().and_then(staged::digest);
                digest.or(file.and_then(Node::blob)).map(|digest| State::Staged { digest, file })
            }
        };
        Ok(state.map(|state| Value { holder: self.holder.clone(), state }))
    }

    /// The refs whose names start so, such as `refs/heads`.
    pub(crate) fn refs_under(&self, folder: &str) -> io::Result<Vec<(Part, Value)>> {
        let tree = self.entry(folder)?.and_then(Entry::tree);
        let loose = differences([&self.objects; 2], &|_| true, [None, tree])?;
        let mut parts: BTreeSet<_> =
            loose.iter().filter_map(|it| Part::of_file(&Path::new(folder).join(&it.path))).collect();
        parts.extend(self.packed()?.refs.keys().filter_map(|name| part_named(name)).chain(self.listed.keys().cloned()));
        parts.retain(|part| matches!(part, Part::Ref(_)) && part.file().starts_with(folder));
        parts.into_iter().filter_map(|part| self.value(&part).map(|value| Some((part, value?))).transpose()).collect()
    }

    pub(crate) fn has_stash(&self) -> io::Result<bool> {
        Ok(!self.stashes()?.is_empty() || self.listed.keys().any(|part| matches!(part, Part::Stash(_))))
    }

    /// The parts that differ in a later view.
    pub(crate) fn changes_to(&self, later: &Self) -> io::Result<Vec<PartChange>> {
        let mut parts: BTreeSet<Part> = self.listed.keys().chain(later.listed.keys()).cloned().collect();
        if let (Some(was), Some(is)) = (&self.recorded, &later.recorded) {
            let trees = [Some(was.files.0), Some(is.files.0)];
            let found = differences([&self.objects, &later.objects], &|_| true, trees)?;
            for file in found.iter().map(|it| &it.path) {
                parts.extend(Part::of_file(file));
                if file == Path::new("packed-refs") || file == Path::new(TABLES) {
                    let [was, is] = [&self.packed()?.refs, &later.packed()?.refs];
                    let names = was.keys().chain(is.keys()).filter(|name| was.get(*name) != is.get(*name));
                    parts.extend(names.filter_map(|name| part_named(name)));
                }
                if file.ends_with(STASH) || file == Path::new(TABLES) {
                    parts.extend(self.stashes()?.into_keys().chain(later.stashes()?.into_keys()));
                }
            }
        }
        let mut changes = Vec::new();
        for part in parts {
            let (was, is) = (self.value(&part)?, later.value(&part)?);
            if was != is {
                changes.push((part, was, is));
            }
        }
        Ok(changes)
    }
}
