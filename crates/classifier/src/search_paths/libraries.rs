//! The dynamic loader's search path.

use std::path::{Path, PathBuf};

use interlock_files::{DirEntry, read_bytes, walk};
use interlock_types::Workspace;

use super::Entry;
use super::programs::Programs;
use crate::place::Place;
use crate::roots::Roots;
use crate::wildcard::any_matches;

const VARIABLES: &[&str] = &["LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FALLBACK_LIBRARY_PATH"];
const LIBRARIES: &str = "*.so *.so.* *.dylib";
/// Glibc first looks in subfolders that are named for the processor, one in another before 2.37.
const SUBFOLDERS: &str = "glibc-hwcaps tls x86_64 x86-64-v* haswell xeon_phi avx512_1 i586 i686 sse2 aarch64 atomics \
    v7l v8l neon vfp power* z1* zEC12 vx vxe* dfp altivec";
const MAX_DEPTH: usize = 5;
const CACHE: &str = "/etc/ld.so.cache";

pub(super) struct Libraries(Vec<(&'static str, Entry)>);

impl Libraries {
    pub(super) fn new(workspace: &Workspace, roots: &Roots) -> Self {
        let mut entries = Vec::new();
        for variable in VARIABLES {
            let folders = workspace.variable(variable).into_iter().flat_map(|value| value.split([':', ';']));
            entries.extend(folders.map(|folder| (*variable, Entry::new(folder.into(), roots))));
        }
        Self(entries)
    }

    pub(super) fn in_project(&self) -> impl Iterator<Item = &PathBuf> {
        self.0.iter().filter_map(|(_, entry)| if let Entry::Project(folder) = entry { Some(folder) } else { None })
    }

    /// Checks that a process in `cwd` would find no library in the project whose name `counts`.
    pub(super) fn check(&self, place: &Place, cwd: Option<&Path>, counts: impl Fn(&str) -> bool) -> Result<(), String> {
        for (variable, entry) in &self.0 {
            let Entry::Project(folder) = entry else { continue };
            let Some(folder) = cwd.map(|cwd| cwd.join(folder)).or(folder.is_absolute().then(|| folder.clone())) else {
                return Err(format!("{variable} holds the working folder, which is not known"));
            };
            let name = |entry: &DirEntry| entry.file_name().to_string_lossy().into_owned();
            let is_wanted =
                |entry: &DirEntry| any_matches(SUBFOLDERS, &name(entry)) || any_matches(LIBRARIES, &name(entry));
            let mut found =
                walk(&folder).follow_links(true).max_depth(MAX_DEPTH).into_iter().filter_entry(is_wanted).flatten();
            if let Some(library) = found.find(|entry| any_matches(LIBRARIES, &name(entry)) && counts(&name(entry))) {
                return Err(format!("{variable} would load {} from the project", place.show(library.path())));
            }
        }
        Ok(())
    }

    pub(super) fn would_find(&self, place: &Place, file: &Path, programs: &Programs) -> bool {
        self.in_project().any(|folder| {
            let Ok(rest) = file.strip_prefix(place.real_entry(folder)) else { return place.is_link_to(file, folder) };
            let mut names = rest.iter().rev().map(|name| name.to_string_lossy());
            let Some(last) = names.next() else { return !file.is_dir() };
            let is_library = any_matches(LIBRARIES, &last) && self.shadows(&last, programs);
            names.all(|name| any_matches(SUBFOLDERS, &name))
                && (is_library || (any_matches(SUBFOLDERS, &last) && !file.is_dir()))
        })
    }

    /// Whether a program outside the project may ask for a library by this name. The project's own have other names.
    pub(super) fn shadows(&self, name: &str, programs: &Programs) -> bool {
        // Without a list of the system's libraries, as on NixOS, musl and macOS, any may be.
        let Ok(cache) = read_bytes(Path::new(CACHE), 64 << 20) else { return true };
        let listed =
            self.0.iter().filter_map(|(_, entry)| if let Entry::Outside(it) = entry { Some(it) } else { None });
        let beside = programs.outside().map(|folder| folder.with_file_name("lib"));
        name.starts_with("libnss_")
            || cache.split(|byte| *byte == 0 || *byte == b'/').any(|known| known == name.as_bytes())
            || programs
                .outside()
                .any(|folder| folder.iter().any(|part| any_matches("*nix* *guix*", &part.to_string_lossy())))
            || listed.cloned().chain(beside).any(|folder| folder.join(name).exists())
    }
}
