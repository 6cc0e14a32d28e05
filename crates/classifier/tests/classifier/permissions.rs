//! What standing rules match.

use std::path::Path;

use interlock_classifier::{Classifier, trust_overreach};
use interlock_types::Action::{self, Allow, Ask, Deny};
use interlock_types::{Effect, Needs, Permission, Route, Search, Settings, ToolCall};
use interlock_xtask::rig::Home;
use serde_json::json;

use crate::{bash, call, workspace};

fn home() -> Home {
    let home = Home::new().unwrap();
    let scripts = r#"{"scripts": {"release": "npm run build && npm publish", "build": "tsc"}}"#;
    for (name, text) in [
        ("package.json", scripts),
        ("db/migrations/1.sql", "a"),
        ("notes/plan.md", "a"),
        ("src/a.rs", "a"),
        ("node_modules/a/migrations/1.txt", "a"),
    ] {
        home.write(name, text).unwrap();
    }
    for arguments in [&["add", "."][..], &["commit", "-qm", "First"]] {
        home.git(arguments).unwrap();
    }
    home
}

fn with(home: &Home, rules: &[(Action, &str)]) -> Classifier {
    let settings = Settings {
        permissions: rules.iter().map(|(action, text)| Permission::parse(*action, text).unwrap()).collect(),
        ..Settings::default()
    };
    Classifier::new(workspace(home), &settings)
}

fn outcome(gate: &Classifier, call: &ToolCall) -> &'static str {
    let findings = gate.classify(call);
    match findings.permission {
        Some(_) if findings.only_reaches => "reaches",
        None if findings.must_ask.is_some() => "disguised",
        Some(rule) => rule.action.as_str(),
        None if findings.unchecked && findings.route == Route::Review && findings.needs != Needs::Sandbox => {
            "unchecked"
        }
        None => "none",
    }
}

#[track_caller]
fn check(gate: &Classifier, effect: fn(String) -> Effect, expected: &str, inputs: &[&str]) {
    let outcomes = inputs.iter().map(|input| (input, outcome(gate, &call(effect((*input).to_owned())))));
    let wrong: Vec<_> = outcomes.filter(|(_, found)| *found != expected).collect();
    assert!(wrong.is_empty(), "expected {expected}, but {wrong:?}");
}

#[test]
#[rustfmt::skip]
fn a_rule_that_can_never_match_says_why() {
    for (text, why) in [
        (" ", "empty"), ("bash(", "must end"), ("bash)", "no ("), ("bash()", "nothing"), ("bash(a && b)", "one command"), ("bash(a || b)", "one command"),
        ("Bash(timeout:60)", "name:value"), ("Bash(command:git push)", "name:value"), ("Bash(rm:-rf *)", "name:value"), ("Read(file_path:a)", "name:value"),
        ("bash(^git push)", "regular expression"), ("bash(a |)", "missing"),
        ("bash(a 'b)", "quote"), ("edit(a[)", "glob"), ("Task(x)", "take a pattern"), ("git push", "bash(...)"), ("WebFetch(x.org)", "domain:"),
        ("bash(a))", "bracket"), ("(a)", "no tool"), ("read(!a)", "exception"), ("src/**", "edit(...)"),
    ] {
        let error = Permission::parse(Deny, text).unwrap_err();
        assert!(error.contains(why), "{text}: {error}");
    }
}

