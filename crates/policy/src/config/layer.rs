//! One file's or one environment's settings, and the macro that declares their keys.

use interlock_types::{Permission, Profile, Settings};
use serde_json::Value;

use super::keys::KEYS;
use super::merge::Merge;
use super::read::Entry;
use super::{Layer, Standing};

/// One entry of the table in `keys.rs`, with the type of its value hidden so that all fit in one list.
pub(super) struct Key {
    pub(super) name: &'static str,
    pub(super) aliases: &'static [&'static str],
    pub(super) variables: &'static [&'static str],
    pub(super) needs: Standing,
    pub(super) is_set: fn(&Layer) -> bool,
    /// A value that can't be read leaves the layer as it was.
    pub(super) read: fn(&mut Entry<'_>, &mut Layer),
    pub(super) merge: fn(&mut Merge<'_>, &Layer, &mut Settings),
    pub(super) write: fn(&Settings) -> Value,
}

/// Declares `Layer`, with a field for each key, and `KEYS`.
macro_rules! declare_keys {
    ($(
        $(#[doc = $doc:tt])+
        $(#[schemars $schema:tt])?
        $name:literal => $field:ident: $type:ty {
            $(alias: $alias:literal,)?
            $(variables: [$($variable:literal),+],)?
            needs: $needs:ident,
            read: $read:expr,
            merge: $merge:expr,
            write: $write:expr,
        }
    )+) => {
        /// Settings for Interlock, a fail-closed approval gate for coding agents.
        #[derive(Debug, Clone, Default, PartialEq)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        #[cfg_attr(feature = "schema", schemars(title = "interlock.json", deny_unknown_fields))]
        pub struct Layer {
            /// Where editors find this schema.
            #[cfg_attr(feature = "schema", schemars(rename = "$schema"))]
            pub(super) schema: Option<String>,
            $(
                $(#[doc = $doc])+
                #[cfg_attr(feature = "schema", schemars(rename = $name) $(, schemars $schema)?)]
                pub(super) $field: Option<$type>,
            )+
        }

        pub(super) const KEYS: &[Key] = &[$(Key {
            name: $name,
            aliases: &[$($alias)?],
            variables: &[$($($variable),+)?],
            needs: Standing::$needs,
            is_set: |layer| layer.$field.is_some(),
            read: |entry, layer| {
                let read: fn(&mut Entry<'_>) -> Option<$type> = $read;
                layer.$field = read(entry).or(layer.$field.take());
            },
            merge: |rules, layer, settings| {
                let merge: fn(&mut Merge<'_>, $type, &mut Settings) = $merge;
                if let Some(value) = layer.$field.clone() {
                    merge(rules, value, settings);
                }
            },
            write: $write,
        }),+];
    };
}
pub(super) use declare_keys;

impl Layer {
    /// This layer, with `profile` unless it names one itself.
    #[must_use]
    pub fn or_profile(mut self, profile: Profile) -> Self {
        self.profile.get_or_insert(profile);
        self
    }

    /// Its standing rules, whether or not it has the right to set them all.
    pub fn permissions(&self) -> &[Permission] {
        self.permissions.as_deref().unwrap_or_default()
    }

    /// Each key, with the least standing that a layer needs to set it.
    pub fn keys() -> impl Iterator<Item = (&'static str, Standing)> {
        KEYS.iter().map(|key| (key.name, key.needs))
    }

    /// The JSON Schema of `interlock.json`.
    #[cfg(feature = "schema")]
    pub fn json_schema() -> serde_json::Value {
        schemars::generate::SchemaSettings::draft07().into_generator().into_root_schema_for::<Self>().to_value()
    }
}

/// Standing rules, by what happens to a call that they match.
#[cfg(feature = "schema")]
#[derive(schemars::JsonSchema)]
#[schemars(deny_unknown_fields)]
#[expect(dead_code, reason = "it only gives the schema its shape")]
pub(super) struct RuleLists {
    /// It runs with no review.
    allow: Option<Vec<String>>,
    /// You are asked.
    ask: Option<Vec<String>>,
    /// It is blocked.
    deny: Option<Vec<String>>,
}

/// An entry that was skipped or changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// The key or variable, such as `riskActions.high`.
    pub key: String,
    /// What is wrong, and the likely fix.
    pub message: String,
}

impl std::fmt::Display for Problem {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}: {}", self.key, self.message)
    }
}
