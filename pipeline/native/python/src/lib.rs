//! `leakline._native`: the thin Python face of `leakline-core`. `_native.pyi` has the types.

use std::collections::BTreeMap;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use leakline_core as core;
use leakline_core::{Error, Field, Granularity, Group, Keys, Pipe, Role};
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

/// What each trace feeds the design.
#[pyclass(frozen, module = "leakline._native")]
struct Stimulus(core::Stimulus);

#[pymethods]
impl Stimulus {
    #[new]
    fn new(
        keys: [[u8; 32]; 4],
        fields: Vec<(usize, usize, String, Vec<u8>)>,
        warmup: usize,
        randomness: bool,
    ) -> PyResult<Self> {
        let [groups, inputs, masks, fresh] = keys;
        let field = |(bits, shares, role, value): (usize, usize, String, Vec<u8>)| {
            let role = match role.as_str() {
                "random" => Role::Random,
                "constant" => Role::Constant(value),
                "fixed" => Role::Fixed(value),
                "mask" => Role::Mask,
                _ => return Err(PyValueError::new_err(format!("unknown role {role:?}"))),
            };
            Ok(Field { bits, shares, role })
        };
        let fields = fields.into_iter().map(field).collect::<PyResult<_>>()?;
        let keys = Keys { groups, inputs, masks, fresh };
        core::Stimulus::new(keys, fields, warmup, randomness).map(Self).map_err(to_python)
    }

    fn groups(&self, start: u64, stop: u64) -> Vec<u8> {
        (start..stop).map(|trace| self.0.group(trace) as u8).collect()
    }

    fn frames(&self, start: u64, stop: u64) -> Vec<u8> {
        let mut frames = Vec::new();
        (start..stop).for_each(|trace| self.0.write_frame(trace, &mut frames));
        frames
    }
}

/// Exact, mergeable sums over traces.
#[pyclass(module = "leakline._native")]
struct Sums(core::Sums);

#[pymethods]
impl Sums {
    #[new]
    fn new(observers: std::num::NonZeroUsize) -> Self {
        Self(core::Sums::new(observers.get()))
    }

    #[staticmethod]
    fn from_bytes(bytes: &[u8]) -> PyResult<Self> {
        core::Sums::from_bytes(bytes).map(Self).map_err(to_python)
    }

    fn to_bytes(&self) -> Vec<u8> {
        self.0.to_bytes()
    }

    fn add(&mut self, group: u8, samples: Vec<u32>) -> PyResult<()> {
        let observers = self.0.observers();
        if !samples.len().is_multiple_of(observers) {
            return Err(PyValueError::new_err(format!("expected {observers} samples a cycle")));
        }
        self.0.add(to_group(group)?, core::Trace { samples: &samples, observers });
        Ok(())
    }

    fn merge(&mut self, other: &Self) -> PyResult<()> {
        self.0.merge(&other.0).map_err(to_python)
    }

    fn lengths(&self, group: u8) -> PyResult<BTreeMap<u64, u64>> {
        Ok(self.0.lengths(to_group(group)?).clone())
    }

    fn reach(&self, group: u8) -> PyResult<Vec<u64>> {
        Ok(self.0.reach(to_group(group)?))
    }

    fn varies(&self) -> bool {
        self.0.varies()
    }

    fn welch_t(&self) -> Vec<u8> {
        self.0.welch_t().into_iter().flat_map(f64::to_ne_bytes).collect()
    }
}

fn to_group(group: u8) -> PyResult<Group> {
    match group {
        0 => Ok(Group::Fixed),
        1 => Ok(Group::Random),
        _ => Err(PyValueError::new_err(format!("expected group 0 or 1, got {group}"))),
    }
}

/// Cuts a simulator's VCD into traces.
#[pyclass(module = "leakline._native")]
struct Recorder(core::Recorder<Pipe>);

#[pymethods]
impl Recorder {
    #[new]
    fn new(
        py: Python<'_>,
        descriptor: i32,
        granularity: &str,
        most_samples: usize,
        patience: Duration,
    ) -> PyResult<Self> {
        let granularity = match granularity {
            "design" => Granularity::Design,
            "module" => Granularity::Module,
            "signal" => Granularity::Signal,
            _ => return Err(PyValueError::new_err(format!("unknown granularity {granularity:?}"))),
        };
        if descriptor < 0 {
            return Err(PyValueError::new_err("a file descriptor is never negative"));
        }
        // SAFETY: the number is not negative, and is only duplicated, which fails if it is not open.
        let descriptor = unsafe { BorrowedFd::borrow_raw(descriptor) }.try_clone_to_owned()?;
        let pipe = Pipe::new(descriptor, patience)?;
        py.detach(|| core::Recorder::new(pipe, granularity, most_samples))
            .map(Self)
            .map_err(to_python)
    }

    #[getter]
    fn observers(&self) -> Vec<String> {
        self.0.observers().to_vec()
    }

    fn next_trace(&mut self, py: Python<'_>) -> PyResult<Option<Vec<u32>>> {
        py.detach(|| Ok(self.0.next_trace()?.map(|trace| trace.samples.to_vec())))
            .map_err(to_python)
    }

    fn accumulate(&mut self, py: Python<'_>, sums: &mut Sums, groups: &[u8]) -> PyResult<()> {
        if sums.0.observers() != self.0.observers().len() {
            return Err(PyValueError::new_err("the sums are for another number of observers"));
        }
        let groups = groups.iter().copied().map(to_group).collect::<PyResult<Vec<_>>>()?;
        let record = || {
            for group in groups {
                let Some(trace) = self.0.next_trace()? else { break };
                sums.0.add(group, trace);
            }
            Ok(())
        };
        py.detach(record).map_err(to_python)
    }
}

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::{Recorder, Stimulus, Sums};
}
