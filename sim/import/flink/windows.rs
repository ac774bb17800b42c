//! A job's time windows as aggregates, and the keys that give as many results as Flink counted.

use super::job::JobChain;
use super::traffic::MeasuredJob;
use crate::input::limits::{MAX_KEYS, MAX_OVERLAP};
use crate::model::Seconds;

/// Where no window tells how many there are.
const USUAL_KEYS: f64 = 1000.0;

/// A tumbling or sliding window that Flink's description gives in full.
#[derive(Clone, Copy)]
pub struct TimeWindow {
    pub over: Seconds,
    pub every: Seconds,
    /// Flink also hashes the input of a `windowAll`, by one key for all.
    pub is_keyed: bool,
    counts: Option<WindowCounts>,
}

/// Means for one window.
#[derive(Clone, Copy)]
struct WindowCounts {
    messages: f64,
    results: f64,
    /// The share by which `results` may be off, since the samples cut a window in two.
    error: f64,
}

/// Whether it has a window of any kind.
pub fn has_any(chain: &JobChain) -> bool {
    let marks = ["Window(", "WindowAggregate", "WindowJoin"];
    !chain.operators.is_empty() && marks.iter().any(|mark| chain.description.contains(mark))
}

pub fn of(job: &MeasuredJob, index: usize) -> Option<TimeWindow> {
    let chain = Some(&job.chains[index]).filter(|it| has_any(it) && !it.is_window_join())?;
    // As in `SlidingEventTimeWindows(10000, 2000)`, in ms.
    let (arguments, _) = chain.description.split_once("TimeWindows(")?.1.split_once(')')?;
    let ms = |text: &str| text.trim().parse::<u32>().ok().filter(|&ms| ms > 0);
    let spans = Vec::from_iter(arguments.split(',').map_while(ms).take(2));
    let [over, every] = [spans.first()?, spans.last()?].map(|&ms| Seconds(f64::from(ms) / 1e3));
    // Flink does not count what a source hands to its own chain, nor what a chain hands to its sink.
    let activity = job.activities[index].filter(|_| chain.source.is_none());
    let counts = activity.zip(job.output(index).rate).map(|(activity, written)| WindowCounts {
        messages: activity.read.0 * over.0,
        results: written.0 * every.0,
        error: (every.0 / activity.span.0).max(0.02),
    });
    let counts = counts.filter(|counts| counts.messages > 0.0 && counts.results > 0.0);
    let is_keyed = !chain.description.contains("TriggerWindow(");
    (over.0 <= MAX_OVERLAP * every.0).then_some(TimeWindow { over, every, is_keyed, counts })
}

/// So many keys that every window can give its results.
pub fn keys(job: &MeasuredJob) -> f64 {
    let windows = (0..job.chains.len()).filter_map(|index| of(job, index));
    let counts = windows.filter_map(|window| window.counts.filter(|_| window.is_keyed));
    counts.filter_map(WindowCounts::keys).reduce(f64::max).unwrap_or(USUAL_KEYS)
}

/// How many of so many equally likely keys are expected among so many Poisson messages.
fn distinct(keys: f64, messages: f64) -> f64 {
    -keys * libm::expm1(-messages / keys)
}

impl WindowCounts {
    /// `None` when each message gives a result or more, which says nothing of the keys.
    fn keys(self) -> Option<f64> {
        let is_enough = |keys| distinct(keys, self.messages) >= self.results;
        let (mut low, mut high) = (1.0, Some(MAX_KEYS).filter(|&most| is_enough(most))?);
        while high - low > 0.01 {
            let middle = f64::midpoint(low, high);
            *(if is_enough(middle) { &mut high } else { &mut low }) = middle;
        }
        Some(high.round())
    }
}

impl TimeWindow {
    /// What was counted, as a share of the results that so many keys give. It differs from 1 behind
    /// a filter in the same chain, or beside a window with more keys.
    pub fn selectivity(self, keys: f64) -> f64 {
        let Some(WindowCounts { messages, results, error }) = self.counts else { return 1.0 };
        let share = results / distinct(if self.is_keyed { keys } else { 1.0 }, messages);
        if (share - 1.0).abs() <= error { 1.0 } else { share }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn keys_that_no_message_had_are_counted_too() {
        let keys = |messages, results| WindowCounts { messages, results, error: 0.0 }.keys();
        assert_eq!(keys(5000.0, 20.0), Some(20.0));
        // Each of 100 keys is missing from 100 messages with a chance of 1/e.
        assert_eq!(keys(100.0, 63.2), Some(100.0));
        assert_eq!(keys(100.0, 100.0), None);
    }
}
