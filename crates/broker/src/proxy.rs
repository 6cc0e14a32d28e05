//! Goes through the person's own proxy, as the command would have.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use http::Uri;
use hyper_util::client::proxy::matcher::{Intercept, Matcher};
use interlock_types::Endpoint;

use crate::dial;
use crate::greeting::{MAX_BYTES, MAX_HEADERS};

const PATIENCE: Duration = Duration::from_secs(30);

pub(crate) struct Proxies(Matcher);

/// A connection to the proxy.
pub(crate) struct Proxy {
    pub(crate) stream: TcpStream,
    /// A header line, or nothing.
    login: Vec<u8>,
}

impl Proxies {
    pub(crate) fn new(variable: &dyn Fn(&str) -> Option<String>) -> Self {
        let either = |name: &str| variable(name).or_else(|| variable(&name.to_uppercase())).unwrap_or_default();
        let builder = Matcher::builder().all(either("all_proxy")).http(either("http_proxy"));
        Self(builder.https(either("https_proxy")).no(either("no_proxy")).build())
    }

    fn find(&self, scheme: &str, target: &Endpoint) -> Option<Intercept> {
        self.0.intercept(&format!("{scheme}://{target}").parse::<Uri>().ok()?)
    }

    pub(crate) fn serves(&self, target: &Endpoint) -> bool {
        self.find("https", target).is_some() || (target.port != Some(443) && self.find("http", target).is_some())
    }

    /// `scheme` is the client's. With a proxy only for the other one, that is used: the name was never checked.
    pub(crate) fn connect(&self, scheme: &str, target: &Endpoint) -> io::Result<Proxy> {
        let found = [scheme, "https", "http"].into_iter().find_map(|scheme| self.find(scheme, target));
        let found = found.ok_or(io::ErrorKind::NotFound)?;
        let Some(host) = found.uri().host().filter(|_| found.uri().scheme_str() == Some("http")) else {
            return Err(io::Error::other("only an http:// proxy can be used from the sandbox"));
        };
        let stream = dial::resolve(host.trim_matches(['[', ']']), found.uri().port_u16().unwrap_or(80))
            .and_then(|addresses| dial::direct(&addresses))
            .map_err(|error| io::Error::other(format!("your proxy can't be reached: {error}")))?;
        let login = found.basic_auth().map(|value| [b"Proxy-Authorization: ", value.as_bytes(), b"\r\n"].concat());
        Ok(Proxy { stream, login: login.unwrap_or_default() })
    }
}

impl Proxy {
    pub(crate) fn tunnel(mut self, target: &Endpoint) -> io::Result<TcpStream> {
        let head = format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n");
        self.stream.write_all(&[head.as_bytes(), &self.login, b"\r\n"].concat())?;
        self.stream.set_read_timeout(Some(PATIENCE))?;
        // A byte at a time, since what follows is the server's.
        let (mut reply, mut byte) = (Vec::new(), [0]);
        while !(reply.ends_with(b"\r\n\r\n") || reply.ends_with(b"\n\n")) && reply.len() < MAX_BYTES {
            self.stream.read_exact(&mut byte)?;
            reply.extend(byte);
        }
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut response = httparse::Response::new(&mut headers);
        match response.parse(&reply).ok().and(response.code) {
            Some(200..300) => self.stream.set_read_timeout(None).map(|()| self.stream),
            Some(code) => Err(io::Error::other(format!("your proxy answered with status {code}"))),
            None => Err(io::Error::other("your proxy's answer is not HTTP")),
        }
    }

    /// Sends one plain request and no more, since the proxy would take a second to any host.
    pub(crate) fn forward(&mut self, target: &Endpoint, greeting: &[u8], client: &TcpStream) -> io::Result<()> {
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        let (Ok(httparse::Status::Complete(end)), Some(method), Some(path)) =
            (request.parse(greeting), request.method, request.path.filter(|path| path.starts_with('/')))
        else {
            return Err(malformed());
        };
        let authority = if target.port == Some(80) { target.host.to_string() } else { target.to_string() };
        let mut head = format!("{method} http://{authority}{path} HTTP/1.1\r\nConnection: close\r\n").into_bytes();
        let mut framing = Vec::new();
        for header in request.headers.iter() {
            let name = header.name.to_ascii_lowercase();
            if name == "content-length" || name == "transfer-encoding" {
                framing.push((name.clone(), String::from_utf8_lossy(header.value).to_ascii_lowercase()));
            }
            if name != "connection" && !name.starts_with("proxy-") {
                head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
            }
        }
        let length = match framing.as_slice() {
            [] => Some(0),
            [(name, length)] if name == "content-length" => Some(length.parse().map_err(|_| malformed())?),
            [(_, coding)] if coding == "chunked" => None,
            _ => return Err(malformed()),
        };
        self.stream.write_all(&[&head, &self.login, &b"\r\n"[..]].concat())?;
        let mut body = BufReader::new(greeting.get(end..).unwrap_or_default().chain(client));
        match length {
            Some(length) => io::copy(&mut body.take(length), &mut self.stream).map(drop),
            None => self.forward_chunks(&mut body),
        }
    }

    fn forward_chunks(&mut self, body: &mut impl BufRead) -> io::Result<()> {
        loop {
            let mut line = Vec::new();
            body.take(256).read_until(b'\n', &mut line)?;
            let Ok(httparse::Status::Complete((_, length))) = httparse::parse_chunk_size(&line) else {
                return Err(malformed());
            };
            self.stream.write_all(format!("{length:x}\r\n").as_bytes())?;
            io::copy(&mut body.take(length), &mut self.stream)?;
            self.stream.write_all(b"\r\n")?;
            if length == 0 {
                return Ok(());
            }
            body.read_exact(&mut [0; 2])?;
        }
    }
}

fn malformed() -> io::Error {
    io::Error::other("its HTTP request is malformed")
}
