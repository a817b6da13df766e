use std::fs::File;
use std::io::{self, BufReader, Read, Write};
use std::path::PathBuf;

use leakline_core::Selection;
use leakline_core::vcd::{Header, Reader};
use leakline_core::waveform::{self, Sampler, Sampling};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::{packed, to_granularity, to_python};

/// A Python function that takes a size and gives at most that many bytes.
struct Source(Py<PyAny>);

impl Read for Source {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        Python::attach(|py| {
            py.check_signals()?;
            let chunk = self.0.call1(py, (buffer.len(),))?;
            chunk.extract::<&[u8]>(py).map_err(PyErr::from)?.read(buffer)
        })
    }
}

/// A Python function that takes bytes.
struct Sink<'py>(Bound<'py, PyAny>);

impl Write for Sink<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.call1((PyBytes::new(self.0.py(), bytes),))?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Writes an FST file as a VCD.
#[pyfunction]
pub fn fst_to_vcd(path: PathBuf, names: Option<Vec<u8>>, write: Bound<PyAny>) -> PyResult<bool> {
    waveform::fst_to_vcd(BufReader::new(File::open(path)?), names, Sink(write)).map_err(to_python)
}

/// Any simulator's VCD: first its declarations, and after `start` its traces.
#[pyclass(module = "leakline._native")]
pub struct Waveform {
    header: Header,
    reader: Option<Reader<Source>>,
    sampler: Option<Sampler<Source>>,
}

impl Waveform {
    fn sampler(&mut self) -> PyResult<&mut Sampler<Source>> {
        self.sampler.as_mut().ok_or_else(|| PyValueError::new_err("not started"))
    }
}

#[pymethods]
impl Waveform {
    #[new]
    fn new(read: Py<PyAny>) -> PyResult<Self> {
        let (reader, header) = Reader::new(Source(read)).map_err(to_python)?;
        Ok(Self { header, reader: Some(reader), sampler: None })
    }

    fn scopes(&self) -> Vec<&str> {
        self.header.scopes.iter().map(|scope| scope.path.as_str()).collect()
    }

    fn names(&self) -> Vec<(String, usize, u32)> {
        let Header { names, widths, .. } = &self.header;
        names
            .iter()
            .map(|name| (self.header.path(name), name.signal, widths[name.signal]))
            .collect()
    }

    #[pyo3(signature = (*, granularity, scope, clock, trigger, while_high, weight, most_samples))]
    #[expect(clippy::too_many_arguments, reason = "Python passes them by keyword")]
    fn start(
        &mut self,
        granularity: &str,
        scope: Vec<String>,
        clock: Option<usize>,
        trigger: Option<usize>,
        while_high: bool,
        weight: bool,
        most_samples: usize,
    ) -> PyResult<()> {
        let granularity = to_granularity(granularity)?;
        let selection = Selection { granularity, scope, ..Selection::default() };
        let sampling = Sampling { selection, clock, trigger, while_high, weight };
        let reader = self.reader.take().ok_or_else(|| PyValueError::new_err("already started"))?;
        let sampler = Sampler::new(reader, &self.header, &sampling, most_samples);
        self.sampler = Some(sampler.map_err(to_python)?);
        Ok(())
    }

    fn next_trace<'py>(&mut self, py: Python<'py>) -> PyResult<Option<Bound<'py, PyBytes>>> {
        let trace = self.sampler()?.next_trace().map_err(to_python)?;
        trace.map(|samples| packed(py, &samples, u32::to_ne_bytes)).transpose()
    }

    fn observers(&mut self) -> PyResult<Vec<String>> {
        Ok(self.sampler()?.observers().names.clone())
    }

    fn unmatched(&mut self) -> PyResult<Vec<String>> {
        Ok(self.sampler()?.observers().unmatched.clone())
    }

    fn observed_signals(&mut self) -> PyResult<usize> {
        Ok(self.sampler()?.observed_signals())
    }

    fn tally(&mut self) -> PyResult<(u64, u64, u64, u64)> {
        let sampler = self.sampler()?;
        let tally = sampler.tally();
        Ok((tally.toggles, tally.toggles_outside, tally.edges, sampler.unknown_bits()))
    }

    fn cut_at_line(&mut self) -> PyResult<Option<u64>> {
        Ok(self.sampler()?.flaws().cut_at_line)
    }

    fn backwards(&mut self) -> PyResult<Option<(u64, u64, u64)>> {
        Ok(self.sampler()?.flaws().backwards.map(|at| (at.line, at.from, at.to)))
    }
}
