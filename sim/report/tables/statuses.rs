//! What a table says of the runs that have no numbers.

use indexmap::IndexMap;

use super::table::Column;
use crate::model::wording::count;

/// The most reasons below a table.
const MAX_REASONS: usize = 12;

/// How the runs of one row ended.
pub struct StatusCounts<'a> {
    /// The placer, and its planner if it has one.
    pub subject: String,
    /// The sweep point in words; empty without a sweep.
    pub point: String,
    pub runs: usize,
    pub infeasible: usize,
    pub failed: usize,
    /// Of a failed run, or else of an infeasible one.
    pub reason: Option<&'a str>,
}

/// The counts that stand beside every mean. A column of zeros is left out.
pub fn columns(rows: &[StatusCounts<'_>]) -> Vec<Column> {
    let column = |heading, count: fn(&StatusCounts<'_>) -> usize| {
        let cells = rows.iter().map(|row| format!("{}/{}", count(row), row.runs));
        rows.iter().any(|row| count(row) > 0).then(|| Column::numeric(heading, cells))
    };
    let columns = [column("infeasible", |row| row.infeasible), column("failed", |row| row.failed)];
    columns.into_iter().flatten().collect()
}

/// A sentence for each subject with such runs: its count over all rows, and the first reason.
pub fn reasons<'a>(rows: impl Iterator<Item = StatusCounts<'a>>, noun: &str) -> Vec<String> {
    let mut subjects: IndexMap<String, StatusCounts<'_>> = IndexMap::new();
    for row in rows {
        let Some(sum) = subjects.get_mut(&row.subject) else {
            subjects.insert(row.subject.clone(), row);
            continue;
        };
        if sum.reason.is_none() || (sum.failed == 0 && row.failed > 0) {
            (sum.reason, sum.point) = (row.reason, row.point);
        }
        sum.runs += row.runs;
        sum.infeasible += row.infeasible;
        sum.failed += row.failed;
    }
    let sentence = |StatusCounts { subject, point, runs, infeasible, failed, reason }| {
        let counts = match (infeasible, failed) {
            (_, 0) => format!("infeasible in {infeasible}"),
            (0, _) => format!("failed in {failed}"),
            _ => format!("infeasible in {infeasible} and failed in {failed}"),
        };
        let at = if point.is_empty() { point } else { format!(", as at {point}") };
        Some(format!("{subject}: {counts} of {}{at}: {}", count(runs, noun), reason?))
    };
    let mut sentences: Vec<_> = subjects.into_values().filter_map(sentence).collect();
    if sentences.len() > MAX_REASONS {
        let more = sentences.drain(MAX_REASONS..).count();
        sentences.push(format!(
            "And {more} more with infeasible or failed {noun}s; --json has every reason."
        ));
    }
    sentences
}
