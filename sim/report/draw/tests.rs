//! Whatever a figure holds, nothing leaves the page and no text touches other text.

use rand::RngExt;

use super::canvas::{Align, Primitive, Rect};
use super::font::SIZE;
use crate::model::{Random, Seed};
use crate::report::chart::*;

/// What is wrong with the figure's layout, if anything.
fn flaw(figure: &Figure) -> Option<String> {
    let canvas = figure.canvas();
    let mut texts: Vec<(Rect, &str)> = Vec::new();
    for item in &canvas.items {
        let places = match item {
            Primitive::Line(points, _) | Primitive::Area(points, ..) => points.clone(),
            Primitive::Disc(at, radius, _) => {
                Rect::around(*at, 2.0 * radius, 2.0 * radius).corners()
            }
            Primitive::Text((x, y), text, kind) => {
                let width = kind.font.width(text);
                let own = match kind.align {
                    Align::Left => Rect::around((x + width / 2.0, *y), width, SIZE),
                    Align::Centre => Rect::around((*x, *y), width, SIZE),
                    Align::Right => Rect::around((x - width / 2.0, *y), width, SIZE),
                    Align::Upright => Rect::around((*x, *y), SIZE, width),
                };
                let touches = |(other, _): &&(Rect, &str)| {
                    own.left < other.right()
                        && other.left < own.right()
                        && own.top < other.bottom()
                        && other.top < own.bottom()
                };
                if let Some((_, other)) = texts.iter().find(touches) {
                    return Some(format!("`{text}` touches `{other}`"));
                }
                texts.push((own, text));
                own.corners()
            }
        };
        if !places
            .iter()
            .all(|(x, y)| (0.0..=canvas.width).contains(x) && (0.0..=canvas.height).contains(y))
        {
            return Some(format!(
                "{item:?} leaves the page of {} × {}",
                canvas.width, canvas.height
            ));
        }
    }
    None
}

struct Dice(Random);

impl Dice {
    fn below(&mut self, count: usize) -> usize {
        self.0.random_range(0..count)
    }

    fn pick<T: Clone>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())].clone()
    }

    fn several<T>(
        &mut self,
        counts: &[usize],
        mut make: impl FnMut(&mut Self, usize) -> T,
    ) -> Vec<T> {
        (0..self.pick(counts)).map(|index| make(self, index)).collect()
    }

    fn name(&mut self) -> String {
        let words = self.several(&[1, 1, 2, 9], |dice, _| {
            dice.pick(&["lb", "rtr+rp", "WWWWWWWWWW", "<é&>", "東京", "a_b-c"])
        });
        words.join(self.pick(&[" ", ""])) + &self.below(100).to_string()
    }

    /// Zero, equal values, and ranges from narrow to many decades.
    fn value(&mut self, (unit, decades): (f64, f64)) -> f64 {
        unit * libm::exp10(decades * self.0.random::<f64>())
            * self.pick(&[1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 0.0])
    }

    fn magnitude(&mut self) -> (f64, f64) {
        (self.pick(&[0.0, 1e-7, 3e-3, 1.0, 7e4, 1e11]), self.pick(&[0.0, 1e-4, 0.5, 2.0, 7.0]))
    }

    fn axis(&mut self, (unit, _): (f64, f64)) -> Axis {
        let name = self.name();
        let axis = Axis::new(
            &name,
            self.pick(&[Unit::Plain, Unit::Seconds, Unit::BytesPerSecond, Unit::Count]),
        );
        let range = self.pick(&[None, None, Some([unit, 3.0 * unit]), Some([0.0, 1.0])]);
        Axis {
            range,
            ..axis.scaled(self.pick(&[Scale::Auto, Scale::Linear, Scale::Fitted, Scale::Log]))
        }
    }

    fn panels<T>(
        &mut self,
        counts: &[usize],
        mut make: impl FnMut(&mut Self, usize) -> T,
    ) -> Vec<Panel<T>> {
        self.several(&[1, 1, 2, 5], |dice, _| {
            Panel::new(dice.name(), dice.several(counts, &mut make))
        })
    }

    fn figure(&mut self, kind: usize) -> Figure {
        let (x, y) = (self.magnitude(), self.magnitude());
        let plot = match kind {
            0 => Plot::Lines {
                panels: self.panels(&[0, 1, 5, 12], |dice, index| {
                    let points = dice.several(&[0, 1, 4, 30], |dice, _| {
                        let (value, gap) = (dice.value(y), dice.below(9) == 0);
                        DataPoint {
                            x: dice.value(x),
                            y: (!gap).then_some(value),
                            interval: Some([-value, 3.0 * value]),
                        }
                    });
                    Series::new(
                        dice.name(),
                        Style::nth(index),
                        dice.pick(&[SeriesShape::Line, SeriesShape::Steps, SeriesShape::Scatter]),
                        points,
                    )
                }),
                guides: self.several(&[0, 1, 8], |dice, _| match dice.below(5) {
                    0 => Guide::Diagonal,
                    _ => Guide::Event { x: dice.value(x), label: dice.name() },
                }),
            },
            1 => Plot::Bars(self.panels(&[1, 5, 12], |dice, _| Bar {
                label: dice.name(),
                parts: dice.several(&[0, 1, 4], |dice, _| BarPart {
                    label: dice.name(),
                    colour: Colour::INK,
                    value: dice.value(x),
                }),
                interval: Some([-dice.value(x), dice.value(x)]),
                note: Some(dice.name()).filter(|_| dice.below(3) == 0),
            })),
            2 => Plot::Heat {
                value: self.axis(y),
                panels: self.panels(&[1, 9, 60], |dice, index| HeatCell {
                    x: (index / 3) as f64 * (x.0 + 1e-9),
                    y: (index % 3) as f64,
                    value: Some(dice.value(y)).filter(|_| dice.below(9) > 0),
                }),
            },
            3 => Plot::Radar {
                spokes: self.several(&[4], |dice, _| dice.axis(x)),
                profiles: self.several(&[1, 12], |dice, index| Profile {
                    label: dice.name(),
                    style: Style::nth(index),
                    values: dice.several(&[0, 4, 4], |dice, _| dice.value(x)),
                }),
            },
            _ => {
                let vertices = self.several(&[2, 6, 25, 300], |dice, _| {
                    let node = dice.name();
                    DiagramVertex {
                        name: dice.name(),
                        is_operator: node.len() % 2 == 0,
                        site: node.chars().take(2).collect(),
                        node,
                        colour: Colour::INK,
                    }
                });
                let edges =
                    (1..vertices.len()).chain(1..vertices.len() / 2).map(|to| (self.below(to), to));
                Plot::Graph(Diagram { edges: edges.collect(), vertices, grouping: None })
            }
        };
        Figure {
            title: Some(self.name()).filter(|_| self.below(3) == 0),
            width: self.pick(&[None, Some(COLUMN), Some(PAGE), Some(160.0)]),
            height: self.pick(&[None, None, Some(60.0), Some(400.0)]),
            row: self.pick(&[None, Some(2), Some(5)]),
            notes: self.several(&[0, 2], |dice, _| dice.name()),
            ..Figure::new("random", self.axis(x), self.axis(y), plot)
        }
    }
}

