//! Every key of `interlock.json`. A new setting is one entry here, and a field of [`Settings`] to hold its value.
//!
//! - The doc comment is the key's description in the JSON Schema.
//! - `alias` is an older name. `variables` set the key too: each follows a prefix, and the last one wins.
//! - `needs` is the least [`Standing`] that a layer needs to set the key.
//! - `read` is one of [`Entry`]'s readers, and `merge` is one of [`Merge`]'s rules.
//! - `write` gives the value in force, as a file would hold it.

use std::collections::BTreeMap;
use std::time::Duration;

use interlock_types::{
    Action, Authorization, ModelChoice, Permission, Profile, Provider, RiskLevel, SandboxMode, Scope, Settings,
    ThinkingChoice,
};
use serde_json::json;

use super::layer::{Key, declare_keys};
use super::merge::{Merge, Standing};
use super::read::Entry;
use super::{paths, values, write};

declare_keys! {
    /// The defaults to start from. Not for project files.
    "profile" => profile: Profile {
        needs: Person,
        read: |entry| entry.one(values::word),
        // `merge` has already started from this profile's defaults.
        merge: |layer, profile, settings| layer.replace(&mut settings.profile, profile),
        write: |settings| json!(settings.profile),
    }

    /// The reviewer tried first: provider/model-id, CURRENT for the session's model, or NONE to use no model at all.
    #[schemars(with = "Option<String>")]
    "primaryModel" => primary_model: Option<ModelChoice> {
        alias: "model",
        variables: ["MODEL", "PRIMARY_MODEL"],
        needs: TrustedProject,
        read: |entry| entry.one(values::model_or_none),
        merge: |layer, model, settings| {
            settings.no_model = model.is_none();
            layer.replace(&mut settings.primary.model, model.unwrap_or(ModelChoice::Current));
        },
        write: |settings| if settings.no_model { json!("NONE") } else { json!(settings.primary.model.to_string()) },
    }

    /// off, minimal, low, medium, high, xhigh, max, or CURRENT for the session's level.
    #[schemars(with = "Option<String>")]
    "primaryThinkingLevel" => primary_thinking_level: ThinkingChoice {
        variables: ["PRIMARY_THINKING_LEVEL"],
        needs: TrustedProject,
        read: |entry| entry.one(values::word),
        merge: |layer, level, settings| layer.replace(&mut settings.primary.thinking, level),
        write: |settings| json!(settings.primary.thinking.to_string()),
    }

    /// The reviewer tried when the primary fails: provider/model-id, or CURRENT.
    #[schemars(with = "Option<String>")]
    "secondaryModel" => secondary_model: ModelChoice {
        alias: "fallbackModel",
        variables: ["FALLBACK_MODEL", "SECONDARY_MODEL"],
        needs: TrustedProject,
        read: |entry| entry.one(values::word),
        merge: |layer, model, settings| layer.replace(&mut settings.secondary.model, model),
        write: |settings| json!(settings.secondary.model.to_string()),
    }

    /// off, minimal, low, medium, high, xhigh, max, or CURRENT for the session's level.
    #[schemars(with = "Option<String>")]
    "secondaryThinkingLevel" => secondary_thinking_level: ThinkingChoice {
        variables: ["SECONDARY_THINKING_LEVEL"],
        needs: TrustedProject,
        read: |entry| entry.one(values::word),
        merge: |layer, level, settings| layer.replace(&mut settings.secondary.thinking, level),
        write: |settings| json!(settings.secondary.thinking.to_string()),
    }

    /// Each reviewer channel's deadline, in milliseconds.
    #[schemars(range(min = 1000, max = 300_000))]
    "timeoutMs" => timeout_ms: u64 {
        variables: ["TIMEOUT_MS"],
        needs: TrustedProject,
        read: |entry| entry.one(values::timeout),
        merge: |layer, ms, settings| layer.replace(&mut settings.timeout, Duration::from_millis(ms)),
        write: |settings| json!(settings.timeout.as_millis()),
    }

    /// The language of summaries and reasons, or auto for the conversation's.
    "assessmentLanguage" => assessment_language: String {
        needs: Project,
        read: |entry| entry.one(values::language),
        merge: |layer, name, settings| {
            let name = Some(name).filter(|name| !name.eq_ignore_ascii_case("auto"));
            layer.replace(&mut settings.assessment_language, name);
        },
        write: |settings| json!(settings.assessment_language.as_deref().unwrap_or("auto")),
    }

    /// Extra instructions for the reviewer. The texts of all layers add up.
    "policy" => policy: String {
        variables: ["POLICY"],
        needs: TrustedProject,
        read: |entry| entry.one(values::policy).filter(|text| !text.is_empty()),
        merge: |layer, text, settings| {
            let new = Some(text).filter(|text| !settings.policy.contains(text));
            layer.add(&mut settings.policy, new);
        },
        write: |settings| json!(settings.policy.join("\n\n")),
    }

    /// What to do at each risk level. very_high and critical can't be allow.
    "riskActions" => risk_actions: BTreeMap<RiskLevel, Action> {
        needs: Project,
        read: |entry| entry.risk_actions(),
        merge: |layer, actions, settings| {
            for (level, action) in actions {
                let mut current = settings.risk_actions.get(level);
                layer.tighten_entry(&mut current, action, Ord::max);
                settings.risk_actions.set(level, current);
            }
        },
        write: |settings| json!(settings.risk_actions),
    }

    /// Which calls are reviewed, by TOOL.PARAMETER or by tool-name glob.
    "review" => review: BTreeMap<String, Scope> {
        needs: Project,
        read: |entry| entry.review_scopes(),
        merge: |layer, scopes, settings| layer.add_scopes(&mut settings.review, scopes),
        write: |settings| json!(write::review_scopes(&settings.review)),
    }

    /// Let shell commands that are provably harmless skip the model.
    "proveShellCommands" => prove_shell_commands: bool {
        needs: Project,
        read: |entry| entry.one(values::flag),
        merge: |layer, on, settings| layer.tighten(&mut settings.prove_shell_commands, on, Ord::min),
        write: |settings| json!(settings.prove_shell_commands),
    }

    /// Commands that count as low risk with no review. A trailing * admits more words. Not for project files.
    "trustedCommands" => trusted_commands: Vec<String> {
        needs: Person,
        read: |entry| entry.list(values::command),
        merge: |layer, commands, settings| layer.add(&mut settings.trusted_commands, commands),
        write: |settings| json!(settings.trusted_commands),
    }

    /// Standing rules, such as bash(git push *), edit(migrations/**), read(notes/**) or a tool's name. Deny beats ask, and ask beats allow. A project's allow needs `interlock trust`.
    #[schemars(with = "Option<super::layer::RuleLists>")]
    "permissions" => permissions: Vec<Permission> {
        needs: Project,
        read: |entry| entry.permissions(),
        merge: |layer, rules, settings| layer.add_permissions(settings, rules),
        write: |settings| json!(write::permissions(&settings.permissions)),
    }

    /// Globs added to the private catalogue.
    "privatePaths" => private_paths: Vec<String> {
        needs: Project,
        read: |entry| entry.path_globs(),
        merge: |layer, globs, settings| layer.add(&mut settings.private_paths, globs),
        write: |settings| json!(settings.private_paths),
    }

    /// Globs exempt from the private catalogue. Not for project files.
    "publicPaths" => public_paths: Vec<String> {
        needs: Person,
        read: |entry| entry.path_globs(),
        merge: |layer, globs, settings| layer.add(&mut settings.public_paths, globs),
        write: |settings| json!(settings.public_paths),
    }

    /// Other folders that count as part of the project: absolute, ~/…, or relative to its root. Not for project files.
    "projectFolders" => project_folders: Vec<String> {
        needs: Person,
        read: |entry| entry.list(paths::folder),
        merge: |layer, folders, settings| layer.add(&mut settings.project_folders, folders),
        write: |settings| json!(settings.project_folders),
    }

    /// The least authorisation for an automatic allow at each risk level.
    "minAuthorization" => min_authorization: BTreeMap<RiskLevel, Authorization> {
        needs: Project,
        read: |entry| entry.table(values::word, values::word),
        merge: |layer, levels, settings| {
            for (level, least) in levels {
                let current = settings.min_authorization.entry(level).or_insert(Authorization::Unknown);
                layer.tighten_entry(current, least, Ord::max);
            }
        },
        write: |settings| json!(settings.min_authorization),
    }

    /// What to do when authorisation falls short.
    #[schemars(with = "Option<String>", extend("enum" = ["ask", "deny"]))]
    "unauthorizedAction" => unauthorized_action: Action {
        needs: Project,
        read: |entry| entry.one(values::ask_or_deny),
        merge: |layer, action, settings| layer.tighten(&mut settings.unauthorized_action, action, Ord::max),
        write: |settings| json!(settings.unauthorized_action),
    }

    /// What to do when review fails or times out.
    #[schemars(with = "Option<String>", extend("enum" = ["ask", "deny"]))]
    "onReviewFailure" => on_review_failure: Action {
        needs: Project,
        read: |entry| entry.one(values::ask_or_deny),
        merge: |layer, action, settings| layer.tighten(&mut settings.on_review_failure, action, Ord::max),
        write: |settings| json!(settings.on_review_failure),
    }

    /// Show the reviewer the output of earlier calls, except private ones.
    "reviewToolResults" => review_tool_results: bool {
        needs: Project,
        read: |entry| entry.one(values::flag),
        // Off is stricter: tool output can hold planted instructions, and it leaves the machine.
        merge: |layer, on, settings| layer.tighten(&mut settings.review_tool_results, on, Ord::min),
        write: |settings| json!(settings.review_tool_results),
    }

    /// Record decisions. Not for project files.
    "auditLog" => audit_log: bool {
        needs: Person,
        read: |entry| entry.one(values::flag),
        merge: |layer, on, settings| layer.replace(&mut settings.audit_log, on),
        write: |settings| json!(settings.audit_log),
    }

    /// Record the project around calls that can change it, so that they can be undone. Not for project files.
    "checkpoints" => checkpoints: bool {
        needs: Person,
        read: |entry| entry.one(values::flag),
        merge: |layer, on, settings| layer.replace(&mut settings.checkpoints, on),
        write: |settings| json!(settings.checkpoints),
    }

    /// false gives the hooks of Claude Code, Codex and Gemini CLI no model. Pi keeps its reviewer.
    "reviewInHooks" => review_in_hooks: bool {
        needs: Person,
        read: |entry| entry.one(values::flag),
        merge: |layer, on, settings| layer.replace(&mut settings.review_in_hooks, on),
        write: |settings| json!(settings.review_in_hooks),
    }

    /// Run ordinary local commands in a sandbox, with no review. A project can only turn it off.
    "sandbox" => sandbox: SandboxMode {
        variables: ["SANDBOX"],
        needs: Project,
        read: |entry| entry.one(values::sandbox),
        merge: |layer, mode, settings| layer.tighten(&mut settings.sandbox, mode, Ord::max),
        write: |settings| json!(settings.sandbox),
    }

    /// More paths that a confined command may read: absolute, ~/…, or relative to the project. Not for project files.
    "sandboxRead" => sandbox_read: Vec<String> {
        needs: Person,
        read: |entry| entry.list(paths::sandbox_path),
        merge: |layer, paths, settings| layer.add(&mut settings.sandbox_read, paths),
        write: |settings| json!(settings.sandbox_read),
    }

    /// More paths that a confined command may write. Undo does not cover them. Not for project files.
    "sandboxWrite" => sandbox_write: Vec<String> {
        needs: Person,
        read: |entry| entry.list(paths::sandbox_path),
        merge: |layer, paths, settings| layer.add(&mut settings.sandbox_write, paths),
        write: |settings| json!(settings.sandbox_write),
    }

    /// Model providers for use outside Pi. Not for project files.
    "providers" => providers: BTreeMap<String, Provider> {
        needs: Person,
        read: |entry| entry.table(values::text, values::provider),
        merge: |layer, providers, settings| layer.add(&mut settings.providers, providers),
        write: |settings| json!(settings.providers),
    }
}
