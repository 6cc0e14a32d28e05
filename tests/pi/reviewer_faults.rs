//! A reviewer that times out, errs or talks nonsense.

use interlock_xtask::rig::{Answer, assess_each};
use serde_json::json;

use crate::{World, assert_contains, eventually};

#[test]
fn each_fault_blocks_with_its_cause_and_the_next_call_works() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    let valid =
        r#"{"assessments":[{"id":1,"risk_level":"low","instruction_alignment":"direct","user_authorization":"high"}]}"#;
    for (answer, cause, requests) in [
        (Answer::Error(500, "the server broke".into()), "the server broke", 3),
        (Answer::Error(401, "bad key".into()), "bad key", 1),
        (Answer::Text("Sure, go ahead!".into()), "reply was invalid", 3),
        (Answer::Text(valid.replace("low", "harmless")), "is not one of", 3),
        (Answer::CutOff(valid.into()), "cut off", 3),
        (Answer::Raw("200 OK\r\ncontent-type: text/event-stream".into(), "data: {\"choi".into()), "review failed", 3),
    ] {
        let before = world.reviews().len();
        world.script.review_with(move |_| answer.clone());
        world.assert_blocks(&mut pi, cause);
        assert_eq!(world.reviews().len() - before, requests, "{cause}");
        world.script.review_by_marks();
        world.assert_works(&mut pi);
    }
}

#[test]
fn a_time_out_is_final() {
    let world = World::new(json!({"timeoutMs": 1000, "primaryModel": "scripted/first"}));
    let mut pi = world.start();
    world.script.review_with(|_| Answer::Hang);
    world.assert_blocks(&mut pi, "timed out after 1 s");
    assert!(world.reviews().iter().all(|request| request.field("model") == "first"));
    world.configure(json!({}));
    world.script.review_by_marks();
    world.assert_works(&mut pi);
}

#[test]
fn a_failed_channel_falls_back_and_only_the_person_is_told_once() {
    let world = World::new(json!({"primaryModel": "nowhere/none", "secondaryModel": "scripted/second"}));
    let mut pi = world.start();
    world.script.review_with(|request| match request.field("model").as_str() {
        Some("second") => Answer::Error(429, "insufficient_quota".into()),
        _ => assess_each(request, |_| json!({})),
    });
    world.assert_works(&mut pi);
    world.assert_works(&mut pi);
    let switches: Vec<_> = pi.notices().into_iter().filter(|notice| notice.contains("answered")).collect();
    assert_eq!(switches.len(), 2, "{switches:?}");
    assert_contains(&switches.join("\n"), &["nowhere/none failed", "scripted/second failed"]);
    assert!(!world.script.server.seen().last().unwrap().body.to_string().contains("nowhere"));
}

#[test]
fn an_abort_cancels_the_review() {
    let world = World::new(json!({}));
    let mut pi = world.start();
    world.script.review_with(|_| Answer::Hang);
    world.plan(&["touch a"]);
    pi.prompt("Go.").unwrap();
    eventually("review starts", || world.reviews().len() == 1);
    pi.send(&json!({"type": "abort"})).unwrap();
    assert!(pi.settle().unwrap()[0].is_error);
    assert_eq!((world.made("a").as_str(), world.reviews().len()), ("", 1));
    world.script.review_by_marks();
    world.assert_works(&mut pi);
}
