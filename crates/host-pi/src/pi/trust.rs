//! Pi's stored word on a folder, for when no Pi is running to ask.

use interlock_types::Workspace;
use serde_json::Value;

/// Whether Pi would start in the cwd with the person's trust: by its nearest saved decision, or else by default.
pub fn trusts_cwd(workspace: &Workspace) -> bool {
    let agent = workspace.absolute(workspace.variable("PI_CODING_AGENT_DIR").unwrap_or("~/.pi/agent"));
    let read = |name: &str| -> Option<Value> {
        let path = Some(agent.join(name)).filter(|path| path.is_file())?;
        serde_json::from_slice(interlock_files::without_bom(&std::fs::read(path).ok()?)).ok()
    };
    let saved = read("trust.json").zip(workspace.cwd.canonicalize_utf8().ok());
    let nearest =
        saved.and_then(|(saved, cwd)| cwd.ancestors().find_map(|folder| saved.get(folder.as_str())?.as_bool()));
    nearest.unwrap_or_else(|| {
        read("settings.json").is_some_and(|all| all.get("defaultProjectTrust") == Some(&"always".into()))
    })
}
