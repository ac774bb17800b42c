//! Reads what each module of a crate defines, imports and mentions. Test code is left out.

use std::collections::{BTreeMap, BTreeSet};

use syn::buffer::{Cursor, TokenBuffer};
use syn::visit::{self, Visit};
use syn::{Attribute, ImplItem, Item, UseTree, Visibility};

/// Gives the text of a file, by its path from the folder of `lib.rs`.
pub type Sources<'a> = &'a dyn Fn(&str) -> Option<String>;

/// A path such as `super::a::B`, split at the colons.
pub type Segments = Vec<String>;

#[derive(Default)]
pub struct Module {
    pub file: String,
    /// Its items, other than modules.
    pub items: BTreeSet<String>,
    /// Its structs, enums, traits and aliases, each with the function that it is local to.
    pub types: BTreeSet<(String, Option<String>)>,
    /// The names that `use` brings in, each with its path.
    pub aliases: Vec<(String, Segments)>,
    pub globs: Vec<Segments>,
    /// The paths in its code and in its private `use` items.
    pub mentions: BTreeSet<Segments>,
}

/// Every module, by its path from the root of the crate.
pub fn read(sources: Sources<'_>) -> BTreeMap<Segments, Module> {
    let mut reader = Reader { sources, found: Found::default(), at: Vec::new(), scope: None };
    reader.file(&["lib.rs".into()]);
    let Found { mut modules, declaring_macros, invocations } = reader.found;
    for (at, _, name) in invocations.into_iter().filter(|call| declaring_macros.contains(&call.1)) {
        let module = modules.get_mut(&at).unwrap();
        module.items.insert(name.clone());
        module.types.insert((name, None));
    }
    modules
}

#[derive(Default)]
struct Found {
    modules: BTreeMap<Segments, Module>,
    /// Macros with `struct $name` or the like. Their first argument is taken to be that name.
    declaring_macros: BTreeSet<String>,
    /// The module, the macro and the first capitalised word of each macro call that is an item.
    invocations: Vec<(Segments, String, String)>,
}

struct Reader<'a> {
    sources: Sources<'a>,
    found: Found,
    at: Segments,
    /// The function being read, and its variables so far, which hide items of the same name.
    scope: Option<(String, BTreeSet<String>)>,
}

impl Reader<'_> {
    fn module(&mut self) -> &mut Module {
        self.found.modules.entry(self.at.clone()).or_default()
    }

    fn file(&mut self, candidates: &[String]) {
        let found = candidates.iter().find_map(|file| Some((file, (self.sources)(file)?)));
        let (file, text) = found.unwrap_or_else(|| panic!("none of {candidates:?} exists"));
        self.module().file = file.clone();
        self.visit_file(&syn::parse_file(&text).unwrap_or_else(|error| panic!("{file}: {error}")));
    }

    fn define(&mut self, name: &impl ToString) {
        if self.scope.is_none() {
            self.module().items.insert(name.to_string());
        }
    }

    fn define_type(&mut self, name: &impl ToString) {
        self.define(name);
        let function = self.scope.as_ref().map(|(function, _)| function.clone());
        self.module().types.insert((name.to_string(), function));
    }

    fn mention(&mut self, path: Segments) {
        let variables = self.scope.as_ref().map(|(_, variables)| variables);
        if !(path.len() == 1 && variables.is_some_and(|variables| variables.contains(&path[0]))) {
            self.module().mentions.insert(path);
        }
    }

    fn import(&mut self, tree: &UseTree, mut path: Segments, private: bool) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.import(&step.tree, path, private);
            }
            UseTree::Group(group) => {
                return group
                    .items
                    .iter()
                    .for_each(|tree| self.import(tree, path.clone(), private));
            }
            // A glob of an enum's variants names that enum.
            UseTree::Glob(_) if path[path.len() - 1].starts_with(char::is_uppercase) => {
                return self.module().mentions.extend(private.then_some(path));
            }
            UseTree::Glob(_) => return self.module().globs.push(path),
            UseTree::Name(leaf) => (&leaf.ident, None),
            UseTree::Rename(leaf) => (&leaf.ident, Some(leaf.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        if private {
            self.module().mentions.insert(path.clone());
        }
        self.module().aliases.push((alias.unwrap_or_else(|| path[path.len() - 1].clone()), path));
    }

    fn function(&mut self, signature: &syn::Signature, body: &syn::Block) {
        let outer = self.scope.replace((signature.ident.to_string(), BTreeSet::new()));
        self.visit_signature(signature);
        self.visit_block(body);
        self.scope = outer;
    }

    /// Mentions the paths among tokens that have no syntax tree, fields and methods aside.
    fn scan(&mut self, tokens: &TokenBuffer) {
        let words = words(tokens.begin());
        for (index, word) in words.iter().enumerate() {
            let after = |text: &str| index > 0 && words[index - 1] == text;
            let label = words.get(index + 1).is_some_and(|next| next == ":" || next == "=");
            if word.starts_with(char::is_alphabetic) && !after(".") && !label {
                self.mention(word.split("::").map(String::from).collect());
            }
        }
    }

    fn item_macro(&mut self, item: &syn::ItemMacro) {
        let words = words(TokenBuffer::new2(item.mac.tokens.clone()).begin());
        let declarations =
            words.windows(2).filter(|w| ["struct", "enum", "trait"].contains(&&*w[0]));
        for name in declarations.map(|pair| &pair[1]) {
            match &item.ident {
                Some(own) if name == "$" => self.found.declaring_macros.extend([own.to_string()]),
                _ => self.define_type(name),
            }
        }
        if let Some(name) = &item.ident {
            self.define(name);
        } else if let Some(first) = words.iter().find(|word| word.starts_with(char::is_uppercase)) {
            let called = item.mac.path.segments.last().unwrap().ident.to_string();
            self.found.invocations.push((self.at.clone(), called, first.clone()));
        }
    }
}

