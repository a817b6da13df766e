//! What a test makes of a design's activity.

use std::ops::Range;

use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::SeedableRng;
use rand_distr::{Distribution, StandardNormal};

use crate::{Error, Result, Selection};

/// The point between two cycles.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Moment {
    /// Before this cycle.
    Cycle(u64),
    /// Whenever the simulator passes the mark with this number.
    Mark(u64),
}

/// Gaussian noise on every sample, rounded to an integer.
#[derive(Clone, Debug)]
pub struct Noise {
    /// A trace's number selects its stream.
    pub key: [u8; 32],
    /// The standard deviation, in toggles.
    pub sigma: f64,
}

impl Noise {
    /// Adds 8σ as well, which no test sees, so that samples stay positive.
    pub fn add(&self, trace: u64, samples: &mut [u32]) {
        let mut generator = ChaCha12Rng::from_seed(self.key);
        generator.set_stream(trace);
        let offset = (8.0 * self.sigma).ceil();
        for sample in samples {
            let noise: f64 = StandardNormal.sample(&mut generator);
            *sample = sample.saturating_add((offset + self.sigma * noise).round() as u32);
        }
    }
}

/// Everything that decides a trace's samples, given the waveform.
#[derive(Clone, Debug, Default)]
pub struct View {
    /// Who observes.
    pub selection: Selection,
    /// For each of [`Selection::apart`], the cycles in which only its own observer sees it. In any
    /// other cycle only the others do.
    pub apart_cycles: Vec<Vec<Range<u64>>>,
    /// From and to. Samples in these windows are zero, so that cycles keep their numbers.
    pub excluded: Vec<(Moment, Moment)>,
    /// Count the bits that are 1 at the end of each cycle, and not the toggles.
    pub weight: bool,
    /// Added last.
    pub noise: Option<Noise>,
    /// In rising order, the only cycles that a trace keeps.
    pub cycles: Option<Vec<u64>>,
}

impl View {
    pub(crate) fn check(&self) -> Result<()> {
        if self.apart_cycles.len() != self.selection.apart.len() {
            return Err(Error::Invalid("each pattern that is apart needs its cycles".into()));
        }
        Ok(())
    }

    /// Whether a trace keeps this cycle, when it has kept `rows` of those before.
    #[inline]
    pub(crate) fn keeps(&self, cycle: u64, rows: usize) -> bool {
        self.cycles.as_ref().is_none_or(|kept| kept.get(rows) == Some(&cycle))
    }
}

/// Which of a view's excluded windows are open.
#[derive(Clone, Default)]
pub struct Windows {
    open: Vec<bool>,
    /// The cycles of this trace that were excluded so far.
    pub spans: Vec<Range<u64>>,
}

impl Windows {
    pub fn restart(&mut self, view: &View) {
        self.open.clear();
        self.open.resize(view.excluded.len(), false);
        self.spans.clear();
    }

    pub fn pass(&mut self, view: &View, moment: Moment) {
        for (open, &(from, to)) in self.open.iter_mut().zip(&view.excluded) {
            *open = (*open || from == moment) && to != moment;
        }
    }

    /// Whether a cycle is excluded. To be asked once for each, in order.
    pub fn excludes(&mut self, cycle: u64) -> bool {
        let excluded = self.open.contains(&true);
        match self.spans.last_mut() {
            Some(span) if excluded && span.end == cycle => span.end += 1,
            _ if excluded => self.spans.push(cycle..cycle + 1),
            _ => {}
        }
        excluded
    }
}
