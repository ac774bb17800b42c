//! What a trace holds, as its options say; and what is said where they do not.

use super::traces::{read, refused};
use super::*;
use crate::import::csv_table::CsvTable;
use crate::import::trace;
use crate::input::quantity::Dimension;

#[test]
fn a_header_is_found_whatever_its_headings_and_the_first_values() {
    let expected = [(0.0, 2.0), (60.0, 3.0)];
    for text in [
        "minute,rate_per_min,95%\n0,120,7\n1,180,8",
        "minute,2xx,rate_per_min,5xx,99.9%\n0,1,120,7,1\n1,2,180,8,1",
        "Load test, March\nminute,rate_per_min,1,2\n0,120,7,1\n1,180,8,1",
        "Exported,2024-03-01\nminute,rate_per_min,50%\n0,120,7\n1,180,8",
        "host,minute,rate_per_min,2024\na,0,120,7\na,1,180,8",
        ",rate_per_min\n0,120\n60,180",
    ] {
        assert_eq!(read(text, "").0, expected, "{text}");
    }
    for text in [
        "minute,rate_per_min\n0,\n1,\n2,\n3,120\n4,180",
        "minute;rate_per_min;note\n0;;\n1;;\n2;n/a;\n3;120;\n4;180;",
        "rate_per_min,minute\n,0\n,1\n,2\n120,3\n180,4",
        "0,\n60,\n120,\n180,2\n240,3",
        "at,host,rate\nMay 1 2024 10:00,a,n/a\nMay 1 2024 10:03,a,2\nMay 1 2024 10:04,a,3",
    ] {
        assert_eq!(read(text, "").0, [(0.0, 2.0), (240.0, 3.0)], "{text}");
    }
}

#[test]
fn a_word_among_numbers_does_not_make_a_row_the_header() {
    for (text, rows) in [
        ("Main,48.2,11.6\nPark,48.3,11.7\n101,48.1,11.5\n102,48.4,11.5", 4),
        ("a,30,48.1,11.5\nb,30,48.2,11.6\nc,roof,48.3,11.7\nd,20,48.4,11.7", 4),
        ("walk,0,48.1,11.5\n2,10,48.2,11.6\n2,20,48.3,11.7", 3),
        ("name,lat,lon,tier,parent\ngw,,,fog,dc\na,48.1,11.5,edge,gw\nb,48,11,edge,gw", 3),
    ] {
        assert_eq!(CsvTable::parse("sites.csv", text).unwrap().len(), rows, "{text}");
    }
}

#[test]
fn columns_are_told_apart_from_those_that_look_like_them() {
    for (text, keys) in [
        ("time,rate,duration\n0,2,00:05:00\n60,3,00:01:00", ""),
        ("time,200,404\n0,2,1\n60,3,2", "column = 200"),
        ("\"time\" \"rate\"\n\"1\" 0 2\n\"2\" 60 3", ""),
    ] {
        assert_eq!(read(text, keys).0, [(0.0, 2.0), (60.0, 3.0)], "{text}");
    }
}

#[test]
fn the_header_can_be_told() {
    let expected = [(0.0, 2.0), (60.0, 3.0)];
    assert_eq!(read("0,1\n0,2\n60,3", "header = true").0, expected);
    assert_eq!(read("7,7\n\n0,1\n0,2\n60,3", "header = 3").0, expected);
    assert_eq!(read("a,b\n0,2\n60,3", "header = false").0, expected);
    says(&refused("t,rate\n0,2", "header = 9"), &["no rows"]);
}

#[test]
fn a_bad_first_cell_is_pointed_at() {
    for bad in ["NaN", "#DIV/0!", "oops"] {
        for text in [
            format!("time,load,note\n0,{bad},a\n1,5,b\n2,6,c"),
            format!("load,time\n{bad},0\n5,1\n6,2"),
        ] {
            says(&refused(&text, ""), &["load.csv:2", bad, "not a number"]);
        }
    }
}

