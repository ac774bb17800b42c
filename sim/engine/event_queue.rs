//! The earliest of a fixed set of events, of which few are pending at any time.

use crate::model::Time;

const EMPTY: u128 = u128::MAX;

/// A tournament tree over the pending events alone, which keeps it shallow and in the cache.
#[derive(Debug)]
pub struct EventQueue {
    /// Entries are (time, event). The second half are the leaves, and each other entry is the
    /// lesser of its two children.
    tree: Vec<u128>,
    /// Each event's leaf; 0 for one that is not pending.
    leaves: Vec<usize>,
    free: Vec<usize>,
    /// A leaf whose event is gone, though the tree does not show it yet; 0 for none. One event
    /// mostly causes one other, which then takes its leaf in a single climb.
    vacated: usize,
}

impl EventQueue {
    pub fn new(events: usize) -> Self {
        Self { tree: vec![EMPTY; 2], leaves: vec![0; events], free: vec![1], vacated: 0 }
    }

    /// For this many events, which are no fewer than before.
    pub fn make_room(&mut self, events: usize) {
        self.leaves.resize(events, 0);
    }

    /// The earliest event, and of simultaneous ones the lowest; `NEVER` when none is pending.
    #[inline(always)]
    pub fn first(&mut self) -> (Time, usize) {
        self.free_vacated();
        (Time((self.tree[1] >> 64) as u64), self.tree[1] as usize)
    }

    /// `NEVER` takes the event off the list.
    #[inline(always)]
    pub fn set(&mut self, event: usize, time: Time) {
        let entry = u128::from(time.0) << 64 | event as u128;
        match (self.leaves[event], time) {
            (0, Time::NEVER) => {}
            (leaf, Time::NEVER) => {
                self.free_vacated();
                (self.vacated, self.leaves[event]) = (leaf, 0);
            }
            (0, _) => {
                let leaf = match std::mem::take(&mut self.vacated) {
                    0 => self.free.pop().unwrap_or_else(|| self.grow()),
                    vacated => vacated,
                };
                self.leaves[event] = leaf;
                self.climb(leaf, entry);
            }
            (leaf, _) if self.tree[leaf] != entry => self.climb(leaf, entry),
            _ => {}
        }
    }

    #[inline(always)]
    fn free_vacated(&mut self) {
        let leaf = std::mem::take(&mut self.vacated);
        if leaf != 0 {
            self.free.push(leaf);
            self.climb(leaf, EMPTY);
        }
    }

    #[inline(always)]
    fn climb(&mut self, mut at: usize, mut least: u128) {
        self.tree[at] = least;
        while at > 1 {
            let rival = self.tree[at ^ 1];
            least = std::hint::select_unpredictable(rival < least, rival, least);
            at /= 2;
            self.tree[at] = least;
        }
    }

    /// Doubles a tree whose leaves are all taken, and gives one of the new ones.
    #[cold]
    fn grow(&mut self) -> usize {
        let count = self.tree.len() / 2;
        let old = std::mem::replace(&mut self.tree, vec![EMPTY; 4 * count]);
        for (leaf, &entry) in (2 * count..).zip(&old[count..]) {
            self.leaves[entry as usize] = leaf;
            self.climb(leaf, entry);
        }
        self.free.extend(3 * count + 1..4 * count);
        3 * count
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;
    use crate::model::Seed;

    #[test]
    fn the_first_event_is_the_one_that_a_scan_finds() {
        let random = &mut Seed::new(1).random();
        let (mut list, mut times) = (EventQueue::new(40), [Time::NEVER; 40]);
        for step in 0..20_000 {
            // The list fills and empties in turn, and times often tie.
            let pending = random.random_bool([0.9, 0.02][step / 500 % 2]);
            let event = random.random_range(0..times.len());
            times[event] = if pending { Time(random.random_range(0..30)) } else { Time::NEVER };
            list.set(event, times[event]);
            if random.random_bool(0.4) {
                let (found, expected) = (list.first(), times.into_iter().zip(0..).min().unwrap());
                assert!(found == expected || [found.0, expected.0] == [Time::NEVER; 2], "{step}");
            }
        }
    }
}
