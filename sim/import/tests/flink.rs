//! Flink's real answers against the job that they came from, and made-up jobs against sums by hand.

use serde_json::{Value as Json, json};

use super::hostile::damaged;
use super::{options, refusal, says};
use crate::import::convert::convert_job;
use crate::import::flink::FlinkAnswer;
use crate::import::graph::GraphFile;
use crate::import::{Destination, Imported};
use crate::input::Diagnostic;
use crate::input::quantity::Dimension;
use crate::model::Seed;

const ZEROS: &str = include_str!("samples/flink/chained-job-t1-first-call.json");
const FIRST: &str = include_str!("samples/flink/chained-job-t1.json");
const SECOND: &str = include_str!("samples/flink/chained-job-t2.json");
const PLAN: &str = include_str!("samples/flink/chained-plan.json");
const OVERLOADED: [&str; 2] = [
    include_str!("samples/flink/overloaded-job-t1.json"),
    include_str!("samples/flink/overloaded-job-t2.json"),
];

fn attempt(texts: &[impl AsRef<str>], keys: &str) -> Result<Imported, Diagnostic> {
    let mut answers = Vec::new();
    for (index, text) in texts.iter().enumerate() {
        let file = GraphFile { name: &format!("{index}.json"), text: text.as_ref() };
        answers.push(FlinkAnswer::read(file)?.ok_or(Diagnostic::new("not Flink's"))?);
    }
    convert_job(&answers, &options(keys), Destination::Text)
}

fn import(texts: &[impl AsRef<str>]) -> (toml::Table, String) {
    let imported = attempt(texts, "").unwrap_or_else(|error| panic!("{error}"));
    (imported.toml.parse().unwrap(), imported.notes.join("\n"))
}

fn edited(text: &str, edit: impl FnOnce(&mut Json)) -> String {
    let mut answer = serde_json::from_str(text).unwrap();
    edit(&mut answer);
    answer.to_string()
}

/// Checks a number or a quantity, in seconds or bytes, against the truth.
#[track_caller]
fn is_near(value: &toml::Value, truth: f64, within: f64) {
    let quantity = |text| Dimension::ALL.iter().find_map(|dimension| dimension.parse(text).ok());
    let number = value.as_float().or(value.as_integer().map(|whole| whole as f64));
    let number = number.or_else(|| quantity(value.as_str()?)).unwrap();
    assert!((number / truth - 1.0).abs() <= within, "{value} is not {truth}");
}

fn streams(application: &toml::Table) -> Vec<String> {
    let text = |stream: &toml::Value| stream.as_str().map_or(stream.to_string(), String::from);
    let mut all = Vec::from_iter(application["streams"].as_array().unwrap().iter().map(text));
    all.sort();
    all
}

/// A chain's name, its parallelism, its inputs, and what it does in a second: records and bytes
/// read, records and bytes written, and busy ms.
type Made<'a> = (&'a str, u64, &'a [(usize, &'a str)], [u64; 5]);

