//! What became of messages when they first came to a sink, or to a queue that drops.

use std::collections::HashMap;

use crate::model::Seed;

#[derive(Clone, Copy, Debug)]
struct LedgerEntry {
    is_dropped: bool,
    /// The last barrier before it when it last came; the highest number while it may come again.
    after: u32,
}

/// It keeps a message for as long as a replay may bring it again.
#[derive(Debug, Default)]
pub struct Ledger(HashMap<Seed, LedgerEntry>);

impl Ledger {
    /// Notes a message that has come `after` a barrier, and that is dropped if it is new and the
    /// queue `is_full`. If it has come before, this says whether it was dropped then.
    pub fn enter(&mut self, id: Seed, after: u32, is_full: bool) -> Option<bool> {
        let mut earlier = None;
        let entry = self.0.entry(id).and_modify(|entry| earlier = Some(entry.is_dropped));
        entry.or_insert(LedgerEntry { is_dropped: is_full, after }).after = after;
        earlier
    }

    /// The checkpoint with this number is complete.
    pub fn forget_before(&mut self, barrier: u32) {
        self.0.retain(|_, entry| entry.after >= barrier);
    }

    /// The next checkpoint may be complete before the replay has got to these.
    pub fn expect_replay(&mut self) {
        self.0.values_mut().for_each(|entry| entry.after = u32::MAX);
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }
}
