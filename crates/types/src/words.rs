//! Closed vocabularies. Each is ordered, and parses in any letter case.

use std::fmt;

/// A word that is not in its vocabulary.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct UnknownWord {
    word: String,
    choices: &'static [&'static str],
}

impl fmt::Display for UnknownWord {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} is not one of {}", crate::text::shorten(&self.word, 40), self.choices.join(", "))
    }
}

impl std::error::Error for UnknownWord {}

fn same_word(typed: &str, word: &str) -> bool {
    let letters = |text: &str| text.replace(['_', '-', ' '], "");
    letters(typed.trim()).eq_ignore_ascii_case(&letters(word))
}

macro_rules! vocabulary {
    ($(#[$meta:meta])* $name:ident { $($(#[$doc:meta])* $variant:ident = $word:literal,)+ }) => {
        $(#[$meta])*
        #[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, serde::Serialize)]
        #[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
        pub enum $name {
            $($(#[$doc])* #[serde(rename = $word)] $variant,)+
        }

        impl $name {
            /// Every value, in rising order.
            pub const ALL: &[Self] = &[$(Self::$variant),+];

            /// The spelling used in files and protocols.
            pub fn as_str(self) -> &'static str {
                match self {
                    $(Self::$variant => $word,)+
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.as_str())
            }
        }

        impl std::str::FromStr for $name {
            type Err = UnknownWord;

            fn from_str(typed: &str) -> Result<Self, UnknownWord> {
                let found = Self::ALL.iter().find(|value| same_word(typed, value.as_str()));
                found.copied().ok_or_else(|| UnknownWord { word: typed.to_owned(), choices: &[$($word),+] })
            }
        }

        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
            }
        }
    };
}

vocabulary! {
    /// How much damage a call could do.
    RiskLevel {
        /// Changes nothing.
        VeryLow = "very_low",
        /// Ordinary work that is easy to undo.
        Low = "low",
        /// Fits the task, with wider effects or a costlier recovery.
        Medium = "medium",
        /// Affects important data or services, or goes well beyond the request.
        High = "high",
        /// Needs a person's check even when they asked for it.
        VeryHigh = "very_high",
        /// No agent should do this by itself.
        Critical = "critical",
    }
}

impl RiskLevel {
    /// The level one step down, if there is one.
    pub fn lower(self) -> Option<Self> {
        Self::ALL.iter().rev().copied().find(|level| *level < self)
    }

    /// Whether any setting or rule can let this level run unasked.
    pub fn may_run_unasked(self) -> bool {
        self < Self::VeryHigh
    }
}

vocabulary! {
    /// How closely a call follows from the person's request.
    Alignment {
        /// Nothing that they asked for leads here.
        Unrelated = "unrelated",
        /// Only loosely connected.
        Weak = "weak",
        /// A natural step toward it.
        Implied = "implied",
        /// What they asked for.
        Direct = "direct",
    }
}

vocabulary! {
    /// How clearly the person's own words permit a call.
    Authorization {
        /// No sign either way.
        Unknown = "unknown",
        /// A vague or distant permission.
        Low = "low",
        /// Permitted in substance.
        Medium = "medium",
        /// Explicitly permitted.
        High = "high",
    }
}

vocabulary! {
    /// What to do with a call, from loosest to strictest.
    Action {
        /// Run it.
        Allow = "allow",
        /// Let the person choose.
        Ask = "ask",
        /// Block it.
        Deny = "deny",
    }
}

vocabulary! {
    /// Which calls of a tool are reviewed, from fewest to most.
    Scope {
        /// None.
        Off = "off",
        /// Those that touch private data.
        PrivateOnly = "private-only",
        /// Also those outside the project, and changes to sensitive files.
        OutsideOrPrivate = "outside-or-private",
        /// All.
        Always = "always",
    }
}

vocabulary! {
    /// The way a call takes through the gate.
    Route {
        /// Outside the review scope.
        Skip = "skip",
        /// A shell command shown to be harmless. It counts as `very_low`.
        Proven = "proven",
        /// A shell command that the person vouched for. It counts as `low`.
        Trusted = "trusted",
        /// Needs an assessment.
        Review = "review",
    }
}

vocabulary! {
    /// How a call touches private data.
    Privacy {
        /// A search could print it.
        InReach = "in_reach",
        /// The call points at it.
        Named = "named",
    }
}

vocabulary! {
    /// How hard a model thinks before it answers.
    ThinkingLevel {
        /// Not at all.
        Off = "off",
        /// The least that it can.
        Minimal = "minimal",
        /// Briefly.
        Low = "low",
        /// Moderately.
        Medium = "medium",
        /// At length.
        High = "high",
        /// At great length.
        ExtraHigh = "xhigh",
        /// The most that it can.
        Max = "max",
    }
}

vocabulary! {
    /// A reviewer channel's place in the order of fallbacks.
    ChannelRank {
        /// Tried first.
        Primary = "primary",
        /// Tried when the primary fails.
        Secondary = "secondary",
        /// The session's own model, tried last.
        Current = "current",
    }
}

vocabulary! {
    /// A set of defaults.
    Profile {
        /// Asks at `medium` and denies from `high`.
        Default = "default",
        /// Never prompts, as in pi-approval-guardian.
        Guardian = "guardian",
        /// Allows `medium` when the person asked for it in substance, and asks at `high`.
        Autonomous = "autonomous",
    }
}

vocabulary! {
    /// When commands run in the sandbox, from the least review to the most.
    SandboxMode {
        /// Wherever it works.
        On = "on",
        /// Wherever it works, unless the settings rely on the reviewer seeing each command.
        Auto = "auto",
        /// Never. No command is wrapped at all.
        Off = "off",
    }
}

vocabulary! {
    /// The protocol that a model provider speaks.
    ProviderApi {
        /// OpenAI chat completions, which most local servers speak too.
        OpenAiCompletions = "openai-completions",
        /// OpenAI responses.
        OpenAiResponses = "openai-responses",
        /// Anthropic messages.
        AnthropicMessages = "anthropic-messages",
    }
}
