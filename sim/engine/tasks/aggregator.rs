//! Windows that aggregate: tumbling and sliding, by time and by count.
//!
//! Window k spans `over` from `origin` + k × `every`, in picoseconds or in a key's messages. The
//! messages that belong to the same windows make a pane, and are kept only as a sum.

use std::collections::BTreeMap;

use crate::engine::message::{Message, Parcel};
use crate::engine::size_factor::SizeFactor;
use crate::engine::variate::bounded;
use crate::model::{Aggregate, Seed, Time};

/// A pane takes about as much memory as this many messages.
const MESSAGES_PER_PANE: usize = 8;

#[derive(Clone, Copy, Debug)]
struct Grid {
    origin: i128,
    over: i128,
    every: i128,
}

impl Grid {
    /// The first and the last window that hold a position. In a gap, the first is after the last.
    #[inline]
    fn windows(self, position: i128) -> [i128; 2] {
        let offset = position - self.origin;
        let last = offset.div_euclid(self.every);
        if self.over == self.every {
            return [last, last];
        }
        [(offset - self.over).div_euclid(self.every) + 1, last]
    }

    fn end(self, window: i128) -> i128 {
        self.origin + window * self.every + self.over
    }
}

#[derive(Clone, Copy, Debug)]
struct Pane {
    /// The last window that holds it.
    last: i128,
    count: u64,
    /// The sum of its messages' factors of size.
    size: f64,
    newest: Message,
}

impl Pane {
    #[inline]
    fn and(self, later: Self) -> Self {
        let newest = if later.newest.birth < self.newest.birth { self } else { later }.newest;
        Self { count: self.count + later.count, size: self.size + later.size, newest, ..later }
    }
}

/// What one key has in its open windows. Every pane belongs to the next window that closes.
///
/// It is a queue of two stacks, so a result takes the same time however many windows overlap.
#[derive(Clone, Debug, Default)]
struct Panes {
    /// The oldest last. Each is summed with all before it here.
    older: Vec<Pane>,
    /// The oldest first, and their sum without the last, which may still grow.
    newer: Vec<Pane>,
    settled: Option<Pane>,
    seen: u64,
    /// The messages that no result has covered yet.
    fresh: u64,
}

impl Panes {
    fn len(&self) -> usize {
        self.older.len() + self.newer.len()
    }

    #[inline]
    fn add(&mut self, pane: Pane) {
        self.fresh += 1;
        match self.newer.last_mut() {
            Some(open) if open.last == pane.last => return *open = open.and(pane),
            Some(&mut open) => self.settled = Some(self.settled.map_or(open, |sum| sum.and(open))),
            None => {}
        }
        self.newer.push(pane);
    }

    fn result(&self) -> Option<Message> {
        let parts = [self.older.last(), self.settled.as_ref(), self.newer.last()];
        let Pane { count, size, newest, .. } =
            parts.into_iter().flatten().copied().reduce(Pane::and)?;
        Some(Message { tag: newest.tag.scaled(SizeFactor::new(size / count as f64)), ..newest })
    }

