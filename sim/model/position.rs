//! Places on the ground, and the plane in which distances are measured.

use std::ops::{Add, Mul, Sub};

/// The mean radius of the Earth, in metres.
const EARTH: f64 = 6_371_008.8;

/// Metres east and north.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Position {
    pub x: f64,
    pub y: f64,
}

impl Position {
    pub fn dot(self, other: Self) -> f64 {
        self.x * other.x + self.y * other.y
    }

    /// From the origin.
    pub fn length(self) -> f64 {
        self.dot(self).sqrt()
    }

    /// The south-west and the north-east corner of the box around some places.
    pub fn bounds(places: impl Iterator<Item = Self>) -> Option<[Self; 2]> {
        places.map(|place| [place; 2]).reduce(|[low, high], [Self { x, y }, _]| {
            [Self { x: low.x.min(x), y: low.y.min(y) }, Self { x: high.x.max(x), y: high.y.max(y) }]
        })
    }
}

impl Add for Position {
    type Output = Self;
    fn add(self, other: Self) -> Self {
        Self { x: self.x + other.x, y: self.y + other.y }
    }
}

impl Sub for Position {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self { x: self.x - other.x, y: self.y - other.y }
    }
}

impl Mul<f64> for Position {
    type Output = Self;
    fn mul(self, factor: f64) -> Self {
        Self { x: self.x * factor, y: self.y * factor }
    }
}

/// Degrees north and east.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct LatLon {
    pub lat: f64,
    pub lon: f64,
}

/// A place as a user gives it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Coordinates {
    Plane(Position),
    Globe(LatLon),
}

impl LatLon {
    /// The mean of some places, also across the date line.
    pub fn centre(places: impl Iterator<Item = Self>) -> Self {
        let [x, y, z] = places.fold([0.0; 3], |[x, y, z], place| {
            let [(sin_lat, cos_lat), (sin_lon, cos_lon)] = [place.lat, place.lon].map(sin_cos);
            [x + cos_lat * cos_lon, y + cos_lat * sin_lon, z + sin_lat]
        });
        let (lat, lon) = (libm::atan2(z, libm::hypot(x, y)), libm::atan2(y, x));
        Self { lat: lat.to_degrees(), lon: lon.to_degrees() }
    }

    /// By the azimuthal equidistant projection, which keeps distances and bearings from `origin`.
    /// Within 500 km of that, other distances are right to 0.1%.
    pub fn seen_from(self, origin: Self) -> Position {
        let [(sin_own, cos_own), (sin_origin, cos_origin), (sin_apart, cos_apart)] =
            [self.lat, origin.lat, self.lon - origin.lon].map(sin_cos);
        let bearing = Position {
            x: cos_own * sin_apart,
            y: cos_origin * sin_own - sin_origin * cos_own * cos_apart,
        };
        let along = sin_origin * sin_own + cos_origin * cos_own * cos_apart;
        match bearing.length() {
            0.0 => Position::default(),
            across => bearing * (EARTH * libm::atan2(across, along) / across),
        }
    }

    /// The place that [`Self::seen_from`] this one lies at `offset`.
    pub fn moved_by(self, offset: Position) -> Self {
        let (distance, (sin_origin, cos_origin)) = (offset.length(), sin_cos(self.lat));
        let (across, along) = libm::sincos(distance / EARTH);
        let Position { x, y } = offset * (across / distance.max(f64::MIN_POSITIVE));
        let (up, out) = (along * sin_origin + y * cos_origin, along * cos_origin - y * sin_origin);
        let lon = self.lon + libm::atan2(x, out).to_degrees();
        let lat = libm::atan2(up, libm::hypot(x, out)).to_degrees();
        Self { lat, lon: (lon + 180.0).rem_euclid(360.0) - 180.0 }
    }
}

fn sin_cos(degrees: f64) -> (f64, f64) {
    libm::sincos(degrees.to_radians())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn haversine(a: LatLon, b: LatLon) -> f64 {
        let half = |degrees: f64| (degrees.to_radians() / 2.0).sin().powi(2);
        let both = a.lat.to_radians().cos() * b.lat.to_radians().cos();
        2.0 * EARTH * (half(b.lat - a.lat) + both * half(b.lon - a.lon)).sqrt().asin()
    }

    #[test]
    fn distances_in_the_plane_are_those_on_the_globe() {
        // A city, the date line, the pole, and a country.
        for (places, tolerance) in [
            ([(-37.81, 144.95), (-37.82, 144.97), (-37.80, 144.96)], 1e-7),
            ([(-16.8, 179.99), (-16.81, -179.98), (-16.79, -179.99)], 1e-7),
            ([(89.99, 0.0), (89.99, 120.0), (89.98, -100.0)], 1e-7),
            ([(53.55, 9.99), (48.14, 11.58), (50.94, 6.96)], 1e-3),
        ] {
            let places = places.map(|(lat, lon)| LatLon { lat, lon });
            let origin = LatLon::centre(places.into_iter());
            for (a, b) in [(0, 1), (1, 2), (0, 2)].map(|(a, b)| (places[a], places[b])) {
                let flat = (a.seen_from(origin) - b.seen_from(origin)).length();
                assert!((flat / haversine(a, b) - 1.0).abs() < tolerance, "{a:?} {b:?}");
                assert!(haversine(origin.moved_by(a.seen_from(origin)), a) < 1e-6, "{a:?}");
            }
        }
        let north_east = LatLon { lat: 1.0, lon: 1.0 }.seen_from(LatLon { lat: 0.0, lon: 0.0 });
        assert!(north_east.x > 111e3 && north_east.y > 111e3);
    }
}
