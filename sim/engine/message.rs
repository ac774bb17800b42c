//! One message, as the code that takes them one by one sees it.

use crate::model::Time;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// When it reaches, or reached, the place where it is.
    pub time: Time,
    /// `NEVER` marks a chunk of an operator's state, which is no message of the application.
    pub birth: Time,
    pub tag: Tag,
}

impl Message {
    /// A chunk of state, after which `to_come` more follow.
    pub fn chunk(time: Time, leg: usize, to_come: u32) -> Self {
        Self { time, birth: Time::NEVER, tag: Tag::start(to_come).on_leg(leg) }
    }

    pub fn is_chunk(&self) -> bool {
        self.birth == Time::NEVER
    }

    pub fn is_last_chunk(&self) -> bool {
        self.is_chunk() && self.tag.path() == 0
    }

    /// As it reaches the far end of a link.
    #[inline(always)]
    pub fn onward(self, latency: Time) -> Self {
        Self { time: Time(self.time.0 + latency.0), tag: self.tag.onward(), ..self }
    }
}

/// Where a message has been and where it is going: its path below, and its leg above.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tag(u64);

impl From<u64> for Tag {
    #[inline(always)]
    fn from(word: u64) -> Self {
        Self(word)
    }
}

impl From<Tag> for u64 {
    #[inline(always)]
    fn from(tag: Tag) -> Self {
        tag.0
    }
}

impl Tag {
    pub fn start(path: u32) -> Self {
        Self(path.into())
    }

    /// The sum of the path offsets of the streams that it has taken.
    #[inline(always)]
    pub fn path(self) -> usize {
        self.0 as u32 as usize
    }

    /// Which hop of which stream's route it is on.
    #[inline(always)]
    pub fn leg(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn on_leg(self, leg: usize) -> Self {
        Self(self.path() as u64 | (leg as u64) << 32)
    }

    /// After taking a stream with this path offset.
    #[inline(always)]
    pub fn offset(self, offset: u32) -> Self {
        Self(self.0 + u64::from(offset))
    }

    /// On the next leg of its route.
    #[inline(always)]
    pub fn onward(self) -> Self {
        Self(self.0 + (1 << 32))
    }
}
