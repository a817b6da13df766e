use std::sync::{Arc, Mutex, PoisonError};

use leakline_core as core;
use leakline_core::gates::simd::Level;
use leakline_core::gates::{self, Net, Netlist};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::recorder::View;
use crate::stimulus::Stimulus;
use crate::sums::Sums;
use crate::{names, packed, to_python};

/// Simulates a netlist, 512 traces at a time.
#[pyclass(frozen, module = "leakline._native")]
pub struct Engine {
    /// Gone after an error.
    engine: Mutex<Option<gates::Engine>>,
    /// What the supervisor raised.
    raised: Arc<Mutex<Option<PyErr>>>,
}

impl Engine {
    /// Lets other threads run meanwhile.
    pub(crate) fn with<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut gates::Engine) -> core::Result<T> + Send,
    ) -> PyResult<T> {
        let done = py.detach(|| {
            let mut slot = self.engine.lock().unwrap_or_else(PoisonError::into_inner);
            let failed = || core::Error::Invalid("the engine has failed before".into());
            let mut engine = slot.take().ok_or_else(failed)?;
            work(&mut engine).inspect(|_| *slot = Some(engine))
        });
        let raised = || self.raised.lock().ok()?.take();
        done.map_err(|error| raised().unwrap_or_else(|| to_python(error)))
    }
}

#[pymethods]
impl Engine {
    #[classattr]
    const LANES: usize = gates::LANES;
    #[classattr]
    const ACTIVITY_BATCH: usize = gates::activity::TRACES;

    #[new]
    #[pyo3(signature = (netlist, program, view, glitches, most_samples, joined = Vec::new()))]
    fn new(
        py: Python<'_>,
        netlist: &[u8],
        program: &[u8],
        view: View,
        glitches: bool,
        most_samples: usize,
        joined: Vec<String>,
    ) -> PyResult<Self> {
        let mut view: core::View = view.try_into()?;
        view.selection.joined.extend(joined);
        let build = || {
            gates::Engine::new(Netlist::from_json(netlist)?, program, view, glitches, most_samples)
        };
        let engine = Mutex::new(Some(py.detach(build).map_err(to_python)?));
        Ok(Self { engine, raised: Arc::default() })
    }

    fn supervise(&self, py: Python<'_>, check: Py<PyAny>) -> PyResult<()> {
        let raised = Arc::clone(&self.raised);
        let wanted = move || {
            let answer =
                Python::attach(|py| py.check_signals().and_then(|()| check.call0(py).map(drop)));
            answer.map_err(|error| raised.lock().map(|mut raised| *raised = Some(error))).is_ok()
        };
        self.with(py, |engine| {
            engine.supervise(Some(Box::new(wanted)));
            Ok(())
        })
    }

    #[getter]
    fn usable(&self) -> bool {
        self.engine.try_lock().is_ok_and(|engine| engine.is_some())
    }

    #[getter]
    fn observers(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |engine| Ok(engine.sight().observers.names.clone()))
    }

    #[getter]
    fn unmatched(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |engine| Ok(engine.sight().observers.unmatched.clone()))
    }

    #[getter]
    fn excluded(&self, py: Python<'_>) -> PyResult<Vec<(u64, u64)>> {
        self.with(py, |engine| Ok(engine.excluded().iter().map(|s| (s.start, s.end - 1)).collect()))
    }

    fn paths(&self, py: Python<'_>) -> PyResult<Vec<String>> {
        self.with(py, |engine| Ok(names::paths(&engine.sight().header)))
    }

    fn sole_signals(&self, py: Python<'_>) -> PyResult<names::SoleSignals> {
        self.with(py, |engine| {
            let sight = engine.sight();
            Ok(names::sole_signals(&sight.header, &sight.observers))
        })
    }

    fn crossing(&self, py: Python<'_>) -> PyResult<names::Crossing> {
        self.with(py, |engine| {
            let sight = engine.sight();
            Ok(names::crossing(&sight.header, &sight.observers, |part| sight.holders[part].clone()))
        })
    }

    fn operations(&self, py: Python<'_>) -> PyResult<(u64, usize)> {
        self.with(py, |engine| Ok(engine.operations()))
    }

    fn run(
        &self,
        py: Python<'_>,
        stimulus: &Stimulus,
        start: u64,
        stop: u64,
    ) -> PyResult<(Vec<u64>, Vec<u8>)> {
        let outcome = self.with(py, |engine| engine.run(&stimulus.0, start..stop))?;
        Ok((outcome.cycles, outcome.outputs))
    }

    fn accumulate(
        &self,
        py: Python<'_>,
        stimulus: &Stimulus,
        start: u64,
        stop: u64,
        sums: &mut Sums,
    ) -> PyResult<()> {
        self.with(py, |engine| engine.accumulate(&stimulus.0, start..stop, &mut sums.0))
    }

    fn activity(
        &self,
        py: Python<'_>,
        stimulus: &Stimulus,
        batches: u64,
        cells: Vec<Vec<Net>>,
        one_in: u64,
    ) -> PyResult<(Vec<u8>, u64, u64)> {
        let found = self.with(py, |e| e.activity(&stimulus.0, batches, &cells, one_in))?;
        let mut bytes = Vec::with_capacity(16 * found.rows.len());
        for row in found.rows {
            bytes.extend(row.cell.to_le_bytes());
            bytes.extend(row.before.to_le_bytes());
            bytes.extend(row.after.to_le_bytes());
            bytes.extend(row.amount.to_le_bytes());
        }
        Ok((bytes, found.cycles, found.counted))
    }

    fn record<'py>(
        &self,
        py: Python<'py>,
        stimulus: &Stimulus,
        start: u64,
        stop: u64,
    ) -> PyResult<Vec<Bound<'py, PyBytes>>> {
        let traces = self.with(py, |engine| engine.record(&stimulus.0, start..stop))?;
        traces.into_iter().map(|samples| packed(py, &samples, u32::to_ne_bytes)).collect()
    }
}

/// Keeps this thread's engines to these instructions or fewer, and names those that they then use.
#[pyfunction]
pub fn use_instructions(most: &str) -> PyResult<&'static str> {
    const LEVELS: [(&str, Level); 3] =
        [("portable", Level::Portable), ("avx2", Level::Avx2), ("avx512", Level::Avx512)];
    let unknown =
        || PyValueError::new_err(format!("expected portable, avx2 or avx512, got {most:?}"));
    LEVELS.iter().find(|(name, _)| *name == most).ok_or_else(unknown)?.1.cap();
    Ok(LEVELS[Level::current() as usize].0)
}
