//! Cuts a study into parts that can run on different machines.

use std::fmt;
use std::str::FromStr;

use crate::scenario::Diagnostic;

/// One of the parts of a study, written `2/8`. [`Results::read`](super::Results::read) joins them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Shard {
    index: u64,
    count: u64,
}

impl Shard {
    /// The most parts that a study can have.
    #[doc(hidden)]
    pub const MAX_COUNT: u64 = 1_000_000;

    /// Part `index` of `count`, counted from 1.
    ///
    /// # Errors
    /// When there is no such part, or `count` is above a million.
    pub fn new(index: u64, count: u64) -> Result<Self, Diagnostic> {
        if count > Self::MAX_COUNT {
            let most = Self::MAX_COUNT;
            return Err(Diagnostic::new(format!("a study can have {most} shards at most")));
        }
        (1..=count).contains(&index).then_some(Self { index, count }).ok_or_else(malformed)
    }

    /// The shard that gets a piece of work when they are dealt out in turn.
    pub(super) fn of_piece(piece: u64, count: u64) -> Self {
        Self { index: piece % count + 1, count }
    }

    pub(super) fn count(self) -> u64 {
        self.count
    }

    /// `shard-2-of-8`.
    pub(super) fn file_stem(self) -> String {
        format!("shard-{}-of-{}", self.index, self.count)
    }
}

fn malformed() -> Diagnostic {
    Diagnostic::new("write I/N with I from 1 to N, such as 2/8")
}

impl FromStr for Shard {
    type Err = Diagnostic;

    fn from_str(text: &str) -> Result<Self, Diagnostic> {
        let number = |text: &str| text.trim().parse().map_err(|_| malformed());
        let (index, count) = text.split_once('/').ok_or_else(malformed)?;
        Self::new(number(index)?, number(count)?)
    }
}

impl fmt::Display for Shard {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.index, self.count)
    }
}
