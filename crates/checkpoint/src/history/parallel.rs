//! Batches that ran at the same time each saw the other's changes. This settles whose they are.

use std::io;
use std::path::Path;

use super::Id;
use super::edits::{Doubt, Edit, Edits, Period};
use super::entry::{Entry, Span};
use super::timeline::Timeline;
use crate::Extent;

/// How many earlier batches may still have been running.
const LOOK_BACK: u64 = 32;

/// A finished span, and the batch that it is part of.
struct Side<'a> {
    entry: &'a Entry,
    span: &'a Span,
    period: Period,
}

impl<'a> Side<'a> {
    fn of(entry: &'a Entry, span: &'a Span) -> Option<Self> {
        Some(Self { entry, span, period: Period { start: span.start, end: span.end.as_ref()?.time } })
    }

    /// Whether its calls said that they would touch this.
    fn names(&self, path: &Path) -> bool {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_edge = |c: char| c.is_whitespace() || "/'\"<>=;|&()".contains(c);
        self.entry.undo.is_some()
            || self.span.before.iter().all(|record| *record.extent() != Extent::Whole)
            || self.entry.commands.iter().any(|command| command.split(is_edge).any(|word| word == name))
    }

    fn lies_within(&self, other: &Self) -> bool {
        self.period.start >= other.period.start && self.period.end <= other.period.end
    }
}

/// Tells whether the edit stays among its batch's own.
fn settle<T: PartialEq>(
    edit: &mut Edit<T>,
    theirs: Option<&Edit<T>>,
    path: &Path,
    id: Id,
    [own, other]: [&Side; 2],
) -> bool {
    let Some(theirs) = theirs else { return true };
    let is_same = theirs.before == edit.before && theirs.after == edit.after;
    match (own.names(path), other.names(path)) {
        (false, true) if is_same => return false,
        (true, false) => {}
        (false, false) if own.lies_within(other) => {}
        _ => edit.doubt = edit.doubt.or(Some(Doubt::Shared(id))),
    }
    true
}

impl Timeline<'_> {
    /// Takes out of a span's edits what a batch beside it made, and marks what either may have. Batches in `together`
    /// are undone with it, so whose it is does not matter.
    pub(super) fn settle_with_others(
        &mut self,
        (id, entry, span): (Id, &Entry, &Span),
        pieces: &mut [Edits],
        together: &[Id],
    ) -> io::Result<()> {
        let Some(own) = Side::of(entry, span).filter(|_| entry.undo.is_none() && !entry.is_put_back()) else {
            return Ok(());
        };
        let mut others: Vec<_> =
            (id.0.saturating_sub(LOOK_BACK)..id.0).filter_map(|it| Some((Id(it), self.entry(Id(it))?))).collect();
        others.extend(self.later(id).take_while(|(_, later)| later.time < own.period.end));
        for (other_id, other) in
            others.iter().filter(|(id, it)| it.has_changes && !it.is_put_back() && !together.contains(id))
        {
            let sides = other.spans.iter().filter_map(|span| Side::of(other, span));
            for side in sides.filter(|it| it.period.start < own.period.end && own.period.start < it.period.end) {
                let theirs = Edits::compose(self.finished_pieces(other, side.span)?);
                let sides = [&own, &side];
                for piece in pieces.iter_mut() {
                    piece
                        .paths
                        .retain(|place, edit| settle(edit, theirs.paths.get(place), &place.path, *other_id, sides));
                    piece.moves.retain(|key, edit| {
                        let path = edit.after.clone().unwrap_or_default();
                        settle(edit, theirs.moves.get(key), &path, *other_id, sides)
                    });
                    piece.git.retain(|key, edit| settle(edit, theirs.git.get(key), "git".as_ref(), *other_id, sides));
                }
            }
        }
        Ok(())
    }
}
