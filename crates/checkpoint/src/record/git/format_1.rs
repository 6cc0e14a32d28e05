//! Reads the list of branches, tags and stashes that stood for a repository in the store's format 1.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};

use super::parts::{Part, State};

pub(super) struct Listed {
    pub(super) parts: BTreeMap<Part, State>,
    /// The root had no repository of its own, and lay inside this one.
    pub(super) is_outer: bool,
}

/// Each line is a kind, an id and a text.
pub(super) fn decode(bytes: &[u8]) -> Option<Listed> {
    let (mut listed, mut stashes) = (Listed { parts: BTreeMap::new(), is_outer: false }, Vec::new());
    for line in bytes.lines() {
        let mut words = line.splitn_str(3, " ");
        let (kind, id, text) = (words.next()?, words.next()?, words.next()?);
        let under = |folder: &str| BString::from([folder.as_bytes(), text].concat());
        let at = |text: BString| State::Target { text, log: None };
        listed.parts.extend(match kind {
            b"on" => Some((Part::Head, at(under("ref: refs/heads/")))),
            b"detached" => Some((Part::Head, at(id.into()))),
            b"branch" => Some((Part::Ref(under("refs/heads/")), at(id.into()))),
            b"tag" => Some((Part::Ref(under("refs/tags/")), at(id.into()))),
            b"index" => Some((Part::Index, State::Staged { digest: id.to_str().ok()?.parse().ok()?, file: None })),
            b"stash" => {
                stashes.push((id.to_str().ok()?.to_owned(), BString::from(text)));
                None
            }
            b"outer" => {
                listed.is_outer = true;
                None
            }
            _ => return None,
        });
    }
    listed.parts.extend(super::view::stash_parts(&stashes));
    Some(listed)
}
