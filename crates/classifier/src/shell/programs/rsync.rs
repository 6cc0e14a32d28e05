//! What rsync copies and deletes.

use super::files::{Changes, Copy, Method, Placement, Selection};
use super::options::Options;

const OPTIONS: &str = "a|archive r|recursive v|verbose z|compress h|human-readable q|quiet c|checksum u|update l|links p|perms \
    t|times g|group o|owner D H|hard-links A|acls X|xattrs P progress partial stats i|itemize-changes n|dry-run list-only \
    delete|del|delete-before|delete-during|delete-after|delete-delay delete-excluded force ignore-existing R|relative \
    no-R|no-relative e|rsh= exclude= include= f|filter= exclude-from= include-from= chmod= chown= bwlimit= timeout= info= port= \
    ?remove-source-files|remove-sent-files ?address= ?backup-dir= ?B|block-size= ?cc|checksum-choice= ?checksum-seed= \
    ?compare-dest= ?zc|compress-choice= ?zl|compress-level= ?zt|compress-threads= ?config= ?confine-root= ?contimeout= ?copy-as= \
    ?copy-dest= ?debug= ?dparam= ?early-input= ?files-from= ?groupmap= ?iconv= ?link-dest= ?log-file= ?log-file-format= \
    ?max-alloc= ?max-delete= ?max-size= ?min-size= ?@|modify-window= ?only-write-batch= ?log-format|out-format= ?outbuf= \
    ?partial-dir= ?password-file= ?protocol= ?read-batch= ?M|remote-option= ?rsync-path= ?skip-compress= ?sockopts= ?stderr= \
    ?time-limit|stop-after= ?stop-at= ?suffix= ?T|temp-dir= ?usermap= ?write-batch=";
const RULES: &str = "exclude include filter exclude-from include-from";

pub(super) fn changes<'w>(words: impl Iterator<Item = &'w str>) -> Changes<'w> {
    let options = Options::parse_unabbreviated(words, OPTIONS);
    let is_for_real = !options.has("dry-run list-only only-write-batch");
    let is_relative = options.in_order("relative no-relative").last().is_some_and(|(name, _)| name == "relative");
    let copy =
        options.operands.split_last().filter(|(_, sources)| !sources.is_empty()).map(|(destination, sources)| Copy {
            method: Method::Sync,
            sources: sources.to_vec(),
            destination,
            placement: if is_relative { Placement::ByPath } else { Placement::ByName },
            replaces: is_for_real && !options.has("ignore-existing"),
            deletes: is_for_real && options.has("delete delete-excluded"),
            removes_sources: is_for_real && options.has("remove-source-files"),
            selection: selection(&options),
        });
    Changes { copy, is_recursive: true, has_unknown: options.has_unknown, ..Changes::default() }
}

fn selection(options: &Options<'_>) -> Selection {
    let rules: Vec<_> = options.in_order(RULES).map(|(name, rule)| (name, rule.unwrap_or_default())).collect();
    // The first rule that matches a file decides.
    let is_narrow = |(name, pattern): &(&str, &str)| {
        *name == "exclude"
            || (*name == "include" && (pattern.ends_with('/') || pattern.contains(char::is_alphanumeric)))
    };
    // A rule may also clear the list, or be an include in disguise.
    let is_plain = |(name, pattern): &(&str, &str)| {
        matches!(*name, "exclude" | "include") && *pattern != "!" && !pattern.starts_with("+ ")
    };
    let excludes_the_rest = rules.iter().all(is_plain)
        && rules.iter().take_while(|rule| is_narrow(rule)).any(|rule| *rule == ("exclude", "*"))
        && !options.has("delete-excluded");
    if excludes_the_rest || options.has("files-from") {
        Selection::Listed
    } else if !rules.is_empty() || options.has("update ignore-existing") {
        Selection::Filtered
    } else {
        Selection::All
    }
}

#[cfg(all(test, target_os = "linux"))]
#[test]
fn options_take_a_value_just_when_rsync_says_so() {
    let rsync = interlock_xtask::toolchain::program("rsync", "rsync").unwrap();
    super::options::check_against_help(&rsync, "missing argument", |words| {
        Options::parse_unabbreviated(words, OPTIONS)
    });
}
