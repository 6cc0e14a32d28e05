//! Finds, reads and merges the configuration, and keeps it current.

mod edit;
mod file;
pub mod import;
mod init;
mod last_good;
pub(crate) mod live;
mod locations;
pub mod permissions;
mod saved;
pub mod trust;

use std::collections::BTreeMap;
use std::sync::Arc;

use camino::Utf8PathBuf;
use interlock_classifier::Classifier;
use interlock_policy::{Case, Layer, Standing, decide, merge, needs_assessment};
use interlock_reviewer::HttpModels;
use interlock_types::model::ModelId;
use interlock_types::text::visible;
use interlock_types::{Basis, Decision, Findings, Profile, Route, Settings, ToolCall, Workspace};

use self::file::ConfigFile;
pub use self::init::{FileScope, PROFILES, profile_settings};
pub use self::locations::state_folder;
use self::saved::SavedFile;

const MAX_WARNINGS: usize = 30;

/// The JSON Schema of `interlock.json`.
pub fn config_schema() -> serde_json::Value {
    Layer::json_schema()
}

/// The configuration in force at one moment.
pub struct Config {
    /// The merged settings.
    pub settings: Arc<Settings>,
    /// Each skipped file or entry, with its place and the likely fix.
    pub warnings: Vec<String>,
    /// Whether a whole file could not be read as it stands.
    pub has_broken_file: bool,
    /// Whether such a file has no last good version, so that nobody knows what it was meant to protect. A host should
    /// then leave its own prompts in place.
    pub has_skipped_file: bool,
    /// The global file, if there is one.
    pub global_file: Option<Utf8PathBuf>,
    /// The project's files.
    pub project_files: Vec<Utf8PathBuf>,
    /// The files or variables that set each key. Any other key has its default.
    pub sources: BTreeMap<&'static str, Vec<String>>,
    pub(crate) classifier: Arc<Classifier>,
    pub(crate) context: Arc<interlock_confine::Context>,
    /// The layers that came from files.
    file_layers: Vec<(Standing, Layer)>,
    rules: Vec<permissions::Listed>,
    offer: trust::Offer,
    project_trusted: bool,
}

impl Config {
    /// Classifies a call with no model.
    pub fn classify(&self, call: &ToolCall, siblings: &[ToolCall]) -> Findings {
        self.classifier.classify_among(call, siblings)
    }

    /// What keeps a search from the files that `read` rules stop. The narrowed call is then judged like any other.
    pub fn narrowing(&self, call: &ToolCall) -> Option<interlock_classifier::Narrowing> {
        self.classifier.narrowing(call)
    }

    /// As `classify`, with facts if the call needs review. Gathering them may start git, and takes up to 200 ms.
    pub fn investigate(&self, call: &ToolCall) -> Findings {
        let mut findings = self.classifier.investigate::<ToolCall>(call, &[]);
        if self.settings.checkpoints {
            self.add_coverage_facts(call, &mut findings);
        }
        findings
    }

    /// What policy does with a call whose findings leave nothing for a model to say, if someone can be asked.
    pub fn decide_without_model(&self, findings: &Findings) -> Option<Decision> {
        let mut case = Case::new(findings.clone());
        case.can_ask = true;
        (!needs_assessment(findings, &self.settings)).then(|| decide(&case, &self.settings))
    }

    /// Whether a hook gives no verdict on a call with these findings, because models are off.
    pub fn leaves_to_harness(&self, findings: &Findings) -> bool {
        let mut case = Case::new(findings.clone());
        case.has_own_permissions = true;
        matches!(decide(&case, &self.settings), Decision::Allow(grant) if grant.basis == Basis::Harness)
    }

    /// Whether this call would be out of scope but for a project's file that the person has not accepted.
    pub fn only_project_reviews(&self, call: &ToolCall) -> bool {
        let mut vouched = self.file_layers.clone();
        vouched.retain(|(standing, _)| standing.may_skip_review());
        vouched.len() < self.file_layers.len()
            && Classifier::new(self.workspace().clone(), &merge(&vouched).settings).classify(call).route == Route::Skip
    }

    /// Why this model can't be reached over HTTP, as far as can be told with no request.
    pub fn obstacle_over_http(&self, model: &ModelId) -> Option<String> {
        let provider = self.settings.providers.get(&model.provider);
        HttpModels::for_workspace(self.workspace()).check(model, provider).err().map(|error| error.message)
    }

