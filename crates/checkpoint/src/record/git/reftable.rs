//! Reads the refs and reflogs of a repository that keeps them in git's reftable format.

use std::collections::BTreeMap;

use bstr::{BString, ByteSlice};
use gix_features::zlib::Inflate;
use gix_hash::ObjectId;

/// All tables of a stack together.
#[derive(Default)]
pub(super) struct Tables {
    /// As a ref's file would have it: an id, or `ref: NAME`.
    pub(super) refs: BTreeMap<BString, BString>,
    /// Each entry's new id and message. A key is the ref's name, a zero, and a number that puts the newest first.
    logs: BTreeMap<Vec<u8>, (String, BString)>,
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, count: usize) -> Option<&'a [u8]> {
        self.0.split_off(..count)
    }

    fn fixed(&mut self, count: usize) -> Option<usize> {
        self.take(count)?.iter().try_fold(0_usize, |sum, byte| sum.checked_mul(256)?.checked_add(usize::from(*byte)))
    }

    fn varint(&mut self) -> Option<usize> {
        let mut value = 0_usize;
        loop {
            let byte = self.fixed(1)?;
            value |= byte & 0x7f;
            if byte < 0x80 {
                return Some(value);
            }
            value = value.checked_add(1)?.checked_mul(0x80)?;
        }
    }

    fn text(&mut self) -> Option<&'a [u8]> {
        let length = self.varint()?;
        self.take(length)
    }

    fn id(&mut self, length: usize) -> Option<String> {
        Some(ObjectId::try_from(self.take(length)?).ok()?.to_string())
    }

    /// Turns the last record's key into the next one's, and gives that record's type.
    fn key(&mut self, key: &mut Vec<u8>) -> Option<usize> {
        key.truncate(self.varint()?);
        let length_and_type = self.varint()?;
        key.extend(self.take(length_and_type >> 3)?);
        Some(length_and_type & 7)
    }
}

/// A block's records, without the offsets that follow them.
fn records(body: &[u8]) -> Option<Reader<'_>> {
    let (rest, count) = body.split_last_chunk()?;
    Some(Reader(rest.get(..rest.len().checked_sub(3 * usize::from(u16::from_be_bytes(*count)))?)?))
}

impl Tables {
    /// Lays a newer table over the others. `None` if it is damaged.
    pub(super) fn add(&mut self, table: &[u8]) -> Option<()> {
        let header = if table.strip_prefix(b"REFT")?.first()? == &1 { 24 } else { 28 };
        let id_length = if table.get(24..header)? == b"s256" { 32 } else { 20 };
        let (blocks, footer) = table.split_at_checked(table.len().checked_sub(header + 44)?)?;
        let first_log = Reader(footer.get(header + 24..)?).fixed(8)?;
        let mut at = header;
        loop {
            let mut block = Reader(blocks.get(at..)?);
            let Some(kind) = block.take(1) else { return Some(()) };
            // The first block's length counts the file's header.
            let mut length = || block.fixed(3)?.checked_sub(if at == header { header + 4 } else { 4 });
            match kind {
                b"r" => {
                    let length = length()?;
                    self.add_refs(records(block.take(length)?)?, id_length)?;
                    at += 4 + length;
                }
                b"g" => {
                    let mut body = vec![0; length()?];
                    let (_, read, _) = Inflate::default().once(block.0, &mut body).ok()?;
                    self.add_logs(records(&body)?, id_length)?;
                    at += 4 + read;
                }
                b"\0" => at += 1,
                _ if at < first_log => at = first_log,
                _ => return Some(()),
            }
        }
    }

    fn add_refs(&mut self, mut reader: Reader<'_>, id_length: usize) -> Option<()> {
        let mut name = Vec::new();
        while !reader.0.is_empty() {
            let (kind, _update) = (reader.key(&mut name)?, reader.varint()?);
            match kind {
                0 => self.refs.remove(name.as_bstr()),
                1 | 2 => {
                    self.refs.insert(name.clone().into(), Reader(reader.take(kind * id_length)?).id(id_length)?.into())
                }
                3 => self.refs.insert(name.clone().into(), [b"ref: ", reader.text()?].concat().into()),
                _ => return None,
            };
        }
        Some(())
    }

    fn add_logs(&mut self, mut reader: Reader<'_>, id_length: usize) -> Option<()> {
        let mut key = Vec::new();
        while !reader.0.is_empty() {
            if reader.key(&mut key)? == 0 {
                self.logs.remove(&key);
                continue;
            }
            let (_old, new) = (reader.take(id_length)?, reader.id(id_length)?);
            let _who_and_when = (reader.text()?, reader.text()?, reader.varint()?, reader.take(2)?);
            self.logs.insert(key.clone(), (new, reader.text()?.trim_ascii_end().into()));
        }
        Some(())
    }

    /// Each entry's id and message, newest first.
    pub(super) fn log(&self, name: &[u8]) -> Vec<(String, BString)> {
        let start = [name, b"\0"].concat();
        let entries = self.logs.range(start.clone()..).take_while(|(key, _)| key.starts_with(&start));
        // An entry with no id only marks that the log exists.
        entries.map(|(_, entry)| entry.clone()).filter(|(id, _)| id.bytes().any(|digit| digit != b'0')).collect()
    }
}
