//! Tells a file of certificates and public keys from one that holds anything else.

const LABELS: &[&str] = &[
    "CERTIFICATE",
    "TRUSTED CERTIFICATE",
    "X509 CERTIFICATE",
    "CERTIFICATE REQUEST",
    "NEW CERTIFICATE REQUEST",
    "X509 CRL",
    "PUBLIC KEY",
    "RSA PUBLIC KEY",
    "PGP PUBLIC KEY BLOCK",
    "DH PARAMETERS",
];
/// How the lines start that bundles and OpenSSL put around a block.
const REMARKS: &[&str] = &["#", "subject=", "issuer=", "==="];
/// OpenSSL's headings, which indented lines follow.
const HEADINGS: &[&str] = &["Certificate:", "Bag Attributes"];
const SSH_KINDS: &[&str] = &["ssh-rsa", "ssh-ed25519", "ecdsa-sha2-", "sk-ssh-ed25519", "sk-ecdsa-sha2-"];

pub(super) fn is_all_public(text: &str) -> bool {
    let (mut lines, mut has_key, mut under_heading) = (text.lines().peekable(), false, false);
    while let Some(line) = lines.next() {
        let starts = |starts: &[&str]| starts.iter().any(|start| line.starts_with(start));
        under_heading = starts(HEADINGS) || (under_heading && (line.is_empty() || line.starts_with(' ')));
        if let Some(label) = line.trim().strip_prefix("-----BEGIN ").and_then(|rest| rest.strip_suffix("-----")) {
            let end = lines.find(|line| !is_block_line(line.trim())).map(str::trim);
            if !LABELS.contains(&label) || end != Some(&format!("-----END {label}-----")) {
                return false;
            }
            has_key = true;
        } else if starts(SSH_KINDS) && line.contains(" AAAA") {
            has_key = true;
        } else {
            let is_title = lines.peek().is_some_and(|next| next.starts_with("==="));
            let is_remark = line.trim().is_empty() || under_heading || is_title || starts(REMARKS);
            if !is_remark || interlock_secrets::holds_secret(line) {
                return false;
            }
        }
    }
    has_key && !text.contains("PRIVATE KEY")
}

fn is_block_line(line: &str) -> bool {
    line.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'='))
        || line.starts_with("Version: ")
        || line.starts_with("Comment: ")
}
