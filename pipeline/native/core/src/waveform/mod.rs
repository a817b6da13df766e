//! Waveforms that another simulator wrote.
//!
//! A [`Sampler`] turns a VCD into traces by its own clock and trigger, and reads a damaged one as
//! far as it goes. [`fst_to_vcd`] lets it read FST too, so one set of rules counts every toggle.

mod fst;
mod probe;
mod sampler;
mod steps;

pub use fst::fst_to_vcd;
pub use sampler::{Sampler, Sampling, Tally};
pub use steps::{Backwards, Flaws};
