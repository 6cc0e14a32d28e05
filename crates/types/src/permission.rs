//! A standing rule: something that the person has said for good.

use serde::Serialize;

use crate::{Action, Right};

/// One entry of `permissions`, such as `bash(git push *)` under `ask`.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Permission {
    /// What happens to a call that it matches.
    pub action: Action,
    /// The rule as it was written.
    #[serde(rename = "rule")]
    pub text: String,
    /// What it matches.
    #[serde(skip)]
    pub target: Target,
}

/// What a standing rule matches.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Target {
    /// Shell commands, by a pattern of words.
    Command(String),
    /// Changes to the paths that a glob matches.
    Edit(String),
    /// Reads and searches of them.
    Read(String),
    /// Every call of the tools that a glob matches.
    Tool(String),
    /// Fetches from the hosts that a pattern matches.
    Domain(String),
    /// A right of confined commands.
    Right(Right),
}

impl Target {
    /// The glob of a bare `edit` or `read`.
    pub const EVERY_PATH: &'static str = "//**";

    /// The words of a command's pattern, without their quotes.
    pub fn words(pattern: &str) -> Result<Vec<String>, String> {
        Ok(Self::stages(pattern)?.concat())
    }

    /// The same for each command of a pipeline.
    pub fn stages(pattern: &str) -> Result<Vec<Vec<String>>, String> {
        let (mut stages, mut words, mut word, mut quote) = (Vec::new(), Vec::new(), None::<String>, None);
        let mut chars = pattern.chars();
        while let Some(c) = chars.next() {
            match (quote, c) {
                (Some(open), _) if open == c => quote = None,
                (None, '\'' | '"') => {
                    word.get_or_insert_default();
                    quote = Some(c);
                }
                (None | Some('"'), '\\') => {
                    let next = chars.next().unwrap_or(c);
                    let word = word.get_or_insert_default();
                    word.extend((quote.is_some() && !"\"\\$`".contains(next)).then_some(c));
                    word.push(next);
                }
                (None, '|') if word.is_some() || !words.is_empty() => {
                    stages.push(std::mem::take(&mut words).into_iter().chain(word.take()).collect());
                }
                (None, '&' | '|' | ';' | '\n') => {
                    return Err("a rule matches one command, so write a rule for each part, with no &&, || or ;".into());
                }
                (None, '<' | '>') => {
                    return Err("a redirect is no part of a command's words: use edit( ) or read( )".into());
                }
                (None, '(' | ')' | '`') => {
                    return Err("a bracket or a substitution outside quotes is no part of a command's words".into());
                }
                (None, _) if c.is_whitespace() => words.extend(word.take()),
                _ => word.get_or_insert_default().push(c),
            }
        }
        words.extend(word);
        match () {
            () if quote.is_some() => Err("a quote is not closed".into()),
            () if words.is_empty() => Err("a command is missing".into()),
            () => Ok(stages.into_iter().chain([words]).collect()),
        }
    }
}

impl Permission {
    /// Reads a rule, or says why it could never match.
    pub fn parse(action: Action, text: &str) -> Result<Self, String> {
        let text = text.trim();
        let (tool, inner) = match text.split_once('(') {
            None if text.contains(')') => return Err("it has a ) with no ( before it".into()),
            None => (text, None),
            Some((tool, rest)) => {
                (tool, Some(rest.strip_suffix(')').ok_or("it must end with the ) that closes its (")?.trim()))
            }
        };
        let tool = tool.trim().to_lowercase();
        let target = match (tool.as_str(), inner) {
            ("", None) => return Err("it is empty".into()),
            ("", _) => return Err("it names no tool before its (".into()),
            (_, Some("")) => return Err("there is nothing between its ( and )".into()),
            ("sandbox", right) => Target::Right(Right::parse(right.unwrap_or_default())?),
            ("bash", None) => Target::Command("*".into()),
            ("bash" | "powershell", Some(pattern)) => command(action, pattern)?,
            // This could also be read as the bare name, which would allow more.
            ("edit" | "write", Some("*")) if action == Action::Allow => Target::Edit("*".into()),
            ("read", Some("*")) if action == Action::Allow => Target::Read("*".into()),
            ("edit" | "write", None | Some("*")) => Target::Edit(Target::EVERY_PATH.into()),
            ("read", None | Some("*")) => Target::Read(Target::EVERY_PATH.into()),
            (_, None | Some("*")) => tool_name(tool)?,
            ("edit" | "write" | "multiedit" | "notebookedit", Some(glob)) => Target::Edit(path_glob(glob)?),
            ("read", Some(glob)) => Target::Read(path_glob(glob)?),
            ("webfetch" | "web_fetch", Some(pattern)) => domain(pattern)?,
            _ => return Err("only bash, edit, write, read, sandbox and WebFetch take a pattern in ( )".into()),
        };
        Ok(Self { action, text: text.to_owned(), target })
    }
}

