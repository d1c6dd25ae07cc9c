//! A scalar kernel's arguments, and the loops that apply a Rust function to them row by row.
//!
//! Most kernels are one call of [`Args::map1`], [`Args::map2`] or [`Args::map3`]:
//!
//! ```text
//! args.map2(|text: &str, part: &str| text.contains(part))
//! ```
//!
//! The parameters' types say how each column is read, and the result's type which column is built.
//! A row with a NULL argument gives NULL without a call. The function may give an `Option` to make
//! a NULL of its own, or a `Result` to fail.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Vector;
use mrsql_column::cast::cast;
use mrsql_column::nested::Lists;
use mrsql_column::typed::{Element, Outcome};
use mrsql_planner::Type;

/// The arguments of one call of a scalar function, for one batch.
pub struct Args<'a> {
    /// Each argument, as a column or as a constant.
    pub values: &'a [Vector],
    /// Each argument's SQL type.
    pub types: &'a [&'a Type],
    /// The type that the result must have.
    pub result: &'a Type,
    /// How many rows the batch has.
    pub rows: usize,
    /// The session's time zone, and when the statement began.
    pub clock: &'a Clock,
}

/// What a mapped function can take: a plain value, or an [`Optional`] one.
pub(crate) trait Parameter<'a>: Sized {
    /// The argument, downcast once for the whole batch.
    type Reader: Copy;

    fn reader(arg: Option<&'a Vector>) -> Self::Reader;
    fn read(reader: Self::Reader, row: usize) -> Self;
}

/// Reads a column and a constant alike, with no branch between the two.
#[derive(Clone, Copy)]
pub(crate) struct MaskedReader<R> {
    values: R,
    /// All ones for a column. Zero for a constant, which turns any row into its only one.
    row_mask: usize,
}

impl<'a, T: Element<'a>> Parameter<'a> for T {
    type Reader = MaskedReader<T::Reader>;

    fn reader(arg: Option<&'a Vector>) -> Self::Reader {
        let arg = arg.expect("the signature requires this argument");
        MaskedReader {
            values: T::reader(&arg.array),
            row_mask: if arg.constant { 0 } else { usize::MAX },
        }
    }

    #[inline]
    fn read(reader: Self::Reader, row: usize) -> T {
        T::read(reader.values, row & reader.row_mask)
    }
}

/// An argument that the call may leave out. `None` means left out, and never NULL.
#[derive(Clone, Copy)]
pub(crate) struct Optional<T>(pub Option<T>);

impl<'a, T: Element<'a>> Parameter<'a> for Optional<T> {
    type Reader = Option<MaskedReader<T::Reader>>;

    fn reader(arg: Option<&'a Vector>) -> Self::Reader {
        arg.map(|arg| <T as Parameter>::reader(Some(arg)))
    }

    #[inline]
    fn read(reader: Self::Reader, row: usize) -> Self {
        Optional(reader.map(|reader| <T as Parameter>::read(reader, row)))
    }
}

