//! The broker between a client and servers of the tests' own, all on loopback.
#![cfg(target_os = "linux")]
#![cfg(test)]

use std::io::{ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Shutdown, SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;

use interlock_broker::{Broker, MAX_TARGETS, Question, check_greeting, listener};
use interlock_types::Endpoint;

fn server() -> (TcpListener, SocketAddr) {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    (server, address)
}

fn was_reached(server: &TcpListener) -> bool {
    server.set_nonblocking(true).unwrap();
    server.accept().is_ok()
}

fn query(labels: &[&[u8]]) -> Vec<u8> {
    let name: Vec<u8> = labels.iter().flat_map(|label| [&[label.len() as u8], *label].concat()).collect();
    [&[0, 7, 1, 0, 0, 1, 0, 0, 0, 0, 0, 0], &*name, &[0, 0, 1, 0, 1]].concat()
}

/// The address that a client is given.
fn look_up(broker: &mut Broker, labels: &[&[u8]]) -> Option<IpAddr> {
    let answer = broker.answer(&query(labels))?;
    (answer[7] == 1).then(|| Ipv4Addr::from(*answer.last_chunk::<4>().unwrap()).into())
}

/// A broker whose proxy is `proxy`, so that no name is ever resolved.
fn behind(proxy: SocketAddr, exempt: &str) -> Broker {
    let variable = |name: &str| match name {
        "HTTPS_PROXY" | "http_proxy" => Some(format!("http://me:pw@{proxy}")),
        "NO_PROXY" => Some(exempt.to_owned()),
        _ => None,
    };
    Broker::new(&variable, "own-name")
}

fn connect(broker: &mut Broker, address: SocketAddr) -> TcpStream {
    let (carry, (relay, near)) = (broker.open(address, &mut |_| true).unwrap(), server());
    let client = TcpStream::connect(near).unwrap();
    carry(relay.accept().unwrap().0);
    client
}

fn connect_to_name(broker: &mut Broker, port: u16) -> TcpStream {
    let address = look_up(broker, &[b"Packages", b"example", b"test"]).unwrap();
    connect(broker, SocketAddr::new(address, port))
}

#[allow(deprecated, reason = "no key is ever agreed on")]
fn hello(name: &str) -> Vec<u8> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions().unwrap();
    let config = config.with_root_certificates(rustls::RootCertStore::empty()).with_no_client_auth();
    let mut bytes = Vec::new();
    let client = rustls::ClientConnection::new(Arc::new(config), name.to_owned().try_into().unwrap());
    client.unwrap().write_tls(&mut bytes).unwrap();
    bytes
}

fn read_head(stream: &mut TcpStream) -> String {
    let (mut head, mut byte) = (Vec::new(), [0]);
    while !head.ends_with(b"\r\n\r\n") {
        stream.read_exact(&mut byte).unwrap();
        head.extend(byte);
    }
    String::from_utf8(head).unwrap()
}

fn rest(stream: &mut TcpStream) -> Vec<u8> {
    let mut bytes = Vec::new();
    drop(stream.read_to_end(&mut bytes));
    bytes
}

#[test]
fn a_port_is_asked_about_once_and_carries_both_ways() {
    let ((server, address), mut asked) = (server(), Vec::new());
    let mut broker = Broker::new(&|_| None, "");
    for _ in 0..2 {
        let ask = &mut |question: &Question| {
            asked.push(question.target.to_string());
            true
        };
        drop(broker.open(address, ask).unwrap());
        drop(server.accept());
    }
    assert_eq!(asked, [format!("localhost:{}", address.port())]);
    let (mut client, mut far) = (connect(&mut broker, address), server.accept().unwrap().0);
    far.write_all(b"first\r\n\r\n").unwrap();
    assert_eq!(read_head(&mut client), "first\r\n\r\n");
    let large = vec![7; 3 << 20];
    let echo = std::thread::spawn(move || std::io::copy(&mut &rest(&mut far)[..], &mut far).unwrap());
    client.write_all(&large).and_then(|()| client.shutdown(Shutdown::Write)).unwrap();
    assert!(rest(&mut client) == large && echo.join().is_ok());
    assert_eq!(Vec::from_iter(broker.finish().spoken_to.iter().map(Endpoint::to_string)), asked);
}