#[test]
fn each_cell_may_have_its_own_multiple_and_unit() {
    for (cells, keys) in [
        (["820 req/s", "1.20K req/s", "2M req/s"], ""),
        (["820 ops/s", "1.2 K ops/s", "2 Mil ops/s"], ""),
        (["820", "1.2k", "2M"], ""),
        (["820", "1.2K", "2M"], "unit = '/s'"),
        (["820/s", "72000/min", "2 MHz"], ""),
        (["0.82K", "1.2K", "2000K"], "unit = 'k/s'"),
    ] {
        let [a, b, c] = cells;
        let text = format!("time,load\n0,{a}\n1,{b}\n2,{c}");
        assert_eq!(read(&text, keys).0, [(0.0, 820.0), (1.0, 1200.0), (2.0, 2e6)], "{text}");
    }
    let expected = [(0.0, 820.0), (1.0, 1200.0)];
    for text in ["t,rate (k/s)\n0,0.82\n1,1.2K", "t,rate (1/s)\n0,820\n1,72000/min"] {
        assert_eq!(read(text, "").0, expected, "{text}");
    }
    says(&refused("time,load\n0,5/s\n1,5 MB", ""), &["load.csv:3", "not of rate"]);
}

#[test]
fn running_totals_are_differenced() {
    let text = "time,jobs_total\n0,500\n10,600\n20,\n30,1000\n40,50\n50,60\n60,80\n70,100";
    says(&refused(text, ""), &["`jobs_total`", "holds = \"totals\""]);
    let (steps, notes) = read(text, "holds = 'totals'");
    assert_eq!(
        steps,
        [(0.0, 10.0), (10.0, 20.0), (30.0, 5.0), (40.0, 1.0), (50.0, 2.0), (60.0, 2.0)]
    );
    says(&notes, &["restart"]);
    let unsure = "time,requests\n0,500\n10,600\n20,700";
    says(&read(unsure, "").1, &["holds = \"totals\""]);
    assert_eq!(
        read(unsure, "holds = 'counts'"),
        (vec![(0.0, 50.0), (10.0, 60.0), (20.0, 70.0)], "".into())
    );
    assert_eq!(read("time,orders/s total\n0,1\n10,2\n20,3", "").1, "");
    says(&refused(unsure, "holds = 'totals'\nunit = '/s'"), &["`holds`", "`/s`"]);
}

#[test]
fn times_between_messages_are_inverted() {
    let told = "holds = 'inter-arrival'";
    for text in [
        "time_s,inter_arrival_mean\n0,0.1\n30,0.5",
        "t,iat_ms\n0,100\n30,500",
        "t,meanGap\n0,100 ms\n30,0.5 s",
        "interarrival_time,t\n0.1,0\n0.5,30",
        "t,time between requests (s)\n0,0.1\n30,0.5",
    ] {
        says(&refused(text, ""), &["`holds = ", "\"inter-arrival\""]);
        assert_eq!(read(text, told).0, [(0.0, 10.0), (30.0, 2.0)], "{text}");
    }
    // Without times, each row is the wait for one message.
    for text in ["gap_ms\n200\n300\n2000", "0.2\n0.3\n2", ",iat\n0,0.2\n1,0.3\n2,2"] {
        assert_eq!(read(text, told).0, [(0.0, 2.0), (1.0, 0.0), (2.0, 1.0), (3.0, 0.0)], "{text}");
    }
    says(&refused("t,iat\n0,0\n5,1", told), &["load.csv:2", "impossibly high"]);
}

#[test]
fn single_messages_are_counted_in_bins() {
    let log = "at,path,size\n10:00:03.5,/b,1\n10:00:00,/a,2\n10:00:00,/a,2\n10:00:01.2,/a,7";
    let messages = |more: &str| read(log, &format!("holds = 'messages'\n{more}")).0;
    assert_eq!(messages(""), [(0.0, 2.0), (1.0, 1.0), (2.0, 0.0), (3.0, 1.0), (4.0, 0.0)]);
    assert_eq!(messages("bin = '2 s'"), [(0.0, 1.5), (2.0, 0.5), (4.0, 0.0)]);
    assert_eq!(messages("series = 'path=/b'"), [(0.0, 0.0), (3.0, 1.0), (4.0, 0.0)]);
    for text in [
        "at\n2024-01-01 00:00:01\n2024-01-01 00:00:02",
        "at,in,out\n1,5,6\n2,7,8",
        "at,path\n1,/a\n2,/b",
    ] {
        says(&refused(text, ""), &["holds = \"messages\""]);
        assert_eq!(read(text, "holds = 'messages'").0, [(0.0, 1.0), (1.0, 1.0), (2.0, 0.0)]);
    }
    let sizes = "at,n\n2024-01-01 00:00:01,9\n2024-01-01 00:00:01.2,4\n2024-01-01 00:00:04,7";
    says(&read(sizes, "").1, &["holds = \"messages\""]);
}