impl<'a> Args<'a> {
    /// Applies a function to the first argument of each row.
    pub(crate) fn map1<A: Parameter<'a>, R: Outcome>(
        &self,
        mut function: impl FnMut(A) -> R,
    ) -> Result<ArrayRef> {
        let first = A::reader(self.values.first());
        self.each_row(|row| function(A::read(first, row)))
    }

    /// Applies a function to the first two arguments of each row.
    pub(crate) fn map2<A: Parameter<'a>, B: Parameter<'a>, R: Outcome>(
        &self,
        mut function: impl FnMut(A, B) -> R,
    ) -> Result<ArrayRef> {
        let first = A::reader(self.values.first());
        let second = B::reader(self.values.get(1));
        self.each_row(|row| function(A::read(first, row), B::read(second, row)))
    }

    /// Applies a function to the first three arguments of each row.
    pub(crate) fn map3<A: Parameter<'a>, B: Parameter<'a>, C: Parameter<'a>, R: Outcome>(
        &self,
        mut function: impl FnMut(A, B, C) -> R,
    ) -> Result<ArrayRef> {
        let first = A::reader(self.values.first());
        let second = B::reader(self.values.get(1));
        let third = C::reader(self.values.get(2));
        self.each_row(|row| {
            function(
                A::read(first, row),
                B::read(second, row),
                C::read(third, row),
            )
        })
    }

    /// Calls `function` with the index of each row in which no argument is NULL.
    #[inline]
    pub(crate) fn each_row<R: Outcome>(
        &self,
        mut function: impl FnMut(usize) -> R,
    ) -> Result<ArrayRef> {
        let mut builder = self.builder::<R>();
        let nulls = self.nulls();
        for row in 0..self.rows {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                R::push_null(&mut builder);
            } else {
                function(row).append_to(&mut builder)?;
            }
        }
        Ok(R::finish(builder))
    }

    /// A result is often a part of the first argument's text, as with `substr`. A builder that
    /// knows that text's buffer points into it, and copies nothing.
    fn builder<R: Outcome>(&self) -> R::Builder {
        let first = self.values.first();
        let texts = first.and_then(|arg| arg.array.as_string_view_opt());
        match texts.and_then(|texts| texts.data_buffers().first()) {
            Some(buffer) => R::builder_within(self.rows, buffer),
            None => R::builder(self.rows),
        }
    }

    /// The rows in which some argument is NULL.
    pub(crate) fn nulls(&self) -> Option<NullBuffer> {
        let mut nulls = None;
        for arg in self.values {
            if arg.array.null_count() == 0 {
                continue;
            }
            if arg.constant {
                return Some(NullBuffer::new_null(self.rows));
            }
            nulls = NullBuffer::union(nulls.as_ref(), arg.array.nulls());
        }
        nulls
    }

    /// A reader of one argument by row, which gives `None` for NULL.
    pub(crate) fn reader<T: Element<'a>>(
        &self,
        index: usize,
    ) -> impl Fn(usize) -> Option<T> + use<'a, T> {
        let arg = &self.values[index];
        let reader = <T as Parameter>::reader(Some(arg));
        let nulls = arg.array.nulls();
        move |row| {
            let row = row & reader.row_mask;
            let is_valid = nulls.is_none_or(|nulls| nulls.is_valid(row));
            is_valid.then(|| T::read(reader.values, row))
        }
    }

    /// Like [`Args::reader`], but every row has `default` if the call leaves the argument out.
    pub(crate) fn reader_or<T: Element<'a>>(
        &self,
        index: usize,
        default: T,
    ) -> impl Fn(usize) -> Option<T> + use<'a, T> {
        let given = (index < self.values.len()).then(|| self.reader::<T>(index));
        move |row| match &given {
            Some(reader) => reader(row),
            None => Some(default),
        }
    }

    /// An argument with a value for every row, even if it is a constant.
    pub(crate) fn column(&self, index: usize) -> Result<ArrayRef> {
        self.values[index].column(self.rows)
    }

    /// Every argument, with a value for every row.
    pub(crate) fn columns(&self) -> Result<Vec<ArrayRef>> {
        let values = self.values.iter();
        values.map(|arg| arg.column(self.rows)).collect()
    }

    /// An argument that holds lists or maps.
    pub(crate) fn lists(&self, index: usize) -> Result<Lists> {
        Ok(Lists::of(&self.column(index)?))
    }

    /// Runs a kernel with every argument cast to `ty`.
    pub(crate) fn cast_to(
        &self,
        ty: &Type,
        kernel: impl FnOnce(&Args) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let values = (0..self.values.len())
            .map(|index| self.cast_argument(index, ty))
            .collect::<Result<Vec<_>>>()?;
        kernel(&Args {
            values: &values,
            types: &vec![ty; values.len()],
            ..*self
        })
    }

    /// Runs a kernel that reads the digits of the first `count` arguments, and gives those of its
    /// result, as `i128`. It thus needs no second version for decimals that are held in 64 bits.
    pub(crate) fn with_wide_decimals(
        &self,
        count: usize,
        kernel: impl FnOnce(&Args) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let widened = |ty: &Type| Type::Decimal(Type::MAX_PRECISION, ty.scale());
        let mut values = self.values.to_vec();
        for (index, value) in values.iter_mut().enumerate().take(count) {
            *value = self.cast_argument(index, &widened(self.types[index]))?;
        }
        let results = kernel(&Args {
            values: &values,
            ..*self
        })?;
        cast(&results, &widened(self.result), self.result, self.clock)
    }

    fn cast_argument(&self, index: usize, ty: &Type) -> Result<Vector> {
        let arg = &self.values[index];
        Ok(Vector {
            array: cast(&arg.array, self.types[index], ty, self.clock)?,
            constant: arg.constant,
        })
    }
}
