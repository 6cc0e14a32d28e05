use super::*;

#[test]
fn the_store_is_its_owners_and_a_newer_one_is_refused() {
    let project = Project::new();
    project.record();
    assert_eq!(project.store.folder.metadata().unwrap().permissions().mode() & 0o777, 0o700);
    assert_eq!(project.store.roots(), std::slice::from_ref(&project.root));
    project.sh("echo 3 >../store/version");
    let error = project.store.record(&project.root, &Extent::Whole).unwrap_err().to_string();
    assert!(error.contains("format \"3\"") && error.contains("upgrade"), "{error}");
}

#[test]
fn thirty_recorders_and_collectors_share_the_store() {
    let project = Project::with_git();
    let work = |number: usize| {
        fs::write(project.root.join(number.to_string()), number.to_string()).unwrap();
        let record = project.record();
        if number.is_multiple_of(5) {
            project.store.collect_garbage(&project.root, &[]).unwrap();
        }
        record
    };
    let records: Vec<_> = std::thread::scope(|scope| {
        let threads: Vec<_> = (0..30).map(|number| scope.spawn(move || work(number))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    });
    for (number, record) in records.iter().enumerate() {
        assert_eq!(project.recorded(record)[Path::new(&number.to_string())].2, number.to_string().as_bytes());
    }
}

#[test]
fn a_damaged_cache_costs_only_time_and_leftovers_are_removed() {
    let project = Project::with_git();
    settle();
    let record = project.record();
    let place = project.store.place_of(&project.root);
    let mut table = fs::read(place.join("seen")).unwrap();
    table.iter_mut().skip(20).step_by(36).for_each(|byte| *byte ^= 1);
    fs::write(place.join("seen"), table).unwrap();
    assert_eq!(project.record(), record);

    let leftover = place.join("objects/.tmpabc");
    fs::File::create(&leftover).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    project.collect(&[]);
    assert!(!leftover.exists());
}

const CHILD: &str = "INTERLOCK_TEST_RECORDING_HOME";

/// This test's own program, recording in `project` after `prefix` has set its limits.
fn recorder(project: &Project, prefix: &str) -> Command {
    let mut command = Command::new("sh");
    command
        .args(["-c", &format!("{prefix} exec \"$0\" a_kill_or_a_failed_write")])
        .arg(std::env::current_exe().unwrap());
    command.env(CHILD, project.home.path()).stdout(std::process::Stdio::null());
    command
}

#[test]
fn a_kill_or_a_failed_write_leaves_the_store_usable() {
    if let Some(home) = std::env::var_os(CHILD).map(PathBuf::from) {
        let (store, root) = (Store::new(home.join("store"), home.clone(), BTreeMap::new()), home.join("project"));
        fs::write(home.join("started"), "").unwrap();
        let record = store.record(&root, &Extent::Whole);
        std::process::exit(if record.and_then(|it| store.collect_garbage(&root, &[it])).is_ok() { 0 } else { 7 });
    }
    let (project, mut random) = (Project::with_git(), fastrand::Rng::with_seed(1));
    for round in 0..8 {
        for number in 0..20 {
            let bytes: Vec<_> = (0..3000).map(|_| random.u8(..)).collect();
            fs::write(project.root.join(number.to_string()), bytes).unwrap();
        }
        settle();
        if round == 0 {
            assert_eq!(recorder(&project, "trap '' XFSZ; ulimit -f 1;").status().unwrap().code(), Some(7));
        } else {
            let mut child = recorder(&project, "").spawn().unwrap();
            while fs::remove_file(project.home.path().join("started")).is_err() && child.try_wait().unwrap().is_none() {
                std::thread::sleep(Duration::from_millis(1));
            }
            std::thread::sleep(Duration::from_millis(random.u64(..60)));
            child.kill().unwrap();
            child.wait().unwrap();
        }
        assert_eq!(project.recorded(&project.record()), project.files(), "round {round}");
    }
}
