//! One request: some of a brief's calls, with as much context as fits around them.

use interlock_types::model::Request;
use interlock_types::{Needs, RiskLevel, ToolCall};
use serde_json::{Value, json};

use crate::prompt::{Input, clip, json_line, system_prompt};
use crate::window::{Window, shrinking};
use crate::{Brief, Channel, Subject, inspect, reply};

pub(crate) const INPUT_CHARS: usize = 64_000;
const SIBLING_CHARS: usize = 16_000;
const ALL_SIBLINGS_BYTES: usize = 40_000;
const NAME_CHARS: usize = 200;

/// A subject as the model sees it.
pub(crate) struct Shown {
    /// Its place among the brief's subjects.
    pub(crate) index: usize,
    pub(crate) fields: Vec<(&'static str, Value)>,
    pub(crate) is_cut: bool,
}

impl Shown {
    pub(crate) fn new(index: usize, subject: &Subject) -> Self {
        Self::cut_to(index, subject, &Input::new(&subject.call.input), INPUT_CHARS)
    }

    /// With `limit` characters of input, and as many of each list of findings.
    pub(crate) fn cut_to(index: usize, subject: &Subject, input: &Input, limit: usize) -> Self {
        let Subject { call, findings } = subject;
        let cut_input = input.cut(limit);
        let mut is_cut = cut_input.is_some();
        let mut list = |list: Value| Input::new(&list).cut(limit).inspect(|_| is_cut = true).unwrap_or(list);
        let mut fields = vec![
            ("tool", json!(clip(&call.tool, NAME_CHARS))),
            ("input", cut_input.unwrap_or_else(|| call.input.clone())),
            ("facts", list(json!(findings.facts))),
        ];
        fields.extend(findings.private.map(|private| ("private", json!(private))));
        if call.shell_command().is_some() && findings.has_sandbox {
            let rights = findings.confined_with().map_or(json!(false), |rights| json!({ "rights": rights }));
            fields.push(("sandbox", if findings.needs == Needs::Credentials { json!("hooks") } else { list(rights) }));
        }
        // Why a command was not proven says nothing about its risk.
        if call.shell_command().is_none()
            || findings.private.is_some()
            || findings.floor.is_some()
            || findings.changes_gate
            || findings.unchecked
        {
            fields.push(("flagged", list(json!(findings.reasons))));
        }
        Self { index, fields, is_cut }
    }

    pub(crate) fn entry(&self, id: usize) -> Value {
        [("id", json!(id))].into_iter().chain(self.fields.iter().cloned()).collect()
    }
}

/// The calls that one request assesses.
#[derive(Default)]
pub(crate) struct Part(pub(crate) Vec<Shown>);

impl Part {
    /// The person is asked about a cut call at any level, and needs the reasons then.
    pub(crate) fn brief_at<'a>(&self, brief: &'a Brief) -> &'a [RiskLevel] {
        if self.0.iter().any(|shown| shown.is_cut) { &[] } else { &brief.brief_at }
    }

    /// The request with no evidence or siblings.
    pub(crate) fn bare_request(&self, brief: &Brief, channel: &Channel) -> Request {
        let calls: Vec<_> = self.0.iter().zip(1..).map(|(shown, id)| shown.entry(id)).collect();
        let user = format!("Assess:\n{}", json_line(&json!({ "calls": calls, "brief_at": self.brief_at(brief) })));
        let system = system_prompt(&brief.settings, &brief.rules);
        let mut request = Request::new(channel.model.clone(), channel.thinking, system, user);
        request.provider = brief.settings.providers.get(&channel.model.provider).cloned();
        request.reply_schema = Some(reply::schema());
        if brief.usable_guard().is_some() {
            request.tools = inspect::definitions();
        }
        request
    }

    pub(crate) fn request(&self, brief: &Brief, channel: &Channel, window: Window) -> Request {
        let mut request = self.bare_request(brief, channel);
        let mut room = window.room_after(&request);
        if !request.tools.is_empty() {
            room -= (room / 5).min(inspect::OUTPUT_CHARS);
        }
        let siblings = self.siblings(brief);
        let for_siblings = sibling_lines(&siblings, room / 3).len();
        let evidence = brief.evidence.render(room.saturating_sub(for_siblings), brief.settings.review_tool_results);
        let siblings = sibling_lines(&siblings, room.saturating_sub(evidence.len()));
        request.stable_prefix = evidence.len();
        request.user = [evidence, siblings, request.user].concat();
        request
    }

    /// The subjects of the other parts, then the brief's own siblings, each with whether it is blocked.
    fn siblings<'a>(&self, brief: &'a Brief) -> Vec<(&'a ToolCall, Input, bool)> {
        let others = brief.subjects.iter().enumerate().filter(|(at, _)| self.0.iter().all(|shown| shown.index != *at));
        let others = others.map(|(_, subject)| (&subject.call, false));
        let calls = others.chain(brief.siblings.iter().map(|sibling| (&*sibling.call, sibling.blocked)));
        calls.map(|(call, blocked)| (call, Input::new(&call.input), blocked)).collect()
    }
}

/// Cuts all siblings to one length, so that a long one can't crowd out the rest. Only then are the last left out.
fn sibling_lines(siblings: &[(&ToolCall, Input, bool)], room: usize) -> String {
    const WRAPPING: usize = 70;
    if siblings.is_empty() {
        return String::new();
    }
    let room = room.min(ALL_SIBLINGS_BYTES).saturating_sub(WRAPPING);
    let mut entries = Vec::new();
    for limit in shrinking(SIBLING_CHARS.min(room)) {
        let mut left = room;
        let entry = |(call, input, blocked): &(&ToolCall, Input, bool)| {
            let input = input.cut(limit).unwrap_or_else(|| call.input.clone());
            let entry = json_line(&json!({ "tool": clip(&call.tool, NAME_CHARS), "input": input, "blocked": blocked }));
            left = left.checked_sub(entry.len() + 1)?;
            Some(entry)
        };
        entries = siblings.iter().map_while(entry).collect();
        if entries.len() == siblings.len() {
            break;
        }
    }
    let left_out = siblings.len() - entries.len();
    entries.extend((left_out > 0).then(|| format!("\"[cut {left_out} more calls]\"")));
    format!("Context, not to assess:\n{{\"siblings\":[{}]}}\n", entries.join(","))
}
