//! Which variables of the environment are secret.

use crate::is_listed;
use crate::names::{Naming, naming};
use crate::settings::{find, url_logins};
use crate::values::{digit_switches, is_generated};

/// Words that make a name a secret's wherever they stand, as in `TOKEN_PROD`.
const SECRET_WORDS: &str =
    "*SECRET *SECRETS *TOKEN *PASSWORD *PASSWD *PASSPHRASE *APIKEY CREDENTIALS PASS KEY PAT DSN WEBHOOK";
/// A name that ends in one of these tells about a secret, and holds none.
const ABOUT_A_SECRET: &str = "FILE PATH DIR FOLDER NAME ID SOCK HEADER LENGTH LEN SIZE BITS TTL EXPIRY EXPIRES EXPIRATION TIMEOUT \
    LIFETIME SECONDS MINUTES HOURS DAYS TYPE ALGORITHM ALG PREFIX FIELD PARAM ENABLED DISABLED REQUIRED POLICY ROUNDS COUNT LIMIT \
    MODE METHOD PROVIDER BACKEND ENDPOINT ISSUER AUDIENCE VERSION FORMAT COMMAND CMD HELPER USER USERNAME REGION";
/// What they hold can't be looked into: copies of other variables, sessions of password managers, and the like.
const OPAQUE: &str = "DIRENV_DIFF __MISE_DIFF __MISE_SESSION __SHADOWENV_DATA BW_SESSION OP_SESSION_* AWS_ACCESS_KEY_ID \
    DOCKER_AUTH_CONFIG COMPOSER_AUTH *_COOKIE";
/// Addresses that often have a password in them.
const CONNECTIONS: &str =
    "DATABASE_URL *DB_URL REDIS_URL MONGODB_URI MONGODB_URL MONGO_URI MONGO_URL *CONNECTION_STRING";
/// A random value under such a name is an id.
const IDS: &str = "*ID *SHA *SHA1 *SHA256 *SHA512 *HASH *COMMIT *VERSION *CHECKSUM *DIGEST *REV *REVISION *REF *SIGNATURE *NONCE \
    *COLORS *NAME *TAG *BRANCH *WATCHES *PUBLIC* *CACHE_KEY GPG_KEY* NIX_* *TRACEPARENT *ACCOUNT";

/// Whether a variable is likely to be secret, by its name alone.
pub fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    is_listed(CONNECTIONS, &name) || is_listed(OPAQUE, &name) || speaks_of_secret(&name)
}

fn speaks_of_secret(upper: &str) -> bool {
    let is_about = upper.rsplit('_').take(1).any(|last| is_listed(ABOUT_A_SECRET, last));
    (naming(upper) == Some(Naming::Sure) || upper.split('_').any(|word| is_listed(SECRET_WORDS, word)))
        && !is_about
        && !is_listed("*PUBLIC* *PUBLISHABLE* *CACHE_KEY GPG_KEY* KEY PASS PAT", upper)
}

/// Whether it is secret, by what it holds and under which name.
pub fn is_secret_variable(name: &str, value: &str) -> bool {
    let (upper, value) = (name.to_ascii_uppercase(), value.trim());
    let is_switch = is_listed("true false yes no on off none 0 1", &value.to_ascii_lowercase());
    if value.is_empty()
        || is_switch
        || (value.starts_with('/') && !is_generated(value.rsplit('/').next().unwrap_or(value)))
    {
        return false;
    }
    let is_one_word = value.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"+/=_-.".contains(&byte));
    let is_plain_address = value.contains("://") && !upper.contains("WEBHOOK") && !upper.contains("DSN");
    is_listed(OPAQUE, &upper)
        || (speaks_of_secret(&upper) && !is_plain_address)
        || url_logins(value).any(|(_, password)| password.is_some_and(|it| !it.is_empty()))
        || !find(&format!("{name}={value}"), false).is_empty()
        || (value.len() >= 24
            && is_one_word
            && !value.starts_with('/')
            && is_generated(value)
            && !is_listed(IDS, &upper))
}

/// The same for a setting in a private file, where a value that looks random needs no telling name.
pub fn is_secret_setting(name: &str, value: &str) -> bool {
    let upper = name.to_ascii_uppercase();
    let is_one_word =
        !value.contains(char::is_whitespace) && !value.contains("://") && !value.starts_with(['/', '.', '~', '$']);
    let is_random = is_generated(value) || (value.len() >= 10 && digit_switches(value) >= 3 && !value.contains('.'));
    let is_ordinary = is_listed(IDS, &upper) || upper.rsplit('_').take(1).any(|last| is_listed(ABOUT_A_SECRET, last));
    is_secret_variable(name, value) || (is_one_word && is_random && !is_ordinary)
}

/// What must not be shown of a secret variable's value: the secrets within it, and all of it unless it is an address.
pub fn secret_parts(value: &str) -> Vec<&str> {
    let mut parts: Vec<_> = find(value, false).into_iter().map(|secret| secret.value).collect();
    if parts.is_empty() || !value.contains("://") {
        parts.push(value.trim());
        // As in `user/password` and `user:password`.
        parts.extend(value.split_once(['/', ':']).filter(|_| !value.contains("://")).map(|(_, password)| password));
    }
    parts
}

#[test]
fn variables_are_known_by_what_they_hold() {
    for (name, value) in [
        ("SSHPASS", "hunter"),
        ("REDISCLI_AUTH", "correct-horse"),
        ("NEO4J_AUTH", "neo4j/correct-horse"),
        ("MNEMONIC", "abandon ability able about above absent"),
        ("ALERTS", "https://hooks.slack.com/services/T0AB1CD2E/B3FG4HI5J/k6Lm7No8Pq9Rs0Tu"),
        ("DEPLOY_WEBHOOK_URL", "https://ci.example.test/hooks/build"),
        ("DIRENV_DIFF", "eJzs0d1u"),
        ("DATABASE_URL", "postgres://app:postgres@localhost/app"),
        ("STORAGE", "DefaultEndpointsProtocol=https;AccountKey=q8Zk2LmX9vTr4Wb7aa"),
        ("MYSQL_PWD", "x"),
        ("TOKEN_PROD", "abc"),
        ("VENDOR", "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c"),
    ] {
        assert!(is_secret_variable(name, value), "{name}");
    }
    for (name, value) in [
        ("PASSWORD_MIN_LENGTH", "12"),
        ("API_KEY_HEADER", "X-Api-Key"),
        ("TOKEN_URL", "https://login.example.test/token"),
        ("DATABASE_URL", "postgres://localhost/app"),
        ("USE_AUTH", "true"),
        ("GITHUB_SHA", "9f8a7b6c5d4e3f2a1b0c9d8e7f6a5b4c9f8a7b6c"),
        ("PWD", "/home/me/k8s2go4u"),
        ("SSH_AUTH_SOCK", "/run/agent"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("GOOGLE_APPLICATION_CREDENTIALS", "/home/me/key.json"),
    ] {
        assert!(!is_secret_variable(name, value) && !is_secret_setting(name, value), "{name}");
    }
    let settings =
        [("SIGNING", "a/q8Zk2Lm+z9"), ("MODEL", "claude-haiku-4-5"), ("SITE", "Example Shop"), ("HOST", "db1a2.test")];
    assert_eq!(settings.map(|(name, value)| is_secret_setting(name, value)), [true, false, false, false]);
}
