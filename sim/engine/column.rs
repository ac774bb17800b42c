//! An optional column: a property of messages that costs nothing while they all agree on it.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::vectors::load;

/// What a run unwinds with when the system has no memory left for its messages.
#[derive(Debug)]
pub struct OutOfMemory;

/// A plain `resize` would take up to twice the room, and abort the whole study if it got none.
pub fn lengthen<T: Copy + Default>(column: &mut Vec<T>, slots: usize) {
    if column.try_reserve_exact(slots.saturating_sub(column.len())).is_err() {
        std::panic::resume_unwind(Box::new(OutOfMemory));
    }
    column.resize(slots, T::default());
}

/// A column's values for some messages.
#[derive(Clone, Copy, Debug)]
pub enum Values<'a, T> {
    Same(T),
    Each(&'a [T]),
}

impl<T: Copy> Values<'_, T> {
    #[inline(always)]
    pub fn get(self, index: usize) -> T {
        match self {
            Self::Same(value) => value,
            Self::Each(values) => values[index],
        }
    }

    #[inline(always)]
    pub fn same(self) -> Option<T> {
        if let Self::Same(value) = self { Some(value) } else { None }
    }

    /// A vector's worth, from `start` on.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, start: usize) -> S::u64s
    where
        T: Into<u64>,
    {
        match self {
            Self::Same(value) => S::u64s::splat(simd, value.into()),
            Self::Each(values) => load(simd, values, start),
        }
    }

    #[inline(always)]
    pub fn part(self, range: Range<usize>) -> Self {
        match self {
            Self::Same(_) => self,
            Self::Each(values) => Self::Each(&values[range]),
        }
    }
}

/// Its owner says which slots are `held`, and how many `slots` there are.
#[derive(Clone, Debug)]
pub struct OptionalColumn<T> {
    /// The value of every held slot, unless `each` has them.
    same: Option<T>,
    each: Vec<T>,
}

impl<T: Default> Default for OptionalColumn<T> {
    fn default() -> Self {
        Self { same: Some(T::default()), each: Vec::new() }
    }
}

impl<T: Copy + Default + PartialEq> OptionalColumn<T> {
    #[inline(always)]
    pub fn same(&self) -> Option<T> {
        self.same
    }

    #[inline(always)]
    pub fn values(&self, range: Range<usize>) -> Values<'_, T> {
        self.same.map_or_else(|| Values::Each(&self.each[range]), Values::Same)
    }

    #[inline(always)]
    pub fn get(&self, slot: usize) -> T {
        self.same.unwrap_or_else(|| self.each[slot])
    }

    /// Every slot, for writing values that differ.
    #[inline(always)]
    pub fn spread(&mut self, held: Range<usize>, slots: usize) -> &mut [T] {
        if let Some(value) = self.same {
            self.write_out(value, held, slots);
        }
        &mut self.each
    }

    #[inline(never)]
    fn write_out(&mut self, value: T, held: Range<usize>, slots: usize) {
        self.same = None;
        lengthen(&mut self.each, slots);
        self.each[held].fill(value);
    }

    /// Sets the slot after those held.
    #[inline(always)]
    pub fn push(&mut self, held: Range<usize>, slots: usize, value: T) {
        if self.same != Some(value) {
            let slot = held.end;
            self.spread(held, slots)[slot] = value;
        }
    }

    /// Sets the `new` slots, which adjoin those held, to what `change` makes of `values`.
    #[inline(always)]
    pub fn write(
        &mut self,
        (held, new, slots): (Range<usize>, Range<usize>, usize),
        values: Values<T>,
        change: impl Fn(T) -> T,
    ) {
        match values {
            Values::Same(value) => {
                let value = change(value);
                let agree = match self.same {
                    Some(same) => same == value || held.is_empty(),
                    // The look must cost no more than the writing that it may save.
                    None => {
                        held.len() <= new.len()
                            && self.each[held.clone()].iter().all(|&old| old == value)
                    }
                };
                match agree {
                    true => self.same = Some(value),
                    false => self.spread(held, slots)[new].fill(value),
                }
            }
            Values::Each(values) => {
                if !self.same.is_some_and(|same| values.iter().all(|&v| change(v) == same)) {
                    let new = &mut self.spread(held, slots)[new];
                    new.iter_mut().zip(values).for_each(|(slot, &value)| *slot = change(value));
                }
            }
        }
    }

    #[inline(always)]
    pub fn change(&mut self, held: Range<usize>, change: impl Fn(T) -> T) {
        match &mut self.same {
            Some(value) => *value = change(*value),
            None => self.each[held].iter_mut().for_each(|value| *value = change(*value)),
        }
    }

    /// Stops storing the held slots if they all agree.
    #[inline(always)]
    pub fn tidy(&mut self, held: Range<usize>) {
        if self.same.is_none()
            && let values @ [first, ..] = &self.each[held]
        {
            // Within a group there is no branch, and most columns that differ do so in the first.
            let agree = |group: &[T]| group.iter().fold(true, |all, value| all & (value == first));
            self.same = values.chunks(64).all(agree).then_some(*first);
        }
    }

    /// Moves the held slots so that they start at `to`.
    pub fn relocate(&mut self, held: Range<usize>, to: usize, slots: usize) {
        if self.same.is_none() {
            lengthen(&mut self.each, slots);
            self.each.copy_within(held, to);
        }
    }
}
