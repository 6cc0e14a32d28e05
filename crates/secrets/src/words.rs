//! Finds the runs of letters, digits, `_` and `-`. Output can be megabytes, so this takes 64 bytes at a time.

use std::ops::Range;

/// One bit for each byte that belongs to a word. With no branch or table in it, this compiles to vector code.
fn word_bits(block: &[u8; 64]) -> u64 {
    let mut flags = [0; 64];
    for (flag, byte) in flags.iter_mut().zip(block) {
        let (is_letter, is_digit) = ((byte | 32).wrapping_sub(b'a') < 26, byte.wrapping_sub(b'0') < 10);
        *flag = u8::from(is_letter | is_digit | (*byte == b'_') | (*byte == b'-'));
    }
    // The product gathers the low bits of eight bytes in its top byte.
    let gather = |eight: &[u8; 8]| u64::from_le_bytes(*eight).wrapping_mul(0x0102_0408_1020_4080) >> 56;
    flags.as_chunks().0.iter().rfold(0, |bits, eight| bits << 8 | gather(eight))
}

pub(crate) fn each_word(bytes: &[u8], mut visit: impl FnMut(Range<usize>)) {
    let (blocks, rest) = bytes.as_chunks();
    let last = std::array::from_fn(|at| rest.get(at).copied().unwrap_or(0));
    let (mut start, mut carry) = (0, 0);
    for (block, base) in blocks.iter().chain([&last]).zip((0..).step_by(64)) {
        let bits = word_bits(block);
        let follows = bits << 1 | carry;
        let (mut starts, mut ends) = (bits & !follows, !bits & follows);
        let take = |bits: &mut u64| {
            let at = base + bits.trailing_zeros() as usize;
            *bits &= bits.wrapping_sub(1);
            at
        };
        if carry == 0 {
            start = take(&mut starts);
        }
        while ends != 0 {
            visit(start..take(&mut ends));
            start = take(&mut starts);
        }
        carry = bits >> 63;
    }
}

#[cfg(test)]
proptest::proptest! {
    #![proptest_config(proptest::test_runner::Config { rng_seed: proptest::test_runner::RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn the_words_are_those_of_a_plain_split(text in "([ -~語]{0,9}|a{50,140}| {50,70}){0,12}") {
        let mut words = Vec::new();
        each_word(text.as_bytes(), |word| words.extend(text.get(word)));
        let split = text.split(|c: char| !c.is_ascii_alphanumeric() && !"_-".contains(c));
        proptest::prop_assert_eq!(words, split.filter(|word| !word.is_empty()).collect::<Vec<_>>());
    }
}
