//! What the headings of a trace's columns say about their units.

use regex::regex;

use super::options::Holds;
use crate::import::timestamp::DAY;
use crate::import::wording::{MOST_WORDS, has_word, is_in, rewritten, words};
use crate::input::quantity::Dimension;

// Lists of words, set apart by spaces.
const TIME: &str = "time timestamp datetime date t ts elapsed epoch offset start second seconds \
    sec minute minutes hour hours day week month year ms zeit datum";
const RATE: &str = "rate throughput rps qps tps eps hz lambda frequency";
const COUNT: &str = "count counts requests messages msgs events arrivals tuples hits n";
/// These leave the unit as it is.
const NEUTRAL: &str = "request req reqs message msg event arrival tuple input source load value \
    number num of in mean avg average";
const MULTIPLES: [(&str, f64); 2] = [("k thousand thousands", 1e3), ("million millions", 1e6)];

/// The seconds in a unit of time.
pub fn span(word: &str) -> Option<f64> {
    let more = [("millis milli", 1e-3), ("micros micro", 1e-6), ("nanos nano", 1e-9), ("ss", 1.0)];
    let found = more.iter().chain(&[("week weeks wk", 7.0 * DAY)]).find(|own| is_in(own.0, word));
    found.map(|own| own.1).or_else(|| Dimension::Time.scale(word).ok())
}

/// The words with a space between each two. Prometheus's labels, in braces, only name a series.
pub fn phrase(heading: &str) -> String {
    words(heading.split('{').next().unwrap_or_default()).join(" ")
}

pub fn names_time(heading: &str) -> bool {
    has_word(heading, TIME) && !has_word(heading, "per") && !names_wait(heading)
}

/// Whether it is the time from one message to the next.
pub fn names_wait(heading: &str) -> bool {
    regex!(r"inter ?arrival|\b(iat|between|gaps?)\b").is_match(&phrase(heading))
}

/// Whether it measures bits or bytes. A lone `B` is as often the name of a site.
pub fn names_data(heading: &str) -> bool {
    let units =
        regex!(r"\b((k|m|g|t|kilo|mega|giga|tera)i?(b|bps|bits?|bytes?)|bps|bits?|bytes?)\b");
    heading.contains("(B/")
        || [heading, &heading.to_lowercase()].iter().any(|own| units.is_match(&phrase(own)))
}

/// The word that gives the unit of a column of times. It has no [`span`] if its length is open.
pub fn time_unit(heading: &str) -> Option<String> {
    let is_pattern = has_word(heading, "y yy yyyy");
    let (mut unit, mut before) = (None, String::new());
    for word in words(heading).into_iter().filter(|word| word != "the") {
        // In `hour_of_day` and `time_of_day`, the day is what the count starts over with.
        let is_cycle = before == "of" && is_in("day week month year", &word)
            || unit.is_some() && is_in("of in since", &before);
        let is_unit = span(&word).is_some() || is_in("m month months year years", &word);
        if is_unit && !is_cycle && !(is_pattern && is_in("d m", &word)) {
            unit = Some(word.clone());
        }
        before = word;
    }
    unit
}

/// What a heading or a unit says about a column of values.
#[derive(Default)]
pub struct ValueUnit {
    /// Rates or counts.
    pub holds: Option<Holds>,
    /// The seconds that a rate is per, if it says.
    pub period: Option<f64>,
    /// The multiple, as in `requests (thousands)`.
    pub factor: f64,
    /// A word that was not understood, and may change the unit.
    pub doubt: Option<String>,
}

pub fn of_values(heading: &str) -> ValueUnit {
    let powers = regex!(r"([A-Za-zµ]+) ?(\^\(-1\)|\^−1|\^?-1|⁻¹)");
    let spellings = [
        (regex!(r"\b(minute|hour|week)ly\b|\b(d)aily\b"), "per $1$2"),
        (regex!(r"\brpm\b"), "per min"),
        (regex!(r"\bk(msgs?|reqs?|requests|events|tuples|[rqte]ps|hz)\b"), "k $1"),
    ];
    let mut text = rewritten(phrase(&powers.replace_all(heading, " per $1 ")), &spellings);
    let period =
        regex!(r"\b(?:1 )?per (?:([1-9]\d*) ?)?(\w+)").captures_iter(&text).find_map(|own| {
            let times = own.get(1).map_or(Some(1.0), |times| times.as_str().parse().ok());
            Some((times? * span(&own[2])?, own.get_match().range()))
        });
    let period = period.map(|(seconds, place)| (text.replace_range(place, ""), seconds).1);
    let multiple = |word: &str| MULTIPLES.iter().find(|own| is_in(own.0, word)).map(|own| own.1);
    let is_known = |word| {
        multiple(word).is_some() || [RATE, COUNT, NEUTRAL].iter().any(|own| is_in(own, word))
    };
    // Beside a period, as in `orders/min`, a plain word only says what the messages are.
    let odd = regex!(r"^(.|per|[mg](msg|req|event|tuple|[rqte]ps|hz).*)$|[\d%]");
    let bracketed = heading.find(['(', '[']).map_or("", |at| &heading[at..]);
    let matters = |word| period.is_none() || odd.is_match(word) || has_word(bracketed, word);
    let holds = (period.is_some() || has_word(&text, RATE)).then_some(Holds::Rates);
    ValueUnit {
        holds: holds.or(has_word(&text, COUNT).then_some(Holds::Counts)),
        period,
        factor: text.split(' ').filter_map(multiple).product::<f64>().min(1e18),
        doubt: text
            .split_whitespace()
            .find(|word| !is_known(word) && matters(word))
            .map(String::from),
    }
}

/// The bits per second in a 1 under a heading such as `uplink (Mbit/s)`, `rx_kbps` or `bytesPerSec`.
pub fn of_bandwidths(heading: &str) -> Option<f64> {
    // The case of letters tells bits from bytes, so a `B` stays with what may be its prefix.
    let humps = (regex!(r"([a-z])([AC-Z])|([a-z--kmgioa])(B)"), "$1$3 $2$4");
    let marks = [humps, (regex!(r"\{.*"), ""), (regex!(r"_(s|sec)\b|/"), " per $1")];
    let text = rewritten(heading.into(), &marks);
    let words = Vec::from_iter(
        regex!(r"[^\W_]+").find_iter(&text).take(MOST_WORDS).map(|own| own.as_str()),
    );
    let unit = |at, length| Dimension::Bandwidth.scale(&words.get(at..at + length)?.join(" ")).ok();
    let (at, scale) =
        (0..words.len()).rev().find_map(|at| Some((at, unit(at, 3).or(unit(at, 1))?)))?;
    // As in `100 kbps` and `kilo bits/s`.
    let factors = regex!(r"^(x?\d+|[kmg]|kilo|mega|giga|thousands?|millions?)$");
    words[..at].last().is_none_or(|word| !factors.is_match(&word.to_lowercase())).then_some(scale)
}

pub fn names_bandwidth(heading: &str) -> bool {
    of_bandwidths(heading).is_some()
        || has_word(heading, "bandwidth bw bitrate throughput kbps mbps")
}
