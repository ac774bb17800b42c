use super::*;
use crate::import::csv_table::CsvTable;
use crate::import::trace;
use crate::input::quantity::Dimension;

/// Each step's time and rate, and the notes.
pub(super) fn read(text: &str, keys: &str) -> (Vec<(f64, f64)>, String) {
    let file = trace::read("load.csv", text, &options(keys), Dimension::Rate)
        .unwrap_or_else(|error| panic!("{text}\n{error}"));
    (file.steps, file.notes.join("\n"))
}

pub(super) fn refused(text: &str, keys: &str) -> String {
    trace::read("load.csv", text, &options(keys), Dimension::Rate).err().expect(text).to_string()
}

#[test]
fn counts_become_rates_and_gaps_hold() {
    let expected = [(0.0, 2.0), (300.0, 4.115), (600.0, 0.0), (900.0, 1.0), (1800.0, 3.0)];
    let (steps, notes) = read(LOAD, "");
    assert_eq!(steps, expected);
    says(&notes, &["every 300 s, with 1 gap"]);
    let (steps, notes) = read(LOAD_SAVED, "");
    assert_eq!(steps, expected);
    says(&notes, &["sorted", "Total"]);
    assert_eq!(read(LOAD, "gaps = 'zero'").0[3..], [(900.0, 1.0), (1200.0, 0.0), (1800.0, 3.0)]);
    assert_eq!(read(LOAD, "unit = '/min'\ntime_scale = 0.5\nrate_scale = 3").0[3], (450.0, 15.0));
}

#[test]
fn the_option_overrules_a_unit_that_every_cell_repeats() {
    let (steps, notes) = read("time,load\n0,120/min\n5,0\n9,60/min", "unit = '/s'");
    assert_eq!(steps, [(0.0, 120.0), (5.0, 0.0), (9.0, 60.0)]);
    says(&notes, &["read in `/s`", "not in the `/min`"]);
    // One cell's own unit is an exception to the column's.
    let mixed = read("time,load\n0,120/min\n9,60", "unit = '/s'");
    assert_eq!(mixed, (vec![(0.0, 2.0), (9.0, 60.0)], String::new()));
    let same = read("time,load\n0,2 Hz\n9,60 Hz", "unit = '/s'");
    assert_eq!(same, mixed);
}

#[test]
fn every_layout_gives_the_same_steps() {
    for text in [
        "time,rate\n0,1.5\n60,2000\n120,3\n",
        "0,1.5\n60,2000\n120,3",
        "time,rate\n0,n/a\n30,1.5\n60,２０００\n120,3",
        "time;rate\n0;1,5\n60;2.000\n120;3\n",
        "sep=;\nt;rate\n0;1,5\n60;2 000\n120;3\n",
        "Rate\tTime (min)\n1.5\t0\n2,000\t1\n3\t2\n",
        "# time rate\n0   1.5\n60  2e3\n120 3\n",
        "Load test, March\nExported,2024-03-01\n\n,,\n Time , Rate ,\n120, 3,\n\n0, 1.5,\n60, \"2000\",\n",
        "\"time\",\"rate\"\n\"0\",\"1,5\"\n\"60\",\"2000\"\n\"120\",\"3\"\n",
        ",time_ms,msgs/min\n0,0,90\n1,60000,120000\n2,120000,180\n",
        "time,load\n(min),(1/s)\n0,1.5\n1,2000\n2,3\n",
        "at|load\n0 s|1.5/s\n1 min|2000/s\n120s|3/s\n",
        "time,host,cpu,rate\n0,a,9,1.5\n60,a,9,2000\ntime,host,cpu,rate\n60,a,9,2000\n120,a,9,3\n",
        "time,rate\n0,1.5\n30,n/a\n60,2000\n90,\n120,3\n",
    ] {
        assert_eq!(read(text, "").0, [(0.0, 1.5), (60.0, 2000.0), (120.0, 3.0)], "{text}");
    }
}

