//! When sources arrive and leave.

use super::fields::Fields;
use crate::input::Diagnostic;
use crate::model::{Application, Recovery, Seconds, Seed, Tenancy, VertexId};
use crate::scenario::tree::Value;

/// `table` is the application's.
pub fn read(
    table: &Value,
    (app, recovery): (&Application, Recovery),
    draws: Seed,
) -> Result<Vec<Tenancy>, Diagnostic> {
    let defaults = table.get("defaults").and_then(|defaults| defaults.get("source"));
    let mut tenancies = Vec::new();
    for source in app.sources() {
        let own = table.get("sources").and_then(|sources| sources.get(app.name(source)));
        let fields = Fields::new("source", app.name(source), table, draws).from([own, defaults]);
        if let Some((tenancy, place)) = tenancy(source, &fields)? {
            if tenancies.is_empty() {
                refuse_protection(place, app, recovery)?;
            }
            tenancies.push(tenancy);
        }
    }
    Ok(tenancies)
}

/// With the value that makes it one; `None` for a source that is always there.
fn tenancy<'a>(
    source: VertexId,
    fields: &Fields<'a>,
) -> Result<Option<(Tenancy, &'a Value)>, Diagnostic> {
    let from = Seconds(fields.number("from").unwrap_or(0.0));
    let end = fields.layer_with(&["until", "for"]);
    let (until, place) = match end.map(|layer| (layer.get("until"), layer.get("for"))) {
        Some((Some(_), Some(span))) => {
            let error = span.key_error("a source has `until` or `for`, not both");
            return Err(error.help("remove one"));
        }
        Some((Some(until), _)) => (fields.draw("until", until), Some(until)),
        Some((_, Some(span))) => (fields.draw("for", span).map(|span| from.0 + span), Some(span)),
        _ => (None, fields.get("from")),
    };
    let Some(place) = place else { return Ok(None) };
    let tenancy = Tenancy { source, from, until: Seconds(until.unwrap_or(f64::INFINITY)) };
    let is_drawn = [Some(place), fields.get("from")].iter().flatten().any(|v| v.table().is_some());
    if !(tenancy.is_ever_live() || is_drawn) {
        let (name, until) = (fields.name(), tenancy.until);
        return Err(place
            .error(format!("`{name}` leaves at {until}, and arrives only at {from}"))
            .help("`until` is a time in the run; to say how long it stays, write `for`"));
    }
    Ok((until.is_some() || from.0 > 0.0).then_some((tenancy, place)))
}

/// A checkpoint waits for every input, and a standby for every message of its operator.
fn refuse_protection(
    place: &Value,
    app: &Application,
    recovery: Recovery,
) -> Result<(), Diagnostic> {
    let has_standby = app.operators().iter().any(|&vertex| app.logical().is_standby(vertex));
    let (what, remedy) = match recovery.checkpoints {
        Some(_) => ("checkpoints", "set `recovery.checkpoints = false`"),
        None if has_standby => ("standbys", "remove `standby`"),
        None => return Ok(()),
    };
    Err(place
        .key_error(format!("sources that arrive or leave cannot be simulated with {what}"))
        .help(format!(
            "{remedy}, or stop the source with an event that sets its `rate` to \"0/s\""
        )))
}
