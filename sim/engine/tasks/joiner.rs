//! Joins: one part from every input as written makes one result.

use std::collections::{BTreeMap, BTreeSet, VecDeque};

use crate::engine::message::{Message, Parcel};
use crate::engine::recorder::Recorder;
use crate::engine::size_factor::SizeFactor;
use crate::engine::variate::bounded;
use crate::model::{Application, Bytes, Join, Seed, Time, VertexId};

/// A part that waits, with its key and its timer, takes about as much memory as this many messages.
const MESSAGES_PER_PART: usize = 4;
/// So few are not worth sorting out.
const STALE_TIMERS: usize = 64;

#[derive(Clone, Copy, Debug)]
pub struct Part {
    /// Its time is the end of its service.
    pub message: Message,
    /// The mean of its stream.
    pub size: Bytes,
    pub id: Seed,
}

#[derive(Debug)]
pub struct Joiner {
    vertex: usize,
    inputs: usize,
    /// The inputs whose parts all have partners, so that one which is given up on costs a result.
    partnered: Vec<usize>,
    /// From the end of a part's service until it is too late for a match.
    patience: Option<Time>,
    /// By key and input, oldest first. No list is empty.
    waiting: BTreeMap<(u32, usize), VecDeque<Part>>,
    count: usize,
    /// When each part that waits is given up on. Some have been matched since.
    expiries: VecDeque<(Time, (u32, usize))>,
    unmatched: u64,
    /// By cohort and input: the parts used, or given up on at no cost.
    settled: BTreeMap<(usize, usize), u64>,
}

impl Joiner {
    /// `partnered` are the application's [`Application::partnered_streams`].
    pub fn new(
        join: Join,
        app: &Application,
        vertex: VertexId,
        partnered: &BTreeSet<[usize; 2]>,
    ) -> Self {
        let position = |vertex| app.logical().position(vertex);
        let senders = BTreeSet::from_iter(app.upstream(vertex).map(position));
        let has_partners = |&sender: &usize| partnered.contains(&[sender, position(vertex)]);
        let (inputs, partnered) =
            (senders.len(), senders.into_iter().filter(has_partners).collect());
        let patience = match join {
            Join::All => None,
            Join::Within(span) => Some(bounded(span) + Time::TICK),
        };
        let (waiting, count, expiries, unmatched, settled) = Default::default();
        Self {
            vertex: vertex.index(),
            inputs,
            partnered,
            patience,
            waiting,
            count,
            expiries,
            unmatched,
            settled,
        }
    }

    pub fn matches_keys(&self) -> bool {
        self.patience.is_some()
    }

    #[inline]
    pub fn due(&self) -> Time {
        self.expiries.front().map_or(Time::NEVER, |&(time, _)| time)
    }

    /// Gives up on the parts whose time is over by `now`.
    pub fn expire(&mut self, now: Time, recorder: &mut Recorder) {
        let patience = self.patience.unwrap_or(Time::NEVER);
        while let Some((_, place)) = self.expiries.pop_front_if(|(time, _)| *time <= now) {
            let Some(parts) = self.waiting.get_mut(&place) else { continue };
            if let Some(part) = parts.pop_front_if(|part| part.message.time + patience <= now) {
                (recorder.counts.unmatched, self.count) =
                    (recorder.counts.unmatched + 1, self.count - 1);
                if !recorder.settled.has(self.vertex, part.message.birth) {
                    match self.partnered.contains(&place.1) {
                        true => recorder.give_up(self.vertex, part.message),
                        false => settle(&mut self.settled, part, place.1, recorder),
                    }
                    self.unmatched += u64::from(recorder.measured.contains(&part.message.birth));
                }
            }
            if parts.is_empty() {
                self.waiting.remove(&place);
            }
        }
    }

    /// How many parts wait with this key, from this input.
    pub fn waiting(&self, place: (u32, usize)) -> usize {
        self.waiting.get(&place).map_or(0, VecDeque::len)
    }

    /// Takes in a part with its key and input, and gives the result that it completes. That is
    /// known by its part from the first input, whichever partners a replay gives it.
    pub fn add(
        &mut self,
        part: Part,
        place: (u32, usize),
        recorder: &mut Recorder,
    ) -> Option<Parcel> {
        let (key, input) = place;
        self.expire(part.message.time, recorder);
        let present = self.waiting.range((key, 0)..=(key, usize::MAX));
        if present.filter(|(other, _)| other.1 != input).count() + 1 < self.inputs {
            self.waiting.entry(place).or_default().push_back(part);
            self.count += 1;
            self.expiries.extend(self.patience.map(|span| (part.message.time + span, place)));
            return None;
        }
        let (mut oldest, mut mean, mut size) = (part.message, 0.0, 0.0);
        let mut first = (input, part.id);
        let mut include = |part: Part, input| {
            first = if input < first.0 { (input, part.id) } else { first };
            settle(&mut self.settled, part, input, recorder);
            oldest = if part.message.birth < oldest.birth { part.message } else { oldest };
            mean += part.size.0;
            size += part.size.0 * part.message.tag.scale().factor();
        };
        include(part, input);
        // Its own input has none waiting, or that part would have been matched before.
        let is_emptied = |&(_, input): &_, parts: &mut VecDeque<Part>| {
            parts.pop_front().into_iter().for_each(|part| include(part, input));
            parts.is_empty()
        };
        self.waiting.extract_if((key, 0)..=(key, usize::MAX), is_emptied).for_each(drop);
        recorder.counts.combined += self.inputs as u64;
        self.count -= self.inputs - 1;
        self.forget_matched();
        let scale = if mean > 0.0 { SizeFactor::new(size / mean) } else { SizeFactor::ONE };
        Some(Parcel { message: Message { tag: oldest.tag.scaled(scale), ..oldest }, id: first.1 })
    }

    /// Keeps the timers of matched parts from piling up under a long patience.
    fn forget_matched(&mut self) {
        let Some(patience) = self.patience else { return };
        if self.expiries.len() > 2 * self.count + STALE_TIMERS {
            let timers = self.waiting.iter().flat_map(|(&place, parts)| {
                parts.iter().map(move |part| (part.message.time + patience, place))
            });
            self.expiries = timers.collect();
            self.expiries.make_contiguous().sort_unstable();
        }
    }

    pub fn settled(&self, cohort: usize, input: usize) -> u64 {
        self.settled.get(&(cohort, input)).copied().unwrap_or(0)
    }

    pub fn parts(&self) -> impl Iterator<Item = Message> {
        self.waiting.values().flatten().map(|part| part.message)
    }

    /// The parts that wait, each with its key and input.
    pub fn contents(&self) -> Vec<(Part, (u32, usize))> {
        let lists = self.waiting.iter();
        lists.flat_map(|(&place, parts)| parts.iter().map(move |&part| (part, place))).collect()
    }

    /// Forgets the parts that wait, and gives them.
    pub fn wipe(&mut self) -> impl Iterator<Item = Message> + use<> {
        (self.expiries, self.count) = Default::default();
        std::mem::take(&mut self.waiting).into_values().flatten().map(|part| part.message)
    }

    pub fn stored(&self) -> usize {
        self.expiries.len().max(self.count) * MESSAGES_PER_PART
    }

    pub fn unmatched(&self) -> Option<u64> {
        self.patience.map(|_| self.unmatched)
    }
}

fn settle(
    settled: &mut BTreeMap<(usize, usize), u64>,
    part: Part,
    input: usize,
    recorder: &mut Recorder,
) {
    if let Some(cohort) = recorder.cohort_of(part.message.birth) {
        *settled.entry((cohort, input)).or_default() += 1;
    }
}
