//! The forms in which issuers hand out their tokens.

use crate::values::{is_generated, is_placeholder};

/// How tokens start, by the least number of characters that follow.
#[rustfmt::skip]
pub(crate) const FORMS: &[(usize, &[&str])] = &[
    (10, &["xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxr-", "xoxe-", "xapp-"]),
    (16, &["sk_live_", "sk_test_", "rk_live_", "rk_test_", "glpat-", "gldt-", "glrt-", "glptt-", "glcbt-", "AKIA", "ASIA"]),
    (20, &[
        "sk-", "whsec_", "gsk_", "ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "ya29.", "GOCSPX-", "hvs.", "hvb.",
        "xai-", "pplx-", "r8_", "tvly-", "lin_api_", "ntn_", "figd_", "sbp_", "sb_secret_", "shpat_", "shpca_", "shppa_",
        "shpss_", "dckr_pat_", "sntrys_", "sntryu_", "ATATT", "PMAK-", "ctx7sk-", "glsa_", "glc_", "pul-", "sq0atp-",
        "sq0csp-", "pscale_tkn_", "pscale_pw_", "dp.pt.", "dp.st.", "tskey-", "nfp_", "NRAK-", "xkeysib-", "lsv2_pt_",
        "lsv2_sk_", "nvapi-", "pcsk_", "rubygems_", "CCIPAT_", "bkua_", "HRKU-", "fo1_", "ops_eyJ", "ABSK",
    ]),
    (30, &["AIza", "npm_", "hf_", "dop_v1_", "doo_v1_", "dor_v1_", "dapi", "eyJ"]),
    (40, &["pypi-", "SG.", "AGE-SECRET-KEY-"]),
];

/// Addresses whose path is all that it takes to post somewhere.
pub(crate) const WEBHOOKS: &[&str] = &[
    "hooks.slack.com/services/",
    "hooks.slack.com/workflows/",
    "hooks.slack.com/triggers/",
    "discord.com/api/webhooks/",
    "discordapp.com/api/webhooks/",
    "webhook.office.com/webhookb2/",
    "hooks.zapier.com/hooks/catch/",
    "api.telegram.org/bot",
];

/// How many bytes at the start of `text` are a token, if any are.
pub(crate) fn token_length(text: &str) -> Option<usize> {
    let mut forms = FORMS.iter().flat_map(|(least, starts)| starts.iter().map(move |start| (*start, *least)));
    let first = text.as_bytes().first();
    let (start, least) = forms.find(|(start, _)| start.as_bytes().first() == first && text.starts_with(start))?;
    let has_dots = start.ends_with('.') || matches!(start, "eyJ" | "glpat-");
    let is_part = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c) || (has_dots && c == '.');
    let token = text.split(|c| !is_part(c)).next()?.trim_end_matches('.');
    let body = token.get(start.len()..).filter(|body| body.len() >= least)?;
    let is_one_run = body.bytes().all(|byte| byte.is_ascii_alphanumeric());
    let is_token = match start {
        "AKIA" | "ASIA" => {
            body.len() == 16 && body.bytes().all(|byte| byte.is_ascii_uppercase() || byte.is_ascii_digit())
        }
        // Any JSON in base64 starts so. A signed token has three parts.
        "eyJ" => body.matches('.').count() == 2 && is_generated(body),
        // Names in code start so too, but have more than one word.
        _ if start.ends_with(['_', '-']) => {
            is_generated(body) || (is_one_run && (start.len() > 3 || body.contains(char::is_numeric)))
        }
        _ => is_generated(body),
    };
    (is_token && !is_placeholder(token) && !"abcdefghijklmnopqrstuvwxyz".contains(body)).then_some(token.len())
}

/// Whether a whole word is a token of a known form.
pub fn is_token(word: &str) -> bool {
    token_length(word) == Some(word.trim_end_matches('.').len())
}

/// For a place where little else than a token is likely, such as the login of an address.
pub fn starts_like_token(word: &str) -> bool {
    let mut starts = FORMS.iter().flat_map(|(_, starts)| starts.iter());
    is_token(word) || starts.any(|start| start.len() > 3 && start.ends_with(['_', '-']) && word.starts_with(start))
}

/// The secret path of a webhook, in what follows an address's `://`.
pub(crate) fn webhook_path(address: &str) -> Option<&str> {
    let address = address.split(|c: char| !c.is_ascii_alphanumeric() && !"/._-@:".contains(c)).next()?;
    let path = WEBHOOKS.iter().find_map(|start| address.split_once(start))?.1;
    (path.len() >= 16 && !is_placeholder(path)).then_some(path)
}

#[test]
fn every_form_is_known_and_no_name_in_code_is() {
    for (least, start) in FORMS.iter().flat_map(|(least, starts)| starts.iter().map(move |start| (least, start))) {
        let body = "A1".repeat(least.div_ceil(2));
        let token = if *start == "eyJ" { format!("eyJ{body}.{body}.{body}") } else { format!("{start}{body}") };
        assert!(is_token(&token), "{start}");
    }
    for word in [
        "sk-add-the-new-login-page-layout",
        "npm_package_devDependencies_typescript_eslint",
        "hf_tokenizer_from_pretrained_checkpoint_v2",
        "ghp_abcdefghijklmnopqrstuvwxyz",
        "ASIA_PACIFIC_REGION_NAME",
        "ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    ] {
        assert!(!is_token(word), "{word}");
    }
}
