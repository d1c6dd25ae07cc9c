//! Building columns of text, with as little copying and allocating as each kernel allows.

use std::borrow::Cow;
use std::sync::Arc;

use arrow::array::ArrayRef;
use arrow::buffer::Buffer;
use mrsql_base::Result;

use super::outcome::Outcome;
use crate::text::TextBuilder;

/// Text that a kernel gives: borrowed, owned, or [`Written`].
pub trait Text {
    /// Whether the text may lie in the kernel's input. Only then is that worth keeping alive.
    const BORROWS: bool = false;

    /// Adds the text as the next row. `scratch` is free for any use.
    fn push_to(self, builder: &mut TextBuilder, scratch: &mut String) -> Result<()>;
}

/// Text that this closure writes. All rows write into one buffer, so none needs a `String`.
pub struct Written<F: FnOnce(&mut String) -> Result<()>>(pub F);

impl<F: FnOnce(&mut String) -> Result<()>> Text for Written<F> {
    #[inline]
    fn push_to(self, builder: &mut TextBuilder, scratch: &mut String) -> Result<()> {
        let Written(write) = self;
        scratch.clear();
        write(scratch)?;
        builder.push(scratch);
        Ok(())
    }
}

macro_rules! ready_text {
    ($native:ty, borrows: $borrows:literal) => {
        impl Text for $native {
            const BORROWS: bool = $borrows;

            #[inline]
            fn push_to(self, builder: &mut TextBuilder, _: &mut String) -> Result<()> {
                builder.push(&self);
                Ok(())
            }
        }
    };
}

ready_text!(&str, borrows: true);
ready_text!(Cow<'_, str>, borrows: true);
ready_text!(String, borrows: false);

/// A column of text that is being built, and the buffer that its rows are [`Written`] in.
pub struct TextOutcomes {
    column: TextBuilder,
    scratch: String,
}

impl<T: Text> Outcome for T {
    type Builder = TextOutcomes;

    fn builder(rows: usize) -> Self::Builder {
        TextOutcomes {
            column: TextBuilder::new(rows),
            scratch: String::new(),
        }
    }

    fn builder_within(rows: usize, source: &Buffer) -> Self::Builder {
        if !T::BORROWS {
            return Self::builder(rows);
        }
        TextOutcomes {
            column: TextBuilder::sharing(source, rows),
            scratch: String::new(),
        }
    }

    #[inline]
    fn append_to(self, builder: &mut Self::Builder) -> Result<()> {
        self.push_to(&mut builder.column, &mut builder.scratch)
    }

    #[inline]
    fn push_null(builder: &mut Self::Builder) {
        builder.column.push_null();
    }

    fn finish(builder: Self::Builder) -> ArrayRef {
        Arc::new(builder.column.finish())
    }
}
