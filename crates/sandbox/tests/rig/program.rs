//! The program that the tests run: the caller outside the sandbox, and the helper inside it.

use std::error::Error;
use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{SocketAddr, TcpStream};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::{env, fs};

use interlock_sandbox::{Carrier, Change, Pause, Running, Sandbox, Supervisor, Terms, enter, exec_without_writes};

fn main() -> ExitCode {
    act(&env::args_os().skip(1).collect::<Vec<_>>()).unwrap_or_else(|error| {
        eprintln!("never ran: {error}");
        ExitCode::from(125)
    })
}

fn act(arguments: &[OsString]) -> Result<ExitCode, Box<dyn Error>> {
    match arguments {
        [verb, rest @ ..] if verb == "enter" => return Ok(enter(rest.to_vec())),
        [verb, path, untrusted] if verb == "probe" => {
            let helper = vec![env::current_exe()?.into(), "enter".into()];
            let sandbox = Sandbox::probe(&path.to_string_lossy(), &[untrusted.into()], helper)?;
            println!("{}", serde_json::to_string(&sandbox)?);
        }
        [verb, notes, command @ ..] if verb == "run" => {
            let notes = PathBuf::from(notes);
            let (sandbox, terms): (Sandbox, Terms) = serde_json::from_slice(&fs::read(notes.join("orders"))?)?;
            let ended = sandbox.run(&terms, command, &mut Notes(notes.clone()))?;
            fs::write(notes.join("left"), ended.left_running.join(" "))?;
            fs::write(notes.join("ended"), serde_json::to_vec(&ended)?)?;
            return Ok(ended.code.into());
        }
        [verb, running] if verb == "end" => serde_json::from_slice::<Running>(&fs::read(running)?)?.end()?,
        [verb, writable, command @ ..] if verb == "proven" => {
            return Err(exec_without_writes(&[writable.into()], command).into());
        }
        _ => return Err("unknown arguments".into()),
    }
    Ok(ExitCode::SUCCESS)
}

/// Writes what it hears to files in a folder, and waits there for each answer.
struct Notes(PathBuf);

impl Notes {
    fn add(&self, name: &str, line: impl std::fmt::Display) {
        let _ =
            fs::File::options().append(true).create(true).open(self.0.join(name)).map(|mut it| writeln!(it, "{line}"));
    }

    fn ask(&self, question: impl std::fmt::Display) -> bool {
        self.add("asked", question);
        loop {
            match fs::read_to_string(self.0.join("answer")).as_deref().map(str::trim) {
                Ok("") => std::thread::sleep(std::time::Duration::from_millis(5)),
                answer => return matches!(answer, Ok("yes")),
            }
        }
    }
}

impl Supervisor for Notes {
    fn started(&mut self, running: Running) {
        let _ = serde_json::to_vec(&running).map(|running| fs::write(self.0.join("running"), running));
    }

    fn changes(&mut self, change: Change<'_>) {
        self.add("changes", format!("{change:?}"));
    }

    fn is_private(&mut self, path: &Path) -> bool {
        path.extension().is_some_and(|ending| ending == "key")
    }

    fn may_read(&mut self, path: &Path) -> bool {
        self.ask(path.display())
    }

    fn connects(&mut self, address: SocketAddr, pause: &dyn Pause) -> io::Result<Carrier> {
        if !address.ip().is_loopback() || !pause.during(&mut || self.ask(address)) {
            return Err(io::ErrorKind::ConnectionRefused.into());
        }
        let mut server = TcpStream::connect(address)?;
        Ok(Box::new(move |mut client| drop(std::thread::spawn(move || io::copy(&mut server, &mut client)))))
    }

    /// Says that there is no such name.
    fn resolves(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        self.add("queries", query.escape_ascii());
        Some([query.get(..2)?, &[0x81, 0x83], query.get(4..)?].concat())
    }

    fn tick(&mut self) {}
}