/// Tokens as text, with the brackets opened and each path as one word.
fn words(mut cursor: Cursor<'_>) -> Vec<String> {
    let mut all: Vec<String> = Vec::new();
    while let Some((token, next)) = cursor.token_tree() {
        let word = token.to_string();
        if let Some((inside, ..)) = cursor.any_group() {
            all.push("(".into());
            all.extend(words(inside));
            all.push(")".into());
        } else if let [.., path, first, second] = &mut all[..]
            && [&*first, &*second] == [":", ":"]
        {
            *path = format!("{path}::{word}");
            all.truncate(all.len() - 2);
        } else {
            all.push(word);
        }
        cursor = next;
    }
    all
}

fn only_for_tests(attributes: &[Attribute]) -> bool {
    fn needs_test(condition: &syn::Meta) -> bool {
        let syn::Meta::List(list) = condition else { return condition.path().is_ident("test") };
        let parts = syn::punctuated::Punctuated::<syn::Meta, syn::Token![,]>::parse_terminated;
        (list.path.is_ident("cfg") || list.path.is_ident("all"))
            && list.parse_args_with(parts).unwrap().iter().any(needs_test)
    }
    attributes.iter().any(|attribute| needs_test(&attribute.meta))
}

impl Visit<'_> for Reader<'_> {
    fn visit_item(&mut self, item: &Item) {
        let (attributes, name, is_type) = match item {
            Item::Struct(item) => (&item.attrs, Some(&item.ident), true),
            Item::Enum(item) => (&item.attrs, Some(&item.ident), true),
            Item::Trait(item) => (&item.attrs, Some(&item.ident), true),
            Item::Type(item) => (&item.attrs, Some(&item.ident), true),
            Item::Const(item) => (&item.attrs, Some(&item.ident), false),
            Item::Static(item) => (&item.attrs, Some(&item.ident), false),
            Item::Fn(item) => (&item.attrs, Some(&item.sig.ident), false),
            Item::Impl(item) => (&item.attrs, None, false),
            Item::Macro(item) => (&item.attrs, None, false),
            Item::Mod(item) => (&item.attrs, None, false),
            Item::Use(item) => (&item.attrs, None, false),
            _ => return,
        };
        if only_for_tests(attributes) {
            return;
        }
        match (item, name) {
            (Item::Macro(item), _) => self.item_macro(item),
            (_, Some(name)) if is_type => self.define_type(name),
            (_, Some(name)) => self.define(name),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_item_mod(&mut self, item: &syn::ItemMod) {
        let file = self.module().file.clone();
        self.at.push(item.ident.to_string());
        if item.content.is_some() {
            self.module().file = file;
            visit::visit_item_mod(self, item);
        } else {
            let stem = self.at.join("/");
            self.file(&[format!("{stem}.rs"), format!("{stem}/mod.rs")]);
        }
        self.at.pop();
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, Vec::new(), matches!(item.vis, Visibility::Inherited));
    }

    fn visit_item_fn(&mut self, item: &syn::ItemFn) {
        self.function(&item.sig, &item.block);
    }

    fn visit_impl_item(&mut self, item: &ImplItem) {
        match item {
            ImplItem::Fn(item) if only_for_tests(&item.attrs) => {}
            ImplItem::Const(item) if only_for_tests(&item.attrs) => {}
            ImplItem::Fn(item) => self.function(&item.sig, &item.block),
            _ => visit::visit_impl_item(self, item),
        }
    }

    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        let name = pattern.ident.to_string();
        // A capital marks a constant or a variant.
        if name.starts_with(char::is_uppercase) {
            self.mention(vec![name]);
        } else if let Some((_, variables)) = &mut self.scope {
            variables.insert(name);
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.mention(path.segments.iter().map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.visit_path(&call.path);
        self.scan(&TokenBuffer::new2(call.tokens.clone()));
    }

    fn visit_attribute(&mut self, attribute: &Attribute) {
        if let syn::Meta::List(list) = &attribute.meta {
            self.scan(&TokenBuffer::new2(list.tokens.clone()));
        }
    }
}
