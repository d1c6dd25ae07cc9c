//! Generators: Hive's functions that give rows and columns, such as `explode`.
//!
//! One stands in a `LATERAL VIEW`, or as an item of a `SELECT`. Most are planned as a list for each
//! of their columns, and one deferred operator that unnests those lists side by side. So
//! `posexplode(l)` unnests `[0, 1, ...]` beside `l`, and `stack(2, a, b, c, d)` unnests `[a, c]`
//! beside `[b, d]`.

use sqlparser::ast::{self, Ident, Spanned};

use crate::bind::binder::Binder;
use crate::bind::frame::Frame;
use crate::bind::relation::{Item, NamedColumn, Relation, wrong_number_of_names};
use crate::bind::written::{Call, FromItem, FromSource, TableAlias, positional};
use crate::plan::Node;
use crate::syntax::LATERAL_VIEW;
use crate::{Column, Error, Expr, Result, Type, Value};

/// Each may also be written with `_outer` after its name.
const GENERATORS: [&str; 6] = [
    "explode",
    "posexplode",
    "inline",
    "stack",
    "json_tuple",
    "parse_url_tuple",
];

/// What becomes of an input row for which the generator gives no row.
#[derive(Clone, Copy, PartialEq, Eq)]
enum WhenEmpty {
    DropRow,
    /// `OUTER`
    GiveNulls,
}

/// `LATERAL VIEW [OUTER] call alias AS columns`
struct LateralView<'a> {
    call: &'a ast::Expr,
    when_empty: WhenEmpty,
    alias: TableAlias<'a>,
}

impl<'a> LateralView<'a> {
    /// The parser gives a lateral view as a join with the table function [`LATERAL_VIEW`], whose
    /// arguments are the call and whether it is `OUTER`. `None` if `factor` is anything else.
    fn from_factor(factor: &'a ast::TableFactor) -> Option<Self> {
        let FromItem { source, alias } = FromItem::new(factor).ok()?;
        let FromSource::Function(marker) = source else {
            return None;
        };
        if marker.name != LATERAL_VIEW {
            return None;
        }
        let [call, is_outer] = positional(&marker.arguments).ok()?[..] else {
            return None;
        };
        let when_empty = match is_outer.to_string().as_str() {
            "true" => WhenEmpty::GiveNulls,
            _ => WhenEmpty::DropRow,
        };
        Some(LateralView {
            call,
            when_empty,
            alias: alias?,
        })
    }
}

