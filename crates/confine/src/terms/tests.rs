//! The terms as data. What they come to in a real sandbox is tested through `interlock sandbox`.

use std::fs;
use std::time::SystemTime;

use interlock_checkpoint::Extent;
use interlock_types::{Settings, Workspace};
use interlock_xtask::rig::Home;

use super::*;

struct Rig {
    home: Home,
    temp: tempfile::TempDir,
    context: std::sync::Arc<Context>,
}

struct Laid {
    terms: Terms,
    _held: (Layout, Lease),
}

impl Rig {
    fn new(home: Home, variables: &[(&str, &str)]) -> Self {
        let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
        workspace.variables.insert("PATH".into(), std::env::var("PATH").unwrap());
        workspace.variables.extend(variables.iter().map(|(name, value)| (name.to_string(), value.to_string())));
        let settings = Settings { private_paths: vec!["docs/guide.md".into()], ..Settings::default() };
        Self { home, temp: tempfile::tempdir().unwrap(), context: Context::for_test(workspace, settings) }
    }

    fn lay_out(&self, writes_git: bool) -> Laid {
        let records = &[self.context.store.record(&self.home.project(), &Extent::Whole).unwrap()];
        let variables = &self.context.workspace().variables;
        let (context, temp, rights) = (&self.context, self.temp.path(), &Rights::new());
        let lease = Lease::take(&context.state_folder, &self.home.project()).unwrap();
        let site = Site { context, records, temp, variables, text: "", rights, writes_git, stand_in: None };
        let layout = lay_out(&site, &lease).unwrap();
        Laid { terms: layout.terms.clone(), _held: (layout, lease) }
    }

    fn in_project(&self, paths: &[PathBuf]) -> Vec<String> {
        let inner = paths.iter().filter_map(|path| path.strip_prefix(self.home.project()).ok());
        inner.map(|path| path.display().to_string()).collect()
    }
}

#[test]
fn private_files_are_withheld_unless_shared_as_they_are() {
    let home = Home::new().unwrap();
    for name in ["same.env", "edited.env", "staged.env", "node_modules/a/.env", "build/same.env", "build/.env"] {
        home.write(name, "A=1\n").unwrap();
    }
    home.git(&["add", "same.env", "edited.env", "staged.env"]).unwrap();
    home.git(&["commit", "-qm", "Share"]).unwrap();
    for name in ["edited.env", "staged.env", "values/one"] {
        home.write(name, "A=2\n").unwrap();
    }
    home.git(&["add", "staged.env"]).unwrap();
    home.link("linked.env", "values/one").unwrap();
    let rig = Rig::new(home, &[]);
    let expected = [".env", "build/.env", "docs/guide.md", "edited.env", "staged.env", "values/one"];
    assert_eq!(rig.in_project(&rig.lay_out(false).terms.withheld), expected);

    rig.home.write("same.env", "A=3\n").unwrap();
    assert!(rig.in_project(&rig.lay_out(false).terms.withheld).contains(&"same.env".to_owned()));
    assert_eq!(rig.in_project(&rig.lay_out(true).terms.withheld), [""; 0]);
}

#[test]
fn git_is_written_only_on_request_and_never_where_it_names_programs() {
    let home = Home::new().unwrap();
    home.git(&["init", "-q", "docs/nested"]).unwrap();
    fs::create_dir_all(home.project().join(".git/hooks")).unwrap();
    let rig = Rig::new(home, &[]);
    assert_eq!(rig.in_project(&rig.lay_out(false).terms.protected), [".git", "docs/nested/.git"]);
    let protected = rig.in_project(&rig.lay_out(true).terms.protected);
    let has = |path: &str| protected.iter().any(|it| it == path);
    assert!(!has(".git") && has(".git/config") && has(".git/hooks") && has("docs/nested/.git"), "{protected:?}");
}

#[test]
fn only_hard_links_that_lead_outside_are_protected() {
    let rig = Rig::new(Home::new().unwrap(), &[]);
    for (from, to) in [
        ("../store/a", "node_modules/shared/index.js"),
        ("../store/b", "docs/shared.md"),
        ("node_modules/one/tool", "node_modules/two/tool"),
        ("src/a.txt", "docs/a.txt"),
        ("../store/c", "build/shared"),
        ("build/deps/own", "build/own"),
    ] {
        let (from, to) = (rig.home.write(from, "x").unwrap(), rig.home.write(to, "").unwrap());
        fs::remove_file(&to).and_then(|()| fs::hard_link(from, to)).unwrap();
    }
    assert_eq!(
        rig.in_project(&rig.lay_out(false).terms.protected),
        [".git", "build/shared", "docs/shared.md", "node_modules/shared"]
    );
}

