//! A stable sort of words by some of their bits: one counting sort for each digit, from the
//! lowest digit up.

/// The counts for a digit of this many bits fit in the processor's first cache.
const MOST_DIGIT_BITS: u32 = 11;
const MOST_BUCKETS: usize = 1 << MOST_DIGIT_BITS;

/// For fewer words, clearing the counts takes longer than comparing the words does.
const FEWEST_WORDS: usize = 1_024;

/// Sorts words whose lowest `position_bits` already ascend, and which have `key_bits` above
/// those. Only the key's bits need passes, since each pass keeps the order of ties.
///
/// `spare` is room to work in, which the caller keeps between calls.
pub(super) fn sort_words(
    words: &mut Vec<u64>,
    position_bits: u32,
    key_bits: u32,
    spare: &mut Vec<u64>,
) {
    if words.len() < FEWEST_WORDS {
        words.sort_unstable();
        return;
    }
    if words.is_sorted() {
        return;
    }
    let passes = key_bits.div_ceil(MOST_DIGIT_BITS);
    let digit_bits = key_bits.div_ceil(passes);
    spare.resize(words.len(), 0);
    for pass in 0..passes {
        let shift = position_bits + pass * digit_bits;
        sort_by_digit(words, shift, digit_bits, spare);
        std::mem::swap(words, spare);
    }
}

/// Copies the words to `sorted`, in the order of the digit that starts at bit `shift`.
#[inline]
fn sort_by_digit(words: &[u64], shift: u32, digit_bits: u32, sorted: &mut [u64]) {
    let mask = (1 << digit_bits) - 1;
    // The remainder changes nothing, but shows the compiler that no bounds check is needed.
    let digit = |word: u64| (word.unbounded_shr(shift) as usize & mask) % MOST_BUCKETS;

    let mut starts = [0_u32; MOST_BUCKETS];
    for word in words {
        starts[digit(*word)] += 1;
    }
    let mut total = 0;
    for start in &mut starts {
        let count = *start;
        *start = total;
        total += count;
    }
    for word in words {
        let start = &mut starts[digit(*word)];
        sorted[*start as usize] = *word;
        *start += 1;
    }
}