#[test]
#[rustfmt::skip]
fn a_stop_matches_what_would_run() {
    let home = home();
    let gate = with(&home, &[(Allow, "Bash"), (Ask, "Bash(git push:*)"), (Deny, "bash(npm publish *)"), (Deny, "Bash(git push --force *)"), (Deny, "bash(rm -rf *)")]);
    check(&gate, bash, "ask", &[
        "git push", "git -C src push", "git -c a=b --no-pager push origin", "/usr/bin/git push", "ls && git 'pu'sh | cat", "echo $(git push)", "A=1 git push",
        "sudo -u x env B=2 timeout 5 git push", "sh -c 'git push'", "eval git push", "echo main | xargs git push", "for a in 1; do git push; done",
        "x=push; git $x", "f() { git push; }; f", "if true; then git push; fi", "bash <<E\ngit push\nE", "# unconfined: x\ngit push", "\\git push",
    ]);
    check(&gate, bash, "deny", &[
        "npm publish", "npm --prefix src publish", "npm run release", "git push; npm publish", "git push origin main --force", "git push -uf origin",
        "git push origin +main", "rm -fr src", "rm src -r -f", "npx npm@10 publish", "corepack npm publish", "while read a; do npm publish; done < x", "cat <(npm publish)",
    ]);
    let gate = with(&home, &[(Deny, "bash(git push *)"), (Deny, "Bash(npm run build)"), (Deny, "bash(HUSKY=0 git *)"), (Deny, "Bash(curl * example.org*)")]);
    check(&gate, bash, "deny", &["npm run build", "npm --silent run build", "HUSKY=0 git commit", "git submodule foreach 'git push'", "git rebase -x 'git push' main", "curl -s example.org/a -v"]);
    check(&gate, bash, "none", &[
        "echo git push", "git log push", "git stash push", "git --no-pager log push", "git commit -m 'git push'", "git pushy", "git -C push status",
        "npm run build:dev", "man git push", "git commit -m \"$(cat x)\"", "$(pwd)/bin/tool", "grep 'git push' src/a.rs",
    ]);
    let deep = format!("{}git push", "eval ".repeat(200));
    check(&gate, bash, "unchecked", &["git $(cat x)", "$(cat x) push", "eval \"$(cat x)\"", "cat x | xargs git", "git -c alias.p=push p", &deep, "git $UNSET", "$UNSET push", "read a; git $a"]);
    check(&gate, bash, "disguised", &["chronic git push", "direnv exec . git push", "hyperfine -r 1 'git push origin'"]);
}

