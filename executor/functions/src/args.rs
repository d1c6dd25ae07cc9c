//! A scalar kernel's arguments, and the loops that apply a closure to them.

use arrow::array::{Array, ArrayRef, AsArray};
use arrow::buffer::NullBuffer;
use mrsql_base::Result;
use mrsql_base::time::Clock;
use mrsql_column::Vector;
use mrsql_column::cast::cast;
use mrsql_column::nested::Lists;
use mrsql_column::typed::{Element, Outcome};
use mrsql_planner::Type;

pub struct Args<'a> {
    pub values: &'a [Vector],
    pub types: &'a [&'a Type],
    pub result: &'a Type,
    pub rows: usize,
    pub clock: &'a Clock,
}

/// What a closure can take: a plain value, whose NULL makes the result NULL, or a [`Given`] one.
pub trait Parameter<'a>: Sized {
    type Reader: Copy;

    fn reader(arg: Option<&'a Vector>) -> Self::Reader;
    fn read(reader: Self::Reader, row: usize) -> Self;
}

impl<'a, T: Element<'a>> Parameter<'a> for T {
    /// The mask turns any row of a constant into its only one.
    type Reader = (T::Reader, usize);

    fn reader(arg: Option<&'a Vector>) -> Self::Reader {
        let arg = arg.expect("the signature requires this argument");
        (
            T::reader(&arg.array),
            if arg.constant { 0 } else { usize::MAX },
        )
    }

    #[inline]
    fn read((reader, mask): Self::Reader, row: usize) -> T {
        T::read(reader, row & mask)
    }
}

/// An optional argument.
pub struct Given<T>(pub Option<T>);

impl<'a, T: Element<'a>> Parameter<'a> for Given<T> {
    type Reader = Option<<T as Parameter<'a>>::Reader>;

    fn reader(arg: Option<&'a Vector>) -> Self::Reader {
        arg.map(|arg| <T as Parameter>::reader(Some(arg)))
    }

    #[inline]
    fn read(reader: Self::Reader, row: usize) -> Self {
        Given(reader.map(|reader| <T as Parameter>::read(reader, row)))
    }
}

macro_rules! map_method {
    ($name:ident: $($parameter:ident $at:tt),*) => {
        pub fn $name<$($parameter: Parameter<'a>,)* R: Outcome>(&self, mut kernel: impl FnMut($($parameter),*) -> R) -> Result<ArrayRef> {
            let readers = ($($parameter::reader(self.values.get($at)),)*);
            self.each_row(|row| kernel($($parameter::read(readers.$at, row)),*))
        }
    };
}

impl<'a> Args<'a> {
    map_method!(map1: A 0);
    map_method!(map2: A 0, B 1);
    map_method!(map3: A 0, B 1, C 2);

    /// Calls the kernel for each row in which no argument is NULL.
    #[inline]
    pub fn each_row<R: Outcome>(&self, mut kernel: impl FnMut(usize) -> R) -> Result<ArrayRef> {
        let source = self
            .values
            .first()
            .and_then(|first| first.array.as_string_view_opt()?.data_buffers().first());
        let (mut builder, nulls) = (
            source.map_or_else(
                || R::builder(self.rows),
                |source| R::builder_within(self.rows, source),
            ),
            self.nulls(),
        );
        for row in 0..self.rows {
            if nulls.as_ref().is_some_and(|nulls| nulls.is_null(row)) {
                R::push_null(&mut builder);
            } else {
                kernel(row).append_to(&mut builder)?;
            }
        }
        Ok(R::finish(builder))
    }

    /// The rows in which some argument is NULL.
    pub fn nulls(&self) -> Option<NullBuffer> {
        self.values
            .iter()
            .filter(|arg| arg.array.null_count() > 0)
            .fold(None, |all, arg| match arg.constant {
                true => Some(NullBuffer::new_null(self.rows)),
                false => NullBuffer::union(all.as_ref(), arg.array.nulls()),
            })
    }

    /// A reader of one argument, which gives `None` for NULL.
    pub fn reader<T: Element<'a>>(&self, at: usize) -> impl Fn(usize) -> Option<T> + use<'a, T> {
        let arg = &self.values[at];
        let ((reader, mask), nulls) = (<T as Parameter>::reader(Some(arg)), arg.array.nulls());
        move |row| {
            nulls
                .is_none_or(|nulls| nulls.is_valid(row & mask))
                .then(|| T::read(reader, row & mask))
        }
    }

    /// An argument with a value for every row.
    pub fn column(&self, at: usize) -> Result<ArrayRef> {
        self.values[at].column(self.rows)
    }

    pub fn columns(&self) -> Result<Vec<ArrayRef>> {
        (0..self.values.len()).map(|at| self.column(at)).collect()
    }

    pub fn lists(&self, at: usize) -> Result<Lists> {
        Ok(Lists::of(&self.column(at)?))
    }

    /// Runs a kernel with every argument cast to `ty`.
    pub fn cast_to(
        &self,
        ty: &Type,
        kernel: impl FnOnce(&Args) -> Result<ArrayRef>,
    ) -> Result<ArrayRef> {
        let convert = |(arg, from): (&Vector, &&Type)| {
            Ok(Vector {
                array: cast(&arg.array, from, ty, self.clock)?,
                ..*arg
            })
        };
        let values = self
            .values
            .iter()
            .zip(self.types)
            .map(convert)
            .collect::<Result<Vec<_>>>()?;
        kernel(&Args {
            values: &values,
            types: &vec![ty; values.len()],
            ..*self
        })
    }
}
