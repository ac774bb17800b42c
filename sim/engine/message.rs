//! Messages, and the first-in-first-out buffer that holds them.

use std::hint::select_unpredictable;

use crate::model::Time;

#[derive(Clone, Copy, Debug, Default)]
pub struct Message {
    /// When it reaches, or reached, the place where it is.
    pub time: Time,
    /// `NEVER` marks the state of a migrating operator, which is no message of the application.
    pub birth: Time,
    /// The sum of the path offsets of the streams that it has taken.
    pub path: u32,
    /// Which hop of which stream's route it is on.
    pub leg: u32,
}

impl Message {
    pub fn is_operator_state(&self) -> bool {
        self.birth == Time::NEVER
    }
}

/// Unlike a ring, it keeps its messages in one slice and lends out slots to write into, which is
/// what lets batches run without a branch per message.
#[derive(Clone, Debug, Default)]
pub struct Fifo {
    slots: Vec<Message>,
    head: usize,
    tail: usize,
}

impl Fifo {
    #[inline]
    pub fn len(&self) -> usize {
        self.tail - self.head
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.head == self.tail
    }

    #[inline]
    pub fn all(&self) -> &[Message] {
        &self.slots[self.head..self.tail]
    }

    #[inline]
    pub fn all_mut(&mut self) -> &mut [Message] {
        &mut self.slots[self.head..self.tail]
    }

    /// The time of the first message; `NEVER` when there is none.
    #[inline]
    pub fn next_time(&self) -> Time {
        self.all().first().map_or(Time::NEVER, |message| message.time)
    }

    /// How many messages come strictly before `horizon`.
    #[inline]
    pub fn count_before(&self, horizon: Time) -> usize {
        match self.all() {
            [] => 0,
            [.., last] if last.time < horizon => self.len(),
            all => all.partition_point(|message| message.time < horizon),
        }
    }

    /// Takes the first `count` messages off. They stay readable until the next write.
    #[inline]
    pub fn take(&mut self, count: usize) -> &[Message] {
        let taken = self.head..self.head + count;
        self.head += count;
        if self.is_empty() {
            (self.head, self.tail) = (0, 0);
        }
        &self.slots[taken]
    }

    /// Slots for `count` more messages, of which [`Self::commit`] keeps the first few.
    #[inline]
    pub fn spare(&mut self, count: usize) -> &mut [Message] {
        if self.tail + count > self.slots.len() {
            self.grow(count);
        }
        &mut self.slots[self.tail..self.tail + count]
    }

    #[inline]
    pub fn commit(&mut self, count: usize) {
        self.tail += count;
    }

    #[inline(never)]
    fn grow(&mut self, count: usize) {
        self.slots.copy_within(self.head..self.tail, 0);
        (self.head, self.tail) = (0, self.len());
        // Spare slots in proportion to what was just moved keeps the moving rare.
        let wanted = 2 * self.tail + count + 16;
        if wanted > self.slots.len() {
            self.slots.resize(wanted, Message::default());
        }
    }

    #[inline]
    pub fn push(&mut self, message: Message) {
        self.spare(1)[0] = message;
        self.commit(1);
    }

    /// Appends what `change` makes of each message.
    #[inline]
    pub fn extend(&mut self, batch: &[Message], mut change: impl FnMut(Message) -> Message) {
        for (slot, &message) in self.spare(batch.len()).iter_mut().zip(batch) {
            *slot = change(message);
        }
        self.commit(batch.len());
    }

    /// Appends what `change` makes of each message that `keep` says yes to, and counts them.
    #[inline]
    pub fn extend_some(
        &mut self,
        batch: &[Message],
        change: impl Fn(Message) -> Message,
        mut keep: impl FnMut() -> bool,
    ) -> usize {
        let (spare, mut kept) = (self.spare(batch.len()), 0);
        for &message in batch {
            spare[kept] = change(message);
            kept += usize::from(keep());
        }
        self.commit(kept);
        kept
    }

    /// Merges in a batch by time. At equal times it comes after what is already here.
    #[inline]
    pub fn merge(&mut self, batch: &[Message]) {
        let overlap =
            self.all().last().zip(batch.first()).is_some_and(|(ours, new)| ours.time > new.time);
        let spare = self.spare(batch.len());
        if !overlap {
            // In pieces, because glibc copies larger blocks with an instruction that is several
            // times slower on some CPUs when both buffers are aligned alike.
            for (to, from) in spare.chunks_mut(64).zip(batch.chunks(64)) {
                to.copy_from_slice(from);
            }
        }
        self.commit(batch.len());
        if overlap {
            merge_backwards(self.all_mut(), batch);
        }
    }

    /// Moves the messages that `wanted` picks to the end of `into`, in order.
    pub fn extract(&mut self, wanted: impl Fn(&Message) -> bool, into: &mut Vec<Message>) {
        let (taken, kept): (Vec<_>, Vec<_>) = self.all().iter().partition(|m| wanted(m));
        into.extend(taken);
        *self = Self { head: 0, tail: kept.len(), slots: kept };
    }

    /// Keeps the first `count` messages, and gives the rest.
    pub fn truncate(&mut self, count: usize) -> &[Message] {
        let end = self.tail;
        self.tail = end.min(self.head + count);
        &self.slots[self.tail..end]
    }
}

/// Merges `batch` with the start of `all`, which has slots for it at the end.
#[inline(never)]
fn merge_backwards(all: &mut [Message], batch: &[Message]) {
    // One less than the counts left, so that running out is what fails the bounds check.
    let (mut old, mut new) = (all.len() - batch.len() - 1, batch.len() - 1);
    while let (Some(ours), Some(theirs)) = (all.get(old), batch.get(new)) {
        let ours_last = ours.time > theirs.time;
        all[old + new + 1] = *select_unpredictable(ours_last, ours, theirs);
        old = old.wrapping_sub(usize::from(ours_last));
        new = new.wrapping_sub(usize::from(!ours_last));
    }
    let rest = new.wrapping_add(1);
    all[..rest].copy_from_slice(&batch[..rest]);
}
