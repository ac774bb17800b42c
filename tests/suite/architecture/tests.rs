//! The analysis itself, on made-up crates.

use super::Structure;

fn of(files: &[(&str, &str)]) -> Structure {
    Structure::of(&|wanted| files.iter().find(|file| file.0 == wanted).map(|file| file.1.into()))
}

/// The cycles when `m/b.rs` uses `m/a.rs`, which has the given code, under the given parent.
fn cycles(parent: &str, a: &str) -> Vec<String> {
    let b = "use super::a::A; pub struct B; pub enum E { V } pub fn b() {} pub const C: u8 = 0;";
    let (parent, a) = (format!("mod a; pub mod b; {parent}"), format!("pub struct A; {a}"));
    of(&[("lib.rs", "mod m;"), ("m/mod.rs", &parent), ("m/a.rs", &a), ("m/b.rs", b)]).cycles()
}

#[test]
fn a_name_is_followed_to_the_file_that_defines_it() {
    for (parent, a, name) in [
        ("", "use super::b::B;", "B"),
        ("", "use crate::m::{b::{B as Other}};", "B"),
        ("", "fn f(_: Vec<crate::m::b::B>) {}", "B"),
        ("", "fn f() { super::b::b() }", "b"),
        ("", "use super::b::{self as other}; fn f() { other::E::V; }", "E"),
        ("", "use super::b::*; fn f(x: u8) { match x { C => {} } }", "C"),
        ("", "use super::b::E::*;", "E"),
        ("", "fn f() { use super::b::B; }", "B"),
        ("", "mod inner { use super::super::b::B; }", "B"),
        ("", "fn f() { assert!(g(&[super::b::C])); }", "C"),
        ("", "struct S { #[arg(default_value_t = super::b::C)] x: u8 }", "C"),
        ("", "pub use super::b::B; fn f(_: B) {}", "B"),
        ("", "#[cfg(not(test))] use super::b::B;", "B"),
        ("pub use b::B;", "use super::B;", "B"),
        ("pub use b::B as Other;", "use super::Other;", "B"),
        ("pub use b::b;", "fn f() { super::b() }", "b"),
        ("pub use b::*;", "fn f() { super::b() }", "b"),
        ("pub use a::*; pub use b::*;", "use super::*; impl B {}", "B"),
    ] {
        let expected = format!("m/a.rs -> m/b.rs: {name}\nm/b.rs -> m/a.rs: A");
        assert_eq!(cycles(parent, a), [expected], "{parent} {a}");
    }
}

#[test]
fn declarations_reexports_tests_and_namesakes_are_no_imports() {
    for a in [
        "pub use super::b::B;",
        "use super::b::*;",
        "use super::b::*; use other::B; fn f(_: B) {}",
        "use super::b::*; struct B; fn f(_: B) {}",
        "use super::b::*; fn f(b: u8) { g(b); assert!(b); }",
        "use super::b::*; fn f() { assert!(x.b(), S { b: 1 }); }",
        "/// See [`super::b::B`].\nfn f() { \"super::b::B\"; }",
        "#[cfg(test)] mod tests;",
        "#[cfg(all(unix, test))] use super::b::B;",
        "impl A { #[cfg(test)] fn f(_: super::b::B) {} }",
        "use super::Parent;",
    ] {
        assert_eq!(cycles("pub use a::A; pub struct Parent;", a), [""; 0], "{a}");
    }
}

#[test]
fn a_parent_that_uses_its_child_can_close_a_long_cycle() {
    let lines = ["m/a.rs -> m/mod.rs: Parent", "m/b.rs -> m/a.rs: A", "m/mod.rs -> m/b.rs: B"];
    assert_eq!(cycles("pub struct Parent(b::B);", "use super::Parent;"), [lines.join("\n")]);
}

#[test]
fn types_of_every_sort_can_share_a_name() {
    let shared = |b| {
        let root = "mod a; mod b; macro_rules! id { ($name:ident) => { struct $name; } }";
        of(&[("lib.rs", root), ("a.rs", "struct A;"), ("b.rs", b)]).shared_names()
    };
    for b in [
        "enum A {}",
        "trait A {}",
        "type A = u8;",
        "fn f() { struct A; }",
        "mod inner { struct A; }",
        "id!(/** Its Documentation. */ A);",
        "macro_rules! once { () => { enum A {} } }",
        "#[cfg(unix)] struct A; #[cfg(not(unix))] struct A(u8);",
    ] {
        assert_eq!(shared(b), ["A: a.rs, b.rs"], "{b}");
    }
    for b in ["#[cfg(test)] struct A;", "impl T for u8 { type A = u8; }", "enum E { A }", "m!(A);"]
    {
        assert_eq!(shared(b), [""; 0], "{b}");
    }
}

#[test]
fn only_subcommands_may_share_the_name_args() {
    let shared = |module: &str| {
        let (root, file) = (format!("mod {module};"), format!("{module}/mod.rs"));
        of(&[("lib.rs", &root), (&file, "mod a { struct Args; } struct Args;")]).shared_names()
    };
    assert_eq!(shared("cli"), [""; 0]);
    assert_eq!(shared("study"), ["Args: study/mod.rs, study/mod.rs"]);
}
