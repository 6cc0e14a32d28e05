//! Calls that a tool makes. Pi presents them one by one, and runs each as soon as it is allowed.

use std::sync::Arc;
use std::time::Duration;

use interlock_gate::Situation;
use interlock_types::ToolCall;

use super::Calls;
use super::verdict::Verdict;

/// Calls with less than this between them count as having arrived together.
const PAUSE: Duration = Duration::from_millis(5);
const MAX_BATCH: usize = 64;

impl Calls {
    pub(super) fn present_nested(
        self: &Arc<Self>,
        parent: String,
        call: ToolCall,
        verdict: Verdict,
        situation: Situation,
    ) {
        let batches = &mut *self.batches.lock();
        let group = batches.arriving.entry(parent.clone()).or_default();
        group.push((call, verdict));
        if group.len() == 1 {
            tokio::spawn(self.clone().decide_nested(parent, situation));
        }
    }

    async fn decide_nested(self: Arc<Self>, parent: String, mut situation: Situation) {
        let count = || self.batches.lock().arriving.get(&parent).map_or(0, Vec::len);
        let mut seen = 0;
        while seen < count() && seen < MAX_BATCH {
            seen = count();
            tokio::time::sleep(PAUSE).await;
        }
        let group = self.batches.lock().arriving.remove(&parent).unwrap_or_default();
        // A result in the transcript belongs to the outermost call, and Pi numbers the inner ones under its id.
        situation.parent_call = parent.split('/').next().map(str::to_owned);
        let ends = parent.match_indices('/').map(|(end, _)| end).chain([parent.len()]);
        situation.ancestors = ends.filter_map(|end| parent.get(..end)).map(str::to_owned).collect();
        let batch = Arc::new(self.session.gate.open(group.iter().map(|(call, _)| call.clone()).collect(), situation));
        {
            let nested = &mut self.batches.lock().nested;
            nested.retain(|batch| batch.strong_count() > 0);
            nested.push(Arc::downgrade(&batch));
        }
        for (call, verdict) in group {
            let (outcome, allowed) = self.decide(&batch, call).await;
            let started = match allowed {
                Some(allowed) => allowed.start().await.map(Some),
                None => Ok(None),
            };
            self.answer(verdict, outcome, started).await;
        }
        batch.close().await;
        self.session.remember();
    }
}