#[test]
#[rustfmt::skip]
fn a_stop_matches_other_spellings_of_its_command() {
    let home = home();
    for (rule, same, different) in [
        ("./deploy.sh *", &["bash deploy.sh", "sh -eu ./deploy.sh prod", "source deploy.sh", ". ./deploy.sh"][..], &["bash -n deploy.sh", "shellcheck deploy.sh", "bash $(cat x).sh"][..]),
        ("bash deploy.sh *", &["./deploy.sh", "sh deploy.sh"], &["bash other.sh"]),
        ("python manage.py migrate *", &["python3 manage.py migrate", "./manage.py migrate", "uv run manage.py migrate"], &["python3 manage.py test"]),
        ("pip install *", &["pip3 install a", "pip3.12 install a", "uv pip install a"], &["pip3 show install", "pipx install a"]),
        ("make deploy", &["make ENV=prod deploy", "make build deploy", "make deploy -j4", "gmake deploy"], &["make deploy-docs"]),
        ("mvn deploy *", &["./mvnw clean deploy"], &["mvn clean"]),
        ("npm run db:*", &["npm run db", "npm --silent run db:reset -- a"], &["npm run dbx"]),
        ("rake db:*", &["rake test db:drop"], &["rake test"]),
        ("npm test *", &["npm run test", "npm t"], &["npm run test:unit"]),
        ("pnpm run deploy *", &["pnpm deploy", "pnpm --filter a deploy"], &["pnpm install"]),
        ("pnpm run *", &["pnpm run a"], &["pnpm install"]),
        ("yarn deploy *", &["yarn run deploy"], &["yarn run build"]),
        ("docker compose down *", &["docker-compose down"], &["docker-compose up"]),
        ("npx prisma migrate *", &["npx -y prisma@latest migrate dev", "pnpm prisma migrate", "pnpm dlx prisma@5 migrate", "prisma migrate"], &["npx prisma generate"]),
        ("npx *", &["npx a"], &["a"]),
        ("twine upload *", &["uvx twine upload a", "pipx run twine upload a"], &["uvx twine check a"]),
        ("git commit --no-verify *", &["git commit -nm a"], &["git commit -m a", "git push -n"]),
        ("git push --delete *", &["git push origin :a"], &["git push origin a:b"]),
        ("git branch -D *", &["git branch --delete --force a", "git branch -df a"], &["git branch -d a"]),
        ("git push origin main", &["git push origin main --force", "git push origin HEAD:main", "git push origin +main"], &["git push origin main:a"]),
        ("git push -f origin main", &["git push origin +main"], &["git push origin main"]),
        ("git push *", &["ssh host 'git push'", "docker exec a sh -c 'git push'"], &["ssh host 'git pull'"]),
        ("git push --force*", &["git push origin main -f", "git push --force-with-lease", "git push origin +main"], &["git push origin main"]),
        ("rm -rf*", &["rm -fr x", "rm x -r -f", "rm --recur --force x"], &["rm -r x"]),
        ("*rm -rf*", &["rm -fr x", "echo 'rm -rf x' > a.sh"], &["rm x"]),
        ("git push *--force*", &["git push -f"], &["git push"]),
        ("*DROP TABLE*", &["psql -c 'DROP TABLE x'", "psql -c 'drop  table x'", "psql <<E\nDROP TABLE x;\nE", "echo 'DROP TABLE x' | psql"], &["psql -c 'DROP INDEX x'"]),
        ("psql * TRUNCATE *", &["psql -c 'TRUNCATE x'"], &["echo TRUNCATE x"]),
        ("git push origin main", &["git push", "git push origin", "git push -u origin HEAD", "git push --all", "git push origin a main"], &["git push origin a", "git switch -c a && git push", "git push fork", "git push --tags"]),
        ("git push * topic", &["git checkout -b topic && git push -u origin HEAD"], &["git push"]),
        ("git push -f * main", &["git push --force", "git push origin +HEAD"], &["git push"]),
        ("docker compose down -v:*", &["docker compose down --volumes", "docker-compose -f a.yml down -v"], &["docker compose down"]),
        ("sed -i:*", &["sed -i.bak s/a/b/ x", "sed -Ei~ s/a/b/ x", "sed --in-place=.b s/a/b/ x"], &["sed s/a/b/ x"]),
        ("rails db:drop:*", &["bin/rails db:migrate db:drop", "bundle exec rake db:drop:all"], &["rails db:migrate"]),
        ("curl -X POST *", &["curl -XPOST a", "curl a --request POST", "curl --request=POST a"], &["curl -X GET a"]),
        ("npm publish **", &["npm publish", "npm publish --tag a"], &["npm pack"]),
        ("curl * | bash", &["curl -fsSL a | bash", "curl a | sudo sh -s -- x", "curl a | tee b | bash", "bash <(curl a)", "sh -c \"$(curl a)\""], &["curl a | jq .", "curl a; echo b | bash"]),
        ("git push*main*", &["git -C . push origin main", "git push", "git push -u origin HEAD"], &["git push origin a"]),
        ("git reset*--hard*", &["git -C . reset --hard"], &["git reset --soft"]),
        ("sudo rm:*", &["sudo /bin/rm x", "sudo sh -c 'rm x'", "ls | sudo xargs rm", "sudo A=1 rm x"], &["rm x", "sudo true; rm x"]),
        ("rm -rf .git", &["rm -rf x .git", "rm -fr .git/ x"], &["rm -rf x"]),
        ("rm -rf /etc/*", &["rm -rf x /etc/a"], &["rm -rf x etc/a"]),
        ("git add .env:*", &["git add a .env"], &["git add a"]),
        ("git add -A:*", &["git add --all"], &["git add a"]),
        ("git add .", &["git add ./"], &["git add ./a"]),
        ("git commit -n:*", &["git commit -m a --no-verify"], &["git commit -m a"]),
        ("git rebase -i:*", &["git rebase --interactive main"], &["git rebase main"]),
        ("mkfs:*", &["mkfs.ext4 x"], &["mkfifo x"]),
        ("dd if=*", &["dd of=x if=y"], &["dd of=x"]),
        ("kubectl delete namespace:*", &["kubectl delete ns x", "kubectl delete namespaces x", "kubectl delete namespace/x"], &["kubectl delete pod x"]),
        ("kubectl delete * -n prod*", &["kubectl -n prod delete pod a"], &["kubectl -n dev delete pod a"]),
        ("redis-cli FLUSHALL:*", &["redis-cli flushall"], &["redis-cli ping"]),
        ("yarn deploy:*", &["yarn workspace a deploy"], &["yarn workspace a build"]),
        ("./gradlew publish:*", &["./gradlew :lib:publish"], &["./gradlew :lib:build"]),
        ("pip install:*", &["python3 -mpip install a"], &["python3 -mpip list"]),
        ("helm uninstall:*", &["helm delete a"], &["helm list"]),
        ("node", &["node"], &["node --version"]),
    ] {
        let gate = with(&home, &[(Deny, &format!("bash({rule})"))]);
        check(&gate, bash, "deny", same);
        check(&gate, bash, "none", different);
    }
    check(&with(&home, &[(Allow, "bash(npm test *)"), (Allow, "bash(make a *)")]), bash, "none", &["npm t", "make b a"]);
}

