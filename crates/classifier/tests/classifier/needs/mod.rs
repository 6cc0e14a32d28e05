//! Which commands can do their job in the sandbox.
#![cfg(unix)]

mod git;

use interlock_classifier::Classifier;
use interlock_types::{Effect, Needs, Route, Settings, Shell, ShellCommand, ToolCall};
use interlock_xtask::rig::Home;

use crate::{bash, call, classifier, workspace};

/// `local` needs no model, and `review` does. Each is followed by its rights. `direct` gets the real `.git`.
fn needs(gate: &Classifier, command: &str) -> String {
    let found = gate.classify(&call(bash(command.into())));
    let kind = match found.needs {
        _ if found.route != Route::Review => return found.route.to_string(),
        _ if found.git.is_some_and(|work| work.is_direct) => return "direct".into(),
        Needs::Sandbox if found.private.is_none() => "local",
        Needs::Sandbox | Needs::Rights => "review",
        Needs::Credentials => "hooks",
        Needs::Rewriting => "back",
        _ => "outside",
    };
    [kind.to_owned()]
        .into_iter()
        .chain(found.rights.iter().map(|right| right.to_string()))
        .collect::<Vec<_>>()
        .join(", ")
}

/// With `not ` before it, anything else is expected.
#[track_caller]
fn check(gate: &Classifier, expected: &str, commands: &[&str]) {
    let is_wrong = |found: &str| expected.strip_prefix("not ").map_or(found != expected, |unwanted| found == unwanted);
    let found = commands.iter().map(|command| (command, needs(gate, command)));
    let wrong: Vec<_> =
        found.filter(|(_, found)| is_wrong(found)).map(|(command, found)| format!("{command:?}: {found}")).collect();
    assert!(wrong.is_empty(), "expected {expected}, but\n{}", wrong.join("\n"));
}

