//! Every key and flag that a message names exists.

use std::collections::BTreeSet;

use serde_json::Value;
use syn::visit::Visit;

use crate::support::{Sandbox, files_under, project};

#[derive(Default)]
struct Literals(Vec<String>);

impl Visit<'_> for Literals {
    fn visit_lit_str(&mut self, literal: &syn::LitStr) {
        self.0.push(literal.value());
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        // Whatever stands between its quotes, since a macro's arguments are not parsed.
        self.0.extend(call.tokens.to_string().split('"').skip(1).step_by(2).map(String::from));
    }

    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        if module.ident != "tests" {
            syn::visit::visit_item_mod(self, module);
        }
    }

    fn visit_attribute(&mut self, _: &syn::Attribute) {}
}

/// Each word of the program's texts, with its file.
fn words() -> BTreeSet<(String, String)> {
    let mut words = BTreeSet::new();
    for file in files_under(&project("sim"), "rs") {
        let name = file.strip_prefix(project("sim")).unwrap().display().to_string();
        let mut literals = Literals::default();
        // Slurm's flags are not ours.
        if !name.contains("tests") && !["manual.rs", "study/sbatch_options.rs"].contains(&&*name) {
            literals
                .visit_file(&syn::parse_file(&std::fs::read_to_string(&file).unwrap()).unwrap());
        }
        let is_part = |c: char| c.is_alphanumeric() || "-_.{}/".contains(c);
        let each = literals
            .0
            .iter()
            .filter(|text| text.contains(' '))
            .flat_map(|text| text.split(|c| !is_part(c)));
        words.extend(each.map(|word| (word.trim_end_matches('.').to_string(), name.clone())));
    }
    words
}

/// Whether the schema has a dotted key. A part in capitals or braces stands for any.
fn has(schema: &Value, root: &Value, path: &[&str]) -> bool {
    let [first, rest @ ..] = path else { return true };
    let any = first.contains('{') || first.chars().all(|c| c.is_ascii_uppercase());
    let named = schema["properties"].as_object().into_iter().flatten();
    let inner = named.filter(|(key, _)| any || key == first).map(|(_, inner)| inner);
    let forms =
        ["anyOf", "oneOf", "allOf"].iter().filter_map(|key| schema[key].as_array()).flatten();
    let referred = schema["$ref"].as_str().and_then(|pointer| root.pointer(&pointer[1..]));
    inner
        .chain(Some(&schema["additionalProperties"]).filter(|more| more.is_object()))
        .any(|inner| has(inner, root, rest))
        || forms.chain(referred).any(|form| has(form, root, path))
}

#[test]
fn every_key_and_flag_that_a_message_names_exists() {
    let sandbox = Sandbox::new();
    let schema: Value = serde_json::from_str(&sandbox.ok(&["schema"]).stdout).unwrap();
    let help = sandbox.ok(&["completions", "bash"]).stdout;
    let flags: BTreeSet<_> = help.split([' ', '"', '\n']).collect();
    let (mut checked, mut unknown) = (0, Vec::new());
    for (word, file) in words() {
        let path: Vec<_> = word.split('.').collect();
        let is_file =
            path.last().is_some_and(|end| ["toml", "json", "csv", "dot", "md"].contains(end));
        let known = match word.strip_prefix("--") {
            Some(flag)
                if flag.starts_with(|c: char| c.is_ascii_lowercase()) && !flag.contains('{') =>
            {
                flags.contains(&*word)
            }
            _ if path.len() > 1 && !is_file && schema["properties"].get(path[0]).is_some() => {
                has(&schema, &schema, &path)
            }
            _ => continue,
        };
        checked += 1;
        unknown.extend((!known).then(|| format!("{word} in {file}")));
    }
    assert!(checked > 50 && unknown.is_empty(), "of {checked}: {unknown:#?}");
    assert!(!has(&schema, &schema, &["topology", "links", "NAME", "energy"]));
}
