//! Exact quantiles: `quantile_cont`, `quantile_disc` and all that is built on them.
//!
//! A quantile is the value at a certain *rank* among a group's sorted values, or lies between two
//! neighbouring ones. `shares` works out those ranks and makes the results. What is left is to find
//! the row that has a given rank, and `accumulator` chooses the cheapest of four ways:
//!
//! | Rows | Way |
//! |---|---|
//! | Numbers | Partial sorting, in `selection` |
//! | Other values | A full sort |
//! | Window frames | A counting tree, in `sliding` |
//! | More than memory holds | Two passes over sorted input, in `two_pass` |

mod accumulator;
mod selection;
mod shares;
mod sliding;
mod two_pass;

pub(super) use accumulator::{continuous, discrete};
pub(super) use shares::{negated_shares, result_type};
