//! Ties a wrapper that calls back to the command that was allowed.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tempfile::TempDir;
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender, unbounded_channel};
use tokio_util::sync::{CancellationToken, DropGuard};

use super::Command;
use super::socket::{Connection, Listener};
use super::wrapper::{self, Hello, Wrapper};
use crate::{Confiner, Context, Error, note};

/// The commands whose wrappers have yet to call.
#[derive(Default)]
pub(crate) struct Permits(Mutex<Unused>);

#[derive(Default)]
struct Unused {
    /// The socket's name. Its task ends with the guard.
    socket: Option<(String, DropGuard)>,
    last_number: u64,
    commands: HashMap<u64, (Command, UnboundedSender<Vec<String>>)>,
}

/// The right to run one command once, or each hook of one. Dropping it revokes it.
pub struct Permit {
    confiner: Arc<Confiner>,
    number: u64,
    /// What the agent is to be told of each run.
    notes: UnboundedReceiver<Vec<String>>,
    _hooks: Option<TempDir>,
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
    pub async fn conclude(mut self, output: &str) -> Option<String> {
        self.revoke();
        let mut all = Vec::new();
        while let Some(notes) = self.notes.recv().await {
            all.extend(notes);
        }
        if all == [note::NEVER_STARTED] {
            return Some(format!("[{}]", note::NEVER_STARTED));
        }
        all.extend(note::placeholders_in([output].into_iter()).filter(|note| !all.contains(note)));
        note::join(&all)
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
        let ((done, notes), number) = (unbounded_channel(), unused.last_number);
        unused.commands.insert(number, (command, done));
        let wrapper =
            Wrapper { words: wrapper::confined(program, &socket, number), variables: Vec::new(), keeps_time: true };
        Ok((wrapper, Permit { confiner: self.clone(), number, notes, _hooks: None }))
    }

    /// The same for a command that runs outside, and whose git hooks do not. This blocks.
    pub fn admit_hooks(self: &Arc<Self>, context: &Context, command: Command) -> Result<(Wrapper, Permit), Error> {
        let (wrapper, mut permit) = self.admit(Command { is_hook: true, ..command })?;
        let (folder, variable) = crate::git::hooks::redirect(context, &wrapper.words)?;
        permit._hooks = Some(folder);
        Ok((Wrapper { words: Vec::new(), variables: vec![variable], keeps_time: false }, permit))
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
    let unused = {
        let commands = &mut confiner.permits.0.lock().commands;
        commands.get(&permit).filter(|(command, _)| command.is_hook).cloned().or_else(|| commands.remove(&permit))
    };
    if let Some((command, done)) = unused {
        // A host that has gone needs no answer.
        drop(done.send(command.run(confiner, connection, variables).await));
    }
}
