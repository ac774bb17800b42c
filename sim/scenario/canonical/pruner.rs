//! Drops each key that has the value of its row's default, or of the table that it falls back on.

use std::collections::BTreeSet;

use crate::input::keys::application::STREAM;
use crate::input::keys::mobility::MODEL;
use crate::input::keys::{Fallback, Key, SCENARIO, Shape};
use crate::placers::Registry;
use crate::scenario::tree::{Value, is_spelled, same};

/// The first table that has either key of a pair decides on both.
const PAIRS: [[&str; 2]; 4] =
    [["cpu", "time"], ["aggregate", "join"], ["until", "for"], ["bandwidth", "trace"]];

/// `root` is a checked tree.
pub fn pruned(root: &Value, registry: &Registry) -> Value {
    Pruner::new(root, registry).pruned(root, SCENARIO, &[])
}

/// What an entry of `nodes` or `links` is.
#[derive(Clone, Copy)]
enum Membership<'a> {
    Lone,
    /// It changes a node of this site, or its LAN link.
    InSite(&'a Value),
    /// Either, by the draw of the site's size.
    Open,
}

struct Pruner<'a> {
    root: &'a Value,
    registry: &'a Registry,
    /// The keys of the tables under `nodes`, `sites` and `links`, and of those within them.
    of_entries: BTreeSet<&'a str>,
    /// Those of the entries that may change a site's node or its LAN link.
    of_members: BTreeSet<&'a str>,
    /// Whether an event sets some link's `bandwidth`.
    bandwidth_changes: bool,
}

