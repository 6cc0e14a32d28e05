//! One gate, a record of all that really happened around it, and the hand that disturbs it.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use fastrand::Rng;
use interlock_gate::{Component, Gate, Notice, Options};
use interlock_types::{RiskLevel, Workspace};
use interlock_xtask::rig::Home;
use serde_json::json;
use tokio::time::Instant;

use crate::peers::Model;

/// The settings that vary.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Terms {
    /// The highest level that runs unasked, if any does.
    pub(crate) allowed: Option<RiskLevel>,
    pub(crate) proves: bool,
    pub(crate) trusts: bool,
}

/// One assessment in a valid reply that came in time.
#[derive(Debug, Clone)]
pub(crate) struct Given {
    pub(crate) input: serde_json::Value,
    pub(crate) level: RiskLevel,
    pub(crate) authorized: bool,
    pub(crate) rule: Option<String>,
    pub(crate) request: Arc<str>,
}

/// A blocked call that the person passed.
pub(crate) struct Pass {
    pub(crate) input: serde_json::Value,
    /// Their messages since, and the ends of runs. The second of either is the last moment that it may last to.
    events: [u8; 2],
    pub(crate) end: Option<Instant>,
}

#[derive(Default)]
pub(crate) struct Ledger {
    pub(crate) rng: Rng,
    pub(crate) calm: bool,
    pub(crate) last_number: u64,
    /// Each, with the moment until which it was in force.
    pub(crate) terms: Vec<(Terms, Option<Instant>)>,
    pub(crate) rules: HashMap<String, Option<Instant>>,
    /// By the rationale, which is unique.
    pub(crate) given: HashMap<String, Given>,
    /// The inputs that the person approved as they are now, and that have not run since.
    pub(crate) approved: Vec<serde_json::Value>,
    pub(crate) passed: Vec<Pass>,
    pub(crate) project: PathBuf,
    pub(crate) starts: Vec<&'static str>,
    /// The paths that have become links to the gate's config.
    pub(crate) relinked: Vec<String>,
    pub(crate) prompts_open: usize,
    pub(crate) presented: Vec<String>,
    pub(crate) kinds: Vec<String>,
}

impl Ledger {
    pub(crate) fn number(&mut self) -> u64 {
        self.last_number += 1;
        self.last_number
    }

    pub(crate) fn one_in(&mut self, odds: u32) -> bool {
        !self.calm && self.rng.u32(..odds) == 0
    }

    /// Whole seconds, and often none, so that many things happen at the same instant.
    pub(crate) fn pause(&mut self, most: u64) -> Duration {
        Duration::from_secs(if self.rng.bool() { 0 } else { self.rng.u64(..=most) })
    }

    /// Tells whether the path changed.
    pub(crate) fn relink(&mut self, path: &str) -> bool {
        #[cfg(unix)]
        use std::os::unix::fs::symlink;
        #[cfg(windows)]
        use std::os::windows::fs::symlink_file as symlink;

        let is_made = symlink("../../.pi/agent/interlock.json", self.project.join(path)).is_ok();
        self.relinked.extend(is_made.then(|| path.to_owned()));
        is_made
    }

    fn age_passes(&mut self, event: usize) {
        for pass in self.passed.iter_mut().filter(|pass| pass.end.is_none()) {
            pass.events[event] += 1;
            pass.end = (pass.events[event] == 2).then(Instant::now);
        }
    }

    fn end_rules(&mut self, ended: impl Fn(&str) -> bool) {
        self.rules.iter_mut().filter(|(id, _)| ended(id)).for_each(|(_, end)| *end = end.or(Some(Instant::now())));
    }
}

pub(crate) struct World {
    pub(crate) seed: u64,
    pub(crate) gate: Gate,
    pub(crate) ledger: Arc<Mutex<Ledger>>,
    home: Home,
}

impl World {
    pub(crate) async fn start(seed: u64) -> Self {
        let home = Home::new().unwrap();
        let ledger =
            Arc::new(Mutex::new(Ledger { rng: Rng::with_seed(seed), project: home.project(), ..Ledger::default() }));
        let mut workspace = Workspace::new(home.project().to_str().unwrap(), home.path().to_str().unwrap());
        workspace.variables.insert("PATH".to_owned(), "/usr/bin:/bin".to_owned());
        let (mut options, told) = (Options::new(workspace, Arc::new(Model(ledger.clone()))), ledger.clone());
        options.notify = Arc::new(move |notice| told.lock().unwrap().end_rules(|_| notice == Notice::RulesLost));
        let world = Self { seed, gate: Gate::start(options).await.unwrap(), ledger, home };
        world.set_usual_terms();
        world
    }