fn command(action: Action, pattern: &str) -> Result<Target, String> {
    // `git push:*` is the older spelling of `git push *`.
    let pattern = match pattern.strip_suffix(":*") {
        Some(start) if start.trim().is_empty() => return Err("it names no command before its :*".into()),
        Some(start) if start.ends_with(['/', ':', '=']) => format!("{start}*"),
        Some(start) => format!("{} *", start.trim_end()),
        None => pattern.to_owned(),
    };
    let stages = Target::stages(&pattern)?;
    match stages.iter().flatten().next() {
        _ if stages.len() > 1 && action == Action::Allow => {
            Err("an allow rule covers one command, so write a rule for each side of the |".into())
        }
        Some(first) if names_parameter(first) || stages.iter().flatten().any(|word| word.contains(":-")) => {
            Err("a rule can't match name:value; write the command's words with spaces, as in bash(git push *)".into())
        }
        Some(first) if first.starts_with('^') => Err("a rule is no regular expression: only * is special".into()),
        Some(first) if first.is_empty() || first.contains(' ') => {
            Err("its first word is not a program: remove the quotes".into())
        }
        Some(first) if action == Action::Allow && first.contains('=') => {
            Err("an allow rule never covers a command that sets a variable".into())
        }
        _ => Ok(Target::Command(pattern)),
    }
}

/// Such as `timeout:60`, and unlike `C:/tools/x`.
fn names_parameter(word: &str) -> bool {
    word.split_once(':').is_some_and(|(name, _)| name.len() > 1 && name.chars().all(|c| c.is_alphabetic() || c == '_'))
}

fn path_glob(glob: &str) -> Result<String, String> {
    let unquoted = ['"', '\''].iter().find_map(|quote| glob.strip_prefix(*quote)?.strip_suffix(*quote));
    let glob = unquoted.unwrap_or(glob).replace("\\ ", " ").replace("\\[", "[").replace("\\]", "]").replace('\\', "/");
    match () {
        () if glob.is_empty() => Err("there is nothing between its ( and )".into()),
        () if names_parameter(&glob) => Err("a rule can't match name:value; write the path alone".into()),
        () if glob.starts_with('!') => Err("a rule can't make an exception with !".into()),
        () if glob.matches('(').count() != glob.matches(')').count() => Err("its ( and ) are not balanced".into()),
        () => checked(glob),
    }
}

fn checked(glob: String) -> Result<String, String> {
    globset::Glob::new(&glob).map_err(|error| format!("its glob is not valid: {}", error.kind()))?;
    Ok(glob)
}

fn tool_name(name: String) -> Result<Target, String> {
    match () {
        () if name.contains(char::is_whitespace) => {
            Err("a tool's name has no space: write a command as bash(...)".into())
        }
        () if name.starts_with(['.', '/', '~']) || name.contains("/*") => {
            Err("a path is not a tool's name: write it as edit(...) or read(...)".into())
        }
        () if name.ends_with(":*") => Err("a tool's name does not end in :*, so write a command as bash(...)".into()),
        () => checked(name).map(Target::Tool),
    }
}

fn domain(pattern: &str) -> Result<Target, String> {
    let pattern = pattern.to_lowercase();
    let host = pattern.strip_prefix("domain:").map(|host| host.trim().trim_end_matches('.'));
    let host =
        host.filter(|host| !host.is_empty() && host.chars().all(|c| c.is_ascii_alphanumeric() || ".-_*".contains(c)));
    host.map(|host| Target::Domain(host.to_owned()))
        .ok_or_else(|| "WebFetch takes only a host, as in WebFetch(domain:example.com)".into())
}
