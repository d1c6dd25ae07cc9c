//! Functions of dates, times and intervals, which `declarations` lists.
//!
//! The kernels know only timestamps without a zone. A timestamp with time zone is read on the
//! session zone's calendar: it is cast to what the clocks show there, worked on, and turned back
//! into an instant by `zones`.

mod buckets;
mod calendar;
mod declarations;
mod differences;
mod parts;
mod zones;

pub(super) use declarations::FUNCTIONS;
