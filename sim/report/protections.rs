//! A sweep that only turns checkpoints and standbys on and off. Its points are rivals, as placers
//! are, so they get names and share their figures.

use std::borrow::Cow;

use indexmap::IndexSet;

use crate::model::wording::listed;
use crate::study::{Name, PointRecord, Results};

/// The key of the checkpoints' interval.
pub const INTERVAL: &str = "recovery.checkpoint_every";

/// More lines than this cannot be told apart in one panel.
const MOST_SERIES: usize = 8;

/// The name of each point, if it is such a sweep: `no protection`, `checkpoints`, `standby`.
pub fn names(results: &Results) -> Option<Vec<String>> {
    if !(2..=MOST_SERIES).contains(&results.points.len()) {
        return None;
    }
    let standbys = results.params.iter().filter(|own| own.key.ends_with(".standby")).count();
    let word = |key: &str| match key.rsplit_once('.')? {
        ("recovery", "checkpoints") => Some("checkpoints".to_string()),
        (_, "standby") if standbys == 1 => Some("standby".into()),
        (owner, "standby") => Some(format!("standby of {}", owner.rsplit('.').next()?)),
        _ => None,
    };
    let name = |point: &PointRecord| {
        let mut on = Vec::new();
        for (key, value) in point.params.iter() {
            let word = word(key)?;
            on.extend(value.as_bool()?.then_some(word));
        }
        Some(if on.is_empty() { "no protection".into() } else { listed(&on, MOST_SERIES) })
    };
    let names: IndexSet<String> = results.points.iter().map(name).collect::<Option<_>>()?;
    (names.len() == results.points.len()).then(|| names.into_iter().collect())
}

fn rival(results: &Results, protection: &str, placer: &Name) -> Name {
    match results.placers.len() {
        1 => Name::from(protection),
        _ => Name::from(&*format!("{}, {protection}", results.shown(placer))),
    }
}

/// The placers that [`side_by_side`] will have, once the runs of this outline are there.
pub fn expected_placers(outline: &Results) -> Vec<Name> {
    let summaries = outline.points.len() * outline.placers.len() * outline.planners.len();
    let Some(names) = names(outline).filter(|_| summaries <= MOST_SERIES) else {
        return outline.placers.clone();
    };
    let pairs = names.iter().flat_map(|name| outline.placers.iter().map(move |own| (name, own)));
    pairs.map(|(name, placer)| rival(outline, name, placer)).collect()
}

/// For figures: such a sweep as one point, at which each protection is a placer. The runs
/// are shared and keep their own point and placer, so figures reach them through the summaries.
pub fn side_by_side(results: &Results) -> Cow<'_, Results> {
    let names = names(results).filter(|_| results.summary.len() <= MOST_SERIES);
    let Some(names) = names else { return Cow::Borrowed(results) };
    let mut merged = results.clone();
    for summary in &mut merged.summary {
        (summary.placer, summary.point) =
            (rival(results, &names[summary.point], &summary.placer), 0);
    }
    let placers = IndexSet::<_>::from_iter(merged.summary.iter().map(|own| own.placer.clone()));
    merged.placers = placers.into_iter().collect();
    merged.params.clear();
    merged.points.truncate(1);
    Cow::Owned(merged)
}
