//! Checks that a client's first bytes name the host that was allowed. One address often serves many hosts.

use interlock_types::text::{one_line, shorten};
use interlock_types::{Endpoint, Host};
use rustls::server::Acceptor;

pub(crate) const MAX_BYTES: usize = 64 << 10;
pub(crate) const MAX_HEADERS: usize = 128;
const TLS_HANDSHAKE: u8 = 0x16;

/// What a client speaks.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Protocol {
    /// It is not terminated.
    Tls,
    /// Version 1, in the clear.
    Http,
    /// Anything else, which names no host.
    Other,
}

/// `None` if more bytes are needed to tell. An error says why the connection must be cut.
pub fn check_greeting(bytes: &[u8], target: &Endpoint) -> Result<Option<Protocol>, String> {
    let found = if bytes.first() == Some(&TLS_HANDSHAKE) { tls(bytes)? } else { http(bytes)? };
    let Some((protocol, names)) = found else {
        return if bytes.len() < MAX_BYTES { Ok(None) } else { Err("its first message is too long".to_owned()) };
    };
    // A host that is given by its address is that machine, whatever it is called.
    if !matches!(target.host, Host::Name(_)) {
        return Ok(Some(protocol));
    }
    match (protocol, names.iter().find(|name| Host::parse(name).as_ref() != Some(&target.host))) {
        (_, Some(other)) => Err(format!("it asked that server for another host, {}", one_line(&shorten(other, 80)))),
        (Protocol::Tls, None) if names.is_empty() && target.port == Some(443) => Err("it named no server".to_owned()),
        (Protocol::Other, None) if matches!(target.port, Some(80 | 443)) => {
            Err("it spoke neither TLS nor HTTP".to_owned())
        }
        _ => Ok(Some(protocol)),
    }
}

type Greeting = Result<Option<(Protocol, Vec<String>)>, String>;

fn tls(mut bytes: &[u8]) -> Greeting {
    let mut acceptor = Acceptor::default();
    while acceptor.read_tls(&mut bytes).is_ok_and(|length| length > 0) {
        match acceptor.accept() {
            Ok(Some(accepted)) => {
                return Ok(Some((
                    Protocol::Tls,
                    Vec::from_iter(accepted.client_hello().server_name().map(Into::into)),
                )));
            }
            Ok(None) => {}
            Err(_) => return Err("its TLS greeting is malformed".to_owned()),
        }
    }
    Ok(None)
}

fn http(bytes: &[u8]) -> Greeting {
    let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
    let mut request = httparse::Request::new(&mut headers);
    match request.parse(bytes) {
        // Other protocols may start with a word, and then wait.
        Ok(httparse::Status::Partial) => Ok(None),
        Ok(httparse::Status::Complete(_)) => {
            let hosts = request.headers.iter().filter(|header| header.name.eq_ignore_ascii_case("host"));
            let in_path = request.path.filter(|path| !path.starts_with(['/', '*'])).map(str::as_bytes);
            let name = |text: &[u8]| match http::Uri::try_from(text).ok().and_then(|uri| uri.authority().cloned()) {
                Some(authority) if !authority.as_str().contains('@') => authority.host().to_owned(),
                _ => format!("\"{}\"", text.escape_ascii()),
            };
            Ok(Some((Protocol::Http, hosts.map(|header| header.value).chain(in_path).map(name).collect())))
        }
        Err(_) if request.version.is_some() => Err("its HTTP request is malformed".to_owned()),
        Err(_) => Ok(Some((Protocol::Other, Vec::new()))),
    }
}
