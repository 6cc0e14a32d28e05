//! For git that runs outside the sandbox: a folder of hooks, each of which starts the real one inside.

use std::ffi::OsString;
use std::io;

use tempfile::TempDir;

use crate::Context;

const VARIABLE: &str = "GIT_CONFIG_PARAMETERS";
/// In the state folder.
const FOLDER: &str = "sandbox-hooks";
/// All that a client runs. A hook that is not here does not run at all.
const NAMES: &str = "applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg commit-msg \
    post-commit pre-rebase post-checkout post-merge pre-push reference-transaction pre-auto-gc post-rewrite post-index-change \
    sendemail-validate";

/// The real hook is found as git would have found it. The one that git-lfs installs only uploads, with the person's login.
const SCRIPT: &str = r#"
rest=${GIT_CONFIG_PARAMETERS#"$ours"}
GIT_CONFIG_PARAMETERS=$theirs$rest
GIT_CONFIG_PARAMETERS=${GIT_CONFIG_PARAMETERS# }
[ -n "$GIT_CONFIG_PARAMETERS" ] || unset GIT_CONFIG_PARAMETERS
hook=$(git rev-parse --git-path hooks)/${0##*/} || exit
[ -f "$hook" ] && [ -x "$hook" ] || exit 0
if [ "${0##*/}" = pre-push ] && grep -qx 'git lfs pre-push "$@"' "$hook" && [ "$(grep -c . "$hook")" -le 3 ]; then
    exec git lfs pre-push "$@"
fi
"#;

/// The folder, and the variable that has git use it. `wrapper` are the words to put before a hook.
pub(crate) fn redirect(context: &Context, wrapper: &[OsString]) -> io::Result<(TempDir, (String, String))> {
    let all = context.state_folder.join(FOLDER);
    interlock_files::owner_only::create_folder(&all)?;
    let folder = tempfile::tempdir_in(all)?;
    let quote = |text: &str| format!("'{}'", text.replace('\'', r"'\''"));
    let theirs = context.workspace().variable(VARIABLE).unwrap_or_default();
    let ours = format!("{theirs} {}", quote(&format!("core.hooksPath={}", folder.path().display())));
    let words: Vec<_> = wrapper.iter().map(|word| quote(&word.to_string_lossy())).collect();
    let script = format!(
        "#!/bin/sh\nours={}\ntheirs={}{SCRIPT}exec {} /bin/sh -c '\"$0\" \"$@\"' \"$hook\" \"$@\"\n",
        quote(ours.trim_start()),
        quote(theirs),
        words.join(" ")
    );
    let file = folder.path().join("confine");
    std::fs::write(&file, script)?;
    #[cfg(unix)]
    std::fs::set_permissions(&file, std::os::unix::fs::PermissionsExt::from_mode(0o700))?;
    NAMES.split_whitespace().try_for_each(|name| std::fs::hard_link(&file, folder.path().join(name)))?;
    Ok((folder, (VARIABLE.to_owned(), ours.trim_start().to_owned())))
}
