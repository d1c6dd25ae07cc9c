//! No two modules import each other, even by way of a third. Cargo sees to that between crates, and
//! this test within each.
//!
//! An import is an arrow between two neighbours in the tree of modules: `a::x` using `b::y::Item` is
//! an arrow from `a` to `b`. A module's own code counts as a neighbour of its children, but its
//! re-exports are only other names for their items.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use syn::visit::Visit;

use crate::scratch::{Scratch, project};

/// The names from the root of the crate down to a module or an item.
type Place = Vec<String>;

#[derive(Default)]
struct Crate {
    modules: BTreeSet<Place>,
    /// Each imported name, with what it stands for.
    aliases: BTreeMap<Place, Place>,
    /// Each path in the code, with the module that it stands in.
    uses: Vec<(Place, Place)>,
}

impl Crate {
    fn read(root_file: &Path) -> Crate {
        let mut read = Crate::default();
        read.add_module(vec![], root_file, root_file.parent().unwrap());
        read
    }

    fn add_module(&mut self, module: Place, file: &Path, folder: &Path) {
        let syntax = syn::parse_file(&fs::read_to_string(file).unwrap()).unwrap();
        self.modules.insert(module.clone());
        let mut scanner = Scanner {
            into: self,
            module: &module,
            children: vec![],
        };
        scanner.visit_file(&syntax);
        for name in scanner.children {
            let folder = folder.join(&name);
            let files = [folder.with_extension("rs"), folder.join("mod.rs")];
            let file = files.iter().find(|file| file.exists()).unwrap();
            self.add_module([&module[..], &[name]].concat(), file, &folder);
        }
    }

    /// The module that defines what a path names, unless that is in another crate.
    fn definer(&self, path: &[String]) -> Option<Place> {
        let is_module = |length: &usize| self.modules.contains(&path[..*length]);
        let length = (0..=path.len()).rfind(is_module)?;
        let Some(alias) = path.get(..length + 1) else {
            return Some(path.to_vec());
        };
        match self.aliases.get(alias) {
            Some(original) if original == alias => None,
            Some(original) => self.definer(&[original, &path[length + 1..]].concat()),
            None => Some(path[..length].to_vec()),
        }
    }

    fn arrows(&self) -> BTreeMap<Place, BTreeSet<Place>> {
        let mut arrows: BTreeMap<Place, BTreeSet<Place>> = BTreeMap::new();
        for (user, path) in &self.uses {
            let Some(used) = self.definer(path).filter(|used| used != user) else {
                continue;
            };
            let shared = user.iter().zip(&used).take_while(|(a, b)| a == b).count();
            let neighbour = |module: &Place| {
                let name = module.get(shared).map_or("self", String::as_str);
                [&module[..shared], &[name.to_owned()]].concat()
            };
            let targets = arrows.entry(neighbour(user)).or_default();
            targets.insert(neighbour(&used));
        }
        arrows
    }

    /// Each arrow that lies on a cycle.
    fn cycles(&self) -> Vec<String> {
        let arrows = self.arrows();
        let mut on_cycles = vec![];
        for (from, targets) in &arrows {
            for to in targets {
                let mut reached = BTreeSet::new();
                let mut pending = vec![to];
                while let Some(module) = pending.pop() {
                    if reached.insert(module) {
                        pending.extend(arrows.get(module).into_iter().flatten());
                    }
                }
                if reached.contains(from) {
                    on_cycles.push(format!("{} -> {}", from.join("::"), to.join("::")));
                }
            }
        }
        on_cycles
    }
}

/// Collects the paths in one file.
struct Scanner<'a> {
    into: &'a mut Crate,
    module: &'a Place,
    children: Vec<String>,
}

impl Scanner<'_> {
    /// A path as it is written, from the root instead. One into another crate stays in this module.
    fn absolute(&self, written: &[String]) -> Place {
        let mut place = self.module.clone();
        for name in written {
            match name.as_str() {
                "crate" => place.clear(),
                "super" => _ = place.pop(),
                "self" => {}
                _ => place.push(name.clone()),
            }
        }
        place
    }

    /// Each name that a `use` brings in, with its path.
    fn flatten(tree: &syn::UseTree, mut path: Place, into: &mut Vec<(String, Place)>) {
        match tree {
            syn::UseTree::Path(step) => {
                path.push(step.ident.to_string());
                Scanner::flatten(&step.tree, path, into);
            }
            syn::UseTree::Group(group) => {
                for tree in &group.items {
                    Scanner::flatten(tree, path.clone(), into);
                }
            }
            syn::UseTree::Name(syn::UseName { ident }) => {
                path.push(ident.to_string());
                into.push((ident.to_string(), path));
            }
            syn::UseTree::Rename(syn::UseRename { ident, rename, .. }) => {
                path.push(ident.to_string());
                into.push((rename.to_string(), path));
            }
            syn::UseTree::Glob(_) => into.push(("*".to_owned(), path)),
        }
    }
}

impl Visit<'_> for Scanner<'_> {
    /// A module that is written inline holds tests, which may use anything.
    fn visit_item_mod(&mut self, module: &syn::ItemMod) {
        let is_for_tests = module.ident == "tests";
        if module.content.is_none() && !is_for_tests {
            self.children.push(module.ident.to_string());
        }
    }

    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        let mut imports = vec![];
        Scanner::flatten(&item.tree, vec![], &mut imports);
        for (name, written) in imports {
            let path = self.absolute(&written);
            if matches!(item.vis, syn::Visibility::Inherited) {
                self.into.uses.push((self.module.clone(), path.clone()));
            }
            let alias = self.absolute(&[name]);
            // `use glob::glob` names another crate, and no longer path can lead out of it.
            let original = if path.starts_with(&alias) {
                alias.clone()
            } else {
                path
            };
            self.into.aliases.insert(alias, original);
        }
    }

    fn visit_visibility(&mut self, _: &syn::Visibility) {}

    fn visit_path(&mut self, path: &syn::Path) {
        let names = path.segments.iter().map(|step| step.ident.to_string());
        let written: Place = names.collect();
        if written.len() > 1 {
            let path = self.absolute(&written);
            self.into.uses.push((self.module.clone(), path));
        }
        syn::visit::visit_path(self, path);
    }
}

#[test]
fn no_crate_has_a_cycle_between_its_modules() {
    let mut roots = vec![
        project("planner/src/lib.rs"),
        project("executor/src/lib.rs"),
        project("shell/src/main.rs"),
    ];
    for entry in fs::read_dir(project("executor")).unwrap() {
        roots.push(entry.unwrap().path().join("src/lib.rs"));
    }
    roots.retain(|root| root.exists());
    assert!(roots.len() >= 10);
    let mut cycles = String::new();
    for root in roots {
        for arrow in Crate::read(&root).cycles() {
            cycles += &format!("\n{}: {arrow}", root.display());
        }
    }
    assert!(cycles.is_empty(), "these imports form cycles:{cycles}");
}

#[test]
fn a_cycle_is_found_through_re_exports_and_third_modules() {
    let scratch = Scratch::new();
    scratch
        .write("lib.rs", "mod a; mod b; mod c; mod d; pub use a::A;")
        .write("a.rs", "use crate::b::B; pub struct A;")
        .write("b/mod.rs", "mod inner; pub use inner::B;")
        .write("b/inner.rs", "pub struct B(super::super::c::C);")
        .write("c.rs", "use crate::{A, d}; pub struct C;")
        .write("d.rs", "use std::fmt;");
    let cycles = Crate::read(&scratch.path("lib.rs")).cycles();
    assert_eq!(cycles, ["a -> b", "b -> c", "c -> a"]);
}
