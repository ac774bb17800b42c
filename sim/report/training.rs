//! The table and figures of a predictor's training.

use super::chart::{
    Axis, DataPoint, Figure, Guide, PAGE, Panel, Plot, Scale, Series, SeriesShape, Style, Unit,
};
use super::draw::FORMATS;
use super::tables::{Column, MISSING, Table};
use crate::study::csv;
use crate::study::training::{Accuracy, CurvePoint, Scores};

/// More points than this in a panel would only hide each other.
const MOST_POINTS: usize = 300;

/// The stems of the figures' files.
pub(crate) const NAMES: [&str; 3] =
    ["learning-curve-classifier", "learning-curve-regressor", "predicted-observed"];

/// One row for each number of chains and one for graphs, on the validation experiments.
pub(crate) fn table(accuracies: &[Accuracy]) -> Table {
    let count = |heading, value: fn(&Accuracy) -> usize| {
        Column::numeric(heading, accuracies.iter().map(|accuracy| value(accuracy).to_string()))
    };
    let score = |heading, text: fn(Scores) -> Option<String>| {
        let texts = accuracies.iter().map(|accuracy| text(accuracy.result.validation));
        Column::numeric(heading, texts.map(|text| text.unwrap_or(MISSING.into())))
    };
    let values = vec![
        count("trained on", |accuracy| accuracy.result.experiments),
        count("validated on", |accuracy| accuracy.validation_experiments),
        score("feasible", |s| Some(format!("{:.0}%", 100.0 * s.feasible_share?))),
        score("classifier accuracy", |s| Some(format!("{:.3}", s.classifier_accuracy?))),
        score("regressor R²", |s| Some(format!("{:.3}", s.regressor_r2?))),
        score("median error", |s| Some(format!("{:.1}%", 100.0 * s.regressor_median_error?))),
    ];
    let k = accuracies.iter().map(|accuracy| match accuracy.of_graphs {
        true => "graphs".into(),
        false => accuracy.chains.to_string(),
    });
    Table { labels: vec![Column::numeric("k", k)], values, ..Table::default() }
}

/// The numbers of [`table`], unrounded, for the chains or for graphs.
pub(crate) fn csv(accuracies: &[Accuracy], of_graphs: bool) -> String {
    let headings = "k experiments validation_experiments feasible_share classifier_accuracy \
        regressor_r2 regressor_median_error";
    let wanted = accuracies.iter().filter(|accuracy| accuracy.of_graphs == of_graphs);
    let rows = wanted.map(|Accuracy { chains, validation_experiments, result, .. }| {
        let Scores { feasible_share, classifier_accuracy, regressor_r2, regressor_median_error } =
            result.validation;
        let counts = [*chains, result.experiments, *validation_experiments].map(|n| n.to_string());
        let scores = [feasible_share, classifier_accuracy, regressor_r2, regressor_median_error];
        let scores = scores.map(|score| score.map(|score| score.to_string()).unwrap_or_default());
        csv::line(counts.into_iter().chain(scores))
    });
    std::iter::once(csv::line(headings.split_whitespace())).chain(rows).collect()
}

/// The learning curves, and predicted against observed, by path in a results folder.
pub(crate) fn figures(accuracies: &[Accuracy]) -> Result<Vec<(String, Vec<u8>)>, String> {
    let figures = [
        learning_curve(accuracies, NAMES[0], "Accuracy", |s| s.classifier_accuracy),
        learning_curve(accuracies, NAMES[1], "R²", |s| s.regressor_r2),
        predicted_against_observed(accuracies),
    ];
    let mut files = Vec::new();
    for figure in figures {
        let drawn = Figure { width: Some(PAGE), ..figure }.drawing().files(&FORMATS)?;
        files.extend(drawn.into_iter().map(|(name, bytes)| (format!("figures/{name}"), bytes)));
    }
    Ok(files)
}

fn panels(
    accuracies: &[Accuracy],
    series: impl Fn(&Accuracy) -> Vec<Series>,
) -> Vec<Panel<Series>> {
    let title = |each: &Accuracy| match each.of_graphs {
        true => "graphs".into(),
        false => format!("k = {}", each.chains),
    };
    accuracies.iter().map(|each| Panel::new(title(each), series(each))).collect()
}

fn learning_curve(
    accuracies: &[Accuracy],
    name: &str,
    measure: &str,
    score: fn(Scores) -> Option<f64>,
) -> Figure {
    let panels = panels(accuracies, |accuracy| {
        let line = |label, style, scores: fn(&CurvePoint) -> Scores| {
            let steps = accuracy.curve.iter().chain([&accuracy.result]);
            let points = steps.map(|step| DataPoint {
                x: step.experiments as f64,
                y: score(scores(step)),
                interval: None,
            });
            Series::new(label, Style::nth(style), SeriesShape::Line, points.collect())
        };
        vec![line("validation", 0, |s| s.validation), line("training", 1, |s| s.training)]
    });
    let y = Axis {
        column: measure.to_lowercase().replace('²', "2"),
        ..Axis::new(measure, Unit::Plain)
    };
    Figure::new(
        name,
        Axis::new("Training experiments", Unit::Count).scaled(Scale::Log),
        y.scaled(Scale::Fitted),
        Plot::Lines { panels, guides: Vec::new() },
    )
}

fn predicted_against_observed(accuracies: &[Accuracy]) -> Figure {
    let panels = panels(accuracies, |accuracy| {
        let pairs = accuracy.predictions.iter().take(MOST_POINTS);
        let points = pairs.map(|[observed, predicted]| DataPoint::new(observed.0, predicted.0));
        vec![Series::new("validation", Style::nth(0), SeriesShape::Scatter, points.collect())]
    });
    Figure::new(
        NAMES[2],
        Axis::new("Observed p90", Unit::Seconds).scaled(Scale::Linear),
        Axis::new("Predicted p90", Unit::Seconds).scaled(Scale::Linear),
        Plot::Lines { panels, guides: vec![Guide::Diagonal] },
    )
}
