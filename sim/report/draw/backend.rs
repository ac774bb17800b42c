//! A plotters backend for SVG in print: with a size in points, dashes, round joins and one font.

use std::io;

use plotters_backend::text_anchor::HPos;
use plotters_backend::{
    BackendColor, BackendCoord, BackendStyle, BackendTextStyle, DrawingBackend, DrawingErrorKind,
    FontStyle, FontTransform,
};
use quick_xml::Writer;
use quick_xml::events::{BytesEnd, BytesStart, BytesText, Event};

use super::font::{FAMILIES, SIZE};

/// Plotters' coordinates are whole numbers, so each is this part of a point.
const UNITS_PER_POINT: f64 = 20.0;

type Stroked = Result<(), DrawingErrorKind<io::Error>>;
/// A name and a value. One without a value is left to its default.
type SvgAttribute = (&'static str, Option<String>);

pub fn units(points: f64) -> i32 {
    (points * UNITS_PER_POINT).round() as i32
}

/// Text stands on its baseline, in the font of [`FAMILIES`] and [`SIZE`].
pub struct PrintBackend<'a> {
    xml: Writer<&'a mut Vec<u8>>,
    /// In points.
    size: (f64, f64),
    /// For screen readers.
    label: &'a str,
    /// The lengths of dashes and gaps in points, for the lines that follow.
    pub dash: &'static [f64],
}

fn set(name: &'static str, value: impl ToString) -> SvgAttribute {
    (name, Some(value.to_string()))
}

fn paint(name: &'static str, opacity: &'static str, colour: BackendColor) -> [SvgAttribute; 2] {
    let (red, green, blue) = colour.rgb;
    // Plain `opacity` would cost a transparency group in the PDF.
    let alpha = (colour.alpha < 1.0).then(|| colour.alpha.to_string());
    [set(name, format_args!("#{red:02X}{green:02X}{blue:02X}")), (opacity, alpha)]
}

fn fill(colour: BackendColor) -> [SvgAttribute; 2] {
    paint("fill", "fill-opacity", colour)
}

fn points(path: impl IntoIterator<Item = BackendCoord>) -> SvgAttribute {
    set("points", Vec::from_iter(path.into_iter().map(|(x, y)| format!("{x},{y}"))).join(" "))
}

fn tag(name: &str, attributes: impl IntoIterator<Item = SvgAttribute>) -> BytesStart<'_> {
    let mut tag = BytesStart::new(name);
    for (name, value) in attributes {
        tag.extend_attributes(value.as_deref().map(|value| (name, value)));
    }
    tag
}

/// XML has no way to write most control characters.
fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}'), " ")
}

impl<'a> PrintBackend<'a> {
    pub fn new(out: &'a mut Vec<u8>, size: (f64, f64), label: &'a str) -> Self {
        Self { xml: Writer::new(out), size, label, dash: &[] }
    }

    /// Writes one line of the file.
    fn write<const N: usize>(&mut self, events: [Event<'_>; N]) -> Stroked {
        let mut events = events.into_iter().chain([Event::Text(BytesText::from_escaped("\n"))]);
        events
            .try_for_each(|event| self.xml.write_event(event))
            .map_err(DrawingErrorKind::DrawingError)
    }

    fn shape(
        &mut self,
        name: &str,
        place: impl IntoIterator<Item = SvgAttribute>,
        style: &impl BackendStyle,
        filled: bool,
    ) -> Stroked {
        let mut attributes = Vec::from_iter(place);
        if filled {
            attributes.extend(fill(style.color()));
        } else {
            let dash = Vec::from_iter(self.dash.iter().map(|&length| units(length).to_string()));
            attributes.extend(paint("stroke", "stroke-opacity", style.color()));
            attributes.push(set("stroke-width", style.stroke_width()));
            attributes.push(("stroke-dasharray", (!dash.is_empty()).then(|| dash.join(" "))));
        }
        self.write([Event::Empty(tag(name, attributes))])
    }
}

impl DrawingBackend for PrintBackend<'_> {
    type ErrorType = io::Error;

    fn get_size(&self) -> (u32, u32) {
        (units(self.size.0) as u32, units(self.size.1) as u32)
    }

    fn ensure_prepared(&mut self) -> Stroked {
        if !self.xml.get_ref().is_empty() {
            return Ok(());
        }
        let (across, down) = self.get_size();
        let root = [
            set("xmlns", "http://www.w3.org/2000/svg"),
            set("width", format_args!("{}pt", self.size.0)),
            set("height", format_args!("{}pt", self.size.1)),
            set("viewBox", format_args!("0 0 {across} {down}")),
            set("role", "img"),
            set("aria-label", printable(self.label)),
            set("font-family", FAMILIES),
            set("font-size", units(SIZE)),
            set("fill", "none"),
            set("stroke-linejoin", "round"),
        ];
        self.write([Event::Start(tag("svg", root))])
    }

    /// Ends the file.
    fn present(&mut self) -> Stroked {
        self.write([Event::End(BytesEnd::new("svg"))])
    }

    fn draw_pixel(&mut self, (x, y): BackendCoord, colour: BackendColor) -> Stroked {
        self.draw_rect((x, y), (x + 1, y + 1), &colour, true)
    }

    fn draw_rect<S: BackendStyle>(
        &mut self,
        (left, top): BackendCoord,
        (right, bottom): BackendCoord,
        style: &S,
        filled: bool,
    ) -> Stroked {
        let place = [
            set("x", left),
            set("y", top),
            set("width", right - left),
            set("height", bottom - top),
        ];
        self.shape("rect", place, style, filled)
    }

    fn draw_path<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        path: I,
        style: &S,
    ) -> Stroked {
        self.shape("polyline", [points(path)], style, false)
    }

    fn fill_polygon<S: BackendStyle, I: IntoIterator<Item = BackendCoord>>(
        &mut self,
        corners: I,
        style: &S,
    ) -> Stroked {
        self.shape("polygon", [points(corners)], style, true)
    }

    fn draw_circle<S: BackendStyle>(
        &mut self,
        (x, y): BackendCoord,
        radius: u32,
        style: &S,
        filled: bool,
    ) -> Stroked {
        self.shape("circle", [set("cx", x), set("cy", y), set("r", radius)], style, filled)
    }

    fn draw_text<S: BackendTextStyle>(
        &mut self,
        text: &str,
        style: &S,
        (x, y): BackendCoord,
    ) -> Stroked {
        let anchor = match style.anchor().h_pos {
            HPos::Left => None,
            HPos::Center => Some("middle".into()),
            HPos::Right => Some("end".into()),
        };
        let degrees = match style.transform() {
            FontTransform::None => None,
            FontTransform::Rotate90 => Some(90),
            FontTransform::Rotate180 => Some(180),
            FontTransform::Rotate270 => Some(270),
        };
        let attributes = [
            set("x", x),
            set("y", y),
            ("text-anchor", anchor),
            ("font-weight", matches!(style.style(), FontStyle::Bold).then(|| "bold".into())),
            ("transform", degrees.map(|degrees| format!("rotate({degrees}, {x}, {y})"))),
        ];
        self.write([
            Event::Start(tag("text", attributes.into_iter().chain(fill(style.color())))),
            Event::Text(BytesText::new(&printable(text))),
            Event::End(BytesEnd::new("text")),
        ])
    }
}
