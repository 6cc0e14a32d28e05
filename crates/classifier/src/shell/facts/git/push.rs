//! What a push would overwrite or delete, going by the last fetch.

use super::refs::stranding;
use crate::shell::facts::fact::Copies;
use crate::shell::facts::{Fact, Gatherer, counted, listed};
use crate::shell::programs::options::Options;

const NOT_FETCHED: &str = "what the remote holds is not known here";

impl Gatherer<'_> {
    pub(super) fn push(self, options: &Options<'_>) -> Vec<Fact> {
        let current = self.git_line(&["symbolic-ref", "-q", "--short", "HEAD"]).unwrap_or_else(|| "HEAD".to_owned());
        let usual = self.git_line(&["rev-parse", "--abbrev-ref", "@{push}"]).unwrap_or_default();
        let (usual_remote, usual_branch) = usual.split_once('/').unwrap_or(("origin", &current));
        let remote = options.operands.first().copied().or(options.value("repo")).unwrap_or(usual_remote);
        let listing = self.run_git(&["config", "--get-regexp", r"^remote\..*\.(push|mirror)$"]).map(|(_, text)| text);
        let settings = |key: &str| -> Vec<&str> {
            let start = format!("remote.{remote}.{key}");
            listing
                .iter()
                .flat_map(|text| text.lines())
                .filter_map(|line| Some(line.strip_prefix(&start)?.trim()))
                .collect()
        };
        let is_forced = options.has("force force-with-lease");
        let mut facts = Vec::new();
        let mut sweeps = |what: String| facts.push(Fact::unmeasured(what, NOT_FETCHED));
        if options.has("mirror") || settings("mirror").iter().any(|value| *value != "false") {
            sweeps(format!("mirrors to {remote}: overwrites its refs, and deletes those that are not here"));
        }
        if options.has("prune") {
            sweeps(format!("prunes {remote}: deletes the matching branches that are not here"));
        }
        if is_forced && options.has("all tags") {
            sweeps(format!("may overwrite several refs on {remote}"));
        }
        let default = format!("HEAD:{}", if remote == usual_remote { usual_branch } else { &current });
        let mut refspecs = options.operands.get(1..).unwrap_or_default().to_vec();
        if refspecs.is_empty() && !options.has("all tags mirror") {
            let pushes_matching =
                is_forced && self.git_line(&["config", "push.default"]).as_deref() == Some("matching");
            let default = if pushes_matching { ":" } else { &default };
            refspecs = Some(settings("push")).filter(|set| !set.is_empty()).unwrap_or(vec![default]);
        }
        let mut plain = Vec::new();
        for refspec in refspecs {
            let pair = refspec.trim_start_matches('+');
            let (source, name) = pair.split_once(':').unwrap_or((pair, pair));
            let name = if matches!(name, "HEAD" | "@") { &current } else { name.trim_start_matches("refs/heads/") };
            let target = format!("{remote}/{name}");
            let is_mapped = !pair.contains(':') && !settings("push").is_empty();
            let is_forced = is_forced || refspec.starts_with('+');
            if options.has("delete") || (source.is_empty() && !name.is_empty()) {
                let is_tag = || {
                    self.commit(&format!("refs/tags/{name}")).is_some()
                        && self.commit(&format!("refs/remotes/{target}")).is_none()
                };
                facts.push(match name.strip_prefix("refs/tags/").or_else(|| is_tag().then_some(name)) {
                    Some(tag) => Fact::loss(format!("deletes the tag {tag} on {remote}"), false),
                    None => self.deleted_on_remote(&target),
                });
            } else if is_forced && pair == ":" {
                facts.push(Fact::unmeasured(format!("may overwrite several refs on {remote}"), NOT_FETCHED));
            } else if is_forced {
                facts.push(self.overwritten_on_remote(source, &target).doubted(is_mapped.then_some(NOT_FETCHED)));
            } else if is_mapped && settings("push").iter().any(|set| set.starts_with('+')) {
                facts.push(Fact::unmeasured(format!("may overwrite {target}"), "the remote's settings force pushes"));
            } else {
                plain.push(target);
            }
        }
        let mut facts: Vec<_> = facts.into_iter().map(|fact| fact.removing(Copies::Ref)).collect();
        let is_gentle = facts.is_empty() && !self.is_doubted && listing.is_some();
        let remark = if is_gentle { ", without force" } else { "" };
        facts.extend((!plain.is_empty()).then(|| Fact::note(format!("pushes to {}{remark}", listed(plain)))));
        facts
    }

    fn deleted_on_remote(self, target: &str) -> Fact {
        let (action, tracking) = (format!("deletes the remote branch {target}"), format!("refs/remotes/{target}"));
        match self.held_only_by(&tracking, std::slice::from_ref(&tracking), None) {
            // Others may have pushed since the last fetch.
            None | Some(0) => Fact::loss(action, false),
            count => stranding(action, count),
        }
    }

    fn overwritten_on_remote(self, source: &str, target: &str) -> Fact {
        let (action, tracking) = (format!("overwrites {target}"), format!("refs/remotes/{target}"));
        let Some(count) = self.commits_between(source, &tracking) else { return Fact::unmeasured(action, NOT_FETCHED) };
        let told = format!("{action}, dropping {} that it had at the last fetch", counted(count, "commit"));
        if count == 0 {
            return Fact::safe(action, told);
        }
        let stranded = self.held_only_by(&tracking, std::slice::from_ref(&tracking), Some(source));
        Fact::loss(told, stranded.is_some_and(|count| count > 0))
    }
}
