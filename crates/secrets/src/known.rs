//! Exact values that are known to be secret, in the spellings that programs print.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD_NO_PAD, URL_SAFE_NO_PAD};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::values::is_placeholder;

/// A shorter value would be met by chance.
const LEAST_BYTES: usize = 6;
const MAX_VALUES: usize = 2_000;
/// What Python's `quote` leaves alone, and what JavaScript's `encodeURIComponent` does.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
const ESCAPES: [&AsciiSet; 3] =
    [RESERVED, &RESERVED.remove(b'/'), &RESERVED.remove(b'!').remove(b'*').remove(b'\'').remove(b'(').remove(b')')];

/// Finds some values in any text.
#[derive(Default)]
pub struct Known {
    /// The spellings that start with each few bytes, each before any that it starts with.
    by_start: HashMap<[u8; LEAST_BYTES], Vec<String>>,
    /// By a hash of any four of those bytes. It rules out nearly all of a text, several times faster than an automaton.
    is_likely: Vec<bool>,
}

/// A spelling's start has this many runs of four bytes, so only every so many places need a look.
const STRIDE: usize = LEAST_BYTES - 3;

fn slot(bytes: &[u8; 4]) -> usize {
    (u32::from_le_bytes(*bytes).wrapping_mul(0x9e37_79b1) >> 16) as usize
}

impl Known {
    /// A value that is short, a placeholder or a short plain word is left out, since masking it would garble other text.
    pub fn new<'a>(values: impl IntoIterator<Item = &'a str>) -> Self {
        let is_word = |value: &str| value.len() < 8 && !value.contains(|c: char| !c.is_ascii_alphabetic());
        let is_number = |value: &str| value.len() < 8 && value.parse::<u32>().is_ok();
        let values = values.into_iter().flat_map(|value| value.lines().map(str::trim));
        let values =
            values.filter(|it| it.len() >= LEAST_BYTES && !is_word(it) && !is_number(it) && !is_placeholder(it));
        let mut spellings = BTreeSet::new();
        for value in values.filter(|value| !value.starts_with("-----")).take(MAX_VALUES) {
            let plain = percent_decode_str(value).decode_utf8_lossy();
            for value in [value, &plain].into_iter().filter(|value| value.len() >= LEAST_BYTES) {
                add_spellings(value, &mut spellings);
            }
        }
        let mut known = Self::default();
        for spelling in spellings.into_iter().rev() {
            let Some(start) = spelling.as_bytes().first_chunk::<LEAST_BYTES>().copied() else { continue };
            known.is_likely.resize(1 << 16, false);
            for four in start.array_windows() {
                known.is_likely.get_mut(slot(four)).into_iter().for_each(|it| *it = true);
            }
            known.by_start.entry(start).or_default().push(spelling);
        }
        known
    }

    /// The ranges may overlap.
    pub(crate) fn find(&self, text: &str) -> Vec<Range<usize>> {
        let spelling_at = |at: usize| {
            let rest = text.get(at..)?;
            let spellings = self.by_start.get(rest.as_bytes().first_chunk()?)?;
            Some(at..at + spellings.iter().find(|it| rest.starts_with(*it))?.len())
        };
        let (mut found, mut at) = (Vec::new(), 0);
        while let Some(four) = text.as_bytes().get(at..).and_then(<[u8]>::first_chunk) {
            if self.is_likely.get(slot(four)) == Some(&true) {
                found.extend(((at + 1).saturating_sub(STRIDE)..=at).filter_map(spelling_at));
            }
            at += STRIDE;
        }
        found
    }
}

fn add_spellings(value: &str, spellings: &mut BTreeSet<String>) {
    spellings.insert(value.to_owned());
    let json = serde_json::json!(value).to_string().trim_matches('"').to_owned();
    let in_ascii =
        |unit: u16| char::from_u32(unit.into()).filter(char::is_ascii).map_or(format!("\\u{unit:04x}"), String::from);
    spellings.extend([json.encode_utf16().map(in_ascii).collect(), value.replace('\\', "\\\\"), json]);
    for escaped in ESCAPES.map(|set| utf8_percent_encode(value, set).to_string()) {
        spellings.extend([escaped.replace("%20", "+"), escaped]);
    }
    // In a longer text, the value may start at any of three places in a group. The characters at its ends vary.
    for offset in 0..3 {
        let bytes = [&vec![0; offset], value.as_bytes()].concat();
        for encoded in [STANDARD_NO_PAD.encode(&bytes), URL_SAFE_NO_PAD.encode(&bytes)] {
            let inner = encoded.get((offset * 8).div_ceil(6)..bytes.len() * 8 / 6).unwrap_or_default();
            spellings.insert(inner.to_owned());
            // The `base64` program breaks its lines, which leaves one half of a value whole, or at least a long end.
            let half = (inner.len() / 2).min(32);
            if half >= 10 {
                spellings
                    .extend([inner.get(..half), inner.get(inner.len() - half..)].into_iter().flatten().map(Into::into));
            }
        }
    }
}
