//! The recipes of plain `make` targets and their prerequisites. Even `make -n` may run commands, so the file is read.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use super::{Found, Recipe, Recipes};
use crate::shell::programs::options::Options;

const OPTIONS: &str = "C|directory= f|file|makefile= I|include-dir= o|old-file= W|what-if= j|jobs";
const MAX_DEPTH: usize = 16;
const MAX_TEXT_BYTES: usize = 16_384;

#[derive(Default)]
struct Rule {
    prerequisites: Vec<String>,
    lines: Vec<String>,
}

#[derive(Default)]
struct Makefile {
    rules: HashMap<String, Rule>,
    /// `None` for one whose value depends on a condition or a command.
    variables: HashMap<String, Option<String>>,
    default_goal: Option<String>,
    /// Whether it includes other files or has conditions.
    is_partial: bool,
}

impl Recipes<'_> {
    pub(super) fn make(self, cwd: &Path, words: &[String], found: &mut Found) -> Result<(), String> {
        let options = Options::parse(words.iter().map(String::as_str), OPTIONS);
        let folder = options.each("C").flatten().fold(cwd.to_owned(), |cwd, folder| self.enter(&cwd, folder));
        let mut files: Vec<_> = options.each("f").flatten().collect();
        if files.is_empty() {
            files.extend(["GNUmakefile", "makefile", "Makefile"].into_iter().find(|name| folder.join(name).is_file()));
        }
        let given: HashMap<_, _> = options.operands.iter().filter_map(|word| word.split_once('=')).collect();
        let mut makefile = Makefile::default();
        makefile.variables.extend(given.iter().map(|(name, value)| ((*name).to_owned(), Some((*value).to_owned()))));
        for file in files {
            let text = self.public_text(&folder, Path::new(file))?.unwrap_or_default();
            makefile.read(&text, &given, self);
        }
        let is_goal = |word: &&str| !word.contains('=') && word.parse::<u32>().is_err();
        let mut goals: Vec<_> = options.operands.iter().copied().filter(is_goal).collect();
        let default = makefile.variables.get(".DEFAULT_GOAL").cloned().flatten().or(makefile.default_goal.clone());
        goals.extend(default.as_deref().filter(|_| goals.is_empty()));
        let (mut order, mut seen) = (Vec::new(), HashSet::new());
        goals.iter().for_each(|goal| makefile.visit(goal, 0, &mut seen, &mut order));
        for (name, rule) in order.into_iter().take_while(|_| !self.is_late()) {
            let text = makefile.expand(&rule.lines.join("\n").replace("$@", name), 0);
            found.recipes.push(Recipe { label: format!("make target \"{name}\""), folder: folder.clone(), text });
        }
        match (makefile.is_partial || self.is_late()) && !found.recipes.is_empty() {
            true => Err("the makefile has includes, conditions or patterns, so what runs may differ".to_owned()),
            false => Ok(()),
        }
    }
}

impl Makefile {
    fn read(&mut self, text: &str, given: &HashMap<&str, &str>, reader: Recipes<'_>) {
        let (mut targets, mut conditions) = (Vec::<String>::new(), 0_usize);
        for line in text.replace("\r\n", "\n").replace("\\\n", " ").lines().take_while(|_| !reader.is_late()) {
            if let Some(command) = line.strip_prefix('\t') {
                self.add_line(&targets, command);
                continue;
            }
            let code = line.split('#').next().unwrap_or_default().trim();
            let is_assignment = |(left, _): &(&str, &str)| !left.trim_end_matches(':').contains(':');
            match code.split([' ', '(']).next().unwrap_or_default() {
                "ifeq" | "ifneq" | "ifdef" | "ifndef" | "define" => {
                    (self.is_partial, conditions) = (true, conditions + 1)
                }
                "endif" | "endef" => conditions = conditions.saturating_sub(1),
                "include" | "-include" | "sinclude" => self.is_partial = true,
                _ => match (code.split_once('=').filter(is_assignment), code.split_once(':')) {
                    (Some((left, value)), _) => {
                        let name = left.trim_end_matches([':', '?', '+', '!']).split_whitespace().last().unwrap_or("");
                        if !given.contains_key(name) || left.starts_with("override") {
                            let may_inherit = left.ends_with('?') && reader.place.workspace.variable(name).is_some();
                            self.assign(name, left, Some(value.trim()).filter(|_| conditions == 0 && !may_inherit));
                        }
                    }
                    (None, Some((left, right))) => targets = self.add_rule(left, right.trim_start_matches(':')),
                    (None, None) => {}
                },
            }
        }
    }

