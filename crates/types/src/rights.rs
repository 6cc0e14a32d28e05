//! What a confined command may do beyond its project. A right says what is permitted, and never how.

use std::collections::BTreeSet;
use std::fmt;
use std::net::IpAddr;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::text::shorten;

/// All that one command asks for, or holds.
pub type Rights = BTreeSet<Right>;

/// One thing that the sandbox would otherwise withhold.
///
/// A path is absolute, starts with `~`, or is relative to the project. In a standing rule it may be a glob.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub enum Right {
    /// To read a private file, or a file or folder outside the project.
    Read(String),
    /// To change one, or a sensitive file of the project.
    Write(String),
    /// To connect to a host, or to a port of this machine.
    Net(Endpoint),
    /// To see a withheld variable.
    Env(String),
    /// To change the repository as the command's own git commands would.
    Git,
    /// To change a manifest's dependencies, its lockfile, and the programs that packages bring.
    Dependencies,
}

impl Right {
    /// Reads what can follow `# needs:`, or stand in `sandbox( )`.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (kind, what) = text.trim().split_once(char::is_whitespace).unwrap_or((text.trim(), ""));
        let what = what.trim();
        let what = ['"', '\''].iter().find_map(|quote| what.strip_prefix(*quote)?.strip_suffix(*quote)).unwrap_or(what);
        let is_variable = |name: &str| name.chars().all(|c| c.is_ascii_alphanumeric() || "_*".contains(c));
        match kind.to_lowercase().as_str() {
            "read" | "write" | "net" | "env" if what.is_empty() => Err(format!("nothing follows {kind}")),
            "read" => Ok(Self::Read(what.to_owned())),
            "write" => Ok(Self::Write(what.to_owned())),
            "net" => what.parse().map(Self::Net),
            "env" => match what.trim_start_matches('$') {
                name if is_variable(name) && !name.is_empty() => Ok(Self::Env(name.to_owned())),
                _ => Err("env takes the name of one variable".to_owned()),
            },
            _ => Err("a right is read PATH, write PATH, net HOST[:PORT] or env NAME".to_owned()),
        }
    }

    /// Whether it reaches another machine.
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Net(endpoint) if endpoint.host != Host::Local)
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Read(path) => write!(f, "read {path}"),
            Self::Write(path) => write!(f, "write {path}"),
            Self::Net(endpoint) => write!(f, "net {endpoint}"),
            Self::Env(name) => write!(f, "env {name}"),
            Self::Git => f.write_str("git"),
            Self::Dependencies => f.write_str("dependencies"),
        }
    }
}

impl From<Right> for String {
    fn from(right: Right) -> Self {
        right.to_string()
    }
}

impl TryFrom<String> for Right {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        match text.as_str() {
            "git" => Ok(Self::Git),
            "dependencies" => Ok(Self::Dependencies),
            text => Self::parse(text),
        }
    }
}

/// A host, and one of its ports or all of them.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Endpoint {
    /// The machine.
    pub host: Host,
    /// `None` is every port.
    pub port: Option<u16>,
}

/// A machine, as a command or a rule names it.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Host {
    /// This one, by any loopback name or address.
    Local,
    /// A name in lower case, with no dot at its end.
    Name(String),
    /// Another machine's address.
    Address(IpAddr),
    /// `*.example.com`: the names below one. `*` is every name.
    Below(String),
}

impl From<IpAddr> for Host {
    fn from(address: IpAddr) -> Self {
        let address = address.to_canonical();
        if address.is_loopback() || address.is_unspecified() { Self::Local } else { Self::Address(address) }
    }
}

impl Host {
    /// Reads a name or an address, strictly: whatever two programs could take for different hosts is refused.
    pub fn parse(text: &str) -> Option<Self> {
        if let Ok(address) =
            text.strip_prefix('[').and_then(|it| it.strip_suffix(']')).unwrap_or(text).parse::<IpAddr>()
        {
            return Some(address.into());
        }
        let name = text.strip_suffix('.').unwrap_or(text).to_ascii_lowercase();
        let is_label = |label: &str| {
            (1..=63).contains(&label.len())
                && !label.starts_with('-')
                && label.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
        };
        // Resolvers take `127.1` and `0x7f000001` for addresses.
        let is_number = |label: &str| label.starts_with("0x") || label.bytes().all(|byte| byte.is_ascii_digit());
        if name.len() > 253 || !name.split('.').all(is_label) || name.rsplit('.').take(1).any(is_number) {
            return None;
        }
        Some(if name == "localhost" || name.ends_with(".localhost") { Self::Local } else { Self::Name(name) })
    }

