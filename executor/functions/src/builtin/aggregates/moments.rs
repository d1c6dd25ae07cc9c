//! Variance, covariance, correlation and the least-squares line.
//!
//! The textbook formula subtracts two sums of squares, and loses every digit when the mean is large
//! beside the spread. A state here keeps its mean and the squared deviations from that mean
//! instead. Two states merge by Chan's formula: the deviations of both, and a term for the gap
//! between their means. For `{1, 3}` and `{5, 7}` that is `2 + 2 + 4² * (2 * 2 / 4) = 20`.

use super::monoid::monoid;
use crate::kernel::{Accumulator, CallTypes};

pub(super) fn sample_variance(_: &CallTypes) -> Box<dyn Accumulator> {
    moments(|count, squares| (count > 1.0).then(|| squares / (count - 1.0)))
}

pub(super) fn population_variance(_: &CallTypes) -> Box<dyn Accumulator> {
    moments(|count, squares| Some(squares / count))
}

pub(super) fn sample_covariance(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| (pairs.count > 1.0).then(|| pairs.xy / (pairs.count - 1.0)))
}

pub(super) fn population_covariance(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| Some(pairs.xy / pairs.count))
}

pub(super) fn correlation(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| Some(pairs.correlation()))
}

pub(super) fn slope(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| Some(pairs.slope()))
}

pub(super) fn intercept(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| (pairs.xx != 0.0).then(|| pairs.mean_y - pairs.slope() * pairs.mean_x))
}

/// As the SQL standard has it: no line fits a constant `x`, and a flat one fits a constant `y`
/// perfectly.
pub(super) fn explained_share(_: &CallTypes) -> Box<dyn Accumulator> {
    comoments(|pairs| {
        if pairs.xx == 0.0 {
            None
        } else if pairs.yy == 0.0 {
            Some(1.0)
        } else {
            Some(pairs.correlation().powi(2))
        }
    })
}

/// An aggregate of one argument. `finish` gets the count and the sum of squared deviations.
fn moments(finish: fn(f64, f64) -> Option<f64>) -> Box<dyn Accumulator> {
    monoid(
        |[x]: [f64; 1]| [1.0, x, 0.0],
        merge_moments,
        move |[count, _mean, squares]| finish(count, squares),
    )
}

#[inline]
fn merge_moments(
    [count_a, mean_a, squares_a]: [f64; 3],
    [count_b, mean_b, squares_b]: [f64; 3],
) -> [f64; 3] {
    let count = count_a + count_b;
    let share_of_b = count_b / count;
    let gap = mean_b - mean_a;
    let mean = mean_a + gap * share_of_b;
    let squares = squares_a + squares_b + gap * gap * count_a * share_of_b;
    [count, mean, squares]
}

/// An aggregate of the arguments `(y, x)`.
fn comoments(finish: fn(Comoments) -> Option<f64>) -> Box<dyn Accumulator> {
    monoid(
        |[y, x]: [f64; 2]| Comoments::of_pair(x, y).pack(),
        |a, b| Comoments::unpack(a).merge(Comoments::unpack(b)).pack(),
        move |state| finish(Comoments::unpack(state)),
    )
}

/// What is known of some pairs of numbers.
#[derive(Clone, Copy, Default)]
struct Comoments {
    count: f64,
    mean_x: f64,
    mean_y: f64,
    /// The sum of the squared deviations of `x` from its mean.
    xx: f64,
    /// Likewise for `y`.
    yy: f64,
    /// The sum of the products of the two deviations.
    xy: f64,
}

impl Comoments {
    #[inline]
    fn of_pair(x: f64, y: f64) -> Comoments {
        Comoments {
            count: 1.0,
            mean_x: x,
            mean_y: y,
            ..Comoments::default()
        }
    }

    #[inline]
    fn merge(self, other: Comoments) -> Comoments {
        let count = self.count + other.count;
        let share_of_other = other.count / count;
        let weight = self.count * share_of_other;
        let gap_x = other.mean_x - self.mean_x;
        let gap_y = other.mean_y - self.mean_y;
        Comoments {
            count,
            mean_x: self.mean_x + gap_x * share_of_other,
            mean_y: self.mean_y + gap_y * share_of_other,
            xx: self.xx + other.xx + gap_x * gap_x * weight,
            yy: self.yy + other.yy + gap_y * gap_y * weight,
            xy: self.xy + other.xy + gap_x * gap_y * weight,
        }
    }

    fn correlation(self) -> f64 {
        self.xy / (self.xx * self.yy).sqrt()
    }

    fn slope(self) -> f64 {
        self.xy / self.xx
    }

    #[inline]
    fn pack(self) -> [f64; 6] {
        [
            self.count,
            self.mean_x,
            self.mean_y,
            self.xx,
            self.yy,
            self.xy,
        ]
    }

    #[inline]
    fn unpack([count, mean_x, mean_y, xx, yy, xy]: [f64; 6]) -> Comoments {
        Comoments {
            count,
            mean_x,
            mean_y,
            xx,
            yy,
            xy,
        }
    }
}
