//! CSV files of sites.

use super::*;

/// The names of the nodes that have this key, or this tier.
fn nodes_with(toml: &toml::Table, key: &str) -> String {
    let nodes = toml["nodes"].as_table().unwrap().iter();
    let has = |node: &toml::Value| node.get(key).is_some() || node["tier"].as_str() == Some(key);
    Vec::from_iter(nodes.filter(|(_, node)| has(node)).map(|(name, _)| name.as_str())).join(" ")
}

fn links(toml: &toml::Table) -> String {
    Vec::from_iter(toml["links"].as_table().unwrap().keys().map(String::as_str)).join(" ")
}

#[test]
fn a_flat_file_gets_a_cloud_and_shared_radios() {
    let (toml, notes) = import(SITES, "default = ['radio.range=0.3km']\nlatency = '8 ms'");
    let expected: toml::Table = r#"
        defaults.radio = { range = "300 m", bandwidth = "100 Mbps", latency = "5 ms" }
        cell = { tier = "fog", cpu = "3000 MIPS", position = { lat = -41.29, lon = 174.78 }, radio = {} }
        link = { between = ["n8120", "cloud"], bandwidth = "1 Gbps", latency = "8 ms" }"#
        .parse()
        .unwrap();
    assert_eq!(toml["defaults"], expected["defaults"]);
    assert_eq!(toml["nodes"]["n70345"], expected["cell"]);
    assert_eq!(toml["links"]["n8120-cloud"], expected["link"]);
    assert_eq!(nodes_with(&toml, "radio"), "n70012 n70345 n8120");
    says(&notes, &["added node `cloud`", "STATE, POSTCODE", "--default radio.bandwidth"]);
    assert!(!notes.contains("unlimited range"), "{notes}");

    let (toml, _) = import(SITES, "cloud = 70345");
    assert_eq!(links(&toml), "n70012-n70345 n8120-n70345");
    assert_eq!(nodes_with(&toml, "cloud"), "n70345");
    says(&nodes_with(&import(SITES, "names = 'labels'").0, "radio"), &["12 Hill St"]);
}

#[test]
fn the_deepest_level_of_a_tree_are_its_cells() {
    for text in [SITE_TREE, &SITE_TREE.replace("Level", "Floor")] {
        let (toml, _) = import(text, "km_per_ms = 1");
        assert_eq!(links(&toml), "n1-n0 n2-n0 n3-n1 n4-n1");
        let kinds = ["radio", "cloud", "position"].map(|key| nodes_with(&toml, key));
        assert_eq!(kinds, ["n3 n4", "n0", "n0 n1 n2 n3 n4"]);
        // A hundredth of a degree of latitude is 1,112 m.
        assert_eq!(toml["links"]["n1-n0"]["latency"].as_str(), Some("1.112 ms"));
    }
}

#[test]
fn a_plane_has_units_ranges_and_equipment() {
    let text = "Masts\n\nName;X (km);y;Radius;cpu\nA \"1\";-1,5;20 ft;400;500\nB;0,25;-7;;\n";
    let expected: toml::Table = r#"
        "A 1" = { tier = "fog", cpu = "500 MIPS", position = { x = "-1500 m", y = "6.096 m" }, radio = { range = "400 m" } }
        B = { tier = "fog", cpu = "3000 MIPS", position = { x = "250 m", y = "-7 m" }, radio = {} }
        cloud = { tier = "cloud", cpu = "10000 MIPS" }"#
        .parse()
        .unwrap();
    assert_eq!(import(text, "").0["nodes"].as_table(), Some(&expected));
    let (toml, _) = import("5,174.78,-41.29\n6,174.7,-41.2\n", "columns = 'id,lon,lat'");
    assert_eq!(toml["nodes"]["n5"]["position"]["lat"].as_float(), Some(-41.29));
    let (toml, _) = import("id,x,y\n-,-,\n1,0,0\n2,9,9\n", "");
    assert_eq!(nodes_with(&toml, "radio"), "n1 n2");
}

#[test]
fn a_row_of_units_gives_each_column_its_own() {
    let (toml, _) = import("name,x,y,cpu,memory\n-,km,km,MIPS,GB\na,0,0,,\nb,5,2,60,4\n", "");
    let site = &toml["nodes"]["b"];
    let found = [&site["position"]["x"], &site["cpu"], &site["memory"]].map(|own| own.as_str());
    assert_eq!(found, ["5000 m", "60 MIPS", "4 GB"].map(Some));
}

#[test]
fn a_last_row_without_a_position_is_a_site_if_anything_says_so() {
    for (text, keys, expected) in [
        ("name,x,y,tier\na,0,0,\nb,5,5,\ndc,,,cloud\n", "", "a-dc b-dc"),
        ("name,x,y\na,0,0\nb,5,5\ndc,,\n", "cloud = 'DC'", "a-dc b-dc"),
        ("name,x,y,parent\na,0,0,hub\nb,5,5,hub\nhub,,,dc\ndc,,,\n", "", "a-hub b-hub hub-dc"),
    ] {
        let (toml, notes) = import(&format!("{text}From a survey,,\n"), keys);
        assert_eq!([links(&toml), nodes_with(&toml, "cloud")], [expected, "dc"]);
        says(&notes, &["left out what follows the data, from `From a survey,,`"]);
    }
    let cell = "name,x,y,tier\na,0,0,fog\nb,5,5,fog\nc,,,fog\n";
    says(&refusal(cell, ""), &["sample:4", "no position"]);
}

#[test]
fn faults_are_named_with_their_line() {
    for (text, keys, words) in [
        ("id,x,y\n1,0,0\n1,5,5\n", "", "sample:3|two nodes have the id `1`"),
        ("id,x,y\n1,0,0\n2,,\n3,5,5\n", "", "sample:3|no position"),
        ("id,x,y,parent\n1,0,0,-1\n2,5,5,9\n", "", "sample:3|no site has the id `9`"),
        ("id,x,y,parent\n1,0,0,2\n2,5,5,1\n", "", "lead back"),
        ("lat,lon\n174.7,-41.2\n", "", "swapped|columns = [\"lon\", \"lat\"]"),
        ("X,Y\n174.7,-41.2\n174.8,-41.3\n", "", "within 1 m|columns = [\"lon\", \"lat\"]"),
        ("x,y,range\n0,0,-4\n", "", "not a possible range"),
        (SITES, "default = 'radio.reach=3m'", "`reach` cannot be set|range"),
        (SITES, "default = 'radio.range=3'", "needs a unit"),
        (GML, "columns = 'x,y'", "`columns` is for CSV"),
    ] {
        says(&refusal(text, keys), &Vec::from_iter(words.split('|')));
    }
}

#[test]
fn toml_and_traces_are_no_sites() {
    let toml = "# x, y\ndescription = '''\nat x and y\n'''\n";
    for text in [toml, "[nodes.x]\n[nodes.x.y]\n", LOAD, LOAD_SAVED] {
        assert!(convert("file.csv", text, &options(""), Destination::Text).unwrap().is_none());
    }
}
