//! The models that Interlock picks by itself, against the pinned Pi's catalogue.

use interlock_types::default_models::{ANTHROPIC, OPENAI, SHUT_DOWN};
use interlock_xtask::printed;
use interlock_xtask::rig::{Home, Pi};
use serde_json::json;

use crate::World;

#[test]
fn pi_lists_every_default_model_and_none_that_was_shut_down() {
    let home = Home::new().unwrap();
    let mut list = Pi::bare_command(&home).unwrap();
    // Pi lists only the providers that have a key. It is offline, and sends nothing.
    list.arg("--list-models").env("OPENAI_API_KEY", "decoy").env("ANTHROPIC_API_KEY", "decoy");
    let table = printed(&mut list).unwrap();
    let listed: Vec<_> = table.lines().map(|row| Vec::from_iter(row.split_whitespace().take(2)).join("/")).collect();
    for model in [ANTHROPIC, OPENAI] {
        assert!(listed.iter().any(|name| name == model), "{model} is not in:\n{table}");
    }
    for (model, _) in SHUT_DOWN {
        assert!(listed.iter().all(|name| name != model), "{model} is still listed");
    }
}

#[test]
fn a_model_that_was_shut_down_is_named_with_its_replacement() {
    let world = World::new(json!({"primaryModel": "openai/gpt-5-mini"}));
    let status = world.start().slash("/interlock").unwrap();
    crate::assert_contains(&status, &["openai/gpt-5-mini was shut down", OPENAI]);
}
