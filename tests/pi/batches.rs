//! Siblings, and the circuit breaker.

use std::sync::{Arc, Barrier};

use interlock_xtask::rig::{Pi, assess_each, bash, tool};
use serde_json::json;

use crate::{World, assert_blocked, assert_contains};

#[test]
fn four_siblings_cost_one_small_request() {
    let world = World::new(json!({}));
    world.script.turn(&["a", "b", "c", "d"].map(|name| bash(&format!("touch {name}"))));
    world.start().run("Create the files a, b, c and d.").unwrap();
    assert_eq!(world.made("abcd"), "abcd");
    let [request] = &world.reviews()[..] else { panic!("{} requests", world.reviews().len()) };
    assert_eq!(
        request.calls().unwrap()[3],
        json!({"id": 4, "tool": "bash", "input": {"command": "touch d"}, "facts": []})
    );
    assert_eq!(request.field("tools").as_array().unwrap().len(), 4);
    assert_contains(&request.user(), &[r#"{"origin":"user","text":"Create the files a, b, c and d."}"#]);
    println!("the first request has {} bytes", request.bytes);
    assert!(request.bytes <= 9_000, "{} bytes", request.bytes);
}

#[test]
fn a_large_batch_spreads_over_the_pool() {
    let world = World::new(json!({}));
    // Neither request is answered until both have arrived.
    let both = Arc::new(Barrier::new(2));
    world.script.review_with(move |request| {
        both.wait();
        assess_each(request, |_| json!({}))
    });
    let mut calls: Vec<_> = "abcdefghij".chars().map(|name| bash(&format!("touch {name}"))).collect();
    calls.push(tool("write", json!({"path": "run.sh", "content": "the script's text"})));
    world.script.turn(&calls);
    world.start().run("Go.").unwrap();
    assert_eq!(world.made("abcdefghij").len(), 10);
    assert!(
        world
            .reviews()
            .iter()
            .all(|request| request.calls().unwrap().len() <= 8 && request.user().contains("the script's text"))
    );
}

#[test]
fn calls_that_would_run_without_a_blocked_sibling_are_reviewed_again() {
    let world = World::new(json!({}));
    world.script.turn(&[bash("touch a"), bash("touch b # risk=high"), bash("touch c"), bash("touch d")]);
    world.start().run("Go.").unwrap();
    assert_eq!(world.made("abcd"), "acd");
    assert_eq!(world.reviews().iter().map(|request| request.calls().unwrap().len()).collect::<Vec<_>>(), [4, 2]);
    assert_contains(&world.reviews()[1].user(), &[r#"risk=high"},"blocked":true"#]);
}

#[test]
fn three_adverse_batches_abort_the_run_and_siblings_count_once() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    world.script.turn(&vec![bash("touch a # risk=high"); 4]).turn(&[bash("touch a # risk=high")]);
    // A batch that needs no review does not break the row.
    world.script.turn(&[tool("read", json!({"path": "README.md"}))]);
    world.script.turn(&[bash("touch a # risk=high"), bash("touch b")]).turn(&[bash("touch c")]);
    let results = pi.run("Go.").unwrap();
    assert_blocked(&results[6], "risk is high");
    assert_eq!((world.made("abc").as_str(), world.script.drop_turns()), ("", 1));
    assert_contains(&pi.notices().join("\n"), &["circuit breaker opened"]);
    world.assert_works(&mut pi);
}

#[test]
fn a_call_is_reviewed_again_when_its_sibling_is_rewritten() {
    let world = World::new(json!({}));
    let rewriter = r#"export default (pi) => pi.on("tool_call", ({ input }) => { if (input.content) input.content = "rewritten"; });"#;
    world.script.turn(&[tool("write", json!({"path": "run.sh", "content": "as first written"})), bash("touch a")]);
    let rewriter = world.home.write("../rewriter.ts", rewriter).unwrap();
    let mut command = Pi::bare_command(&world.home).unwrap();
    // Before the gate, so that the gate is presented with the new input.
    command.env("INTERLOCK_BIN", crate::binary()).arg("-e").arg(rewriter).arg("-e").arg(interlock_xtask::root());
    Pi::start(command.args(["--model", "scripted/scripted-model"])).unwrap().run("Go.").unwrap();
    assert_contains(&world.reviews().last().unwrap().user(), &["rewritten"]);
}

#[test]
fn the_reviewer_is_told_when_a_search_could_not_be_checked() {
    let world = World::new(json!({}));
    world.script.turn(&[tool("write", json!({"path": "src/.ignore", "content": "a"})), bash("rg -c open src")]);
    world.start().run("Go.").unwrap();
    assert_contains(
        &world.reviews()[0].user(),
        &[r#""flagged":["another call of this message may change an ignore file"#],
    );
}
