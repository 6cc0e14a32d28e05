//! Finds passwords and tokens in git's config.

use std::path::Path;

use interlock_files::git::{ConfigError, Setting, read_config};

use super::Git;
use crate::wildcard::any_matches;

const SECRET_PARAMETERS: &str = "*token *password *secret *key sig signature";

/// Whether a config file holds a password or token in an address, or a header such as CI checkouts leave. One
/// that can't be parsed may.
pub(crate) fn config_holds_credentials(file: &Path) -> bool {
    match read_config(file) {
        Ok(settings) => settings.iter().any(is_secret),
        Err(ConfigError::Syntax) => true,
        Err(ConfigError::Read(_)) => false,
    }
}

pub(super) fn is_secret(entry: &Setting) -> bool {
    any_matches("*.extraheader *.password *.token *.oauth-token sendemail.smtppass", &entry.key)
        || has_credential(&entry.value)
        || has_credential(&entry.subsection)
}

fn has_credential(url: &str) -> bool {
    let Some((scheme, rest)) = url.split_once("://") else { return false };
    let in_query = rest.split(['?', '&']).skip(1).filter_map(|pair| pair.split_once('='));
    let authority = rest.split('/').next().unwrap_or(rest);
    // If a password holds an unescaped slash, the part before it parses as a port that is not a number.
    let has_odd_port = || {
        let port = authority.split_once(':').filter(|_| !authority.starts_with('['));
        rest.contains('@') && port.is_some_and(|(_, port)| !port.bytes().all(|byte| byte.is_ascii_digit()))
    };
    let in_login = authority.rsplit_once('@').map_or_else(has_odd_port, |(login, _)| {
        let (user, password) = login.split_once(':').unwrap_or((login, ""));
        !password.is_empty() || (!scheme.contains("ssh") && is_token(user))
    });
    in_login || in_query.into_iter().any(|(name, _)| any_matches(SECRET_PARAMETERS, &name.to_lowercase()))
}

fn is_token(user: &str) -> bool {
    let is_address = user.contains('@') || user.contains("%40");
    let is_random = user.len() >= 20 && user.bytes().any(|byte| byte.is_ascii_digit()) && !user.contains('.');
    interlock_secrets::starts_like_token(user) || (!is_address && (user.len() >= 32 || is_random))
}

impl Git {
    /// Why printing the remotes' addresses would print a credential, or why that can't be told.
    pub(crate) fn remotes_hold_credentials(&self, root: &Path) -> Option<String> {
        let settings = match self.settings(root) {
            Ok(settings) => settings,
            Err(why) => return Some(why),
        };
        let with_key = |keys: &'static str| settings.iter().filter(move |entry| any_matches(keys, &entry.key));
        with_key("remote.url remote.pushurl").find_map(|Setting { value: url, .. }| {
            let mut rewritten = with_key("url.insteadof url.pushinsteadof")
                .filter_map(|rule| Some(format!("{}{}", rule.subsection, url.strip_prefix(&rule.value)?)));
            if has_credential(url) {
                return Some("a remote's address holds a credential".to_owned());
            }
            let why = "an insteadOf rule in git's config puts a credential in a remote's address";
            rewritten.any(|url| has_credential(&url)).then(|| why.to_owned())
        })
    }

    /// Why listing the whole config would print a credential, or why that can't be told.
    pub(crate) fn settings_hold_credentials(&self, root: &Path) -> Option<String> {
        let holds = |settings: Vec<Setting>| settings.iter().any(is_secret);
        self.settings(root).map_or_else(Some, |all| holds(all).then(|| "git's config holds a credential".to_owned()))
    }
}
