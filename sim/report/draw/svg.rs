//! Draws a canvas with plotters, as SVG.

use std::io;

use plotters::prelude::{Color, DrawingBackend, IntoFont, RGBColor};
use plotters::style::text_anchor::{HPos, Pos, VPos};
use plotters::style::{FontStyle, FontTransform};
use plotters_backend::DrawingErrorKind;

use super::backend::{PrintBackend, units};
use super::canvas::{Align, At, Canvas, Primitive};
use super::font::{Font, SIZE};
use crate::report::chart::Colour;

/// From the middle of a capital letter down to the baseline.
const DROP: f64 = 0.35 * SIZE;

fn place((x, y): At) -> (i32, i32) {
    (units(x), units(y))
}

fn path(points: &[At]) -> Vec<(i32, i32)> {
    let mut path: Vec<_> = points.iter().copied().map(place).collect();
    path.dedup();
    path
}

fn rgb(Colour([red, green, blue]): Colour) -> RGBColor {
    RGBColor(red, green, blue)
}

fn draw(
    backend: &mut PrintBackend<'_>,
    item: &Primitive,
) -> Result<(), DrawingErrorKind<io::Error>> {
    match item {
        Primitive::Line(points, pen) => {
            backend.dash = pen.dash;
            backend.draw_path(path(points), &rgb(pen.colour).stroke_width(units(pen.width) as u32))
        }
        Primitive::Area(points, colour, opacity) => {
            backend.fill_polygon(path(points), &rgb(*colour).mix(*opacity))
        }
        Primitive::Disc(at, radius, colour) => {
            backend.draw_circle(place(*at), units(*radius) as u32, &rgb(*colour), true)
        }
        Primitive::Text((x, y), text, kind) => {
            let (anchor, turn, at) = match kind.align {
                Align::Left => (HPos::Left, FontTransform::None, (*x, y + DROP)),
                Align::Centre => (HPos::Center, FontTransform::None, (*x, y + DROP)),
                Align::Right => (HPos::Right, FontTransform::None, (*x, y + DROP)),
                Align::Upright => (HPos::Center, FontTransform::Rotate270, (x + DROP, *y)),
            };
            let weight = if kind.font == Font::Bold { FontStyle::Bold } else { FontStyle::Normal };
            let font = ("", SIZE).into_font().style(weight).transform(turn);
            let style = font.color(&rgb(kind.colour)).pos(Pos::new(anchor, VPos::Bottom));
            backend.draw_text(text, &style, place(at))
        }
    }
}

/// `label` names the picture for screen readers.
pub fn write(label: &str, canvas: &Canvas) -> String {
    let (mut svg, size) = (Vec::new(), (canvas.width, canvas.height));
    let mut backend = PrintBackend::new(&mut svg, size, label);
    let mut draw_all = || {
        backend.ensure_prepared()?;
        backend.draw_rect((0, 0), place(size), &rgb(Colour::WHITE), true)?;
        canvas.items.iter().try_for_each(|item| draw(&mut backend, item))?;
        backend.present()
    };
    // Writing to memory cannot fail.
    draw_all().ok().and_then(|()| String::from_utf8(svg).ok()).unwrap_or_default()
}
