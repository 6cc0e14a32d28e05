//! `/interlock undo [NUMBER | since] [--yes] [--force]`.

use std::io;
use std::sync::Arc;

use interlock_gate::Config;
use interlock_gate::undo::{self, Batch, History, Id, Selection, text};
use interlock_types::text::{one_line, shorten};

use super::{Shown, on_disk};
use crate::pipe::wire::{FromGate, Level, Prompt, Request};
use crate::session::Session;
use crate::ui::document::undo_document;

const LISTED: usize = 12;
const USAGE: &str = "undo takes a batch's number or the word since, and --yes and --force, all optional.";
const SINCE: &str = "Everything since one of your messages…";

#[derive(Clone)]
struct Wish {
    selection: Selection,
    /// As in "Interlock undid batch 3".
    what: String,
    headline: String,
    /// The batches whose changes are shown, newest first.
    batches: Vec<Batch>,
    force: bool,
}

impl Wish {
    fn of(batch: Batch) -> Self {
        let (selection, what) = (Selection::One(batch.id), format!("batch {}", batch.id));
        Self { selection, what, headline: text::headline(&batch, 300), batches: vec![batch], force: false }
    }
}

struct Undo<'a> {
    session: &'a Session,
    config: Arc<Config>,
    history: History,
}

impl Session {
    pub(super) async fn undo(&self, config: Arc<Config>, typed: &str) -> Shown {
        let (flags, words): (Vec<_>, Vec<_>) = typed.split_whitespace().skip(1).partition(|word| word.starts_with('-'));
        let (is_confirmed, force) = (flags.iter().any(|it| matches!(*it, "--yes" | "-y")), flags.contains(&"--force"));
        let named: Option<Id> = match words.as_slice() {
            _ if flags.len() != usize::from(is_confirmed) + usize::from(force) => return Err(USAGE.to_owned()),
            [] | ["since"] => None,
            [number] => Some(number.parse().map_err(|_| USAGE)?),
            _ => return Err(USAGE.to_owned()),
        };
        // An undo under a running command would race with it.
        if !self.link.ask::<bool>(Request::IsIdle).await? {
            self.screen.notify(Level::Info, "Interlock will undo when the agent's run has settled.");
        }
        self.link.ask::<()>(Request::WaitForIdle).await?;
        self.gate.checkpoints_saved().await;

        let undo = Undo { session: self, history: undo::history(&config).map_err(|error| error.to_string())?, config };
        let batches = undo.read(|_, history| history.batches(LISTED)).await?;
        let Some(newest) = batches.first().map(|it| it.id) else {
            return Ok(undo::nothing_recorded(&undo.config).to_owned());
        };
        let wish = match named {
            Some(id) => Some(Wish::of(undo.read(move |_, history| history.batch(id)).await?)),
            None if !words.is_empty() => undo.choose_message(is_confirmed).await?,
            None if is_confirmed => {
                let latest = undo.read(move |_, history| history.latest(force)).await?;
                if let Some(batch) = latest.passed_over.first() {
                    return Ok(text::passed_over(&undo.config, batch, "/interlock"));
                }
                let Some(batch) = latest.batch else { return Ok("No batch is left to undo.".to_owned()) };
                Some(Wish::of(batch))
            }
            None => undo.choose(batches).await?,
        };
        let Some(wish) = wish.map(|wish| Wish { force, ..wish }) else { return Ok(String::new()) };
        match if is_confirmed { Some(wish) } else { undo.confirm(wish, newest).await? } {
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
        on_disk(move || work(&config, &history)).await?.map_err(|error| one_line(&error.to_string()))
    }

    async fn choose(&self, batches: Vec<Batch>) -> Result<Option<Wish>, String> {
        self.session.require_ui()?;
        let label = |batch| format!("{}  ({})", text::headline(batch, 26), text::changes(&self.config, batch, 1));
        let mut options: Vec<_> = batches.iter().map(label).collect();
        if !self.session.messages.lock().is_empty() {
            options.push(SINCE.to_owned());
        }
        match self.session.link.select("Undo which batch?".to_owned(), options, false).await? {
            Some(index) if index == batches.len() => self.choose_message(false).await,
            index => Ok(index.and_then(|index| batches.into_iter().nth(index)).map(Wish::of)),
        }
    }

    async fn choose_message(&self, takes_latest: bool) -> Result<Option<Wish>, String> {
        let (messages, session) = (self.session.messages.lock().clone(), self.session.start.session_id.clone());
        let mut offered = self
            .read(move |_, history| {
                let mut offered: Vec<(String, Vec<Id>)> = Vec::new();
                for (time, text) in messages.into_iter().rev().take(4 * LISTED) {
                    let ids = history.of_session(session.as_deref().unwrap_or_default(), time)?;
                    if ids.len() > offered.last().map_or(0, |(_, later)| later.len()) && offered.len() < LISTED {
                        offered.push((one_line(&shorten(&text, 60)), ids));
                    }
                }
                Ok(offered)
            })
            .await?;
        if offered.is_empty() {
            return Err("nothing has been changed since any of your messages in this session.".to_owned());
        }
        let index = if takes_latest {
            Some(0)
        } else {
            self.session.require_ui()?;
            let options =
                offered.iter().enumerate().map(|(index, (text, _))| format!("{}. {text}", index + 1)).collect();
            self.session.link.select("Undo everything since which message?".to_owned(), options, false).await?
        };
        let Some((text, ids)) = index.filter(|it| *it < offered.len()).map(|index| offered.swap_remove(index)) else {
            return Ok(None);
        };
        let selection = Selection::Many(ids.clone());
        let batches =
            self.read(move |_, history| ids.iter().rev().take(LISTED).map(|id| history.batch(*id)).collect()).await?;
        let what = format!("everything since \"{text}\"");
        Ok(Some(Wish {
            selection,
            headline: format!("Everything since your message: {text}"),
            what,
            batches,
            force: false,
        }))
    }

    /// A choice that reaches further shows its own plan first, so that nothing is put back unnamed.
    async fn confirm(&self, mut wish: Wish, newest: Id) -> Result<Option<Wish>, String> {
        self.session.require_ui()?;
        let shown = wish.batches.clone();
        let diff: String =
            self.read(move |config, history| shown.iter().map(|it| undo::diff(config, history, it)).collect()).await?;
        loop {
            let (selection, force) = (wish.selection.clone(), wish.force);
            let plan = self.read(move |_, history| history.plan(selection, force)).await?;
            let mut further = Vec::new();
            if let Selection::One(id) = wish.selection
                && id != newest
            {
                further.push(("Include every later batch…", Wish { selection: Selection::BackTo(id), ..wish.clone() }));
            }
            if !plan.skipped.is_empty() && !wish.force {
                further.push(("Include the skipped paths…", Wish { force: true, ..wish.clone() }));
            }
            let choices: Vec<_> =
                ["Cancel", "Undo"].into_iter().chain(further.iter().map(|(label, _)| *label)).collect();
            let blocks = undo_document(&wish.headline, &text::steps(&self.config, &plan, false), &diff);
            let has_later = matches!(wish.selection, Selection::BackTo(_));
            let title = if has_later { "Undo This Batch and All Later Ones" } else { "Undo" }.to_owned();
            let index = self.session.screen.show_prompt(Prompt { title, ..Prompt::new(blocks, &choices) }).await?;
            match index.map(|choice| choice.index) {
                None | Some(0) => return Ok(None),
                Some(1) => return Ok(Some(wish)),
                Some(index) => wish = further.into_iter().nth(index - 2).map_or(wish, |(_, wider)| wider),
            }
        }
    }

    async fn revert(&self, Wish { selection, what, force, .. }: Wish) -> Shown {
        let plan = self.read(move |_, history| history.undo(selection, force)).await?;
        if plan.has_steps() {
            self.session.link.send(FromGate::TellAgent { text: text::for_agent(&self.config, &plan) });
        }
        let partly = if plan.skipped.is_empty() { "" } else { "partly " };
        let title = match plan.undo_id.filter(|_| plan.has_steps()) {
            Some(id) => format!("Interlock {partly}undid {what}. `/interlock undo {id}` takes that back."),
            None => "Interlock put nothing back.".to_owned(),
        };
        Ok([title].into_iter().chain(text::steps(&self.config, &plan, true)).collect::<Vec<_>>().join("\n  "))
    }
}
