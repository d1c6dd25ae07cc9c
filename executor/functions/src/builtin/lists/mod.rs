//! Functions of lists, which `declarations` lists.
//!
//! A column of lists is one column of all their elements, and for each row a *span* of that. A
//! kernel works on all the elements at once, and never looks at their type: it compares them as a
//! column, or chooses positions among them and has them gathered at the end.
//!
//! ```text
//! rows       [4, 5]  []  [6, 7, 8]
//! elements    4  5        6  7  8
//! spans       0..2  2..2  2..5
//! ```

mod declarations;
mod elements;
mod folding;
mod searching;
mod series;
mod sorting;

pub(super) use declarations::FUNCTIONS;
pub(super) use elements::choose_elements;
pub(super) use searching::{find_in_each, first_occurrences};
