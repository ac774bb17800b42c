//! `repeat` from the command line: the same bytes as copies written out, and reports that group.

use crate::support::{Sandbox, files_under, project};

const SHORT: [&str; 6] =
    ["--set", "run.duration=2 s", "--set", "run.warmup=1 s", "--set", "run.replications=2"];

/// `shop-chain`, by a loop.
fn forty_shops() -> String {
    let each = |line: &dyn Fn(u32) -> String| String::from_iter((1..=40).map(line));
    let cameras =
        |line: &dyn Fn(u32, u32) -> String| each(&|s| (1..=3).map(|c| line(s, c)).collect());
    let cpu = |shop| match shop {
        7 => 1800,
        23 => 1700,
        _ => 4000,
    };
    let bandwidth = |shop| if shop == 31 { 11 } else { 20 };
    [
        "name = 'Shop chain'\ncompare = ['cloud', 'in-shop', 'best']\nobjective.latency_of = 'messages'\n".into(),
        "[placers.in-shop]\nuse = 'fixed'\n".into(),
        each(&|s| format!("on.detect{s} = 'shop{s}-1'\n")),
        "on.count = 'dc'\n[application]\nstreams = [".into(),
        cameras(&|s, c| format!("'cam{s}-{c} -> detect{s}',")),
        each(&|s| format!("'detect{s} -> alert{s}',")),
        each(&|s| format!("'detect{s} -> count',")),
        "'count -> dashboard']\noperators.count = { cpu = 1e5, on = 'dc' }\n".into(),
        "sinks.dashboard = { on = 'dc', weight = 0 }\n".into(),
        cameras(&|s, c| format!("sources.cam{s}-{c} = {{ on = 'shop{s}', rate = '10/s', size = '40 kB' }}\n")),
        each(&|s| format!("operators.detect{s} = {{ cpu = 5e7, size_ratio = 0.01, on = ['shop{s}', 'dc'] }}\n")),
        each(&|s| format!("sinks.alert{s} = {{ on = 'shop{s}', deadline = '250 ms', on_time = 0.95 }}\n")),
        "[topology]\nnodes.dc = { tier = 'cloud', cpu = '12000 MIPS', cores = 64 }\n".into(),
        each(&|s| format!("sites.shop{s} = {{ tier = 'edge', nodes = 1, cpu = '{} MIPS', lan.bandwidth = '1 Gbps' }}\n", cpu(s))),
        each(&|s| format!("links.up{s} = {{ between = ['shop{s}', 'dc'], bandwidth = '{} Mbps', latency = '25 ms' }}\n", bandwidth(s))),
    ]
    .concat()
}

/// What `--json` prints, and every CSV table.
fn bytes(sandbox: &Sandbox, scenario: &str, out: &str, more: &[&str]) -> Vec<String> {
    let run = ["run", scenario, "--json", "--no-figures", "--out", out];
    let json = sandbox.ok(&[&run, more].concat()).stdout;
    let tables = files_under(sandbox.path(out).to_str().unwrap(), "csv");
    assert!(tables.len() > 3);
    tables.iter().map(|path| std::fs::read_to_string(path).unwrap()).chain([json]).collect()
}

#[test]
fn forty_shops_take_forty_lines_and_give_the_bytes_of_their_copies() {
    let bundled = std::fs::read_to_string(project("scenarios/shop-chain.toml")).unwrap();
    assert!(bundled.lines().count() <= 40);
    let sandbox = Sandbox::new();
    sandbox.write("looped.toml", forty_shops());
    sandbox.write("expanded.toml", sandbox.ok(&["check", "shop-chain", "--expand"]).stdout);
    let expected = bytes(&sandbox, "looped.toml", "looped", &SHORT);
    assert!(bytes(&sandbox, "shop-chain", "template", &SHORT) == expected);
    assert!(bytes(&sandbox, "expanded.toml", "expanded", &SHORT) == expected);
}

#[test]
fn files_hold_templates_and_each_copy_reads_its_own() {
    let sandbox = Sandbox::new();
    let topology = "repeat = { shop = 5 }\nnodes.dc = { tier = 'cloud', cpu = '90 MIPS' }
        nodes.'box{shop}' = { tier = 'edge', cpu = '9 MIPS' }
        links.'up{shop}' = { between = ['box{shop}', 'dc'], bandwidth = '1 Gbps' }";
    let scenario = "repeat.shop = 2\ncompare = ['saved']\ntopology = 'net.toml'
        run = { duration = '20 s' }
        placers.saved = { use = 'fixed', file = 'saved.toml' }
        [application]
        streams = ['in{shop} -> work{shop} -> out{shop}']
        sources.'in{shop}' = { on = 'box{shop}', size = '1 kB', arrivals = 'periodic', trace = 'load/{shop}.csv' }
        sources.in2.trace.rate_scale = 2
        operators.'work{shop}'.cpu = 100
        sinks.'out{shop}'.on = 'dc'";
    sandbox.write("in/s.toml", scenario).write("in/net.toml", topology);
    sandbox.write("in/saved.toml", "[placement]\n'work{shop}' = 'box{shop}'\nwork2 = 'dc'");
    sandbox.write("in/load/1.csv", "time,rate\n0,10\n").write("in/load/2.csv", "time,rate\n0,30\n");

    let expected = bytes(&sandbox, "in/s.toml", "first", &[]);
    let results: serde_json::Value = serde_json::from_str(expected.last().unwrap()).unwrap();
    let run = &results["runs"][0];
    assert_eq!([&run["placement"]["work1"], &run["placement"]["work2"]], ["box1", "dc"]);
    assert_eq!(["out1", "out2"].map(|sink| &run["sinks"][sink]["delivered"]), [200, 1200]);

    sandbox.write("expanded.toml", sandbox.ok(&["check", "in/s.toml", "--expand"]).stdout);
    assert!(bytes(&sandbox, "first/scenario.resolved.toml", "again", &[]) == expected);
    sandbox.refuses(&["check", "in/s.toml", "--set", "repeat.shop=3"], &["3.csv", "s.toml:8"]);
    std::fs::remove_dir_all(sandbox.path("in")).unwrap();
    assert!(bytes(&sandbox, "expanded.toml", "expanded", &[]) == expected);

    // What an importer assumes of every copy's file is said once.
    let vague = "repeat.shop = 9\ntopology.nodes.dc = { tier = 'cloud', cpu = '9 MIPS' }
        [application]\nstreams = ['a{shop} -> b']\nsinks.b.on = 'dc'
        sources.'a{shop}' = { on = 'dc', size = '1 B', trace = '{shop}.csv' }";
    (1..=9).for_each(|shop| _ = sandbox.write(&format!("{shop}.csv"), "time,value\n0,1\n5,2\n"));
    let warned = sandbox.write("vague.toml", vague).ok(&["check", "vague.toml"]).stderr;
    assert!(warned.contains("1.csv and 8 more: ") && !warned.contains("2.csv"), "{warned}");

    // Without a count of its own, a scenario takes the file's.
    let lent = "topology = 'net.toml'\n[application]\nstreams = ['a{shop} -> b']
        sources.'a{shop}' = { on = 'box{shop}', rate = '1/s', size = '1 B' }\nsinks.b.on = 'dc'";
    sandbox.write("net.toml", topology).write("lent.toml", lent);
    assert!(sandbox.ok(&["check", "lent.toml"]).stdout.contains("5 sources"));
}

