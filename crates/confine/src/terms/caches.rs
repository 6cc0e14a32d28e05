//! Tools' caches. A command sees the person's, and what it changes goes to a folder of the sandbox's own.

use std::io;
use std::path::Path;

use interlock_sandbox::Cache;
use interlock_types::Right;

use super::draft::Draft;

/// The variable that moves a folder, its usual place under home, and the caches in it.
const CACHES: &[(&str, &str, &str)] = &[
    ("CARGO_HOME", ".cargo", "registry git"),
    ("CARGO_TARGET_DIR", "", "."),
    ("npm_config_cache", ".npm", "_cacache _npx"),
    ("NPM_CONFIG_CACHE", "", "_cacache _npx"),
    ("PNPM_HOME", ".local/share/pnpm", "store"),
    ("npm_config_store_dir", ".pnpm-store", "."),
    ("", ".cache/pnpm", "."),
    ("YARN_CACHE_FOLDER", ".cache/yarn", "."),
    ("YARN_GLOBAL_FOLDER", ".yarn/berry", "cache"),
    ("BUN_INSTALL", ".bun", "install/cache"),
    ("DENO_DIR", ".cache/deno", "."),
    ("", ".cache/node-gyp", "."),
    ("GOCACHE", ".cache/go-build", "."),
    ("GOMODCACHE", "", "."),
    ("GOPATH", "go", "pkg/mod"),
    ("PIP_CACHE_DIR", ".cache/pip", "."),
    ("UV_CACHE_DIR", ".cache/uv", "."),
    ("PRE_COMMIT_HOME", ".cache/pre-commit", "."),
    ("GRADLE_USER_HOME", ".gradle", "caches wrapper jdks"),
    ("", ".m2", "repository wrapper"),
    ("NUGET_PACKAGES", ".nuget/packages", "."),
    ("PUB_CACHE", ".pub-cache", "hosted"),
    ("CCACHE_DIR", "", "."),
    ("SE_CACHE_PATH", ".cache/selenium", "."),
];
/// These tools fail unless they can write their cache. Where nothing can be laid over it, they start an empty one.
const WRITTEN: &str = "GOCACHE UV_CACHE_DIR npm_config_cache NPM_CONFIG_CACHE CARGO_TARGET_DIR CCACHE_DIR GRADLE_USER_HOME \
    PRE_COMMIT_HOME DENO_DIR";
/// In these, a name always means the same content.
const CONTENT_ADDRESSED: &str = "GOCACHE CCACHE_DIR PNPM_HOME npm_config_store_dir";

pub(super) fn add(draft: &mut Draft) -> io::Result<()> {
    // Every other tool's cache starts empty, since the real folder holds browsers' and other programs' data too.
    if let Some(general) = draft.place("", ".cache") {
        let real = draft
            .follow_trusted(&general)
            .inspect(|resolved| draft.keep_links(resolved))
            .map_or(general, |resolved| resolved.real);
        if !draft.is_writable(&real) && !draft.home.starts_with(&real) && real != Path::new(super::TEMP) {
            draft.stand_in(real.clone(), draft.lease.folder(&real)?, true);
        }
    }
    let installs = draft.site.rights.contains(&Right::Dependencies);
    let may_fetch = installs || draft.site.rights.iter().any(Right::is_remote);
    for (variable, usual, parts) in CACHES {
        let Some(named) = draft.place(variable, usual) else { continue };
        let folder = draft.admit(&named);
        let Some(folder) = folder.or_else(|| Some(named.clone()).filter(|it| it.symlink_metadata().is_err())) else {
            continue;
        };
        if draft.is_writable(&folder) {
            continue;
        }
        let is_moved = draft.workspace.variable(variable).is_some();
        if is_moved && *parts == "." && !folder.exists() {
            draft.stand_in(folder.clone(), draft.lease.folder(&folder)?, true);
            continue;
        }
        if is_moved && *parts != "." {
            draft.make_room(&folder);
        }
        for part in parts.split_whitespace() {
            let is_missing = !named.join(part).exists();
            let Some(path) =
                draft.admit(&named.join(part)).or(is_missing.then(|| folder.join(part).components().collect()))
            else {
                continue;
            };
            // One in the general cache lasts anyway. Any other gets a place once something is fetched.
            let is_kept_anyway = || {
                draft.terms.stand_ins.iter().any(|it| it.path != Path::new(super::TEMP) && path.starts_with(&it.path))
            };
            let is_wanted =
                || !is_kept_anyway() && (may_fetch || draft.lease.has_files(&path.join("overlay"), "alone"));
            let is_new = !draft.is_writable(&path) && draft.terms.caches.iter().all(|cache| cache.path != path);
            if is_new && (path.is_dir() || (is_missing && is_wanted())) {
                let is_listed = |list: &str| list.split_whitespace().any(|name| name == *variable);
                draft.terms.caches.push(Cache {
                    own: draft.lease.folder(&path.join("overlay"))?,
                    path,
                    must_be_writable: is_listed(WRITTEN) || installs,
                    is_content_addressed: is_listed(CONTENT_ADDRESSED),
                });
            }
        }
    }
    Ok(())
}