#[test]
fn nothing_reaches_a_refused_target_and_a_closed_port_costs_no_question() {
    let ((server, address), mut asked) = (server(), 0);
    let mut broker = behind(address, "");
    let named = SocketAddr::new(look_up(&mut broker, &[b"a", b"test"]).unwrap(), 443);
    let closed = self::server().1;
    for target in [address, address, named, named, closed] {
        let ask = &mut |_: &Question| {
            asked += 1;
            false
        };
        assert_eq!(broker.open(target, ask).err().map(|error| error.kind()), Some(ErrorKind::ConnectionRefused));
    }
    assert_eq!((asked, was_reached(&server)), (2, false));
}

#[test]
fn a_malformed_name_gets_no_address_and_a_look_alike_gets_its_own() {
    let mut broker = behind(server().1, "");
    let malformed: [&[&[u8]]; 7] = [
        &[b"a.example", b"test"],
        &[b"a\0", b"test"],
        &[b"\xc3\xa4", b"test"],
        &[b"127", b"1"],
        &[b"a b"],
        &[b"a", b"invalid"],
        &[],
    ];
    for labels in malformed {
        assert_eq!(look_up(&mut broker, labels), None, "{labels:?}");
    }
    let address = look_up(&mut broker, &[b"example", b"test"]);
    assert_eq!(look_up(&mut broker, &[b"EXAMPLE", b"test"]), address);
    assert_ne!(look_up(&mut broker, &[b"examp1e", b"test"]), address);
    assert_eq!(look_up(&mut broker, &[b"own-name"]), Some(Ipv4Addr::LOCALHOST.into()));
    assert!(broker.open("198.18.9.9:443".parse().unwrap(), &mut |_| true).is_err());
}

#[test]
fn the_persons_proxy_is_sent_the_name_and_their_login() {
    let (proxy, address) = server();
    let mut broker = behind(address, "");
    let (mut client, greeting) = (connect_to_name(&mut broker, 443), hello("packages.example.test"));
    client.write_all(&greeting).and_then(|()| client.shutdown(Shutdown::Write)).unwrap();
    let mut far = proxy.accept().unwrap().0;
    let head = read_head(&mut far);
    assert!(
        head.starts_with("CONNECT packages.example.test:443 HTTP/1.1\r\n") && head.contains("Basic bWU6cHc="),
        "{head}"
    );
    far.write_all(b"HTTP/1.1 200 OK\r\n\r\nserved").and_then(|()| far.shutdown(Shutdown::Write)).unwrap();
    assert_eq!((rest(&mut far), rest(&mut client)), (greeting, b"served".to_vec()));
}

#[test]
fn a_second_plain_request_never_reaches_the_proxy() {
    for body in ["Content-Length: 2\r\n\r\nab", "Transfer-Encoding: chunked\r\n\r\n2\r\nab\r\n0\r\n\r\n"] {
        let (proxy, address) = server();
        let mut broker = behind(address, "");
        let mut client = connect_to_name(&mut broker, 80);
        let second = "GET http://other.test/ HTTP/1.1\r\n\r\n";
        write!(client, "POST /a HTTP/1.1\r\nHost: packages.example.test\r\n{body}{second}").unwrap();
        let mut far = proxy.accept().unwrap().0;
        assert!(read_head(&mut far).starts_with("POST http://packages.example.test/a HTTP/1.1\r\n"));
        far.shutdown(Shutdown::Write).unwrap();
        assert_eq!(String::from_utf8(rest(&mut far)).unwrap(), body.split_once("\r\n\r\n").unwrap().1);
    }
}

