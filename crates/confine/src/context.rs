//! What confinement needs to know of the configuration.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use interlock_checkpoint::Store;
use interlock_classifier::Classifier;
use interlock_types::text::visible;
use interlock_types::{Settings, Workspace};

use crate::Error;

/// A project and its settings, as they stood at one moment.
pub struct Context {
    /// Knows the workspace, and what is private or sensitive in it.
    pub classifier: Arc<Classifier>,
    /// The merged settings.
    pub settings: Arc<Settings>,
    /// Where records are kept.
    pub store: Store,
    /// Holds the sandbox's own folders. No confined command can see it.
    pub state_folder: PathBuf,
}

impl Context {
    pub(crate) fn workspace(&self) -> &Workspace {
        self.classifier.workspace()
    }

    pub(crate) fn project(&self) -> Result<&Path, Error> {
        self.classifier.project().ok_or(Error::NoProject)
    }

    /// An absolute path as a person reads it: from the project or from home, with control characters spelled out.
    pub fn show(&self, path: &Path) -> String {
        let in_project = self.classifier.project().and_then(|root| path.strip_prefix(root).ok());
        let shown = match (in_project, path.strip_prefix(&self.workspace().home)) {
            (Some(rest), _) if rest.as_os_str().is_empty() => ".".to_owned(),
            (Some(rest), _) => rest.display().to_string(),
            (None, Ok(rest)) => format!("~/{}", rest.display()),
            _ => path.display().to_string(),
        };
        visible(&shown).into_owned()
    }

    #[cfg(all(test, target_os = "linux"))]
    pub(crate) fn for_test(mut workspace: Workspace, settings: Settings) -> Arc<Self> {
        let state = workspace.home.join(".local/state/interlock");
        workspace.gate_paths.extend([workspace.cwd.join(".pi/interlock.json"), state.clone()]);
        let store = Store::new(state.join("checkpoints").into(), workspace.home.clone().into(), Default::default());
        let classifier = Arc::new(Classifier::new(workspace, &settings));
        Arc::new(Self { classifier, settings: Arc::new(settings), store, state_folder: state.into() })
    }
}