#[test]
fn every_spelling_of_time_gives_the_same_interval() {
    for (earlier, later) in [
        ("2024-02-29 23:59:00", "2024-03-01 00:01:00"),
        ("2024-02-29T23:59:00Z", "2024-03-01T01:01:00+01:00"),
        ("2024-02-29T18:59:00.250-0500", "2024-03-01 00:01:00.25 UTC"),
        ("2024-03-31 01:59 CET", "2024-03-31 03:01 CEST"),
        ("2024/2/29 23:59", "2024/3/1 0:01"),
        ("29/02/2024 23:59", "01/03/2024 00:01"),
        ("2/29/24 11:59 PM", "3/1/24 12:01 AM"),
        ("01/02/2024 11:59:00 a.m.", "01/02/2024 12:01:00 p.m."),
        ("01.02.2024 23:59", "02.02.2024 00:01"),
        ("29-Feb-24 23:59", "1-Mar-24 00:01"),
        ("February 29th, 2024 at 11:59 pm", "March 1st, 2024 at 12:01 am"),
        ("Thu, 29 Feb 2024 23:59:00 GMT", "Fri Mar  1 00:01:00 UTC 2024"),
        ("[29/Feb/2024:23:59:00 +0000]", "[01/Mar/2024:00:01:00 +0000]"),
        ("2024年2月29日 23:59", "2024年3月1日 00:01"),
        ("20240229T235900", "20240301T000100"),
        ("20240229235900", "20240301000100"),
        ("1709251140", "1709251260"),
        ("1709251140000", "1709251260000"),
        ("23:59:00", "00:01:00"),
        ("9:59", "10:01"),
        ("00:30.0", "02:30.0"),
        ("0 days 23:59:00", "1 days 00:01:00"),
    ] {
        let text = format!("when;rate\n{earlier};1\n{later};2\n");
        assert_eq!(read(&text, "").0, [(0.0, 1.0), (120.0, 2.0)], "{text}");
    }
    assert_eq!(read("t,rate\n45351.99931,1\n45352.00069,2", "time_unit = 'd'").0[1].0, 120.0);
    assert_eq!(read("t,rate\n00:30,1\n02:30,2", "time_unit = 's'").0[1].0, 120.0);
}

#[test]
fn what_is_open_is_asked_and_an_option_settles_it() {
    for (text, question, answer, second_step) in [
        (
            "date,rate\n01/02/2024,1\n01/03/2024,2",
            "day or the month",
            "dates = 'month-first'",
            (86_400.0, 2.0),
        ),
        ("t;rate\n0;1\n5;4,744", "4744 or 4.744", "decimal = ','", (5.0, 4.744)),
        ("t;rate\n0;1\n5;4.744", "4744 or 4.744", "decimal = ','", (5.0, 4744.0)),
        ("t,north,south\n0,1,2\n5,3,4", "`north`, `south`", "column = 'South'", (5.0, 4.0)),
        ("t,rate\n45351.5,1\n45352,2", "spreadsheet's date", "time_unit = 's'", (0.5, 2.0)),
    ] {
        says(&refused(text, ""), &["load.csv:", question]);
        assert_eq!(read(text, answer).0[1], second_step);
    }
}

#[test]
fn a_column_without_a_unit_is_reported() {
    let (steps, notes) = read("timestamp,value\n2024-01-01 00:00,600\n2024-01-01 00:05,30", "");
    assert_eq!(steps, [(0.0, 2.0), (300.0, 0.1)]);
    says(&notes, &["`value` names no unit", "count"]);
    says(&read("t,value\n0,600\n5,30", "").1, &["messages per second"]);
}

