//! The calls that Pi has presented and not yet reported as over. Pi names them by id, and siblings may share one.

use interlock_gate::Running;

#[derive(Default)]
pub(super) struct Table(Vec<Entry>);

struct Entry {
    /// The number of Pi's request, which no other call has.
    request: u32,
    call_id: String,
    stage: Stage,
}

pub(super) enum Stage {
    Deciding,
    Denied,
    Running(Box<Running>),
    Concluded,
}

impl Table {
    pub(super) fn present(&mut self, request: u32, call_id: String) {
        self.0.push(Entry { request, call_id, stage: Stage::Deciding });
    }

    /// A call that Pi gave up on while it was being decided does not run.
    pub(super) fn answer(&mut self, request: u32, stage: Stage) {
        match (self.0.iter_mut().find(|entry| entry.request == request), stage) {
            (Some(entry), stage) => entry.stage = stage,
            (None, Stage::Running(running)) => running.finish(false),
            (None, _) => {}
        }
    }

    pub(super) fn take_to_conclude(&mut self, call_id: &str) -> Option<Running> {
        let is_it = |entry: &&mut Entry| entry.call_id == call_id && matches!(entry.stage, Stage::Running(_));
        match std::mem::replace(&mut self.0.iter_mut().find(is_it)?.stage, Stage::Concluded) {
            Stage::Running(running) => Some(*running),
            _ => None,
        }
    }

    /// Tells whether such a call was presented. Of those with one id, one that can change the project ends last.
    pub(super) fn finish(&mut self, call_id: &str, ran: bool) -> bool {
        let order = |entry: &Entry| match &entry.stage {
            Stage::Denied if !ran => 0,
            Stage::Concluded => 1,
            Stage::Running(running) if running.only_reads() => 2,
            Stage::Running(_) => 3,
            Stage::Denied | Stage::Deciding => 4,
        };
        let named = self.0.iter().enumerate().filter(|(_, entry)| entry.call_id == call_id);
        let Some((index, _)) = named.min_by_key(|(_, entry)| order(entry)) else { return false };
        if let Stage::Running(running) = self.0.remove(index).stage {
            running.finish(ran);
        }
        true
    }

    /// For the end of a turn, by which every call is over.
    pub(super) fn clear(&mut self) {
        self.0.clear();
    }
}
