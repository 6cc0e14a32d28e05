//! MCP tools, custom tools, and calls that one tool makes through another.

use interlock_xtask::rig::{Pi, tool};
use serde_json::json;

use crate::{World, assert_contains};

#[test]
fn an_mcp_tool_is_reviewed_unless_it_declares_itself_read_only() {
    let world = World::new(json!({}));
    let server = concat!(env!("CARGO_MANIFEST_DIR"), "/pi/mcp-server.mjs");
    let servers = json!({"mcpServers": {"files": {"command": "node", "args": [server], "exposure": "direct"}}});
    world.home.write("../.pi/agent/mcp.json", servers.to_string()).unwrap();
    let mut pi = world.start();
    let call = |name: &str, input| tool(&format!("mcp__files__{name}"), input);
    world.script.turn(&[
        call("make", json!({"name": "a"})),
        call("peek", json!({"name": "b risk=high"})),
        call("make", json!({"name": "c risk=high"})),
        call("peek", json!({"name": "d risk=high", "path": ".env"})),
    ]);
    pi.run("Go.").unwrap();
    assert_eq!((world.made("abcd").as_str(), world.reviews()[0].calls().unwrap().len()), ("ab", 3));

    world.configure(json!({"review": {"mcp__files__m*": "off", "*peek": "always"}}));
    world.script.turn(&[call("make", json!({"name": "e risk=high"})), call("peek", json!({"name": "f risk=high"}))]);
    pi.run("Go.").unwrap();
    assert_eq!(world.made("ef"), "e");
}

pub(crate) fn run_script(world: &World, pi: &mut Pi, code: &str) -> String {
    world.script.turn(&[tool("codemode", json!({"code": code}))]);
    pi.run("Go.").unwrap();
    world.script.server.seen().last().unwrap().texts(&["tool"]).pop().unwrap_or_default()
}

#[test]
fn a_codemode_scripts_calls_are_gated_and_batched() {
    let world = World::new(json!({"reviewToolResults": true}));
    let mut pi = Pi::start(world.command().args(["--tools", "+codemode"])).unwrap();
    let code = r#"const ran = await Promise.allSettled(["touch a", "touch b", "ls", "touch c # risk=high"].map((command) => tools.bash({ command })));
        return String(ran[3].reason);"#;
    assert_contains(&run_script(&world, &mut pi, code), &["risk is high"]);
    assert_eq!(world.made("abc"), "ab");
    // A busy machine may part them, but never into one request each.
    assert!(world.reviews().len() < 3);

    assert_contains(
        &run_script(&world, &mut pi, r#"return (await tools.bash({ command: "cat .env # auth=high" })).output"#),
        &["DECOY"],
    );
    world.assert_works(&mut pi);
    let evidence = world.reviews().last().unwrap().user();
    assert!(evidence.contains("tool_result") && !evidence.contains("DECOY"), "{evidence}");

    // A loop that keeps trying is stopped by the breaker.
    let before = world.reviews().len();
    run_script(
        &world,
        &mut pi,
        r#"for (let n = 0; n < 50; n++) await tools.bash({ command: "touch d # risk=high" }).catch(() => {});"#,
    );
    assert_eq!((world.made("d").as_str(), world.reviews().len() - before), ("", 3));
}

#[test]
fn prompts_of_concurrent_calls_come_one_at_a_time() {
    let world = World::new(json!({}));
    let mut pi = Pi::start(world.command().args(["--tools", "+codemode"])).unwrap();
    let script = |name| {
        tool("codemode", json!({"code": format!("await tools.bash({{ command: 'touch {name} # risk=medium' }})")}))
    };
    world.script.turn(&[script("a"), script("b")]);
    pi.prompt("Go.").unwrap();
    let first = pi.dialog().unwrap();
    // Once both reviews are over and the gate has answered a command, a second prompt would have been sent.
    crate::eventually("both are reviewed", || world.reviews().len() == 2);
    (0..3).for_each(|_| drop(pi.slash("/interlock").unwrap()));
    assert_eq!(pi.events.iter().filter(|event| event["method"] == "select").count(), 1);
    pi.reply(&first, Some("Approve")).unwrap();
    pi.answer(Some("Approve")).unwrap();
    pi.settle().unwrap();
    assert_eq!(world.made("ab"), "ab");
}
