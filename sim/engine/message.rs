//! One message, as the code that takes them one by one sees it.

use super::size_factor::{SizeFactor, Surplus};
use crate::model::{Seed, Time};

/// What a buffer and a credit have in place of a path. Chunks have lower numbers.
const BUFFER: u32 = 0xfffe;
const CREDIT: u32 = 0xffff;
/// A checkpoint's barrier has this, plus its number as far as that fits below the next.
const BARRIER: u32 = 0x8000;
const BARRIER_NUMBERS: u32 = 0x4000;
/// What a standby's copy has in place of a birth, so that no count takes it in.
const COPY: Time = Time(Time::NEVER.0 - 1);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Message {
    /// When it reaches, or reached, the place where it is.
    pub time: Time,
    /// `NEVER` marks the runtime's own traffic, which is no message of the application.
    pub birth: Time,
    pub tag: Tag,
}

impl Message {
    /// A chunk of state, after which `to_come` more follow.
    pub fn chunk(time: Time, leg: usize, to_come: u32) -> Self {
        Self { time, birth: Time::NEVER, tag: Tag::start(to_come).on_leg(leg) }
    }

    /// One send from a network buffer, with its size in units of a send.
    #[inline]
    pub fn buffer(time: Time, leg: usize, size: SizeFactor) -> Self {
        Self { time, birth: Time::NEVER, tag: Tag::start(BUFFER).scaled(size).on_leg(leg) }
    }

    #[inline]
    pub fn credit(time: Time, leg: usize) -> Self {
        Self { time, birth: Time::NEVER, tag: Tag::start(CREDIT).on_leg(leg) }
    }

    /// The barrier of the checkpoint with this number. It is as small as a message can be.
    pub fn barrier(time: Time, number: u32) -> Self {
        let tag = Tag::start(BARRIER + number % BARRIER_NUMBERS).scaled(SizeFactor(i16::MIN));
        Self { time, birth: Time::NEVER, tag }
    }

    /// Of one that a stream carries.
    pub fn is_barrier(&self) -> bool {
        self.is_internal()
    }

    pub fn is_barrier_of(&self, number: u32) -> bool {
        self.tag.path() == Self::barrier(self.time, number).tag.path()
    }

    /// What a standby gets of it.
    pub fn copy(self) -> Self {
        Self { birth: COPY, ..self }
    }

    /// Whether it is a message of the application, and no copy of one.
    #[inline]
    pub fn is_real(&self) -> bool {
        self.birth < COPY
    }

    /// Whether it is a chunk, a buffer, a credit or a barrier. No link drops those.
    #[inline]
    pub fn is_internal(&self) -> bool {
        self.birth == Time::NEVER
    }

    #[inline]
    pub fn is_buffer(&self) -> bool {
        self.tag.path() == BUFFER as usize
    }

    #[inline]
    pub fn is_credit(&self) -> bool {
        self.tag.path() == CREDIT as usize
    }

    pub fn is_last_chunk(&self) -> bool {
        self.is_internal() && self.tag.path() == 0
    }

    /// As it reaches the far end of a link.
    #[inline(always)]
    pub fn onward(self, latency: Time) -> Self {
        Self { time: Time(self.time.0 + latency.0), tag: self.tag.onward(), ..self }
    }
}

/// A message with its identity, which a replay gives it again. Only checkpoints have a use for that.
#[derive(Clone, Copy, Debug)]
pub struct Parcel {
    pub message: Message,
    pub id: Seed,
}

/// Some messages of one stream.
#[derive(Clone, Copy, Debug, Default)]
pub struct Carried {
    pub messages: u64,
    pub surplus: Surplus,
}

impl Carried {
    #[inline]
    pub fn add(&mut self, tag: Tag) {
        self.messages += 1;
        self.surplus.add(tag.scale());
    }
}

/// Where a message has been and where it is going: from the lowest bits up, its path, its size and its leg.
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
        self.0 as u16 as usize
    }

    #[inline(always)]
    pub fn scale(self) -> SizeFactor {
        SizeFactor((self.0 >> 16) as i16)
    }

    #[inline(always)]
    pub fn scaled(self, SizeFactor(scale): SizeFactor) -> Self {
        Self(self.0 & !0xffff_0000 | u64::from(scale.cast_unsigned()) << 16)
    }

    /// Which hop of which stream's route it is on.
    #[inline(always)]
    pub fn leg(self) -> usize {
        (self.0 >> 32) as usize
    }

    #[inline(always)]
    pub fn on_leg(self, leg: usize) -> Self {
        Self(u64::from(self.0 as u32) | (leg as u64) << 32)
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
