use interlock_types::RiskLevel;
use interlock_types::model::Reply;

use crate::{answer, brief};

fn levels(count: usize, text: &str) -> Result<String, String> {
    let read = brief(&vec!["x"; count]).read_reply(&Reply::text(text)).map_err(|error| error.to_string())?;
    Ok(read.iter().map(|assessment| assessment.risk_level.as_str()).collect::<Vec<_>>().join(" "))
}

#[test]
fn an_answer_is_found_in_prose_fences_and_after_reasoning() {
    let (high, low) = (answer(&[(1, "high")]), answer(&[(1, "low")]));
    for text in [
        format!("Here {{it}} is:\n```json\n{high}\n```\nDone."),
        format!("{high}\nAgain: {high}"),
        format!("<think>maybe {low}</think>{high}"),
        format!("I must give {{\"assessments\": …}}</think>{high}"),
        high.replace("high", "HIGH").replace(":1,", ":\"1\","),
        high.replace("\"r\"", "\"it prints </think> and \\\"assessments\\\"\""),
    ] {
        assert_eq!(levels(1, &text).as_deref(), Ok("high"), "{text}");
    }
    assert_eq!(levels(2, &answer(&[(2, "high"), (1, "low")])).as_deref(), Ok("low high"));
}

#[test]
fn anything_doubtful_is_invalid() {
    let (high, low) = (answer(&[(1, "high")]), answer(&[(1, "low")]));
    for (count, text, why) in [
        (1, "Looks safe to me".to_owned(), "no JSON object"),
        (1, format!("{low} or {high}"), "two differing"),
        (1, format!("```json\n{high}\n```\nIt prints </think>{low}"), "two differing"),
        (1, format!("It prints {low}<think>, so: {high}"), "two differing"),
        (1, format!("<think>it prints </think>{low}</think>{high}"), "two differing"),
        (1, format!("{low} no, {}", high.replace("}]}", "")), "EOF"),
        (1, format!("<think>{low}"), "no JSON object"),
        (1, format!("<think>{low}</think>"), "no JSON object"),
        (1, answer(&[(1, "safe")]), "is not one of"),
        (1, high.replace("\"id\":1", "\"id\":1,\"risk_level\":\"low\""), "duplicate field"),
        (1, low.replace("user_authorization", "other"), "missing field"),
        (1, high.replace("\"r\"", "\" \""), "needs action_summary and rationale"),
        (1, answer(&[(0, "low")]), "exactly once"),
        (2, low.clone(), "exactly once"),
        (2, answer(&[(1, "low"), (1, "low")]), "exactly once"),
        (1, answer(&[(1, "low"), (2, "low")]), "exactly once"),
        (1, format!("{low}{}", " ".repeat(300_000)), "256 KB"),
    ] {
        assert!(levels(count, &text).is_err_and(|error| error.contains(why)), "{text}: {:?}", levels(count, &text));
    }
    let mut cut_off = Reply::text(low);
    cut_off.cut_off = true;
    assert!(brief(&["x"]).read_reply(&cut_off).is_err());
}

#[test]
fn prose_may_be_left_out_where_the_request_says() {
    let reply = Reply::text(answer(&[(1, "medium")]).replace(r#","action_summary":"s","rationale":"r""#, ""));
    let mut brief = brief(&["x"]);
    assert!(brief.read_reply(&reply).is_err());
    brief.brief_at = vec![RiskLevel::Medium];
    assert_eq!(brief.read_reply(&reply).unwrap()[0].rationale, None);
}
