//! Who listens on a port of this machine, as Linux lists it. Connecting to find out would already reach the server.

use std::fs;
use std::path::Path;

use interlock_files::entries;
use interlock_types::text::one_line;

/// How `/proc/net/tcp` spells the state.
const LISTENING: &str = "0A";
/// Programs whose port does whatever its client says: proxies, debuggers and container engines.
const OPEN_ENDED: &str = "dockerd podman containerd buildkitd squid tinyproxy privoxy mitmproxy mitmdump mitmweb tor danted \
    cntlm px clash mihomo v2ray xray sing-box dlv gdbserver lldb-server adb chromedriver geckodriver jupyter-lab jupyter-noteboo sshd";
/// Docker's, SOCKS, Squid's, Tor's, and the usual ones of the debuggers of Java, Python, Chrome, Node and Go.
const OPEN_ENDED_PORTS: [u16; 11] = [2375, 2376, 1080, 3128, 9050, 5005, 5678, 9222, 9229, 9230, 2345];

/// The server at a port.
#[derive(Debug, Clone, PartialEq)]
pub struct Listener {
    /// Its program, unless it is another user's. The server chose this name.
    pub program: Option<String>,
    /// Whether reaching it is as much as leaving the sandbox.
    pub is_open_ended: bool,
}

/// The inode of a socket that listens on the port.
pub(crate) fn socket_at(port: u16) -> Option<String> {
    let ending = format!(":{port:04X}");
    ["/proc/net/tcp", "/proc/net/tcp6"].into_iter().find_map(|table| {
        fs::read_to_string(table).ok()?.lines().find_map(|line| {
            let fields: Vec<_> = line.split_whitespace().collect();
            let is_it = fields.get(1)?.ends_with(&ending) && *fields.get(3)? == LISTENING;
            is_it.then(|| fields.get(9).map(|inode| (*inode).to_owned()))?
        })
    })
}

/// `None` if nothing listens there. `variable` gives the person's environment, which may name the port.
pub fn listener(port: u16, variable: &dyn Fn(&str) -> Option<String>) -> Option<Listener> {
    let socket = format!("socket:[{}]", socket_at(port)?);
    let holds_it = |process: &Path| {
        entries(&process.join("fd"))
            .any(|entry| entry.path().read_link().is_ok_and(|target| target == Path::new(&socket)))
    };
    let process = entries(Path::new("/proc")).map(|entry| entry.path()).find(|process| holds_it(process));
    let read = |name: &str| Some(String::from_utf8_lossy(&fs::read(process.as_ref()?.join(name)).ok()?).into_owned());
    let (program, words) = (read("comm").map(|name| one_line(&name)), read("cmdline").unwrap_or_default());
    let names_port = |text: &str| text.split(|c: char| !c.is_ascii_digit()).any(|number| number.parse() == Ok(port));
    let debugs =
        |word: &str| ["--inspect", "--remote-debugging-port", "-agentlib:jdwp"].iter().any(|it| word.starts_with(it));
    let settings = ["http_proxy", "https_proxy", "all_proxy", "docker_host"];
    let settings = settings.into_iter().flat_map(|name| [variable(name), variable(&name.to_uppercase())]).flatten();
    let is_open_ended = OPEN_ENDED_PORTS.contains(&port)
        || OPEN_ENDED.split_whitespace().any(|name| Some(name) == program.as_deref())
        || words.split('\0').any(|word| debugs(word) && (names_port(word) || word.ends_with(['=', ':', '0'])))
        || (program.as_deref() == Some("ssh")
            && words.split('\0').any(|word| word.starts_with('-') && word.contains('D')))
        || settings.into_iter().any(|address| address.rsplit(':').take(1).any(names_port));
    Some(Listener { program, is_open_ended })
}
