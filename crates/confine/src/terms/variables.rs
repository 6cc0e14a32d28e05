//! The environment of a confined command.

use std::path::Path;

use super::TEMP;
use super::draft::Draft;

/// Variables that lead to programs outside, which can't be reached. A tool that finds one set fails, or waits.
const OUTSIDE: &str = "SSH_AUTH_SOCK SSH_AGENT_PID SSH_ASKPASS GIT_ASKPASS SUDO_ASKPASS GPG_AGENT_INFO KRB5CCNAME \
    DBUS_SESSION_BUS_ADDRESS DBUS_SYSTEM_BUS_ADDRESS XDG_RUNTIME_DIR DISPLAY WAYLAND_DISPLAY XAUTHORITY PULSE_SERVER \
    DOCKER_HOST DOCKER_CONTEXT CONTAINER_HOST KUBECONFIG TMUX STY NVIM VSCODE_IPC_HOOK_CLI VSCODE_GIT_IPC_HANDLE \
    KITTY_LISTEN_ON SWAYSOCK I3SOCK GNOME_KEYRING_CONTROL WSL_INTEROP AWS_ACCESS_KEY_ID BW_SESSION \
    HTTP_PROXY HTTPS_PROXY FTP_PROXY ALL_PROXY NPM_CONFIG_PROXY NPM_CONFIG_HTTPS_PROXY";
const OUTSIDE_STARTS: &[&str] = &["OP_SESSION_"];
const TEMP_FOLDERS: &[&str] = &["TMPDIR", "TMP", "TEMP", "TEMPDIR", "GOTMPDIR"];
/// Programs warn or fail if the file that one of these names is missing.
const CERTIFICATES: &[&str] =
    &["NODE_EXTRA_CA_CERTS", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "PIP_CERT"];

pub(super) fn add(draft: &mut Draft) {
    let variables = draft.site.variables;
    // Git refuses to start if one part of its numbered settings is missing.
    let is_git_setting = |name: &str| {
        ["GIT_CONFIG_COUNT", "GIT_CONFIG_KEY_", "GIT_CONFIG_VALUE_"].iter().any(|start| name.starts_with(start))
    };
    let git_has_secret = variables.iter().filter(|(name, _)| name.starts_with("GIT_CONFIG_KEY_")).any(|(name, key)| {
        let value = variables.get(&name.replace("KEY", "VALUE")).map_or("", String::as_str);
        key.to_lowercase().ends_with("extraheader") || draft.classifier.holds_secret(&format!("{key} = {value}"))
    });
    for (name, value) in variables {
        let upper = name.to_ascii_uppercase();
        let is_unset = if is_git_setting(name) {
            git_has_secret
        } else if CERTIFICATES.contains(&name.as_str()) {
            !Path::new(value).canonicalize().is_ok_and(|real| draft.shows(&real))
        } else {
            OUTSIDE.split_whitespace().any(|outside| outside == upper)
                || OUTSIDE_STARTS.iter().any(|start| upper.starts_with(start))
                || (!matches!(name.as_str(), "PWD" | "OLDPWD") && draft.classifier.is_secret_variable(name, value))
        };
        if is_unset {
            draft.terms.unset.push(name.clone());
        } else if TEMP_FOLDERS.contains(&name.as_str()) {
            draft.terms.set.insert(name.clone(), TEMP.to_owned());
        }
    }
}
