//! Looks through programs that run another command.

use super::simple::{Followed, with_parameters};
use super::walk::{Ran, Walker};
use super::{Call, Input, Invocation, Kind, assigned_name};
use crate::shell::expand::{Arg, Cause, Value, World};
use crate::wildcard::any_matches;

/// Each wrapper, its flags that take a separate value, and how many operands come before the command.
const WRAPPERS: &[(&str, &str, usize)] = &[
    ("sudo doas pkexec", "-u -g -h -p -C -D -R -T -U --user --group", 0),
    ("runuser", "-u -g --user --group", 0),
    ("systemd-run unshare winpty", "", 0),
    ("env", "-u -C --unset --chdir", 0),
    ("command builtin exec time nohup setsid coproc busybox toybox caffeinate unbuffer rtk", "-a -o -f", 0),
    ("nice ionice stdbuf", "-n -c -i -o -e --adjustment", 0),
    ("timeout", "-k -s --signal --kill-after", 1),
    ("flock chroot taskset chrt", "-w -E", 1),
    ("npx bunx pnpx", "-p --package", 0),
    ("xargs", "-I -n -P -L -s -d -E -a", 0),
    ("noglob nocorrect -", "", 0),
    ("repeat", "", 1),
    ("wsl", "-d -u --distribution --user --cd", 0),
    ("strace ltrace", "-o -e -p -s", 0),
];
const SHELLS: &str = "sh bash zsh dash ksh ash fish su";
const XARGS_ITEMS: usize = 100;

fn joined(args: &[Arg]) -> Value {
    Value::join(args.iter().map(|arg| &arg.value), " ")
}

