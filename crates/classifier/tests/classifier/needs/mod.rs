//! Which commands can do their job in the sandbox.
#![cfg(unix)]

mod git;

use interlock_classifier::Classifier;
use interlock_types::{Effect, Needs, Route, Settings, Shell, ShellCommand, ToolCall};
use interlock_xtask::rig::Home;

use crate::{bash, call, classifier, workspace};

#[track_caller]
fn check(gate: &Classifier, expected: Needs, commands: &[&str]) {
    let found = commands.iter().map(|command| (command, gate.classify(&call(bash((*command).into())))));
    let wrong = found.filter(|(_, findings)| (findings.route, findings.needs) != (Route::Review, expected));
    let wrong: Vec<_> =
        wrong.map(|(command, found)| format!("{command:?}: {} {:?}", found.route, found.needs)).collect();
    assert!(wrong.is_empty(), "expected {expected:?}, but\n{}", wrong.join("\n"));
}

#[test]
#[rustfmt::skip]
fn ordinary_local_work_needs_only_the_sandbox() {
    let home = Home::new().unwrap();
    home.write_program("node_modules/.bin/acme", "").unwrap();
    check(&classifier(&home), Needs::Sandbox, &[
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
fn the_network_other_folders_and_other_processes_need_more() {
    let home = Home::new().unwrap();
    home.link("elsewhere", "../notes.txt").unwrap();
    check(&classifier(&home), Needs::More, &[
        "npm ci && npm test", "env A=1 uv run python -m pip install a", "bash -c 'cargo fetch'", "echo $(curl example.com)", "npx cowsay",
        "bun x cowsay", "pnpm playwright install", "mise exec -- sh -c 'go get a'", "acme --url=https://example.com", "gh pr view 1 > a",
        "curl localhost:3000", "API=http://localhost:3000 ./smoke", "./a & curl localhost https://example.com", "echo a > /dev/tcp/example.com/80",
        "python3 -c 'import requests; requests.get(u)'", "node <<'EOF'\nawait fetch('https://example.com')\nEOF",
        "python3 -c 'import subprocess; subprocess.run([\"git\", \"push\"])'", "python3 -c 'print(open(\"/home/other/a\").read())'",
        "cat ~/notes.txt", "cat ~/.pi/agent/skills/a/SKILL.md; make", "cat \"$HOME/notes.txt\"", "./a < ../notes.txt", "./a elsewhere", "cd .. && make", "ls ~", "find / -name a", "./a --out=/mnt/a",
        "~/other/run.sh", "echo a > /etc/a", "cp a /usr/local/bin/", "rm -r ~/.cargo/registry", "for f in $(ls); do cp $f ~/b/$f; done",
        "kill 123", "kill $(cat a.pid)", "xargs kill < pids", "timeout 5 docker ps", "./server &", "nohup ./a & sleep 1; curl localhost",
        "npm run dev > log 2>&1 & sleep 2; cat log", "pnpm vite", "npm test -- --watch",
        "echo a >> package.json", "sed -i s/a/b/ .github/workflows/ci.yml", "cp /tmp/package.json .", "tee AGENTS.md", "rm Dockerfile",
        "python3 -c \"open('package.json', 'w').write('')\"", "node -e \"fs.writeFileSync('.mcp.json', '')\"",
        "go build -o ~/go/bin/a .", "unzip a.zip -d /usr/local", "cc -I../inc a.c", "python3 -c 'print(open(\"../notes.txt\").read())'",
        "git stash", "git checkout main", "git branch -d a", "git config a.b c", "git fetch", "git my-alias", "git apply a.patch",
        "git apply --check --no-check a.patch", "git clean -fd -enode_modules", "git clean -fdn --no-dry-run",
    ]);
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
    check(&gate, Needs::Sandbox, &["npm run all", "make", "make c", "npm run web & sleep 2; curl localhost:5173"]);
    check(
        &gate,
        Needs::More,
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
