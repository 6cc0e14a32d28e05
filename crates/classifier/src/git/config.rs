//! Reads a git config file, or declines to.

/// A setting: its key in lower case without any subsection, such as `diff.textconv`, and its value.
pub(super) type Setting = (String, String);

/// `None` for anything that git might read differently.
pub(super) fn parse(text: &str) -> Option<Vec<Setting>> {
    let (mut settings, mut section) = (Vec::new(), String::new());
    for line in text.trim_start_matches('\u{feff}').lines() {
        let mut line = line.trim_ascii();
        // A continued line could hide a section header from us, or show us one that git does not see.
        if line.ends_with('\\') || line.contains(['\r', '\0']) {
            return None;
        }
        while let Some(header) = line.strip_prefix('[') {
            let (inside, rest) = header.split_once(']')?;
            if inside.contains('\\') || !inside.matches('"').count().is_multiple_of(2) {
                return None;
            }
            section = inside.split([' ', '\t', '.', '"']).next()?.to_ascii_lowercase();
            line = rest.trim_ascii();
        }
        if line.is_empty() || line.starts_with(['#', ';']) {
            continue;
        }
        let (name, value) = line.split_once('=').unwrap_or((line, "true"));
        let name =
            Some(name.trim_ascii()).filter(|name| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-'))?;
        settings.push((format!("{section}.{}", name.to_ascii_lowercase()), value.trim_ascii().to_owned()));
    }
    Some(settings)
}
