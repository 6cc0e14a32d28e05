//! Expands words into arguments: braces, `~`, variables, substitutions, splitting and globs.

use std::path::Path;
use std::rc::Rc;

use interlock_types::Privacy;

use super::brace::{self, Atom};
use super::glob::{Letter, is_pattern};
use super::syntax::{Form, Piece, Word, is_name};
use super::walk::Flow;
use super::world::{Data, World};
use super::{Analysis, credentials};
use crate::place::Target;

/// Stands in an argument's text for a part whose value is unknown.
pub(super) const UNKNOWN: char = '\u{fffc}';
const MAX_VALUE_BYTES: usize = 1 << 20;

/// One argument, as the program would get it.
#[derive(Debug, Clone, Default)]
pub(super) struct Arg {
    pub(super) text: String,
    /// The glob that gave it. Bash may give fewer such arguments than we do, and in another order.
    pub(super) pattern: Option<Rc<str>>,
    /// The private file whose content is in it.
    pub(super) secret: Option<Rc<str>>,
    /// A variable in it that is not set.
    pub(super) unset: Option<Rc<str>>,
}

impl Arg {
    pub(super) fn literal(text: &str) -> Self {
        Self { text: text.to_owned(), ..Self::default() }
    }

    pub(super) fn is_known(&self) -> bool {
        !self.text.contains(UNKNOWN)
    }

    pub(super) fn data(&self) -> Data {
        Data { text: Some(self.text.as_str().into()), secret: self.secret.clone() }
    }
}

/// One word on its way to becoming arguments.
#[derive(Default)]
struct Fields {
    done: Vec<Vec<Letter>>,
    /// Absent until something, if only `""`, makes it an argument.
    current: Option<Vec<Letter>>,
    marks: Arg,
}

impl Fields {
    fn push(&mut self, text: &str, bare: bool) {
        self.current.get_or_insert_default().extend(text.chars().map(|c| (c, bare)));
    }

    fn push_value(&mut self, value: Data, quoted: bool) {
        self.marks.secret = self.marks.secret.take().or(value.secret);
        let size = self.current.as_ref().map_or(0, Vec::len) + self.done.len() * 64;
        match value.text.filter(|text| size + text.len() < MAX_VALUE_BYTES) {
            None => self.push(&UNKNOWN.to_string(), false),
            Some(text) if quoted => self.push(&text, false),
            Some(text) => text.chars().for_each(|c| match c {
                ' ' | '\t' | '\n' => self.done.extend(self.current.take()),
                _ => self.current.get_or_insert_default().push((c, true)),
            }),
        }
    }
}

