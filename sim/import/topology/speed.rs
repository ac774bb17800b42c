//! Finds a link's speed in a label such as `2x 10GE`, `OC-48c` or `34-155 Mbit/s leased line`.

use crate::import::wording::is_in;

/// SONET's and SDH's base rates, which `OC-n` and `STM-n` multiply.
const OC_1: f64 = 51.84e6;
const STM_1: f64 = 155.52e6;

#[derive(Clone, Copy)]
enum LabelPart<'a> {
    Number(f64),
    Word(&'a str),
}

/// Before a bare `G`, these are also generations of mobile networks and bands of Wi-Fi.
const RADIO_NUMBERS: [f64; 9] = [2.0, 2.4, 3.0, 3.5, 4.0, 4.5, 5.0, 5.8, 6.0];
/// Words that settle which it is.
const RADIO_WORDS: &str = "lte nr umts hspa hsdpa gprs gsm cdma mobile cellular modem wifi wi wlan";
const WIRE_WORDS: &str = "ethernet fibre fiber optical pos sdh sonet dwdm wdm wave wavelength \
    lambda leased mpls lag lacp";

/// The first speed that `label` names, in bits per second; of a range, the lower end. `4G` is none,
/// unless the label also names a wire.
pub fn in_label(label: &str) -> Option<f64> {
    let (parts, lower) = (parts(label), label.to_lowercase());
    let has = |list| lower.split(|c: char| !c.is_alphabetic()).any(|word| is_in(list, word));
    let (is_radio, is_wire) = (has(RADIO_WORDS), has(WIRE_WORDS));
    first_speed(&parts, |number, unit| {
        let could_be = match is_radio {
            true => (2.0..=6.0).contains(&number),
            false => !is_wire && RADIO_NUMBERS.contains(&number),
        };
        could_be
            && unit.eq_ignore_ascii_case("g")
            && (is_radio || lower.contains(&format!("{number}g")))
    })
}

/// The same in an attribute that is known to hold a speed, where `4G` is one.
pub fn in_value(text: &str) -> Option<f64> {
    first_speed(&parts(text), |_, _| false)
}

fn first_speed(parts: &[LabelPart], is_radio: impl Fn(f64, &str) -> bool) -> Option<f64> {
    use LabelPart::{Number, Word};
    let mut times = 1.0;
    for at in 0..parts.len() {
        // The speed, and how many parts name it.
        let spanning = |length: usize| move |speed: f64| (speed, length);
        let found = match parts[at..] {
            [Number(n), Word("x" | "X" | "×" | "*"), ..] => {
                times = n;
                None
            }
            [Number(low), Word("-" | "–" | "to" | "/"), Number(high), Word(unit), ..]
                if low >= 2.0 && is_radio(high, unit) =>
            {
                None
            }
            [Number(n), Word(unit), ..] if is_radio(n, unit) => {
                times = 1.0;
                None
            }
            [Number(low), Word("-" | "–" | "to" | "/"), Number(high), Word(unit), ..]
                if low < high =>
            {
                per_unit(unit).map(|unit| (low * unit, 4))
            }
            [Number(n), Word("-"), Word(unit), ..] => per_unit(unit).map(|unit| (n * unit, 3)),
            [Number(n), Word(unit), ..] => per_unit(unit).map(|unit| (n * unit, 2)),
            [Word(line), Number(n), ..] => {
                carrier(line, n).map(spanning(2)).or(ethernet(line).map(spanning(1)))
            }
            [Word(line), Word("-"), Number(n), ..] => {
                carrier(line, n).map(spanning(3)).or(ethernet(line).map(spanning(1)))
            }
            [Word(first), Word(second), ..] => ethernet(&format!("{first}{second}"))
                .map(spanning(2))
                .or(ethernet(first).map(spanning(1))),
            [Word(word)] => ethernet(word).map(spanning(1)),
            _ => None,
        };
        let lines =
            |length| count_before(&parts[..at], parts[at]) * multiple(&parts[at + length..]);
        let speed = found.map(|(speed, length)| speed * lines(length));
        if let Some(speed) =
            speed.map(|speed| speed * times).filter(|speed| (1.0..1e16).contains(speed))
        {
            return Some(speed);
        }
    }
    None
}

