//! `leakline._native`: the thin Python face of `leakline-core`. `_native.pyi` has the types.

mod gates;
mod names;
mod probing;
mod recorder;
mod stimulus;
mod sums;
mod waveform;

use leakline_core::{Error, Granularity, Group};
use pyo3::create_exception;
use pyo3::exceptions::{PyEOFError, PyException, PyInterruptedError, PyMemoryError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

create_exception!(leakline._native, FaultError, PyException, "A trace could not go on.");
create_exception!(leakline._native, RestlessError, PyException, "Storage does not settle.");

fn to_python(error: Error) -> PyErr {
    match error {
        Error::Io(error) => error.into(),
        Error::Truncated => PyEOFError::new_err(error.to_string()),
        Error::TooLarge(_) => PyMemoryError::new_err(error.to_string()),
        Error::Fault(kind, details) => FaultError::new_err((kind, details)),
        Error::Restless(name) => RestlessError::new_err(name),
        Error::Interrupted => PyInterruptedError::new_err(error.to_string()),
        Error::Syntax { .. } | Error::Invalid(_) => PyValueError::new_err(error.to_string()),
    }
}

/// The bytes of each item, written straight into Python's memory.
fn packed<'py, T: Copy, const N: usize>(
    py: Python<'py>,
    items: &[T],
    to_bytes: impl Fn(T) -> [u8; N],
) -> PyResult<Bound<'py, PyBytes>> {
    PyBytes::new_with(py, N * items.len(), |bytes| {
        let slots = bytes.as_chunks_mut::<N>().0.iter_mut();
        slots.zip(items).for_each(|(slot, &item)| *slot = to_bytes(item));
        Ok(())
    })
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
    use super::gates::{Engine, use_instructions};
    #[pymodule_export]
    use super::names::covered;
    #[pymodule_export]
    use super::probing::{ProbeCounts, ProbeLayout, ProbePass};
    #[pymodule_export]
    use super::recorder::Recorder;
    #[pymodule_export]
    use super::stimulus::Stimulus;
    #[pymodule_export]
    use super::sums::Sums;
    #[pymodule_export]
    use super::waveform::{Waveform, fst_to_vcd};
    #[pymodule_export]
    use super::{FaultError, RestlessError};
}
