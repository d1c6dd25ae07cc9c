//! The loop of a function whose first two arguments are a text and a pattern.

use arrow::array::ArrayRef;
use mrsql_base::Result;
use mrsql_column::typed::Outcome;

use crate::kernel::Args;

/// The arguments that a matcher is made from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct PatternArgs<'a> {
    pub pattern: &'a str,
    /// A regular expression's option letters, or the escape of a `LIKE`. Empty if the call has
    /// none.
    pub options: &'a str,
}

/// Calls `kernel` with each row's matcher, text and index. A matcher is prepared again only when
/// the pattern, or the argument at `options_index`, differs from the last row's.
pub(super) fn match_rows<'a, Matcher, R: Outcome>(
    args: &Args<'a>,
    options_index: usize,
    prepare: impl Fn(PatternArgs) -> Result<Matcher>,
    mut kernel: impl FnMut(&Matcher, &'a str, usize) -> R,
) -> Result<ArrayRef> {
    let texts = args.reader::<&str>(0);
    let patterns = args.reader::<&str>(1);
    let options = args.reader_or(options_index, "");
    let pattern_args = |row| PatternArgs {
        pattern: patterns(row).unwrap_or_default(),
        options: options(row).unwrap_or_default(),
    };
    // In the usual case no row need even read its pattern.
    let options_are_constant = args
        .values
        .get(options_index)
        .is_none_or(|arg| arg.constant);
    let is_constant = args.values[1].constant && options_are_constant;

    let mut last: Option<(PatternArgs, Matcher)> = None;
    args.each_row(|row| {
        let matcher = match &last {
            Some((known, matcher)) if is_constant || *known == pattern_args(row) => matcher,
            _ => {
                let wanted = pattern_args(row);
                let (_, matcher) = last.insert((wanted, prepare(wanted)?));
                matcher
            }
        };
        Ok(kernel(matcher, texts(row).unwrap_or_default(), row))
    })
}
