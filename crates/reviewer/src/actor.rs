//! The reviewer as an actor, in front of a pool of workers.

use std::sync::Arc;

use interlock_types::model::ModelClient;
use interlock_types::{Assessed, FailureKind, ReviewFailure};
use ractor::factory::{
    Factory, FactoryArguments, FactoryMessage, Job, Worker, WorkerId, queues, routing, worker_builder,
};
use ractor::{Actor, ActorProcessingErr, ActorRef, RpcReplyPort};
use tokio_util::sync::CancellationToken;

use crate::{Brief, Channel};

/// How many reviews run at once. The mailbox is unbounded, so callers should keep no more than this in flight.
pub const WORKERS: usize = 4;

/// One review to run.
pub struct Order {
    /// What to assess.
    pub brief: Arc<Brief>,
    /// The models to try, in order.
    pub channels: Vec<Channel>,
    /// Ends the review, and its model request, at once.
    pub cancel: CancellationToken,
}

impl Order {
    /// A review of `brief`.
    pub fn new(brief: Arc<Brief>, channels: Vec<Channel>, cancel: CancellationToken) -> Self {
        Self { brief, channels, cancel }
    }
}

/// How a review went.
#[derive(Debug, Clone)]
pub struct Report {
    /// One assessment for each subject, in order.
    pub outcome: Result<Vec<Assessed>, ReviewFailure>,
    /// The channels that failed on the way, each with its cause.
    pub failed: Vec<(Channel, String)>,
}

/// What the reviewer can be asked.
pub enum Message {
    /// Runs one review.
    Review(Order, RpcReplyPort<Report>),
}

type Pool = ActorRef<FactoryMessage<(), Message>>;

/// Reviews through the [`ModelClient`] that it is started with. It stops if its pool dies.
pub struct ReviewerActor;

impl Actor for ReviewerActor {
    type Msg = Message;
    type State = Pool;
    type Arguments = Arc<dyn ModelClient>;

    async fn pre_start(&self, myself: ActorRef<Message>, client: Self::Arguments) -> Result<Pool, ActorProcessingErr> {
        type Router = routing::QueuerRouting<(), Message>;
        type Queue = queues::DefaultQueue<(), Message>;
        let arguments = FactoryArguments::builder()
            .worker_builder(Box::new(worker_builder(move |_| (ReviewWorker(client.clone()), ()))))
            .queue(Queue::default())
            .router(Router::default())
            .num_initial_workers(WORKERS)
            .build();
        let factory = Factory::<(), Message, (), ReviewWorker, Router, Queue>::default();
        Ok(Actor::spawn_linked(None, factory, arguments, myself.get_cell()).await?.0)
    }

    async fn handle(&self, _: ActorRef<Message>, message: Message, pool: &mut Pool) -> Result<(), ActorProcessingErr> {
        pool.dispatch((), message).map_err(|_| "the worker pool is gone".into())
    }
}

struct ReviewWorker(Arc<dyn ModelClient>);

impl Worker for ReviewWorker {
    type Key = ();
    type Message = Message;
    type State = ();
    type Arguments = ();

    async fn pre_start(&self, _: WorkerId, _: &Pool, (): ()) -> Result<(), ActorProcessingErr> {
        Ok(())
    }

    async fn handle(
        &self,
        worker: WorkerId,
        _: &Pool,
        job: Job<(), Message>,
        (): &mut (),
    ) -> Result<(), ActorProcessingErr> {
        let Message::Review(order, reply) = job.msg;
        tracing::debug!(worker, calls = order.brief.subjects.len(), "review started");
        let review = crate::run::review(self.0.as_ref(), order.brief, &order.channels);
        let report = order.cancel.run_until_cancelled(review).await.unwrap_or_else(|| Report {
            outcome: Err(ReviewFailure::new(FailureKind::Cancelled, "it was cancelled")),
            failed: Vec::new(),
        });
        // A caller that has gone needs no answer.
        let _ = reply.send(report);
        Ok(())
    }
}
