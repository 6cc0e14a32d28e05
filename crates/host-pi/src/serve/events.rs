//! Sends each of Pi's events where it belongs.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use interlock_gate::confine::GUIDELINES;
use interlock_types::text::shorten;
use interlock_types::{Entry, Origin};

use crate::calls::Calls;
use crate::pi::message::text_at;
use crate::pi::transcript::Transcript;
use crate::pipe::wire::{FromGate, ToGate};
use crate::session::Session;

pub(super) struct Events {
    pub(super) session: Arc<Session>,
    pub(super) calls: Arc<Calls>,
    transcript: Transcript,
}

impl Events {
    pub(super) fn new(session: Arc<Session>) -> Self {
        Self {
            calls: Calls::new(session.clone()),
            transcript: Transcript::new(session.start.lineage.is_subagent()),
            session,
        }
    }

    /// Messages are handled in order. Whatever may wait for Pi's answer gets a task of its own.
    pub(super) async fn handle(&mut self, message: ToGate) {
        let session = &self.session;
        match message {
            ToGate::Entry { entry } => {
                let entries = self.transcript.read(&entry, &session.tools);
                if let Some(Entry::Message(Origin::User | Origin::Unverified, text)) = entries.first()
                    && text_at(&entry, "type") == "message"
                    && let Ok(time) = text_at(&entry, "timestamp").parse::<jiff::Timestamp>()
                {
                    session.messages.lock().push((time.into(), shorten(text, 200).into_owned()));
                }
                entries.into_iter().for_each(|entry| session.gate.record(entry));
            }
            ToGate::BranchChanged => {
                self.transcript = Transcript::new(session.start.lineage.is_subagent());
                session.messages.lock().clear();
                session.gate.forget_conversation();
            }
            ToGate::Message { calls, state } => self.calls.open(calls, &state).await,
            ToGate::ToolCall { id, call, parent, state } => self.calls.present(id, call, parent, &state),
            ToGate::Result { id, call, content, saved } => self.calls.conclude(id, &call, content, saved),
            ToGate::RunStarting { id, state } => {
                let session = session.clone();
                tokio::spawn(async move {
                    let confines = !session.bypassed.load(Ordering::SeqCst) && session.sandbox(&state).await.is_ok();
                    session.link.send(FromGate::Note { id, text: confines.then(|| GUIDELINES.join("\n")) });
                });
            }
            ToGate::Finished { call, ran } => self.calls.finish(&call, ran),
            ToGate::TurnEnd => self.calls.close().await,
            ToGate::Aborted => self.calls.cancel(),
            ToGate::Settled { id } => {
                self.calls.close().await;
                session.screen.end_run();
                session.gate.end_run().await;
                session.remember();
                if let Some(id) = id {
                    let session = session.clone();
                    tokio::spawn(async move {
                        session.gate.checkpoints_saved().await;
                        session.link.send(FromGate::Done { id });
                    });
                }
            }
            ToGate::Input { source } if source != "extension" => {
                session.gate.reset_breaker().await;
                session.remember();
            }
            ToGate::Command { id, text, state } => {
                let (session, link) = (session.clone(), session.link.clone());
                let command = tokio::spawn(async move { session.command(&text, &state).await });
                // Pi waits for this, even if the command panics.
                tokio::spawn(async move { (command.await, link.send(FromGate::Done { id })) });
            }
            ToGate::Answer { id, value, error } => session.link.answer(id, error.map_or(Ok(value), Err)),
            ToGate::Input { .. } | ToGate::Hello { .. } | ToGate::Ping => {}
        }
    }
}
