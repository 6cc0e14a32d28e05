//! The hosts that a package client will ask, as its settings and the lockfile name them. No host is known here.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use interlock_files::read_text;
use interlock_types::{Endpoint, Right};

use super::addresses::endpoint;
use crate::place::Place;
use crate::shell::flow::Call;
use crate::wildcard::any_matches;

const MAX_FILE_BYTES: u64 = 32 << 20;
const MAX_HOSTS: usize = 16;

struct Clients {
    programs: &'static str,
    /// In either case.
    variables: &'static str,
    /// From the command's folder up to the project's root, or under `~`, or absolute.
    files: &'static str,
    /// An address counts on a line that has one of these. Others are homepages and sponsors.
    keys: &'static [&'static str],
}

const CLIENTS: &[Clients] = &[
    Clients {
        programs: "npm npx pnpm pnpx yarn bun bunx deno",
        variables: "npm_config_registry npm_config_*:registry pnpm_config_registry yarn_registry yarn_npm_registry_server \
            bun_config_registry corepack_npm_registry",
        files: ".npmrc ~/.npmrc ~/.config/pnpm/rc /etc/npmrc .yarnrc .yarnrc.yml ~/.yarnrc ~/.yarnrc.yml bunfig.toml \
            package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml",
        keys: &["registry", "RegistryServer", "resolved", "tarball"],
    },
    Clients {
        programs: "pip*",
        variables: "pip_index_url pip_extra_index_url pip_find_links",
        files: "~/.config/pip/pip.conf ~/.pip/pip.conf /etc/pip.conf requirements.txt",
        keys: &["index-url", "index_url", "find-links", "-i "],
    },
    Clients {
        programs: "uv uvx",
        variables: "uv_index uv_default_index uv_index_url uv_extra_index_url",
        files: "uv.toml ~/.config/uv/uv.toml /etc/uv/uv.toml uv.lock",
        keys: &["url", "registry", "git ="],
    },
    Clients {
        programs: "cargo",
        variables: "cargo_registries_*_index",
        files: ".cargo/config.toml ~/.cargo/config.toml Cargo.lock",
        keys: &["sparse+", "git+"],
    },
    Clients { programs: "go", variables: "goproxy", files: "~/.config/go/env", keys: &["GOPROXY"] },
];

pub(super) fn of(place: &Place, call: Call<'_>) -> Vec<Right> {
    let Some(clients) = CLIENTS.iter().find(|clients| call.is(clients.programs)) else { return Vec::new() };
    let mut hosts = BTreeSet::new();
    for (name, value) in &place.workspace.variables {
        if any_matches(clients.variables, &name.to_ascii_lowercase()) {
            hosts.extend(addresses(value));
        }
    }
    let cwd = call.world.cwd.as_ref().map_or(&place.cwd, |cwd| &cwd.real);
    for file in clients.files.split_whitespace().flat_map(|name| places(place, cwd, name)) {
        // Only a host leaves this function, so a private file may be read.
        for line in read_text(&file, MAX_FILE_BYTES).unwrap_or_default().lines().filter(|line| line.contains("://")) {
            if !line.trim_start().starts_with(['#', ';']) && clients.keys.iter().any(|key| line.contains(key)) {
                hosts.extend(addresses(line).take(MAX_HOSTS.saturating_sub(hosts.len())));
            }
        }
    }
    hosts.into_iter().map(Right::Net).collect()
}

fn places(place: &Place, cwd: &Path, name: &str) -> Vec<PathBuf> {
    match name.strip_prefix("~/") {
        Some(rest) => vec![place.home.join(rest)],
        None => cwd.ancestors().take_while(|folder| place.contains(folder)).map(|folder| folder.join(name)).collect(),
    }
}

fn addresses(text: &str) -> impl Iterator<Item = Endpoint> {
    let words = text.split(|c: char| c.is_whitespace() || "\"',|={}".contains(c));
    words.filter(|word| word.contains("://")).filter_map(endpoint)
}
