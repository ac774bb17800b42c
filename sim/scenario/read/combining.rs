//! An operator's `aggregate` or `join`.

use super::fields::Fields;
use crate::input::Diagnostic;
use crate::input::limits::MAX_OVERLAP;
use crate::model::{Aggregate, Combining, Join, Operator, Partition, Seconds};
use crate::scenario::tree::{Value, at_most};

/// `operator` has its other keys, and so many `inputs` as written.
pub fn read(
    fields: &Fields<'_>,
    operator: &Operator,
    inputs: usize,
) -> Result<Option<Combining>, Diagnostic> {
    let Some(layer) = fields.layer_with(&["aggregate", "join"]) else { return Ok(None) };
    match (layer.get("aggregate"), layer.get("join")) {
        (Some(_), Some(join)) => Err(join
            .key_error("an operator has `aggregate` or `join`, not both")
            .help("make them two operators, one after the other")),
        (Some(table), None) => aggregate(fields, table).map(|a| Some(Combining::Aggregate(a))),
        (None, Some(value)) => {
            join(fields, value, operator, inputs).map(|join| Some(Combining::Join(join)))
        }
        (None, None) => Ok(None),
    }
}

fn aggregate(fields: &Fields<'_>, table: &Value) -> Result<Aggregate, Diagnostic> {
    let length = table.need("over", "\"10 s\", or a count of messages")?;
    let is_time = |value: &Value| value.first_scalar().dimension().is_some();
    let over = fields.draw("aggregate", length).unwrap_or(1.0);
    let step = table.get("every");
    if let Some(step) = step.filter(|step| is_time(step) != is_time(length)) {
        let [kind, other] = if is_time(length) { ["time", "count"] } else { ["count", "time"] };
        return Err(step
            .error(format!("`over` is a {kind}, but `every` is a {other}"))
            .help("make both times, such as \"10 s\", or both counts of messages"));
    }
    let every = step.and_then(|step| fields.draw("aggregate.every", step)).unwrap_or(over);
    let overlap = crate::input::quantity::tidy(over / every).ceil();
    at_most(overlap, MAX_OVERLAP, "windows open at once, `over` divided by `every`,", table)
        .map_err(|error| error.help("raise `every`, or lower `over`"))?;
    Ok(match is_time(length) {
        true => Aggregate::Time { over: Seconds(over), every: Seconds(every) },
        false => Aggregate::Count { over: over as u32, every: every as u32 },
    })
}

fn join(
    fields: &Fields<'_>,
    value: &Value,
    operator: &Operator,
    inputs: usize,
) -> Result<Join, Diagnostic> {
    let name = fields.name();
    if inputs < 2 {
        return Err(value
            .key_error(format!("`{name}` is a join, but has only one input"))
            .help("add a second stream into it; `aggregate` combines the messages of one"));
    }
    if operator.most_replicas() > 1 && operator.partition != Partition::Key {
        return Err(fields
            .get("partition")
            .or(fields.get("max_replicas"))
            .or(fields.get("replicas"))
            .unwrap_or(value)
            .error(format!(
                "the parts of a result would go to different replicas of the join `{name}`"
            ))
            .help("give it partition = \"key\", and its sources `keys`"));
    }
    if value.table().is_none() {
        return Ok(Join::All);
    }
    let within = fields.draw("join", value.need("within", "\"100 ms\"")?);
    Ok(within.map_or(Join::All, |span| Join::Within(Seconds(span))))
}
