//! `OVER` and `WINDOW` clauses.
//!
//! A window may name another and add to it, so it is first resolved to one complete [`Spec`], still
//! as syntax. That is bound to an [`Over`]. Each call then becomes a deferred window operator, and
//! those that sort alike are merged when they are attached to the plan.

use sqlparser::ast::{self, NamedWindowDefinition, WindowFrameBound, WindowFrameUnits};

use super::binder::Binder;
use super::modifiers::Over;
use super::placement::Place;
use crate::expr::{SortKey, columns_of};
use crate::names::same;
use crate::plan::{Aggregate, Bound, Node, Window, WindowCall};
use crate::{Column, Error, Expr, Result, Type, Value};

/// The frame of a window that has none written: up to the last row that ties with the current one.
const DEFAULT_FRAME: [Bound; 2] = [Bound::Unbounded, Bound::Peers];

/// A window as written, with what it takes from a named window filled in.
struct Spec {
    partition_by: Vec<ast::Expr>,
    order_by: Vec<ast::OrderByExpr>,
    frame: Option<ast::WindowFrame>,
}

/// On which side of the current row a bound lies.
#[derive(Clone, Copy)]
enum Direction {
    Preceding,
    Following,
}

/// Fails if a `WINDOW` clause defines a name twice.
pub(super) fn check_window_names(windows: &[NamedWindowDefinition]) -> Result<()> {
    let mut seen: Vec<&str> = vec![];
    for NamedWindowDefinition(name, _) in windows {
        if seen.iter().any(|earlier| same(earlier, &name.value)) {
            let message = format!("window \"{}\" is defined twice", name.value);
            return Err(Error::invalid(message).at(|| name.span));
        }
        seen.push(&name.value);
    }
    Ok(())
}