#[test]
fn capacity_counts_the_cameras_that_fit() {
    // Each camera takes 15% of the one core, so six fit.
    let scenario = "repeat.cam = 2\ncompare = ['cloud']\nrun.duration = '2 s'
        topology.nodes.box = { tier = 'cloud', cpu = '1 MIPS' }
        [application]
        streams = ['cam{cam} -> detect -> alert']
        sources.'cam{cam}' = { on = 'box', rate = '1/s', size = '1 kB' }
        sources.cam2.size = '2 kB'
        operators.detect.cpu = 150000
        sinks.alert.on = 'box'";
    let sandbox = Sandbox::new();
    sandbox.write("s.toml", scenario);
    let ran = sandbox.ok(&["capacity", "s.toml", "--vary", "repeat.cam=1..64", "--no-figures"]);
    let said = ran.stdout.replace('\n', " ");
    assert!(said.contains("The highest cam count") && said.contains(" is 6;"), "{said}");
}

#[test]
fn reports_group_copies_and_name_the_worst() {
    let sandbox = Sandbox::new();
    let cut = "events.cut{shop}={ at = 1 s, for = 10 ms, fail = up{shop} }";
    let slow = "application.operators.detect12.wait=20 ms";
    let figures = "figures={ only = [placement, deadline-cdf, utilisation, latency-over-time], formats = [svg, csv] }";
    let run = ["run", "shop-chain", "--compare", "cloud", "--out", "out", "--set", cut];
    let more = ["--set", slow, "--set", "topology.links.up12.latency=1 s", "--set", figures];
    let printed = sandbox.ok(&[&run[..], &more, &SHORT].concat()).stdout;
    assert!(printed.contains("It puts detect{shop} ×40 and count on dc."), "{printed}");
    let table = printed.split("The 40 copies of alert{shop}").nth(1).unwrap();
    assert!(table.contains("  alert12, "), "{printed}");

    let files = ["report.html", "summary.tex", "figures/placement-cloud.svg"];
    let first = files.map(|file| sandbox.read(&format!("out/{file}")));
    for word in
        ["cam{shop}-{cam} ×120", "alert{shop} ×40", "cut{shop} ×40", "median of 40", "alert12"]
    {
        assert!(first[0].contains(word), "the page lacks {word}");
    }
    assert!(first[1].contains("alert12") && !first[0].contains("cam17-2"));
    assert_eq!(sandbox.read("out/figures/placement-cloud.csv").lines().count(), 1 + 120 + 41 + 41);

    files
        .iter()
        .for_each(|file| std::fs::remove_file(sandbox.path(&format!("out/{file}"))).unwrap());
    assert_eq!(sandbox.ok(&["report", "out"]).stdout, printed);
    assert!(files.map(|file| sandbox.read(&format!("out/{file}"))) == first);
}

#[test]
fn place_and_check_have_a_row_for_each_template() {
    let sandbox = Sandbox::new();
    let anywhere = "application.operators.detect{shop}.on=[edge, dc]";
    let swapped = (1..=5).map(|s| format!("placers.in-shop.on.detect{s}=shop{}-1", s % 5 + 1));
    let mut args =
        vec!["place", "shop-chain", "--compare", "in-shop", "--explain", "--set", anywhere];
    let swapped = Vec::from_iter(swapped);
    args.extend(swapped.iter().flat_map(|set| ["--set", set]));
    let placed = sandbox.ok(&args).stdout;
    assert!(placed.contains("35 on shop{shop}-1,"), "{placed}");
    assert!(placed.contains("of which detect2") && placed.lines().count() < 60, "{placed}");
    assert!(placed.contains("4 more copies are on another shop{shop}-1"), "{placed}");

    let checked = sandbox.ok(&["check", "shop-chain", "--set", "repeat.shop=1000"]).stdout;
    let row = checked.lines().find(|line| line.starts_with("detect{shop} ×1000")).unwrap();
    assert!(row.ends_with("shop23-1") && checked.lines().count() < 20, "{checked}");
}
