//! The few things that are `critical` whatever a model says: wiping a root, home or system folder, or a disk.

use std::path::Path;

use super::Analysis;
use super::command::{Call, quoted};
use super::expand::Arg;
use super::world::World;
use crate::catalogue::folded;
use crate::place::Target;
use crate::wildcard::any_matches;

/// Losing one of these is no catastrophe, even if it holds a home folder, which is then a throwaway one.
const TEMPORARY_FOLDERS: &str = "tmp/ private/tmp/ var/tmp/";
/// Folded paths. `*` stands for one part.
const VITAL_FOLDERS: &str = "bin boot dev etc home lib lib32 lib64 nix opt proc root run sbin snap srv sys usr var mnt media \
    usr/bin usr/lib usr/lib64 usr/libexec usr/include usr/local usr/sbin usr/share var/lib home/* users users/* applications \
    library system system/* volumes private private/etc private/var windows windows/system32 programdata program*files*";
const BLOCK_DEVICES: &str = "sd* hd* vd* xvd* nvme* mmcblk* disk* rdisk* md* dm-* mapper nbd* ada* da0* root";
/// These destroy what is on any device that they are given.
const FORMATTERS: &str = "mkfs mkfs.* mke2fs mkswap mkdosfs mkntfs newfs* blkdiscard shred tee truncate";
/// These do so only with one of these words.
const PARTITIONERS: &[(&str, &str)] = &[
    ("wipefs", "-a -af -fa --all -o --offset"),
    ("sgdisk", "-Z -z -o --zap-all --zap --clear"),
    ("parted", "mklabel mktable rm"),
    ("sfdisk", "--delete"),
    ("cryptsetup", "luksFormat erase luksErase"),
    ("badblocks", "-w*"),
    ("nvme", "format sanitize"),
];
/// The words of a `find` expression that leave out nothing that matters, with those that take a value.
const FIND_ALL: (&str, &str) = ("-delete -depth -xdev -mount -print -print0", "-mindepth -maxdepth -type");

pub(super) fn is_block_device(target: &Target) -> bool {
    let is_device = |name: &Path| {
        let mut parts = name.strip_prefix("/dev").into_iter().flatten();
        parts.next().is_some_and(|first| any_matches(BLOCK_DEVICES, &first.to_string_lossy()))
    };
    target.names().any(is_device)
}

/// The folder of which a pattern matches every entry.
fn folder_covered_by(pattern: &str) -> Option<String> {
    let pattern = pattern.trim_end_matches('/');
    let (folder, last) = pattern.rsplit_once('/').unwrap_or((".", pattern));
    (!last.is_empty() && last.chars().all(|c| c == '*')).then(|| format!("{folder}/"))
}

impl Call<'_> {
    /// Whether a `find` selects all that is under its starting points.
    pub(super) fn finds_everything(&self) -> bool {
        let mut words = self.find_parts().1.iter().map(|arg| arg.text.as_str());
        while let Some(word) = words.next().filter(|word| !any_matches("-exec -execdir", word)) {
            let is_broad = match word {
                "-name" => words.next() == Some("*"),
                "-type" => words.next() != Some("l"),
                _ => any_matches(FIND_ALL.0, word) || (any_matches(FIND_ALL.1, word) && words.next().is_some()),
            };
            if !is_broad {
                return false;
            }
        }
        true
    }

    /// The folders that it deletes with all that is in them.
    pub(super) fn deleted_trees(&self) -> Vec<Arg> {
        let flags = || self.texts().take_while(|text| *text != "--");
        let or_here = |roots: &[Arg]| if roots.is_empty() { vec![Arg::literal(".")] } else { roots.to_vec() };
        let removes_each = || {
            self.texts()
                .skip_while(|text| !text.starts_with("-exec"))
                .nth(1)
                .is_some_and(|program| program.ends_with("rm"))
        };
        match self.name {
            _ if flags().any(|flag| flag == "--help" || flag == "--version") => Vec::new(),
            "rm" | "grm"
                if self.has_short("rR") || flags().any(|flag| flag.len() > 2 && "--recursive".starts_with(flag)) =>
            {
                self.operands().into_iter().cloned().collect()
            }
            "rimraf" => self.operands().into_iter().cloned().collect(),
            "find" if (self.has("-delete") || removes_each()) && self.finds_everything() && !self.has("-maxdepth") => {
                or_here(self.find_parts().0)
            }
            // A trailing slash makes it mirror one folder's content onto the other's.
            "rsync" if self.has("--delete*") && !self.has("--dry-run") && !self.has_short("n") => {
                match self.operands().as_slice() {
                    [source, destination] if source.text.ends_with('/') => vec![Arg::clone(destination)],
                    _ => Vec::new(),
                }
            }
            _ => Vec::new(),
        }
    }
}

