//! Expressions: each form of the syntax goes to a function, a comparison or one of the conditional forms.

use sqlparser::ast::{self, Expr as Sql, Spanned};

use super::Binder;
use crate::expr::{Comparison, Op};
use crate::syntax::{Language, parse_expr, resolve_type};
use crate::{Error, Expr, Result, Type, Value};

impl Binder<'_> {
    pub fn expr(&mut self, expr: &Sql) -> Result<Expr> {
        self.nested(|binder| binder.unplaced_expr(expr))
            .map_err(|error| error.at(|| expr.span()))
    }

    pub fn exprs<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Sql>) -> Result<Vec<Expr>> {
        exprs.into_iter().map(|expr| self.expr(expr)).collect()
    }

    pub fn boolean(&mut self, expr: &Sql) -> Result<Expr> {
        let bound = self.expr(expr)?;
        self.truth(bound).map_err(|error| error.at(|| expr.span()))
    }

    /// Binds a condition that rows are kept by, for which NULL is as good as false.
    pub fn condition(&mut self, expr: &Sql) -> Result<Expr> {
        Ok(crate::rewrite::as_condition(self.boolean(expr)?))
    }

    /// Binds SQL text of our own, in which these names stand for bound expressions.
    pub fn formula(&mut self, text: &str, parameters: Vec<(&str, Expr)>) -> Result<Expr> {
        let parameters = parameters
            .into_iter()
            .map(|(name, value)| (name.to_owned(), self.reusable(value)))
            .collect();
        let bind = |binder: &mut Self| {
            binder.with_locals(parameters, |binder| binder.expr(&parse_expr(text)?))
        };
        self.speaking(Language::PLAIN, bind)
            .map_err(Error::unplaced)
    }

    pub fn with_locals<T>(
        &mut self,
        locals: Vec<(String, Expr)>,
        bind: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let enclosing = self.locals.len();
        self.locals.extend(locals);
        let bound = bind(self);
        self.locals.truncate(enclosing);
        bound
    }

    fn apply<'e>(
        &mut self,
        function: &str,
        args: impl IntoIterator<Item = &'e Sql>,
    ) -> Result<Expr> {
        let args = self.exprs(args)?;
        self.call(function, args)
    }

    fn unplaced_expr(&mut self, expr: &Sql) -> Result<Expr> {
        let negate = |negated: bool, test: Expr| if negated { !test } else { test };
        match expr {
            Sql::Identifier(name) => self.identifier(std::slice::from_ref(name)),
            Sql::CompoundIdentifier(parts) => self.identifier(parts),
            Sql::CompoundFieldAccess { root, access_chain } => self.access(root, access_chain),
            Sql::Nested(inner) => self.expr(inner),
            Sql::Value(value) => self.literal(&value.value),
            Sql::Interval(interval) => self.interval(interval),
            Sql::TypedString(typed) => {
                let text = self.literal(&typed.value.value)?;
                self.speaking(Language::PLAIN, |binder| {
                    binder.coerce(text, &resolve_type(&typed.data_type)?)
                })
            }
            Sql::Cast {
                kind,
                expr,
                data_type,
                format: None,
            } => {
                let op = if matches!(kind, ast::CastKind::TryCast | ast::CastKind::SafeCast) {
                    Op::TryCast
                } else {
                    Op::Cast
                };
                let value = self.expr(expr)?;
                match (
                    self.cast_as_written(op.clone(), value, data_type)?,
                    data_type,
                ) {
                    (text, ast::DataType::Uuid) => {
                        self.call("_uuid", vec![text, Expr::boolean(op == Op::Cast)])
                    }
                    (cast, _) => Ok(cast),
                }
            }
            Sql::BinaryOp { left, op, right } => self.binary(left, op, right),
            Sql::UnaryOp { op, expr } => self.unary(op, expr),
            Sql::IsNull(value) | Sql::IsUnknown(value) => {
                self.expr(value).map(|value| self.fold(value.is_null()))
            }
            Sql::IsNotNull(value) | Sql::IsNotUnknown(value) => {
                self.expr(value).map(|value| !self.fold(value.is_null()))
            }
            Sql::IsTrue(value)
            | Sql::IsNotTrue(value)
            | Sql::IsFalse(value)
            | Sql::IsNotFalse(value) => {
                let value = negate(
                    matches!(expr, Sql::IsFalse(_) | Sql::IsNotFalse(_)),
                    self.boolean(value)?,
                );
                let holds = self.fold(value.or_else(Expr::boolean(false)));
                Ok(negate(
                    matches!(expr, Sql::IsNotTrue(_) | Sql::IsNotFalse(_)),
                    holds,
                ))
            }
            Sql::IsDistinctFrom(left, right) => {
                Ok(!self.comparison(left, Comparison::NotDistinct, right)?)
            }
            Sql::IsNotDistinctFrom(left, right) => {
                self.comparison(left, Comparison::NotDistinct, right)
            }
            Sql::Between {
                expr,
                negated,
                low,
                high,
            } => Ok(negate(*negated, self.between(expr, low, high)?)),
            Sql::In {
                expr,
                target,
                negated,
                ..
            } => Ok(negate(*negated, self.membership(expr, target)?)),
            Sql::Like {
                negated,
                any: false,
                expr,
                pattern,
                escape_char,
            } => Ok(negate(
                *negated,
                self.apply(
                    "like",
                    [expr, pattern]
                        .into_iter()
                        .chain(escape_char)
                        .map(Box::as_ref),
                )?,
            )),
            Sql::ILike {
                negated,
                any: false,
                expr,
                pattern,
                escape_char,
            } => Ok(negate(
                *negated,
                self.apply(
                    "ilike",
                    [expr, pattern]
                        .into_iter()
                        .chain(escape_char)
                        .map(Box::as_ref),
                )?,
            )),
            Sql::SimilarTo {
                negated,
                expr,
                pattern,
                escape_char: None,
            } => Ok(negate(
                *negated,
                self.apply("regexp_full_match", [&**expr, pattern])?,
            )),
            Sql::RLike {
                negated,
                expr,
                pattern,
                ..
            } => Ok(negate(
                *negated,
                self.apply("regexp_matches", [&**expr, pattern])?,
            )),
            Sql::AnyOp {
                left,
                compare_op,
                right,
                ..
            } => self.quantified(left, compare_op, right, false),
            Sql::AllOp {
                left,
                compare_op,
                right,
            } => self.quantified(left, compare_op, right, true),
            Sql::Exists { subquery, negated } => Ok(negate(*negated, self.exists(subquery)?)),
            Sql::Subquery(query) => self.scalar_subquery(query),
            Sql::Case {
                operand,
                conditions,
                else_result,
                ..
            } => self.case(operand.as_deref(), conditions, else_result.as_deref()),
            Sql::Function(function) => self.function(function),
            _ => self.special_form(expr),
        }
    }

    /// The functions that have syntax of their own.
    fn special_form(&mut self, expr: &Sql) -> Result<Expr> {
        match expr {
            Sql::AtTimeZone {
                timestamp,
                time_zone,
            } => self.apply("timezone", [&**time_zone, timestamp]),
            Sql::Extract { field, expr, .. } => {
                let part = Expr::text(field.to_string().trim_matches('\''));
                let value = self.expr(expr)?;
                self.call("date_part", vec![part, value])
            }
            Sql::Ceil {
                expr,
                field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime),
            } => self.apply("ceil", [&**expr]),
            Sql::Floor {
                expr,
                field: ast::CeilFloorKind::DateTimeField(ast::DateTimeField::NoDateTime),
            } => self.apply("floor", [&**expr]),
            Sql::Position { expr, r#in } => self.apply("strpos", [&**r#in, expr]),
            Sql::Substring {
                expr,
                substring_from,
                substring_for,
                ..
            } => {
                let first = Sql::value(ast::Value::Number("1".into(), false));
                let from = substring_from.as_deref().unwrap_or(&first);
                self.apply(
                    "substr",
                    [&**expr, from].into_iter().chain(substring_for.as_deref()),
                )
            }
            Sql::Trim {
                trim_where,
                trim_what,
                expr,
                trim_characters,
            } => {
                let function = match trim_where {
                    Some(ast::TrimWhereField::Leading) => "ltrim",
                    Some(ast::TrimWhereField::Trailing) => "rtrim",
                    _ => "trim",
                };
                let characters = trim_what
                    .as_deref()
                    .into_iter()
                    .chain(trim_characters.iter().flatten());
                self.apply(function, [&**expr].into_iter().chain(characters))
            }
            Sql::Overlay {
                expr,
                overlay_what,
                overlay_from,
                overlay_for,
            } => self.apply(
                "overlay",
                [expr, overlay_what, overlay_from]
                    .into_iter()
                    .chain(overlay_for)
                    .map(Box::as_ref),
            ),
            Sql::Array(array) => self.apply("list_value", &array.elem),
            Sql::Tuple(values) => self.apply("row", values),
            Sql::Dictionary(fields) => {
                let fields = fields
                    .iter()
                    .map(|field| Ok((field.key.value.clone(), self.expr(&field.value)?)));
                let fields = fields.collect::<Result<_>>()?;
                self.structure(fields)
            }
            Sql::Map(map) => {
                let keys = self.apply("list_value", map.entries.iter().map(|entry| &*entry.key))?;
                let values =
                    self.apply("list_value", map.entries.iter().map(|entry| &*entry.value))?;
                self.call("map", vec![keys, values])
            }
            Sql::Lambda(_) => Err(Error::invalid(
                "a lambda must follow a list, as in list_transform(l, x -> x + 1)",
            )),
            Sql::Collate { .. } => {
                Err(Error::unsupported("COLLATE").hint("to ignore letter case, use lower(...)"))
            }
            other => Err(Error::unsupported(format!("\"{other}\""))),
        }
    }

    pub fn structure(&mut self, fields: Vec<(String, Expr)>) -> Result<Expr> {
        let (mut names, values): (Vec<String>, Vec<Expr>) = fields.into_iter().unzip();
        crate::names::make_unique(&mut names, 1);
        let ty = Type::Struct(
            names
                .into_iter()
                .zip(values.iter().map(|value| value.ty.clone()))
                .collect(),
        );
        let row = self.call("row", values)?;
        self.speaking(Language::PLAIN, |binder| binder.cast(row, &ty))
    }

    /// `root.field[index][from:to]`
    fn access(&mut self, root: &Sql, chain: &[ast::AccessExpr]) -> Result<Expr> {
        let field = |step: &ast::AccessExpr| match step {
            ast::AccessExpr::Dot(Sql::Identifier(name)) => Some(name.clone()),
            _ => None,
        };
        let (mut value, chain) = match root {
            Sql::Identifier(first) => {
                let parts: Vec<ast::Ident> = [first.clone()]
                    .into_iter()
                    .chain(chain.iter().map_while(field))
                    .collect();
                (self.identifier(&parts)?, &chain[parts.len() - 1..])
            }
            _ => (self.expr(root)?, chain),
        };
        for step in chain {
            value = match step {
                _ if let Some(name) = field(step) => self.field(value, &name)?,
                ast::AccessExpr::Dot(Sql::Function(method)) => {
                    let rest = self.exprs(
                        super::call::arguments(method)?
                            .into_iter()
                            .map(|(_, arg)| arg),
                    )?;
                    self.call(&super::dotted(&method.name), [vec![value], rest].concat())?
                }
                ast::AccessExpr::Subscript(ast::Subscript::Index { index }) => {
                    let function = match value.ty {
                        Type::Struct(_) => "struct_extract",
                        Type::Map(..) => "map_extract_value",
                        _ => "list_extract",
                    };
                    let index = self.expr(index)?;
                    self.call(function, vec![value, index])?
                }
                ast::AccessExpr::Subscript(ast::Subscript::Slice {
                    lower_bound,
                    upper_bound,
                    stride: None,
                }) => {
                    let from = lower_bound
                        .as_ref()
                        .map_or(Ok(Expr::integer(1)), |bound| self.expr(bound))?;
                    let to = upper_bound
                        .as_ref()
                        .map_or(Ok(Expr::integer(-1)), |bound| self.expr(bound))?;
                    self.call("list_slice", vec![value, from, to])?
                }
                other => return Err(Error::unsupported(format!("\"{other}\""))),
            };
        }
        Ok(value)
    }

    fn case(
        &mut self,
        operand: Option<&Sql>,
        branches: &[ast::CaseWhen],
        otherwise: Option<&Sql>,
    ) -> Result<Expr> {
        let operand = operand
            .map(|operand| self.expr(operand).map(|bound| self.reusable(bound)))
            .transpose()?;
        let mut conditions = vec![];
        for branch in branches {
            conditions.push(match &operand {
                Some(operand) => {
                    let value = self.expr(&branch.condition)?;
                    self.compare(operand.clone(), Comparison::Equal, value)?
                }
                None => self.condition(&branch.condition)?,
            });
        }
        let mut results = self.exprs(branches.iter().map(|branch| &branch.result))?;
        results.push(
            otherwise.map_or(Ok(Expr::literal(Value::Null, Type::Null)), |result| {
                self.expr(result)
            })?,
        );
        let (results, ty) = self.unify(results)?;
        let mut conditions = conditions.into_iter();
        let args = results
            .into_iter()
            .flat_map(|result| conditions.next().into_iter().chain([result]))
            .collect();
        Ok(self.fold(Expr::new(Op::Case, args, ty)))
    }
}
