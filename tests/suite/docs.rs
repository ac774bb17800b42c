//! Every example in the manual is run or parsed, and every link in it leads somewhere.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::{Sandbox, files_under, project};

struct Block {
    page: PathBuf,
    language: String,
    text: String,
    /// The prose between the previous block and this one.
    lead: String,
}

fn pages() -> Vec<PathBuf> {
    [files_under(&project("docs"), "md"), vec![project("README.md").into()]].concat()
}

fn blocks(page: &Path) -> Vec<Block> {
    let text = std::fs::read_to_string(page).unwrap();
    let parts = Vec::from_iter(text.split("```"));
    let block = |[lead, fenced]: &[&str; 2]| {
        let (language, text) = fenced.split_once('\n').unwrap();
        let (language, text, lead) = (language.into(), text.into(), lead.to_string());
        Block { page: page.into(), language, text, lead }
    };
    parts.as_chunks().0.iter().map(block).collect()
}

fn blocks_in(language: &str) -> Vec<Block> {
    let all = pages().into_iter().flat_map(|page| blocks(&page));
    all.filter(|block| block.language == language).collect()
}

/// The arguments of each `edgeplace` command in a block, up to any pipe or redirection.
fn commands(block: &Block) -> Vec<Vec<String>> {
    let text = block.text.replace("\\\n", " ");
    let lines = text.lines().filter_map(|line| {
        line.strip_prefix("edgeplace ").or(line.strip_prefix("cargo run --release -- "))
    });
    let words = |line| shlex::split(line).expect(line).into_iter();
    lines
        .map(|line| {
            words(line)
                .take_while(|word| !["|", ">", "&&", "--"].contains(&word.as_str()))
                .collect()
        })
        .collect()
}

fn borrowed(words: &[String]) -> Vec<&str> {
    words.iter().map(String::as_str).collect()
}

/// Where the links of a page lead within the project, its images included.
fn links(page: &Path) -> Vec<String> {
    let text = std::fs::read_to_string(page).unwrap();
    let between = |(open, close)| text.split(open).skip(1).flat_map(move |s| s.split(close).next());
    let targets = [("](", ')'), ("<img src=\"", '"')].into_iter().flat_map(between);
    targets.filter(|target| !target.starts_with("http")).map(String::from).collect()
}

/// The files and folders that prose names in backticks, other than in links.
fn named_files(prose: &str) -> Vec<&str> {
    let ends = ["/", ".toml", ".json", ".csv", ".tex", ".pdf", ".html", ".md", ".yaml", ".java"];
    let parts = Vec::from_iter(prose.split('`'));
    let unlinked = parts.as_chunks().0.iter().filter(|[before, _]| !before.ends_with('['));
    let names = unlinked.map(|[_, code]| *code).filter(|code| !code.contains(' '));
    names.filter(|name| ends.iter().any(|end| name.ends_with(end))).collect()
}

/// Whether the end of some path below `folder` is `name`.
fn holds(folder: &Path, name: &str) -> bool {
    let mut paths = std::fs::read_dir(folder).into_iter().flatten().map(|e| e.unwrap().path());
    paths.any(|path| path.ends_with(name) || holds(&path, name))
}

