//! What the broker costs a download, and confinement an install.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::time::{Duration, Instant};

use anyhow::Result;
use interlock_xtask::rig::Home;

use crate::pi::compare;
use crate::row;
use crate::sandbox::time_in_pi;

const BLOCK: usize = 125_000;
const BLOCKS: u32 = 2_000;

/// Sends one block every millisecond, which is 1 Gbit/s.
fn serve() -> Result<u16> {
    let listener = TcpListener::bind("127.0.0.1:0")?;
    let port = listener.local_addr()?.port();
    std::thread::spawn(move || {
        listener.incoming().try_for_each(|stream| {
            let (mut stream, block) = (stream?, vec![b'a'; BLOCK]);
            _ = stream.read(&mut [0; 4096])?;
            write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n", BLOCK * BLOCKS as usize)?;
            let started = Instant::now();
            (0..BLOCKS).try_for_each(|sent| {
                std::thread::sleep((Duration::from_millis(1) * sent).saturating_sub(started.elapsed()));
                stream.write_all(&block)
            })
        })
    });
    Ok(port)
}

pub(crate) fn run() -> Result<()> {
    let download = format!("curl -sS -o /dev/null http://localhost:{}/", serve()?);
    let (without, with) = compare(3, |with_gate| time_in_pi(&Home::new()?, with_gate, &download, 1))?;
    println!("A download of 250 MB at 1 Gbit/s, from the call to its result, median of 3");
    row(
        "Without and with the gate",
        format!("{without:.2?}, {with:.2?}, {:.1}% of the speed", 100.0 * without.div_duration_f64(with)),
    );

    let (without, with) = compare(3, |with_gate| {
        let (home, pinned) = (Home::new()?, interlock_xtask::root().join("xtask/node"));
        for name in ["package.json", "package-lock.json"] {
            home.write(name, std::fs::read(pinned.join(name))?)?;
        }
        let certificates = std::env::var("NODE_EXTRA_CA_CERTS").map(|file| format!("cafile={file}\n"));
        home.write("../.npmrc", certificates.unwrap_or_default())?;
        time_in_pi(&home, with_gate, "npm ci --ignore-scripts --no-audit", 1)
    })?;
    println!("`npm ci` of this repository's tools with an empty cache, median of 3");
    row("Without and with the gate", format!("{without:.2?}, {with:.2?}, {:.2}x", with.div_duration_f64(without)));
    Ok(())
}
