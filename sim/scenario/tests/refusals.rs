use super::*;

#[test]
fn an_error_in_the_file_shows_its_line_its_key_and_the_fix() {
    for (old, new, words) in [
        ("rate =", "rte =", "scenario:12:|application.sources.camera.rte|did you mean `rate`?"),
        ("\"200/s\"", "200", "scenario:12:|application.sources.camera.rate|\"200/s\""),
        ("\"200/s\"", "200/s", "not valid TOML|in quotes: \"200/s\""),
        ("\"200/s\"", "“200/s”", "curly quotes"),
        ("\"200/s\"", "\"-200/s\"", "`rate` cannot be negative"),
        ("\"north-2\"", "\"nort-2\"", "scenario:15:|did you mean `north-2`?"),
        ("-> track ->", "-> trak ->", "scenario:9:24|did you mean `track`?"),
        (
            "to = \"archive\"",
            "to = \"detect\"",
            "cycle: detect → track → detect|split `detect`|detect-send -> track -> detect-receive",
        ),
        (
            "to = \"archive\"",
            "to = \"track\"",
            "cycle: track → track|remove this stream, or split `track`",
        ),
        ("to = \"archive\"", "to = \"lights\"", "track → lights is given twice"),
        ("probability", "probabilty", "did you mean `probability`?"),
        ("sinks.lights = { on = \"north-2\" }", "", "add sinks.lights"),
        (
            "sinks.lights = { on = \"north-2\"",
            "operators.lights = { cpu = 1",
            "`lights` has no output",
        ),
        ("cpu = 3000", "", "operator `track` has no `cpu`"),
        ("cpu = 3000", "cpu = 3000, time = \"1 ms\"", "not both"),
        ("cpu = 3000", "cpu = \"3 ms\"", "goes under `time`"),
        ("cpu = 3000", "cpu = nan", "not a finite number"),
        ("compare", "format = 2\nnovel = 1\ncompare", "format 2 is newer"),
        ("[run]", "[run]\nname = 'x'", "belongs at the top"),
        ("\"rtr\"]", "\"rtr+pr\"]", "did you mean `rtr+rp`?"),
        ("nodes.depot", "nodes.north", "two nodes are called `north`"),
        ("nodes.depot", "nodes.\"de.pot\"", "cannot hold `.`"),
        ("[\"north\", \"depot\"]", "[\"north\", \"deport\"]", "did you mean `depot`?"),
    ] {
        assert!(LIGHTS.contains(old), "{old}");
        refused(&LIGHTS.replacen(old, new, 1), &[], words);
    }
}

#[test]
fn an_error_without_a_place_has_no_margin() {
    let error = crate::input::Diagnostic::new("wrong").help("mend it");
    assert_eq!(error.to_string(), "error: wrong\n = help: mend it");
    assert_eq!(error.render(true).lines().count(), 2);
}

#[test]
fn a_bad_override_is_refused() {
    for (set, words) in [
        ("run.duration", "KEY=VALUE"),
        ("run.duraton=1s", "--set|did you mean `duration`?"),
        ("run.duration.x=1s", "not a table"),
        ("application.sources.camra.rate=1/s", "no source is called `camra`|`camera`"),
        ("application.sources.detect.rate=1/s", "among the operators"),
        ("application.streams.track->archiv.probability=1", "did you mean `track->archive`?"),
        ("application.sources.camera.jitter=0.1", "periodic"),
        ("application.operators.track.window=1.5", "whole number"),
        ("application.operators.track.cpu={uniform=[2,1]}", "reversed"),
        ("application.operators.track.on=annex", "no node here can host"),
        ("application.sinks.lights.on=node:north", "gateway"),
        ("application.sources.camera.trace={steps=[[1s,1/s]]}", "start at"),
        ("topology.links.uplnk.latency=1ms", "no link is called `uplnk`|`uplink`"),
        ("topology.nodes.north-21.cores=2", "no node is called `north-21`"),
        ("topology.nodes.depot={tier=fog,cpu=1MIPS,idle_power=2W,busy_power=1W}", "when idle"),
        ("topology=two-cloudlet", "did you mean `two-cloudlets`?"),
        ("placers.lb.serch=middle", "did you mean `search`?"),
        ("compare=fixed", "needs `on`"),
        ("compare=rtr,RTR", "twice"),
        ("placers.rtr={use=fixed,on={detct=north-1}}", "did you mean `detect`?"),
        ("placers.rtr={use=fixed,on={detect=north}}", "needs one node"),
        ("objective.latency=0", "every weight"),
        ("objective.wan=-1", "cannot be negative"),
        ("events.x={at=1s,fail=north-33}", "no node, site, tier or link is called `north-33`"),
        ("events.x={at=1s,fail=cloud-depot}", "is called `trunk`"),
        ("events.x={at=1s,fail='north <-> depot'}", "is called `uplink`"),
        ("events.x={at=1s,set={topology.links.annex-depot.latency=1s}}", "called `hall`"),
        ("events.x={at=1s,set={application.operators.track.cpu=1}}", "cannot set `cpu`"),
        ("events.x={at=1s}", "changes nothing"),
        ("events.x.at=1s", "no event is called `x`"),
        ("reconfigure.planners=none", "no trigger"),
        ("figures.only=latency-cfd", "did you mean `latency-cdf`?"),
        ("figures.latency-cdf={x_range=[0,1s],x_scale=log}", "above zero"),
    ] {
        refused(LIGHTS, &[set], words);
    }
    let split = [
        "application.operators.track.routing=split",
        "application.streams.track->lights.probability=0.5",
    ];
    refused(LIGHTS, &split, "sum to 0.6");
}