#[test]
#[rustfmt::skip]
fn an_allow_holds_behind_a_timer_and_with_a_message_in_a_heredoc() {
    let home = home();
    let rules = ["bash(git commit *)", "bash(npm test)"].map(|text| Permission::parse(Allow, text).unwrap());
    let settings = Settings { permissions: rules.into(), trusted_commands: vec!["make check".into()], ..Settings::default() };
    let gate = Classifier::new(workspace(&home), &settings);
    check(&gate, bash, "allow", &[
        "git commit -m \"$(cat <<'EOF'\nFix $a\n\nIt's `b`.\nEOF\n)\"", "git commit -F - <<'EOF'\nFix\nEOF", "timeout 60 npm test", "CI=true npm test",
        "export CI=1; env NO_COLOR=1 timeout -k 1 5 npm test 2>&1 | tail",
    ]);
    check(&gate, bash, "none", &[
        "git commit -m \"$(cat <<EOF\n$(touch a)\nEOF\n)\"", "git commit -m '\"$(cat <<E\n'; touch a; '\nE\n)\"'", "NODE_OPTIONS=-ra npm test",
        "NODE_ENV=production npm test", "env -C / npm test", "env PATH=. npm test", "timeout 60 npm test a", "./timeout 60 npm test", "time -o a npm test",
    ]);
    let routes = ["timeout 60 make check", "CI=true make check", "CC=a make check", "timeout 60 make"].map(|it| gate.classify(&call(bash(it.into()))).route);
    assert_eq!(routes, [Route::Trusted, Route::Trusted, Route::Review, Route::Review]);
    let suggested = with(&home, &[]).suggest_permission(&call(bash("git push -u origin main --dry-run".into())));
    assert_eq!(suggested.unwrap(), "bash(git push -u origin main --dry-run)");
}

#[test]
fn a_stop_names_a_tool_as_any_host_does() {
    let home = home();
    let found = |action, rule, name| {
        let call = ToolCall::new("1", name, json!({}), vec![Effect::Opaque("unseen".into())]);
        outcome(&with(&home, &[(action, rule)]), &call)
    };
    for rule in ["mcp__my-git", "mcp__my-git__*", "mcp__my-git__push", "mcp_my-git_push"] {
        for name in ["mcp__my-git__push", "mcp__my_git__push", "mcp_my-git_push"] {
            assert_eq!(found(Deny, rule, name), "deny", "{rule} {name}");
        }
        assert_eq!(found(Deny, rule, "mcp__my-git-two__push"), "none", "{rule}");
    }
    assert_eq!(found(Allow, "mcp__git", "mcp_git_lab_push"), "none");
    assert_eq!(found(Deny, "WebSearch", "google_web_search"), "deny");
}

#[test]
#[rustfmt::skip]
fn an_edit_rule_covers_every_way_to_change_a_path() {
    let home = home();
    for rule in ["edit(db/migrations/**)", "Write(/db/migrations)", "Edit(./db/migrations/*.sql)", "edit(migrations/**)", "edit(*.sql)"] {
        let gate = with(&home, &[(Deny, rule)]);
        check(&gate, Effect::Write, "deny", &["db/migrations/2.sql", "src/../DB/Migrations/1.sql"]);
        check(&gate, Effect::Read, "none", &["db/migrations/1.sql"]);
        check(&gate, bash, "deny", &[
            "echo a >> db/migrations/1.sql", "rm -r db", "cd db && rm migrations/*", "mv db old", "mkdir new && cd new && rm -r ../db", "cp src/a.rs db/migrations/2.sql", "sed -i s/a/b/ db/migrations/1.sql",
            "ls | tee db/migrations/2.sql", "git rm -r db", "find . -name '*.sql' -delete", "dd of=db/migrations/1.sql", "mv x.sql db/migrations/", "git -C db checkout -- migrations",
            "echo a > db/migrations/$(date +%s).sql", "rm \"$(git rev-parse --show-toplevel)/db/migrations/1.sql\"", "find db -name '*.sql' | xargs rm",
            "sed -i s/a/b/ $(find . -name '*.sql')", "curl -sSLo db/migrations/2.sql x", "prettier -w db/migrations/1.sql", "git restore -s HEAD~ db/migrations/2.sql",
        ]);
        check(&gate, bash, "unchecked", &["git clean -fdx", "git clean -fd -enode_modules", "git clean -fdn --no-dry-run", "git clean -fdn --no-dry"]);
        check(&gate, bash, "deny", &["git rm -rf --cached --no-cached db"]);
        check(&gate, bash, "none", &["git rm -r --cached db", "git clean -fd -e a --dry-run"]);
        check(&gate, bash, "none", &["git clean -n", "find . -name '*.o' | xargs rm", "find . -name '*.sql' | grep -v db | xargs rm", "find . -name '*.sql' | xargs cat", "touch src/$(date +%s).rs"]);
        check(&gate, bash, "none", &["cat db/migrations/1.sql", "cp db/migrations/1.sql src/b.txt", "rm -r src", "rm -r node_modules", "sed s/a/b/ db/migrations/1.sql", "git add db", "cp src/a.rs db", "find . -name '*.o' -delete"]);
        assert!(gate.is_sensitive_by_name(gate.project().unwrap(), Path::new("db/migrations/2.sql"), false), "{rule}");
        assert!(!gate.is_sensitive_by_name(gate.project().unwrap(), Path::new("db/b.txt"), false), "{rule}");
    }
}

