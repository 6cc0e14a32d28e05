//! Programs that send files or their input to another machine.

use crate::shell::flow::Call;
use crate::wildcard::any_matches;

/// These send their standard input.
pub(in crate::shell) const STREAMS: &str = "nc ncat netcat socat telnet ssh mail mailx sendmail http https xh";
/// These send the files that they are given, each with the words that make it do so.
pub(in crate::shell) const UPLOADS: &[(&str, &str)] = &[
    ("scp rsync rclone", "*:*"),
    ("aws", "s3://*"),
    ("gsutil gcloud", "gs://*"),
    ("gh", "gist upload"),
    ("http https xh", "*@*"),
    ("socat", "TCP* tcp* UDP* OPENSSL*"),
];
/// A flag whose value proves who we are, or that stays on this machine.
pub(in crate::shell) const LOCAL_FLAGS: &str =
    "-i -e -o -F --identity* --rsh --exclude* --config --session* --cert* --verify";
pub(in crate::shell) const BODY_FLAGS: &str = "--data* --form* --json --post-data --body-data --url-query";
pub(in crate::shell) const FILE_FLAGS: &str = "--upload-file --post-file --body-file";
pub(in crate::shell) const CREDENTIAL_FLAGS: &str =
    "--header --user --cookie --oauth2-bearer --*password --proxy-user --pass";
const CURL_SWITCHES: &str = "sSfLkviIgGNOq46#";
const BEFORE_AN_ADDRESS: &str = "--url --silent --fail --location --insecure --verbose --quiet --*=*";
const NOT_BEFORE_AN_ADDRESS: &str = "-e -A -x -o --referer --user-agent --proxy --noproxy --output";

/// Whether an address, with its scheme or without, is this machine's.
pub(in crate::shell) fn is_loopback(address: &str) -> bool {
    let rest = address.split_once("://").map_or(address, |(_, rest)| rest);
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    let (login, host) = authority.rsplit_once('@').unwrap_or(("", authority));
    // Some clients end the host at a backslash, and scp ends it at a colon.
    if login.contains('\\') || (login.contains(':') && !address.contains("://")) {
        return false;
    }
    let name = host.split(':').next().unwrap_or_default();
    name == "localhost"
        || host.starts_with("[::1]")
        || name.parse::<std::net::Ipv4Addr>().is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

/// Whether the call names loopback as its destination, and nothing else that could be one.
pub(in crate::shell) fn stays_on_this_machine(call: Call<'_>) -> bool {
    let takes_no_value = |word: &str| {
        word.strip_prefix('-').is_none_or(|letters| letters.chars().all(|letter| CURL_SWITCHES.contains(letter)))
            || any_matches(BEFORE_AN_ADDRESS, word)
    };
    let is_host_name = |text: &str| {
        let host = text.split([':', '/']).next().unwrap_or_default();
        host.contains('.') && host.starts_with(char::is_alphanumeric)
    };
    let words = call.with_previous().map(|(arg, previous)| (arg.text(), previous));
    let mut addresses = words.filter(|(text, previous)| match takes_no_value(previous) {
        _ if text.starts_with('-') => any_matches("--url=*", text),
        // All that follows its host is the remote command.
        true => call.name == "ssh" || text.contains("://") || is_loopback(text) || is_host_name(text),
        false => {
            let flag = long_form(call.name, previous).0;
            (text.contains("://") || is_loopback(text))
                && ![BODY_FLAGS, CREDENTIAL_FLAGS, NOT_BEFORE_AN_ADDRESS].iter().any(|flags| any_matches(flags, flag))
                && !any_matches(NOT_BEFORE_AN_ADDRESS, previous)
        }
    });
    addresses.next().is_some_and(|(first, _)| is_loopback(first))
        && (call.name == "ssh" || addresses.all(|(text, _)| is_loopback(text)))
}

/// A flag by its long name, and its attached value. Of a cluster such as `-sT`, the flag that takes the value.
pub(in crate::shell) fn long_form<'t>(program: &str, text: &'t str) -> (&'t str, Option<&'t str>) {
    const CURL: &[(char, &str)] = &[
        ('d', "--data"),
        ('F', "--form"),
        ('T', "--upload-file"),
        ('H', "--header"),
        ('u', "--user"),
        ('b', "--cookie"),
    ];
    if text.starts_with("--") {
        return text.split_once('=').map_or((text, None), |(flag, value)| (flag, Some(value)));
    }
    let cluster = text.strip_prefix('-').filter(|_| program == "curl").unwrap_or_default();
    let mut rest = cluster.trim_start_matches(|c| CURL_SWITCHES.contains(c)).chars();
    match rest.next().and_then(|letter| CURL.iter().find(|(known, _)| *known == letter)) {
        Some((_, flag)) => (flag, Some(rest.as_str()).filter(|value| !value.is_empty())),
        None => ("", None),
    }
}
