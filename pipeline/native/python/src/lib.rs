//! `leakline._native`: the thin Python face of `leakline-core`. `_native.pyi` has the types.

mod recorder;
mod stimulus;
mod sums;
mod waveform;

use leakline_core::{Error, Granularity, Group};
use pyo3::exceptions::{PyEOFError, PyMemoryError, PyValueError};
use pyo3::prelude::*;

fn to_python(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        Error::Truncated => PyEOFError::new_err(error.to_string()),
        Error::TooLarge(_) => PyMemoryError::new_err(error.to_string()),
        Error::Syntax { .. } | Error::Invalid(_) => PyValueError::new_err(error.to_string()),
    }
}

fn to_group(group: u8) -> PyResult<Group> {
    match group {
        0 => Ok(Group::Fixed),
        1 => Ok(Group::Random),
        _ => Err(PyValueError::new_err(format!("expected group 0 or 1, got {group}"))),
    }
}

fn to_granularity(name: &str) -> PyResult<Granularity> {
    match name {
        "design" => Ok(Granularity::Design),
        "module" => Ok(Granularity::Module),
        "signal" => Ok(Granularity::Signal),
        _ => Err(PyValueError::new_err(format!("unknown granularity {name:?}"))),
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::recorder::Recorder;
    #[pymodule_export]
    use super::stimulus::Stimulus;
    #[pymodule_export]
    use super::sums::Sums;
    #[pymodule_export]
    use super::waveform::{Waveform, fst_to_vcd};
}
