//! Facts about what a call would destroy that no checkpoint holds.

use std::path::Path;

use interlock_checkpoint::Why;
use interlock_types::text::{listed, shorten};
use interlock_types::{Findings, ToolCall};

use crate::Config;

/// Each look may take 20 ms.
const TARGETS_CHECKED: usize = 8;

impl Config {
    /// This blocks. What is covered gets no fact, so that a reviewer never takes it for a reason to rate a call lower.
    pub(crate) fn add_coverage_facts(&self, call: &ToolCall, findings: &mut Findings) {
        let exists = |target: &&Path| target.symlink_metadata().is_ok();
        let targets: Vec<_> = findings.targets.iter().map(|target| target.as_std_path()).filter(exists).collect();
        if targets.is_empty() {
            return;
        }
        let (store, roots) = (self.store(), self.classifier.may_change(call));
        let (mut gaps, mut looks) = (Vec::new(), 0);
        for target in targets.into_iter().filter(|target| !target.starts_with("/dev")) {
            let Some((root, paths)) = roots.iter().filter(|(root, _)| target.starts_with(root)).max() else {
                gaps.push(format!("{} (outside the project)", self.context.show(target)));
                findings.loses_work |= !self.is_scratch(target);
                continue;
            };
            looks += usize::from(target.is_dir());
            if looks > TARGETS_CHECKED {
                findings.facts.push("whether undo covers all of this was not checked".to_owned());
                break;
            }
            // A file that a call names is recorded even in a folder that is left out.
            let is_named = paths.iter().flatten().any(|path| root.join(path) == target);
            let left_out = store.uncovered(root, target).into_iter();
            for gap in left_out.filter(|gap| !is_named || root.join(&gap.path) == target && gap.why != Why::Regenerable)
            {
                gaps.push(format!("{} ({})", self.context.show(&root.join(&gap.path)), gap.why));
                findings.loses_work |= matches!(gap.why, Why::TooLarge | Why::BuildOutput | Why::Unreadable);
            }
        }
        gaps.dedup();
        let fact = format!("undo does not cover {}", listed(&gaps, 5));
        findings.facts.extend((!gaps.is_empty()).then(|| shorten(&fact, 700).into_owned()));
    }

    /// Whether a path outside the project is in a temp folder or a cache.
    fn is_scratch(&self, path: &Path) -> bool {
        let workspace = self.workspace();
        match path.strip_prefix(&workspace.home) {
            Ok(inner) => inner.starts_with(".cache"),
            Err(_) => ["/tmp", "/var/tmp", "/private/tmp"]
                .into_iter()
                .chain(workspace.variable("TMPDIR"))
                .any(|it| path.starts_with(it)),
        }
    }
}
