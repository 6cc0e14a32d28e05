//! Tools' caches. A command sees the person's, and what it changes goes to a folder of the sandbox's own.

use std::io;

use interlock_sandbox::Cache;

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
];

pub(super) fn add(draft: &mut Draft) -> io::Result<()> {
    // Every other tool's cache starts empty, since the real folder holds browsers' and other programs' data too.
    if let Some(general) = draft.place("", ".cache") {
        let real = draft
            .follow_trusted(&general)
            .inspect(|resolved| draft.keep_links(resolved))
            .map_or(general, |resolved| resolved.real);
        if !draft.is_writable(&real) && !draft.home.starts_with(&real) && real != std::path::Path::new(super::TEMP) {
            draft.stand_in(real.clone(), draft.lease.folder(&real)?, true);
        }
    }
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
            let Some(path) = draft.admit(&named.join(part)) else { continue };
            let is_new = !draft.is_writable(&path) && draft.terms.caches.iter().all(|cache| cache.path != path);
            if is_new && path.is_dir() {
                draft.terms.caches.push(Cache { own: draft.lease.folder(&path.join("overlay"))?, path });
            }
        }
    }
    Ok(())
}