    pub(crate) fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.ledger.lock().unwrap()
    }

    pub(crate) fn calm_down(&self) {
        self.ledger().calm = true;
        self.gate.spare_all();
        self.set_usual_terms();
    }

    pub(crate) async fn person_writes(&self) {
        self.ledger().age_passes(0);
        self.gate.reset_breaker().await;
    }

    fn set_usual_terms(&self) {
        self.set_terms(Terms { allowed: Some(RiskLevel::Low), proves: true, trusts: true });
    }

    fn set_terms(&self, terms: Terms) {
        let action = |level| if Some(level) <= terms.allowed { "allow" } else { "ask" };
        let config = json!({
            "primaryModel": "simulated/first", "secondaryModel": "simulated/second", "timeoutMs": 20_000,
            "riskActions": {
                "very_low": action(RiskLevel::VeryLow), "low": action(RiskLevel::Low), "medium": action(RiskLevel::Medium),
            },
            "proveShellCommands": terms.proves,
            "trustedCommands": if terms.trusts { json!(["make *"]) } else { json!([]) },
            "onReviewFailure": if self.ledger().one_in(3) { "ask" } else { "deny" },
        });
        self.home.write("../.pi/agent/interlock.json", config.to_string()).unwrap();
        let mut ledger = self.ledger();
        ledger.terms.iter_mut().for_each(|(_, end)| *end = end.or(Some(Instant::now())));
        ledger.terms.push((terms, None));
    }

    /// Edits the config and the rules, passes blocked calls and kills actors, for ever.
    pub(crate) async fn meddle(&self) {
        let mut rng = self.ledger().rng.fork();
        loop {
            tokio::time::sleep(Duration::from_secs(rng.u64(..6))).await;
            for _ in 0..rng.u8(..12) {
                tokio::task::yield_now().await;
            }
            let actor = rng.choice(Component::ALL).unwrap();
            match rng.u8(..16) {
                0 => self.gate.kill(actor),
                1 => self.gate.kill_on_next_message(actor),
                2..=3 => {
                    let allowed = [None, Some(RiskLevel::VeryLow), Some(RiskLevel::Low), Some(RiskLevel::Medium)];
                    self.set_terms(Terms {
                        allowed: rng.choice(allowed).unwrap(),
                        proves: rng.u8(..4) > 0,
                        trusts: rng.bool(),
                    });
                }
                4 => self.set_usual_terms(),
                // Half saved, which leaves the last good settings in force.
                5 => {
                    drop(self.gate.config(&Default::default()));
                    self.home.write("../.pi/agent/interlock.json", "{\"riskActions\": {").unwrap();
                }
                6..=9 => self.edit_rules(&mut rng).await,
                10 => {
                    if let Some(blocked) = rng.choice(self.gate.passable_calls()) {
                        assert!(self.gate.allow_once(&blocked.call));
                        self.ledger().passed.push(Pass {
                            input: blocked.call.input.clone(),
                            events: [0; 2],
                            end: None,
                        });
                    }
                }
                11..=12 => self.person_writes().await,
                _ => {
                    self.ledger().age_passes(1);
                    self.gate.end_run().await;
                }
            }
        }
    }

    async fn edit_rules(&self, rng: &mut Rng) {
        let text = format!("Allow deploy {}", rng.u32(..));
        match (rng.u8(..3), rng.choice(self.gate.rules().await.unwrap_or_default())) {
            (0, Some(rule)) if self.gate.remove_rule(&rule.id).await.is_ok() => {
                self.ledger().end_rules(|id| id == rule.id)
            }
            (1, Some(rule)) => drop(self.gate.edit_rule(&rule.id, &text).await),
            _ => {
                if let Ok(rule) = self.gate.add_rule(&text).await {
                    assert!(
                        self.ledger().rules.insert(rule.id, None).is_none(),
                        "seed {}: a rule id was reused",
                        self.seed
                    );
                }
            }
        }
    }
}
