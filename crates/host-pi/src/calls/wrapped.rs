//! The command that Pi runs in place of one whose grant has terms.

use interlock_gate::confine::Wrapper;
use interlock_types::ToolCall;

/// Pi's prefix runs first, in the outer shell. Its variables and cwd carry over by themselves, and its options here.
const SAME_OPTIONS: &str = "-o ${SHELLOPTS//:/ -o } -O ${BASHOPTS//:/ -O }";

pub(super) fn wrapped(wrapper: &Wrapper, call: &ToolCall) -> Result<String, &'static str> {
    let command = call.shell_command().ok_or("it is no shell command")?;
    let quote = |word: Option<&str>| {
        let quoted = word.and_then(|word| shlex::try_quote(word).ok());
        quoted.map(String::from).ok_or("the command or a path holds a zero byte or is not UTF-8")
    };
    let variables = wrapper.variables.iter().map(|(name, value)| Ok(format!("{name}={}", quote(Some(value))?)));
    if wrapper.words.is_empty() {
        return Ok(format!("export {}; {}", variables.collect::<Result<Vec<_>, &str>>()?.join(" "), command.text));
    }
    let words = wrapper.words.iter().map(|word| quote(word.to_str()));
    let shell = [r#""${BASH:-$0}""#].into_iter().chain(command.prefix.as_ref().map(|_| SAME_OPTIONS)).chain(["-c"]);
    let all = variables.chain([Ok("exec".to_owned())]).chain(words).chain(shell.map(|word| Ok(word.to_owned())));
    Ok(all.chain([quote(Some(&command.text))]).collect::<Result<Vec<_>, &str>>()?.join(" "))
}
