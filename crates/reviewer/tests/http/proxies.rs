//! Which way a request goes.

use std::io::{Read, Write};

use super::*;

/// Says whether the proxy or the provider answered. `0.0.0.0` reaches this machine without being a loopback address.
#[cfg(unix)]
async fn route(host: &str, variables: &[(&str, &str)]) -> String {
    let (provider, proxy) = (server(Answer::Text("direct".into())), server(Answer::Text("proxy".into())));
    let address = proxy.url.trim_start_matches("http://");
    let values: Vec<_> = variables.iter().map(|(name, value)| (*name, value.replace("PROXY", address))).collect();
    let client = client(&values.iter().map(|(name, value)| (*name, value.as_str())).collect::<Vec<_>>());
    client.complete(&request(OpenAiCompletions, &provider.url.replace("127.0.0.1", host))).await.unwrap().text
}

#[cfg(unix)]
#[tokio::test]
async fn the_given_variables_choose_the_route() {
    let proxy = ("HTTP_PROXY", "http://PROXY");
    for (host, variables, expected) in [
        ("0.0.0.0", &[][..], "direct"),
        ("0.0.0.0", &[proxy], "proxy"),
        ("0.0.0.0", &[("http_proxy", "PROXY"), ("HTTP_PROXY", "ftp://PROXY")], "proxy"),
        ("0.0.0.0", &[("All_Proxy", "PROXY"), ("http_proxy", "")], "proxy"),
        ("0.0.0.0", &[("HTTPS_PROXY", "PROXY")], "direct"),
        ("0.0.0.0", &[proxy, ("no_proxy", "a.invalid, 0.0.0.0/8")], "direct"),
        ("0.0.0.0", &[proxy, ("NO_PROXY", "*")], "direct"),
        ("0.0.0.0", &[proxy, ("NO_PROXY", "a.invalid")], "proxy"),
        ("127.0.0.1", &[proxy], "direct"),
        ("localhost", &[proxy], "direct"),
    ] {
        assert_eq!(route(host, variables).await, expected, "{host} {variables:?}");
    }
}

#[tokio::test]
async fn an_https_proxy_gets_its_own_password_and_never_the_key() {
    let proxy = server(Answer::Error(407, "No".into()));
    let client = client(&[("HTTPS_PROXY", &proxy.url.replace("//", "//me:hunter2@"))]);
    let error = client.complete(&request(OpenAiResponses, "https://models.invalid")).await.unwrap_err();
    let head = proxy.seen().remove(0).head;
    assert!(head.starts_with("CONNECT models.invalid:443 ") && head.contains("Basic bWU6aHVudGVyMg=="), "{head}");
    assert!(!head.contains(KEY) && !error.message.contains("hunter2"));
}

#[tokio::test]
async fn a_socks_proxy_is_asked_for_the_host() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("socks5h://{}", listener.local_addr().unwrap());
    let (sender, asked) = std::sync::mpsc::channel();
    std::thread::spawn(move || {
        let (mut stream, mut bytes) = (listener.accept().unwrap().0, [0; 21]);
        stream.read_exact(&mut bytes[..3]).unwrap();
        stream.write_all(&[5, 0]).unwrap();
        stream.read_exact(&mut bytes).unwrap();
        sender.send(bytes).unwrap();
    });
    let request = request(OpenAiCompletions, "http://models.invalid");
    client(&[("ALL_PROXY", &address)]).complete(&request).await.unwrap_err();
    assert_eq!(&asked.try_recv().unwrap()[5..19], b"models.invalid");
}

#[tokio::test]
async fn a_proxy_that_cannot_be_used_is_not_bypassed() {
    let client = client(&[("http_proxy", "ftp://me:hunter2@proxy.invalid")]);
    let error = client.complete(&request(OpenAiCompletions, "http://models.invalid")).await.unwrap_err();
    assert_eq!(error, ModelError::permanent("http_proxy must be an http, https, socks5 or socks5h URL"));
}