/// Answers at 100 s and 200 s of a steady job. Their `now` is not when the counters were read.
fn answers(chains: &[Made<'_>]) -> [String; 2] {
    [(100, 105_000), (200, 201_000)].map(|(age, now)| {
        let (mut nodes, mut vertices) = (Vec::new(), Vec::new());
        for (id, &(name, parallelism, inputs, each_second)) in chains.iter().enumerate() {
            let [read, bytes_read, written, bytes_written, busy] = each_second.map(|it| it * age);
            let input = |&(from, strategy)| json!({ "id": format!("v{from}"), "ship_strategy": strategy });
            let inputs = Vec::from_iter(inputs.iter().map(input));
            let id = format!("v{id}");
            nodes.push(json!({ "id": id, "description": name, "parallelism": parallelism, "inputs": inputs }));
            vertices.push(json!({
                "id": id, "name": name, "parallelism": parallelism, "status": "RUNNING", "start-time": 1, "duration": now,
                "metrics": {
                    "read-records": read, "read-bytes": bytes_read, "write-records": written, "write-bytes": bytes_written,
                    "accumulated-busy-time": busy, "accumulated-idle-time": 1000 * age * parallelism - busy,
                    "accumulated-backpressured-time": 0,
                },
            }));
        }
        let plan = json!({ "jid": "j", "name": "made", "nodes": nodes });
        json!({ "jid": "j", "state": "RUNNING", "now": now, "vertices": vertices, "plan": plan }).to_string()
    })
}

#[test]
fn the_chained_pair_gives_the_job_that_ran() {
    let (application, notes) = import(&[FIRST, SECOND]);
    // Neither consumer has a probability, and they get a quarter and a sixteenth of the bytes.
    let to_agg = r#"{ from = "parse", to = "agg", size = "1.01 kB" }"#;
    let expected =
        ["agg -> cloud_sink", "parse -> edge_sink", "seq -> src", "src -> parse", to_agg];
    assert_eq!(streams(&application), expected);
    is_near(&application["operators"]["parse"]["size_ratio"], 1.0 / 16.0, 0.05);

    // It was offered 60/s of 4,000 B, and took 4 ms + 3 ms + (8 ms + 5 ms) / 2, and then 8 ms.
    let (source, operators) = (&application["sources"]["seq"], &application["operators"]);
    is_near(&source["rate"], 62.0, 0.01);
    is_near(&source["size"], 4000.0, 0.01);
    is_near(&operators["parse"]["selectivity"], 0.48, 0.01);
    // Its node was twice as quick as the one profiled on, and the cloud four times.
    is_near(&operators["parse"]["time"], 0.0135 / 2.0, 0.1);
    is_near(&operators["agg"]["time"], 0.008 / 4.0, 0.2);
    assert_eq!(operators["src"].get("time"), None);
    says(&notes, &["parse (with filter, feature, alert)", "time of src is a placeholder"]);
    says(&notes, &["a sink is chained to agg", "runtime = \"flink\"", "profiled_on"]);
    assert!(!notes.contains("backpressured") && !notes.contains("incomplete"), "{notes}");

    for texts in [&[SECOND, FIRST][..], &[PLAN, SECOND, FIRST], &[ZEROS, FIRST, SECOND, PLAN]] {
        assert_eq!(import(texts), (application.clone(), notes.clone()));
    }
}

#[test]
fn the_overloaded_pair_gives_true_times_at_the_throttled_rate() {
    let (application, notes) = import(&OVERLOADED);
    // 5,601 records in 23.84 s. The 15 s between the answers would make it 373/s.
    is_near(&application["sources"]["seq"]["rate"], 235.0, 0.005);
    let operators = &application["operators"];
    for (name, time, size_ratio) in [
        ("parse", 0.004, 1.0),
        ("filter", 0.003, 1.0),
        ("feature", 0.008, 0.25),
        ("alert", 0.005, 0.25),
        ("agg", 0.008, 0.5),
    ] {
        let ratio = |key| operators[name].get(key).cloned().unwrap_or(1.into());
        is_near(&operators[name]["time"], time, 0.07);
        is_near(&ratio("size_ratio"), size_ratio, 0.03);
        is_near(&ratio("selectivity"), if name == "filter" { 0.5 } else { 1.0 }, 0.005);
    }
    says(&streams(&application).join("\n"), &["feature -> agg", "feature -> alert"]);
    says(&notes, &["`0.json` are all zeros", "since the job started", "save two more"]);
    says(&notes, &["backpressured at src (93.2% of the time); the busiest is parse"]);
}

#[test]
fn a_plan_or_one_answer_gives_the_graph_with_marked_placeholders() {
    let imported = attempt(&[PLAN], "default = 'source.rate=5/s'\nrename = 'agg=sum'").unwrap();
    says(
        &imported.toml,
        &[
            "defaults.source = { rate = \"5/s\", on = \"edge\", size = \"1 kB\" } # PLACEHOLDER: on, size\n",
            "# A chain, with filter, feature, alert\n# PLACEHOLDER, left to defaults: time, selectivity, size_ratio\noperators.parse = {}\n",
            "\"sum -> cloud_sink\"",
            "nothing is measured",
        ],
    );
    assert_eq!(import(&[SECOND]).0, import(&[PLAN]).0);
    says(&refusal(PLAN, "cloud = 'a'"), &["is an application"]);
}

#[test]
fn what_curl_and_flink_info_print_around_the_json_is_skipped() {
    let headed = format!("HTTP/1.1 200 OK\nContent-Type: application/json\n\n{FIRST}");
    assert_eq!(import(&[&headed, SECOND]), import(&[FIRST, SECOND]));
    let plan = json!({ "nodes": [
        { "id": 1, "type": "Source: in", "pact": "Data Source", "contents": "Source: in", "parallelism": 1 },
        { "id": 3, "type": "count", "pact": "Operator", "parallelism": 4,
          "contents": "Window(SlidingEventTimeWindows(10000, 2000), EventTimeTrigger, Sum)",
          "predecessors": [{ "id": 1, "ship_strategy": "HASH", "side": "second" }] },
        { "id": 5, "type": "out: Writer", "pact": "Operator", "contents": "out: Writer", "parallelism": 1,
          "predecessors": [{ "id": 3, "ship_strategy": "REBALANCE", "side": "second" }] },
        { "id": 6, "type": "out: Committer", "pact": "Operator", "contents": "out: Committer", "parallelism": 1,
          "predecessors": [{ "id": 5, "ship_strategy": "FORWARD", "side": "second" }] },
    ]});
    let rule = "-".repeat(23);
    let info = format!(
        "WARNING: x\n{rule} Execution Plan {rule}\n{plan:#}\n{rule}\n\nNo description provided.\n"
    );
    let (application, notes) = import(&[info]);
    assert_eq!(streams(&application), ["count -> out", "in -> count"]);
    assert_eq!(
        application["operators"]["count"],
        "{ replicas = 4, partition = 'key', aggregate = { over = '10 s', every = '2 s' } }"
            .parse()
            .unwrap()
    );
    assert_eq!(application["defaults"]["source"]["keys"], 1000.into());
    says(&notes, &["the window of count closes by processing time"]);
    assert_eq!(import(&[plan.to_string()]).0, application);
}

#[test]
fn samples_that_cannot_be_compared_are_refused_with_the_fix() {
    let later = |text| edited(text, |it| it["now"] = json!(1_798_260_400_000_u64));
    let restarted =
        edited(SECOND, |it| it["vertices"][1]["start-time"] = json!(1_798_260_300_000_u64));
    let one_subtask = edited(SECOND, |it| it["vertices"][1]["metrics"]["read-records"] = json!(9));
    let cancelled = edited(&later(FIRST), |it| it["state"] = json!("CANCELED"));
    for (texts, words) in [
        ([FIRST, OVERLOADED[1]], &["different jobs", "rest_overloaded", "from one job"][..]),
        ([FIRST, FIRST], &["the same answer", "30 s apart"]),
        ([FIRST, &later(FIRST)], &["the same metrics", "every 10 s", "another answer"]),
        ([FIRST, &restarted], &["restarted between `0.json` and `1.json`", "anew"]),
        ([FIRST, &one_subtask], &["restarted"]),
        ([FIRST, &cancelled], &["CANCELED", "while it runs"]),
        ([ZEROS, &later(ZEROS)], &["`1.json` are all zeros", "discard"]),
        ([PLAN, PLAN], &["all plans", "without `/plan`"]),
        (
            [FIRST, r#"{"errors":["a.NotFoundException: Job 1 not found\n\tat b"]}"#],
            &["Flink's: Job 1 not found"],
        ),
        ([FIRST, r#"{"jobs":[]}"#], &["a list of Flink's jobs", "/jobs/ID"]),
        ([FIRST, &SECOND[..900]], &["1.json:", "not valid JSON"]),
    ] {
        says(&attempt(&texts, "").unwrap_err().to_string(), words);
    }
    let with_input =
        |id: &str| edited(PLAN, |it| it["plan"]["nodes"][3]["inputs"] = json!([{ "id": id }]));
    says(&refusal(&with_input("90bea66de1c231edf33913ecd54406c1"), ""), &["a cycle"]);
    says(&refusal(&with_input("x"), ""), &["no node with that id"]);
}

#[test]
fn subtasks_are_summed_and_ship_strategies_become_partitions() {
    let (application, notes) = import(&answers(&[
        ("Source: in -> parse", 2, &[], [0, 0, 1000, 200_000, 500]),
        ("spread", 4, &[(0, "REBALANCE")], [1000, 200_000, 3000, 300_000, 2000]),
        ("keep", 4, &[(1, "FORWARD")], [3000, 300_000, 3000, 300_000, 300]),
        ("count", 2, &[(2, "HASH")], [3000, 300_000, 30, 0, 600]),
        ("top", 2, &[(3, "GLOBAL")], [30, 1500, 30, 0, 30]),
        ("Sink: out", 1, &[(4, "REBALANCE")], [30, 1500, 0, 0, 600]),
    ]));
    let expected = toml::toml! {
        parse = { time = "0.5 ms", replicas = 2, partition = "round-robin" }
        spread = { time = "2 ms", selectivity = 3, size_ratio = 0.5, replicas = 4, partition = "round-robin" }
        keep = { time = "0.1 ms", replicas = 4, partition = "round-robin" }
        count = { time = "0.2 ms", selectivity = 0.01, size_ratio = 0.5, replicas = 2, partition = "key" }
        top = { time = "1 ms" }
    };
    assert_eq!(application["operators"], expected.into());
    assert_eq!(
        application["sources"]["in"],
        "{ rate = '1000/s', size = '200 B' }".parse().unwrap()
    );
    says(&notes, &["into keep (FORWARD).", "keys = 1000", "out (60% busy)", "chain of parse"]);
}

#[test]
fn forks_merges_and_broadcasts_carry_what_was_read() {
    let (application, notes) = import(&answers(&[
        ("Source: a", 1, &[], [0, 0, 100, 200_000, 0]),
        ("Source: b", 1, &[], [0, 0, 300, 30_000, 0]),
        ("Source: rules", 1, &[], [0, 0, 10, 3000, 0]),
        // All of `a`, which is a fork, and all of `b`.
        ("join", 1, &[(0, "HASH"), (1, "HASH")], [400, 130_000, 100, 50_000, 400]),
        ("copy: Writer", 1, &[(0, "FORWARD")], [100, 100_000, 0, 0, 0]),
        // The join's main output and its side output.
        ("match", 3, &[(3, "REBALANCE"), (2, "BROADCAST")], [110, 51_000, 0, 0, 110]),
        ("late: Writer", 1, &[(3, "FORWARD")], [20, 2000, 0, 0, 0]),
    ]));
    let sources = toml::toml! {
        a = { rate = "100/s", size = "1 kB" }
        b = { rate = "300/s", size = "100 B" }
        rules = { rate = "30/s", size = "100 B" }
    };
    assert_eq!(application["sources"], sources.into());
    is_near(&application["operators"]["join"]["selectivity"], 80.0 / 400.0, 0.0);
    is_near(&application["operators"]["join"]["size_ratio"], 600.0 / 325.0, 0.005);
    says(
        &streams(&application).join("\n"),
        &[
            r#"{ from = "join", to = "late", probability = 0.25, size = "100 B" }"#,
            "a -> copy\na -> join\nb -> join\njoin -> match\nmatch -> match-sink\n",
        ],
    );
    says(&notes, &["match (BROADCAST)", "inputs of join, match", "without one: match-sink"]);
}

/// Each file has two real answers, of an unchained job whose records are strings of one length.
fn real(answers: &str) -> (toml::Table, String) {
    import(&Vec::from_iter(answers.lines()))
}

#[test]
fn a_thin_input_keeps_its_own_size() {
    // 20/s of 37 B meet 200/s of 2 kB, each behind a map that changes nothing.
    let (application, notes) = real(include_str!("samples/flink/thin.jsonl"));
    assert_eq!(application["operators"]["Smallmap"].get("size_ratio"), None);
    is_near(&application["operators"]["Dup"]["selectivity"], 2.0, 0.01);
    says(&notes, &["too little for Flink to time"]);
}

#[test]
fn two_forks_into_one_union_are_told_apart_by_their_bytes() {
    // A tenth of Route's 200/s take its side output, and all of Clean's go both ways.
    let (application, _) = real(include_str!("samples/flink/forked.jsonl"));
    let mut all = application["streams"].as_array().unwrap().iter();
    let side = all.find(|it| it.get("to") == Some(&"Merge".into())).unwrap();
    assert_eq!(side["from"], "Route".into());
    is_near(&side["probability"], 0.1 / 0.9, 0.1);
    says(&streams(&application).join("\n"), &["Clean -> Merge"]);
}

#[test]
fn a_join_a_window_and_a_broadcast_give_what_the_job_does() {
    // Paid passes half of its records as they are, and Sum has 14 keys in windows of 2 s.
    let (application, _) = real(include_str!("samples/flink/joined.jsonl"));
    let operators = &application["operators"];
    is_near(&operators["Paid"]["selectivity"], 0.5, 0.01);
    is_near(operators["Paid"].get("size_ratio").unwrap_or(&1.into()), 1.0, 0.05);
    is_near(&operators["Match"]["selectivity"], 0.25, 0.01);
    assert_eq!(operators["Sum"]["aggregate"], "{ over = '2 s' }".parse().unwrap());
    assert_eq!(operators["Sum"].get("selectivity"), None);
    assert_eq!(application["defaults"]["source"]["keys"], 14.into());
}

#[test]
fn flinks_own_maps_before_a_window_join_are_left_out() {
    let (application, notes) = real(include_str!("samples/flink/window-join.jsonl"));
    says(&streams(&application).join("\n"), &["Px -> Pair", "Py -> Pair"]);
    is_near(&application["operators"]["Pair"]["selectivity"], 1.0 / 3.0, 0.02);
    let all = &application["operators"]["All"];
    assert_eq!(all["aggregate"], "{ over = '5 s' }".parse().unwrap());
    assert_eq!((all.get("partition"), all.get("selectivity")), (None, None));
    says(&notes, &["the window of Pair is only a `selectivity`"]);
    assert!(!notes.contains("single out"), "{notes}");
}

#[test]
fn a_chain_that_has_only_just_started_is_measured_from_its_start() {
    let young = edited(FIRST, |it| {
        for vertex in it["vertices"].as_array_mut().unwrap() {
            vertex["duration"] = json!(4000);
        }
        let metrics = it["vertices"][3]["metrics"].as_object_mut().unwrap();
        metrics.values_mut().filter(|it| it.is_number()).for_each(|it| *it = json!(0));
        metrics["accumulated-busy-time"] = json!("NaN");
    });
    let (application, notes) = import(&[&young, SECOND]);
    is_near(&application["operators"]["agg"]["time"], 1.615 / 695.0, 0.005);
    says(&notes, &["only 4 s old", "incomplete for agg"]);
    assert!(!notes.contains("no busy time"), "{notes}");
}

#[test]
fn incomplete_metrics_give_placeholders_for_their_own_chain_only() {
    let incomplete = |text| {
        edited(text, |it| it["vertices"][3]["metrics"]["read-bytes-complete"] = json!(false))
    };
    let (application, notes) = import(&[FIRST, &incomplete(SECOND)]);
    assert_eq!(application["operators"]["agg"].get("time"), None);
    is_near(&application["operators"]["parse"]["selectivity"], 455.0 / 941.0, 0.005);
    says(&notes, &["incomplete or stale for agg,"]);
    let (application, notes) = import(&[&incomplete(FIRST), SECOND]);
    is_near(&application["operators"]["agg"]["time"], 1.615 / 695.0, 0.005);
    says(&notes, &["incomplete for agg, whose figures are means since"]);

    // A `SourceFunction` has no busy time, and so no clock of its own.
    let legacy = answers(&[
        ("Source: in -> parse", 1, &[], [0, 0, 50, 0, 0]),
        ("Sink: out", 1, &[(0, "FORWARD")], [50, 500, 0, 0, 0]),
    ])
    .map(|text| {
        edited(&text, |it| it["vertices"][0]["metrics"]["accumulated-busy-time"] = json!("NaN"))
    });
    let (application, notes) = import(&legacy);
    is_near(&application["sources"]["in"]["rate"], 50.0, 0.0);
    says(&notes, &["no busy time for parse"]);
}

#[test]
fn names_stay_text_and_keep_their_letters_and_digits() {
    let chain = |name: Option<&str>, description: &str| {
        let [answer, _] =
            answers(&[("Source: s", 1, &[], [0; 5]), ("", 1, &[(0, "FORWARD")], [0; 5])]);
        let text = edited(&answer, |it| {
            it["plan"]["nodes"][1]["description"] = json!(description);
            it["vertices"][1]["name"] = json!(name);
            if name.is_none() {
                *it = it["plan"].take();
            }
        });
        let (application, notes) = import(&[text]);
        let names =
            |role: &str| Vec::from_iter(application[role].as_table().unwrap().keys().cloned());
        ([names("operators"), names("sinks")].concat().join("|"), notes)
    };
    let long = "x".repeat(150);
    for (name, description, expected) in [
        (Some("a -> b -> Sink: k"), "a -&gt; b<br/>+- Sink: k<br/>", "a b|k"),
        (
            None,
            "caf&eacute; &quot;#1&quot;<br/>[x] = 1<br/>+- 出口: Writer<br/>",
            "café 1 x 1|出口",
        ),
        (Some("sum -> Sink: k"), "Window(A(5), B, C)<br/>+- Sink: k<br/>", "sum|k"),
        (
            None,
            "a<br/>:- k: Writer<br/>:  +- k: Committer<br/>+- b<br/>   +- Sink: l<br/>",
            "a|k|l",
        ),
        (None, "a -&gt; (f(x, y) -&gt; Sink: k, Sink: l(1))", "a|k|l(1)"),
        (
            Some("[vertex-1]Calc[2] -> t[3]: Writer"),
            "[2]:Calc(x)<br/>+- t[3]: Writer<br/>",
            "Calc-2|t-3",
        ),
        (None, &format!("{long}<br/>+- Sink: Writer<br/>"), &format!("{long}|Sink")),
    ] {
        let (names, notes) = chain(name, description);
        assert_eq!(names, expected);
        assert!(!notes.contains("single out"), "{notes}");
    }
    let (names, notes) = chain(None, "S<br/>+- evil<br/>format = 2<br/>   +- Sink: k<br/>");
    assert!(names == "S-2|k" && notes.contains("(with evil format = 2)"), "{names}: {notes}");
    says(&notes, &["single out one of the job's: s, S-2."]);
}

#[test]
fn a_damaged_answer_is_refused_or_becomes_valid_toml() {
    let check = |texts: [&str; 2]| {
        let Ok(imported) = attempt(&texts, "") else { return 0 };
        let (_, body) = imported.toml.split_once("\nformat = 1\n").unwrap();
        assert!(
            !body.contains("NaN/") && !body.contains("= NaN") && !body.contains("= inf"),
            "{body}"
        );
        usize::from(imported.toml.parse::<toml::Table>().expect(body).contains_key("streams"))
    };
    let mut random = Seed::new(1).named("damaged answers").random();
    let accepted: usize = (0..1000).map(|_| check([FIRST, &damaged(SECOND, &mut random)])).sum();
    assert!((1..1000).contains(&accepted), "{accepted}");

    let keys = [
        "/parallelism",
        "/start-time",
        "/duration",
        "/metrics/read-records",
        "/metrics/write-records",
        "/metrics/read-bytes",
        "/metrics/accumulated-busy-time",
        "/metrics/accumulated-idle-time",
    ];
    let values = [
        json!(-1),
        json!(0),
        json!(1e-300),
        json!(1e300),
        json!(i64::MAX),
        json!(i64::MIN),
        json!("NaN"),
    ];
    for (vertex, key) in (0..4).flat_map(|vertex| keys.map(|key| (vertex, key))) {
        for value in &values {
            let set = |text| {
                edited(text, |it| *it["vertices"][vertex].pointer_mut(key).unwrap() = value.clone())
            };
            check([&set(FIRST), SECOND]);
            check([FIRST, &set(SECOND)]);
            check([&set(FIRST), &set(SECOND)]);
        }
    }
}

#[test]
fn answers_that_another_tool_saved_again_give_the_same() {
    fn respell(value: &mut Json, spell: fn(&Json) -> Json) {
        match value {
            Json::Number(_) => *value = spell(value),
            Json::Array(items) => items.iter_mut().for_each(|item| respell(item, spell)),
            Json::Object(keys) => keys.values_mut().for_each(|item| respell(item, spell)),
            _ => {}
        }
    }
    let expected = import(&[FIRST, SECOND]);
    let spellings: [fn(&Json) -> Json; 2] =
        [|own| json!(own.to_string()), |own| json!(own.as_f64())];
    for spell in spellings {
        let texts = [FIRST, SECOND].map(|text| edited(text, |it| respell(it, spell)));
        assert_eq!(import(&texts), expected);
    }
    let pasted = [FIRST, SECOND].map(|text| text.replace("Source: ", "Source:\u{a0}"));
    assert_eq!(import(&pasted), expected);
    let in_seconds = edited(SECOND, |it| it["now"] = json!(1798760230.324));
    says(
        &attempt(&[FIRST, &in_seconds], "").unwrap_err().to_string(),
        &["230.324 is no time in ms"],
    );
}
