//! Programs that overwrite a device.

use crate::shell::flow::Call;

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

/// The paths whose content it destroys, if they are devices.
pub(in crate::shell) fn overwritten<'c>(call: Call<'c>) -> Vec<&'c str> {
    let operands = call.operands().into_iter().map(|arg| arg.text());
    let partitions = || PARTITIONERS.iter().any(|(name, words)| call.name == *name && call.has(words));
    match call.name {
        "dd" | "dcfldd" => call.changes().replaced,
        "cp" | "pv" | "ddrescue" => operands.skip(1).take(1).collect(),
        _ if (call.is(FORMATTERS) || partitions()) && !call.has("--help --no-act") => operands.collect(),
        _ => Vec::new(),
    }
}

pub(in crate::shell) fn is_erased(call: Call<'_>) -> bool {
    call.name == "diskutil" && call.has("eraseDisk eraseVolume zeroDisk randomDisk secureErase partitionDisk reformat")
}