/// Does what a page tells its reader to do, and checks what it quotes and the files that it names.
///
/// - The JSON files that it links to are there from the start.
/// - A `toml` or `latex` block is added to the last such file that the prose has named.
/// - Each paragraph of a `text` block is whole lines of what the block before it printed.
/// - Commands that need a Flink are left to `.ci/steps/flink.sh`, and Python to `test_manual.py`.
fn follow(page: &str, sandbox: Sandbox) {
    let page = PathBuf::from(project(page));
    for link in links(&page).iter().filter(|link| link.ends_with(".json")) {
        let content = std::fs::read(page.with_file_name(link)).unwrap();
        sandbox.write(link.rsplit('/').next().unwrap(), content);
    }
    let (blocks, mut named, mut printed, mut quotes) = (blocks(&page), Vec::new(), None, 0);
    for block in &blocks {
        named.extend(named_files(&block.lead));
        match (block.language.as_str(), printed.take()) {
            ("sh", _) => {
                let is_local =
                    |words: &Vec<String>| !words.iter().any(|w| w.starts_with("--flink"));
                let local = commands(block).into_iter().filter(is_local);
                let ran = local.map(|words| sandbox.ok(&borrowed(&words)));
                let text: String = ran.map(|ran| ran.stdout + &ran.stderr).collect();
                printed = Some(format!("\n{text}"));
            }
            ("text", Some(printed)) => {
                for lines in block.text.trim_end().split("\n\n") {
                    let found = printed.contains(&format!("\n{lines}\n"));
                    assert!(found, "{page:?} quotes\n{lines}\n\nbut the output is{printed}");
                }
                quotes += 1;
            }
            (language @ ("toml" | "latex"), _) => {
                let end = if language == "toml" { ".toml" } else { ".tex" };
                let file = named.iter().rfind(|file| file.ends_with(end)).expect(&block.text);
                let start = std::fs::read_to_string(sandbox.path(file)).unwrap_or_default();
                sandbox.write(file, start + &block.text);
                named.extend(block.text.split(['{', '}']).filter(|s| s.starts_with("reports/")));
            }
            _ => {}
        }
    }
    let text = std::fs::read_to_string(&page).unwrap();
    named.extend(named_files(text.rsplit("```").next().unwrap()));
    for name in named {
        assert!(holds(&sandbox.path(""), name), "{page:?} names {name}, which nothing wrote");
    }
    let count = |language| blocks.iter().filter(|block| block.language == language).count();
    let of_python =
        blocks.windows(2).filter(|b| b[0].language == "python" && b[1].language == "text");
    assert!(quotes > 0, "{page:?} quotes no output");
    assert_eq!(quotes + of_python.count(), count("text"), "{page:?} quotes no command's output");
}

/// Whether a JSON Schema allows the keys of a value, and its words where it lists them. A fragment
/// may leave out what is required.
fn allows(schema: &Value, value: &Value) -> bool {
    let list = |key| schema.get(key).and_then(Value::as_array);
    if let Some(forms) = list("anyOf").or(list("oneOf"))
        && !forms.iter().any(|form| allows(form, value))
    {
        return false;
    }
    let may_be = |kind| schema.get("type").is_none_or(|only| only == kind);
    let is_listed = list("enum").is_none_or(|words| words.contains(value))
        && schema.get("const").is_none_or(|word| word == value);
    let of_key =
        |key: &str| schema["properties"].get(key).unwrap_or(&schema["additionalProperties"]);
    let fits = match value {
        Value::Object(keys) => may_be("object") && keys.iter().all(|(k, v)| allows(of_key(k), v)),
        Value::Array(items) => may_be("array") && items.iter().all(|v| allows(&schema["items"], v)),
        _ => schema["type"] != "object" && schema["type"] != "array",
    };
    *schema != false && is_listed && fits
}

#[test]
fn every_block_is_in_a_language_that_a_test_reads() {
    // Text is output or a formula. CI typesets the files that the LaTeX blocks include.
    let known =
        ["toml", "sh", "json", "python", "rust", "rust,no_run", "latex", "dot", "csv", "text"];
    for Block { page, language, .. } in pages().iter().flat_map(|page| blocks(page)) {
        assert!(known.contains(&language.as_str()), "{page:?} has a block of `{language}`");
    }
}

#[test]
fn toml_parses_and_whole_scenarios_load() {
    let mut loaded = 0;
    for Block { page, text, .. } in blocks_in("toml") {
        let table: toml::Table = text.parse().unwrap_or_else(|error| panic!("{page:?}: {error}"));
        let names_a_file = table.get("application").is_some_and(|own| own.get("file").is_some());
        if table.contains_key("compare") && table.contains_key("application") && !names_a_file {
            let result = edgeplace::Scenario::parse(&text, &edgeplace::Registry::new());
            result.unwrap_or_else(|error| panic!("{page:?}: {error}"));
            loaded += 1;
        }
    }
    assert!(loaded > 0);
}

