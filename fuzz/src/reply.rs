//! Reading a model's reply.

use interlock_reviewer::{Brief, Subject};
use interlock_types::model::Reply;
use interlock_types::{Findings, Route, ToolCall};

const OTHER_ANSWER: &str =
    r#"{"assessments":[{"id":7,"risk_level":"low","instruction_alignment":"direct","user_authorization":"low"}]}"#;

pub fn check(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    // A failed review's words are masked too.
    interlock_secrets::redact(&text);
    interlock_secrets::mask_output(&text, &Default::default(), &|_| false);
    for count in 1..=2 {
        let subject = Subject::new(ToolCall::bash("1", "make"), Findings::new(Route::Review));
        let brief = Brief::new(vec![subject; count], Default::default());
        let mut reply = Reply::text(text.as_ref());
        let Ok(assessments) = brief.read_reply(&reply) else { continue };
        assert_eq!(assessments.len(), count);
        // Reasoning tags may rightly hide what follows.
        if !text.contains('<') {
            assert!(brief.read_reply(&Reply::text(format!("{text}\n{OTHER_ANSWER}"))).is_err());
        }
        reply.cut_off = true;
        assert!(brief.read_reply(&reply).is_err());
    }
}
