//! Starts the five actors, and restarts a dead one in its safest state.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use interlock_circuit::Breaker;
use interlock_circuit::actor::CircuitActor;
use interlock_classifier::actor::ClassifierActor;
use interlock_policy::actor::PolicyActor;
use interlock_reviewer::actor::ReviewerActor;
use interlock_rules::RuleStore;
use interlock_rules::actor::RulesActor;
use interlock_types::model::{ModelClient, Pending};
use ractor::{Actor, ActorCell, ActorProcessingErr, ActorRef, SpawnErr, SupervisionEvent};
use tokio::time::Instant;

use crate::actors::{Actors, Component};
use crate::host::notice::Notify;
use crate::{Fault, Notice};

/// An actor that dies more often than this stays down, blocking calls, until the window has room again.
const RESTARTS: usize = 5;
const RESTART_WINDOW: Duration = Duration::from_secs(60);

/// The actors run for as long as this lives.
pub(crate) struct Supervision(ActorRef<Restart>);

impl Supervision {
    // Boxed, or each host's crate would compile all of it again.
    pub(crate) fn start(
        actors: Actors,
        models: Arc<dyn ModelClient>,
        notify: Notify,
    ) -> Pending<'static, Result<Self, Fault>> {
        Box::pin(async move {
            let breaker = actors.last_breaker();
            let started = Actor::spawn(None, Supervisor { actors, models, notify }, breaker).await;
            Ok(Self(started.map_err(|error| Fault(format!("its actors did not start: {error}")))?.0))
        })
    }
}

impl Drop for Supervision {
    fn drop(&mut self) {
        self.0.kill();
    }
}

struct Supervisor {
    actors: Actors,
    models: Arc<dyn ModelClient>,
    notify: Notify,
}

struct Restart(Component);

type Restarts = HashMap<Component, VecDeque<Instant>>;

impl Supervisor {
    async fn start(&self, component: Component, breaker: Breaker, myself: ActorCell) -> Result<(), SpawnErr> {
        async fn linked<A: Actor>(actor: A, arguments: A::Arguments, parent: ActorCell) -> Result<ActorCell, SpawnErr> {
            Ok(Actor::spawn_linked(None, actor, arguments, parent).await?.0.get_cell())
        }
        let rules = RuleStore::after(self.actors.rule_ids_issued.load(Ordering::SeqCst));
        let cell = match component {
            Component::Classifier => linked(ClassifierActor, (), myself).await,
            Component::Reviewer => linked(ReviewerActor, self.models.clone(), myself).await,
            Component::Policy => linked(PolicyActor, (), myself).await,
            Component::Circuit => linked(CircuitActor, breaker, myself).await,
            Component::Rules => linked(RulesActor, rules, myself).await,
        };
        cell.map(|cell| self.actors.insert(component, cell))
    }
}

impl Actor for Supervisor {
    type Msg = Restart;
    type State = Restarts;
    type Arguments = Breaker;

    async fn pre_start(&self, myself: ActorRef<Restart>, breaker: Breaker) -> Result<Restarts, ActorProcessingErr> {
        for component in Component::ALL {
            self.start(component, breaker.clone(), myself.get_cell()).await?;
        }
        Ok(Restarts::new())
    }

    async fn handle(
        &self,
        myself: ActorRef<Restart>,
        Restart(component): Restart,
        restarts: &mut Restarts,
    ) -> Result<(), ActorProcessingErr> {
        let recent = restarts.entry(component).or_default();
        recent.retain(|time| time.elapsed() < RESTART_WINDOW);
        if let Some(oldest) = recent.front().filter(|_| recent.len() >= RESTARTS) {
            myself.send_after(RESTART_WINDOW.saturating_sub(oldest.elapsed()), move || Restart(component));
            return Ok(());
        }
        recent.push_back(Instant::now());
        if self.start(component, Breaker::opened(), myself.get_cell()).await.is_err() {
            myself.cast(Restart(component))?;
        }
        Ok(())
    }

    async fn handle_supervisor_evt(
        &self,
        myself: ActorRef<Restart>,
        event: SupervisionEvent,
        _: &mut Restarts,
    ) -> Result<(), ActorProcessingErr> {
        if let SupervisionEvent::ActorTerminated(dead, ..) | SupervisionEvent::ActorFailed(dead, _) = event
            && let Some(component) = self.actors.remove(&dead)
        {
            tracing::error!(%component, "actor died");
            if component == Component::Rules {
                (self.notify)(Notice::RulesLost);
            }
            myself.cast(Restart(component))?;
        }
        Ok(())
    }
}
