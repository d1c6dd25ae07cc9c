//! Partition folders and the values that they stand for.
//!
//! One value has many spellings: `city=New York` and `city=New%20York`, `hour=7` and `HOUR=07`.
//! So folders are compared by [`our_spelling`], the name that mrsql gives the same value.

use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::cast::try_cast;
use mrsql_column::{data_type, from_values, value_at};
use mrsql_formats::read::partition_values;
use mrsql_formats::write::folder_name;
use mrsql_planner::names::same;
use mrsql_planner::{Column, Type, Value};

/// The folders for these values of the keys, such as `day=2024-06-03/hour=7`.
pub fn partition_name(keys: &[Column], values: &[Value], clock: &Clock) -> Result<String> {
    let mut columns = vec![];
    for (key, value) in keys.iter().zip(values) {
        columns.push(from_values([value], &data_type(key.ty()))?);
    }
    Ok(folder_name(keys, &columns, 0, clock))
}

/// The key of one `key=value` level.
pub fn key_of(level: &str) -> Option<String> {
    let (key, _) = partition_values(level).next()?;
    Some(key)
}

/// The values that a partition's folders stand for, or `None` if they stand for no values of
/// these keys.
pub fn values_of(name: &str, keys: &[Column], clock: &Clock) -> Option<Vec<Value>> {
    let levels: Vec<_> = partition_values(name).collect();
    if levels.len() != keys.len() {
        return None;
    }
    let mut values = vec![];
    for ((found, text), key) in levels.into_iter().zip(keys) {
        if !same(&found, key.name()) {
            return None;
        }
        values.push(match text {
            Some(text) => exact_value(Value::Text(text), key.ty(), clock)?,
            None => Value::Null,
        });
    }
    Some(values)
}

/// The name that mrsql gives the partition that these folders stand for.
pub fn our_spelling(name: &str, keys: &[Column], clock: &Clock) -> Option<String> {
    partition_name(keys, &values_of(name, keys, clock)?, clock).ok()
}

/// The value of a type that a text spells exactly. A cast alone would take `7.4` for the integer 7,
/// and ten o'clock for its date, so the text is read as a wider type too, and the two must agree.
fn exact_value(text: Value, ty: &Type, clock: &Clock) -> Option<Value> {
    let wider = match ty {
        Type::Date => &Type::Timestamp,
        _ if ty.is_number() => &Type::Double,
        _ => ty,
    };
    let text = from_values([&text], &data_type(&Type::Text)).ok()?;
    let typed = try_cast(&text, &Type::Text, ty, clock).ok()?;
    let widened = try_cast(&typed, ty, wider, clock).ok()?;
    let read_wide = try_cast(&text, &Type::Text, wider, clock).ok()?;
    let value = value_at(&typed, 0);
    let is_exact = value != Value::Null && value_at(&widened, 0) == value_at(&read_wide, 0);
    is_exact.then_some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spelled(name: &str, ty: Type) -> Option<String> {
        our_spelling(name, &[Column::new("k", ty)], &Clock::default())
    }

    #[test]
    fn spellings_of_one_value_get_one_name() {
        for (name, ty, ours) in [
            ("K=New%20York", Type::Text, "k=New York"),
            ("k=Krak%C3%B3w", Type::Text, "k=Kraków"),
            ("k=07", Type::BigInt, "k=7"),
            ("k=7.0", Type::BigInt, "k=7"),
            ("k=07", Type::Text, "k=07"),
            ("k=True", Type::Boolean, "k=true"),
            ("k=2024-06-03 00%3A00%3A00", Type::Date, "k=2024-06-03"),
        ] {
            assert_eq!(spelled(name, ty).as_deref(), Some(ours));
        }
    }

    #[test]
    fn a_value_that_the_type_cannot_hold_is_no_partition_of_it() {
        assert_eq!(spelled("k=7.4", Type::BigInt), None);
        assert_eq!(spelled("k=seven", Type::BigInt), None);
        assert_eq!(spelled("k=2024-06-03 10%3A00%3A00", Type::Date), None);
        assert_eq!(spelled("other=7", Type::BigInt), None);
    }
}
