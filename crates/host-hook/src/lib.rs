//! Connects other harnesses' pre-tool hooks to the gate.
