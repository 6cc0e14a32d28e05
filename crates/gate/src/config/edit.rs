//! Gives a JSON file new content, and keeps the comments and layout of what stays.

use std::io;

use jsonc_parser::cst::{CstInputValue, CstNode, CstRootNode};
use serde_json::Value;

pub(super) fn edited(text: &str, wanted: &Value) -> io::Result<String> {
    let root = CstRootNode::parse(text, &Default::default()).map_err(io::Error::other)?;
    if !root.value().is_some_and(|node| adjust(&node, wanted)) {
        root.set_value(input(wanted));
    }
    Ok(root.to_string())
}

/// Tells whether the node could be made `wanted` in place. Arrays are taken as sets.
fn adjust(node: &CstNode, wanted: &Value) -> bool {
    match (wanted, node.as_object(), node.as_array()) {
        (Value::Object(fields), Some(object), _) => {
            let is_wanted = |name: Option<String>| name.is_some_and(|name| fields.contains_key(&name));
            let others = object
                .properties()
                .into_iter()
                .filter(|it| !is_wanted(it.name().and_then(|name| name.decoded_value().ok())));
            others.for_each(|property| property.remove());
            for (name, value) in fields {
                match object.get(name) {
                    Some(property) if property.value().is_some_and(|node| adjust(&node, value)) => {}
                    Some(property) => property.set_value(input(value)),
                    None => drop(object.append(name, input(value))),
                }
            }
        }
        (Value::Array(items), _, Some(array)) => {
            let mut missing: Vec<_> = items.iter().collect();
            for element in array.elements() {
                match element.to_serde_value().filter(|value| items.contains(value)) {
                    Some(value) => missing.retain(|item| **item != value),
                    None => element.remove(),
                }
            }
            missing.into_iter().for_each(|item| drop(array.append(input(item))));
        }
        _ => return node.to_serde_value().as_ref() == Some(wanted),
    }
    true
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => (*flag).into(),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => text.as_str().into(),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(fields) => {
            CstInputValue::Object(fields.iter().map(|(name, value)| (name.clone(), input(value))).collect())
        }
    }
}
