//! Pi's wait for one call.

use tokio::sync::OwnedSemaphorePermit;

use crate::pipe::link::Link;
use crate::pipe::wire::FromGate;

pub(crate) fn refusal(id: u32, cause: &str) -> FromGate {
    FromGate::Block { id, reason: format!("Interlock blocked this call, and nothing ran: {cause}."), abort: false }
}

/// It is answered exactly once: with a block, if it is dropped first.
pub(super) struct Verdict {
    link: Link,
    pub(super) id: u32,
    /// The `path` that an allow must carry.
    pub(super) path: Option<String>,
    /// The same for a search's `glob`.
    pub(super) glob: Option<String>,
    answer: Option<FromGate>,
    _in_flight: OwnedSemaphorePermit,
}

impl Verdict {
    pub(super) fn new(link: Link, id: u32, path: Option<String>, in_flight: OwnedSemaphorePermit) -> Self {
        Self { link, id, path, glob: None, answer: None, _in_flight: in_flight }
    }

    pub(super) fn send(mut self, answer: FromGate) {
        self.answer = Some(answer);
    }
}

impl Drop for Verdict {
    fn drop(&mut self) {
        self.link.send(self.answer.take().unwrap_or_else(|| refusal(self.id, "the gate stopped before it decided")));
    }
}