#[test]
fn what_is_past_a_limit_is_refused_before_it_is_built() {
    for (set, words) in [
        ("topology.sites.north.nodes=4000000000", "limit of 100,000"),
        ("topology.sites.north.nodes=100000", "100,004 nodes"),
        ("run.replications=1000000000000", "limit of 10,000,000"),
        ("run={instances=100000,replications=100}", "20,000,000 runs"),
        ("run.duration=1e30 s", "limit of 50 days"),
        ("run={duration=40d,warmup=40d}", "80 days"),
        ("run.seed=18446744073709551616", "limit"),
        ("application.sources.camera.rate=1e9/s", "messages in one run|--max-messages"),
        ("application.sources.camera.trace={steps=[[0s,1/s],[1s,1e9/s]]}", "messages in one run"),
        ("events.x={at=1s,set={application.sources.camera.rate=1e9/s}}", "messages in one run"),
        (
            "events.x={fail=depot,mean_time_to_failure=1us,mean_time_to_repair=1us}",
            "failures in one run",
        ),
        ("reconfigure={planners=none,every=1us}", "plans in one run"),
        ("application.operators.track.replicas=20000", "vertices"),
        ("application.defaults.operator.replicas=1000", "streams"),
        ("application.operators.track={cpu=1,window=10000,selectivity=1000}", "at once"),
    ] {
        refused(LIGHTS, &[set], words);
    }
    let (fast, far) = ("application.sources.camera.rate=1e7/s", "topology.links.trunk.latency=20s");
    load(LIGHTS, &[fast]);
    load(LIGHTS, &[far]);
    // The four streams carry 1 + 0.5 + 0.5 + 0.05 times the camera's rate.
    refused(LIGHTS, &[fast, far], "410,000,000 messages in flight|limit of 20,000,000");
    refused(LIGHTS, &[fast, &format!("events.x={{at=1s,set={{{far}}}}}")], "in flight");
    for open in ["[", "{a=", "[{a="] {
        let deep = format!("name = {}", open.repeat(100_000));
        refused(&deep, &[], "nested deeper");
        refused(LIGHTS, &[&deep], "error");
    }
    refused(
        LIGHTS,
        &[&format!("name={}x{}", "[".repeat(10_000), "]".repeat(10_000))],
        "nested deeper",
    );
    refused(&format!("{}b = 1", "a.".repeat(100_000)), &[], "nested deeper");

    let diamond = |n: usize| format!("'v{n} -> a{n} -> v{m}', 'v{n} -> v{m}',", m = n + 1);
    let streams = format!("application.streams=[{}]", (0..1100).map(diamond).collect::<String>());
    let defaults = "application={defaults={source={on=edge,rate=1/s,size=1B},operator={cpu=1,selectivity=0.5},sink={on=edge}}}";
    refused(LIGHTS, &[defaults, &streams], "paths from sources to sinks");
}
