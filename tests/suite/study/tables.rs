//! A program reads every level of the results through `Results::table`.

use edgeplace::{DataTable, Datum, Level, Registry, Results, Scenario, Study};

use super::{run, sandbox};

/// Nothing queues, so `quick` is reached in 1 ms and `slow` in 4 ms.
const CLOCKWORK: &str = r#"
compare = ["=here"]
placers."=here" = { use = "fixed", on = { a = "node", b = "node" } }
run = { duration = "20 s", warmup = "1 s", replications = 2 }
events.outage = { at = "10 s", fail = ["spare"] }
sweep."application.sources.in.rate" = ["50/s", "100/s"]

[application]
streams = ["in -> a -> quick", "a -> b -> slow"]
sources.in = { on = "node", rate = "50/s", size = "1 kB", arrivals = "periodic" }
operators.a = { time = "1 ms", service = "constant" }
operators.b = { time = "3 ms", service = "constant" }
sinks.quick = { on = "node" }
sinks.slow = { on = "node" }

[topology]
nodes.node = { tier = "edge", cpu = "1 MIPS" }
nodes.spare = { tier = "edge", cpu = "1 MIPS" }
links.lan = { between = ["node", "spare"], bandwidth = "1 Gbps", latency = "1 ms" }
"#;

fn results() -> Results {
    Study::new(&Scenario::parse(CLOCKWORK, &Registry::new()).unwrap()).run().unwrap()
}

fn texts(table: &DataTable<'_>, name: &str) -> Vec<String> {
    table.column(name).unwrap().iter().map(|datum| datum.as_str().unwrap().into()).collect()
}

#[track_caller]
fn assert_numbers(table: &DataTable<'_>, name: &str, expected: &[f64]) {
    let found: Vec<_> = table.column(name).unwrap().iter().filter_map(Datum::as_f64).collect();
    let close = |(found, expected): (&f64, &f64)| (found - expected).abs() <= 1e-9 * expected;
    assert!(found.len() == expected.len() && found.iter().zip(expected).all(close), "{found:?}");
}

#[test]
fn every_level_has_the_values_worked_out_by_hand() {
    let results = results();
    let runs = results.table(Level::Run);
    assert_numbers(&runs, "application.sources.in.rate", &[50.0, 50.0, 100.0, 100.0]);
    assert_numbers(&runs, "aggregate_latency_s", &[0.005; 4]);
    assert_eq!(runs.column("delivered").unwrap()[0].as_i64(), Some(2000));
    assert_eq!(runs.column("reason").unwrap()[0], Datum::default());
    assert_eq!(texts(&runs, "placer"), ["=here"; 4]);
    assert_eq!(runs.column("no_such_metric"), None);

    let sinks = results.table(Level::Sink);
    assert_eq!(texts(&sinks, "sink"), ["quick", "slow"].repeat(4));
    assert_numbers(&sinks, "latency_mean_s", &[0.001, 0.004].repeat(4));

    let series = results.table(Level::Series);
    assert_numbers(&series, "delivered", &[[20.0; 200], [40.0; 200]].concat());
    assert_numbers(&series, "missing", &[0.0; 400]);

    assert_numbers(&results.table(Level::Phase), "delivered", &[1000.0, 1000.0, 2000.0, 2000.0]);
    assert_numbers(&results.table(Level::Summary), "latency_mean_s", &[0.0025; 2]);
}

#[test]
fn the_tables_are_the_csv_files_of_the_command() {
    let (results, sandbox) = (results(), sandbox(CLOCKWORK));
    sandbox.ok(&run("out", &[]));
    let files = [(Level::Run, "runs"), (Level::Summary, "summary"), (Level::Phase, "phases")];
    for (level, stem) in files {
        let (table, file) = (results.table(level), sandbox.read(&format!("out/{stem}.csv")));
        let mut written = Vec::new();
        table.write_csv(&mut written).unwrap();
        assert_eq!(String::from_utf8(written).unwrap(), file);

        let mut reader = csv::Reader::from_reader(file.as_bytes());
        assert_eq!(reader.headers().unwrap(), table.columns());
        let rows = reader.records().map(|row| {
            row.unwrap().iter().map(|field| field.parse::<f64>().ok()).collect::<Vec<_>>()
        });
        assert!(rows.eq(table.rows().map(|row| Vec::from_iter(row.iter().map(Datum::as_f64)))));
    }
}
