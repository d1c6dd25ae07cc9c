//! A cast to a type as the user wrote it, which may allow fewer values than the type that stores it.

use sqlparser::ast::DataType;

use super::Binder;
use crate::expr::Op;
use crate::syntax::DeclaredType;
use crate::{Expr, Result};

impl Binder<'_> {
    /// Casts with `op`, which is `Cast` or `TryCast`. A value that the written type does not allow,
    /// such as -1 for `UINTEGER`, fails in the same way as any other that cannot be cast.
    pub fn cast_as_written(&mut self, op: Op, value: Expr, written: &DataType) -> Result<Expr> {
        let declared = DeclaredType::resolve(written)?;
        let failure = if op == Op::TryCast {
            "NULL"
        } else {
            "error(concat('cannot cast ', stored, ' to ', target))"
        };
        let stored = self.cast_with(op, value, &declared.ty)?;
        let Some(condition) = declared.condition("stored") else {
            return Ok(stored);
        };
        let checked = format!("CASE WHEN NOT ({condition}) THEN {failure} ELSE stored END");
        let target = Expr::text(written.to_string());
        self.formula(&checked, vec![("stored", stored), ("target", target)])
    }
}
