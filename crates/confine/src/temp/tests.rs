//! A confined command is played by writing to the session's folder.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use interlock_types::{Effect, Needs, ToolCall, Workspace};
use interlock_xtask::rig::Home;
use serde_json::json;

use super::Temp;
use super::places::{OTHERS, Places};
use crate::Context;

/// `TMPDIR` is a throwaway folder, so that nothing here can touch another program's files.
struct Rig {
    home: Home,
    root: tempfile::TempDir,
    context: Arc<Context>,
    temp: Temp,
}

fn put(path: &Path, text: &str) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn text(path: PathBuf) -> Option<String> {
    fs::read_to_string(path).ok()
}

impl Rig {
    fn new() -> Self {
        let (home, root) = (Home::new().unwrap(), tempfile::tempdir_in("/tmp").unwrap());
        let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
        workspace.variables.insert("TMPDIR".into(), root.path().display().to_string());
        workspace.variables.insert("PATH".into(), format!("/usr/bin:/bin:{}/tools/bin", root.path().display()));
        Self { context: Context::for_test(workspace, Default::default()), temp: Temp::new(Some("session")), home, root }
    }

    fn outside(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    fn inside(&self, name: &str) -> PathBuf {
        self.temp.folder(&self.context).unwrap().join(name)
    }

    /// `@` is the temp folder.
    fn bash(&self, command: &str) -> ToolCall {
        ToolCall::bash("1", &command.replace('@', self.root.path().to_str().unwrap()))
    }

    fn tool(&self, effect: fn(String) -> Effect, name: &str) -> ToolCall {
        ToolCall::new("1", "tool", json!({}), vec![effect(self.outside(name).display().to_string())])
    }

    fn unconfined(&self, call: &ToolCall, run: impl FnOnce()) {
        self.temp.before_unconfined(&self.context, call);
        run();
        self.temp.after_unconfined(&self.context, call);
    }

    fn write(&self, name: &str, content: &str) {
        self.unconfined(&self.tool(Effect::Write, name), || put(&self.outside(name), content));
    }

    fn read(&self, name: &str) -> Option<String> {
        self.unconfined(&self.tool(Effect::Read, name), || {});
        text(self.outside(name))
    }

    fn read_confined(&self, name: &str) -> Option<String> {
        self.temp.before_confined(&self.context, &self.bash("make"));
        text(self.inside(name))
    }

    fn is_free(&self, effect: fn(String) -> Effect, name: &str) -> bool {
        let call = self.tool(effect, name);
        self.context.classifier.classify(&call).needs == Needs::TempFiles && self.temp.owns(&self.context, &call)
    }
}

#[test]
fn what_a_call_names_comes_out_and_nothing_else() {
    for (command, name) in [
        ("gh pr create --body-file=@/d/out.txt", "d/out.txt"),
        ("cat @/d/o*.txt|wc", "d/out.txt"),
        ("cat @/d/{out,err}.txt", "d/out.txt"),
        ("for i in 1; do cat @/d/out$i.txt; done", "d/out1.txt"),
        ("cat \"$TMPDIR\"/out.txt", "out.txt"),
        ("cat '@/my notes.txt'", "my notes.txt"),
        ("cat @/my\\ notes.txt", "my notes.txt"),
        ("cat @/\"my notes.txt\"", "my notes.txt"),
        ("tar cf x.tar @/e", "e/f/out.txt"),
        ("python3 -c \"print(open('@/out.txt').read())\"", "out.txt"),
        ("curl file://@/é.txt", "é.txt"),
    ] {
        let rig = Rig::new();
        [name, "d/other", "other"].iter().for_each(|name| put(&rig.inside(name), "made"));
        rig.unconfined(&rig.bash(command), || {});
        assert_eq!(text(rig.outside(name)).as_deref(), Some("made"), "{command}");
        assert!(!rig.outside("other").exists() && !rig.outside("d/other").exists(), "{command}");
    }
    let rig = Rig::new();
    ["a b", "c"].iter().for_each(|name| put(&rig.inside(name), "made"));
    rig.unconfined(&ToolCall::new("1", "upload", json!({ "files": [rig.outside("a b")] }), vec![]), || {});
    rig.unconfined(&rig.bash("cat build@/c"), || {});
    assert!(rig.outside("a b").exists() && !rig.outside("c").exists());
    rig.unconfined(&rig.bash("cd @ && cat c"), || {});
    assert!(rig.outside("c").exists());
}

#[test]
fn the_usual_temp_folder_works_with_a_project_in_it() {
    let rig = Rig::new();
    let name = format!("{}.txt", rig.root.path().file_name().unwrap().to_str().unwrap().replace('.', "out"));
    let path = tempfile::TempPath::try_from_path(Path::new("/tmp").join(&name)).unwrap();
    put(&rig.inside(&name), "made");
    rig.unconfined(&rig.bash(&format!("cat /tmp/{name}")), || {});
    assert_eq!(text(path.to_path_buf()).as_deref(), Some("made"));
    assert!(
        rig.temp
            .missing_inside(&rig.context, &rig.bash(&format!("cd {} && make", rig.home.project().display())))
            .is_empty()
    );
    assert!(!rig.is_free(Effect::Write, rig.home.path().join("new").to_str().unwrap()));
}

#[test]
fn links_large_files_and_other_programs_places_stay_inside() {
    let rig = Rig::new();
    put(&rig.home.path().join("decoy/file"), "decoy");
    symlink(rig.home.path().join("decoy/file"), rig.inside("link")).unwrap();
    symlink(rig.home.path().join("decoy"), rig.inside("linked")).unwrap();
    rustix::fs::mkfifoat(rustix::fs::CWD, rig.inside("fifo"), rustix::fs::Mode::RWXU).unwrap();
    fs::File::create(rig.inside("large")).unwrap().set_len(1 << 30).unwrap();
    for name in ["jiti/a.mjs", "tools/bin/git", "theirs", "shared/new", "trap/file", "plain"] {
        put(&rig.inside(name), "made");
    }
    fs::set_permissions(rig.inside("plain"), fs::Permissions::from_mode(0o4700)).unwrap();
    ["theirs", "shared/old"].iter().for_each(|name| put(&rig.outside(name), "theirs"));
    symlink(rig.home.path().join("decoy"), rig.outside("trap")).unwrap();

    rig.unconfined(&rig.bash("ls @ @/linked/file @/jiti/a.mjs @/shared/new @/trap/file"), || {});
    for name in ["link", "linked", "fifo", "large", "jiti", "tools", "shared/new"] {
        assert!(rig.outside(name).symlink_metadata().is_err(), "{name}");
    }
    assert_eq!(rig.outside("plain").metadata().unwrap().permissions().mode() & 0o7777, 0o700);
    assert_eq!(text(rig.outside("theirs")).as_deref(), Some("theirs"));
    assert_eq!(text(rig.home.path().join("decoy/file")).as_deref(), Some("decoy"));
    assert!(!rig.is_free(Effect::Read, "link"));
    assert!(rig.context.classifier.is_private(&rig.inside("plain")));
    let places = Places::new(&rig.context);
    OTHERS.iter().for_each(|(_, example)| assert!(places.is_reserved(&rig.outside(example)), "{example}"));
    for (name, is_reserved) in [("jest_output.txt", false), ("Cargo.lock", false), ("AGENTS.md", true), (".a.md", true)]
    {
        assert_eq!(places.is_reserved(&rig.outside(name)), is_reserved, "{name}");
    }
}

#[test]
fn changes_and_removals_carry_over_both_ways() {
    for name in ["a.py", "d/e/a.py"] {
        let (rig, top) = (Rig::new(), name.split('/').next().unwrap());
        let remove = |path: PathBuf| fs::remove_file(&path).or_else(|_| fs::remove_dir_all(&path)).unwrap();
        rig.write(name, "one");
        assert_eq!(rig.read_confined(name).as_deref(), Some("one"));
        put(&rig.inside(name), "second");
        assert_eq!(rig.read_confined(name).as_deref(), Some("second"));
        assert_eq!(rig.read(name).as_deref(), Some("second"));
        rig.unconfined(&rig.bash(&format!("sed -i s/a/b/ @/{name}")), || {
            put(&rig.outside("next"), "the third");
            fs::rename(rig.outside("next"), rig.outside(name)).unwrap();
        });
        assert_eq!(rig.read_confined(name).as_deref(), Some("the third"));
        remove(rig.inside(top));
        assert_eq!((rig.read_confined(name), rig.read(name)), (None, None));
        put(&rig.inside(name), "again");
        rig.unconfined(&rig.bash(&format!("rm -r @/{top}")), || remove(rig.outside(top)));
        assert_eq!((rig.read(name), rig.read_confined(name)), (None, None));
    }
}

#[test]
fn the_later_of_two_changes_wins() {
    let rig = Rig::new();
    rig.write("a", "first");
    for is_inside_later in [true, false] {
        assert!(rig.read_confined("a").is_some());
        let (earlier, later) = (rig.inside("a"), rig.outside("a"));
        let (earlier, later) = if is_inside_later { (later, earlier) } else { (earlier, later) };
        put(&earlier, "earlier");
        // File times move in ticks.
        std::thread::sleep(Duration::from_millis(20));
        put(&later, "later");
        assert_eq!((rig.read_confined("a").as_deref(), rig.read("a").as_deref()), (Some("later"), Some("later")));
    }
}

#[test]
fn only_the_sessions_files_and_new_ones_need_no_model() {
    let rig = Rig::new();
    ["theirs", "shared/old"].iter().for_each(|name| put(&rig.outside(name), "theirs"));
    let fresh = Temp::new(None);
    for (command, expected) in [
        ("make > @/new", true),
        ("cd @ && python3 new.py", true),
        ("python3 @/theirs", false),
        ("python3 @/the*", false),
        ("cd @ && python3 theirs", false),
    ] {
        assert_eq!(fresh.missing_inside(&rig.context, &rig.bash(command)).is_empty(), expected, "{command}");
    }
    assert!(!rig.context.state_folder.join(super::FOLDER).exists());

    ["mine", "d/mine", "shared/mine", "theirs"].iter().for_each(|name| rig.write(name, "mine"));
    rig.unconfined(&rig.bash("cp ~/.ssh/id_rsa @/copy"), || put(&rig.outside("copy"), "decoy"));
    symlink(rig.outside("theirs"), rig.outside("d/link")).unwrap();
    fs::hard_link(rig.outside("theirs"), rig.outside("d/hard")).unwrap();
    put(&rig.outside("pi-bash-1.log"), "output");
    rig.temp.adopt(&rig.context, &rig.outside("pi-bash-1.log"));
    for name in ["mine", "d/new", "shared/mine", "new", "new/new", "pi-bash-1.log"] {
        assert!(rig.is_free(Effect::Read, name) && rig.is_free(Effect::Write, name), "{name}");
    }
    for name in
        ["", "theirs", "shared/new", "copy", "d/link", "d/hard", "d/.env", "d/../theirs", "jiti/a", "tools/bin/a"]
    {
        assert!(!rig.is_free(Effect::Read, name) && !rig.is_free(Effect::Write, name), "{name}");
    }
    assert!(!rig.is_free(Effect::Write, "d/.pi/interlock.json"));
    assert_eq!(rig.read_confined("shared/mine").as_deref(), Some("mine"));
    ["theirs", "shared/old", "copy", "d/hard"].iter().for_each(|name| assert_eq!(rig.read_confined(name), None));

    put(&rig.outside("next"), "another program's");
    fs::rename(rig.outside("next"), rig.outside("mine")).unwrap();
    assert!(!rig.is_free(Effect::Read, "mine"));
}

#[test]
fn a_private_file_that_was_moved_there_is_not_the_sessions() {
    let rig = Rig::new();
    let file = rig.home.write("config.json", r#"{"password": "k8Zq2LmX9vTr4Wb7"}"#).unwrap();
    let call = rig.bash("cp config.json @/kept && rm config.json");
    assert!(rig.context.classifier.classify(&call).private.is_some());
    rig.unconfined(&call, || fs::copy(&file, rig.outside("kept")).and_then(|_| fs::remove_file(&file)).unwrap());
    assert_eq!((rig.is_free(Effect::Read, "kept"), rig.read_confined("kept")), (false, None));
}

#[test]
fn files_outlast_a_restart_and_dead_sessions_are_swept() {
    let mut rig = Rig::new();
    rig.write("a", "outside");
    assert!(rig.read_confined("a").is_some());
    put(&rig.inside("b"), "inside");
    let restarted = Temp::new(Some("session"));
    restarted.before_unconfined(&rig.context, &rig.bash("cat @/b"));
    assert!(rig.outside("b").exists() && restarted.owns(&rig.context, &rig.tool(Effect::Read, "a")));
    assert!(!Temp::new(Some("other")).owns(&rig.context, &rig.tool(Effect::Read, "a")));
    drop(restarted);

    let folder = rig.inside("");
    assert!(folder.join("b").exists());
    rig.temp = Temp::new(Some("session"));
    assert!(!folder.exists());
    assert_eq!((rig.read("a").as_deref(), rig.read_confined("a").as_deref()), (Some("outside"), Some("outside")));

    let (alive, sessions) = (folder.parent().unwrap(), folder.ancestors().nth(2).unwrap());
    ["old/lock", "old/files/x", "recent/lock"].iter().for_each(|name| put(&sessions.join(name), ""));
    for lock in [sessions.join("old/lock"), alive.join("lock")] {
        fs::File::open(lock).unwrap().set_modified(SystemTime::now() - Duration::from_secs(30 * 86_400)).unwrap();
    }
    super::store::sweep(sessions);
    assert!(folder.exists() && sessions.join("recent").exists() && !sessions.join("old").exists());
}
