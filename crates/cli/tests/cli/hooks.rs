//! `interlock hook`.