#[test]
fn bad_rows_are_refused_at_their_line() {
    for (text, words) in [
        ("t,rate\n0,1\n\n5,-2", &["load.csv:4", "-2"][..]),
        ("t,rate\n0,1\n5,NaN\n9,1", &["load.csv:3", "not a number"]),
        ("t,rate\n0,1\n5,2\n5,3", &["load.csv:4", "line 3"]),
        ("t,rate\n0,1\n5,2,5\n9,1", &["load.csv:3", "3 cells"]),
        ("t;rate\n0;1.5\n5;2,5", &["load.csv:3", "decimal mark"]),
        ("t,rate\n0,1\n,2\n9,1", &["load.csv:3", "no time"]),
        ("t,rate\n0,1\n1e30,2", &["load.csv:3", "out of range"]),
        ("t,rate\n2024-02-28,1\n2024-02-30,2", &["load.csv:3", "not a date"]),
        ("t,rate\n2024-02-28 10:00Z,1\n2024-02-28 11:00,2", &["load.csv:3", "time zone"]),
        ("t,count\n0,5", &["second row"]),
        ("rate\n1\n2", &["column of times"]),
        ("when\n2024-01-01 00:00\n2024-01-01 00:05", &["its columns are when"]),
        ("t,rate\n", &["no rows"]),
    ] {
        says(&refused(text, ""), words);
    }
    says(&refused(LOAD, "column = 'load'"), &["no column `load`", "timestamp, requests"]);
    says(&refused(LOAD, "time_scale = 0"), &["positive"]);
}

#[test]
fn a_table_finds_columns_in_any_case_and_its_decimal_mark_in_any_column() {
    let table = CsvTable::parse("data.csv", "Name;P90 (ms);Load\na;1,234;0,5\nb;;1").unwrap();
    let column = table.require(&["p90_ms"]).unwrap();
    assert_eq!(table.numbers(column).unwrap(), [Some(1.234), None]);
}

#[test]
fn a_heading_gives_the_unit_of_times() {
    for (heading, seconds) in [
        ("hour_of_day", 3600.0),
        ("minuteOfDay", 60.0),
        ("second of the day", 1.0),
        ("day_of_year", 86_400.0),
        ("time of day (min)", 60.0),
        ("time_in_ms", 1e-3),
        ("time_millis", 1e-3),
        ("time (d)", 86_400.0),
        ("week", 604_800.0),
        ("elapsed time", 1.0),
    ] {
        let read = read(&format!("{heading},rate\n0,6\n1,12"), "");
        assert_eq!(read, (vec![(0.0, 6.0), (seconds, 12.0)], String::new()), "{heading}");
    }
    for heading in ["time (m)", "month", "year"] {
        let text = format!("{heading},rate\n1,6\n2,12");
        says(&refused(&text, ""), &["load.csv:2", "time_unit = "]);
        assert_eq!(read(&text, "time_unit = '30 d'").0[1].0, 2_592_000.0);
    }
    for heading in ["time (ticks)", "time_of_day", "step", "date"] {
        says(&read(&format!("{heading},rate\n0,6\n1,12"), "").1, &["read as seconds"]);
    }
    for text in
        ["date,count\n45352,86400\n45353,172800", "day,count\n20240331,86400\n20240401,172800"]
    {
        assert_eq!(read(text, "").0, [(0.0, 1.0), (86_400.0, 2.0)]);
    }
}

#[test]
fn a_heading_gives_the_scale_of_values_or_is_reported() {
    let first = |heading: &str| {
        let (steps, notes) = read(&format!("time,{heading}\n0,7200\n10,0"), "");
        (steps[0].1, notes)
    };
    for (heading, rate) in [
        ("hourly_rate", 2.0),
        ("rate (min^-1)", 120.0),
        ("rate [h⁻¹]", 2.0),
        ("rate (k/s)", 7.2e6),
        ("throughput (kmsg/s)", 7.2e6),
        ("kHz", 7.2e6),
        ("requests (thousands)", 7.2e5),
        ("orders/min", 120.0),
        ("arrival_rate", 7200.0),
        ("requests{path=/s/a}", 720.0),
    ] {
        assert_eq!(first(heading), (rate, String::new()), "{heading}");
    }
    for heading in ["rate_min", "rate (x100)", "requests per month", "Mmsg/s", "requests_total"] {
        says(&first(heading).1, &["whatever", "`rate_scale`"]);
    }
    for heading in ["throughput (MB/s)", "Mbps", "rate (kB/s)", "bytesPerSecond"] {
        let text = format!("time,{heading}\n0,6\n10,0");
        says(&refused(&text, ""), &["measures data"]);
        assert_eq!(read(&text, "unit = '/s'\nrate_scale = 1000").0[0].1, 6000.0);
    }
    says(&refused(LOAD, "unit = 'MB/s'"), &["not of rate"]);
}

