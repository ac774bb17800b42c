//! A list of shapes in points, with y growing downwards.

use std::f64::consts::TAU;

use super::font::{Font, LEADING};
use crate::report::chart::{Colour, Marker, Style};

/// The radius of a marker.
pub const MARKER: f64 = 2.2;

pub type At = (f64, f64);

#[derive(Clone, Copy, Debug)]
pub struct Pen {
    pub colour: Colour,
    pub width: f64,
    pub dash: &'static [f64],
}

impl Pen {
    pub const AXIS: Self = Self::solid(Colour::INK, 0.5);
    pub const GRID: Self = Self::solid(Colour::GRID, 0.4);
    pub const GUIDE: Self = Self { colour: Colour::MUTED, width: 0.5, dash: &[2.0, 1.5] };

    pub const fn solid(colour: Colour, width: f64) -> Self {
        Self { colour, width, dash: &[] }
    }

    pub fn of(style: Style) -> Self {
        Self { colour: style.colour, width: 1.1, dash: style.dash }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Align {
    Left,
    Centre,
    Right,
    /// Centred, and read from bottom to top.
    Upright,
}

/// How text is set.
#[derive(Clone, Copy, Debug)]
pub struct TextStyle {
    pub align: Align,
    pub font: Font,
    pub colour: Colour,
}

impl TextStyle {
    pub const LEFT: Self = Self { align: Align::Left, font: Font::Regular, colour: Colour::INK };
    pub const CENTRE: Self = Self { align: Align::Centre, ..Self::LEFT };
    pub const RIGHT: Self = Self { align: Align::Right, ..Self::LEFT };
    pub const UPRIGHT: Self = Self { align: Align::Upright, ..Self::LEFT };

    pub fn bold(self) -> Self {
        Self { font: Font::Bold, ..self }
    }

    pub fn muted(self) -> Self {
        Self { colour: Colour::MUTED, ..self }
    }
}

#[derive(Clone, Debug)]
pub enum Primitive {
    Line(Vec<At>, Pen),
    /// With its opacity.
    Area(Vec<At>, Colour, f64),
    Disc(At, f64, Colour),
    /// The position is halfway up a capital letter.
    Text(At, String, TextStyle),
}

#[derive(Clone, Debug, Default)]
pub struct Canvas {
    pub width: f64,
    /// How far down it has been filled.
    pub height: f64,
    pub items: Vec<Primitive>,
    /// What the drawing had to leave out or move, to be said below it.
    pub notes: Vec<String>,
}

#[derive(Clone, Copy, Debug)]
pub struct Rect {
    pub left: f64,
    pub top: f64,
    pub width: f64,
    pub height: f64,
}

impl Rect {
    pub fn around((x, y): At, width: f64, height: f64) -> Self {
        Self { left: x - width / 2.0, top: y - height / 2.0, width, height }
    }

    /// The place at these shares of its width and height, from the bottom left.
    pub fn at(self, (x, y): At) -> At {
        (self.left + x * self.width, self.top + (1.0 - y) * self.height)
    }

    pub fn right(self) -> f64 {
        self.left + self.width
    }

    pub fn bottom(self) -> f64 {
        self.top + self.height
    }

    pub fn corners(self) -> Vec<At> {
        [(0.0, 0.0), (1.0, 0.0), (1.0, 1.0), (0.0, 1.0)].map(|corner| self.at(corner)).into()
    }
}

/// The place at `radius` from `centre`, `turn` of a full turn clockwise from the top.
pub fn polar(centre: At, radius: f64, turn: f64) -> At {
    (centre.0 + radius * libm::sin(TAU * turn), centre.1 - radius * libm::cos(TAU * turn))
}

impl Canvas {
    /// Kept free at every edge.
    pub const MARGIN: f64 = 1.0;

    pub fn new(width: f64) -> Self {
        Self { width, height: Self::MARGIN, ..Self::default() }
    }

    pub fn inner_width(&self) -> f64 {
        self.width - 2.0 * Self::MARGIN
    }

    pub fn line(&mut self, points: impl Into<Vec<At>>, pen: Pen) {
        self.items.push(Primitive::Line(points.into(), pen));
    }

    pub fn outline(&mut self, mut points: Vec<At>, pen: Pen) {
        // Going round to the second point closes the first corner too.
        points.extend_from_within(..points.len().min(2));
        self.line(points, pen);
    }

    pub fn fill(&mut self, points: Vec<At>, colour: Colour) {
        self.items.push(Primitive::Area(points, colour, 1.0));
    }

    pub fn text(&mut self, at: At, text: &str, kind: TextStyle) {
        self.items.push(Primitive::Text(at, text.into(), kind));
    }

    /// Lines of text, centred on `at` across their direction.
    pub fn block(&mut self, (x, y): At, lines: &[String], kind: TextStyle) {
        for (index, line) in lines.iter().enumerate() {
            let shift = (index as f64 - (lines.len() - 1) as f64 / 2.0) * LEADING;
            let at = if kind.align == Align::Upright { (x + shift, y) } else { (x, y + shift) };
            self.text(at, line, kind);
        }
    }

    /// Wrapped text below all that has been drawn.
    pub fn paragraph(&mut self, x: f64, width: f64, text: &str, kind: TextStyle) {
        self.append(x, &kind.font.wrap(text, width, 6), kind);
    }

    /// Lines of text below all that has been drawn.
    pub fn append(&mut self, x: f64, lines: &[String], kind: TextStyle) {
        let height = lines.len() as f64 * LEADING;
        self.block((x, self.height + height / 2.0), lines, kind);
        self.height += height;
    }

    /// Once, however many panels give it.
    pub fn note(&mut self, note: String) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    pub fn marker(&mut self, at: At, style: Style, radius: f64) {
        self.symbol(at, style.marker, radius, style.colour);
        if style.hollow {
            self.symbol(at, style.marker, radius * 0.58, Colour::WHITE);
        }
    }

    fn symbol(&mut self, at: At, marker: Marker, radius: f64, colour: Colour) {
        // Corners, the first one's turn, and reaches that give all about the same weight.
        let (corners, first, reach) = match marker {
            Marker::Circle => return self.items.push(Primitive::Disc(at, radius, colour)),
            Marker::Square => (4, 0.125, [1.25; 2]),
            Marker::Diamond => (4, 0.0, [1.3; 2]),
            Marker::Up => (3, 0.0, [1.4; 2]),
            Marker::Down => (3, 0.5, [1.4; 2]),
            Marker::Star => (10, 0.0, [1.5, 0.72]),
        };
        let corner = |i: usize| polar(at, radius * reach[i % 2], first + i as f64 / corners as f64);
        self.fill((0..corners).map(corner).collect(), colour);
    }
}
