//! From time steps to cycles, and from cycles to traces.

use std::io::Read;
use std::mem::{replace, take};

use super::probe::Probe;
use super::steps::{Flaws, Steps};
use crate::vcd::{Header, Reader};
use crate::{Error, Observers, Result, Selection};

/// How a waveform becomes traces. Signals are indices into [`Header::widths`].
#[derive(Clone, Debug, Default)]
pub struct Sampling {
    /// Who observes what.
    pub selection: Selection,
    /// Each time step in which it rises starts a cycle, and what comes before the first is a cycle
    /// too. Without a clock, each time step is one.
    pub clock: Option<usize>,
    /// Each cycle in which it rises starts a trace. Without a trigger the waveform is one trace.
    pub trigger: Option<usize>,
    /// A trace ends before the first cycle in which the trigger is never high, not at the next rise.
    pub while_high: bool,
    /// A sample is the number of bits that are 1 at the end of the cycle, not the toggles in it.
    pub weight: bool,
}

/// Counts over all that has been read.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    /// Of the observed signals, in traces or not.
    pub toggles: u64,
    /// Those of them that are in no trace.
    pub toggles_outside: u64,
    /// The clock's rising edges.
    pub edges: u64,
}

/// Time steps that belong together.
#[derive(Clone, Default)]
struct Cycle {
    steps: u64,
    /// By class.
    toggles: Vec<u64>,
    /// By slot, if weights are wanted.
    weights: Vec<u32>,
    trigger_rose: bool,
    trigger_was_high: bool,
}

/// Cuts any simulator's VCD into traces, and holds only one of them in memory.
pub struct Sampler<R> {
    steps: Steps<R>,
    observers: Observers,
    clock: Option<Probe>,
    trigger: Option<Probe>,
    while_high: bool,
    weight: bool,
    most_samples: usize,
    /// The toggles of one time step, by slot: the classes, then the clock and the trigger.
    counts: Vec<u32>,
    cycle: Cycle,
    in_trace: bool,
    samples: Vec<u32>,
    tally: Tally,
}

impl<R: Read> Sampler<R> {
    /// Takes what [`Reader::new`] gave. A trace of more than `most_samples` will be refused.
    pub fn new(
        mut reader: Reader<R>,
        header: &Header,
        sampling: &Sampling,
        most_samples: usize,
    ) -> Result<Self> {
        let observers = Observers::new(header, &sampling.selection);
        let classes = observers.class_count;
        let clock = sampling.clock.map(|signal| Probe::new(signal, classes));
        let trigger = sampling.trigger.map(|signal| Probe::new(signal, classes + 1));
        let mut slots = observers.class_of.clone();
        for probe in clock.iter().chain(&trigger) {
            if header.widths.get(probe.signal) != Some(&1) || sampling.clock == sampling.trigger {
                let what = "the clock and the trigger must be different signals of one bit";
                return Err(Error::Invalid(what.into()));
            }
            slots[probe.signal] = probe.slot as u32;
        }
        reader.route(&slots);
        let weights = vec![0; if sampling.weight { classes + 2 } else { 0 }];
        Ok(Self {
            steps: Steps::new(reader),
            observers,
            in_trace: trigger.is_none(),
            clock,
            trigger,
            while_high: sampling.while_high,
            weight: sampling.weight,
            most_samples,
            counts: vec![0; classes + 2],
            cycle: Cycle { toggles: vec![0; classes], weights, ..Cycle::default() },
            samples: Vec::new(),
            tally: Tally::default(),
        })
    }

    /// What each sample of a cycle is for.
    pub fn observers(&self) -> &Observers {
        &self.observers
    }

    /// How many signals are in the scope.
    pub fn observed_signals(&self) -> usize {
        let observed = &self.observers.classes[0];
        self.observers.class_of.iter().filter(|class| observed.binary_search(class).is_ok()).count()
    }

    /// Complete once [`Self::next_trace`] has given `None`.
    pub fn tally(&self) -> Tally {
        self.tally
    }

