//! Columns as Rust values, so that a kernel can be a plain closure such as `|s: &str, n: i64| s.repeat(n)`.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::*;
use arrow::buffer::{BooleanBuffer, Buffer, NullBuffer};
use arrow::datatypes::{Decimal128Type, Float64Type, Int64Type};
use mrsql_base::Result;

use super::nested;
use super::text::TextBuilder;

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

    /// A builder whose text may well be parts of the text in this buffer.
    fn builder_within(rows: usize, _source: &Buffer) -> Self::Builder {
        Self::builder(rows)
    }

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
pub fn values<'a, T: Element<'a>>(
    column: &'a dyn Array,
) -> impl ExactSizeIterator<Item = Option<T>> {
    let (reader, nulls) = (T::reader(column), column.nulls());
    (0..column.len()).map(move |row| {
        nulls
            .is_none_or(|nulls| nulls.is_valid(row))
            .then(|| T::read(reader, row))
    })
}

/// Values of a fixed size. Adding one that is not NULL costs only its own store.
pub struct Plain<T> {
    values: Vec<T>,
    /// One bit for each row, up to the last that is NULL.
    valid: Vec<u64>,
}

impl<T: Default> Plain<T> {
    #[inline]
    fn push_null(&mut self) {
        let row = self.values.len();
        if self.valid.len() <= row / 64 {
            self.valid.resize(self.values.capacity() / 64 + 1, u64::MAX);
        }
        self.valid[row / 64] &= !(1 << (row % 64));
        self.values.push(T::default());
    }

    fn finish(mut self) -> (Vec<T>, Option<NullBuffer>) {
        let (rows, has_nulls) = (self.values.len(), !self.valid.is_empty());
        self.valid
            .resize(if has_nulls { rows.div_ceil(64) } else { 0 }, u64::MAX);
        (
            self.values,
            has_nulls.then(|| NullBuffer::new(BooleanBuffer::new(self.valid.into(), 0, rows))),
        )
    }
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

        impl Outcome for $native {
            type Builder = Plain<$native>;

            fn builder(rows: usize) -> Self::Builder {
                Plain {
                    values: Vec::with_capacity(rows),
                    valid: vec![],
                }
            }

            #[inline(always)]
            fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
                builder.values.push(self);
                Ok(())
            }

            #[inline]
            fn push_null(builder: &mut Self::Builder) {
                builder.push_null();
            }

            fn finish(builder: Self::Builder) -> ArrayRef {
                let (values, nulls) = builder.finish();
                Arc::new(PrimitiveArray::<$arrow>::new(values.into(), nulls))
            }
        }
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

            #[inline]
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
    const BORROWS: bool = false;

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
    ($($native:ty: $borrows:literal),*) => {$(
        impl Text for $native {
            const BORROWS: bool = $borrows;

            #[inline]
            fn push_to(self, builder: &mut TextBuilder, _: &mut String) -> Result<()> {
                builder.push(&self);
                Ok(())
            }
        }
    )*};
}

plain_text!(&str: true, String: false, Cow<'_, str>: true);

impl<T: Text> Outcome for T {
    type Builder = (TextBuilder, String);

    fn builder(rows: usize) -> Self::Builder {
        (TextBuilder::new(rows), String::new())
    }

    fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
        (
            if T::BORROWS {
                TextBuilder::sharing(source, rows)
            } else {
                TextBuilder::new(rows)
            },
            String::new(),
        )
    }

    #[inline]
    fn append_to(self, (builder, scratch): &mut Self::Builder) -> Result<()> {
        self.push_to(builder, scratch)
    }

    #[inline]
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

            fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
                T::builder_within(rows, source)
            }

            #[inline]
            fn append_to(self, $builder: &mut Self::Builder) -> Result<()> {
                let $this = self;
                $push
            }

            #[inline]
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

    fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
        (
            nested::Shape::new(rows),
            I::Item::builder_within(4 * rows, source),
        )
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

    #[inline]
    fn push_null((shape, _): &mut Self::Builder) {
        shape.push_null();
    }

    fn finish((shape, elements): Self::Builder) -> ArrayRef {
        shape.around(I::Item::finish(elements))
    }
}
