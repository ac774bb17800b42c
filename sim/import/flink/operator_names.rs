//! Finds the operators in the name and the description that Flink gives a chain.

/// Flink's names of a chain's operators, its head first.
///
/// The chain's `name` has the operators' names, but cannot tell an arrow in one from an arrow
/// between two. The `description` sets them apart, but has descriptions, which only default to
/// the names.
pub fn in_chain(name: Option<&str>, description: &str) -> Vec<String> {
    let description = description.replace("<br/>", "\n");
    let description = html_escape::decode_html_entities(&description);
    let name = name.map(without_index);
    let Some(tree) = description.strip_suffix('\n') else {
        // Before Flink 1.15, or with `pipeline.vertex-description-mode: CASCADING`.
        return in_line(name.unwrap_or(&description));
    };
    let described = in_tree(tree);
    let Some(name) = name else { return described };
    if described.len() == 1 {
        return vec![name.into()];
    }
    let named = in_line(name);
    if named.len() == described.len() { named } else { described }
}

/// Without the `[vertex-3]` of `pipeline.vertex-name-include-index-prefix`.
fn without_index(name: &str) -> &str {
    let rest = name.strip_prefix("[vertex-").and_then(|rest| rest.split_once(']'));
    rest.map_or(name, |(_, name)| name)
}

/// From lines such as `   +- filter`. Any other line goes on with the name above it.
fn in_tree(tree: &str) -> Vec<String> {
    let mut names: Vec<String> = Vec::new();
    for line in tree.split('\n') {
        let mut branch = line;
        while let Some(rest) = branch.strip_prefix("   ").or(branch.strip_prefix(":  ")) {
            branch = rest;
        }
        match (branch.strip_prefix("+- ").or(branch.strip_prefix(":- ")), names.last_mut()) {
            (_, None) => names.push(line.into()),
            (Some(name), _) => names.push(name.into()),
            (None, Some(above)) => above.extend(["\n", line]),
        }
    }
    names
}

/// From `a -> (b -> c, d)`.
fn in_line(line: &str) -> Vec<String> {
    let (mut names, mut name, mut rest) = (Vec::new(), String::new(), line);
    // Brackets that open a fork, and those that are open within the present name.
    let (mut forks, mut brackets) = (0_usize, 0_usize);
    while let Some(next) = rest.chars().next() {
        let between = [" -> (", " -> ", ", "].into_iter().find(|between| {
            rest.starts_with(between) && (*between != ", " || (forks > 0 && brackets == 0))
        });
        if let Some(between) = between {
            names.push(std::mem::take(&mut name));
            (forks, brackets) = (forks + usize::from(between.ends_with('(')), 0);
            rest = &rest[between.len()..];
            continue;
        }
        rest = &rest[next.len_utf8()..];
        match next {
            ')' if brackets == 0 && forks > 0 => {
                forks -= 1;
                continue;
            }
            '(' | '[' => brackets += 1,
            ')' | ']' => brackets = brackets.saturating_sub(1),
            _ => {}
        }
        name.push(next);
    }
    names.push(name);
    names
}

/// What follows a role and a space of any kind.
fn after<'a>(name: &'a str, role: &str) -> Option<&'a str> {
    name.strip_prefix(role)?.strip_prefix(char::is_whitespace)
}

/// The name that the user gave a source.
pub fn of_source(name: &str) -> &str {
    after(name, "Source:").unwrap_or(name)
}

/// The name that the user gave a sink, if this is one.
pub fn of_sink(name: &str) -> Option<&str> {
    let written = name.strip_suffix(": Writer");
    after(written.unwrap_or(name), "Sink:").or(written)
}

/// Whether an operator is one that Flink puts after a sink's writer, such as `out: Committer`.
pub fn serves_sink(name: &str, sink: &str) -> bool {
    let names = [Some(name), after(name, "Sink:")];
    !name.ends_with(": Writer")
        && names
            .into_iter()
            .flatten()
            .any(|name| name.strip_prefix(sink).is_some_and(|rest| rest.starts_with(": ")))
}
