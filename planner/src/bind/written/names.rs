//! Names as the user wrote them.

use sqlparser::ast::{self, Ident, ObjectName, ObjectNamePart};

/// The parts of `a.b.c`.
pub fn name_parts(ObjectName(parts): &ObjectName) -> Vec<Ident> {
    let as_identifier = |part: &ObjectNamePart| match part {
        ObjectNamePart::Identifier(identifier) => identifier.clone(),
        // Nothing has such a name, so it is reported as unknown.
        ObjectNamePart::Function(call) => Ident::new(call.to_string()),
    };
    parts.iter().map(as_identifier).collect()
}

/// A name of several parts as one text, without any quotes.
pub fn dotted(name: &ObjectName) -> String {
    let parts = name_parts(name);
    let words: Vec<&str> = parts.iter().map(|part| part.value.as_str()).collect();
    words.join(".")
}

/// The name of a column that has no alias: `x` for `t.x`, and otherwise the expression's text.
pub fn default_name(expr: &ast::Expr) -> String {
    match expr {
        ast::Expr::Identifier(name) => name.value.clone(),
        ast::Expr::CompoundIdentifier(parts) if let Some(last) = parts.last() => last.value.clone(),
        ast::Expr::Nested(inner) => default_name(inner),
        other => other.to_string(),
    }
}
