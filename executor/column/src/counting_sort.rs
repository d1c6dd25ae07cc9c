//! Orders items by a small number, in two passes.

/// The positions of the items in the order of their buckets, and where each bucket starts among them.
pub fn counting_sort(
    buckets: impl ExactSizeIterator<Item = usize> + Clone,
    count: usize,
) -> (Vec<u32>, Vec<u32>) {
    // Each bucket's start is kept one place late, so that filling the bucket leaves the next one's start there.
    let (mut order, mut starts) = (vec![0; buckets.len()], vec![0_u32; count + 2]);
    buckets.clone().for_each(|bucket| starts[bucket + 2] += 1);
    (2..starts.len()).for_each(|at| starts[at] += starts[at - 1]);
    for (bucket, position) in buckets.zip(0..) {
        order[starts[bucket + 1] as usize] = position;
        starts[bucket + 1] += 1;
    }
    starts.pop();
    (order, starts)
}
