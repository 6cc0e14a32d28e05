//! Turns each way in which a request can fail into an error that says whether to try again.

use std::error::Error;
use std::time::{Duration, SystemTime};

use interlock_types::model::ModelError;
use interlock_types::text::{one_line, shorten};
use reqwest::Url;
use reqwest::header::HeaderMap;
use serde_json::Value;

use super::json::{at, text};

const MESSAGE_CHARS: usize = 500;

/// The server answered with a status other than success.
pub(super) fn refused(status: u16, headers: &HeaderMap, body: &[u8]) -> ModelError {
    if (300..400).contains(&status) {
        let message = format!("HTTP {status}: redirects are not followed; set baseUrl to the final address");
        return with_status(ModelError::permanent(message), Some(status));
    }
    let body = serde_json::from_slice(body).unwrap_or_else(|_| Value::from(String::from_utf8_lossy(body)));
    let mut error = described(Some(status), &body);
    let header = |name: &str| Some(headers.get(name)?.to_str().ok()?.trim());
    if error.retry != Some(false) {
        error.retry = header("x-should-retry").and_then(|word| word.parse().ok()).or(error.retry);
    }
    let wait =
        |number: &str, per_second: f64| Duration::try_from_secs_f64(number.parse::<f64>().ok()? / per_second).ok();
    let until = |date: &str| httpdate::parse_http_date(date).ok()?.duration_since(SystemTime::now()).ok();
    error.retry_after = header("retry-after-ms")
        .and_then(|milliseconds| wait(milliseconds, 1000.0))
        .or_else(|| header("retry-after").and_then(|value| wait(value, 1.0).or_else(|| until(value))));
    error
}

/// An error under a success status: gateways send the status before the model has answered.
pub(super) fn inside(answer: &Value) -> Option<ModelError> {
    let holder = [answer, at(answer, "/choices/0")].into_iter().find(|holder| !at(holder, "/error").is_null())?;
    let status = at(holder, "/error/code").as_u64().and_then(|code| u16::try_from(code).ok());
    Some(described(status.filter(|status| (400..600).contains(status)), holder))
}

fn described(status: Option<u16>, body: &Value) -> ModelError {
    let first = |places: &[&str]| places.iter().map(|place| text(body, place)).find(|found| !found.is_empty());
    let said =
        first(&["/error/message", "/error", "/message", "/detail", ""]).map_or_else(|| body.to_string(), one_line);
    let code = first(&["/error/code", "/error/type"]);
    let details: Vec<_> =
        [code, first(&["/error/param"]), first(&["/error/metadata/raw"])].into_iter().flatten().collect();
    let mut message = status.map_or_else(|| "the provider failed".to_owned(), |status| format!("HTTP {status}"));
    if said != "\"\"" {
        message += &format!(": {said}");
    }
    if !details.is_empty() {
        message += &format!(" ({})", one_line(&details.join(", ")));
    }
    let mut error = with_status(ModelError::new(shorten(&message, MESSAGE_CHARS)), status);
    error.retry = match (status, code) {
        (Some(401..=403), _) | (_, Some("insufficient_quota" | "billing_error")) => Some(false),
        // Its text may point to the billing page, which would make it look final.
        (_, Some("rate_limit_exceeded")) => Some(true),
        _ => None,
    };
    error
}

/// No whole answer arrived.
pub(super) fn broken(error: reqwest::Error, url: &Url) -> ModelError {
    let (origin, cause) = (url.origin().ascii_serialization(), root_cause(error));
    let mut error = ModelError::new(format!("the connection to {origin} failed: {cause}"));
    error.retry = Some(!cause.contains("certificate"));
    error
}

pub(super) fn no_client(error: reqwest::Error) -> ModelError {
    ModelError::permanent(format!("the HTTP client could not be set up: {}", root_cause(error)))
}

/// The answer is not of the protocol's shape.
pub(super) fn malformed(how: &str) -> ModelError {
    let mut error = ModelError::new(format!("the provider's reply {how}; check its api and baseUrl"));
    error.retry = Some(true);
    error
}

/// The model or a filter would not answer. The same request would fare no better, but another channel might.
pub(super) fn declined() -> ModelError {
    ModelError::permanent("the model or its content filter declined to answer")
}

fn with_status(mut error: ModelError, status: Option<u16>) -> ModelError {
    error.status = status;
    error
}

/// The outer layers say only that a request failed, and name a URL that may hold a password.
fn root_cause(error: reqwest::Error) -> String {
    let error = error.without_url();
    let mut cause: &dyn Error = &error;
    while let Some(source) = cause.source() {
        cause = source;
    }
    cause.to_string()
}
