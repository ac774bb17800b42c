//! Axes, and the units that their numbers are shown in.

#[derive(Clone, Debug, Default)]
pub(crate) struct Axis {
    /// Without the unit, which is added when it is drawn.
    pub label: String,
    /// The heading of its column in the CSV.
    pub column: String,
    pub unit: Unit,
    pub scale: Scale,
    /// Fitted to the data when left out.
    pub range: Option<[f64; 2]>,
}

impl Axis {
    /// An axis whose column is named after its label and SI unit: `wan_traffic_bytes_per_s`.
    pub fn new(label: &str, unit: Unit) -> Self {
        let words = label.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        let column = words.collect::<Vec<_>>().join("_").to_lowercase() + unit.suffix();
        Self { label: label.into(), column, unit, ..Self::default() }
    }

    pub fn scaled(self, scale: Scale) -> Self {
        Self { scale, ..self }
    }

    pub fn between(self, low: f64, high: f64) -> Self {
        Self { range: Some([low, high]), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Scale {
    /// Linear from zero, or logarithmic when that would crowd most of the data into a corner.
    #[default]
    Auto,
    /// Linear, and including zero.
    Linear,
    /// Linear, over the data alone.
    Fitted,
    Log,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Unit {
    #[default]
    Plain,
    /// Whole numbers, so no tick falls between two.
    Count,
    /// A share of one, shown in per cent.
    Share,
    Seconds,
    /// Seconds too, on an axis so long that its ticks are round hours.
    Hours,
    Bytes,
    BytesPerSecond,
    BitsPerSecond,
    PerSecond,
    InstructionsPerSecond,
    Watts,
    JoulesPerByte,
    DollarsPerMonth,
    Metres,
}

impl Unit {
    /// The unit that a scenario holds under this symbol.
    pub fn of_symbol(symbol: &str) -> Option<Self> {
        Some(match symbol {
            "s" => Self::Seconds,
            "B" => Self::Bytes,
            "/s" => Self::PerSecond,
            "bit/s" => Self::BitsPerSecond,
            "IPS" => Self::InstructionsPerSecond,
            "W" => Self::Watts,
            "J/B" => Self::JoulesPerByte,
            "m" => Self::Metres,
            _ => return None,
        })
    }

    /// The multiples that it can be shown in, rising.
    pub fn multiples(self) -> &'static [(f64, &'static str)] {
        match self {
            Self::Plain | Self::Count => &[(1.0, "")],
            Self::Share => &[(0.01, "%")],
            Self::Seconds => &[(1e-9, "ns"), (1e-6, "µs"), (1e-3, "ms"), (1.0, "s")],
            Self::Hours => &[(1.0, "s"), (60.0, "min"), (3600.0, "h")],
            Self::Bytes => &[(1.0, "B"), (1e3, "kB"), (1e6, "MB"), (1e9, "GB")],
            Self::BytesPerSecond => &[(1.0, "B/s"), (1e3, "kB/s"), (1e6, "MB/s"), (1e9, "GB/s")],
            Self::BitsPerSecond => &[(1.0, "bps"), (1e3, "kbps"), (1e6, "Mbps"), (1e9, "Gbps")],
            Self::PerSecond => &[(1.0, "1/s")],
            Self::InstructionsPerSecond => &[(1e6, "MIPS")],
            Self::Watts => &[(1e-3, "mW"), (1.0, "W"), (1e3, "kW")],
            Self::JoulesPerByte => &[(1e-9, "nJ/B"), (1e-6, "µJ/B"), (1.0, "J/B")],
            Self::DollarsPerMonth => &[(1.0, "$/month")],
            Self::Metres => &[(1.0, "m"), (1e3, "km")],
        }
    }

    /// The largest multiple of which `value` is at least one.
    pub fn multiple(self, value: f64) -> (f64, &'static str) {
        let value = if value == 0.0 { 1.0 } else { value.abs() };
        let multiples = self.multiples();
        *multiples.iter().rfind(|(size, _)| value >= size * 0.9995).unwrap_or(&multiples[0])
    }

    fn suffix(self) -> &'static str {
        match self {
            Self::Plain | Self::Count | Self::Share => "",
            Self::Seconds | Self::Hours => "_s",
            Self::Bytes => "_bytes",
            Self::BytesPerSecond => "_bytes_per_s",
            Self::BitsPerSecond => "_bits_per_s",
            Self::PerSecond => "_per_s",
            Self::InstructionsPerSecond => "_instructions_per_s",
            Self::Watts => "_w",
            Self::JoulesPerByte => "_j_per_byte",
            Self::DollarsPerMonth => "_usd_per_month",
            Self::Metres => "_m",
        }
    }
}
