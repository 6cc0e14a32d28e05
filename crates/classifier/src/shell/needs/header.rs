//! The comments with which an agent asks for more: `# needs:`, `# unconfined:` and `# unmasked:`.

use interlock_types::text::shorten;
use interlock_types::{Host, Right};

const REASON_CHARS: usize = 500;
const MAX_RIGHTS: usize = 32;

/// The keyword and the text of each comment that the command starts with.
fn comments(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let lines = text.trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}').lines();
    let comments = lines.map_while(|line| line.trim_start().strip_prefix('#'));
    let split = |comment| str::split_once(comment, ':').unwrap_or((comment, ""));
    comments.map(split).map(|(keyword, text)| (keyword.trim_start_matches('#').trim(), text.trim()))
}

/// The reason in a first line `# unconfined: REASON`. It is empty if none is given.
pub(crate) fn asks_to_leave(text: &str) -> Option<String> {
    let (keyword, reason) = comments(text).next()?;
    keyword.eq_ignore_ascii_case("unconfined").then(|| shorten(reason, REASON_CHARS).into_owned())
}

pub(crate) fn asks_to_see_secrets(text: &str) -> bool {
    comments(text).any(|(keyword, _)| keyword.eq_ignore_ascii_case("unmasked"))
}

/// The rights after `# needs:`, with paths as they were typed.
pub(super) fn asked_rights(text: &str) -> Result<Vec<Right>, String> {
    let lists = comments(text).filter(|(keyword, _)| keyword.eq_ignore_ascii_case("needs")).map(|(_, list)| list);
    let mut rights: Vec<Right> = Vec::new();
    for item in lists.flat_map(|list| list.split(',')).map(str::trim).filter(|item| !item.is_empty()) {
        // As in `env A, B`.
        let like_last = || Right::parse(&format!("{} {item}", rights.last()?.to_string().split(' ').next()?)).ok();
        let right = Right::parse(item).or_else(|why| like_last().filter(|_| !item.contains(' ')).ok_or(why));
        match right.map_err(|why| format!("{:?} is not a right: {why}", shorten(item, 80)))? {
            Right::Env(name) if name.contains('*') => return Err("name each variable, with no *".to_owned()),
            Right::Net(to) if matches!(to.host, Host::Below(_)) => return Err("name each host, with no *".to_owned()),
            Right::Net(to) if to.host == Host::Local && to.port.is_none() => {
                return Err("name the port, as in net localhost:5432".to_owned());
            }
            _ if rights.len() == MAX_RIGHTS => {
                return Err(format!("one command can ask for at most {MAX_RIGHTS} rights"));
            }
            right => rights.push(right),
        }
    }
    Ok(rights)
}
