//! Every function, declared once: its signature, its help, and its kernel.
//!
//! Binding, constant folding, completion and the reference page all use these declarations. Of a function's
//! overloads, the first carries the help. A name that starts with `_` is a building block for formulas.

#![deny(unsafe_code)]

pub mod aggregates;
mod args;
mod arithmetic;
mod date_formats;
mod dates;
pub mod eval;
mod general;
mod hashes;
pub mod hive;
mod json;
mod lists;
mod math;
mod network;
mod patterns;
mod reference;
mod strings;
mod structs;
pub mod windows;

use std::collections::HashMap;
use std::sync::LazyLock;

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_planner::HIVE_PREFIX;
use mrsql_planner::signature::{Purity, ResultRule, Role, Signature};
use mrsql_planner::syntax::Dialect;

use aggregates::{Accumulator, Call};
use windows::WindowArgs;

pub use args::{Args, Given};
pub use date_formats::{DateFormat, chrono_format};
pub use hive::java_regex;
pub use patterns::compile as compile_regex;
pub use reference::{Entry, entries, reference_page};

const FAMILIES: [(&str, &[Declaration]); 14] = [
    ("General", general::FUNCTIONS),
    ("Operators", arithmetic::FUNCTIONS),
    ("Math", math::FUNCTIONS),
    ("Text", strings::FUNCTIONS),
    ("Patterns", patterns::FUNCTIONS),
    ("Dates and times", dates::FUNCTIONS),
    ("Date formats", date_formats::FUNCTIONS),
    ("Lists", lists::FUNCTIONS),
    ("Structs and maps", structs::FUNCTIONS),
    ("JSON", json::FUNCTIONS),
    ("Hashes and bytes", hashes::FUNCTIONS),
    ("URLs and IP addresses", network::FUNCTIONS),
    ("Aggregates", aggregates::FUNCTIONS),
    ("Window functions", windows::FUNCTIONS),
];

pub struct Declaration {
    pub signature: Signature,
    pub kernel: Kernel,
    help: Option<Help>,
}

#[derive(Clone, Copy)]
struct Help {
    line: &'static str,
    example: &'static str,
    result: &'static str,
}

pub type ScalarKernel = fn(&Args) -> Result<ArrayRef>;

#[derive(Clone, Copy)]
pub enum Kernel {
    Scalar(ScalarKernel),
    Aggregate(fn(&Call) -> Box<dyn Accumulator>),
    Window(fn(&WindowArgs) -> Result<ArrayRef>),
    /// The planner puts a formula in the call's place.
    None,
}

const fn declare(text: &'static str, role: Role, kernel: Kernel) -> Declaration {
    Declaration {
        signature: Signature {
            text,
            role,
            purity: Purity::Total,
            result_rule: None,
        },
        kernel,
        help: None,
    }
}

const fn scalar(text: &'static str, kernel: ScalarKernel) -> Declaration {
    declare(text, Role::Scalar, Kernel::Scalar(kernel))
}

/// A scalar function that fails on some ordinary values.
const fn partial(text: &'static str, kernel: ScalarKernel) -> Declaration {
    scalar(text, kernel).purity(Purity::Partial)
}

const fn formula(text: &'static str, sql: &'static str) -> Declaration {
    declare(text, Role::Formula(sql), Kernel::None)
}

impl Declaration {
    /// `example` is an expression, and `result` is what it gives as text.
    const fn help(
        mut self,
        line: &'static str,
        example: &'static str,
        result: &'static str,
    ) -> Declaration {
        self.help = Some(Help {
            line,
            example,
            result,
        });
        self
    }

    const fn purity(mut self, purity: Purity) -> Declaration {
        self.signature.purity = purity;
        self
    }

    const fn typed_by(mut self, rule: ResultRule) -> Declaration {
        self.signature.result_rule = Some(rule);
        self
    }
}

/// One dialect's functions. Those of Hive are numbered after our own.
struct Registry {
    all: Vec<&'static Declaration>,
    by_name: HashMap<&'static str, Vec<usize>>,
}

static OWN: LazyLock<Registry> =
    LazyLock::new(|| Registry::new(FAMILIES.map(|(_, family)| family), 0));

static HIVE: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::new(hive::FAMILIES, OWN.all.len());
    registry.by_name.extend(
        hive::SAME
            .split_whitespace()
            .map(|name| (name, OWN.by_name[name].clone())),
    );
    registry
});

impl Registry {
    fn new(
        families: impl IntoIterator<Item = &'static [Declaration]>,
        first_id: usize,
    ) -> Registry {
        let all: Vec<&Declaration> = families.into_iter().flatten().collect();
        let mut by_name: HashMap<&str, Vec<usize>> = HashMap::with_capacity(all.len());
        for (declaration, id) in all.iter().zip(first_id..) {
            by_name
                .entry(declaration.signature.name())
                .or_default()
                .push(id);
        }
        // An alias is written on one overload and stands for all.
        for signature in all.iter().map(|declaration| &declaration.signature) {
            for alias in signature.names().skip(1) {
                by_name.insert(alias, by_name[signature.name()].clone());
            }
        }
        Registry { all, by_name }
    }
}

pub fn by_id(id: usize) -> &'static Declaration {
    OWN.all
        .get(id)
        .unwrap_or_else(|| &HIVE.all[id - OWN.all.len()])
}

pub fn overloads(name: &str) -> Vec<(usize, &'static Signature)> {
    let ids = name
        .strip_prefix(HIVE_PREFIX)
        .map_or_else(|| OWN.by_name.get(name), |name| HIVE.by_name.get(name));
    ids.into_iter()
        .flatten()
        .map(|id| (*id, &by_id(*id).signature))
        .collect()
}

/// The names that users can call, in alphabetical order.
pub fn names(dialect: Dialect) -> Vec<&'static str> {
    let registry = if dialect == Dialect::Hive {
        &HIVE
    } else {
        &OWN
    };
    let mut names: Vec<&str> = registry
        .by_name
        .keys()
        .copied()
        .filter(|name| name.starts_with(char::is_alphabetic))
        .collect();
    names.sort_unstable();
    names
}
