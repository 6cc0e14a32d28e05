//! What must hold for any input. Each `check` panics if it does not. No command is ever run.

pub mod network;
pub mod protocol;
pub mod reply;
pub mod shell;

use std::sync::LazyLock;

use interlock_xtask::rig::Home;

static HOME: LazyLock<Home> = LazyLock::new(|| Home::new().unwrap());

/// `seeds/` holds the starting inputs, and every input that ever failed.
#[test]
fn every_seed_passes() {
    for (target, check) in [
        ("shell", shell::check as fn(&[u8])),
        ("reply", reply::check),
        ("network", network::check),
        ("protocol", protocol::check),
    ] {
        let seeds: Vec<_> = interlock_xtask::root().join("fuzz/seeds").join(target).read_dir().unwrap().collect();
        assert!(!seeds.is_empty());
        seeds.into_iter().for_each(|seed| check(&std::fs::read(seed.unwrap().path()).unwrap()));
    }
    std::fs::remove_dir_all(HOME.path().parent().unwrap()).unwrap();
}
