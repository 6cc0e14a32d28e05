//! `/interlock undo [NUMBER] [--yes]`.

use std::io;
use std::sync::Arc;

use interlock_gate::Config;
use interlock_gate::undo::{self, Batch, History, Id, Selection, text};

use super::{Shown, on_disk};
use crate::pipe::wire::{FromGate, Level, Prompt, Request};
use crate::session::Session;
use crate::ui::document::undo_document;

const LISTED: usize = 12;
const USAGE: &str = "undo takes a batch's number and --yes, both optional.";

#[derive(Clone, Copy)]
struct Wish {
    id: Id,
    with_later: bool,
    force: bool,
}

impl Wish {
    fn selection(self) -> Selection {
        if self.with_later { Selection::BackTo(self.id) } else { Selection::One(self.id) }
    }
}

struct Undo<'a> {
    session: &'a Session,
    config: Arc<Config>,
    history: History,
}

impl Session {
    pub(super) async fn undo(&self, config: Arc<Config>, typed: &str) -> Shown {
        let (flags, numbers): (Vec<_>, Vec<_>) =
            typed.split_whitespace().skip(1).partition(|word| word.starts_with('-'));
        let named: Option<Id> = match (flags.as_slice(), numbers.as_slice()) {
            ([] | ["--yes" | "-y"], [] | [_]) => {
                numbers.first().map(|number| number.parse()).transpose().map_err(|_| USAGE)?
            }
            _ => return Err(USAGE.to_owned()),
        };
        // An undo under a running command would race with it.
        if !self.link.ask::<bool>(Request::IsIdle).await? {
            self.screen.notify(Level::Info, "Interlock will undo when the agent's run has settled.");
        }
        self.link.ask::<()>(Request::WaitForIdle).await?;
        self.gate.checkpoints_saved().await;

        let undo = Undo { session: self, history: undo::history(&config).map_err(|error| error.to_string())?, config };
        let count = if named.is_some() { usize::MAX } else { LISTED };
        let batches = undo.read(move |_, history| history.batches(count)).await?;
        let Some(latest) = batches.first() else { return Ok(undo::nothing_recorded(&undo.config).to_owned()) };
        let chosen = match named {
            Some(id) => Some(batches.iter().find(|batch| batch.id == id).ok_or(format!("there is no batch {id}."))?),
            None if !flags.is_empty() => Some(latest),
            None => undo.choose(&batches).await?,
        };
        let Some(batch) = chosen else { return Ok(String::new()) };
        let wish = Wish { id: batch.id, with_later: false, force: false };
        match if flags.is_empty() { undo.confirm(wish, batch, batch.id != latest.id).await? } else { Some(wish) } {
            Some(wish) => undo.revert(wish).await,
            None => Ok(String::new()),
        }
    }
}

impl Undo<'_> {
    async fn read<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Config, &History) -> io::Result<T> + Send + 'static,
    ) -> Result<T, String> {
        let (config, history) = (self.config.clone(), self.history.clone());
        on_disk(move || work(&config, &history))
            .await?
            .map_err(|error| interlock_types::text::one_line(&error.to_string()))
    }

    async fn choose<'b>(&self, batches: &'b [Batch]) -> Result<Option<&'b Batch>, String> {
        self.session.require_ui()?;
        let label = |batch| format!("{}  ({})", text::headline(batch, 26), text::changes(&self.config, batch, 1));
        let chosen =
            self.session.link.select("Undo which batch?".to_owned(), batches.iter().map(label).collect(), false);
        Ok(chosen.await?.and_then(|index| batches.get(index)))
    }

    /// A choice that reaches further shows its own plan first, so that nothing is put back unnamed.
    async fn confirm(&self, mut wish: Wish, batch: &Batch, has_later: bool) -> Result<Option<Wish>, String> {
        self.session.require_ui()?;
        let shown = batch.clone();
        let diff = self.read(move |config, history| undo::diff(config, history, &shown)).await?;
        loop {
            let plan = self.read(move |_, history| history.plan(wish.selection(), wish.force)).await?;
            let further = [
                (has_later && !wish.with_later, "Include every later batch…", Wish { with_later: true, ..wish }),
                (!plan.skipped.is_empty() && !wish.force, "Include the skipped paths…", Wish { force: true, ..wish }),
            ];
            let further: Vec<_> = further.into_iter().filter(|(is_offered, ..)| *is_offered).collect();
            let choices: Vec<_> =
                ["Cancel", "Undo"].into_iter().chain(further.iter().map(|(_, label, _)| *label)).collect();
            let blocks = undo_document(&text::headline(batch, 300), &text::steps(&self.config, &plan, false), &diff);
            let title = if wish.with_later { "Undo This Batch and All Later Ones" } else { "Undo" }.to_owned();
            let index = self.session.screen.show_prompt(Prompt { title, ..Prompt::new(blocks, &choices) }).await?;
            match index.map(|choice| choice.index) {
                None | Some(0) => return Ok(None),
                Some(1) => return Ok(Some(wish)),
                Some(index) => wish = further.get(index - 2).map_or(wish, |(.., wider)| *wider),
            }
        }
    }

    async fn revert(&self, wish: Wish) -> Shown {
        let plan = self.read(move |_, history| history.undo(wish.selection(), wish.force)).await?;
        if !plan.put_back.is_empty() {
            self.session.link.send(FromGate::TellAgent { text: text::for_agent(&self.config, &plan) });
        }
        let title = match plan.undo_id.filter(|_| !plan.put_back.is_empty()) {
            Some(id) => format!("Interlock undid batch {}. `/interlock undo {id}` takes that back.", wish.id),
            None => "Interlock put nothing back.".to_owned(),
        };
        Ok([title].into_iter().chain(text::steps(&self.config, &plan, true)).collect::<Vec<_>>().join("\n  "))
    }
}