#[test]
fn random_figures_are_laid_out_cleanly() {
    let flaws = (0..600).filter_map(|seed| {
        let figure = Dice(Seed::new(seed).random()).figure(seed as usize % 5);
        Some(format!("seed {seed}: {}", flaw(&figure)?))
    });
    let flaws: Vec<_> = flaws.collect();
    assert!(flaws.is_empty(), "{}", flaws.join("\n"));
}

#[test]
fn a_given_size_is_kept_to_the_point() {
    let line = Series::new(
        "a",
        Style::nth(0),
        SeriesShape::Line,
        vec![DataPoint::new(0.0, 1.0), DataPoint::new(1.0, 2.0)],
    );
    let plot = Plot::Lines { panels: Panel::only(vec![line]), guides: Vec::new() };
    let figure =
        Figure::new("sized", Axis::new("x", Unit::Plain), Axis::new("y", Unit::Plain), plot);
    let svg = Figure { width: Some(200.0), height: Some(130.0), ..figure }.drawing().svg;
    // 160 of 4000 units across 200 pt is text of 8 pt.
    assert!(svg.contains(r#"width="200pt" height="130pt" viewBox="0 0 4000 2600""#));
    assert!(svg.contains(r#"font-size="160""#) && svg.matches("font-size").count() == 1);
}

/// All the text of a figure, with its lines joined.
fn words(figure: &Figure) -> String {
    let texts = figure.canvas().items.into_iter().filter_map(|item| match item {
        Primitive::Text(_, text, _) => Some(text),
        _ => None,
    });
    texts.collect()
}

#[test]
fn long_names_stay_whole_while_there_is_room() {
    let names =
        ["north", "south", "east"].map(|side| format!("vehicle-detection-{side}-preprocessor"));
    let vertex = |name| DiagramVertex {
        name,
        is_operator: true,
        node: "n".into(),
        site: "s".into(),
        colour: Colour::INK,
    };
    let graph = Diagram {
        vertices: names.clone().map(vertex).into(),
        edges: vec![(0, 1), (1, 2)],
        grouping: None,
    };
    let line = Series::new("a", Style::nth(0), SeriesShape::Line, vec![DataPoint::new(9.0, 1.0)]);
    let events = names.clone().map(|label| Guide::Event { x: 5.0, label });
    let lines = Plot::Lines { panels: Panel::only(vec![line]), guides: events.into() };
    for plot in [Plot::Graph(graph), lines] {
        let words =
            words(&Figure { width: Some(COLUMN), ..Figure::along("", Axis::default(), plot) });
        assert!(names.iter().all(|name| words.contains(name)), "{words}");
    }
}

#[test]
fn a_bar_beyond_the_axis_is_broken() {
    let broken = |value| {
        let parts = vec![BarPart { label: String::new(), colour: Colour::INK, value }];
        let plot = Plot::Bars(Panel::only(vec![Bar { parts, ..Bar::default() }]));
        words(&Figure::along("", Axis::default().between(0.0, 2.0), plot)).contains("Broken bars")
    };
    assert!(broken(3.0) && !broken(2.0));
}