#[test]
fn a_greeting_for_another_host_is_cut_before_any_of_it_leaves() {
    for greeting in [
        hello("other.test"),
        hello("packages.example.test.other.test"),
        hello("192.0.2.1"),
        b"GET / HTTP/1.1\r\nHost: other.test\r\n\r\n".to_vec(),
        b"GET / HTTP/1.1\r\nHost: packages.example.test\r\nhost: other.test\r\n\r\n".to_vec(),
        b"GET http://other.test/ HTTP/1.1\r\nHost: packages.example.test\r\n\r\n".to_vec(),
        b"GET / HTTP/1.1\r\nHost: other.test@packages.example.test\r\n\r\n".to_vec(),
        b"\x16\x03\x01\x00\x04\x01\x00\x00\x00".to_vec(),
        b"\x00\x01".to_vec(),
    ] {
        let (proxy, address) = server();
        let mut broker = behind(address, "");
        let mut client = connect_to_name(&mut broker, 443);
        client.write_all(&greeting).unwrap();
        assert_eq!((rest(&mut client), was_reached(&proxy)), (Vec::new(), false), "{}", greeting.escape_ascii());
        assert_eq!(broker.finish().faults.len(), 1);
    }
}

#[test]
fn a_name_that_leads_to_this_machine_is_asked_about_again() {
    // Only a name from the hosts file, so that no query is sent.
    let hosts = std::fs::read_to_string("/etc/hosts").unwrap();
    let local = hosts.lines().filter(|line| line.starts_with("127.") || line.starts_with("::1"));
    let mut names = local.flat_map(|line| line.split_whitespace().skip(1));
    let name =
        names.find(|name| !name.ends_with("localhost") || name.contains('-')).expect("no other name for loopback");
    let ((proxy, proxy_address), server) =
        (server(), TcpListener::bind("[::]:0").or_else(|_| TcpListener::bind("0.0.0.0:0")).unwrap());
    let (mut broker, mut asked) = (behind(proxy_address, name), Vec::new());
    let address = look_up(&mut broker, &name.split('.').map(str::as_bytes).collect::<Vec<_>>()).unwrap();
    let port = server.local_addr().unwrap().port();
    let ask = &mut |question: &Question| {
        asked.push((question.target.to_string(), question.reached_by.clone()));
        question.reached_by.is_none()
    };
    assert!(broker.open(SocketAddr::new(address, port), ask).is_err());
    assert_eq!(asked, [(format!("{name}:{port}"), None), (format!("localhost:{port}"), Some(name.to_owned()))]);
    assert!(!was_reached(&server) && !was_reached(&proxy));
}

#[test]
fn a_scan_runs_out_of_questions() {
    let (mut broker, mut asked) = (behind(server().1, ""), 0);
    let address = look_up(&mut broker, &[b"a", b"test"]).unwrap();
    for port in 1..200 {
        let ask = &mut |_: &Question| {
            asked += 1;
            false
        };
        assert!(broker.open(SocketAddr::new(address, port), ask).is_err());
    }
    assert_eq!(asked, MAX_TARGETS);
}

#[test]
fn a_listener_is_named_and_a_proxy_is_known() {
    let (_server, address) = server();
    let plain = listener(address.port(), &|_| None).unwrap();
    assert!(plain.program.is_some_and(|name| name.starts_with("loopback")) && !plain.is_open_ended);
    let proxy = |name: &str| (name == "HTTPS_PROXY").then(|| format!("http://{address}/"));
    assert!(listener(address.port(), &proxy).unwrap().is_open_ended);
}

#[test]
fn damaged_input_is_never_taken_for_another_host() {
    let (mut random, mut broker) = (fastrand::Rng::with_seed(5), behind(server().1, ""));
    let (target, greeting) = ("allowed.test:443".parse().unwrap(), hello("other-host.test"));
    assert!((1..greeting.len()).all(|end| check_greeting(&greeting[..end], &target) == Ok(None)));
    for seed in [greeting, query(&[b"a", b"test"]), b"GET / HTTP/1.1\r\nHost: other.test\r\n\r\n".to_vec()] {
        for _ in 0..2_000 {
            let (mut bytes, at) = (seed.clone(), random.usize(..seed.len()));
            bytes[at] = random.u8(..);
            broker.answer(&bytes);
            let names_other = bytes.windows(7).any(|part| part == b"\nHost: ") || bytes[0] == 0x16;
            assert!(
                !names_other || !matches!(check_greeting(&bytes, &target), Ok(Some(_))),
                "{}",
                bytes.escape_ascii()
            );
        }
    }
}
