//! Types as SQL that reads back as the same type, whatever their fields are called.

use mrsql_planner::Type;
use mrsql_planner::names::quoted;

pub fn type_as_sql(ty: &Type) -> String {
    match ty {
        Type::Null => "VARCHAR".to_owned(),
        Type::List(element) => format!("{}[]", type_as_sql(element)),
        Type::Map(key, value) => format!("MAP({}, {})", type_as_sql(key), type_as_sql(value)),
        Type::Struct(fields) => {
            let mut written = vec![];
            for (position, (name, ty)) in fields.iter().enumerate() {
                let name = match name.as_str() {
                    "" => format!("v{}", position + 1),
                    name => quoted(name),
                };
                written.push(format!("{name} {}", type_as_sql(ty)));
            }
            format!("STRUCT({})", written.join(", "))
        }
        plain => plain.to_string(),
    }
}
