//! Runs real programs in a throwaway home, against a scripted model on loopback.

mod home;
mod model;
mod pi;
mod script;

pub use home::Home;
pub use model::{Answer, ModelServer, Seen};
pub use pi::{Pi, ToolResult};
pub use script::{Script, assess_each, bash, tool};