impl Analysis<'_> {
    pub(super) fn expand_all(&mut self, words: &[Word], world: &World) -> Vec<Arg> {
        let mut args = Vec::with_capacity(words.len());
        words.iter().for_each(|word| self.expand(word, world, &mut args));
        args
    }

    fn expand(&mut self, word: &Word, world: &World, args: &mut Vec<Arg>) {
        match word.0.as_slice() {
            [Piece::Quoted(text)] => return args.push(Arg::literal(text)),
            [Piece::Bare(text)] if !text.contains(['{', '~', '*', '?', '[']) => return args.push(Arg::literal(text)),
            _ => {}
        }
        let Some(expanded) = brace::expand(atoms(word)) else {
            self.lowering.give_up("a brace expansion gives more than 1,024 words");
            return args.push(Arg::literal(&UNKNOWN.to_string()));
        };
        if !expanded.is_exact {
            self.doubt("its braces may expand in a way that is not modelled");
        }
        for atoms in expanded.words {
            let Fields { done, current, marks } = self.fields(&atoms, world, false);
            for letters in done.into_iter().chain(current) {
                if !(0..=letters.len() / 64).all(|_| self.spend()) {
                    return;
                }
                let text: String = letters.iter().map(|(c, _)| c).collect();
                let is_glob = is_pattern(&letters) && !text.contains(UNKNOWN);
                let found = if is_glob { self.glob(&letters, world) } else { Vec::new() };
                // Bash keeps the pattern itself when nothing matches, which with brackets we can't be sure of.
                let kept = (found.is_empty() || text.contains(['[', '?'])).then(|| text.clone());
                let pattern = (!found.is_empty()).then(|| text.into());
                args.extend(found.into_iter().chain(kept).map(|text| Arg {
                    text,
                    pattern: pattern.clone(),
                    ..marks.clone()
                }));
            }
        }
    }

    /// Expands an assignment or a heredoc, where nothing is split or globbed.
    pub(super) fn expand_whole(&mut self, word: &Word, world: &World) -> Arg {
        let Fields { current, marks, .. } = self.fields(&atoms(word), world, true);
        let letters = current.unwrap_or_default();
        let fits = (0..letters.len() / 64).all(|_| self.spend());
        Arg { text: if fits { letters.iter().map(|(c, _)| c).collect() } else { UNKNOWN.to_string() }, ..marks }
    }

    fn fields(&mut self, atoms: &[Atom<'_>], world: &World, whole: bool) -> Fields {
        let mut fields = Fields::default();
        // Bash also expands `~` after the `=` and each `:` of any word that looks like an assignment.
        let bare_start: String =
            atoms.iter().map_while(|atom| if let Atom::Bare(c) = atom { Some(*c) } else { None }).collect();
        let value_start = bare_start.split_once('=').filter(|(name, _)| is_name(name)).map(|(name, _)| name.len() + 1);
        let mut rest = atoms;
        while let [atom, after @ ..] = rest {
            let index = atoms.len() - rest.len();
            rest = after;
            match atom {
                Atom::Bare('~') if index == 0 || Some(index) == value_start => {
                    rest = self.tilde(after, world, &mut fields)
                }
                Atom::Bare(c) => {
                    if *c == '~'
                        && matches!(
                            index.checked_sub(1).and_then(|before| atoms.get(before)),
                            Some(Atom::Bare(':' | '='))
                        )
                    {
                        self.doubt("a ~ in it may or may not be expanded");
                    }
                    fields.current.get_or_insert_default().push((*c, true));
                }
                Atom::Piece(piece) => self.piece(piece, world, whole, &mut fields),
            }
        }
        fields
    }

    /// Expands the `~` before `after`, and returns what follows its prefix.
    fn tilde<'x, 'w>(&mut self, after: &'x [Atom<'w>], world: &World, fields: &mut Fields) -> &'x [Atom<'w>] {
        let user: String = after
            .iter()
            .map_while(|atom| match atom {
                Atom::Bare(c) if *c != '/' => Some(*c),
                _ => None,
            })
            .collect();
        let rest = after.get(user.chars().count()..).unwrap_or_default();
        let is_quoted = matches!(rest.first(), Some(Atom::Piece(_)));
        if is_quoted || !user.is_empty() || self.place.workspace.variable("HOME").is_none() {
            self.doubt("a ~ in it is not plainly your home folder");
        }
        let is_me = self.place.home.ends_with(&user) || self.place.workspace.variable("USER") == Some(&user);
        let folder = match user.as_str() {
            _ if is_quoted => Data::known(&format!("~{user}")),
            "+" => self.variable("PWD", world),
            "" => self.variable("HOME", world),
            _ if is_me => Data::known(self.place.workspace.home.as_str()),
            "root" => Data::known("/root"),
            _ if is_name(&user) => Data::known(&format!("/home/{user}")),
            _ => Data::default(),
        };
        fields.push_value(folder, true);
        rest
    }

    fn piece(&mut self, piece: &Piece, world: &World, whole: bool, fields: &mut Fields) {
        match piece {
            Piece::Bare(text) | Piece::Quoted(text) => fields.push(text, false),
            Piece::Substitution { script, quoted } => {
                let mut output = self.run(script, vec![world.clone()], &Flow::default()).1;
                output.text = output.text.map(|text| text.trim_end_matches('\n').into());
                fields.push_value(output, *quoted || whole);
            }
            Piece::Opaque(pieces) => {
                self.doubt("it has an expansion that proofs do not cover");
                let mut inner = Fields::default();
                pieces.iter().for_each(|piece| self.piece(piece, world, true, &mut inner));
                fields.push_value(Data { text: None, secret: inner.marks.secret }, true);
            }
            Piece::Variable { name, form: Form::Measured(word), .. } => {
                self.doubt(format!("it uses the variable ${name}"));
                fields.push_value(Data { text: None, secret: self.expand_whole(word, world).secret }, true);
            }
            Piece::Variable { name, form, quoted } => {
                let mut value = self.variable(name, world);
                let is_unset = is_name(name)
                    && value.text.is_none()
                    && !world.variables.contains_key(name)
                    && !self.place.workspace.variables.contains_key(name);
                match form {
                    Form::OrElse(word) => {
                        let fallback = self.expand_whole(word, world).data();
                        value = if is_unset || value.text.as_deref() == Some("") { fallback } else { value };
                    }
                    Form::Altered(word) => {
                        value = Data { text: None, secret: value.secret.or(self.expand_whole(word, world).secret) }
                    }
                    _ if is_unset => fields.marks.unset = Some(name.as_str().into()),
                    _ => {}
                }
                if !quoted && value.text.as_ref().is_some_and(|text| text.contains('\\')) {
                    self.doubt(format!("${name} is unquoted and holds a backslash"));
                }
                fields.push_value(value, *quoted || whole);
            }
        }
    }

    pub(super) fn variable(&mut self, name: &str, world: &World) -> Data {
        let (own, workspace) = (world.variables.get(name), &self.place.workspace);
        match name {
            "HOME" if own.is_none() => {
                return Data::known(workspace.variable("HOME").unwrap_or(workspace.home.as_str()));
            }
            "PWD" if own.is_none() => {
                return world.cwd.as_ref().and_then(|cwd| cwd.logical.to_str()).map(Data::known).unwrap_or_default();
            }
            "?" => return Data::default(),
            _ => self.doubt(format!("it uses the variable ${name}")),
        }
        if let Some(value) = own {
            return value.clone();
        }
        if credentials::is_secret_variable(name) {
            self.touch.expose(Privacy::Named, format!("${name} looks like a secret"));
            return Data::default();
        }
        // Only a path is worth knowing, and any other value might be a secret that a fact would then show.
        workspace.variable(name).filter(|value| Path::new(value).is_absolute()).map(Data::known).unwrap_or_default()
    }

    /// Where a path leads from the shell's folder. `None`, with a doubt, when that can't be known.
    pub(super) fn locate(&mut self, path: &str, world: &World) -> Option<Target> {
        let cwd = world.cwd.as_ref().map(|cwd| cwd.real.as_path());
        if path.contains(UNKNOWN) || path.len() > 4_096 || (cwd.is_none() && !path.starts_with('/')) {
            self.doubt("one of its paths depends on something that is not known");
            return None;
        }
        if cfg!(windows) && (path.starts_with('/') || path.contains(':')) && !Path::new(path).is_absolute() {
            self.doubt("the shell may map this path to another");
        }
        self.spend().then(|| match cwd.filter(|_| !path.starts_with('/')) {
            Some(cwd) => self.place.target_from(cwd, Path::new(path)),
            None => self.place.target(Path::new(path)),
        })
    }

    /// Like [`Self::locate`], but guesses at what is unknown, so that `$DIR/.env` is still seen to be private.
    pub(super) fn guess(&mut self, path: &str, world: &World) -> Target {
        self.locate(path, world).unwrap_or_else(|| {
            let known_end = path.rsplit(UNKNOWN).next().unwrap_or_default();
            let path = if known_end.len() < path.len() { format!("/…{known_end}") } else { path.to_owned() };
            self.place.target(Path::new(interlock_types::text::head(&path, 4_096).unwrap_or(&path)))
        })
    }
}

fn atoms(word: &Word) -> Vec<Atom<'_>> {
    let mut atoms = Vec::new();
    for piece in &word.0 {
        match piece {
            Piece::Bare(text) => atoms.extend(text.chars().map(Atom::Bare)),
            other => atoms.push(Atom::Piece(other)),
        }
    }
    atoms
}
