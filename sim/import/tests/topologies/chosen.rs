//! Attributes that the user names.

use super::*;

const ALL: &str = "latency_from = 'weight'\nbandwidth_from = 'Line Rate'\ncpu_from = 'power'";

#[test]
fn any_attribute_can_be_named_in_every_format() {
    let graphml = r#"<graphml><key id="w" for="edge" attr.name="weight"/><key id="r" attr.name="line_rate"/>
        <key id="p" attr.name="power"/><graph><node id="a"><data key="p">70</data></node><node id="b"/>
        <edge source="a" target="b"><data key="w">140.0</data><data key="r">20</data></edge></graph></graphml>"#;
    for text in [
        graphml,
        "graph { a [power=70]; a -- b [weight=140, line_rate=20] }",
        r#"graph [ node [ id "a" power 70 ] node [ id "b" ] edge [ source "a" target "b" weight 140 line_rate 20 ] ]"#,
        r#"{"nodes": [{"id": "a", "power": 70}, {"id": "b"}], "links": [{"source": "a", "target": "b", "weight": 140, "line_rate": 20}]}"#,
        r#"{"entity": [{"id": "a", "power": 70, "IPT": 1}, {"id": "b"}], "link": [{"s": "a", "d": "b", "weight": 140, "line_rate": 20}]}"#,
        "id,parent,lat,lon,power,weight,line_rate\nb,-1,50,8,,,\na,b,51,8,70,140,20\n",
    ] {
        let notes = import(text, "").1;
        says(&notes, &["weight", "line_rate", "--latency-from, --bandwidth-from)", "(--cpu-from"]);
        let (topology, notes) = import(text, ALL);
        assert_eq!(link(&topology, "a-b"), "20 Mbps, 140 ms", "{text}");
        assert_eq!(topology["nodes"]["a"]["cpu"].as_str(), Some("70 MIPS"), "{text}");
        assert!(!notes.contains("weight") && !notes.contains("power"), "{notes}");

        let units = "time_unit = 'us'\nbandwidth_unit = 'MB/s'\ncpu_unit = 'GIPS'";
        let (topology, _) = import(text, &format!("{ALL}\n{units}"));
        assert_eq!(link(&topology, "a-b"), "160 Mbps, 0.14 ms", "{text}");
        assert_eq!(topology["nodes"]["a"]["cpu"].as_str(), Some("70000 MIPS"), "{text}");

        says(&refusal(text, "latency_from = 'wieght'"), &["`wieght`", "weight", "line_rate"]);
        says(&refusal(text, "cpu_from = 'ghz'"), &["`ghz`", "power"]);
    }
    assert_eq!(link(&import(BRITE, "latency_from = 'bandwidth'").0, "n10-n11"), "1 Gbps, 10 ms");
    says(&refusal("graph { a -- b }", "latency_from = 'x'"), &["its links have no attributes"]);
}

#[test]
fn a_named_attribute_takes_the_place_of_the_usual_ones() {
    for (attributes, keys, expected) in [
        ("delay 1 rtt_us 500", "latency_from = 'rtt_us'", "1 Gbps, 0.5 ms"),
        ("rttUs 500", "latency_from = 'rttus'", "1 Gbps, 0.5 ms"),
        ("hops 3", "latency_from = 'hops'", "1 Gbps, 3 ms"),
        ("rtt_ms 80", "latency_from = 'rtt_ms'\ntime_unit = '0.5 ms'", "1 Gbps, 40 ms"),
        ("label \"7ms\"", "latency_from = 'label'", "1 Gbps, 7 ms"),
        ("length \"7ms\"", "latency_from = 'length'", "1 Gbps, 7 ms"),
        ("LinkSpeedRaw 9 rate_MBps 2", "bandwidth_from = 'rate_MBps'", "16 Mbps, 5 ms"),
        ("rate 2000000", "bandwidth_from = 'rate'", "2 Mbps, 5 ms"),
        ("circuit \"OC-3\"", "bandwidth_from = 'circuit'", "155.52 Mbps, 5 ms"),
    ] {
        assert_eq!(link(&import(&pair("", "", attributes), keys).0, "n0-n1"), expected, "{keys}");
    }
    says(&import(&pair("", "", "delay 1 rtt 2"), "latency_from = 'rtt'").1, &["links: delay"]);
    let negative = pair("", "", "rate \"-5 Mbps\"");
    says(&refusal(&negative, "bandwidth_from = 'rate'"), &["not a possible bandwidth"]);
}