impl Walker<'_> {
    /// `None` if the call runs no other command in its place.
    pub(super) fn unwrap(&mut self, call: Call<'_>, id: usize) -> Option<Followed> {
        let of_text = |ran| Followed::new(Kind::Wrapper { assignments: Vec::new(), values: Vec::new() }, ran);
        let mut followed = match call.name {
            "eval" => of_text(self.run_nested_text(&joined(call.args), call, &[])),
            "trap" => {
                let handler = call.args.iter().find(|arg| !arg.text().starts_with('-'))?;
                of_text(self.run_nested_text(&handler.value, call, &[]))
            }
            "watch" => {
                let options =
                    call.texts().take_while(|text| text.starts_with('-') || text.parse::<f32>().is_ok()).count();
                of_text(self.run_nested_text(&joined(call.args.get(options..)?), call, &[]))
            }
            "source" | "." if call.has("/dev/stdin") => {
                of_text(self.run_nested_text(call.input.data.value.as_ref()?, call, &[]))
            }
            _ if call.is(SHELLS) => of_text(self.run_shell(call)?),
            _ => self.run_wrapper(call, id)?,
        };
        if !call.is("eval command builtin time noglob nocorrect") {
            followed.ran.0 = vec![call.world.clone().with_status(None)];
        }
        Some(followed)
    }

    fn run_nested_text(&mut self, text: &Value, call: Call<'_>, parameters: &[Arg]) -> Ran {
        self.run_text(text, vec![with_parameters(call.world, parameters)], call.input)
    }

    fn run_shell(&mut self, call: Call<'_>) -> Option<Ran> {
        let (mut has_text, mut reads_input, mut rest) = (false, false, call.args);
        while let [option, after @ ..] = rest
            && (option.text().starts_with(['-', '+']) || (call.name == "su" && !has_text))
        {
            let has = |letter| {
                option.text().starts_with('-') && !option.text().starts_with("--") && option.text().contains(letter)
            };
            if has('n') {
                // It only checks the syntax.
                return None;
            }
            (has_text, reads_input) = (has_text || has('c') || option.text() == "--command", reads_input || has('s'));
            rest = after.get(usize::from(option.text().ends_with(['o', 'O']))..).unwrap_or_default();
        }
        match rest {
            [text, parameters @ ..] if has_text => {
                Some(self.run_nested_text(&text.value, call, parameters.get(1..).unwrap_or_default()))
            }
            _ if rest.is_empty() || reads_input => Some(self.run_nested_text(
                call.input.data.value.as_ref()?,
                Call { input: &Input::default(), ..call },
                rest,
            )),
            _ => None,
        }
    }

    fn run_wrapper(&mut self, call: Call<'_>, id: usize) -> Option<Followed> {
        let (_, valued, operands) = WRAPPERS.iter().find(|(names, ..)| call.is(names))?;
        let (mut world, mut rest, mut placeholder) = (call.world.clone(), call.args, None);
        let (mut assignments, mut values) = (Vec::new(), Vec::new());
        while let [word, after @ ..] = rest {
            rest = match word.text() {
                "-v" | "-V" if call.name == "command" => return None,
                "--help" | "--version" => return None,
                "-S" if call.name == "env" => {
                    let ran = self.run_nested_text(&joined(after), call, &[]);
                    return Some(Followed::new(Kind::Wrapper { assignments, values }, ran));
                }
                flag if any_matches(valued, flag) && !(call.is("setsid") && flag == "-f") => {
                    let (value, after) = after.split_first()?;
                    match flag {
                        "-C" | "--chdir" | "-D" => world = self.context.enter(&[value], &world),
                        "-I" => placeholder = Some(value.text()),
                        _ => values.push(value.clone()),
                    }
                    after
                }
                flag if flag.starts_with('-') => {
                    placeholder = placeholder.or(flag.strip_prefix("-I"));
                    after
                }
                text if assigned_name(text).is_some() => {
                    self.assign(word, &mut world);
                    assignments.push(word.clone());
                    after
                }
                _ => break,
            };
        }
        let command = rest.get(*operands..).filter(|command| !command.is_empty())?;
        let (words, input) = match call.name {
            "xargs" => (with_items(command, placeholder, call.input), Input::default()),
            _ => (command.to_vec(), call.input.clone()),
        };
        let (started, ran) = self.start(words, &world, input, id).unzip();
        let ran = ran.unwrap_or_else(|| (vec![world.with_status(None)], Default::default()));
        Some(Followed { kind: Kind::Wrapper { assignments, values }, started: started.into_iter().collect(), ran })
    }

    fn start(&mut self, words: Vec<Arg>, world: &World, input: Input, id: usize) -> Option<(Invocation, Ran)> {
        let limits = &self.context.limits;
        let fits = (0..=words.len() / 8).all(|_| limits.spend());
        limits.nested(|| fits.then(|| self.invoke(words, world.clone(), input, id))?)?
    }

    pub(super) fn run_find_actions(&mut self, call: Call<'_>, id: usize) -> Vec<Invocation> {
        if call.name != "find" {
            return Vec::new();
        }
        let found = call.found();
        let actions = call.args.split(|arg| any_matches("-exec -execdir -ok -okdir", arg.text())).skip(1);
        let started = actions.filter_map(|action| {
            let words = action.split(|arg| arg.text() == ";" || arg.text() == "+").next()?;
            Some(self.start(substituted(words, "{}", &found), call.world, Input::default(), id)?.0)
        });
        started.collect()
    }
}

/// The command that `xargs` makes of its input.
fn with_items(command: &[Arg], placeholder: Option<&str>, input: &Input) -> Vec<Arg> {
    let unknown = Value::unknown(Cause::OUTPUT);
    let text = input.data.value.as_deref().unwrap_or(&unknown);
    let item = |item| Arg { sources: input.data.sources.clone(), ..text.part(item).doubted(Cause::OUTPUT).into() };
    let items: Vec<_> = text.text().split_whitespace().take(XARGS_ITEMS).map(item).collect();
    placeholder.map_or_else(|| [command, &items].concat(), |placeholder| substituted(command, placeholder, &items))
}

fn substituted(words: &[Arg], placeholder: &str, values: &[Arg]) -> Vec<Arg> {
    let expand = |word: &Arg| match values.first() {
        _ if word.text() == placeholder => values.to_vec(),
        Some(first) if (1..8).contains(&word.text().matches(placeholder).count()) => {
            vec![Arg { value: word.value.replace(placeholder, &first.value), ..word.clone() }]
        }
        _ => vec![word.clone()],
    };
    words.iter().flat_map(expand).take(10_000).collect()
}
