//! Pathname expansion. It may match more names than bash would, and never fewer.

use std::path::{Path, PathBuf};

use super::{Cause, Expander, Lookup};

const MAX_MATCHES: usize = 5_000;

/// A character, and whether it is unquoted and so may be special.
pub(super) type Letter = (char, bool);

#[derive(Clone, Copy, PartialEq)]
enum Part {
    Byte(u8),
    /// One byte in the C locale, and one character in others.
    One,
    Many,
}

pub(super) fn is_pattern(letters: &[Letter]) -> bool {
    let bracket = letters.iter().position(|letter| *letter == ('[', true));
    letters.iter().any(|letter| matches!(letter, ('*' | '?', true)))
        || bracket.is_some_and(|at| letters.iter().skip(at + 1).any(|(c, _)| *c == ']'))
}

fn compile(letters: &[Letter]) -> Vec<Part> {
    let (mut parts, mut rest) = (Vec::new(), letters);
    while let [letter, after @ ..] = rest {
        rest = after;
        match (letter, after.iter().rposition(|(c, _)| *c == ']')) {
            (('*', true), _) => parts.push(Part::Many),
            (('?', true), _) => parts.push(Part::One),
            (('[', true), Some(last)) => {
                let plain = after
                    .iter()
                    .take_while(|(c, bare)| *bare && (c.is_ascii_alphanumeric() || "-_.".contains(*c)))
                    .count();
                // Anything but a plain set has too many special cases, so it matches anything.
                let is_plain = plain > 0 && after.get(plain) == Some(&(']', true));
                parts.push(if is_plain { Part::One } else { Part::Many });
                rest = after.get(if is_plain { plain } else { last } + 1..).unwrap_or_default();
            }
            ((c, _), _) => parts.extend(c.encode_utf8(&mut [0; 4]).bytes().map(Part::Byte)),
        }
    }
    parts.dedup_by(|a, b| *a == Part::Many && *b == Part::Many);
    parts
}

fn matches(parts: &[Part], name: &[u8]) -> bool {
    // `reached[i]`: the parts so far can match the first `i` bytes.
    let mut reached: Vec<_> = (0..=name.len()).map(|index| index == 0).collect();
    for part in parts {
        let (mut before, mut inside_character, mut any) = (false, false, false);
        for (slot, byte) in reached.iter_mut().zip([None].into_iter().chain(name.iter().map(Some))) {
            any |= *slot;
            inside_character = byte.is_some_and(|byte| before || (inside_character && byte & 0xc0 == 0x80));
            let now = match part {
                Part::Many => any,
                Part::One => inside_character,
                Part::Byte(wanted) => before && byte == Some(wanted),
            };
            before = std::mem::replace(slot, now);
        }
        if !reached.contains(&true) {
            return false;
        }
    }
    reached.last() == Some(&true)
}

/// Whether a name may match a pattern that another program expands, such as `find -name`.
pub(in crate::shell) fn may_match(pattern: &str, name: &str) -> bool {
    let letters: Vec<_> = pattern.to_lowercase().chars().filter(|c| *c != '\\').map(|c| (c, true)).collect();
    pattern.len() > 256 || matches(&compile(&letters), name.to_lowercase().as_bytes())
}

impl Expander<'_, '_> {
    /// The paths that a pattern of another shell may match, where `*` and `?` are the only wildcards.
    pub(in crate::shell) fn wildcard_matches(&mut self, pattern: &str) -> Vec<String> {
        let letters: Vec<_> = pattern.chars().map(|c| (c, c != '[')).collect();
        if is_pattern(&letters) { self.glob(&letters).0 } else { Vec::new() }
    }

    /// The paths that a pattern may expand to, spelled as bash would spell them, and why bash may find others.
    pub(super) fn glob(&mut self, letters: &[Letter]) -> (Vec<String>, Option<Cause>) {
        let (mut found, mut cause) = (vec![String::new()], None);
        for (index, component) in letters.split(|(c, _)| *c == '/').enumerate() {
            if index > 0 {
                found.iter_mut().for_each(|path| path.push('/'));
            }
            if is_pattern(component) {
                found = found
                    .iter()
                    .flat_map(|folder| self.matching_names(folder, component, &mut cause))
                    .take(MAX_MATCHES + 1)
                    .collect();
            } else {
                found.iter_mut().for_each(|path| path.extend(component.iter().map(|(c, _)| c)));
            }
            if found.len() > MAX_MATCHES || letters.len() > 4_096 {
                self.context.limits.exceed("a glob matches more than 5,000 paths");
                found.truncate(MAX_MATCHES);
                break;
            }
        }
        let base = self.world.cwd.as_ref().map_or(Path::new("/"), |cwd| &cwd.real);
        found.retain(|path| base.join(path).symlink_metadata().is_ok());
        found.sort();
        (found, cause)
    }

    fn matching_names(&mut self, folder: &str, pattern: &[Letter], cause: &mut Option<Cause>) -> Vec<String> {
        let Some(target) = self.context.locate(if folder.is_empty() { "." } else { folder }, self.world) else {
            *cause = Some(Cause::FOLDER);
            return Vec::new();
        };
        let parts = compile(pattern);
        // Bash before 5.2 lets a pattern that starts with a dot match `.` and `..`.
        let dots = [".", ".."].map(PathBuf::from).into_iter();
        let names = interlock_files::entries(&target.real).map(|entry| entry.file_name().into()).chain(dots);
        let mut found = Vec::new();
        for name in names {
            let bytes = name.as_os_str().as_encoded_bytes();
            if !self.context.limits.spend() {
                break;
            }
            if (!bytes.starts_with(b".") || parts.first() == Some(&Part::Byte(b'.'))) && matches(&parts, bytes) {
                if name.to_str().is_none() {
                    *cause = Some(Cause::Other("a glob matches a name that is not UTF-8"));
                }
                found.push(format!("{folder}{}", name.display()));
            }
        }
        self.lookups.push(Lookup::Folder(target));
        found
    }
}
