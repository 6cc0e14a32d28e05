//! The values of variables, and of `~`.

use std::path::Path;
use std::rc::Rc;

use super::{Cause, Data, Expander, Lookup, Value};
use crate::shell::syntax::is_name;

impl Expander<'_, '_> {
    /// Only `$HOME` and `$PWD` are ever exact, and only as the shell set them.
    pub(in crate::shell) fn variable(&mut self, name: &str) -> Data {
        let workspace = &self.context.place.workspace;
        let guess = |value: Value| Rc::new(value.doubted(Cause::Variable(name.into())));
        if let Some(own) = self.world.variables.get(name) {
            return Data { value: own.value.as_deref().cloned().map(guess), sources: own.sources.clone() };
        }
        let value = match name {
            "HOME" => Some(Rc::new(workspace.variable("HOME").unwrap_or(workspace.home.as_str()).into())),
            "PWD" => self.world.cwd.as_ref().and_then(|cwd| cwd.logical.to_str()).map(|cwd| Rc::new(cwd.into())),
            "?" => None,
            _ => {
                self.lookups.push(Lookup::Variable(name.into()));
                // Only a path or the user's name is worth knowing. Any other value might be a secret, which a fact would show.
                let is_user = matches!(name, "USER" | "USERNAME" | "LOGNAME");
                let path = workspace.variable(name).filter(|value| is_user || Path::new(value).is_absolute());
                path.filter(|_| !self.context.place.is_secret_variable(name)).map(|path| guess(path.into()))
            }
        };
        Data { value, ..Data::default() }
    }

    pub(super) fn is_unset(&self, name: &str) -> bool {
        is_name(name)
            && !matches!(name, "HOME" | "PWD")
            && !self.world.variables.contains_key(name)
            && !self.context.place.workspace.variables.contains_key(name)
    }

    /// The folder that `~user` stands for. Quotes that touch the name leave it as it is.
    pub(super) fn home_of(&mut self, user: &str, is_quoted: bool) -> Value {
        const UNCLEAR: Cause = Cause::Other("a ~ in it is not plainly your home folder");
        let place = self.context.place;
        let is_me = place.home.ends_with(user) || place.workspace.variable("USER") == Some(user);
        let folder = match user {
            _ if is_quoted => Data::known(&format!("~{user}")),
            "+" => self.variable("PWD"),
            "" => self.variable("HOME"),
            _ if is_me => Data::known(place.workspace.home.as_str()),
            "root" => Data::known("/root"),
            _ if is_name(user) => Data::known(&format!("/home/{user}")),
            _ => Data::default(),
        };
        let folder = folder.value.map_or(Value::unknown(UNCLEAR), Rc::unwrap_or_clone);
        let is_plain = !is_quoted && user.is_empty() && place.workspace.variable("HOME").is_some();
        if is_plain { folder } else { folder.doubted(UNCLEAR) }
    }
}