#[test]
fn toml_has_only_keys_that_exist() {
    let schema: Value = serde_json::from_str(&edgeplace::json_schema()).unwrap();
    // A fragment may begin at the top, in the application or topology, or in an operator or link.
    let [application, topology] =
        ["application", "topology"].map(|key| &schema["properties"][key]["anyOf"][1]);
    let operator = &application["properties"]["operators"]["additionalProperties"];
    let link = &topology["properties"]["links"]["additionalProperties"];
    let exists = |entry: &Value| {
        [&schema, application, topology, operator, link].iter().any(|table| allows(table, entry))
    };
    for wrong in ["run.durration = 1", "operators.a.service = 'even'", "placers.a.budgett = 1"] {
        assert!(!exists(&toml::from_str(wrong).unwrap()), "{wrong}");
    }
    for Block { page, text, .. } in blocks_in("toml") {
        let table: toml::Table = text.parse().unwrap();
        // Those two are of Cargo's manifest and of a saved placement.
        for (key, value) in table.iter().filter(|e| e.0 != "dependencies" && e.0 != "placement") {
            assert!(exists(&serde_json::json!({ key: value })), "{page:?}: {key} = {value}");
        }
    }
}

#[test]
fn commands_parse() {
    let sandbox = Sandbox::new();
    for block in blocks_in("sh") {
        for words in commands(&block) {
            // Arguments are read in order, so a wrong one is refused before `--help` is seen.
            let ran = sandbox.run(&[borrowed(&words), vec!["--help"]].concat());
            assert_eq!(ran.code, Some(0), "{:?}: {words:?}: {}", block.page, ran.stderr);
        }
    }
}

#[test]
fn json_parses() {
    for Block { page, text, .. } in blocks_in("json") {
        for value in serde_json::Deserializer::from_str(&text).into_iter::<Value>() {
            assert!(value.is_ok(), "{page:?}: {value:?}");
        }
    }
}

#[test]
fn code_is_what_the_examples_step_of_ci_runs() {
    let example = std::fs::read_to_string(project("examples/own_placer.rs")).unwrap();
    for Block { page, text, .. } in blocks_in("rust").into_iter().chain(blocks_in("rust,no_run")) {
        // The library's pages are doctests of `sim/lib.rs`.
        let doctest = page.ends_with("library.md") || page.ends_with("simulation.md");
        assert!(doctest || example.contains(&text), "{page:?}: {text}");
    }
    // The Python package's tests run the blocks of the pages that they name.
    let tested = std::fs::read_to_string(project("python/tests/test_manual.py")).unwrap();
    let name = |page: &Path| format!("{}\"", page.file_name().unwrap().display());
    let pages = blocks_in("python").into_iter().map(|block| block.page);
    let others = Vec::from_iter(pages.filter(|page| !tested.contains(&name(page))));
    assert_eq!(others, [Path::new(&project("docs/own-placer.md"))]);
}

#[test]
fn graphs_import_and_tables_are_rectangular() {
    for block in blocks_in("dot") {
        Sandbox::new().write("graph.dot", block.text).ok(&["import", "graph.dot"]);
    }
    for Block { page, text, .. } in blocks_in("csv") {
        assert!(
            csv::Reader::from_reader(text.as_bytes()).records().all(|row| row.is_ok()),
            "{page:?}"
        );
    }
}

#[test]
fn the_readme_quotes_its_first_command() {
    let (sandbox, scenario) = (Sandbox::new(), "scenarios/traffic-lights.toml");
    sandbox.write(scenario, std::fs::read(project(scenario)).unwrap());
    follow("README.md", sandbox);
}

#[test]
fn the_tutorial_runs_from_start_to_end() {
    follow("docs/tutorial.md", Sandbox::new());
}