    /// A result is known by its window and by `key`, which stands for its operator too.
    fn close(&mut self, window: i128, key: Seed, results: &mut Vec<Parcel>) {
        results
            .extend(self.result().map(|message| Parcel { message, id: key.child(window as u64) }));
        self.fresh = 0;
        while self.older.pop_if(|pane| pane.last <= window).is_some() {}
        if self.newer.first().is_some_and(|oldest| oldest.last <= window) {
            self.settled = None;
            for pane in self.newer.drain(..).rev().take_while(|pane| pane.last > window) {
                let sum = self.older.last().map_or(pane, |&later| pane.and(later));
                self.older.push(Pane { last: pane.last, ..sum });
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct Aggregator {
    /// Tells its results from those of others. Replicas that go by key have the same.
    seed: Seed,
    grid: Grid,
    by_time: bool,
    keys: BTreeMap<u32, Panes>,
    /// The next window of time to close, if any holds a message.
    next: Option<i128>,
}

impl Aggregator {
    pub fn new(windows: Aggregate, start: Time, seed: Seed) -> Self {
        let grid = match windows {
            Aggregate::Time { over, every } => {
                let [over, every] = [over, every].map(|span| bounded(span).0.max(1).into());
                Grid { origin: start.0.into(), over, every }
            }
            Aggregate::Count { over, every } => {
                let [over, every] = [over, every].map(|count| i128::from(count.max(1)));
                Grid { origin: every - over, over, every }
            }
        };
        let by_time = matches!(windows, Aggregate::Time { .. });
        Self { seed, grid, by_time, keys: BTreeMap::new(), next: None }
    }

    /// When the next window of time closes.
    #[inline]
    pub fn due(&self) -> Time {
        let end = self.next.and_then(|window| self.grid.end(window).try_into().ok());
        end.map_or(Time::NEVER, Time)
    }

    /// Closes the windows of time that have ended by `now`.
    #[inline]
    pub fn close_until(&mut self, now: Time, results: &mut Vec<Parcel>) {
        while let Some(window) = self.next.filter(|_| self.due() <= now) {
            self.keys.retain(|&key, panes| {
                panes.close(window, self.seed.child(key.into()), results);
                panes.len() > 0
            });
            self.next = (!self.keys.is_empty()).then_some(window + 1);
        }
    }

    /// Takes in a message whose service has just ended.
    pub fn add(&mut self, message: Message, number: u32, results: &mut Vec<Parcel>) {
        self.close_until(message.time, results);
        let key = self.keys.entry(number).or_default();
        let position = if self.by_time { message.time.0 } else { key.seen };
        let [first, last] = self.grid.windows(position.into());
        key.seen += 1;
        if first > last {
            return;
        }
        key.add(Pane { last, count: 1, size: message.tag.scale().factor(), newest: message });
        if self.by_time {
            self.next = Some(first);
        } else if self.grid.end(first) == i128::from(key.seen) {
            key.close(first, self.seed.child(number.into()), results);
        }
    }

    /// Gives the results of the windows that are open, as they stand.
    pub fn close_early(self, results: &mut Vec<Parcel>) {
        for (key, mut panes) in self.keys.into_iter().filter(|(_, panes)| panes.fresh > 0) {
            let window = self.next.unwrap_or_else(|| self.grid.windows(panes.seen.into())[0]);
            panes.close(window, self.seed.child(key.into()), results);
        }
    }

    /// One without keys, whose results will not be taken for this one's unless it `goes_by_key`.
    pub fn successor(&self, goes_by_key: bool, now: Time) -> Self {
        let seed = if goes_by_key { self.seed } else { self.seed.numbered("from", now.0) };
        Self { seed, keys: BTreeMap::new(), next: None, ..*self }
    }

    /// Hands each key to its `owner` among the heirs. All have closed their windows up to one time.
    pub fn bequeath(self, heirs: &mut [Self], owner: impl Fn(u32) -> usize) {
        for (key, panes) in self.keys {
            let heir = &mut heirs[owner(key)];
            heir.keys.insert(key, panes);
            heir.next = self.next;
        }
    }

    /// A window of a count waits for later messages, and its result will be born with those.
    pub fn results_to_come(&self) -> impl Iterator<Item = Message> {
        self.keys.values().filter(|_| self.by_time).filter_map(Panes::result)
    }

    /// Forgets everything, and gives the messages that no result has covered. Each stands in as the
    /// newest of its key.
    pub fn wipe(&mut self) -> impl Iterator<Item = Message> + use<> {
        self.next = None;
        let keys = std::mem::take(&mut self.keys).into_values();
        keys.filter_map(|key| Some(std::iter::repeat_n(key.result()?, key.fresh as usize)))
            .flatten()
    }

    pub fn stored(&self) -> usize {
        self.keys.values().map(|key| key.len().max(1) * MESSAGES_PER_PANE).sum()
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn a_sliding_window_gives_what_its_last_messages_do() {
        let mut random = Seed::new(1).random();
        for (over, every) in [(1, 1), (7, 1), (7, 3), (6, 2), (2, 5), (50, 7)] {
            let mut windows =
                Aggregator::new(Aggregate::Count { over, every }, Time::ZERO, Seed::new(1));
            let (mut all, mut results) = (Vec::new(), Vec::new());
            for count in 1..300 {
                let sized =
                    Message::buffer(Time::ZERO, 0, SizeFactor::new(random.random_range(0.5..2.0)));
                all.push(Message { birth: Time(random.random_range(0..1000)), ..sized });
                windows.add(all[all.len() - 1], 0, &mut results);
                assert_eq!(results.len(), usize::from(count % every == 0));
                let Some(Parcel { message: result, .. }) = results.pop() else { continue };
                let last = &all[all.len().saturating_sub(over as usize)..];
                assert_eq!(Some(result.birth), last.iter().map(|message| message.birth).max());
                let sizes: f64 = last.iter().map(|message| message.tag.scale().factor()).sum();
                let error = result.tag.scale().factor() * last.len() as f64 / sizes - 1.0;
                assert!(error.abs() < 1e-3, "{over}, {every}: {error}");
            }
        }
    }
}
