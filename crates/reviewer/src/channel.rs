//! Which models are asked, and in what order.

use interlock_types::model::ModelId;
use interlock_types::{ChannelRank, ChannelSettings, ModelChoice, Settings, ThinkingChoice, ThinkingLevel};

/// One model to try.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Channel {
    /// Its place in the order.
    pub rank: ChannelRank,
    /// The model.
    pub model: ModelId,
    /// How hard it should think.
    pub thinking: ThinkingLevel,
}

impl Channel {
    /// A model at one place in the order.
    pub fn new(rank: ChannelRank, model: ModelId, thinking: ThinkingLevel) -> Self {
        Self { rank, model, thinking }
    }
}

/// Primary, secondary, then the session's model. A model that came earlier is dropped.
pub fn channels(
    settings: &Settings,
    session_model: Option<&ModelId>,
    session_thinking: Option<ThinkingLevel>,
) -> Vec<Channel> {
    if settings.no_model {
        return Vec::new();
    }
    let current = ChannelSettings::new(ModelChoice::Current, ThinkingChoice::Current);
    let mut channels: Vec<Channel> = Vec::new();
    for (rank, chosen) in ChannelRank::ALL.iter().zip([&settings.primary, &settings.secondary, &current]) {
        let model = match &chosen.model {
            ModelChoice::Current => session_model,
            ModelChoice::Named(model) => Some(model),
        };
        let thinking = match chosen.thinking {
            ThinkingChoice::Current => session_thinking.unwrap_or(ThinkingLevel::Low),
            ThinkingChoice::Level(level) => level,
        };
        if let Some(model) = model.filter(|model| channels.iter().all(|earlier| earlier.model != **model)) {
            channels.push(Channel { rank: *rank, model: model.clone(), thinking });
        }
    }
    channels
}
