//! Tests of the crate's public interface, in one binary so that they link once.

mod differential;
mod malformed;
mod observers;
mod pipe;
mod recorder;
mod sampler;
mod simulators;
mod stimulus;
mod sums;
mod support;
mod toggles;
