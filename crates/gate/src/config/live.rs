//! One gate's configuration, which announces each new warning once.

use std::sync::Arc;

use interlock_types::Workspace;
use parking_lot::Mutex;

use super::{Config, ConfigFiles};
use crate::host::fault::off_runtime;
use crate::host::notice::Notify;
use crate::{Fault, Notice};

#[derive(Clone)]
pub(crate) struct LiveConfig {
    state: Arc<Mutex<State>>,
    notify: Notify,
    is_for_hook: bool,
}

struct State {
    workspace: Workspace,
    /// Absent until the first read, since finding the files looks at the disk.
    files: Option<ConfigFiles>,
    announced: Vec<String>,
    was_trusted: bool,
}

impl LiveConfig {
    pub(crate) fn new(workspace: Workspace, notify: Notify, is_for_hook: bool) -> Self {
        Self {
            state: Arc::new(Mutex::new(State { workspace, files: None, announced: Vec::new(), was_trusted: false })),
            notify,
            is_for_hook,
        }
    }

    pub(crate) async fn load(&self, project_trusted: bool) -> Result<Arc<Config>, Fault> {
        let this = self.clone();
        off_runtime("reading its settings", move || this.read(project_trusted)).await
    }

    /// Under the same trust as the last time.
    pub(crate) fn last(&self) -> Arc<Config> {
        let was_trusted = self.state.lock().was_trusted;
        self.read(was_trusted)
    }

    pub(crate) fn read(&self, project_trusted: bool) -> Arc<Config> {
        let (config, announced) = {
            let State { workspace, files, announced, was_trusted } = &mut *self.state.lock();
            *was_trusted = project_trusted;
            let config = files
                .get_or_insert_with(|| ConfigFiles::new(workspace.clone()).for_hook(self.is_for_hook))
                .load(project_trusted);
            let announced = std::mem::replace(announced, config.warnings.clone());
            (config, announced)
        };
        let new: Vec<_> = config.warnings.iter().filter(|warning| !announced.contains(warning)).cloned().collect();
        if !new.is_empty() {
            (self.notify)(Notice::Warning(new.join("\n")));
        }
        config
    }
}
