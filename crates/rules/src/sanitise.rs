//! Turns what was typed or pasted into one plain line.

use interlock_types::text::is_invisible;

pub(crate) fn sanitise(typed: &str) -> String {
    let mut plain = String::new();
    let mut chars = typed.chars();
    while let Some(c) = chars.next() {
        match c {
            '\x1b' => skip_escape(&mut chars),
            '\u{9b}' => skip_parameters(&mut chars),
            _ if c.is_whitespace() || !is_invisible(c) => plain.push(c),
            _ => {}
        }
    }
    plain.split_whitespace().collect::<Vec<_>>().join(" ")
}

fn skip_escape(chars: &mut std::str::Chars<'_>) {
    match chars.next() {
        Some('[') => skip_parameters(chars),
        // These hold a string, which ends at BEL or at ESC and one more character.
        Some(']' | 'P' | 'X' | '^' | '_') => {
            let mut rest = chars.clone();
            match rest.find(|c| matches!(c, '\x07' | '\x1b')) {
                Some('\x1b') => *chars = skipping_one(rest),
                Some(_) => *chars = rest,
                None => {}
            }
        }
        Some('(' | ')') => *chars = skipping_one(chars.clone()),
        _ => {}
    }
}

fn skipping_one(mut chars: std::str::Chars<'_>) -> std::str::Chars<'_> {
    chars.next();
    chars
}

fn skip_parameters(chars: &mut std::str::Chars<'_>) {
    chars.find(|c| !(' '..='?').contains(c));
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn strips_escapes_and_folds_lines() {
        for (typed, clean) in [
            ("\x1b[1;31mallow\x1b[0m tests", "allow tests"),
            ("a\r\n\tb\u{2028}c", "a b c"),
            ("\x1b]8;;http://x\x07link\x1b]8;;\x1b\\ text", "link text"),
            ("\x1b]never ends", "never ends"),
            ("\u{9b}2Ja\x1b(Bb\x1bcc\0\u{202e}d", "abcd"),
            ("　テストを許可　", "テストを許可"),
        ] {
            assert_eq!(sanitise(typed), clean, "{typed:?}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_result_is_one_visible_line_and_stable(typed in r"([\x00-\x7f]|\x1b\[|\x1b\]|\PC|\p{Cf}){0,40}") {
            let clean = sanitise(&typed);
            prop_assert!(!clean.contains(is_invisible));
            prop_assert_eq!(sanitise(&clean), clean);
        }
    }
}