    /// The settings in force, by their keys in `interlock.json`.
    pub fn to_json(&self) -> serde_json::Value {
        interlock_policy::to_config(&self.settings)
    }

    /// The workspace, with the gate's own files added.
    pub fn workspace(&self) -> &Workspace {
        self.classifier.workspace()
    }
}

/// The config files and variables of one workspace.
pub struct ConfigFiles {
    workspace: Workspace,
    global: Vec<ConfigFile>,
    /// Those of the repository's root, then those of the cwd.
    project: Vec<ConfigFile>,
    saved: SavedFile,
    current: Option<Arc<Config>>,
    is_for_hook: bool,
}

impl ConfigFiles {
    /// Works out where the files are, and adds them and the log to the workspace's gate paths.
    pub fn new(mut workspace: Workspace) -> Self {
        let global = locations::global_candidates(&workspace);
        let cwd = workspace.cwd.clone();
        let folders =
            Some(locations::project_root(&workspace)).filter(|root| *root != cwd).into_iter().chain([cwd.as_path()]);
        let project: Vec<_> = folders.flat_map(locations::project_candidates).collect();
        workspace.gate_paths.extend(global.iter().chain(&project).cloned().chain([state_folder(&workspace)]));
        // A session that starts without the variable that moved the folder reads the usual one.
        let usual = state_folder(&Workspace::new(&cwd, &workspace.home));
        if usual != state_folder(&workspace) {
            workspace.gate_paths.push(usual);
        }
        let store = state_folder(&workspace).join(crate::undo::FOLDER);
        workspace.relocated.push((store, ".local/state/interlock/checkpoints".to_owned()));
        let temp = state_folder(&workspace).join(interlock_confine::TEMP_FOLDER);
        workspace.relocated.push((temp, ".local/state/interlock/temp".to_owned()));
        let files = |paths: Vec<_>, kind| {
            paths.into_iter().map(|path| ConfigFile::new(path, locations::copies(&workspace, kind))).collect()
        };
        let (global, project) = (files(global, "global"), files(project, "project"));
        let (saved, root) =
            (SavedFile::new(&workspace), interlock_files::resolve(locations::project_root(&workspace).as_ref()));
        crate::state::renamed::follow(&workspace, &root, |old, new| {
            crate::undo::store(&workspace).follow_rename(old, new).and_then(|()| saved.follow_rename(old, new))
        });
        Self { global, project, saved, workspace, current: None, is_for_hook: false }
    }

    /// The same files as a harness's hook reads them, or as anything else does.
    pub fn for_hook(self, is_for_hook: bool) -> Self {
        Self { is_for_hook, current: None, ..self }
    }

    /// The configuration as the files stand now. `project_trusted` says that the person really trusted the cwd.
    pub fn load(&mut self, project_trusted: bool) -> Arc<Config> {
        let mut changed = self.saved.refresh();
        for file in &mut self.global {
            changed |= file.refresh();
            if file.exists() {
                break;
            }
        }
        self.project.iter_mut().for_each(|file| changed |= file.refresh());
        match &self.current {
            Some(config) if !changed && config.project_trusted == project_trusted => config.clone(),
            _ => self.current.insert(Arc::new(self.build(project_trusted))).clone(),
        }
    }

