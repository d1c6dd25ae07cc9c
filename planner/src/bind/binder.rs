//! The [`Binder`]: all that must be remembered while one statement is bound.
//!
//! Most of it describes what surrounds the syntax at hand. The methods here change those
//! surroundings for the length of a closure, and restore them even if it fails, since some callers
//! try again after an error.

use super::frame::Frame;
use super::modifiers::Modifiers;
use super::relation::{Item, Relation};
use crate::decorrelate::{Decorrelator, Reusable};
use crate::plan::{Query, Shared};
use crate::syntax::{Language, MAX_DEPTH, too_deep};
use crate::{Catalog, Result};

/// Binds one statement.
pub(super) struct Binder<'a> {
    /// Knows the tables and the functions.
    pub catalog: &'a dyn Catalog,
    /// The language of the text being bound, which may be a view's or a formula's.
    pub language: Language,
    /// One for each enclosing `SELECT`, innermost last.
    pub frames: Vec<Frame>,
    /// The `WITH` queries in scope, innermost last.
    pub ctes: Vec<Cte>,
    /// The subplans that are computed once and read from several places.
    pub shared: Vec<Shared>,
    /// The parameters of the enclosing lambdas and formulas, innermost last. They hide columns.
    pub locals: Vec<Item>,
    /// The `DISTINCT`, `FILTER`, `ORDER BY` and `OVER` of the call being bound. If the function is
    /// a formula, each aggregate in the formula takes them from here.
    pub modifiers: Modifiers,
    /// The views being expanded, to catch one that reads itself.
    pub open_views: Vec<String>,
    /// The id for the next recursive query.
    pub next_recursion_id: usize,
    /// Whether a `*` was seen, so that the result depends on which columns a table has.
    pub open_ended: bool,
    /// How many queries and expressions enclose the one being bound.
    depth: usize,
}

/// A query that `WITH` has named.
pub(super) struct Cte {
    /// What `FROM` calls it.
    pub name: String,
    /// Gives a plan for each place that reads it.
    pub rows: Reusable,
}

impl<'a> Binder<'a> {
    /// A binder with nothing in scope but the catalog.
    pub fn new(language: &Language, catalog: &'a dyn Catalog) -> Self {
        Binder {
            catalog,
            language: language.clone(),
            frames: vec![],
            ctes: vec![],
            shared: vec![],
            locals: vec![],
            modifiers: Modifiers::default(),
            open_views: vec![],
            next_recursion_id: 0,
            open_ended: false,
            depth: 0,
        }
    }

    /// Makes a query that can be run on its own, with the relation's visible columns as its output.
    pub fn finish(&self, relation: Relation) -> Query {
        Query {
            output: relation.shown_columns(),
            plan: relation.plan,
            shared: self.shared.clone(),
            open_ended: self.open_ended,
        }
    }

    /// Plans the joins whose right side may use the left side's columns.
    pub fn decorrelator(&mut self) -> Decorrelator<'_> {
        Decorrelator {
            shared: &mut self.shared,
            catalog: self.catalog,
        }
    }

    /// The frame of the innermost `SELECT`.
    pub fn frame(&self) -> &Frame {
        self.frames.last().expect(ALWAYS_IN_A_FRAME)
    }

    /// The frame of the innermost `SELECT`, to record what an expression needs.
    pub fn frame_mut(&mut self) -> &mut Frame {
        self.frames.last_mut().expect(ALWAYS_IN_A_FRAME)
    }

    /// Runs `bind` with `frame` as the innermost frame.
    pub fn in_frame<T>(
        &mut self,
        frame: Frame,
        bind: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.frames.push(frame);
        let bound = bind(self);
        self.frames.pop();
        bound
    }

    /// Runs `bind` with more names that stand for bound expressions.
    pub fn with_locals<T>(&mut self, locals: Vec<Item>, bind: impl FnOnce(&mut Self) -> T) -> T {
        let enclosing_count = self.locals.len();
        self.locals.extend(locals);
        let bound = bind(self);
        self.locals.truncate(enclosing_count);
        bound
    }

    /// Runs `bind` with other modifiers for the aggregates that it meets.
    pub fn with_modifiers<T>(
        &mut self,
        modifiers: Modifiers,
        bind: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let enclosing = std::mem::replace(&mut self.modifiers, modifiers);
        let bound = bind(self);
        self.modifiers = enclosing;
        bound
    }

    /// Runs `bind` under the rules of another language.
    pub fn in_language<T>(&mut self, language: Language, bind: impl FnOnce(&mut Self) -> T) -> T {
        let enclosing = std::mem::replace(&mut self.language, language);
        let bound = bind(self);
        self.language = enclosing;
        bound
    }

    /// Runs `bind` one level deeper, within the limit that keeps the stack from overflowing.
    pub fn nested<T>(&mut self, bind: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_DEPTH {
            return Err(too_deep());
        }
        self.depth += 1;
        let bound = bind(self);
        self.depth -= 1;
        bound
    }
}

const ALWAYS_IN_A_FRAME: &str = "expressions are bound inside a frame";