    fn covers(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Below(parent), Self::Name(name) | Self::Below(name)) => {
                self == other || parent.is_empty() || name.strip_suffix(parent).is_some_and(|it| it.ends_with('.'))
            }
            _ => self == other,
        }
    }
}

impl Endpoint {
    /// Whether it grants all that `other` asks for.
    pub fn covers(&self, other: &Self) -> bool {
        self.host.covers(&other.host) && (self.port.is_none() || self.port == other.port)
    }

    /// Whether some connection would fall under both. A bare `*` meets addresses and this machine too.
    pub fn meets(&self, other: &Self) -> bool {
        let is_any = |host: &Host| *host == Host::Below(String::new());
        (self.host.covers(&other.host) || other.host.covers(&self.host) || is_any(&self.host) || is_any(&other.host))
            && (self.port.is_none() || other.port.is_none() || self.port == other.port)
    }
}

impl FromStr for Endpoint {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let fault = || format!("{:?} is not HOST or HOST:PORT, as in example.com or localhost:5432", shorten(text, 80));
        let (host, port) = match text.rsplit_once(':').filter(|(host, _)| !host.contains(':') || host.ends_with(']')) {
            Some((host, "*")) => (host, None),
            Some((host, port)) => (host, Some(port.parse().ok().filter(|port| *port > 0).ok_or_else(fault)?)),
            None => (text, None),
        };
        let host = match (host, host.strip_prefix("*.").and_then(Host::parse)) {
            ("*", _) => Host::Below(String::new()),
            (_, Some(Host::Name(parent))) => Host::Below(parent),
            _ => Host::parse(host).ok_or_else(fault)?,
        };
        Ok(Self { host, port })
    }
}

impl fmt::Display for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => f.write_str("localhost"),
            Self::Name(name) => f.write_str(name),
            Self::Address(IpAddr::V4(address)) => address.fmt(f),
            Self::Address(IpAddr::V6(address)) => write!(f, "[{address}]"),
            Self::Below(parent) if parent.is_empty() => f.write_str("*"),
            Self::Below(parent) => write!(f, "*.{parent}"),
        }
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.host.fmt(f)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

/// The rights as one phrase.
pub fn list_rights<'a>(rights: impl IntoIterator<Item = &'a Right>) -> String {
    crate::text::listed(&rights.into_iter().map(Right::to_string).collect::<Vec<_>>(), 12)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_right_reads_as_people_type_it() {
        for (typed, shown) in [
            ("read  'my notes/.env' ", "read my notes/.env"),
            ("NET Example.COM.:443", "net example.com:443"),
            ("net 127.0.0.1:5432", "net localhost:5432"),
            ("net [::1]:80", "net localhost:80"),
            ("net ::ffff:10.0.0.1", "net 10.0.0.1"),
            ("net *.example.com:*", "net *.example.com"),
            ("env $DATABASE_URL", "env DATABASE_URL"),
        ] {
            assert_eq!(Right::parse(typed).unwrap().to_string(), shown);
        }
        for typed in ["", "git", "read", "env A B", "net a b", "net https://a.com", "net a.com:0", "net a.com:99999"] {
            assert!(Right::parse(typed).is_err(), "{typed}");
        }
    }

    #[test]
    fn a_name_that_could_be_read_in_two_ways_is_no_host() {
        for name in
            ["127.1", "2130706433", "0x7f.1", "1.0x7f", "a..b", "a\0.b", "exämple.com", "a@b", "a%2eb", "-a", "a\\b"]
        {
            assert_eq!(Host::parse(name), None, "{name}");
        }
    }

    #[test]
    fn a_rule_covers_no_look_alike() {
        let covers = |rule: &str, asked: &str| rule.parse::<Endpoint>().unwrap().covers(&asked.parse().unwrap());
        assert!(covers("*.example.com", "a.b.example.com:443") && covers("example.com", "example.com:8443"));
        for asked in ["example.com", "badexample.com", "example.com.evil.test", "10.0.0.1"] {
            assert!(!covers("*.example.com", asked), "{asked}");
        }
        assert!(!covers("localhost:5432", "localhost") && !covers("*", "localhost:22") && !covers("*", "10.0.0.1"));
    }
}
