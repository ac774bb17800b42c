//! Turns a trace's rows into steps, each a time and the rate from then on.

use regex::regex;

use super::headings;
use super::options::{Gaps, Holds};
use super::reader::{Parsed, Steps, TraceReader};
use super::series::TraceRow;
use super::times::parse_span;
use crate::import::decimal::median;
use crate::model::Seconds;
use crate::model::wording::count;

/// Rows further apart than this many usual intervals have a gap between them.
const GAP: f64 = 1.5;

impl TraceReader<'_> {
    /// The steps that send messages at these times, bin by bin and none after; their end and number.
    pub(super) fn binned(&self, times: impl Iterator<Item = f64>) -> Parsed<(Steps, f64, String)> {
        let width = self.options.bin.as_deref().map_or(Ok(1.0), |bin| parse_span(bin, "bin"))?;
        let mut bins = Vec::from_iter(times.map(|time| (time / width + 1e-9).floor()));
        bins.sort_by(f64::total_cmp);
        let Some(last) = bins.last().filter(|&&last| last < 1e12) else {
            refuse!(self, 0, "the messages fill no bin, or too many" => "check the rows, and `bin`");
        };
        let mut steps = vec![(0.0, 0.0)];
        for same in bins.chunk_by(|a, b| a == b) {
            let [from, until] = [same[0], same[0] + 1.0].map(|bin| bin * width);
            steps.pop_if(|idle| idle.0 == from);
            steps.extend([(from, same.len() as f64 / width), (until, 0.0)]);
        }
        Ok((
            steps,
            (last + 1.0) * width,
            format!("{} of one message each", count(bins.len(), "row")),
        ))
    }

    /// Running totals rise, but for a restart now and then. So may counts, unless headed as totals.
    pub(super) fn doubt_totals(
        &mut self,
        rows: &[TraceRow],
        holds: Holds,
        column: usize,
    ) -> Parsed<()> {
        let values = Vec::from_iter(rows.iter().filter_map(|row| row.1));
        let [rises, falls] = [f64::lt, f64::gt]
            .map(|by| values.windows(2).filter(|own| by(&own[0], &own[1])).count());
        let (label, heading) = (self.label(column), &self.table.headings()[column]);
        let is_open = self.options.holds.is_none()
            && self.options.unit.is_none()
            && !(self.of_bandwidth || self.table.first_value(column).contains('/'))
            && headings::of_values(heading).holds != Some(Holds::Rates);
        let says_so = regex!(r". total$|\b(cum|cumulative|cumsum|counter)\b")
            .is_match(&headings::phrase(heading));
        let fix = "say `holds = \"totals\"` if it is, or else `holds = \"counts\"` or \"rates\"";
        if is_open && says_so && rises > 3 * falls.max(1) {
            refuse!(self, 0, "{label} keeps rising, and seems to be a running total" => "{fix}");
        }
        note!(self, is_open && (says_so && rises > falls || holds == Holds::Counts && rises > 10 * falls + 1)
            => "{label} keeps rising, and may be a running total ({fix})");
        Ok(())
    }

    /// When each rate of one series starts. The file's `last` time may be another's. `end` is put
    /// off to that of the last row's interval.
    pub(super) fn steps(
        &mut self,
        mut rows: Vec<TraceRow>,
        holds: Holds,
        last: f64,
        end: &mut f64,
    ) -> Parsed<Steps> {
        let (of_totals, of_counts) = (holds == Holds::Totals, holds == Holds::Counts);
        rows.retain(|row| row.1.is_some() || !of_totals);
        if rows.iter().all(|row| row.1.is_none()) {
            refuse!(self, 0, "no row has a value" => "check `column` and `series`");
        } else if (of_counts || of_totals) && rows.len() < 2 {
            refuse!(self, rows[0].2, "a count needs a second row, to tell how long its interval is"
                => "if the value is a rate, say so: `unit = \"/s\"`");
        }
        let intervals = Vec::from_iter(rows.windows(2).map(|pair| pair[1].0 - pair[0].0));
        let usual = median(intervals.iter().copied()).unwrap_or(0.0);
        let (usual, has_gaps) =
            if of_totals { (usual, false) } else { self.sampling(&intervals, usual, of_counts) };
        let mut rates = Vec::from_iter((rows[0].0 > 0.9 * usual).then_some((0.0, None, 0)));
        for (at, &(time, value, row)) in
            rows[..rows.len() - usize::from(of_totals)].iter().enumerate()
        {
            let (interval, next) =
                (intervals.get(at).unwrap_or(&usual), rows.get(at + 1).and_then(|own| own.1));
            let before_gap = has_gaps && *interval > GAP * usual;
            note!(self, of_totals && next < value => "took a fall of the total for a restart from zero");
            let rate = |value: f64| match (holds, next) {
                (Holds::Totals, Some(next)) => {
                    (if next < value { next } else { next - value }) / interval
                }
                (Holds::Counts, _) => value / if before_gap { usual } else { *interval },
                (Holds::InterArrival, _) => 1.0 / value,
                _ => value,
            };
            rates.push((time, value.map(rate), row));
            rates.extend(before_gap.then_some((time + usual, None, row)));
        }
        let latest = rows[rows.len() - 1].0;
        let until = if of_totals { latest } else { latest + usual };
        rates.extend((last - latest > 0.9 * usual && usual > 0.0).then_some((until, None, 0)));
        *end = end.max(until);
        let gaps = rates.iter().filter(|rate| rate.1.is_none()).count();
        note!(self, gaps > 0 && self.options.gaps.is_none()
            => "the rows come every {}, with {}, over which the value before holds (`gaps = \"zero\"` to send nothing)", Seconds(usual), count(gaps, "gap"));
        if let Some(high) = rates.iter().find(|own| own.1.is_some_and(|rate| rate >= 1e18)) {
            refuse!(self, high.2, "the rate that this row gives is impossibly high" => "check its value");
        }
        let filling = (self.options.gaps == Some(Gaps::Zero)).then_some(0.0);
        let mut steps =
            Steps::from_iter(rates.iter().filter_map(|own| Some((own.0, own.1.or(filling)?))));
        // A gap at the start has no rate before it, and takes the one after.
        steps[0].0 = 0.0;
        Ok(steps)
    }

    /// How often rows are meant to come, and whether a longer interval is then a gap.
    fn sampling(&mut self, intervals: &[f64], usual: f64, of_counts: bool) -> (f64, bool) {
        let told = self.options.gaps.is_some();
        let steady = intervals.iter().filter(|&own| (own - usual).abs() < 0.1 * usual).count();
        if steady * 3 >= intervals.len() * 2 {
            // A rate may change whenever it likes; only a steady sampling can have gaps.
            return (usual, of_counts || told || steady >= 10);
        }
        // An export that leaves out its idle intervals still has every row on their grid.
        let least = intervals.iter().copied().fold(usual, f64::min);
        let on_grid = intervals.iter().all(|own| (own / least - (own / least).round()).abs() < 0.1);
        let shown = Seconds(least);
        note!(self, told && on_grid => "took the shortest interval, {shown}, for that of every row");
        note!(self, told && !on_grid => "the rows keep to no interval, so `gaps` applies only to empty cells");
        note!(self, !told && of_counts
            => "the rows come unevenly, and each count is spread up to the next row (`gaps = \"zero\"` if each is for {shown}, `holds = \"messages\"` if each row is one message)");
        if told && on_grid { (least, true) } else { (usual, false) }
    }
}