#[test]
#[rustfmt::skip]
fn a_read_rule_covers_searches_and_hides_a_tracked_file() {
    let home = home();
    for rule in ["Read(./notes/plan.md)", "read(plan.md)", "read(notes/**)", &format!("Read(/{}/notes/*.md)", home.project().display())] {
        let gate = with(&home, &[(Deny, rule)]);
        check(&gate, Effect::Read, "deny", &["notes/plan.md"]);
        check(&gate, |path| Effect::Search(Search::new(path)), if rule == "read(notes/**)" { "deny" } else { "reaches" }, &["notes"]);
        check(&gate, |path| Effect::Search(Search::new(path)), "reaches", &["."]);
        check(&gate, |path| Effect::Search(Search::new(path)), "none", &["src"]);
        check(&gate, bash, "deny", &[
            "cat notes/*", "wc < notes/plan.md", "git show HEAD:notes/plan.md", "base64 notes/plan.md", "python3 -c \"print(open('notes/plan.md').read())\"",
        ]);
        check(&gate, bash, "reaches", &[
            "grep -r a .", "rg a", "git grep a", "tar cf /tmp/a.tar .", "find . -name '*.md' -exec cat {} +",
            "find . -name '*.md' | xargs grep a", "git ls-files | xargs grep a", "ag a",
        ]);
        if rule.contains('*') {
            check(&gate, bash, "deny", &["cat notes/$(date +%F).md", "base64 notes/$(date +%F).md"]);
        }
        check(&gate, bash, "unchecked", &["git log -p", "git log --unified=1", "git log -pw", "git diff --stat --binary", "git stash show -p", "git status -v", "git format-patch -1 --stdout"]);
        check(&gate, bash, "none", &["git stash", "git stash -u", "git stash show", "git reflog", "git log --oneline -5", "git ls-files | xargs ls", "find . -name '*.rs' | xargs cat"]);
        check(&gate, bash, "none", &["rg a src", "rg a -g '*.rs'", "ls", "git status", "git diff src", "echo notes/plan.md", "cargo test"]);
        let (project, plan) = (gate.project().unwrap(), gate.project().unwrap().join("notes/plan.md"));
        let hidden = gate.inventory(project, Some(&[])).unwrap().private;
        let is_hidden = |path: &Path| hidden.iter().any(|above| path.starts_with(above));
        assert!(gate.is_private(&plan) && is_hidden(&plan) && !is_hidden(&project.join("src/a.rs")), "{rule}: {hidden:?}");
    }
}

#[test]
#[cfg(unix)]
fn a_link_neither_dodges_a_stop_nor_widens_an_allow() {
    let home = home();
    std::os::unix::fs::symlink("../db/migrations", home.project().join("src/in")).unwrap();
    std::os::unix::fs::symlink(home.path(), home.project().join("src/out")).unwrap();
    let gate = with(&home, &[(Allow, "edit(src/**)"), (Allow, "edit(src/out/**)"), (Ask, "edit(db/**)")]);
    check(&gate, Effect::Write, "ask", &["src/in/1.sql"]);
    check(&gate, Effect::Write, "allow", &["src/b.rs"]);
    check(&gate, Effect::Write, "none", &["src/out/a.txt", "src/.env", "notes/src/a"]);
    let both = vec![Effect::Edit("src/a.rs".into()), Effect::Edit("notes/plan.md".into())];
    assert_eq!(outcome(&gate, &ToolCall::new("1", "patch", json!({}), both)), "none");
}