#[test]
fn variables_are_unset_by_name_and_by_value() {
    let unset = [
        ("GITHUB_TOKEN", "x"),
        ("OPENAI_API_KEY", "x"),
        ("PGPASSWORD", "x"),
        ("MYSQL_PWD", "hunter22"),
        ("SERVICE", "postgres://app:s3cr3tpw@db.invalid/app"),
        ("INNOCENT", "ghp_a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"),
        ("SSH_AUTH_SOCK", "/run/agent"),
        ("https_proxy", "http://proxy.invalid"),
    ];
    let kept = [
        ("LANG", "C.UTF-8"),
        ("TOKENIZERS_PARALLELISM", "false"),
        ("RUSTFLAGS", "-C target-cpu=native"),
        ("GIT_CONFIG_COUNT", "1"),
        ("GIT_CONFIG_KEY_0", "user.name"),
        ("GIT_CONFIG_VALUE_0", "Test"),
        ("TMPDIR", "/var/tmp"),
    ];
    let terms = Rig::new(Home::new().unwrap(), &[&unset[..], &kept].concat()).lay_out(false).terms;
    let mut expected = unset.map(|(name, _)| name);
    expected.sort_unstable();
    assert_eq!(terms.unset, expected);
    assert_eq!((&*terms.set["TMPDIR"], &*terms.set["PGPASSWORD"]), ("/tmp", "interlock-placeholder-for-PGPASSWORD"));
}

#[test]
fn commands_that_overlap_share_no_cache_and_later_ones_find_it_again() {
    let rig = Rig::new(Home::new().unwrap(), &[]);
    rig.home.write("../.cargo/registry/a", "").unwrap();
    let own = |layout: &Laid| layout.terms.caches[0].own.clone();
    let (first, second) = (rig.lay_out(false), rig.lay_out(false));
    let earlier = own(&first);
    assert_ne!(earlier, own(&second));
    drop(first);
    assert_eq!(own(&rig.lay_out(false)), earlier);
}

#[test]
fn caches_go_when_they_are_old_or_do_not_fit_unless_in_use() {
    let state = tempfile::tempdir().unwrap();
    let fill = |project: &str| {
        let lease = Lease::take(state.path(), Path::new(project)).unwrap();
        (lease.file(Path::new("a"), "0123456789").unwrap(), lease)
    };
    let [old, earlier, later] = ["old", "earlier", "later"].map(|project| fill(project).0);
    let (busy, _lease) = fill("busy");
    let day = std::time::Duration::from_secs(24 * 60 * 60);
    for (file, days) in [(&old, 15), (&earlier, 1), (&busy, 15)] {
        let lock = fs::File::open(file.parent().unwrap().with_extension("lock")).unwrap();
        lock.set_modified(SystemTime::now() - day * days).unwrap();
    }
    let left_with = |room| {
        lease::sweep(old.ancestors().nth(2).unwrap(), room);
        [&old, &earlier, &later, &busy].map(|file| file.exists())
    };
    assert_eq!(left_with(100), [false, true, true, true]);
    assert_eq!(left_with(15), [false, false, true, true]);
}

#[test]
fn placeholders_go_with_the_last_command_and_a_planted_link_is_not_followed() {
    let rig = Rig::new(Home::new().unwrap(), &[]);
    let Ok(way) = rig.home.path().strip_prefix(TEMP) else { return interlock_xtask::skipped("TMPDIR is not /tmp") };
    let place = rig.temp.path().join(way);
    std::os::unix::fs::symlink(rig.home.project(), place.parent().unwrap()).unwrap();
    let (first, second) = (rig.lay_out(false), rig.lay_out(false));
    assert!(!place.parent().unwrap().is_symlink());
    fs::create_dir_all(&place).unwrap();
    drop(first);
    assert!(place.exists());
    drop(second);
    assert_eq!(rig.temp.path().read_dir().unwrap().count(), 0);
}

#[test]
fn a_proof_writes_no_temp_folder_that_holds_home() {
    let (home, apart) = (Home::new().unwrap(), tempfile::tempdir().unwrap());
    home.write(".gitattributes", "*.bin filter=lfs\n").unwrap();
    let (above, large) = (home.path().parent().unwrap().to_str().unwrap().to_owned(), home.project().join(".git/lfs"));
    let rig = Rig::new(home, &[("TMPDIR", &above), ("PATH", "")]);
    let set = vec![("TMPDIR".to_owned(), "/own".to_owned())];
    assert_eq!(for_proof(&rig.context, &|| Ok("/own".into())), (vec!["/own".into(), large], set));
    let rig = Rig::new(Home::new().unwrap(), &[("TMPDIR", apart.path().to_str().unwrap()), ("PATH", "")]);
    assert_eq!(for_proof(&rig.context, &|| Ok("/own".into())), (vec![apart.path().to_owned()], Vec::new()));
}
