//! Columns as Rust values, so that a kernel can be a plain closure such as `|s: &str, n: i64| s.repeat(n)`.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::*;
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};

use super::nested;
use super::text::TextBuilder;
use crate::Result;

/// A value that a column of the matching layout holds.
pub trait Element<'a>: Copy {
    type Reader: Copy;

    fn reader(column: &'a dyn Array) -> Self::Reader;

    /// What the row holds, even if it is NULL.
    fn read(reader: Self::Reader, row: usize) -> Self;
}

/// What a kernel gives for one row. `None` is NULL, and an error ends the kernel.
pub trait Outcome: Sized {
    type Builder;

    fn builder(rows: usize) -> Self::Builder;
    fn append_to(self, builder: &mut Self::Builder) -> Result<()>;
    fn push_null(builder: &mut Self::Builder);
    fn finish(builder: Self::Builder) -> ArrayRef;
}

pub fn collect<T: Outcome>(values: impl ExactSizeIterator<Item = T>) -> Result<ArrayRef> {
    let mut builder = T::builder(values.len());
    for value in values {
        value.append_to(&mut builder)?;
    }
    Ok(T::finish(builder))
}

/// Each row's value, or `None` for NULL.
pub fn values<'a, T: Element<'a>>(column: &'a dyn Array) -> impl ExactSizeIterator<Item = Option<T>> {
    let (reader, nulls) = (T::reader(column), column.nulls());
    (0..column.len()).map(move |row| nulls.is_none_or(|nulls| nulls.is_valid(row)).then(|| T::read(reader, row)))
}

macro_rules! primitive {
    ($native:ty, $arrow:ty) => {
        impl<'a> Element<'a> for $native {
            type Reader = &'a [$native];

            fn reader(column: &'a dyn Array) -> Self::Reader {
                column.as_primitive::<$arrow>().values()
            }

            #[inline]
            fn read(reader: Self::Reader, row: usize) -> Self {
                reader[row]
            }
        }

        built_by_arrow!($native, PrimitiveBuilder<$arrow>);
    };
}

macro_rules! read_by_arrow {
    ($native:ty, $array:ty, $downcast:ident) => {
        impl<'a> Element<'a> for $native {
            type Reader = &'a $array;

            fn reader(column: &'a dyn Array) -> Self::Reader {
                column.$downcast()
            }

            #[inline]
            fn read(reader: Self::Reader, row: usize) -> Self {
                reader.value(row)
            }
        }
    };
}

macro_rules! built_by_arrow {
    ($native:ty, $builder:ty) => {
        impl Outcome for $native {
            type Builder = $builder;

            fn builder(rows: usize) -> Self::Builder {
                <$builder>::with_capacity(rows)
            }

            #[inline]
            fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
                builder.append_value(self);
                Ok(())
            }

            fn push_null(builder: &mut Self::Builder) {
                builder.append_null();
            }

            fn finish(mut builder: Self::Builder) -> ArrayRef {
                Arc::new(builder.finish())
            }
        }
    };
}

primitive!(i64, Int64Type);
primitive!(i128, Decimal128Type);
primitive!(f64, Float64Type);
read_by_arrow!(bool, BooleanArray, as_boolean);
read_by_arrow!(&'a str, StringViewArray, as_string_view);
read_by_arrow!(&'a [u8], BinaryViewArray, as_binary_view);
built_by_arrow!(bool, BooleanBuilder);
built_by_arrow!(Vec<u8>, BinaryViewBuilder);

/// Text, which a kernel may borrow, own, or write straight into a buffer that is reused.
pub trait Text {
    fn push_to(self, builder: &mut TextBuilder, scratch: &mut String) -> Result<()>;
}

/// Text that this closure writes.
pub struct Written<F: FnOnce(&mut String) -> Result<()>>(pub F);

impl<F: FnOnce(&mut String) -> Result<()>> Text for Written<F> {
    #[inline]
    fn push_to(self, builder: &mut TextBuilder, scratch: &mut String) -> Result<()> {
        scratch.clear();
        self.0(scratch)?;
        builder.push(scratch);
        Ok(())
    }
}

macro_rules! plain_text {
    ($($native:ty),*) => {$(
        impl Text for $native {
            #[inline]
            fn push_to(self, builder: &mut TextBuilder, _: &mut String) -> Result<()> {
                builder.push(&self);
                Ok(())
            }
        }
    )*};
}

plain_text!(&str, String, Cow<'_, str>);

impl<T: Text> Outcome for T {
    type Builder = (TextBuilder<'static>, String);

    fn builder(rows: usize) -> Self::Builder {
        (TextBuilder::new(rows), String::new())
    }

    #[inline]
    fn append_to(self, (builder, scratch): &mut Self::Builder) -> Result<()> {
        self.push_to(builder, scratch)
    }

    fn push_null((builder, _): &mut Self::Builder) {
        builder.push_null();
    }

    fn finish((builder, _): Self::Builder) -> ArrayRef {
        Arc::new(builder.finish())
    }
}

macro_rules! wrapper {
    ($wrapper:ident, |$this:ident, $builder:ident| $push:expr) => {
        impl<T: Outcome> Outcome for $wrapper<T> {
            type Builder = T::Builder;

            fn builder(rows: usize) -> Self::Builder {
                T::builder(rows)
            }

            #[inline]
            fn append_to(self, $builder: &mut Self::Builder) -> Result<()> {
                let $this = self;
                $push
            }

            fn push_null(builder: &mut Self::Builder) {
                T::push_null(builder);
            }

            fn finish(builder: Self::Builder) -> ArrayRef {
                T::finish(builder)
            }
        }
    };
}

wrapper!(Result, |outcome, builder| outcome?.append_to(builder));
wrapper!(Option, |outcome, builder| match outcome {
    Some(value) => value.append_to(builder),
    None => {
        T::push_null(builder);
        Ok(())
    }
});

/// A list of what this yields.
pub struct List<I>(pub I);

impl<I: IntoIterator<Item: Outcome>> Outcome for List<I> {
    type Builder = (nested::Shape, <I::Item as Outcome>::Builder);

    fn builder(rows: usize) -> Self::Builder {
        (nested::Shape::new(rows), I::Item::builder(rows))
    }

    #[inline]
    fn append_to(self, (shape, elements): &mut Self::Builder) -> Result<()> {
        let mut length = 0;
        for element in self.0 {
            element.append_to(elements)?;
            length += 1;
        }
        shape.push(length)
    }

    fn push_null((shape, _): &mut Self::Builder) {
        shape.push_null();
    }

    fn finish((shape, elements): Self::Builder) -> ArrayRef {
        shape.around(I::Item::finish(elements))
    }
}