/// The 2 of `Dual OC-12`, `two 10G` or `2 T1s`; else 1. `first` is the speed's first part.
fn count_before(before: &[LabelPart], first: LabelPart) -> f64 {
    use LabelPart::{Number, Word};
    // Further on in a label, a plain number is more often a name, as in `phase 2`.
    let count = match (before, first) {
        (&[Number(n)], Word(_)) if (2.0..=16.0).contains(&n) && n.fract() == 0.0 => Some(n),
        (&[Word(word)] | &[Word(word), Word("x" | "X" | "×")], _) => {
            let numbers = ["two", "three", "four", "five", "six", "seven", "eight"].into_iter();
            let mut numbers = numbers.zip(2_u8..);
            let number = numbers.find(|(name, _)| word.eq_ignore_ascii_case(name));
            number.map(|(_, number)| f64::from(number)).or(multiplier(word))
        }
        (&[.., Word(word), Word("-")] | &[.., Word(word)], _) => multiplier(word),
        _ => None,
    };
    count.unwrap_or(1.0)
}

fn multiplier(word: &str) -> Option<f64> {
    match word.to_ascii_lowercase().as_str() {
        "dual" | "double" | "twin" => Some(2.0),
        "triple" => Some(3.0),
        "quad" | "quadruple" => Some(4.0),
        _ => None,
    }
}

/// The 2 that follows a speed in `10G x 2`, `OC-12c x2` or `10 Gigabit Ethernet (dual)`; else 1.
fn multiple(after: &[LabelPart]) -> f64 {
    let is_filler = |part: &&LabelPart| matches!(part, LabelPart::Word("(" | "c" | "Ethernet"));
    match after[after.iter().take_while(is_filler).count()..] {
        [LabelPart::Word("x" | "X" | "×" | "*"), LabelPart::Number(n), ..] => n,
        [LabelPart::Word(word)] | [LabelPart::Word(word), LabelPart::Word(")"), ..] => {
            multiplier(word).unwrap_or(1.0)
        }
        _ => 1.0,
    }
}

fn parts(label: &str) -> Vec<LabelPart<'_>> {
    let (mut parts, mut rest) = (Vec::new(), label);
    while let Some(first) = rest.chars().next() {
        let until = |stays: &dyn Fn(usize, char) -> bool| {
            rest.char_indices().find(|&(at, c)| !stays(at, c)).map_or(rest.len(), |(at, _)| at)
        };
        // The point of `.5 Gbps`, but not that of `approx.5 Gbps`.
        let opens_fraction = first == '.'
            && rest[1..].starts_with(|c: char| c.is_ascii_digit())
            && !label[..label.len() - rest.len()].ends_with(char::is_alphanumeric);
        let length = if first.is_ascii_digit() || opens_fraction {
            let before_digit = |at: usize| rest[at + 1..].starts_with(|c: char| c.is_ascii_digit());
            let length =
                until(&|at, c| c.is_ascii_digit() || (".,".contains(c) && before_digit(at)));
            // An ambiguous number is no speed at all, and neither is a standard such as 802.11g.
            let number = crate::input::quantity::number(&rest[..length]).ok();
            parts.push(LabelPart::Number(
                number.filter(|_| !rest.starts_with("802.")).unwrap_or(f64::NAN),
            ));
            length
        } else if first.is_alphabetic()
            && !matches!((first, parts.last()), ('x' | 'X', Some(LabelPart::Number(_))))
        {
            let length =
                until(&|at, c| c.is_alphabetic() || (c == '/' && rest[at..].starts_with("/s")));
            // The `x` of `10Gx2` is a word of its own.
            let multiplies = rest[..length].ends_with('x')
                && rest[length..].starts_with(|c: char| c.is_ascii_digit());
            let length = length - usize::from(multiplies && length > 1);
            parts.push(match &rest[..length] {
                "Ten" | "ten" => LabelPart::Number(10.0),
                word => LabelPart::Word(word),
            });
            length
        } else {
            if !first.is_whitespace() {
                parts.push(LabelPart::Word(&rest[..first.len_utf8()]));
            }
            first.len_utf8()
        };
        rest = &rest[length..];
    }
    parts
}

