//! The environment of a confined command.

use std::path::Path;

use interlock_secrets::{holds_secret, is_secret_variable};
use interlock_types::Right;

use super::TEMP;
use super::draft::Draft;

/// Variables that lead to programs outside, which can't be reached. A tool that finds one set fails, or waits.
const OUTSIDE: &str = "SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS GIT_ASKPASS SUDO_ASKPASS GPG_AGENT_INFO KRB5CCNAME \
    DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY XAUTHORITY PULSE_SERVER \
    DOCKER_HOST DOCKER_CONTEXT CONTAINER_HOST KUBECONFIG TMUX STY NVIM VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE \
    KITTY_LISTEN_ON SWAYSOCK I3SOCK GNOME_KEYRING_CONTROL WSL_INTEROP DIRENV_DIFF DIRENV_WATCHES __MISE_DIFF __MISE_SESSION \
    HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY";
const TEMP_FOLDERS: &[&str] = &["TMPDIR", "TMP", "TEMP", "TEMPDIR", "GOTMPDIR"];
/// These name the certificates that a company's proxy needs.
const CERTIFICATES: &str = "NODE_EXTRA_CA_CERTS SSL_CERT_FILE SSL_CERT_DIR REQUESTS_CA_BUNDLE PIP_CERT CURL_CA_BUNDLE GIT_SSL_CAINFO \
    CARGO_HTTP_CAINFO NPM_CONFIG_CAFILE DENO_CERT AWS_CA_BUNDLE";
/// Each would cost a request, since a fresh home has never checked for updates.
const QUIET: &str = "DO_NOT_TRACK=1 NO_UPDATE_NOTIFIER=1 npm_config_update_notifier=false pnpm_config_update_notifier=false \
    YARN_ENABLE_TELEMETRY=0 YARN_DISABLE_SELF_UPDATE_CHECK=true PIP_DISABLE_PIP_VERSION_CHECK=1 DENO_NO_UPDATE_CHECK=1 \
    NEXT_TELEMETRY_DISABLED=1 NUXT_TELEMETRY_DISABLED=1 GATSBY_TELEMETRY_DISABLED=1 ASTRO_TELEMETRY_DISABLED=1 \
    STORYBOOK_DISABLE_TELEMETRY=1 TURBO_TELEMETRY_DISABLED=1 TURBO_NO_UPDATE_NOTIFIER=1 NG_CLI_ANALYTICS=false \
    CHECKPOINT_DISABLE=1 SCARF_ANALYTICS=false WRANGLER_SEND_METRICS=false DOTNET_CLI_TELEMETRY_OPTOUT=1 \
    HF_HUB_DISABLE_TELEMETRY=1 GH_NO_UPDATE_NOTIFIER=1 SE_AVOID_STATS=true";
/// With a withheld variable's name after it. An unset one would have tests skip, or take a default.
pub(crate) const PLACEHOLDER: &str = "interlock-placeholder-for-";

/// Gives the names of those that are withheld.
pub(super) fn add(draft: &mut Draft) -> Vec<String> {
    for (name, value) in QUIET.split_whitespace().filter_map(|setting| setting.split_once('=')) {
        draft.set_unless_chosen(name, value);
    }
    let (variables, mut withheld) = (draft.site.variables, Vec::new());
    // Git refuses to start if one part of its numbered settings is missing.
    let is_git_setting = |name: &str| {
        ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"].iter().any(|start| name.starts_with(start))
    };
    let git_has_secret = variables.iter().filter(|(name, _)| name.starts_with("GIT_CONFIG_KEY_")).any(|(name, key)| {
        let value = variables.get(&name.replace("KEY", "VALUE")).map_or("", String::as_str);
        key.to_lowercase().ends_with("extraheader") || holds_secret(&format!("{key} = {value}"))
    });
    for (name, value) in variables {
        let is_listed = |list: &str| list.split_whitespace().any(|listed| listed.eq_ignore_ascii_case(name));
        let is_granted = || {
            let right = Right::Env(name.clone());
            draft.site.rights.contains(&right) || draft.classifier.is_ruled(&right)
        };
        if is_git_setting(name) {
            draft.terms.unset.extend(git_has_secret.then(|| name.clone()));
        } else if is_listed(CERTIFICATES) {
            draft.show(Path::new(value));
            // Programs warn or fail if the file is missing.
            if !Path::new(value).canonicalize().is_ok_and(|real| draft.shows(&real)) {
                draft.terms.unset.push(name.clone());
            }
        } else if is_listed(OUTSIDE) {
            draft.terms.unset.push(name.clone());
        } else if TEMP_FOLDERS.contains(&name.as_str()) {
            draft.terms.set.insert(name.clone(), TEMP.to_owned());
        } else if !matches!(name.as_str(), "PWD" | "OLDPWD") && is_secret_variable(name, value) && !is_granted() {
            draft.terms.unset.push(name.clone());
            draft.terms.set.insert(name.clone(), format!("{PLACEHOLDER}{name}"));
            withheld.push(name.clone());
        }
    }
    withheld
}
