//! Orders items by a small number, such as their partition or group, in two passes.

/// Sorts items that are each in one of `count` buckets. Those of one bucket keep their order.
///
/// It gives the items' positions in sorted order, and where each bucket starts among those, with
/// the end of the last bucket after them. For example, the buckets `[1, 0, 1]` give the positions
/// `[1, 0, 2]` and the starts `[0, 1, 3]`.
pub fn counting_sort(
    buckets: impl ExactSizeIterator<Item = usize> + Clone,
    count: usize,
) -> (Vec<u32>, Vec<u32>) {
    // Each bucket's start is kept one place late, where it serves as the bucket's write position.
    // Once the bucket is full, that has become the next bucket's start, in its right place.
    let mut starts = vec![0_u32; count + 2];
    for bucket in buckets.clone() {
        starts[bucket + 2] += 1;
    }
    for index in 2..starts.len() {
        starts[index] += starts[index - 1];
    }

    let mut order = vec![0; buckets.len()];
    for (bucket, position) in buckets.zip(0..) {
        order[starts[bucket + 1] as usize] = position;
        starts[bucket + 1] += 1;
    }
    starts.pop();
    (order, starts)
}

#[cfg(test)]
mod tests {
    #[test]
    fn keeps_the_order_within_buckets_and_leaves_empty_ones_empty() {
        let (order, starts) = super::counting_sort([2, 0, 2, 0].into_iter(), 4);
        assert_eq!(order, [1, 3, 0, 2]);
        assert_eq!(starts, [0, 2, 2, 4, 4]);
    }
}