/// Bits per second in one `unit`. A lone `m` may be metres and a lone `GB` a volume.
fn per_unit(unit: &str) -> Option<f64> {
    let (prefix, rest) = unit.split_at_checked(1)?;
    let scale = match prefix {
        "k" | "K" => 1e3,
        "m" if rest.is_empty() => return None,
        "m" | "M" => 1e6,
        "g" | "G" => 1e9,
        "t" | "T" if !rest.is_empty() => 1e12,
        _ => return ["bps", "bit/s"].contains(&unit).then_some(1.0),
    };
    let bits = [
        "", "bps", "bs", "b/s", "bit", "bits", "bit/s", "bits/s", "bit/sec", "b/sec", "bitps", "e",
        "be", "ig", "ige", "igabit", "egabit", "pbs",
    ];
    match rest {
        "Bps" | "B/s" => Some(8.0 * scale),
        "b" => Some(scale),
        _ => bits.contains(&rest.to_ascii_lowercase().as_str()).then_some(scale),
    }
}

fn carrier(line: &str, order: f64) -> Option<f64> {
    Some(match (line, order as u32) {
        ("OC" | "oc" | "Oc" | "STS", 1..) => order * OC_1,
        ("STM" | "stm" | "Stm", 1..) => order * STM_1,
        ("T" | "DS", 1) => 1.544e6,
        ("T" | "DS", 3) => 44.736e6,
        ("E", 1) => 2.048e6,
        ("E", 3) => 34.368e6,
        _ => return None,
    })
}

fn ethernet(word: &str) -> Option<f64> {
    match word.to_ascii_lowercase().as_str() {
        "ge" | "gige" | "gbe" | "gigabit" | "gigabitethernet" => Some(1e9),
        "fe" | "faste" | "fastethernet" => Some(100e6),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use super::in_label;

    #[test]
    fn speeds_are_found_in_labels_and_nothing_else_is() {
        for (label, mbps) in [
            ("10 Gbps", 10_000.0),
            ("<10Gb/s", 10_000.0),
            ("2,5 Gbit/s POS", 2_500.0),
            ("2x 10GE", 20_000.0),
            ("3xSTM-1", 466.56),
            ("OC-192c", 9_953.28),
            ("OC48", 2_488.32),
            ("ATM DS-3", 44.736),
            ("34-155 Mbps", 34.0),
            ("622M", 622.0),
            ("512 kbps", 0.512),
            ("Fast Ethernet", 100.0),
            ("GigE", 1_000.0),
            ("10 MB/s", 80.0),
            ("10-Gigabit Ethernet", 10_000.0),
            ("Ten Gigabit", 10_000.0),
            ("10-GE", 10_000.0),
            (".5 Gbps", 500.0),
            ("10G x 2", 20_000.0),
            ("10Gx2", 20_000.0),
            ("10Gbps (x2)", 20_000.0),
            ("STM-1 x 2", 311.04),
            ("802.11g, 54 Mbps", 54.0),
            ("Dual OC-12", 1_244.16),
            ("leased triple T1", 4.632),
            ("Quad-10GE", 40_000.0),
            ("dual Gigabit Ethernet", 2_000.0),
            ("Two 10 Gbps waves", 20_000.0),
            ("two x STM-1", 311.04),
            ("2 x OC-3", 311.04),
            ("3 T1s", 4.632),
            ("OC-3 (dual)", 311.04),
            ("dual-homed 10G", 10_000.0),
            ("10G dual stack", 10_000.0),
            ("Phase 2 OC-3", 155.52),
            ("4G LTE, 50 Mbps", 50.0),
            ("2x4G 100 Mbps", 100.0),
            ("5G Ethernet", 5_000.0),
            ("3 Gbps", 3_000.0),
            ("3 G", 3_000.0),
            ("2.5G", 2_500.0),
            ("1-2G", 1_000.0),
            ("5G backhaul 10G", 10_000.0),
        ] {
            let found = in_label(label).expect(label) / 1e6;
            assert!((found - mbps).abs() < 1e-6, "{label}: {found}");
        }
        for label in [
            "Lit Fibre",
            "Light Green",
            "802.11g",
            "40 km",
            "300 m",
            "e3",
            "Planned 2011",
            "0 Gbps",
            "4,744 Mbps",
            "3G backup",
            "4g",
            "5G NR",
            "LTE",
            "3G/4G",
            "3/4G",
            "Dual 4G",
            "2.5G GPRS",
            "2.4G",
            "5 G Wi-Fi",
            "",
        ] {
            assert_eq!(in_label(label), None, "{label}");
        }
    }
}
