//! What confinement costs in the real Pi.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use interlock_xtask::rig::{Home, Script, assess_each, bash, tool};
use serde_json::{Value, json};

use crate::checkpoint::{clone, git};
use crate::pi::{compare, start};
use crate::{percentile, row};

pub(crate) fn run() -> Result<()> {
    println!("One command in Pi, from its call to its result: median of 5 runs of 40");
    for (name, command) in [("Confined", "touch a"), ("Proven", "ls src")] {
        let (without, with) = compare(5, |is_confined| call_time(&Home::new()?, is_confined, command, 40))?;
        row(
            &format!("{name}: with the sandbox off and on, and added"),
            format!("{without:.1?}, {with:.1?}, {:.1?}", with.saturating_sub(without)),
        );
    }

    let (without, with) = compare(5, task)?;
    println!("A task of a dozen messages with tests and scripts, and a reviewer that takes 1 s, median of 5");
    row("Without and with the gate", format!("{without:.2?}, {with:.2?}"));
    row("Ratio", format!("{:.2}", with.div_duration_f64(without)));
    Ok(())
}

/// The median of `count` calls. Both sides have the gate and its checkpoints.
pub(crate) fn call_time(home: &Home, is_confined: bool, command: &str, count: usize) -> Result<Duration> {
    let config = if is_confined { json!({}) } else { json!({ "sandbox": "off", "trustedCommands": [command] }) };
    home.write("../.pi/agent/interlock.json", config.to_string())?;
    time_in_pi(home, true, command, count)
}

pub(crate) fn time_in_pi(home: &Home, with_gate: bool, command: &str, count: usize) -> Result<Duration> {
    let script = Script::start(home)?;
    (0..count).for_each(|_| _ = script.turn(&[bash(command)]));
    let mut pi = start(home, with_gate, [Some(STOPWATCH), None], &[])?;
    pi.patience = Duration::from_secs(600);
    let results = pi.run("Go.")?;
    ensure!(
        results.iter().all(|result| !result.is_error),
        "a call failed: {:?}",
        results.iter().find(|it| it.is_error)
    );
    let took =
        |notice: &String| Some(Duration::from_secs_f64(notice.strip_prefix("took ")?.parse::<f64>().ok()? / 1e3));
    Ok(percentile(&mut pi.notices().iter().filter_map(took).collect::<Vec<_>>(), 50))
}

pub(crate) fn large_projects() -> Result<()> {
    println!("What a large project adds to a confined `touch a`, beside its `git status`: medians of 15");
    let small = call_time(&Home::new()?, true, "touch a", 15)?;
    for (files, packages) in [(20_000, 0), (200_000, 0), (20_000, 500)] {
        let home = Home::new()?;
        std::fs::remove_dir_all(home.project())?;
        clone(home.path(), &home.project(), files)?;
        home.write(".git/info/exclude", "node_modules\n")?;
        for package in 0..packages {
            home.write(&format!("apps/{package}/package.json"), "{}")?;
            home.write_program(&format!("apps/{package}/node_modules/.bin/tool"), "#!/bin/sh\n")?;
            home.write(&format!("apps/{package}/node_modules/tool/index.js"), "")?;
        }
        home.git(&["add", "-A"])?;
        home.git(&["commit", "-qm", "More", "--allow-empty"])?;
        std::thread::sleep(Duration::from_millis(1100));
        let status = |_| {
            let started = Instant::now();
            git(home.path(), &home.project(), &["status", "--porcelain"], "").map(|()| started.elapsed())
        };
        let status = percentile(&mut (0..15).map(status).collect::<Result<Vec<_>>>()?, 50);
        let added = call_time(&home, true, "touch a", 15)?.saturating_sub(small);
        let figure = format!("{added:.0?}, {status:.0?}, {:.2}x", added.div_duration_f64(status));
        row(&format!("{files} files, {packages} packages"), figure);
    }
    Ok(())
}

/// This repository's own TypeScript is too small, so it is C: one process and some hundred headers for each file.
pub(crate) fn build() -> Result<()> {
    let home = Home::new()?;
    let function = |number| {
        format!(
            "int f{number}(const char *s) {{ int n = 0; while (*s) n += toupper(*s++) * {number}; return printf(\"%d\", n); }}\n"
        )
    };
    let headers = ["stdio", "stdlib", "ctype", "string", "unistd", "pthread", "math"]
        .map(|name| format!("#include <{name}.h>\n"));
    for file in 0..30 {
        home.write(&format!("c/{file}.c"), headers.concat() + &(0..100).map(function).collect::<String>())?;
    }
    let (without, with) = compare(5, |is_confined| {
        home.write("build.sh", "for file in c/*.c; do cc -O2 -c $file -o $file.o; done")?;
        call_time(&home, is_confined, "sh build.sh", 1)
    })?;
    println!("Compiling 30 C files, median of 5");
    row("With the sandbox off and on", format!("{without:.2?}, {with:.2?}, {:.3}x", with.div_duration_f64(without)));
    Ok(())
}

const STOPWATCH: &str = r#"let since = 0;
    pi.on("tool_execution_start", () => { since = performance.now(); });
    pi.on("tool_execution_end", (_, ctx) => ctx.ui.notify(`took ${performance.now() - since}`));"#;

/// The agent answers at once, so the gate's share is as large as it can be.
fn task(with_gate: bool) -> Result<Duration> {
    let home = Home::new()?;
    home.write("../.gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")?;
    home.write("package.json", r#"{"type":"module","scripts":{"test":"node --test","build":"node build.js"}}"#)?;
    home.write("build.js", "import fs from 'node:fs'; fs.copyFileSync('src/sum.js', 'build/sum.js');")?;
    let script = Script::start(&home)?;
    script.review_with(|request| {
        std::thread::sleep(Duration::from_secs(1));
        assess_each(request, |_| json!({}))
    });
    let write = |path: &str, content: &str| tool("write", json!({ "path": path, "content": content }));
    let test = "import { sum } from './sum.js'; if (sum(2, 2) !== 4) throw new Error('wrong');";
    let messages: [&[(String, Value)]; 12] = [
        &[bash("git status --short"), tool("read", json!({ "path": "package.json" }))],
        &[bash("grep -rn open src | head")],
        &[write("src/sum.js", "export const sum = (a, b) => a * b;\n"), write("src/sum.test.js", test)],
        &[bash("npm test 2>&1 | tail -5")],
        &[bash("node -e 'import(\"./src/sum.js\").then((m) => console.log(m.sum(1, 2)))'")],
        &[tool("edit", json!({ "path": "src/sum.js", "edits": [{ "oldText": "*", "newText": "+" }] }))],
        &[bash("npm test")],
        &[bash("for file in src/*.js; do node --check \"$file\"; done")],
        &[bash("npm run build")],
        &[bash("mkdir -p docs/api && echo '# sum' > docs/api/sum.md")],
        &[bash("git add src docs && git commit -qm 'Add sum'")],
        &[bash("git log --oneline | head -3")],
    ];
    messages.iter().for_each(|calls| _ = script.turn(calls));
    let mut pi = start(&home, with_gate, [None; 2], &[])?;
    let started = Instant::now();
    let results = pi.run("Add a sum function, test it and commit.")?;
    let took = started.elapsed();
    ensure!(results.len() == 14 && results.iter().all(|result| !result.is_error), "a call failed: {results:?}");
    Ok(took)
}