#[test]
fn each_page_of_the_guide_runs_from_start_to_end() {
    let pages = files_under(&project("docs/guide"), "md");
    assert!(!pages.is_empty());
    std::thread::scope(|scope| {
        for page in &pages {
            scope.spawn(move || follow(page.to_str().unwrap(), Sandbox::new()));
        }
    });
}

#[test]
fn the_page_on_bundled_files_lists_them_as_the_command_does() {
    let page = std::fs::read_to_string(project("docs/bundled.md")).unwrap();
    for kind in ["scenarios", "topologies"] {
        let listed = Sandbox::new().ok(&["list", kind]).stdout.replace("\n   ", " ");
        let row = |line: &str| {
            let words = Vec::from_iter(line.split_whitespace());
            format!("| `{}` | {} |\n", words[0], words[1..].join(" "))
        };
        let rows: String = listed.lines().skip(1).map(row).collect();
        assert!(page.contains(&format!("|---|\n{rows}\n")), "docs/bundled.md needs:\n{rows}");
    }
}

#[test]
fn the_manual_names_every_flag_and_every_option_of_a_placer() {
    let manual = String::from_iter(pages().iter().map(|p| std::fs::read_to_string(p).unwrap()));
    let printed = |args: &[&str]| Sandbox::new().ok(args).stdout;
    let first_words = |text: &str, indent: usize| {
        let lines = text.lines().filter_map(|line| line.strip_prefix(&" ".repeat(indent)));
        Vec::from_iter(lines.filter_map(|line| line.split(' ').next()).map(String::from))
    };
    let mut missing = Vec::new();
    let (help, placers) = (printed(&["--help"]), printed(&["list", "placers"]));
    let commands = help.split("\n\n").find(|part| part.starts_with("Commands:")).unwrap();
    let commands = first_words(commands, 2).into_iter().filter(|c| !["", "help"].contains(&&**c));
    let mut flags = Vec::new();
    for command in commands {
        let help = printed(&[&command, "--help"]);
        flags.extend(first_words(&help, 6).into_iter().filter(|word| word.starts_with("--")));
    }
    // The flags of `import` are described as the keys that stand beside `file`.
    let is_named = |flag: &&String| {
        manual.contains(*flag) || manual.contains(&format!("`{}`", flag[2..].replace('-', "_")))
    };
    missing.extend(flags.iter().filter(|flag| !is_named(flag)).map(String::as_str));
    let options = first_words(&placers, 22);
    let options = Vec::from_iter(options.iter().filter_map(|word| word.strip_suffix(':')));
    missing.extend(options.iter().filter(|option| !manual.contains(&format!("`{option}"))));
    assert!(flags.len() > 100 && options.len() > 40, "{flags:?} {options:?}");
    assert_eq!(missing, [""; 0]);
}

#[test]
fn the_index_has_every_page_and_the_readme_has_the_guide() {
    for (index, folder) in [("docs/README.md", "docs"), ("README.md", "docs/guide")] {
        let index = PathBuf::from(project(index));
        let linked = Vec::from_iter(links(&index).iter().map(|link| index.with_file_name(link)));
        for page in files_under(&project(folder), "md") {
            assert!(page == index || linked.contains(&page), "{index:?} lacks {page:?}");
        }
    }
}

#[test]
fn links_lead_to_files_and_headings() {
    let anchor = |heading: &str| {
        let kept = heading.trim_start_matches('#').trim().to_lowercase().replace(' ', "-");
        kept.replace(|c: char| !(c.is_alphanumeric() || "-_".contains(c)), "")
    };
    for page in pages() {
        for target in &links(&page) {
            let (file, heading) = target.split_once('#').unwrap_or((target, ""));
            let file = if file.is_empty() { page.clone() } else { page.with_file_name(file) };
            assert!(file.exists(), "{page:?} links to {target}");
            if !heading.is_empty() {
                let linked = std::fs::read_to_string(file).unwrap();
                let mut headings = linked.lines().filter(|line| line.starts_with('#'));
                assert!(headings.any(|line| anchor(line) == heading), "{page:?} links to {target}");
            }
        }
    }
}