    fn assign(&mut self, name: &str, left: &str, value: Option<&str>) {
        let value = match (left.chars().last(), self.variables.get(name)) {
            (Some('?'), Some(_)) => return,
            (Some('!'), _) => None,
            (Some('+'), Some(old)) => old.as_ref().zip(value).map(|(old, value)| format!("{old} {value}")),
            (Some(':'), _) => value.map(|value| self.expand(value, 0)),
            _ => value.map(str::to_owned),
        };
        self.variables.insert(name.to_owned(), value.filter(|value| value.len() < MAX_TEXT_BYTES));
    }

    /// Gives the rule's targets.
    fn add_rule(&mut self, left: &str, right: &str) -> Vec<String> {
        let (needed, command) = right.split_once(';').map_or((right, None), |(needed, rest)| (needed, Some(rest)));
        if let Some((name, _)) = needed.split_once('=') {
            // A value for one target only.
            self.variables.insert(name.trim_matches([' ', ':', '?', '+']).to_owned(), None);
            return Vec::new();
        }
        let words = |text| self.expand(text, 0).split_whitespace().take(200).map(str::to_owned).collect::<Vec<_>>();
        let (targets, needed) = (words(left), words(needed));
        self.is_partial |= left.contains('%');
        for target in &targets {
            self.rules.entry(target.clone()).or_default().prerequisites.extend(needed.iter().cloned());
            if !target.starts_with('.') && !target.contains('%') {
                self.default_goal.get_or_insert_with(|| target.clone());
            }
        }
        command.into_iter().for_each(|command| self.add_line(&targets, command));
        targets
    }

    fn add_line(&mut self, targets: &[String], command: &str) {
        let command = command.trim_start_matches([' ', '\t', '@', '-', '+']);
        for target in targets.iter().filter(|_| !command.is_empty()) {
            self.rules.entry(target.clone()).or_default().lines.push(command.to_owned());
        }
    }

    /// Lists the rules that have a recipe, prerequisites first.
    fn visit<'m>(
        &'m self,
        goal: &str,
        depth: usize,
        seen: &mut HashSet<&'m str>,
        order: &mut Vec<(&'m str, &'m Rule)>,
    ) {
        let Some((name, rule)) = self.rules.get_key_value(goal) else { return };
        if depth < MAX_DEPTH && seen.insert(name) {
            rule.prerequisites.iter().for_each(|needed| self.visit(needed, depth + 1, seen, order));
            order.extend((!rule.lines.is_empty()).then_some((name.as_str(), rule)));
        }
    }

    /// Fills in plain variables, and leaves the rest as written.
    fn expand(&self, text: &str, depth: usize) -> String {
        let mut pieces = text.split('$');
        let (mut expanded, mut has_changed) = (pieces.next().unwrap_or_default().to_owned(), false);
        let mut is_escaped = false;
        for piece in pieces {
            let reference = piece.strip_prefix(['(', '{']).and_then(|rest| rest.split_once([')', '}']));
            let value = reference.and_then(|(name, rest)| Some((self.variables.get(name)?.as_deref()?, rest)));
            match value.filter(|_| !is_escaped && expanded.len() < MAX_TEXT_BYTES) {
                Some((value, rest)) => {
                    expanded.extend([value, rest]);
                    has_changed = true;
                }
                None => expanded.extend(["$", piece]),
            }
            is_escaped = piece.is_empty() && !is_escaped;
        }
        if has_changed && depth < MAX_DEPTH { self.expand(&expanded, depth + 1) } else { expanded }
    }
}
