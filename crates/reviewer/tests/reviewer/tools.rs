use std::path::Path;
use std::sync::Arc;

use camino::Utf8PathBuf;
use interlock_reviewer::ReadGuard;
use interlock_types::Privacy;
use serde_json::json;

use crate::{brief, channel};

pub(crate) struct EnvIsPrivate(pub(crate) Utf8PathBuf);

impl ReadGuard for EnvIsPrivate {
    fn locate(&self, typed: &str) -> Utf8PathBuf {
        self.0.join(typed)
    }

    fn is_private(&self, path: &Path) -> bool {
        path.ends_with(".env")
    }
}

#[test]
fn tools_read_what_the_guard_permits_and_no_more() {
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join(".env"), "VALUE=private").unwrap();
    std::fs::write(folder.path().join("run.sh"), "first\nVALUE=public\nTOKEN=abc123456").unwrap();
    let mut brief = brief(&["sh run.sh"]);
    brief.guard = Some(Arc::new(EnvIsPrivate(folder.path().to_owned().try_into().unwrap())));

    assert_eq!(brief.run_tool("read", &json!({"path": "run.sh", "offset": 2})), "VALUE=public\nTOKEN=[masked]");
    assert!(brief.run_tool("read", &json!({"path": ".env"})).contains("refused"));
    assert!(brief.run_tool("read", &json!({"path": "."})).contains("not a regular file"));
    let found = brief.run_tool("grep", &json!({"pattern": "VALUE"}));
    assert!(found.ends_with("run.sh:2: VALUE=public") && !found.contains("private"), "{found}");
    assert!(brief.run_tool("find", &json!({"pattern": "*.sh"})).ends_with("run.sh"));
    assert_eq!(brief.run_tool("ls", &json!({"path": "."})), ".env\nrun.sh");
    assert_eq!(brief.request(&channel("p/m"), 128_000).tools.len(), 4);

    brief.subjects[0].findings.private = Some(Privacy::InReach);
    assert_eq!(brief.request(&channel("p/m"), 128_000).tools, []);
    assert_eq!(brief.run_tool("read", &json!({"path": "run.sh"})), "You have no tools.");
}