#[test]
fn sparse_rows_have_gaps() {
    let text = "time,count\n0,60\n60,120\n600,60\n1200,180";
    let (steps, notes) = read(text, "gaps = 'zero'");
    assert_eq!(
        steps,
        [(0.0, 1.0), (60.0, 2.0), (120.0, 0.0), (600.0, 1.0), (660.0, 0.0), (1200.0, 3.0)]
    );
    says(&notes, &["shortest interval, 60 s"]);
    says(&read(text, "").1, &["unevenly", "gaps = \"zero\""]);
    says(&read("t,rate\n0,1\n10,2\n25,3\n62,4", "gaps = 'zero'").1, &["only to empty cells"]);
}

#[test]
fn a_row_of_units_joins_the_headings() {
    for units in ["ms,1/min", "ms,msg/min", "(ms),(1/min)"] {
        let text = format!("time,load\n{units}\n0,60\n10000,120");
        assert_eq!(read(&text, ""), (vec![(0.0, 1.0), (10.0, 2.0)], String::new()), "{units}");
    }
}

#[test]
fn hours_and_minutes_may_have_columns_of_their_own() {
    for text in [
        "date,hour,rate\n2024-03-01,22,1\n2024-03-01,23,2\n2024-03-02,0,3",
        "day,minute,hour,rate\n1,30,22,1\n1,30,23,2\n2,30,0,3",
    ] {
        assert_eq!(read(text, "").0, [(0.0, 1.0), (3600.0, 2.0), (7200.0, 3.0)], "{text}");
    }
    says(&refused("day,hour,rate\n1,0,1\n1,25,2", ""), &["load.csv:3", "`time_column`"]);
    says(
        &refused("date,shift,rate\n2024-03-01,a,1\n2024-03-01,b,2", ""),
        &["series = \"shift=a\""],
    );
}

#[test]
fn bandwidths_take_their_unit_from_cells_options_or_heading() {
    let read = |text: &str, keys: &str| {
        trace::read("up.csv", text, &options(keys), Dimension::Bandwidth).map(|file| file.steps)
    };
    for (text, keys) in [
        ("time,bandwidth (Mbps)\n0,8\n2,0\n5,0.5", ""),
        ("t;Uplink [MB/s]\n0;1\n2;0\n5;0,0625", ""),
        ("time_ms,rssi,rx_kbps\n0,-70,8000\n2000,-99,0\n5000,-80,500", ""),
        ("start,bytes,bits_per_second\n0,1,8e6\n2,1,0\n5,1,5e5", ""),
        ("time,bytesPerSec\n0,1e6\n2,0\n5,62500", ""),
        ("time,uplinkMbps\n0,8\n2,0\n5,0.5", ""),
        ("time,rate\n(s),(kbit/s)\n0,8000\n2,0\n5,500", ""),
        ("0 s,8 Mbps\n2 s,0\n5 s,500 kbit/s", ""),
        ("time,DL_bitrate\n0,4000\n2,0\n5,250", "unit = 'kbps'\nrate_scale = 2"),
    ] {
        assert_eq!(read(text, keys), Ok(vec![(0.0, 8e6), (2.0, 0.0), (5.0, 5e5)]), "{text}");
    }
    for heading in ["bandwidth", "BW_MBPS", "mb/s", "rate (100 kbps)", "rxkBps", "rate (1/s)"] {
        let error = read(&format!("time,{heading}\n0,8\n"), "").unwrap_err().to_string();
        says(&error, &["not clear", "unit = \"Mbps\""]);
    }
    let shouted = read("TIME,RSSI,UPLINK_KBPS\n0,-70,8\n", "").unwrap_err().to_string();
    says(&shouted, &["`UPLINK_KBPS`", "for bits", "for bytes"]);
    for bad in ["NaN", "#DIV/0!"] {
        let text = format!("time,snr,throughput\n0,21,{bad}\n1,18,8\n");
        says(&read(&text, "unit = 'Mbps'").unwrap_err().to_string(), &[bad, "up.csv:2"]);
        says(&refused(&text, ""), &[bad, "load.csv:2"]);
    }
    says(&read("0,8 Mbps\n1,5 MB", "").unwrap_err().to_string(), &["not of bandwidth", ":2"]);
    says(&read("0,8 Mbps\n1,-1 Mbps", "").unwrap_err().to_string(), &["not a possible bandwidth"]);
}

