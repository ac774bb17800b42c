//! Scattered markers. One that others would hide is drawn larger, since moving it would be a lie.

use super::MARKER;
use super::canvas::{At, Canvas};
use crate::report::chart::{Colour, Style};

/// A series with more points than this gets small markers.
const FEW: usize = 40;
/// The share of its radius that a marker grows by for each series on top of it, and in all.
const GROWTH: f64 = 0.75;
const MOST_GROWTH: f64 = 2.0;
/// From its centre to the tip of the largest marker.
pub const REACH: f64 = 1.5 * MARKER * (1.0 + MOST_GROWTH);

/// Later series lie on top.
pub fn draw(canvas: &mut Canvas, clouds: &[(Style, Vec<At>)]) {
    // In a dense cloud, larger markers would only hide more.
    let sparse = clouds.iter().all(|(_, places)| places.len() <= FEW);
    for (index, (style, places)) in clouds.iter().enumerate() {
        let radius = if places.len() > FEW { 0.55 * MARKER } else { MARKER };
        for &at in places {
            let near =
                |other: &At| sparse && libm::hypot(other.0 - at.0, other.1 - at.1) < 0.6 * radius;
            let covering = |clouds: &[(Style, Vec<At>)]| {
                clouds.iter().filter(|(_, places)| places.iter().any(near)).count() as f64
            };
            let (above, below) = (covering(&clouds[index + 1..]), covering(&clouds[..index]));
            let step = GROWTH.min(MOST_GROWTH / (above + below).max(1.0));
            let size = radius * (1.0 + above * step);
            if below > 0.0 {
                // A white rim parts it from a similar colour beneath.
                let rim = Style { colour: Colour::WHITE, ..*style };
                canvas.marker(at, rim, size + 0.3 * step * radius);
            }
            canvas.marker(at, *style, size);
            if above > 0.0 {
                canvas.note("Markers beneath others are drawn larger.".into());
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::canvas::Primitive;
    use super::*;

    #[test]
    fn markers_at_one_place_shrink_towards_the_top() {
        let mut canvas = Canvas::new(100.0);
        draw(&mut canvas, &[5.0, 5.0, 5.0, 50.0].map(|x| (Style::nth(0), vec![(x, 5.0)])));
        let radii = canvas.items.iter().filter_map(|item| match item {
            Primitive::Disc(_, radius, colour) if *colour != Colour::WHITE => Some(*radius),
            _ => None,
        });
        assert_eq!(Vec::from_iter(radii), [2.5, 1.75, 1.0, 1.0].map(|size| size * MARKER));
        assert_eq!(canvas.notes.len(), 1);
    }
}
