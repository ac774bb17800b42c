//! What a user can say about a trace.

use std::sync::LazyLock;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::import::csv_layout::Header;
use crate::import::decimal::Decimal;
use crate::import::options::{NameList, OptionSchemas, schemas};

pub static TRACE_OPTIONS: LazyLock<OptionSchemas> = LazyLock::new(schemas::<TraceOptions>);

/// How to read a trace: the keys beside `file` in `trace = { file = "load.csv", .. }`.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct TraceOptions {
    /// What the rows hold: rates, counts, running totals, times between messages, or one message each
    pub holds: Option<Holds>,
    /// The unit of the values, such as `/min`, `count`, `ms` or `Mbps`
    pub unit: Option<String>,
    /// The number of the header's line; `true` for the first, `false` for none
    pub header: Option<Header>,
    /// The heading of the column of values, or its number from 1
    pub column: Option<ColumnName>,
    /// The heading of the time column, or its number from 1
    pub time_column: Option<ColumnName>,
    /// The unit of times that are bare numbers, such as `min`
    pub time_unit: Option<String>,
    /// The rows to take, as HEADING=LABEL; several series, or all with HEADING=*, are added up
    pub series: NameList,
    /// How rows with the same time merge
    pub repeats: Option<Repeats>,
    /// Whether the rate holds, or is zero, where rows or values are missing
    pub gaps: Option<Gaps>,
    /// The time over which single messages are counted [default: 1 s]
    pub bin: Option<String>,
    /// Multiplies every time: 0.01 plays the trace 100 times faster, at the same rates
    pub time_scale: Option<f64>,
    /// Multiplies every rate
    pub rate_scale: Option<f64>,
    /// Settles dates such as 01/02/2024
    pub dates: Option<DateOrder>,
    /// The decimal mark, which settles numbers such as 1,234
    pub decimal: Option<Decimal>,
}

/// A column, by its heading or its number from 1.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a column's heading or its number")]
pub enum ColumnName {
    Number(usize),
    Heading(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Holds {
    Rates,
    Counts,
    Totals,
    InterArrival,
    Messages,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Repeats {
    Sum,
    Mean,
    First,
    Last,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Gaps {
    Hold,
    Zero,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}
