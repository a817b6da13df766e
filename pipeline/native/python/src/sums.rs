use std::collections::BTreeMap;

use leakline_core as core;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::{to_group, to_python};

/// Exact, mergeable sums over traces.
#[pyclass(module = "leakline._native")]
pub struct Sums(pub core::Sums);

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