    fn build(&self, project_trusted: bool) -> Config {
        let global = self.global.iter().find(|file| file.exists());
        let project: Vec<_> = self.project.iter().filter(|file| file.exists()).collect();
        let mut stack = Stack::default();
        if let Some(named) =
            locations::named_file(&self.workspace).filter(|named| global.is_none_or(|file| file.path != *named))
        {
            stack.warnings.push(format!("INTERLOCK_CONFIG: {named} does not exist"));
        }
        if let Some(file) = global {
            let is_guardian = file.path.file_name() == Some(locations::GUARDIAN_FILE);
            let layer = if is_guardian { file.layer().or_profile(Profile::Guardian) } else { file.layer() };
            stack.push(self.workspace.show(&file.path), Standing::Person, layer, &file.warnings);
        }
        let saved = self.saved.saved.as_ref();
        let saved_here = saved
            .filter(|saved| !saved.projects.is_empty())
            .and_then(|saved| saved.projects.get(&locations::project_key(&self.workspace)));
        let mut offer = trust::Offer::default();
        for file in &project {
            let standing = if saved_here.is_some_and(|here| trust::is_accepted(here, &self.workspace, file)) {
                Standing::AcceptedProject
            } else {
                offer.add(&self.workspace, file);
                let trusted = project_trusted && file.path.starts_with(&self.workspace.cwd);
                if trusted { Standing::TrustedProject } else { Standing::Project }
            };
            stack.push(self.workspace.show(&file.path), standing, file.layer(), &file.warnings);
        }
        let file_layers = stack.layers.clone();
        // First, so that the limit on warnings never hides it.
        let damage = self.saved.damage.iter().map(|why| format!("{}: {why}", self.workspace.show(&self.saved.path)));
        stack.warnings.splice(..0, damage);
        let everywhere = saved.map(|saved| (permissions::SAVED_EVERYWHERE, &saved.everywhere));
        for (name, rules) in everywhere.into_iter().chain(saved_here.map(|here| (permissions::SAVED_HERE, &here.rules)))
        {
            let (layer, problems) = saved::as_layer(rules);
            let problems: Vec<_> = problems.iter().map(ToString::to_string).collect();
            stack.push(name.to_owned(), Standing::Person, layer, &problems);
        }
        for prefix in locations::VARIABLE_PREFIXES {
            let (layer, problems) = Layer::from_variables(prefix, &self.workspace.variables);
            stack.warnings.extend(problems.iter().map(ToString::to_string));
            stack.push(format!("{prefix}* variables"), Standing::Person, layer, &[]);
        }

        let mut merged = merge(&stack.layers);
        merged.settings.no_model |= self.is_for_hook && !merged.settings.review_in_hooks;
        for folder in
            merged.settings.project_folders.extract_if(.., |folder| locations::holds_home(&self.workspace, folder))
        {
            stack.warnings.push(format!(
                "projectFolders: skipped: {folder:?} is home or a folder above it, which can't be part of a project"
            ));
        }
        let name = |index: &usize| stack.names.get(*index).cloned().unwrap_or_default();
        let refused = merged.refused.iter().map(|(index, problem)| format!("{}: {problem}", name(index)));
        let mut warnings: Vec<_> =
            stack.warnings.iter().cloned().chain(refused).map(|text| visible(&text).into_owned()).collect();
        if warnings.len() > MAX_WARNINGS {
            let more = warnings.split_off(MAX_WARNINGS).len();
            warnings.push(format!("and {more} more warnings"));
        }
        tracing::debug!(warnings = warnings.len(), "configuration loaded");
        let classifier = Arc::new(Classifier::new(self.workspace.clone(), &merged.settings));
        let settings = Arc::new(merged.settings);
        let context = Arc::new(interlock_confine::Context {
            classifier: classifier.clone(),
            settings: settings.clone(),
            store: crate::undo::store(&self.workspace),
            state_folder: state_folder(&self.workspace).into(),
        });
        Config {
            sources: merged.sources.iter().map(|(key, layers)| (*key, layers.iter().map(name).collect())).collect(),
            has_broken_file: self.saved.damage.is_some() || global.iter().chain(&project).any(|file| file.is_broken),
            has_skipped_file: saved.is_none() || global.iter().chain(&project).any(|file| file.is_skipped()),
            global_file: global.map(|file| file.path.clone()),
            project_files: project.iter().map(|file| file.path.clone()).collect(),
            classifier,
            settings,
            context,
            warnings,
            file_layers,
            rules: stack.rules,
            offer,
            project_trusted,
        }
    }
}

#[derive(Default)]
struct Stack {
    names: Vec<String>,
    layers: Vec<(Standing, Layer)>,
    rules: Vec<permissions::Listed>,
    warnings: Vec<String>,
}

impl Stack {
    fn push(&mut self, name: String, standing: Standing, layer: Layer, warnings: &[String]) {
        self.warnings.extend(warnings.iter().map(|warning| format!("{name}: {warning}")));
        self.rules.extend(permissions::of_layer(&name, standing, &layer));
        self.names.push(name);
        self.layers.push((standing, layer));
    }
}
