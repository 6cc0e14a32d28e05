//! Private paths, the gate's files and floors in PowerShell's words.

use super::Alarms;
use crate::shell::expand::Arg;
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

fn reads_secret_variable(word: &str) -> bool {
    let word = word.to_ascii_lowercase();
    let mut names =
        word.split("env:").skip(1).flat_map(|rest| rest.split(|c: char| !c.is_alphanumeric() && c != '_').next());
    names.any(|name| name.is_empty() || interlock_secrets::is_secret_name(name))
        || word.contains("getenvironmentvariables")
}

impl Alarms<'_> {
    pub(super) fn scan_powershell(&mut self, call: Call<'_>) {
        if call.texts().chain([call.program.text()]).any(reads_secret_variable) {
            self.found.name_private("it reads secrets from the environment");
        }
        if call.is("echo write-host write-output test-path") {
            let args = call.args.split(|arg| arg.text() == ">").nth(1).unwrap_or_default();
            self.scan_mentions(Call { name: "out-file", args, ..call });
        } else if !call.is("cd chdir sl set-location pushd push-location") {
            // These names mean less in bash, whose scan would pass over their words.
            self.scan_mentions(Call { name: if call.is("type ls") { "get-content" } else { call.name }, ..call });
        }
        self.check_powershell_floors(call);
        if call.is("robocopy rclone") {
            self.check_floors(call);
        }
        self.check_network(call);
    }

    fn check_powershell_floors(&mut self, call: Call<'_>) {
        let Parameters { switches, paths, is_filtered } = Parameters::of(call);
        let has = |names| switches.iter().any(|switch| any_matches(names, switch));
        if has("-wh* -wi /?") {
            return;
        }
        let names_drive =
            || paths.iter().any(|path| matches!(path.trim_end_matches(['/', '\\']).as_bytes(), [_, b':']));
        if call.is("format-volume clear-disk remove-partition") || (call.name == "format" && names_drive()) {
            self.found.floor("it erases a disk".to_owned());
        }
        let deletes_trees = match call.name {
            "remove-item" | "ri" | "rm" | "del" | "erase" | "rd" | "rmdir" => {
                has("-r -re -rec* -rf -fr --recursive /s")
            }
            _ => call.is("[*io.directory]::delete") && paths.iter().any(|path| path.eq_ignore_ascii_case("$true")),
        };
        // Nothing is known of the folder above an unknown one.
        let is_placed = |path: &&&str| !(path.contains('$') && path.contains(".."));
        for path in paths.iter().filter(|_| deletes_trees && !is_filtered).filter(is_placed) {
            let path = path
                .strip_prefix('~')
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))
                .map_or_else(|| (*path).to_owned(), |rest| format!("{}{rest}", self.place.workspace.home));
            self.check_wipe(&Arg::literal(&path.replace("*.*", "*")), call.world);
        }
    }
}

/// The words of a removal, as PowerShell or `cmd` divides them.
#[derive(Default)]
struct Parameters<'c> {
    /// Those that are on, in lower case.
    switches: Vec<String>,
    paths: Vec<&'c str>,
    is_filtered: bool,
}

impl<'c> Parameters<'c> {
    fn of(call: Call<'c>) -> Self {
        let (mut found, mut words) = (Self::default(), call.texts());
        // Elsewhere, `/s` is a drive.
        let has_slash_switches = call.is("rd rmdir del erase format");
        while let Some(word) = words.next() {
            let (name, attached) = word.split_once(':').map_or((word, None), |(name, value)| (name, Some(value)));
            let (name, attached) = (name.to_ascii_lowercase(), attached.filter(|value| !value.is_empty()));
            let mut value = || attached.or_else(|| words.next()).unwrap_or_default();
            match name.as_str() {
                "/s" | "/q" | "/f" | "/a" | "/p" | "/?" if has_slash_switches => found.switches.push(name),
                _ if !name.starts_with('-') => found.paths.push(word),
                _ if any_matches("-pa* -l -lp -li* -pspath", &name) => found.paths.push(value()),
                _ if any_matches("-fi* -inc*", &name) => found.is_filtered = !matches!(value(), "*" | "*.*"),
                _ if any_matches("-ex* -erroraction -ea", &name) => _ = value(),
                _ if attached.is_some_and(|value| value.eq_ignore_ascii_case("$false")) => {}
                _ => found.switches.push(name),
            }
        }
        found
    }
}
