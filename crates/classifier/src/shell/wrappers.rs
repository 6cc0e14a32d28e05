//! Looks through programs that run another command.

use interlock_types::Privacy;

use super::Analysis;
use super::command::{Call, assigned_name, with_parameters};
use super::expand::{Arg, UNKNOWN};
use super::walk::{Flow, Ran};
use crate::wildcard::any_matches;

/// Each wrapper, its flags that take a separate value, and how many operands come before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("sudo doas pkexec", "-u -g -h -p -C -D -R -T -U --user --group", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("command builtin exec time nohup setsid coproc busybox toybox caffeinate unbuffer rtk", "-a -o -f", 0),
    ("nice ionice stdbuf", "-n -c -i -o -e --adjustment", 0),
    ("timeout gtimeout", "-k -s --signal --kill-after", 1),
    ("flock chroot taskset chrt", "-w -E", 1),
    ("npx bunx pnpx", "-p --package", 0),
    ("xargs", "-I -n -P -L -s -d -E -a", 0),
    ("strace ltrace", "-o -e -p -s", 0),
];
const SHELLS: &str = "sh bash zsh dash ksh ash fish su";
const XARGS_ITEMS: usize = 100;

impl Analysis<'_> {
    /// `None` if the call runs no other command.
    pub(super) fn unwrap(&mut self, call: Call<'_>) -> Option<Ran> {
        let joined = |skipped: usize| call.texts().skip(skipped).collect::<Vec<_>>().join(" ");
        let (worlds, output) = match call.name {
            "eval" => return Some(self.run_nested_text(&joined(0), call, &[])),
            "trap" => self.run_nested_text(call.texts().find(|text| !text.starts_with('-'))?, call, &[]),
            "watch" => {
                let options =
                    call.texts().take_while(|text| text.starts_with('-') || text.parse::<f32>().is_ok()).count();
                self.run_nested_text(&joined(options), call, &[])
            }
            "source" | "." if call.has("/dev/stdin") => self.run_nested_text(call.input.data.text.as_ref()?, call, &[]),
            "find" => {
                self.run_find_actions(call);
                return None;
            }
            _ if call.is(SHELLS) => self.run_shell(call)?,
            _ => self.run_wrapper(call)?,
        };
        let stays_in_this_shell = call.is("command builtin time");
        Some((if stays_in_this_shell { worlds } else { vec![call.world.clone().with_status(None)] }, output))
    }

    fn run_nested_text(&mut self, text: &str, call: Call<'_>, parameters: &[Arg]) -> Ran {
        self.run_text(text, vec![with_parameters(call.world, parameters)], call.input)
    }

    fn run_shell(&mut self, call: Call<'_>) -> Option<Ran> {
        let (mut has_text, mut reads_input, mut rest) = (false, false, call.args);
        while let [option, after @ ..] = rest
            && (option.text.starts_with(['-', '+']) || (call.name == "su" && !has_text))
        {
            let has =
                |letter| option.text.starts_with('-') && !option.text.starts_with("--") && option.text.contains(letter);
            if has('n') {
                // It only checks the syntax.
                return None;
            }
            (has_text, reads_input) = (has_text || has('c') || option.text == "--command", reads_input || has('s'));
            rest = after.get(usize::from(option.text.ends_with(['o', 'O']))..).unwrap_or_default();
        }
        match rest {
            [text, parameters @ ..] if has_text => {
                Some(self.run_nested_text(&text.text, call, parameters.get(1..).unwrap_or_default()))
            }
            _ if rest.is_empty() || reads_input => Some(self.run_nested_text(
                call.input.data.text.as_ref()?,
                Call { input: &Flow::default(), ..call },
                rest,
            )),
            _ => None,
        }
    }

    fn run_wrapper(&mut self, call: Call<'_>) -> Option<Ran> {
        let (_, valued, operands) = WRAPPERS.iter().find(|(names, ..)| call.is(names))?;
        let (mut world, mut rest, mut placeholder) = (call.world.clone(), call.args, None);
        while let [word, after @ ..] = rest {
            rest = match word.text.as_str() {
                "-v" | "-V" if call.name == "command" => return None,
                "--help" | "--version" => return None,
                "-S" if call.name == "env" => {
                    let text: Vec<_> = after.iter().map(|arg| arg.text.as_str()).collect();
                    return Some(self.run_nested_text(&text.join(" "), call, &[]));
                }
                flag if any_matches(valued, flag) && !(call.is("setsid") && flag == "-f") => {
                    let (value, after) = after.split_first()?;
                    match flag {
                        "-C" | "--chdir" | "-D" => world = self.enter(&[value], &world),
                        "-I" => placeholder = Some(value.text.as_str()),
                        _ => drop(self.mention(value, &world, false)),
                    }
                    after
                }
                flag if flag.starts_with('-') => {
                    placeholder = placeholder.or(flag.strip_prefix("-I"));
                    after
                }
                text if assigned_name(text).is_some() => {
                    self.assign(word, &mut world);
                    after
                }
                _ => break,
            };
        }
        if call.name == "env" && rest.is_empty() && !call.has("-i") {
            self.touch.expose(Privacy::Named, "it prints the environment".to_owned());
        }
        let command = rest.get(*operands..).filter(|command| !command.is_empty())?;
        if call.name != "xargs" {
            return Some(self.run_wrapped(command, &world, call.input));
        }
        let unknown = UNKNOWN.to_string();
        let items = call.input.data.text.as_deref().unwrap_or(&unknown).split_whitespace().take(XARGS_ITEMS);
        let items = items.map(|item| Arg { secret: call.input.data.secret.clone(), ..Arg::literal(item) });
        let words = match placeholder {
            Some(placeholder) => substituted(command, placeholder, &items.collect::<Vec<_>>()),
            None => command.iter().cloned().chain(items).collect(),
        };
        Some(self.run_wrapped(&words, &world, &Flow::default()))
    }

    fn run_find_actions(&mut self, call: Call<'_>) {
        let found = call.found();
        for action in call.args.split(|arg| any_matches("-exec -execdir -ok -okdir", &arg.text)).skip(1) {
            let words = action.split(|arg| arg.text == ";" || arg.text == "+").next().unwrap_or_default();
            self.find_reaches(call, words.first().map(|program| program.text.as_str()).unwrap_or_default());
            self.run_wrapped(&substituted(words, "{}", &found), call.world, &Flow::default());
        }
    }
}

fn substituted(words: &[Arg], placeholder: &str, values: &[Arg]) -> Vec<Arg> {
    let expand = |word: &Arg| match values.first() {
        _ if word.text == placeholder => values.to_vec(),
        Some(first) if word.text.matches(placeholder).count() < 8 => {
            vec![Arg { text: word.text.replace(placeholder, &first.text), ..word.clone() }]
        }
        _ => vec![word.clone()],
    };
    words.iter().flat_map(expand).take(10_000).collect()
}