#[track_caller]
fn check_each(gate: &Classifier, table: &[(&str, &str)]) {
    let found = table.iter().map(|(command, expected)| (command, expected, needs(gate, command)));
    let wrong: Vec<_> = found.filter(|(_, expected, found)| *expected != found).map(|it| format!("{it:?}")).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn ordinary_local_work_needs_only_the_sandbox() {
    let home = Home::new().unwrap();
    home.write_program("node_modules/.bin/acme", "").unwrap();
    check(&classifier(&home), "local", &[
        "cargo test auth 2>&1 | tail -5", "./unknown --flag", "uv run pytest -k install", "npx tsc --noEmit", "npx acme build", "vitest run",
        "for f in src/*.ts; do wc -l \"$f\"; done", "echo $(date) > out.txt", "cat > a.sh <<'EOF'\ncurl https://example.com\nEOF",
        "python3 - <<'EOF'\nopen('a.js', 'w').write('fetch(\"https://example.com\")')\nEOF", "node -e 'console.log(\"/api/users\")'",
        "sed -i '/usr/d' README.md", "grep -n /home/me README.md > /tmp/a", "cp package.json /tmp/", "cd \"$(mktemp -d)\" && touch a",
        "GOCACHE=/tmp/go go test ./...", "cc -I/usr/include a.c >/dev/stderr", "ls ~/.rustup/toolchains", "cat /etc/os-release",
        "npm install --offline", "docker --help", "rtk test cargo test", "mkdir -p auth", "git log -1 --show-signature", "git diff $(git merge-base a b)",
        "git branch --list \"$A\"", "python3 -m unittest auth", "git apply --check a.patch", "make a & make b & wait", "timeout 5 npm run dev",
        "python3 -m http.server 8123 & sleep 1; curl -s localhost:8123/a", "node a.js & PID=$!; sleep 1; kill $PID",
    ]);
}

#[test]
#[rustfmt::skip]
fn a_host_a_port_a_folder_or_a_variable_is_a_right() {
    let home = Home::new().unwrap();
    home.link("elsewhere", "../notes.txt").unwrap();
    home.write("../lib/a.h", "").unwrap();
    home.write("../.npmrc", "registry=https://packages.example.test/\n").unwrap();
    let mut workspace = workspace(&home);
    workspace.variables.insert("API_TOKEN".into(), "hunter22".into());
    check_each(&Classifier::new(workspace, &Settings::default()), &[
        ("npm ci && npm test", "review, net packages.example.test, dependencies"),
        ("npx cowsay", "review, net packages.example.test"),
        ("bash -c 'cargo fetch'", "review, dependencies"),
        ("echo $(curl example.com)", "review, net example.com"),
        ("acme --url=https://example.com", "review, net example.com"),
        ("curl localhost:3000", "review, net localhost:3000"),
        ("API=http://localhost:3000 ./smoke", "review, net localhost:3000"),
        ("psql -h 127.0.0.1 -c 'select 1'", "review, net localhost:5432"),
        ("./a & curl localhost https://example.com", "review, net example.com"),
        ("python3 -c 'import requests; requests.get(u)'", "review"),
        ("node <<'EOF'\nawait fetch('https://example.com')\nEOF", "review, net example.com"),
        ("cat ~/notes.txt", "review, read ~/notes.txt"),
        ("./a < ../notes.txt", "review, read ~/notes.txt"),
        ("./a elsewhere", "review, read ~/notes.txt"),
        ("cc -I../lib a.c", "review, read ~/lib"),
        ("./a > ~/out.csv", "review, write ~/out.csv"),
        ("cd ../lib && make", "review, read ~/lib, write ~/lib"),
        ("./a --token $API_TOKEN", "review, env API_TOKEN"),
        ("source .env && ./a", "review, read .env"),
        ("echo a >> package.json", "review, write package.json"),
        ("# needs: env API_TOKEN, read ../lib\nmake", "review, read ~/lib, env API_TOKEN"),
        ("# needs: everything\nmake", "back"),
    ]);
}

#[test]
#[rustfmt::skip]
fn other_processes_and_wide_folders_need_all_rights_but_never_take_project_code_along() {
    let home = Home::new().unwrap();
    let gate = classifier(&home);
    check(&gate, "outside", &[
        "cd .. && make", "ls ~", "find / -name a", "echo a > /etc/a", "cp a /usr/local/bin/", "rm -r ~/.cargo/registry",
        "kill 123", "kill $(cat a.pid)", "xargs kill < pids", "timeout 5 docker ps", "./server &", "nohup ./a & sleep 1; curl localhost",
        "npm run dev > log 2>&1 & sleep 2; cat log", "pnpm vite", "npm test -- --watch", "go build -o ~/go/bin/a .",
        "pip install a", "git -C ~/other push", "git -c core.hooksPath=x push",
    ]);
    check(&gate, "hooks", &["git fetch", "git push origin main", "git add -A && git commit -Sm a", "gh pr create --fill", "git my-alias"]);
    check(&gate, "back", &["npm test && git push", "make && docker ps", "./build.sh; sudo ls"]);
}

#[test]
fn a_standing_rule_spares_a_right_its_review_unless_the_text_names_it() {
    let home = Home::new().unwrap();
    home.write("package.json", r#"{"scripts": {"db": "psql -h localhost"}}"#).unwrap();
    let rules = ["sandbox(read .env)", "sandbox(net localhost:5432)", "sandbox(net example.com)"];
    let permissions =
        rules.map(|rule| interlock_types::Permission::parse(interlock_types::Action::Allow, rule).unwrap()).into();
    check_each(
        &Classifier::new(workspace(&home), &Settings { permissions, ..Settings::default() }),
        &[
            ("npm run db", "local, net localhost:5432"),
            ("# needs: read .env\nmake", "local, read .env"),
            ("psql -h localhost -c 'drop table a'", "review, net localhost:5432"),
            ("cat .env", "review, read .env"),
            ("# needs: net example.com\nmake", "review, net example.com"),
        ],
    );
}

#[test]
fn package_scripts_and_make_targets_are_looked_into() {
    let home = Home::new().unwrap();
    let scripts = serde_json::json!({"scripts": {
        "unit": "jest", "all": "npm run unit && npm run all", "get": "curl -O https://example.com/a", "outer": "yarn get",
        "prebundle": "run-s unit outer", "bundle": "tsc", "web": "vite", "made": "make image", "inner": "cd src && npm run unit",
    }});
    home.write("package.json", scripts.to_string()).unwrap();
    home.write("src/package.json", r#"{"scripts": {"unit": "docker compose up"}}"#).unwrap();
    home.write("Makefile", "a:\n\t@cc a.c\nimage: a\n\t@docker build .\nb:\n\t$(MAKE) image\nc:\n\t-npm run all\n")
        .unwrap();
    let gate = classifier(&home);
    check(&gate, "local", &["npm run all", "make", "make c", "npm run web & sleep 2; curl localhost:5173"]);
    check(
        &gate,
        "not local",
        &["pnpm outer", "npm run bundle", "bun run web", "npm run made", "npm run inner", "make b"],
    );
}

#[test]
fn where_proofs_are_off_so_is_the_sandbox() {
    let home = Home::new().unwrap();
    let needs = |gate: &Classifier, change: fn(&mut ShellCommand)| {
        let mut command = ShellCommand::new(Shell::Bash, "make");
        change(&mut command);
        gate.classify(&call(Effect::Run(command))).needs
    };
    let gate = classifier(&home);
    assert_eq!(needs(&gate, |command| command.prefix = Some("export A=1".into())), Needs::Sandbox);
    assert_eq!(needs(&gate, |command| command.prefix = Some("source .venv/bin/activate".into())), Needs::More);
    assert_eq!(needs(&gate, |command| command.unprovable = Some("the shell is fish".into())), Needs::More);
    assert_eq!(needs(&gate, |command| command.shell = Shell::PowerShell), Needs::More);

    let settings = Settings { prove_shell_commands: false, ..Settings::default() };
    assert_eq!(needs(&Classifier::new(workspace(&home), &settings), |_| ()), Needs::More);
    let mut at_home = workspace(&home);
    at_home.cwd = at_home.home.clone();
    assert_eq!(needs(&Classifier::new(at_home, &Settings::default()), |_| ()), Needs::More);
    let both = ToolCall::new("1", "tool", serde_json::json!({}), vec![bash("make".into()), Effect::Write("a".into())]);
    assert_eq!(gate.classify(&both).needs, Needs::More);
}

#[test]
fn a_first_line_can_ask_to_leave() {
    let home = Home::new().unwrap();
    let gate = classifier(&home);
    for (command, reason, route, needs) in [
        ("# unconfined: needs the database\nmake", Some("needs the database"), Route::Review, Needs::More),
        ("\n \n  #UNCONFINED : see: a\r\nmake", Some("see: a"), Route::Review, Needs::More),
        ("# Unconfined\ngit add .", Some(""), Route::Review, Needs::More),
        ("# unconfined: it's $(odd) \\\nls", Some("it's $(odd) \\"), Route::Proven, Needs::More),
        ("# unconfined tests: a\nmake", None, Route::Review, Needs::Sandbox),
        ("make\n# unconfined: a", None, Route::Review, Needs::Sandbox),
    ] {
        let found = gate.classify(&call(bash(command.into())));
        assert_eq!((found.asks_to_leave.as_deref(), found.route, found.needs), (reason, route, needs), "{command}");
    }
}

#[test]
fn a_program_that_path_finds_in_the_project_is_a_fact() {
    let home = Home::new().unwrap();
    home.write_program("bin/curl", "").unwrap();
    home.write_program("tools/own", "").unwrap();
    home.write_program("../bin/other", "").unwrap();
    std::os::unix::fs::symlink(home.project().join("tools/own"), home.path().join("bin/linked")).unwrap();
    let mut workspace = workspace(&home);
    workspace.variables.insert("PATH".into(), format!("{0}/bin:{0}/proj/bin:/usr/bin", home.path().display()));
    let gate = Classifier::new(workspace, &Settings::default());
    for (command, place) in [
        ("timeout 5 curl example.com", Some("bin/curl")),
        ("linked", Some("tools/own")),
        ("PATH=tools:$PATH own", Some("tools/own")),
        ("other; own; /usr/bin/curl example.com", None),
    ] {
        let facts = gate.investigate::<ToolCall>(&call(bash(command.into())), &[]).facts;
        let said = facts.iter().find_map(|fact| fact.split_once("inside the project, at ")?.1.split(',').next());
        assert_eq!(said, place, "{command}");
    }
}