impl<'a> Pruner<'a> {
    fn new(root: &'a Value, registry: &'a Registry) -> Self {
        let topology = root.get("topology").unwrap_or(root);
        let keys_of = |wanted: &dyn Fn(&str) -> bool| -> BTreeSet<&'a str> {
            let all =
                ["nodes", "sites", "links"].into_iter().flat_map(|of| topology.entries_of(of));
            let own = all.filter(|(name, _)| wanted(name)).flat_map(|(_, table)| table.entries());
            own.flat_map(|(key, value)| value.entries().map(|inner| inner.0).chain([key])).collect()
        };
        let is_site = |name: &str| topology.get("sites").is_some_and(|sites| sites.has(name));
        let mut set = root.entries_of("events").flat_map(|(_, event)| event.entries_of("set"));
        Self {
            root,
            registry,
            of_entries: keys_of(&|_| true),
            of_members: keys_of(&|name| {
                name.rsplit_once('-').is_some_and(|(site, _)| is_site(site))
            }),
            bandwidth_changes: set.any(|(key, _)| key.ends_with("bandwidth")),
        }
    }

    fn at(&self, path: &[&str]) -> Option<&'a Value> {
        path.iter().try_fold(self.root, |table, key| table.get(key))
    }

    fn pruned(&self, value: &Value, shape: Shape, path: &[&str]) -> Value {
        let is_table = value.table().is_some();
        let entry = |name, entry: &Value, shape| {
            let path = [path, &[name]].concat();
            let entry = self.pruned(entry, shape, &path);
            let is_empty = entry.table().is_some_and(|table| table.is_empty());
            (!is_empty || self.counts_when_empty(&path)).then_some((name, entry))
        };
        match (shape.form(is_table), value.items()) {
            (table @ Shape::Table(_), _) => {
                let below = self.below(path);
                value.with_table(value.entries().filter_map(|(name, given)| {
                    let Some(key) = table.keys().find(|key| key.name == name) else {
                        return Some((name, given.clone()));
                    };
                    let layers = below.as_deref().map(|below| Lookup { own: value, below });
                    match layers.is_some_and(|layers| self.is_implied(given, key, layers, path)) {
                        true => None,
                        false => entry(name, given, key.shape),
                    }
                }))
            }
            (Shape::Named(inner), _) => value
                .with_table(value.entries().filter_map(|(name, given)| entry(name, given, *inner))),
            (Shape::Streams, streams) => {
                value.with_list(streams.iter().map(|own| self.pruned(own, STREAM, path)).collect())
            }
            (Shape::Track, _) if is_table => self.pruned(value, MODEL, path),
            (Shape::Names | Shape::List(_), [only]) => only.clone(),
            _ => value.clone(),
        }
    }

    fn counts_when_empty(&self, path: &[&str]) -> bool {
        match *path {
            ["topology", "nodes" | "links", name] => {
                !matches!(self.membership(name), Membership::InSite(_))
            }
            ["recovery" | "events"]
            | ["application" | "topology", _]
            | ["application", "sources" | "operators" | "sinks", _]
            | ["application" | "topology", "defaults", _]
            | ["topology", "sites", _, "lan"] => false,
            _ => true,
        }
    }

    fn membership(&self, name: &str) -> Membership<'a> {
        let member = name.rsplit_once('-').and_then(|(site, digits)| {
            let number =
                digits.parse::<u64>().ok().filter(|number| number.to_string() == digits)?;
            Some((self.at(&["topology", "sites", site])?, number))
        });
        let Some((site, number)) = member else { return Membership::Lone };
        match site.whole_at("nodes") {
            Some(size) if (1..=size).contains(&number) => Membership::InSite(site),
            Some(_) => Membership::Lone,
            None => Membership::Open,
        }
    }

    /// The tables that the one at `path` falls back on, in order; `None` where a draw decides.
    fn below(&self, path: &[&str]) -> Option<Vec<&'a Value>> {
        let default = |kind| self.at(&[path[0], "defaults", kind]);
        let site = |name| match self.membership(name) {
            Membership::Lone => Some(None),
            Membership::InSite(site) => Some(Some(site)),
            Membership::Open => None,
        };
        let layers = match *path {
            ["application", "sources", _] => [default("source"), None],
            ["application", "operators", _] => [default("operator"), None],
            ["application", "sinks", _] => [default("sink"), None],
            ["topology", "nodes", name] => [site(name)?, default("node")],
            ["topology", "sites", _] => [default("node"), None],
            ["topology", "links", name] => {
                [site(name)?.and_then(|site| site.get("lan")), default("link")]
            }
            ["topology", "nodes" | "sites", _, "radio"] => [default("radio"), default("link")],
            ["topology", "sites", _, "lan"] | ["topology", "defaults", "radio"] => {
                [default("link"), None]
            }
            _ => [None, None],
        };
        Some(layers.into_iter().flatten().collect())
    }

    /// Whether the table at `path` means the same without this key.
    fn is_implied(&self, value: &Value, key: &Key, layers: Lookup<'_>, path: &[&str]) -> bool {
        let Some(inherited) = layers.below.iter().find_map(|table| table.get(key.name)) else {
            return match key.fallback {
                Fallback::Value(default) => {
                    is_spelled(value, default, &key.shape, self.registry)
                        && !self.outranks_generator(key, path)
                }
                _ => self.follows_rule(value, key, layers, path),
            };
        };
        let pair = PAIRS.iter().filter(|pair| pair.contains(&key.name)).flatten();
        let mut partners = pair.filter(|other| **other != key.name);
        same(value, inherited)
            && partners.all(|other| layers.get(other).is_none())
            && !self.outranks_generator(key, path)
    }

    /// An operator's own `window` holds even where `window_share` withholds the default.
    fn outranks_generator(&self, key: &Key, path: &[&str]) -> bool {
        matches!((path, key.name), (["application", "operators", _], "window"))
            && self.at(&["application", "generate", "window_share"]).is_some()
    }

    /// The defaults that rows give in words.
    fn follows_rule(&self, value: &Value, key: &Key, layers: Lookup<'_>, path: &[&str]) -> bool {
        let is = |text: &str| is_spelled(value, text, &key.shape, self.registry);
        // Each key has draws of its own.
        let copies = |other| {
            layers.get(other).is_some_and(|other| other.table().is_none() && same(value, other))
                && !self.is_changed_above(other, path)
        };
        match (path, key.name) {
            (["application", "streams"], "probability") => is("1") && !self.may_split(layers.own),
            (["application", "generate"], "window_share") => is("1"),
            (["application", "generate"], "layers") => (layers.own.whole_at("operators"))
                .is_some_and(|count| is(&(count.saturating_sub(1).isqrt() + 1).to_string())),
            (["application", ..], "jitter" | "skew") => is("0"),
            (["application", ..], "when_full") => is("block"),
            (["application", .., "aggregate"], "every") => copies("over"),
            (["topology", ..], "busy_power") => {
                copies("idle_power")
                    || is("0 W")
                        && layers.get("idle_power").is_none()
                        && !self.is_changed_above("idle_power", path)
            }
            (["topology", ..], "bandwidth_back") => {
                copies("bandwidth")
                    && layers.get("trace").is_none()
                    && !(self.bandwidth_changes || self.is_changed_above("trace", path))
            }
            (["topology", "links", name], "wan") => {
                self.is_wan(name, layers.own) == Some(value.flag())
            }
            (["recovery"], "checkpoints") => true,
            (["recovery"], "checkpoint_every" | "store") => {
                layers.own.get("checkpoints").is_some_and(|on| !on.flag())
            }
            _ => false,
        }
    }

    /// Whether a table that falls back on the one at `path` may have this key.
    fn is_changed_above(&self, key: &str, path: &[&str]) -> bool {
        match path {
            ["topology", "defaults", _] => {
                self.of_entries.contains(key)
                    || path[2] == "link" && self.at(&["topology", "defaults", "radio"]).is_some()
            }
            ["topology", "sites", _] | ["topology", "sites", _, "lan"] => {
                self.of_members.contains(key)
            }
            _ => false,
        }
    }

    fn may_split(&self, stream: &Value) -> bool {
        let sender = stream.get("from").map_or("", Value::text);
        [("sources", "source"), ("operators", "operator")].into_iter().any(|(section, role)| {
            let own = self.at(&["application", section, sender, "routing"]);
            let routing = own.or_else(|| self.at(&["application", "defaults", role, "routing"]));
            routing.is_some_and(|routing| routing.text() == "split")
        })
    }

    /// What a link is that does not say.
    fn is_wan(&self, name: &str, link: &Value) -> Option<bool> {
        if matches!(self.membership(name), Membership::InSite(_)) {
            return Some(false);
        }
        // A gateway has none here.
        let tier = |end: &Value| {
            let path = ["topology", "nodes", end.text().trim()];
            let layers = Vec::from_iter(self.at(&path).into_iter().chain(self.below(&path)?));
            let get = |key| layers.iter().find_map(|table| table.get(key));
            let is_site = self.at(&["topology", "sites", path[2]]).is_some();
            let is_gateway = is_site || get("gateway").is_some_and(Value::flag);
            Some(get("tier").filter(|_| !is_gateway).map(Value::text))
        };
        let [a, b] = link.get("between")?.items() else { return None };
        let (a, b) = (tier(a)?, tier(b)?);
        Some(a.is_none() || a != b)
    }
}

/// A table, and those that it falls back on.
#[derive(Clone, Copy)]
struct Lookup<'a> {
    own: &'a Value,
    below: &'a [&'a Value],
}

impl<'a> Lookup<'a> {
    fn get(self, key: &str) -> Option<&'a Value> {
        self.own.get(key).or_else(|| self.below.iter().find_map(|table| table.get(key)))
    }
}
