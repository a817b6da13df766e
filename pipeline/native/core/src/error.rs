/// Why a waveform or a set of sums could not be used.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The stream could not be read.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// The stream ended where more was due.
    #[error("the waveform ends early")]
    Truncated,
    /// The text is not a VCD.
    #[error("line {line} of the waveform: {what}")]
    Syntax {
        /// Counted from 1.
        line: u64,
        /// What was expected, and what was there.
        what: String,
    },
    /// The input is well formed and needs more memory than is allowed.
    #[error("{0}")]
    TooLarge(String),
    /// Arguments or data that do not belong together.
    #[error("{0}")]
    Invalid(String),
    /// A trace could not go on: the kind and the details, which `leakline/sim/faults.py` explains.
    #[error("a trace ended with fault {0}: {1:?}")]
    Fault(u32, [u32; 3]),
    /// Storage with this name keeps changing after one edge of a clock.
    #[error("{0}")]
    Restless(String),
    /// The caller asked for it.
    #[error("the simulation was interrupted")]
    Interrupted,
}

impl Error {
    pub(crate) fn too_many_samples(observers: usize, cycles: u64, most: usize) -> Self {
        Self::TooLarge(format!(
            "{observers} modules or signals over {cycles} cycles or more make over {most} samples"
        ))
    }
}

/// The result of anything in this crate that can fail.
pub type Result<T> = std::result::Result<T, Error>;
