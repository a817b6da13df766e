//! What leakline runs once per sample: stimulus, waveform reading and exact statistics.
//!
//! A [`Stimulus`] says what each trace feeds the design. A [`Recorder`] turns the simulator's VCD
//! into [`Trace`]s, and [`Sums`] takes them in and gives Welch's t.

mod error;
mod observers;
mod pipe;
mod recorder;
mod stimulus;
mod sums;
pub mod vcd;

pub use error::{Error, Result};
pub use observers::Granularity;
pub use pipe::Pipe;
pub use recorder::{Recorder, Trace};
pub use stimulus::{Field, Group, Keys, Role, Stimulus};
pub use sums::Sums;
