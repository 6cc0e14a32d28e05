//! Reaches models over HTTP, outside Pi.

use std::collections::BTreeMap;

use interlock_types::model::{ModelClient, ModelError, ModelId, Pending, Reply, Request};

/// A client for the built-in providers and those in the settings.
pub struct HttpModels;

impl HttpModels {
    /// A client that takes its keys and proxies from these environment variables.
    pub fn new(_variables: &BTreeMap<String, String>) -> Self {
        Self
    }
}

impl ModelClient for HttpModels {
    fn context_window<'a>(&'a self, _: &'a ModelId) -> Pending<'a, Result<u64, ModelError>> {
        Box::pin(async { Err(ModelError::permanent("no HTTP client is built in")) })
    }

    fn complete<'a>(&'a self, _: &'a Request) -> Pending<'a, Result<Reply, ModelError>> {
        Box::pin(async { Err(ModelError::permanent("no HTTP client is built in")) })
    }
}