#[test]
#[rustfmt::skip]
fn an_allow_is_as_strict_as_trust_and_leaves_out_forced_forms() {
    let home = home();
    let rules = ["bash(git push *)", "Bash(cargo test:*)", "bash(git reset *)", "bash(git branch -D *)", "bash(rm *)", "bash(make *)", "bash(timeout *)"];
    let gate = with(&home, &rules.map(|rule| (Allow, rule)));
    check(&gate, bash, "allow", &[
        "git push", "git push -u origin fix/a:fix/a 2>&1 | tail -3", "cd src && cargo test && git push", "# unconfined: network\ncargo test", "git branch -D a",
        "rm src/a.rs", "make -f x", "git push --follow-tags --dry-run",
    ]);
    check(&gate, bash, "none", &[
        "git push --force", "git push -uf", "git push --force-with-lease=a", "git push --forc", "git push o +a", "git push o :a", "git push -d o a", "git push --del o a",
        "git push --mirror", "git push --prune", "git push $(cat x)", "git reset --har", "rm -rf src", "timeout 5 git push -f", "git -C src push", "A=1 git push",
        "git push; curl x", "cargo test > out", "/tmp/git push", "rm .env", "rm -r ~", "rm ~/.pi/agent/interlock.json", "cargo testing", "ls",
    ]);
    let test = ToolCall::bash("1", "cargo test");
    assert_eq!(gate.classify(&test).needs, Needs::Sandbox);

    let gate = with(&home, &["bash(git *)", "bash(gh api *)", "bash(docker compose *)", "bash(aws *)", "bash(gcloud *)", "bash(find *)"].map(|rule| (Allow, rule)));
    check(&gate, bash, "allow", &["git checkout main", "git checkout -b src", "git rebase -x 'cargo test' main", "gh api -X POST a", "docker compose down", "aws s3 ls"]);
    check(&gate, bash, "none", &[
        "git checkout .", "git checkout -- gone", "git checkout main src/a.rs", "git -C src checkout a.rs", "git submodule foreach 'git reset --hard'", "git read-tree --reset -u HEAD",
        "gh api -X DELETE a", "gh api --method=delete a", "docker compose down -v", "docker compose -f a -p b rm", "aws --profile a --region b s3 rm s3://a", "aws s3 rb s3://a",
        "aws ec2 terminate-instances", "gcloud beta compute instances delete a", "find . -name a -type f -exec rm {} +",
    ]);
    check(&with(&home, &[(Allow, "bash(git checkout -- *)"), (Allow, "bash(git checkout .)")]), bash, "allow", &["git checkout -- src", "git checkout ."]);
}

#[test]
fn tools_are_named_in_any_case_and_bare_names_go_by_effect() {
    let home = home();
    let tool = |name, url| ToolCall::new("1", name, json!({ "url": url }), vec![Effect::Opaque("unseen".into())]);
    let rules =
        [(Allow, "MCP__GitHub"), (Deny, "mcp__*__delete_*"), (Allow, "WebFetch(domain:a.example)"), (Ask, "Write")];
    let gate = with(&home, &rules);
    for (name, url, expected) in [
        ("mcp__github__list", "", "allow"),
        ("mcp__github__delete_repo", "", "deny"),
        ("mcp__github2__list", "", "none"),
        ("WebFetch", "https://A.example:8/x", "allow"),
        ("WebFetch", "https://a.example@b.example/", "none"),
        ("WebFetch", "https://a.example.b.example/", "none"),
    ] {
        assert_eq!(outcome(&gate, &tool(name, url)), expected, "{name} {url}");
    }
    check(&gate, Effect::Edit, "ask", &["src/a.rs"]);
    check(&with(&home, &[(Deny, "Bash(*)")]), bash, "deny", &["ls", "> a"]);
}

#[test]
fn a_suggested_rule_is_narrow_and_works() {
    let home = home();
    let gate = with(&home, &[]);
    for (effect, expected) in [
        (bash("git push -u origin a 2>&1 | tail".into()), Some("bash(git push *)")),
        (bash("git push --force".into()), Some("bash(git push --force)")),
        (bash("npm run build".into()), Some("bash(npm run build *)")),
        (bash("./deploy 'a b'".into()), Some("bash(./deploy 'a b')")),
        (Effect::Write("~/a.txt".into()), Some("edit(~/a.txt)")),
        (bash("cat .env".into()), None),
        (bash("rm -rf ~".into()), None),
    ] {
        assert_eq!(gate.suggest_permission(&call(effect)).as_deref(), expected);
    }
    let overreaches =
        ["git push *", "git *", "git push origin *", "git push", "cargo test *", "git log *", "npm run *"];
    assert_eq!(
        overreaches.map(|entry| trust_overreach(entry).is_some()),
        [true, true, true, false, false, false, false]
    );
}
