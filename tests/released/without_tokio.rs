//! The classifier and policy alone, with no runtime and no model. Commands are only classified.
//!
//! `cargo run -p interlock-without-tokio -- 'git status' 'make'`

use interlock_classifier::Classifier;
use interlock_policy::{Case, decide, needs_assessment};
use interlock_types::{Settings, ToolCall, Workspace};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let text = |path: std::path::PathBuf| path.to_string_lossy().into_owned();
    let mut workspace =
        Workspace::new(text(std::env::current_dir()?), text(std::env::home_dir().ok_or("no home folder")?));
    workspace.variables.extend(std::env::vars());
    let settings = Settings::default();
    let classifier = Classifier::new(workspace, &settings);

    for command in std::env::args().skip(1) {
        let findings = classifier.classify(&ToolCall::bash("1", &command));
        if needs_assessment(&findings, &settings) {
            println!("{command}: needs an assessment, because {}", findings.reasons.join("; "));
        } else {
            println!("{command}: {}", decide(&Case::new(findings), &settings).action());
        }
    }
    Ok(())
}
