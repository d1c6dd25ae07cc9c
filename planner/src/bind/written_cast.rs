//! Casts to a type as the user wrote it, which may allow fewer values than the type that stores it.
//!
//! `UINTEGER` is stored as a BIGINT, and `UUID` as text. The cast to the stored type is followed by
//! a check, and a value that fails the check fails as any other that cannot be cast.

use sqlparser::ast::{self, CastKind, DataType};

use super::binder::Binder;
use super::relation::Item;
use crate::expr::Op;
use crate::syntax::{DeclaredType, Language};
use crate::{Expr, Result};

impl Binder<'_> {
    /// Binds `CAST(value AS type)`, `value::type` or `TRY_CAST(value AS type)`.
    pub(super) fn bind_cast(
        &mut self,
        kind: &CastKind,
        value: &ast::Expr,
        written_type: &DataType,
    ) -> Result<Expr> {
        let op = match kind {
            CastKind::Cast | CastKind::DoubleColon => Op::Cast,
            CastKind::TryCast | CastKind::SafeCast => Op::TryCast,
        };
        let value = self.bind_expr(value)?;
        let declared = DeclaredType::resolve(written_type)?;
        let stored = self.cast_with(op.clone(), value, &declared.ty)?;
        self.check_stored(stored, &declared, written_type, &op)
    }

    /// Binds `DATE '2024-06-03'` and its like, which are read strictly in every dialect.
    pub(super) fn bind_typed_string(&mut self, typed: &ast::TypedString) -> Result<Expr> {
        let ast::TypedString {
            data_type,
            value,
            // `{d '2024-06-03'}` means the same.
            uses_odbc_syntax: _,
        } = typed;
        let text = self.bind_literal(value)?;
        let declared = DeclaredType::resolve(data_type)?;
        let stored =
            self.in_language(Language::PLAIN, |binder| binder.coerce(text, &declared.ty))?;
        self.check_stored(stored, &declared, data_type, &Op::Cast)
    }

    /// Adds the check that the written type asks for, if any. A value that fails it is an error if
    /// `op` is [`Op::Cast`], and NULL if it is [`Op::TryCast`].
    fn check_stored(
        &mut self,
        stored: Expr,
        declared: &DeclaredType,
        written_type: &DataType,
        op: &Op,
    ) -> Result<Expr> {
        let is_strict = *op == Op::Cast;
        if *written_type == DataType::Uuid {
            return self.call("_uuid", vec![stored, Expr::boolean(is_strict)]);
        }
        let Some(condition) = declared.condition("stored") else {
            return Ok(stored);
        };
        let failure = if is_strict {
            "error(concat('cannot cast ', stored, ' to ', target))"
        } else {
            "NULL"
        };
        let target = Expr::text(written_type.to_string());
        self.formula(
            &format!("CASE WHEN NOT ({condition}) THEN {failure} ELSE stored END"),
            vec![Item::new("stored", stored), Item::new("target", target)],
        )
    }
}