#[test]
fn series_are_chosen_or_added_up() {
    let long = "time,site,rate\n0,north,10\n0,South,900\n30,north,20\n30,South,800";
    let blocks = "site,time,rate\nnorth,0,10\nnorth,60,20\nsouth,30,900\nsouth,90,800";
    let numbered = "time,node_id,rate\n0,1,10\n60,1,20\n30,2,900\n90,2,800";
    says(&refused(long, ""), &["series = \"site=north\"", "series = \"site=*\"", "`repeats"]);
    says(&refused(blocks, ""), &["series = \"site=north\""]);
    says(&refused(numbered, ""), &["series = \"node_id=1\""]);
    assert_eq!(read(long, "series = 'Site=south'"), (vec![(0.0, 900.0), (30.0, 800.0)], "".into()));
    for keys in ["series = 'site=*'", "series = ['2=north', '2=south']", "repeats = 'sum'"] {
        assert_eq!(read(long, keys), (vec![(0.0, 910.0), (30.0, 820.0)], "".into()), "{keys}");
    }
    assert_eq!(read(blocks, "series = 'site=*'").0, [(0.0, 910.0), (60.0, 920.0), (90.0, 820.0)]);
    // All series of a file share its clock.
    assert_eq!(read(numbered, "series = 'node_id=2'").0, [(0.0, 900.0), (90.0, 800.0)]);
    says(&refused(long, "series = 'site=east'"), &["north, South"]);
    says(&refused(long, "series = 'north'"), &["site=north"]);
    // In order of time, labels that take turns may as well be phases.
    says(&read("t,phase,rate\n0,on,9\n1,off,0\n2,on,9\n3,off,0", "").1, &["series = "]);
    assert_eq!(read("t,phase,rate\n0,a,9\n1,a,0\n2,b,9\n3,b,0\n4,a,1", "").1, "");
}

#[test]
fn a_series_that_starts_late_or_ends_early_has_gaps() {
    let text =
        "t,host,metric,value\n0,a,rate,1\n0,a,temp,-5\n10,a,rate,2\n10,b,rate,30\n20,b,rate,40";
    let keys = "series = ['metric=rate', 'host=*']\nunit = '/s'";
    let (steps, notes) = read(text, keys);
    assert_eq!(steps, [(0.0, 31.0), (10.0, 32.0), (20.0, 42.0)]);
    says(&notes, &["1 gap"]);
    let totals = "t,site,n\n0,a,0\n10,a,100\n20,a,200\n10,b,0\n20,b,1000\n30,b,2000";
    let steps = read(totals, "holds = 'totals'\nseries = 'site=*'\ngaps = 'zero'").0;
    assert_eq!(steps, [(0.0, 10.0), (10.0, 110.0), (20.0, 100.0)]);
    assert_eq!(
        read(text, &format!("{keys}\ngaps = 'zero'")).0,
        [(0.0, 1.0), (10.0, 32.0), (20.0, 40.0)]
    );
}

#[test]
fn repeated_times_merge_as_told() {
    let text = "t,rate\n0,1\n5,2\n5,\n5,6\n9,1";
    says(&refused(text, ""), &["load.csv:4", "line 3", "repeats = \"sum\""]);
    for (how, rate) in [("sum", 8.0), ("mean", 4.0), ("first", 2.0), ("last", 6.0)] {
        let steps = read(text, &format!("repeats = '{how}'")).0;
        assert_eq!(steps, [(0.0, 1.0), (5.0, rate), (9.0, 1.0)], "{how}");
    }
}

#[test]
fn the_summary_has_the_rows_the_span_and_the_mean_as_they_are_played() {
    for (text, keys, summary) in [
        ("t,rate\n0,10\n30,2", "", "2 rows of rates in `rate`, over 60 s, with a mean of 6/s"),
        ("t,rate\n0,10", "", "1 row of rates in `rate`, over 0 s, with a mean of 10/s"),
        (
            "0,10\n30,2",
            "time_scale = 0.5\nrate_scale = 2",
            "column 2, over 30 s, with a mean of 12/s",
        ),
        (
            "t,n\n0,0\n10,30\n20,40",
            "holds = 'totals'",
            "totals in `n`, over 20 s, with a mean of 2/s",
        ),
        (
            "0\n0.5\n1\n1.5",
            "holds = 'messages'",
            "4 rows of one message each, over 2 s, with a mean of 2/s",
        ),
    ] {
        let file = trace::read("load.csv", text, &options(keys), Dimension::Rate).unwrap();
        says(&file.summary, &[summary]);
    }
}