    /// Likewise.
    pub fn flaws(&self) -> Flaws {
        self.steps.flaws
    }

    /// How many bits of the values read so far, in the scope or not, were neither 0 nor 1.
    pub fn unknown_bits(&self) -> u64 {
        self.steps.reader.unknown_bits()
    }

    /// The samples of the next trace, cycle after cycle, or `None` after the last.
    pub fn next_trace(&mut self) -> Result<Option<Vec<u32>>> {
        while self.steps.next(&mut self.counts)? {
            let reader = &self.steps.reader;
            let rose =
                |probe: &mut Probe| probe.rose(self.counts[probe.slot], reader.level(probe.signal));
            let (edge, triggered) =
                (self.clock.as_mut().map(rose), self.trigger.as_mut().map(rose));
            self.tally.edges += u64::from(edge == Some(true));
            let finished = if edge == Some(false) { None } else { self.end_cycle()? };
            self.add_step(triggered == Some(true));
            if finished.is_some() {
                return Ok(finished);
            }
        }
        Ok(self.end_cycle()?.or_else(|| self.take_trace()))
    }

    fn add_step(&mut self, triggered: bool) {
        let cycle = &mut self.cycle;
        cycle.steps += 1;
        cycle.trigger_rose |= triggered;
        cycle.trigger_was_high |= triggered || self.trigger.as_ref().is_some_and(Probe::is_high);
        // Only the next step will tell whether this one ends the cycle, and by then it is too late.
        if self.weight {
            cycle.weights.fill(0);
            self.steps.reader.weigh(&mut cycle.weights);
        }
        for probe in self.clock.iter().chain(&self.trigger) {
            let class = self.observers.class_of[probe.signal] as usize;
            cycle.toggles[class] += u64::from(take(&mut self.counts[probe.slot]));
            if self.weight {
                cycle.weights[class] += cycle.weights[probe.slot];
            }
        }
        for (total, count) in cycle.toggles.iter_mut().zip(&mut self.counts) {
            *total += u64::from(take(count));
        }
    }

    /// Gives the trace that ended before this cycle, if one did.
    fn end_cycle(&mut self) -> Result<Option<Vec<u32>>> {
        if take(&mut self.cycle.steps) == 0 {
            return Ok(None);
        }
        let (rose, high) =
            (take(&mut self.cycle.trigger_rose), take(&mut self.cycle.trigger_was_high));
        let fell = self.while_high && self.trigger.is_some() && !high;
        let ended = (rose || fell) && replace(&mut self.in_trace, rose);
        let finished = if ended { self.take_trace() } else { None };
        let toggles = self.sum(0, false);
        self.tally.toggles += toggles;
        if self.in_trace {
            self.add_samples()?;
        } else {
            self.tally.toggles_outside += toggles;
        }
        self.cycle.toggles.fill(0);
        Ok(finished)
    }

    fn add_samples(&mut self) -> Result<()> {
        let (observers, most) = (self.observers.names.len(), self.most_samples);
        if self.samples.len() + observers > most {
            let cycles = self.samples.len() / observers + 1;
            return Err(Error::too_many_samples(observers, cycles as u64, most));
        }
        for observer in 0..observers {
            let sample = u32::try_from(self.sum(observer, self.weight))
                .map_err(|_| Error::TooLarge("one cycle has over 2^32 toggles".into()))?;
            self.samples.push(sample);
        }
        Ok(())
    }

    fn sum(&self, observer: usize, weight: bool) -> u64 {
        let Cycle { toggles, weights, .. } = &self.cycle;
        let classes = self.observers.classes[observer].iter().map(|&class| class as usize);
        classes.map(|class| if weight { weights[class].into() } else { toggles[class] }).sum()
    }

    fn take_trace(&mut self) -> Option<Vec<u32>> {
        (!self.samples.is_empty()).then(|| take(&mut self.samples))
    }
}
