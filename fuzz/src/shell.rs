//! Lowering and classifying a shell command.

use std::sync::LazyLock;

use interlock_classifier::Classifier;
use interlock_types::{Effect, Route, Settings, Shell, ShellCommand, ToolCall, Workspace};

use crate::HOME;

static CLASSIFIER: LazyLock<Classifier> = LazyLock::new(|| {
    let mut workspace = Workspace::new(HOME.project().to_str().unwrap(), HOME.path().to_str().unwrap());
    workspace.variables.extend([("PATH".into(), "/usr/bin:/bin".into()), ("HOME".into(), workspace.home.to_string())]);
    Classifier::new(workspace, &Settings::default())
});

pub fn check(bytes: &[u8]) {
    let command = String::from_utf8_lossy(bytes);
    let classify = |shell, text: &str| {
        CLASSIFIER.classify(&ToolCall::new("1", "shell", text.into(), vec![Effect::Run(ShellCommand::new(shell, text))]))
    };
    assert_eq!(classify(Shell::PowerShell, &command).route, Route::Review);
    let findings = classify(Shell::Bash, &command);
    if findings.route != Route::Review {
        assert_eq!((findings.route, findings.private, findings.floor, findings.changes_gate), (Route::Proven, None, None, false));
        // A proven command is complete, so nothing in it can swallow a later line.
        assert_eq!(classify(Shell::Bash, &format!("{command}\n\ntouch out")).route, Route::Review);
        assert_eq!(classify(Shell::Bash, &format!("touch out\n{command}")).route, Route::Review);
    }
}
