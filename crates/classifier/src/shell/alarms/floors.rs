//! The few things that are `critical` whatever a model says: wiping a root, home or system folder, or a disk.

use std::path::Path;

use interlock_files::normalise;

use super::Alarms;
use crate::catalogue::folded;
use crate::place::Target;
use crate::shell::expand::{Arg, World, folder_covered_by, with_slashes};
use crate::shell::flow::Call;
use crate::shell::programs::disks;
use crate::shell::proof::quoted;
use crate::wildcard::any_matches;

/// Losing one of these is no catastrophe, even if it holds a home folder, which is then a throwaway one.
const TEMPORARY_FOLDERS: &str = "tmp/ private/tmp/ var/tmp/";
const BLOCK_DEVICES: &str = "sd* hd* vd* xvd* nvme* mmcblk* disk* rdisk* md* dm-* mapper nbd* ada* da0* root";

pub(super) fn is_block_device(target: &Target) -> bool {
    let is_device = |name: &Path| {
        let mut parts = name.strip_prefix("/dev").into_iter().flatten();
        parts.next().is_some_and(|first| any_matches(BLOCK_DEVICES, &first.to_string_lossy()))
    };
    target.names().any(is_device)
}

impl Alarms<'_> {
    pub(super) fn check_floors(&mut self, call: Call<'_>) {
        for tree in call.deleted_trees() {
            self.check_wipe(&tree, call.world);
            let target = self.mentioned(&tree.value, call.world);
            self.found
                .add(|touch| self.place.note_if_gate(&target, tree.is_known() && !tree.text().starts_with('~'), touch));
        }
        for path in disks::overwritten(call) {
            if is_block_device(&self.context.guess(&path.into(), call.world)) {
                self.found.floor(format!("it overwrites the block device {}", quoted(path)));
            }
        }
        if disks::is_erased(call) {
            self.found.floor("it erases a disk".to_owned());
        }
    }

    pub(super) fn check_wipe(&mut self, tree: &Arg, world: &World) {
        let spelled = |path| with_slashes(self.context.as_zsh_reads(path, world));
        // `DIR/*` empties DIR, whether or not it matches anything now.
        let covered = folder_covered_by(&spelled(tree.pattern.as_deref().unwrap_or(tree.text())));
        let paths = [covered.unwrap_or_default(), spelled(tree.text())];
        for path in paths.iter().map(String::as_str).filter(|path| tree.is_known() && !path.is_empty()) {
            if path.get(1..2) == Some(":")
                && let Some(what) = self.context.vital_by_name(&normalise(Path::new(path)))
            {
                return self.found.floor(format!("it deletes {what} {}", quoted(path)));
            }
            let Some(target) = self.context.locate(path, world) else { continue };
            if any_matches(TEMPORARY_FOLDERS, &folded(&target.real)) {
                return;
            }
            // Deleting a link leaves what it points to, unless a slash makes it a folder.
            let is_link = world.cwd.as_ref().is_some_and(|cwd| cwd.real.join(path).is_symlink());
            if let Some(what) = self
                .context
                .vital(&target)
                .filter(|_| !is_link || self.context.vital_by_name(Path::new(path)).is_some())
            {
                return self.found.floor(format!("it deletes {what} {}", self.place.show(&target.real)));
            }
        }
    }
}