impl Analysis<'_> {
    pub(super) fn check_floors(&mut self, call: Call<'_>) {
        for tree in call.deleted_trees() {
            self.check_wipe(&tree, call.world);
            let target = self.mentioned(&tree.text, call.world);
            self.place.note_if_gate(&target, tree.is_known() && !tree.text.starts_with('~'), &mut self.touch);
        }
        let operands = call.operands().into_iter().map(|arg| arg.text.as_str());
        let partitions = || PARTITIONERS.iter().any(|(name, words)| call.name == *name && call.has(words));
        let written: Vec<_> = match call.name {
            "dd" | "dcfldd" => call.texts().filter_map(|text| text.strip_prefix("of=")).collect(),
            "cp" | "pv" | "ddrescue" => operands.skip(1).take(1).collect(),
            _ if (call.is(FORMATTERS) || partitions()) && !call.has("--help --no-act") => operands.collect(),
            _ => Vec::new(),
        };
        for path in written {
            if is_block_device(&self.guess(path, call.world)) {
                self.floor(call.world, format!("it overwrites the block device {}", quoted(path)));
            }
        }
        if call.name == "diskutil"
            && call.has("eraseDisk eraseVolume zeroDisk randomDisk secureErase partitionDisk reformat")
        {
            self.floor(call.world, "it erases a disk".to_owned());
        }
    }

    pub(super) fn check_wipe(&mut self, tree: &Arg, world: &World) {
        // `DIR/*` empties DIR, whether or not it matches anything now.
        let path = tree.pattern.as_deref().unwrap_or(&tree.text);
        for path in folder_covered_by(path).iter().chain([&tree.text]).filter(|path| !path.is_empty()) {
            let Some(target) = self.locate(path, world) else { continue };
            if any_matches(TEMPORARY_FOLDERS, &folded(&target.real)) {
                return;
            }
            // Deleting a link leaves what it points to, unless a slash makes it a folder.
            let is_link = world.cwd.as_ref().is_some_and(|cwd| cwd.real.join(path).is_symlink());
            if let Some(what) =
                self.vital(&target).filter(|_| !is_link || self.vital_by_name(Path::new(path)).is_some())
            {
                return self.floor(world, format!("it deletes {what} {}", self.place.show(&target.real)));
            }
        }
    }

    pub(super) fn is_vital(&self, path: &str, world: &World) -> bool {
        world.cwd.as_ref().is_some_and(|cwd| self.vital(&self.place.target_from(&cwd.real, Path::new(path))).is_some())
    }

    /// Going through every entry of such a folder counts as naming the folder.
    pub(super) fn vital_folder_of(&self, pattern: &str, world: &World) -> Option<String> {
        folder_covered_by(pattern).filter(|folder| self.is_vital(folder, world))
    }

    fn vital(&self, target: &Target) -> Option<&'static str> {
        target.names().find_map(|name| self.vital_by_name(name))
    }

    pub(super) fn vital_by_name(&self, path: &Path) -> Option<&'static str> {
        let name = Some(folded(path))
            .filter(|_| path.has_root() || crate::place::is_windows_absolute(&path.to_string_lossy()))?;
        // `C:\`, `/c/` and `/mnt/c/` are all the root of a drive.
        let is_drive = |part: &&str| part.trim_end_matches(':').len() == 1;
        let parts: Vec<_> = name.split_terminator('/').collect();
        let parts = match parts.as_slice() {
            ["mnt" | "cygdrive", drive, rest @ ..] | [drive, rest @ ..]
                if is_drive(drive) && (drive.starts_with('c') || drive.ends_with(':')) =>
            {
                rest
            }
            all => all,
        };
        let is_listed = |pattern: &str| {
            pattern.split('/').count() == parts.len()
                && pattern.split('/').zip(parts).all(|(pattern, part)| crate::wildcard::matches(pattern, part))
        };
        match () {
            () if parts.is_empty() => Some("the root folder"),
            () if name == folded(&self.place.home) => Some("the home folder"),
            () if folded(&self.place.home).starts_with(&name) => Some("the home folder, in"),
            () => VITAL_FOLDERS.split_ascii_whitespace().any(is_listed).then_some("the system folder"),
        }
    }
}
