//! Ties a wrapper that calls back to the command that was allowed.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::oneshot;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::socket::{Connection, Listener};
use super::wrapper::{self, Hello, Wrapper};
use super::{Command, Ending};
use crate::error::off_runtime;
use crate::{Confiner, Error};

/// The commands whose wrappers have yet to call.
#[derive(Default)]
pub(crate) struct Permits(Mutex<Unused>);

#[derive(Default)]
struct Unused {
    /// The socket's name. Its task ends with the guard.
    socket: Option<(String, DropGuard)>,
    last_number: u64,
    commands: HashMap<u64, (Command, oneshot::Sender<Ending>)>,
}

/// The right to run one command, once. Dropping it revokes it, if it has not been used.
pub struct Permit {
    confiner: Arc<Confiner>,
    number: u64,
    command: String,
    ending: oneshot::Receiver<Ending>,
}

impl Drop for Permit {
    fn drop(&mut self) {
        self.revoke();
    }
}

impl Permit {
    fn revoke(&self) {
        // Dropped after the lock is released, since it may hold the last handle to its caller.
        let _unused = self.confiner.permits.0.lock().commands.remove(&self.number);
    }

    /// Waits until the command's effects are judged, and gives what the agent should be told.
    pub async fn conclude(mut self, output: String) -> Option<String> {
        self.revoke();
        let (ending, command) = ((&mut self.ending).await.ok()?, std::mem::take(&mut self.command));
        off_runtime(move || crate::note::after(&ending, &command, &output)).await.ok()?
    }
}

impl Confiner {
    /// How to run a command that was granted the sandbox, and the permit that its wrapper carries.
    pub fn admit(self: &Arc<Self>, command: Command) -> Result<(Wrapper, Permit), Error> {
        let (program, unused) = (self.program()?, &mut *self.permits.0.lock());
        let socket = match &unused.socket {
            Some((name, _)) => name.clone(),
            None => unused.socket.insert(listen(Arc::downgrade(self))?).0.clone(),
        };
        unused.last_number += 1;
        let ((done, ending), number) = (oneshot::channel(), unused.last_number);
        let text = command.call.shell_command().map(|shell| shell.text.clone()).unwrap_or_default();
        unused.commands.insert(number, (command, done));
        let wrapper = Wrapper { words: wrapper::confined(program, &socket, number), variables: Vec::new() };
        Ok((wrapper, Permit { confiner: self.clone(), number, command: text, ending }))
    }
}

fn listen(confiner: Weak<Confiner>) -> io::Result<(String, DropGuard)> {
    let name = format!("interlock-{}-{}", std::process::id(), jiff::Timestamp::now().as_nanosecond());
    let (listener, stop) = (Listener::bind(&name)?, CancellationToken::new());
    tokio::spawn(stop.clone().run_until_cancelled_owned(async move {
        loop {
            match listener.accept().await {
                Ok(connection) => drop(tokio::spawn(answer(confiner.clone(), connection))),
                // Such as running out of descriptors, which would otherwise spin.
                Err(_) => tokio::time::sleep(Duration::from_millis(10)).await,
            }
        }
    }));
    Ok((name, stop.drop_guard()))
}

async fn answer(confiner: Weak<Confiner>, mut connection: Connection) {
    let Some(Hello { permit, variables }) = connection.receive().await else { return };
    let Some(confiner) = confiner.upgrade() else { return };
    let unused = confiner.permits.0.lock().commands.remove(&permit);
    if let Some((command, done)) = unused {
        // A host that has gone needs no answer.
        drop(done.send(command.run(confiner, connection, variables).await));
    }
}
