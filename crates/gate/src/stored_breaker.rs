//! Keeps the circuit breaker between processes.
