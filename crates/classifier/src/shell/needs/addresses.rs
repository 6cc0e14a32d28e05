//! The hosts and ports that a command's words name.

use interlock_types::{Endpoint, Exit, Host, Right};

use super::Need;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::shell::programs::transfers::is_loopback;
use crate::shell::programs::wants::Want;
use crate::wildcard::any_matches;

/// Each scheme that needs only a connection, and its usual port.
const SCHEMES: &[(&str, u16)] = &[
    ("http ws git+http tcp grpc", 80),
    ("https wss git+https sparse+https registry+https", 443),
    ("postgres*", 5432),
    ("mysql* mariadb", 3306),
    ("redis*", 6379),
    ("mongodb", 27017),
    ("amqp*", 5672),
    ("git", 9418),
];
/// These need a login that lies in home, or more than one connection.
const OTHER_SCHEMES: &str = "ftp ssh git+ssh s3 gs mongodb+srv";
/// Their operands are addresses.
const CLIENTS: &str = "curl wget http https xh nc ncat netcat socat telnet grpcurl websocat wscat ab wrk hey wait-on";
const NOT_BEFORE_AN_ADDRESS: &str =
    "-d -H -e -o -O -A -F -T -b -c -w -u --data* --header --json --output* --referer --user* --form";
/// Each with its usual port, its flag for another, and whether it uses a unix socket when it is given no host.
const DATABASE_CLIENTS: &[(&str, u16, &str, bool)] = &[
    ("psql pg_dump pg_restore pg_isready createdb dropdb", 5432, "-p", true),
    ("mysql mysqldump mysqladmin mariadb", 3306, "-P", true),
    ("redis-cli redis-benchmark", 6379, "-p", false),
    ("mongo mongosh", 27017, "--port", false),
];

/// Where an address leads, if its host is plain. The web's usual ports stand for all, since sites redirect.
pub(super) fn endpoint(address: &str) -> Option<Endpoint> {
    let (scheme, rest) = address.split_once("://").unwrap_or(("http", address));
    let (_, usual) = SCHEMES.iter().find(|(names, _)| any_matches(names, scheme))?;
    let authority = rest.split(['/', '?', '#']).next()?.rsplit('@').next()?;
    let mut endpoint: Endpoint = authority.parse().ok().filter(|_| !authority.contains('*'))?;
    if endpoint.host == Host::Local || ![80, 443].contains(usual) {
        endpoint.port.get_or_insert(*usual);
    }
    Some(endpoint)
}

fn of_endpoint(address: &str) -> Need {
    match endpoint(address) {
        Some(endpoint) if endpoint.host == Host::Local => Need::Port(endpoint),
        Some(endpoint) => Need::Right(Right::Net(endpoint)),
        // It is asked for when it is known.
        None => Need::Want(if is_loopback(address) { Want::Loopback } else { Want::Network }),
    }
}

/// What a text calls for if it is a URL, or one of bash's paths for a connection.
pub(super) fn of_text(text: &str) -> Option<Need> {
    if let Some(address) = text.strip_prefix("/dev/tcp/").or(text.strip_prefix("/dev/udp/")) {
        return Some(of_endpoint(&address.replacen('/', ":", 1)));
    }
    match text.split_once("://")?.0 {
        scheme if any_matches(OTHER_SCHEMES, scheme) => Some(Need::Exit(Exit::Login)),
        scheme => SCHEMES.iter().any(|(names, _)| any_matches(names, scheme)).then(|| of_endpoint(text)),
    }
}

/// `None` for a program that is no client.
pub(super) fn of_client(call: Call<'_>) -> Option<Vec<Need>> {
    let value = |flags: &str| {
        let attached =
            |text: &'_ str| text.split_once('=').filter(|(flag, _)| any_matches(flags, flag)).map(|it| it.1.to_owned());
        let separate =
            call.with_previous().find(|(_, flag)| any_matches(flags, flag)).map(|(arg, _)| arg.text().to_owned());
        separate.or_else(|| call.texts().find_map(attached))
    };
    if let Some((_, usual, flag, uses_socket)) = DATABASE_CLIENTS.iter().find(|(names, ..)| call.is(names)) {
        let port = value(&format!("{flag} --port")).unwrap_or_else(|| usual.to_string());
        let is_elsewhere = call.args.iter().any(|arg| !arg.is_known()) || call.has("*host=*");
        return Some(vec![match (call.texts().find_map(of_text), value("-h --host")) {
            (Some(need), _) => need,
            (_, Some(host)) if host == "localhost" && *usual == 3306 => Need::Exit(Exit::Program),
            (_, Some(host)) if !host.starts_with('/') => of_endpoint(&format!("{host}:{port}")),
            (_, None) if is_elsewhere => Need::Want(Want::Network),
            _ if *uses_socket => Need::Exit(Exit::Program),
            _ => of_endpoint(&format!("localhost:{port}")),
        }]);
    }
    if !call.is(CLIENTS) {
        return None;
    }
    if call.has("--netrc* --unix-socket* --abstract-unix-socket* --negotiate UNIX* unix*") || call.has("-n -U -l") {
        return Some(vec![Need::Exit(Exit::Login)]);
    }
    if let (true, [host, port]) = (call.is("nc ncat netcat telnet"), call.operands().as_slice()) {
        return Some(vec![of_endpoint(&format!("{}:{}", host.text(), port.text()))]);
    }
    let is_address = |(arg, before): &(&Arg, &str)| {
        let (text, is_attached) = (arg.text(), before.starts_with("--") && before.contains('='));
        let host = text.split(['/', ':']).next().unwrap_or_default();
        let is_file = || call.world.cwd.as_ref().is_some_and(|cwd| cwd.real.join(host).exists());
        let takes_output = before.starts_with('-') && !before.starts_with("--") && before.ends_with(['o', 'd', 'H']);
        let is_bare =
            (is_loopback(text) || (host.contains('.') && Host::parse(host).is_some() && !is_file())) && !takes_output;
        let follows_switch =
            is_attached || !any_matches(NOT_BEFORE_AN_ADDRESS, before) || (call.name == "curl" && *before == "-O");
        follows_switch && !text.starts_with('-') && (text.contains("://") || is_bare)
    };
    let addresses = call.with_previous().filter(is_address).map(|(arg, _)| arg.text());
    let needs: Vec<_> = addresses.map(|text| of_text(text).unwrap_or_else(|| of_endpoint(text))).collect();
    Some(if needs.is_empty() { vec![Need::Want(Want::Network)] } else { needs })
}
