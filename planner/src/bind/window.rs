//! `OVER` clauses.

use sqlparser::ast::{self, WindowFrameBound, WindowFrameUnits};

use super::Binder;
use super::aggregate::column_for;
use crate::expr::{SortKey, columns_of};
use crate::names::same;
use crate::plan::{Aggregate, Bound, Node, Window, WindowCall};
use crate::{Error, Expr, Result, Type};

#[derive(Clone)]
pub struct Over {
    partition: Vec<Expr>,
    order: Vec<SortKey>,
    frame: [Bound; 2],
}

impl Binder<'_> {
    pub fn over(&mut self, over: &ast::WindowType) -> Result<Over> {
        let spec = match over {
            ast::WindowType::WindowSpec(spec) => self.inherited(spec.clone())?,
            ast::WindowType::NamedWindow(name) => self.named_window(name)?,
        };
        let (partition, order) = (
            self.exprs(&spec.partition_by)?,
            self.sort_keys(&spec.order_by)?,
        );
        let mut over = Over {
            partition,
            order,
            frame: [Bound::Unbounded, Bound::Peers],
        };
        if let Some(frame) = &spec.window_frame {
            let end = frame
                .end_bound
                .as_ref()
                .unwrap_or(&WindowFrameBound::CurrentRow);
            if frame.start_bound == WindowFrameBound::Following(None)
                || *end == WindowFrameBound::Preceding(None)
            {
                return Err(Error::invalid(
                    "a frame cannot start after its partition or end before it",
                ));
            }
            let order = &over.order;
            over.frame = [
                self.bound(frame.units, &frame.start_bound, order)?,
                self.bound(frame.units, end, order)?,
            ];
            self.align_range(&mut over)?;
        }
        Ok(over)
    }

    fn named_window(&mut self, name: &ast::Ident) -> Result<ast::WindowSpec> {
        let windows = &self.frame().windows;
        let unknown = || {
            Error::unknown("window", &name.value, windows.iter().map(|w| &w.0.value))
                .at(|| name.span)
        };
        match windows
            .iter()
            .find(|window| same(&window.0.value, &name.value))
            .ok_or_else(unknown)?
            .1
            .clone()
        {
            ast::NamedWindowExpr::NamedWindow(other) => {
                self.nested(|binder| binder.named_window(&other))
            }
            ast::NamedWindowExpr::WindowSpec(spec) => self.nested(|binder| binder.inherited(spec)),
        }
    }

    /// Fills in what a window takes from the one that it names.
    fn inherited(&mut self, spec: ast::WindowSpec) -> Result<ast::WindowSpec> {
        let Some(name) = &spec.window_name else {
            return Ok(spec);
        };
        let base = self.named_window(name)?;
        if !spec.partition_by.is_empty() || (!spec.order_by.is_empty() && !base.order_by.is_empty())
        {
            return Err(Error::invalid(format!(
                "window \"{}\" is already partitioned and ordered",
                name.value
            )));
        }
        let order_by = if spec.order_by.is_empty() {
            base.order_by
        } else {
            spec.order_by
        };
        Ok(ast::WindowSpec {
            order_by,
            window_frame: spec.window_frame.or(base.window_frame),
            ..base
        })
    }

    fn bound(
        &mut self,
        units: WindowFrameUnits,
        bound: &WindowFrameBound,
        order: &[SortKey],
    ) -> Result<Bound> {
        let (offset, forward) = match bound {
            WindowFrameBound::CurrentRow if units == WindowFrameUnits::Rows => {
                return Ok(Bound::Rows(0));
            }
            WindowFrameBound::CurrentRow => return Ok(Bound::Peers),
            WindowFrameBound::Preceding(None) | WindowFrameBound::Following(None) => {
                return Ok(Bound::Unbounded);
            }
            WindowFrameBound::Preceding(Some(offset)) => (offset, false),
            WindowFrameBound::Following(Some(offset)) => (offset, true),
        };
        if units != WindowFrameUnits::Range {
            let count = self.count(offset, "a frame's offset")?;
            let count =
                count.ok_or_else(|| Error::invalid("a frame's offset cannot be NULL"))? as i64;
            let count = if forward { count } else { -count };
            return Ok(if units == WindowFrameUnits::Rows {
                Bound::Rows(count)
            } else {
                Bound::Groups(count)
            });
        }
        let [key] = order else {
            return Err(Error::invalid(
                "RANGE with an offset needs exactly one ORDER BY key",
            ));
        };
        let offset = self.constant(offset)?;
        let offset = if offset.as_text().is_some() && !key.expr.ty.is_number() {
            self.coerce(offset, &Type::Interval)?
        } else {
            offset
        };
        if !offset
            .as_literal()
            .and_then(|value| value.as_f64())
            .is_some_and(|size| size >= 0.0)
        {
            return Err(Error::invalid("a frame's offset must be 0 or more"));
        }
        self.call(
            if forward == key.descending { "-" } else { "+" },
            vec![key.expr.clone(), offset],
        )
        .map(Bound::Value)
    }

    /// Gives the sort key and the limits of a `RANGE` frame one type.
    fn align_range(&mut self, over: &mut Over) -> Result<()> {
        let limits = over.frame.iter_mut().filter_map(|bound| match bound {
            Bound::Value(limit) => Some(limit),
            _ => None,
        });
        let exprs: Vec<&mut Expr> = limits
            .chain(over.order.first_mut().map(|key| &mut key.expr))
            .collect();
        let ty = self.common_type(exprs.iter().map(|expr| &**expr))?;
        for expr in exprs {
            *expr = self.coerce(expr.clone(), &ty)?;
        }
        Ok(())
    }

    pub fn window_call(&mut self, call: Aggregate, over: Over, ignore_nulls: bool) -> Result<Expr> {
        let call = WindowCall {
            call,
            frame: over.frame,
            ignore_nulls,
        };
        let is_same = |window: &Window| {
            window.partition == over.partition
                && window.order == over.order
                && window.calls[0].1 == call
        };
        let earlier = self
            .frame()
            .deferred
            .iter()
            .find_map(|deferred| match &deferred.node {
                Node::Window(window) if is_same(window) => Some(Expr::from(&window.calls[0].0)),
                _ => None,
            });
        if let Some(earlier) = earlier {
            return Ok(earlier);
        }
        let column = column_for(&call.call).shown_as(&call.to_string());
        let calls = vec![(column.clone(), call)];
        let window = Window {
            partition: over.partition,
            order: over.order,
            calls,
            only_top: None,
        };
        self.refuse_windows(columns_of(window.exprs()), "inside another")?;
        self.defer(Node::Window(window), None)?;
        Ok(Expr::from(&column))
    }
}
