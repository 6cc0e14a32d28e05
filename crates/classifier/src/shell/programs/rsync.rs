//! Which folders an `rsync --delete` makes into copies of others.

use crate::shell::expand::{Arg, Value};
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

const VALUED_LETTERS: [char; 6] = ['e', 'f', 'B', 'M', 'T', '@'];
const VALUED: &str = "address backup-dir block-size bwlimit cc checksum-choice checksum-seed chmod chown compare-dest \
    compress-choice compress-level contimeout copy-as copy-dest debug early-input exclude exclude-from files-from filter \
    groupmap iconv include include-from info link-dest log-file log-file-format max-alloc max-delete max-size min-size \
    modify-window only-write-batch out-format outbuf partial-dir password-file port protocol read-batch remote-option rsh \
    rsync-path skip-compress sockopts stderr stop-after stop-at suffix temp-dir timeout usermap write-batch zc zl";
const DELETING: &str = "del delete delete-before delete-during delete-delay delete-after delete-excluded";
/// With these it changes nothing, or does not lay a source straight onto the destination.
const SPARING: &str = "dry-run list-only only-write-batch files-from";

pub(in crate::shell) fn mirrored_folders(call: Call<'_>) -> Vec<Arg> {
    let (mut options, mut operands, mut switches) = (Vec::new(), Vec::new(), String::new());
    let mut args = call.args.iter();
    while let Some(arg) = args.next() {
        match (arg.text().strip_prefix("--"), arg.text().strip_prefix('-')) {
            (Some(""), _) => operands.extend(args.by_ref()),
            (Some(long), _) => options.push(long.split_once('=').unwrap_or_else(|| {
                (long, if any_matches(VALUED, long) { args.next().map_or("", Arg::text) } else { "" })
            })),
            (None, Some(cluster)) => {
                let (letters, value) = cluster.split_once(VALUED_LETTERS).unwrap_or((cluster, "none"));
                switches.push_str(letters);
                value.is_empty().then(|| args.next());
            }
            (None, None) => operands.push(arg),
        }
    }
    let has = |names| options.iter().any(|(name, _)| any_matches(names, name));
    let is_relative = (switches.contains('R') || has("relative")) && !has("no-R no-relative");
    let excludes_all = options.contains(&("exclude", "*")) && !has("delete-excluded");
    let is_spared = switches.contains('n') || has(SPARING) || is_relative || excludes_all;
    let Some((destination, sources)) = operands.split_last().filter(|_| has(DELETING) && !is_spared) else {
        return Vec::new();
    };
    let onto = |source: &&Arg| match source.text().rsplit(['/', ':']).next().unwrap_or_default() {
        // A trailing slash or dot stands for the folder's content.
        "" | "." | ".." => Arg::clone(destination),
        name => Value::join([&destination.value, &source.value.part(name)], "/").into(),
    };
    sources.iter().filter(|source| source.pattern.is_none() && !source.text().ends_with('*')).map(onto).collect()
}
