//! The wrapper's part while its command runs: it traces, carries connections, and puts requests to the gate.

use std::io::{self, BufRead, Write};
use std::net::SocketAddr;
use std::path::Path;
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, OnceLock};

use interlock_broker::{Broker, Question};
use interlock_checkpoint::{Touch, Tracer};
use interlock_sandbox::{Carrier, Change, Pause, Running, Supervisor};
use interlock_types::{Right, Rights};

use super::wrapper::Report;

/// The wrapper's end of its connection, once the gate has sent its order.
pub(super) struct Line {
    to_gate: Box<dyn Write>,
    answers: Receiver<bool>,
    running: Arc<OnceLock<Running>>,
}

impl Line {
    pub(super) fn new(from_gate: impl BufRead + Send + 'static, to_gate: impl Write + 'static) -> Self {
        let ((sender, answers), running) = (channel(), Arc::<OnceLock<Running>>::default());
        let to_end = running.clone();
        std::thread::spawn(move || {
            from_gate.lines().map_while(Result::ok).for_each(|line| _ = sender.send(line == "true"));
            drop(sender);
            // With the gate gone, nobody would judge what the command does from here on.
            drop(to_end.wait().end());
        });
        Self { to_gate: Box::new(to_gate), answers, running }
    }

    /// One that can't be sent means that the gate has gone, which ends the command.
    pub(super) fn tell(&mut self, report: &Report) {
        drop(serde_json::to_string(report).map(|line| self.to_gate.write_all((line + "\n").as_bytes())));
    }

    /// `None` if the gate has gone.
    pub(super) fn ask(&mut self, report: &Report) -> Option<bool> {
        self.tell(report);
        self.answers.recv().ok()
    }
}

pub(super) struct Supervision {
    pub(super) line: Line,
    pub(super) broker: Broker,
    pub(super) tracer: Tracer,
    /// Those that it started with.
    pub(super) rights: Rights,
}

impl Supervisor for Supervision {
    fn started(&mut self, running: Running) {
        self.line.tell(&Report::Started(running.clone()));
        self.line.running.get_or_init(|| running);
    }

    fn changes(&mut self, change: Change<'_>) {
        self.tracer.note(match change {
            Change::Path(path) => Touch::Path(path),
            Change::Tree(path) => Touch::Tree(path),
            Change::Inode(inode) => Touch::Inode(inode),
            Change::Unknown => Touch::Unknown,
        });
    }

    fn is_private(&mut self, path: &Path) -> bool {
        self.line.ask(&Report::Found(path.to_owned())).unwrap_or(true)
    }

    fn may_read(&mut self, path: &Path) -> bool {
        self.line.ask(&Report::Opens(path.to_owned())) == Some(true)
    }

    fn connects(&mut self, address: SocketAddr, pause: &dyn Pause) -> io::Result<Carrier> {
        let Self { line, broker, rights, .. } = self;
        let mut ask = |Question { target, reached_by }: &Question| {
            let is_held = |right: &Right| matches!(right, Right::Net(held) if held.covers(target));
            let report = Report::Connects { target: Right::Net(target.clone()), reached_by: reached_by.clone() };
            (reached_by.is_none() && rights.iter().any(is_held))
                || pause.during(&mut || line.ask(&report) == Some(true))
        };
        Ok(Box::new(broker.open(address, &mut ask)?))
    }

    fn resolves(&mut self, query: &[u8]) -> Option<Vec<u8>> {
        self.broker.answer(query)
    }

    fn tick(&mut self) {
        self.tracer.beat();
    }
}