impl Binder<'_> {
    /// If `factor` is a lateral view, the rows of `left` with the view's columns beside them.
    pub(in crate::bind) fn bind_lateral_view(
        &mut self,
        left: &Relation,
        factor: &ast::TableFactor,
    ) -> Result<Option<Relation>> {
        let Some(view) = LateralView::from_factor(factor) else {
            return Ok(None);
        };
        let extended = self.in_frame(Frame::over(left), |binder| {
            binder.add_lateral_view(left.clone(), &view)
        })?;
        Ok(Some(extended))
    }

    fn add_lateral_view(&mut self, mut rows: Relation, view: &LateralView) -> Result<Relation> {
        let Some(items) = self.bind_generator(view.call, view.when_empty)? else {
            let error = Error::unknown("generator", &view.call.to_string(), GENERATORS);
            return Err(error.at(|| view.call.span()));
        };
        let mut computed = vec![];
        for Item { name, value } in renamed(items, &view.alias.columns)? {
            let column = value.to_column(&name);
            rows.columns.push(NamedColumn {
                table: Some(view.alias.name.value.clone()),
                ..NamedColumn::new(name, column.clone())
            });
            computed.push((column, value));
        }
        let generated = self.frame().deferred_columns();
        rows.plan = self.attach(rows.plan, generated)?.compute(computed);
        Ok(rows)
    }

    /// If this item of a `SELECT` is a generator, its columns under the names that it is given.
    pub(in crate::bind) fn bind_generator_item(
        &mut self,
        item: &ast::SelectItem,
    ) -> Result<Option<Vec<Item>>> {
        let (expr, names) = match item {
            ast::SelectItem::UnnamedExpr(expr) => (expr, vec![]),
            ast::SelectItem::ExprWithAlias { expr, alias } => (expr, vec![alias]),
            ast::SelectItem::ExprWithAliases { expr, aliases } => (expr, aliases.iter().collect()),
            _ => return Ok(None),
        };
        let Some(items) = self.bind_generator(expr, WhenEmpty::DropRow)? else {
            return Ok(None);
        };
        renamed(items, &names).map(Some)
    }

    /// If the expression is a call of a generator, its columns under their default names.
    fn bind_generator(
        &mut self,
        expr: &ast::Expr,
        mut when_empty: WhenEmpty,
    ) -> Result<Option<Vec<Item>>> {
        if !self.language.is_hive() {
            return Ok(None);
        }
        let Some(call) = Call::from_expr(expr)? else {
            return Ok(None);
        };
        let mut name = call.name.as_str();
        if let Some(plain_name) = name.strip_suffix("_outer") {
            name = plain_name;
            when_empty = WhenEmpty::GiveNulls;
        }
        if !GENERATORS.contains(&name) {
            return Ok(None);
        }
        let place = |error: Error| error.at(|| expr.span());
        let args = self.bind_exprs(call.plain_arguments().map_err(place)?)?;
        let items = self.generate(name, &args, when_empty).map_err(place)?;
        Ok(Some(items))
    }

    fn generate(&mut self, name: &str, args: &[Expr], when_empty: WhenEmpty) -> Result<Vec<Item>> {
        let misfit = || Error::mistyped(format!("\"{name}\" does not take these arguments"));
        let (first, rest) = args.split_first().ok_or_else(misfit)?;
        let first = self.reusable(first.clone());
        let mut lists = match (name, &first.ty, rest) {
            ("json_tuple" | "parse_url_tuple", _, [_, ..]) => {
                return self.extract_parts(name, &first, rest);
            }
            ("stack", _, [_, ..]) if let Some(Value::Integer(rows @ 1..)) = first.as_literal() => {
                self.stacked_lists(*rows as usize, rest)?
            }
            ("explode" | "posexplode" | "inline", Type::List(_), []) => {
                vec![Item::new("col", first.clone())]
            }
            ("explode" | "posexplode", Type::Map(..), []) => vec![
                Item::new("key", self.call("map_keys", vec![first.clone()])?),
                Item::new("value", self.call("map_values", vec![first.clone()])?),
            ],
            _ => return Err(misfit()),
        };
        if name == "posexplode" {
            let parameters = vec![Item::new("all_of", first)];
            let positions = self.formula("range(cardinality(all_of))", parameters)?;
            lists.insert(0, Item::new("pos", positions));
        }
        let elements = self.unnest_side_by_side(lists, when_empty)?;
        if name == "inline" {
            return self.fields_of(&elements[0].value);
        }
        Ok(elements)
    }

    /// `json_tuple` and `parse_url_tuple` give one row, with a column for each key.
    fn extract_parts(&mut self, name: &str, text: &Expr, keys: &[Expr]) -> Result<Vec<Item>> {
        let mut parts = vec![];
        for (index, key) in keys.iter().enumerate() {
            let part = self.call(&format!("_{name}"), vec![text.clone(), key.clone()])?;
            parts.push(Item::new(format!("c{index}"), part));
        }
        Ok(parts)
    }

    /// Lays `cells` out in `row_count` rows, and gives each column as a list.
    fn stacked_lists(&mut self, row_count: usize, cells: &[Expr]) -> Result<Vec<Item>> {
        let width = cells.len().div_ceil(row_count);
        let mut lists = vec![];
        for index in 0..width {
            let column_cells = cells[index..].iter().step_by(width).cloned().collect();
            let list = self.call("list_value", column_cells)?;
            lists.push(Item::new(format!("col{index}"), list));
        }
        Ok(lists)
    }

    /// Defers the operator that unnests the lists, and gives each list's element under the list's
    /// name.
    fn unnest_side_by_side(
        &mut self,
        lists: Vec<Item>,
        when_empty: WhenEmpty,
    ) -> Result<Vec<Item>> {
        let mut unnested = vec![];
        let mut elements = vec![];
        for Item { name, value: list } in lists {
            let element = Column::new(&name, list.ty.element().unwrap_or(Type::Null));
            elements.push(Item::new(name, Expr::from(&element)));
            unnested.push((element, list));
        }
        // Shorter lists are padded with NULL, so one more list of one element makes sure of a row.
        if when_empty == WhenEmpty::GiveNulls {
            let unused = Column::new("at least one", Type::Boolean);
            unnested.push((unused, self.formula("[true]", vec![])?));
        }
        self.defer(Node::Unnest(unnested), None)?;
        Ok(elements)
    }
}

/// The items under the names after `AS`, if there are any. Then there must be one for each.
fn renamed(mut items: Vec<Item>, names: &[&Ident]) -> Result<Vec<Item>> {
    if let Some(first) = names.first()
        && names.len() != items.len()
    {
        return Err(wrong_number_of_names(names.len(), items.len()).at(|| first.span));
    }
    for (item, name) in items.iter_mut().zip(names) {
        item.name = name.value.clone();
    }
    Ok(items)
}