impl Binder<'_> {
    /// Binds what follows `OVER`.
    pub(super) fn bind_over(&mut self, written: &ast::WindowType) -> Result<Over> {
        let spec = match written {
            ast::WindowType::WindowSpec(spec) => self.complete_spec(spec.clone())?,
            ast::WindowType::NamedWindow(name) => self.named_spec(name)?,
        };
        let mut over = Over {
            partition: self.bind_exprs(&spec.partition_by)?,
            order: self.bind_sort_keys(&spec.order_by)?,
            frame: DEFAULT_FRAME,
        };
        if let Some(frame) = &spec.frame {
            over.frame = self.bind_window_frame(frame, &over.order)?;
            self.unify_range_types(&mut over)?;
        }
        Ok(over)
    }

    fn named_spec(&mut self, name: &ast::Ident) -> Result<Spec> {
        let definition = self.window_definition(name)?;
        // The limit on nesting ends a cycle of definitions.
        self.nested(|binder| match definition {
            ast::NamedWindowExpr::NamedWindow(other) => binder.named_spec(&other),
            ast::NamedWindowExpr::WindowSpec(spec) => binder.complete_spec(spec),
        })
    }

    fn window_definition(&self, wanted: &ast::Ident) -> Result<ast::NamedWindowExpr> {
        let mut known = vec![];
        for NamedWindowDefinition(name, definition) in &self.frame().windows {
            if same(&name.value, &wanted.value) {
                return Ok(definition.clone());
            }
            known.push(&name.value);
        }
        Err(Error::unknown("window", &wanted.value, known).at(|| wanted.span))
    }

    /// `(w ORDER BY x)` takes its partitions from `w`. It may add an order, and set the frame.
    fn complete_spec(&mut self, written: ast::WindowSpec) -> Result<Spec> {
        let ast::WindowSpec {
            window_name,
            partition_by,
            order_by,
            window_frame,
        } = written;
        let Some(base_name) = window_name else {
            return Ok(Spec {
                partition_by,
                order_by,
                frame: window_frame,
            });
        };
        let mut spec = self.named_spec(&base_name)?;
        let orders_twice = !order_by.is_empty() && !spec.order_by.is_empty();
        if !partition_by.is_empty() || orders_twice {
            return Err(Error::invalid(format!(
                "window \"{}\" is already partitioned and ordered",
                base_name.value
            )));
        }
        spec.order_by.extend(order_by);
        spec.frame = window_frame.or(spec.frame);
        Ok(spec)
    }

    fn bind_window_frame(
        &mut self,
        frame: &ast::WindowFrame,
        order: &[SortKey],
    ) -> Result<[Bound; 2]> {
        let ast::WindowFrame {
            units,
            start_bound: start,
            end_bound,
        } = frame;
        let end = end_bound.as_ref().unwrap_or(&WindowFrameBound::CurrentRow);
        // A bound without an offset is `UNBOUNDED`.
        if *start == WindowFrameBound::Following(None) || *end == WindowFrameBound::Preceding(None)
        {
            return Err(Error::invalid(
                "a frame cannot start after its partition or end before it",
            ));
        }
        let start = self.bind_bound(*units, start, order)?;
        let end = self.bind_bound(*units, end, order)?;
        Ok([start, end])
    }

    fn bind_bound(
        &mut self,
        units: WindowFrameUnits,
        bound: &WindowFrameBound,
        order: &[SortKey],
    ) -> Result<Bound> {
        use WindowFrameBound::{CurrentRow, Following, Preceding};
        let (offset, direction) = match bound {
            CurrentRow if units == WindowFrameUnits::Rows => return Ok(Bound::Rows(0)),
            CurrentRow => return Ok(Bound::Peers),
            Preceding(None) | Following(None) => return Ok(Bound::Unbounded),
            Preceding(Some(offset)) => (offset, Direction::Preceding),
            Following(Some(offset)) => (offset, Direction::Following),
        };
        Ok(match units {
            WindowFrameUnits::Rows => Bound::Rows(self.bind_signed_count(offset, direction)?),
            WindowFrameUnits::Groups => Bound::Groups(self.bind_signed_count(offset, direction)?),
            WindowFrameUnits::Range => {
                Bound::Value(self.bind_range_limit(offset, direction, order)?)
            }
        })
    }

    /// `3 PRECEDING` is -3.
    fn bind_signed_count(&mut self, offset: &ast::Expr, direction: Direction) -> Result<i64> {
        let Some(count) = self.bind_count(offset, "a frame's offset")? else {
            return Err(Error::invalid("a frame's offset cannot be NULL"));
        };
        Ok(match direction {
            Direction::Preceding => -(count as i64),
            Direction::Following => count as i64,
        })
    }

    /// The value of the sort key at which a `RANGE` frame starts or ends: `key - 3` for
    /// `3 PRECEDING`, or `key + 3` if the order is descending.
    fn bind_range_limit(
        &mut self,
        offset: &ast::Expr,
        direction: Direction,
        order: &[SortKey],
    ) -> Result<Expr> {
        let [key] = order else {
            return Err(Error::invalid(
                "RANGE with an offset needs exactly one ORDER BY key",
            ));
        };
        let mut offset = self.bind_constant(offset)?;
        if offset.as_text().is_some() && !key.expr.ty.is_number() {
            offset = self.coerce(offset, &Type::Interval)?;
        }
        let size = offset.as_literal().and_then(Value::as_f64);
        if !size.is_some_and(|size| size >= 0.0) {
            return Err(Error::invalid("a frame's offset must be 0 or more"));
        }
        let towards_greater = match direction {
            Direction::Preceding => key.descending,
            Direction::Following => !key.descending,
        };
        let operator = if towards_greater { "+" } else { "-" };
        self.call(operator, vec![key.expr.clone(), offset])
    }

    /// Gives the limits of a `RANGE` frame and the sort key one type, so that they can be compared.
    /// A date minus an interval is a timestamp, so then the key must become one too.
    fn unify_range_types(&self, over: &mut Over) -> Result<()> {
        let mut compared: Vec<&mut Expr> = vec![];
        for bound in &mut over.frame {
            if let Bound::Value(limit) = bound {
                compared.push(limit);
            }
        }
        if let Some(key) = over.order.first_mut() {
            compared.push(&mut key.expr);
        }
        let ty = self.common_type(compared.iter().map(|expr| &**expr))?;
        for expr in compared {
            *expr = self.coerce(expr.clone(), &ty)?;
        }
        Ok(())
    }

    /// Defers the operator that computes `call` over a window into `column`, and gives the result.
    /// A call that is written twice is computed once.
    pub(super) fn defer_window_call(
        &mut self,
        column: Column,
        call: Aggregate,
        over: Over,
        ignore_nulls: bool,
    ) -> Result<Expr> {
        let call = WindowCall {
            call,
            frame: over.frame.clone(),
            ignore_nulls,
        };
        if let Some(earlier) = self.earlier_window_call(&call, &over) {
            return Ok(Expr::from(earlier));
        }
        let column = column.shown_as(&call.to_string());
        let window = Window {
            partition: over.partition,
            order: over.order,
            calls: vec![(column.clone(), call)],
            only_top: None,
        };
        self.refuse_windows(&columns_of(window.exprs()), Place::Window)?;
        self.defer(Node::Window(window), None)?;
        Ok(Expr::from(&column))
    }

    fn earlier_window_call(&self, call: &WindowCall, over: &Over) -> Option<&Column> {
        for deferred in &self.frame().deferred {
            if let Node::Window(window) = &deferred.node
                && let [(column, earlier)] = window.calls.as_slice()
                && earlier == call
                && window.partition == over.partition
                && window.order == over.order
            {
                return Some(column);
            }
        }
        None
    }
}
