//! Takes the heredocs that hold commit messages out of a command, so that the strict parser can read the rest.
//!
//! This does not know quotes or comments. It is sound only if each stand-in then turns up as one whole message.

/// The space makes it two words wherever the heredoc's quotes were not really quotes.
const STAND_IN: &str = "heredoc message";
const SUBSTITUTED: &str = "\"$(cat <<";
const MAX_MESSAGES: usize = 32;
const ON_INPUT: &str = " -F - <<";

/// The command with a plain string for each such heredoc, and those strings.
pub(in crate::shell) fn without_heredocs(text: &str) -> Option<(String, Vec<String>)> {
    let (mut plain, mut stand_ins, mut rest) = (String::new(), Vec::new(), text);
    let next = |rest: &str| [SUBSTITUTED, ON_INPUT].into_iter().filter_map(|mark| Some((rest.find(mark)?, mark))).min();
    // Quotes can spell any fixed text, but not one that depends on the whole command.
    let salt = std::hash::BuildHasher::hash_one(&std::hash::RandomState::new(), text);
    while let Some((at, mark)) = next(rest).filter(|_| stand_ins.len() < MAX_MESSAGES) {
        let stand_in = format!("{STAND_IN} {salt} {}", stand_ins.len());
        plain += rest.get(..at)?;
        rest = after_heredoc(rest.get(at + mark.len()..)?)?;
        if mark == SUBSTITUTED {
            rest = rest.trim_start_matches([' ', '\t', '\n']).strip_prefix(")\"")?;
        } else {
            plain += " -m ";
        }
        plain += &format!("\"{stand_in}\"");
        stand_ins.push(stand_in);
    }
    Some((plain + rest, stand_ins))
}

/// What follows the closing word of a heredoc in which nothing is expanded. `text` starts after `<<`.
fn after_heredoc(text: &str) -> Option<&str> {
    let (opener, lines) = text.split_once('\n')?;
    let opener = opener.trim_matches(' ');
    let quoted = ['\'', '"'].into_iter().find_map(|quote| opener.strip_prefix(quote)?.strip_suffix(quote));
    let word = Some(quoted.unwrap_or(opener)).filter(|word| crate::shell::syntax::is_name(word))?;
    // Inside `$( )`, bash also ends a heredoc at a line that only starts with the word.
    let (body, rest) = lines.split_once(&format!("\n{word}")).filter(|_| !lines.starts_with(word))?;
    let is_inert = (quoted.is_some() || !body.contains(['$', '`', '\\']))
        && !body.split('\n').any(|line| line.ends_with('\\'))
        && !body.contains(|c: char| c.is_control() && c != '\n' && c != '\t');
    (is_inert && (rest.is_empty() || rest.starts_with('\n'))).then_some(rest)
}
