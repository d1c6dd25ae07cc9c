//! Finds declarations by name and by id.
//!
//! An id is a declaration's position among all tables, ours first and then Hive's. A plan holds ids
//! and not pointers, so that it can be sent to another process of the same build.

use std::collections::HashMap;
use std::sync::LazyLock;

use mrsql_planner::HIVE_PREFIX;
use mrsql_planner::signature::Signature;
use mrsql_planner::syntax::Dialect;

use crate::declaration::Declaration;
use crate::{builtin, hive};

/// One dialect's functions.
struct Registry {
    declarations: Vec<&'static Declaration>,
    /// The ids of the overloads of each name and alias.
    ids_by_name: HashMap<&'static str, Vec<usize>>,
}

static BUILTIN: LazyLock<Registry> = LazyLock::new(|| {
    let tables = builtin::FAMILIES.map(|family| family.functions);
    Registry::new(&tables, 0)
});

static HIVE: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new(&hive::FAMILIES, BUILTIN.declarations.len());
    for name in hive::SAME_AS_BUILTIN.split_whitespace() {
        let ids = BUILTIN.ids_by_name[name].clone();
        registry.ids_by_name.insert(name, ids);
    }
    registry
});

impl Registry {
    fn new(tables: &[&'static [Declaration]], first_id: usize) -> Registry {
        let declarations: Vec<&Declaration> = tables.iter().copied().flatten().collect();
        let mut ids_by_name: HashMap<&str, Vec<usize>> = HashMap::with_capacity(declarations.len());
        for (id, declaration) in (first_id..).zip(&declarations) {
            let name = declaration.signature.name();
            ids_by_name.entry(name).or_default().push(id);
        }
        // An alias is written on one overload and stands for all of them.
        for declaration in &declarations {
            for alias in declaration.signature.names().skip(1) {
                let ids = ids_by_name[declaration.signature.name()].clone();
                ids_by_name.insert(alias, ids);
            }
        }
        Registry {
            declarations,
            ids_by_name,
        }
    }
}

/// The declaration with an id that [`overloads`] gave.
pub fn by_id(id: usize) -> &'static Declaration {
    match id.checked_sub(BUILTIN.declarations.len()) {
        None => BUILTIN.declarations[id],
        Some(index) => HIVE.declarations[index],
    }
}

/// The id and the signature of each overload of a function. A name with [`HIVE_PREFIX`] is looked
/// for among Hive's functions.
pub fn overloads(name: &str) -> Vec<(usize, &'static Signature)> {
    let ids = match name.strip_prefix(HIVE_PREFIX) {
        Some(hive_name) => HIVE.ids_by_name.get(hive_name),
        None => BUILTIN.ids_by_name.get(name),
    };
    let Some(ids) = ids else {
        return vec![];
    };
    ids.iter().map(|&id| (id, &by_id(id).signature)).collect()
}

/// The names that users can call, in alphabetical order. Operators are not among them.
pub fn names(dialect: Dialect) -> Vec<&'static str> {
    let registry = if dialect == Dialect::Hive {
        &HIVE
    } else {
        &BUILTIN
    };
    let mut names: Vec<&str> = registry.ids_by_name.keys().copied().collect();
    names.retain(|name| name.starts_with(char::is_alphabetic));
    names.sort_unstable();
    names
}
