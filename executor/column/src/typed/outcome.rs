//! Building a column from what a kernel gives for each row.
//!
//! Outcomes nest: `Result<Option<List<...>>>` is a list, a NULL or an error.

use std::sync::Arc;

use arrow::array::{ArrayRef, BinaryViewBuilder, BooleanBuilder};
use arrow::buffer::Buffer;
use mrsql_base::Result;

use crate::nested::Shape;

/// What a kernel gives for one row. `None` is NULL, and an error ends the kernel.
pub trait Outcome: Sized {
    /// The column while it is being built.
    type Builder;

    /// An empty builder with room for so many rows.
    fn builder(rows: usize) -> Self::Builder;

    /// The same, for a kernel whose text may well be parts of the text in `_source`, as that of
    /// `substr` is. Such text is then pointed to instead of copied.
    fn builder_within(rows: usize, _source: &Buffer) -> Self::Builder {
        Self::builder(rows)
    }

    /// Adds this as the next row.
    fn append_to(self, builder: &mut Self::Builder) -> Result<()>;

    /// Adds a row that is NULL.
    fn push_null(builder: &mut Self::Builder);

    /// The column of all the rows that were added.
    fn finish(builder: Self::Builder) -> ArrayRef;
}

/// A column with a row for each outcome, or the first error among them.
pub fn collect<T: Outcome>(values: impl ExactSizeIterator<Item = T>) -> Result<ArrayRef> {
    let mut builder = T::builder(values.len());
    for value in values {
        value.append_to(&mut builder)?;
    }
    Ok(T::finish(builder))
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

built_by_arrow!(bool, BooleanBuilder);
built_by_arrow!(Vec<u8>, BinaryViewBuilder);

/// All but `append_to`, for a wrapper whose column is that of the outcome inside it.
macro_rules! built_like {
    ($inner:ty) => {
        type Builder = <$inner>::Builder;

        fn builder(rows: usize) -> Self::Builder {
            <$inner>::builder(rows)
        }

        fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
            <$inner>::builder_within(rows, source)
        }

        #[inline]
        fn push_null(builder: &mut Self::Builder) {
            <$inner>::push_null(builder);
        }

        fn finish(builder: Self::Builder) -> ArrayRef {
            <$inner>::finish(builder)
        }
    };
}

impl<T: Outcome> Outcome for Result<T> {
    built_like!(T);

    #[inline]
    fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
        self?.append_to(builder)
    }
}

impl<T: Outcome> Outcome for Option<T> {
    built_like!(T);

    #[inline]
    fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
        match self {
            Some(value) => value.append_to(builder),
            None => {
                T::push_null(builder);
                Ok(())
            }
        }
    }
}

/// A list of the outcomes that this yields.
pub struct List<I>(pub I);

/// A column of lists that is being built, with `B` building their elements.
pub struct ListBuilder<B> {
    shape: Shape,
    elements: B,
}

impl<I: IntoIterator<Item: Outcome>> Outcome for List<I> {
    type Builder = ListBuilder<<I::Item as Outcome>::Builder>;

    fn builder(rows: usize) -> Self::Builder {
        ListBuilder {
            shape: Shape::new(rows),
            elements: I::Item::builder(rows),
        }
    }

    fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
        /// A guess at how many parts a text is split into.
        const ELEMENTS_PER_ROW: usize = 4;
        ListBuilder {
            shape: Shape::new(rows),
            elements: I::Item::builder_within(ELEMENTS_PER_ROW * rows, source),
        }
    }

    #[inline]
    fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
        let mut length = 0;
        for element in self.0 {
            element.append_to(&mut builder.elements)?;
            length += 1;
        }
        builder.shape.push(length)
    }

    #[inline]
    fn push_null(builder: &mut Self::Builder) {
        builder.shape.push_null();
    }

    fn finish(builder: Self::Builder) -> ArrayRef {
        builder.shape.around(I::Item::finish(builder.elements))
    }
}
