//! Caches keep a command's changes apart.

use interlock_sandbox::Cache;

use crate::world::{World, eventually, everywhere};

/// Whether this machine can lay one folder over another.
fn add_cache(world: &mut World) -> bool {
    let (path, own) = (world.path("home/.cache"), world.path("own"));
    world.terms.caches = vec![Cache { path, own, must_be_writable: false, is_content_addressed: false }];
    world.has_overlays()
}

#[test]
fn changes_last_without_reaching_the_real_cache() {
    everywhere(|world| {
        world.outside("mkdir -p ~/.cache/sub; cd ~/.cache; echo real | tee changed removed sub/token");
        world.terms.closed = world.paths(&["home/.cache/sub/token"]);
        if !add_cache(world) {
            return world.refuses("echo own > ~/.cache/changed");
        }
        world.inside("cd ~/.cache; echo own >> changed; rm removed; touch sub/new");
        assert_eq!(
            world.inside("cd ~/.cache; cat changed; if cat sub/token; then exit 1; fi; echo * sub/*"),
            "real\nown\nchanged sub sub/new sub/token"
        );
        assert_eq!(world.outside("cd ~/.cache; cat changed; echo * sub/*"), "real\nchanged removed sub sub/token");
        world.outside("rm -r ../../own");
    });
}

#[test]
fn a_missing_cache_works_and_stays_missing() {
    everywhere(|world| {
        add_cache(world);
        world.inside("echo own > ~/.cache/new");
        assert_eq!(world.inside("cat ~/.cache/new"), "own");
        assert!(!world.path("home/.cache").exists());
    });
}

#[test]
fn a_second_user_of_one_own_folder_only_reads() {
    everywhere(|world| {
        add_cache(world);
        world.outside("mkdir ~/.cache; echo real > ~/.cache/file");
        let mut first = world.confined("touch started; sleep 60").spawn().unwrap();
        eventually(|| world.path("home/project/started").exists());
        assert_eq!(world.inside("cat ~/.cache/file"), "real");
        world.refuses("touch ~/.cache/new");
        first.kill().unwrap();
        first.wait().unwrap();
    });
}

#[test]
fn what_is_newer_in_the_real_cache_shows() {
    everywhere(|world| {
        world.outside("mkdir ~/.cache; cd ~/.cache; echo old | tee index gone kept");
        if !add_cache(world) {
            return;
        }
        world.inside("cd ~/.cache; echo own | tee index kept; rm gone; mkdir made; echo own > made/a");
        world.outside("sleep 0.02; cd ~/.cache; mkdir made; echo new | tee index gone made/b");
        assert_eq!(world.inside("cd ~/.cache; echo $(cat index gone kept made/*)"), "new new own own new");
    });
}

#[test]
fn a_cache_that_must_be_writable_is_so_with_no_overlay() {
    everywhere(|world| {
        world.outside("mkdir ~/.cache");
        add_cache(world);
        world.terms.caches[0].must_be_writable = true;
        world.inside("echo own > ~/.cache/new");
        assert_eq!((world.inside("cat ~/.cache/new"), world.outside("ls ~/.cache")), ("own".into(), String::new()));
    });
}