#[test]
fn a_row_of_units_or_a_rule_leaves_the_header_its_names() {
    for (text, keys) in [
        ("time,rate\nmin,-\n0,2\n1,3\n", ""),
        ("time,rate\nmin,\n0,2\n1,3\n", "header = 1"),
        ("time_s,rate\ns,-\n0,2\n60,3\n", "time_column = 'time_s'"),
        ("time,load\n-,1/min\n0,120\n60,180\n", ""),
        ("time,load,cpu,sent\nmin,1/s,%,MB\n0,2,9,9\n1,3,9,9\n", "column = 'load'"),
        ("time,load,sent\nmin,req/s,MB/s\n0,2,9\n1,3,9\n", "column = 'req/s'"),
        ("time,rate\nmin,1/s\n0,2\ntime,rate\nmin,1/s\n1,3\n", ""),
        ("time_ms,req/min\n-------,-------\n0,120\n60000,180\n", ""),
        ("| time_ms | req/min |\n|---|--:|\n| 0 | 120 |\n| 60000 | 180 |\n", ""),
    ] {
        assert_eq!(read(text, keys), (vec![(0.0, 2.0), (60.0, 3.0)], String::new()), "{text}");
    }
    let summary = |text, keys, of| trace::read("t.csv", text, &options(keys), of).unwrap().summary;
    let dashes = summary("time,rate\n-,-\n0,2\n60,3\n", "", Dimension::Rate);
    says(&dashes, &["2 rows of rates in `rate`"]);
    let both_ways = "time,up,down\ns,kbit/s,Mbit/s\n0,2,10\n60,4,30\n";
    says(&summary(both_ways, "column = 'down'", Dimension::Bandwidth), &["a mean of 20 Mbps"]);
}

#[test]
fn a_time_in_brackets_is_no_unit() {
    let text = "time,rate\n[28/Jan/2024:11:55:00 +0000],n/a\n[28/Jan/2024:11:56:00 +0000],5\n\
                [28/Jan/2024:11:57:00 +0000],7\n";
    assert_eq!(read(text, "gaps = 'zero'").0[..3], [(0.0, 0.0), (60.0, 5.0), (120.0, 7.0)]);
}

#[test]
fn a_space_before_the_unit_parts_no_columns() {
    let waits = read("iat\n500 ms\n0.25 s\n1500 ms\n", "holds = 'inter-arrival'").0;
    assert_eq!(waits, [(0.0, 2.0), (1.0, 0.0), (2.0, 1.0), (3.0, 0.0)]);
    let log = read("0 ms\n500 ms\n1200 ms\n", "holds = 'messages'").0;
    assert_eq!(log, [(0.0, 2.0), (1.0, 1.0), (2.0, 0.0)]);
}

#[test]
fn a_label_is_the_same_however_its_accents_are_stored() {
    let text = "t,cafe\u{301},rate\n0,Orle\u{301}ans,1\n0,Lyon,9\n5,Orléans,2\n5,Lyon,9\n";
    for series in ["café=Orléans", "cafe\u{301}=Orle\u{301}ans"] {
        assert_eq!(read(text, &format!("series = '{series}'")).0, [(0.0, 1.0), (5.0, 2.0)]);
    }
    says(&refused("t,site,rate\n0,,1\n", "series = 'site=a'"), &["fill in `site`"]);
}

#[test]
fn a_unit_joins_its_heading_unless_that_ends_in_it() {
    let text = "run,rate_per_s,p90_ms,times_ms\n-,1/s,ms,min\n1,5,61.7,20\n";
    let table = CsvTable::parse("boards.csv", text).unwrap();
    assert_eq!(table.headings(), ["run", "rate_per_s", "p90_ms", "times_ms min"]);
    assert_eq!(table.numbers(2).unwrap(), [Some(61.7)]);
}
