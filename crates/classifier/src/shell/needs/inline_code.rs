//! What code that is handed to an interpreter plainly wants.

use interlock_types::Exit;

use super::{Need, addresses, paths, survey};
use crate::shell::context::Context;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::shell::programs::git;
use crate::shell::programs::transfers::is_loopback;
use crate::shell::programs::wants::{self, Want};
use crate::wildcard::any_matches;

/// Each interpreter, and what its code connects with. A script that edits another language's source is not taken in.
const CONNECTIONS: &[(&str, &str)] = &[
    (
        "python* py",
        "urlopen( urlretrieve( requests.get( requests.post( requests.put( requests.patch( requests.delete( \
        requests.head( requests.request( requests.Session( httpx. aiohttp. urllib3. HTTPConnection( HTTPSConnection( \
        create_connection( .connect(( gethostbyname( getaddrinfo( smtplib. ftplib. boto3. paramiko. psycopg",
    ),
    (
        "node nodejs bun deno tsx ts-node",
        "fetch( http.get( https.get( http.request( https.request( ').get('http \").get(\"http net.connect( \
        createConnection( WebSocket( axios. axios( dns.",
    ),
    (
        "ruby perl php",
        "Net::HTTP URI.open open-uri TCPSocket LWP:: HTTP::Tiny IO::Socket curl_init( file_get_contents('http",
    ),
];
const SERVERS: &str = "createServer( .listen( HTTPServer( TCPServer .bind(( Bun.serve( Deno.serve(";
const HOMES: &str = "Path.home() homedir() Dir.home expanduser('~') expanduser(\"~\") process.env.HOME";
const STARTERS: &str = "subprocess. system( popen( execSync( execFileSync( spawnSync( spawn(";
const WRITERS: &str = "*writeFile( *writeFileSync( *appendFile( *appendFileSync( *Bun.write( *File.write(";
const MAX_LITERALS: usize = 500;

pub(super) fn of(context: &Context<'_>, call: Call<'_>) -> Vec<Need> {
    let Some((_, connections)) = CONNECTIONS.iter().find(|(names, _)| call.is(names)) else { return Vec::new() };
    let given = call.with_previous().filter(|(_, flag)| matches!(*flag, "-c" | "-e" | "-p" | "-r" | "--eval" | "eval"));
    let texts = given.map(|(arg, _)| &arg.value).chain(call.input.data.value.as_deref());
    texts.flat_map(|code| of_code(context, call, code.text(), connections)).collect()
}

fn of_code(context: &Context<'_>, call: Call<'_>, code: &str, connections: &str) -> Vec<Need> {
    let has = |marks: &str| marks.split_whitespace().any(|mark| code.contains(mark));
    let literals = || code.split(['\'', '"', '`']).skip(1).take(MAX_LITERALS);
    // A relative name may be an import in the text of another file, so it counts only if it exists.
    let is_above = |text: &str| {
        text.starts_with("../") && context.locate(text, call.world).is_some_and(|target| target.real.is_file())
    };
    let is_path = |text: &&str| text.starts_with('/') || text.starts_with("~/") || is_above(text);
    let mut wants: Vec<_> =
        literals().filter(is_path).filter_map(|path| paths::of_path(context, &path.into(), call.world)).collect();
    wants.extend(written(code).filter_map(|path| paths::of_write(context, &path.into(), call.world)));
    wants.extend(has(HOMES).then_some(Need::Exit(Exit::Folder)));
    wants.extend(
        code.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').filter_map(|it| survey::of_variable(context, it)),
    );
    if has(connections) {
        let named: Vec<_> = literals().filter_map(addresses::of_text).collect();
        if named.iter().any(|need| matches!(need, Need::Right(_) | Need::Want(Want::Network))) || !has(SERVERS) {
            let unnamed = if literals().any(is_loopback) { Want::Loopback } else { Want::Network };
            wants.extend(named.is_empty().then_some(Need::Want(unnamed)));
            wants.extend(named);
        }
    }
    for (at, starter) in STARTERS.split_whitespace().flat_map(|starter| code.match_indices(starter)).take(MAX_LITERALS)
    {
        let rest = code.get(at + starter.len() - 1..).and_then(|rest| rest.split([')', '\n']).next()?.split_once('('));
        let words = rest.into_iter().flat_map(|(_, rest)| rest.split(|c| " ,[]'\"`".contains(c)));
        let words: Vec<_> = words.filter(|word| !word.is_empty()).take(16).map(Arg::literal).collect();
        if let Some((program, args)) = words.split_first() {
            let started = Call::new(program, args, call.world, call.input);
            wants.extend(addresses::of_client(started).into_iter().flatten());
            wants.extend(wants::of(started).map(|want| match want {
                Want::Install | Want::Registry | Want::Git => Need::Want(Want::Network),
                want => Need::Want(want),
            }));
            wants.extend((started.name == "git" && !git::only_reads(started)).then_some(Need::Exit(Exit::Git)));
        }
    }
    wants
}

/// The files that the code writes by name, as in `open("a", "w")`.
fn written(code: &str) -> impl Iterator<Item = &str> {
    let pieces = || code.split(['\'', '"', '`']).chain(["", ""]);
    let around = pieces().zip(pieces().skip(1)).zip(pieces().skip(2).zip(pieces().skip(3)));
    around.take(MAX_LITERALS).filter_map(|((before, path), (after, mode))| {
        let opens = before.ends_with("open(") && after.trim() == "," && mode.starts_with(['w', 'a']);
        (opens || after.starts_with(").write_") || any_matches(WRITERS, before)).then_some(path)
    })
}
