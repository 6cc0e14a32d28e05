//! The rights that commands were granted while they ran. None is granted again unreviewed: they are only asked for sooner.

use std::collections::{BTreeMap, HashMap};

use interlock_types::{Right, Rights};
use parking_lot::Mutex;

const MAX_COMMANDS: usize = 200;

/// By the text of each command.
pub(crate) type Earlier = HashMap<String, Rights>;

#[derive(Default)]
pub(crate) struct Granted(Mutex<(Earlier, BTreeMap<Right, usize>)>);

impl Granted {
    /// Tells whether this is the second time for the right. One that took a prompt is left to be asked for when it is needed.
    pub(crate) fn note(&self, command: &str, right: &Right, was_unasked: bool) -> bool {
        let (earlier, counts) = &mut *self.0.lock();
        if was_unasked && (earlier.len() < MAX_COMMANDS || earlier.contains_key(command)) {
            earlier.entry(command.to_owned()).or_default().insert(right.clone());
        }
        let count = counts.entry(right.clone()).or_default();
        *count += 1;
        *count == 2
    }

    pub(crate) fn earlier(&self) -> Earlier {
        self.0.lock().0.clone()
    }

    pub(crate) fn forget(&self, command: &str) {
        self.0.lock().0.remove(command);
    }
}
