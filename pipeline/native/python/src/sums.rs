use std::borrow::Cow;
use std::collections::BTreeMap;

use leakline_core as core;
use pyo3::buffer::{ElementType, PyUntypedBuffer};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::{packed, to_group, to_python};

/// Exact, mergeable sums over traces.
#[pyclass(module = "leakline._native")]
pub struct Sums(pub core::Sums);

fn doubles<'py>(py: Python<'py>, values: &[f64]) -> PyResult<Bound<'py, PyBytes>> {
    packed(py, values, f64::to_ne_bytes)
}

/// A buffer of bytes or of native 32-bit words, as words. It is copied only if it is not aligned.
fn words(buffer: &PyUntypedBuffer) -> PyResult<Cow<'_, [u32]>> {
    let format = buffer.format().to_string_lossy();
    let swapped = if cfg!(target_endian = "little") { &['>', '!'][..] } else { &['<'] };
    let kind = ElementType::from_format(buffer.format());
    if !matches!(kind, ElementType::UnsignedInteger { bytes: 1 | 4 })
        || format.starts_with(swapped)
        || (buffer.item_size() == 1 && buffer.dimensions() > 1)
    {
        let message = format!("expected samples as uint32 or bytes, got the format {format:?}");
        return Err(PyValueError::new_err(message));
    }
    if !buffer.is_c_contiguous() || !buffer.len_bytes().is_multiple_of(size_of::<u32>()) {
        return Err(PyValueError::new_err("expected samples as whole, C-contiguous 32-bit words"));
    }
    let (start, length) = (buffer.buf_ptr().cast::<u32>(), buffer.len_bytes() / size_of::<u32>());
    if length > 0 && start.is_aligned() {
        // SAFETY: these words are aligned, and are the buffer's for as long as it is borrowed.
        return Ok(Cow::Borrowed(unsafe { std::slice::from_raw_parts(start, length) }));
    }
    // SAFETY: each word is within the buffer.
    Ok((0..length).map(|index| unsafe { start.add(index).read_unaligned() }).collect())
}

#[pymethods]
impl Sums {
    #[new]
    #[pyo3(signature = (observers, order = 1, pairs = false, most_bytes = core::Sums::MOST_BYTES))]
    fn new(observers: usize, order: usize, pairs: bool, most_bytes: u64) -> PyResult<Self> {
        let shape = core::Shape { observers, order, pairs };
        core::Sums::with_shape(shape, most_bytes).map(Self).map_err(to_python)
    }

    #[getter]
    fn observers(&self) -> usize {
        self.0.observers()
    }

    #[getter]
    fn order(&self) -> usize {
        self.0.shape().order
    }

    #[getter]
    fn pairs(&self) -> bool {
        self.0.shape().pairs
    }

    fn empty_like(&self) -> Self {
        Self(self.0.empty_like())
    }

    #[staticmethod]
    #[pyo3(signature = (bytes, most_bytes = core::Sums::MOST_BYTES))]
    fn from_bytes(py: Python<'_>, bytes: &[u8], most_bytes: u64) -> PyResult<Self> {
        py.detach(|| core::Sums::from_bytes_within(bytes, most_bytes)).map(Self).map_err(to_python)
    }

    fn to_bytes(&self, py: Python<'_>) -> Vec<u8> {
        py.detach(|| self.0.to_bytes())
    }

    fn add(&mut self, group: u8, samples: &Bound<'_, PyAny>) -> PyResult<()> {
        let buffer = PyUntypedBuffer::get(samples).ok().filter(|buffer| buffer.item_size() == 4);
        let samples = match buffer.as_ref().map(words) {
            Some(Ok(words)) => words,
            _ => Cow::Owned(samples.extract()?),
        };
        let observers = self.0.observers();
        if !samples.len().is_multiple_of(observers) {
            return Err(PyValueError::new_err(format!("expected {observers} samples a cycle")));
        }
        let trace = core::Trace { samples: &samples, observers };
        self.0.add(to_group(group)?, trace).map_err(to_python)
    }

    fn add_many(&mut self, groups: &[u8], samples: &Bound<'_, PyAny>) -> PyResult<()> {
        let groups = groups.iter().copied().map(to_group).collect::<PyResult<Vec<_>>>()?;
        let buffer = PyUntypedBuffer::get(samples)?;
        let words = words(&buffer)?;
        samples.py().detach(|| self.0.add_many(&groups, &words)).map_err(to_python)
    }

    fn merge(&mut self, py: Python<'_>, other: &Self) -> PyResult<()> {
        py.detach(|| self.0.merge(&other.0)).map_err(to_python)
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

    fn moments<'py>(
        &self,
        py: Python<'py>,
        group: u8,
    ) -> PyResult<(Bound<'py, PyBytes>, Bound<'py, PyBytes>)> {
        let group = to_group(group)?;
        let (means, variances) = py.detach(|| self.0.moments(group));
        Ok((doubles(py, &means)?, doubles(py, &variances)?))
    }

    #[pyo3(signature = (order = 1))]
    fn welch_t<'py>(&self, py: Python<'py>, order: usize) -> PyResult<Bound<'py, PyBytes>> {
        doubles(py, &py.detach(|| self.0.welch_t_at(order)).map_err(to_python)?)
    }

    fn pair_t<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyBytes>> {
        doubles(py, &py.detach(|| self.0.pair_t()).map_err(to_python)?)
    }
}
