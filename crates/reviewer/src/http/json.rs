//! Reads and builds providers' JSON. Compatible servers differ in what they leave out, so what is absent is empty.

use interlock_types::model::ToolUse;
use serde_json::Value;

pub(super) fn at<'a>(value: &'a Value, pointer: &str) -> &'a Value {
    value.pointer(pointer).unwrap_or(&Value::Null)
}

pub(super) fn text<'a>(value: &'a Value, pointer: &str) -> &'a str {
    at(value, pointer).as_str().unwrap_or_default()
}

pub(super) fn count(value: &Value, pointer: &str) -> u64 {
    at(value, pointer).as_u64().unwrap_or_default()
}

pub(super) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The items of a list that have this `type`.
pub(super) fn of_type<'a>(list: &'a Value, kind: &'a str) -> impl Iterator<Item = &'a Value> {
    items(list).filter(move |item| text(item, "/type") == kind)
}

/// A call in OpenAI's form, whose arguments are JSON in a string. Broken ones become null, for the tool to refuse.
pub(super) fn function_call(id: &str, function: &Value) -> ToolUse {
    let arguments = match at(function, "/arguments") {
        Value::String(encoded) => serde_json::from_str(encoded).unwrap_or_default(),
        decoded => decoded.clone(),
    };
    ToolUse::new(id.to_owned(), text(function, "/name").to_owned(), arguments)
}

/// Drops an object's own null fields, since a server that doesn't know a field refuses it even when it is null.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    object
}
