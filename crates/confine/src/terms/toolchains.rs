//! Toolchains that are known by name. Only the listed parts are shown, since logins lie beside them.

use std::io;
use std::path::Path;

use super::draft::Draft;

struct Toolchain {
    /// The variable that moves it.
    variable: &'static str,
    /// Its usual place, under home unless it is absolute.
    usual: &'static str,
    /// The parts to show, separated by spaces. `.` is all of it.
    parts: &'static str,
}

const fn at(variable: &'static str, usual: &'static str, parts: &'static str) -> Toolchain {
    Toolchain { variable, usual, parts }
}

const TOOLCHAINS: &[Toolchain] = &[
    at("CARGO_HOME", ".cargo", "bin env"),
    at("RUSTUP_HOME", ".rustup", "toolchains settings.toml"),
    at("GOROOT", "", "."),
    at("GOPATH", "go", "bin"),
    at("NVM_DIR", ".nvm", "."),
    at("FNM_DIR", ".local/share/fnm", "."),
    at("VOLTA_HOME", ".volta", "."),
    at("BUN_INSTALL", ".bun", "bin install/global"),
    at("DENO_INSTALL", ".deno", "bin"),
    at("PNPM_HOME", ".local/share/pnpm", "."),
    at("COREPACK_HOME", ".cache/node/corepack", "."),
    at("PLAYWRIGHT_BROWSERS_PATH", ".cache/ms-playwright", "."),
    at("PUPPETEER_CACHE_DIR", ".cache/puppeteer", "."),
    at("CYPRESS_CACHE_FOLDER", ".cache/Cypress", "."),
    at("ELECTRON_CACHE", ".cache/electron", "."),
    at("PYENV_ROOT", ".pyenv", "."),
    at("UV_PYTHON_INSTALL_DIR", ".local/share/uv/python", "."),
    at("UV_TOOL_DIR", ".local/share/uv/tools", "."),
    at("PIPX_HOME", ".local/share/pipx", "venvs shared"),
    at("PYTHONUSERBASE", ".local", "lib"),
    at("VIRTUAL_ENV", "", "bin lib lib64 include share pyvenv.cfg"),
    at("CONDA_PREFIX", "", "."),
    at("JAVA_HOME", "", "."),
    at("SDKMAN_DIR", ".sdkman", "candidates"),
    at("ANDROID_HOME", "", "."),
    at("RBENV_ROOT", ".rbenv", "."),
    at("GEM_HOME", ".local/share/gem", "ruby bin gems specifications extensions"),
    at("ASDF_DATA_DIR", ".asdf", "."),
    at("MISE_DATA_DIR", ".local/share/mise", "."),
    at("DOTNET_ROOT", "", "."),
    at("", ".ghcup", "."),
    at("OPAMROOT", ".opam", "."),
    at("ELAN_HOME", ".elan", "."),
    at("HOMEBREW_PREFIX", "/home/linuxbrew/.linuxbrew", "bin sbin lib include share opt Cellar"),
];

/// Settings that change how a build goes, and may hold tokens: a variable, the usual place, and the file in it.
const SETTINGS: &[(&str, &str, &str)] = &[
    ("CARGO_HOME", ".cargo", "config.toml"),
    ("CARGO_HOME", ".cargo", "config"),
    ("NPM_CONFIG_USERCONFIG", ".npmrc", ""),
    ("", ".config/pnpm", "rc"),
    ("", ".yarnrc", ""),
    ("GOENV", ".config/go/env", ""),
    ("PIP_CONFIG_FILE", ".config/pip/pip.conf", ""),
    ("UV_CONFIG_FILE", ".config/uv/uv.toml", ""),
    ("", ".pip", "pip.conf"),
    ("", ".m2", "settings.xml"),
    ("GRADLE_USER_HOME", ".gradle", "gradle.properties"),
    ("GRADLE_USER_HOME", ".gradle", "init.gradle"),
    ("", ".tool-versions", ""),
    ("", ".config/mise", "config.toml"),
    ("RIPGREP_CONFIG_PATH", "", ""),
    ("", "/etc", "pip.conf"),
    ("", "/etc", "npmrc"),
    ("", "/etc", "environment"),
    ("", "/usr/etc", "npmrc"),
    ("", "/usr/local/etc", "npmrc"),
];

pub(super) fn add(draft: &mut Draft) -> io::Result<()> {
    for Toolchain { variable, usual, parts } in TOOLCHAINS {
        let Some(folder) = draft.place(variable, usual).filter(|folder| folder.is_dir()) else { continue };
        match draft.admit(&folder) {
            // A system folder shows all of one that lies in it, such as `/usr/local/cargo`.
            Some(real) if super::system::holds(&real) && draft.shows(&real) => {
                draft.terms.closed.extend(draft.classifier.private_entries(&real, 1));
                draft.toolchains.push(real);
            }
            Some(real) => draft.make_room(&real),
            None => {}
        }
        for part in parts.split_whitespace() {
            show_checked(draft, &folder.join(part));
        }
    }
    for (variable, usual, name) in SETTINGS {
        if let Some(place) = draft.place(variable, usual) {
            draft.show_settings(&if name.is_empty() { place } else { place.join(name) })?;
        }
    }
    // Cargo takes the settings of every folder above, and other flags would rebuild everything.
    for above in draft.workspace.cwd.as_std_path().ancestors() {
        draft.show_settings(&above.join(".cargo/config.toml"))?;
    }
    Ok(())
}

/// Shows a toolchain's folder, but for the private files right in it. Deeper ones are the toolchain's own.
pub(super) fn show_checked(draft: &mut Draft, path: &Path) {
    if let Some(real) = draft.show(path).filter(|real| real.is_dir()) {
        draft.terms.closed.extend(draft.classifier.private_entries(&real, 1));
        draft.toolchains.push(real);
    }
}
