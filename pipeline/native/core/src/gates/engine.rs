//! Runs a netlist's traces, batch after batch.

use std::ops::Range;
use std::sync::Arc;

use super::activity::{Activity, Counter, TRACES, trace_in};
use super::batch::{Batch, Outcome};
use super::bench::{Bench, Probe, Unobserved};
use super::block::Block;
use super::circuit::Circuit;
use super::machine::Machine;
use super::meter::{Meter, Metered, Samples};
use super::netlist::{Net, Netlist};
use super::processor::Processor;
use super::program::{Program, Reader};
use super::samples::{MOST_SAMPLES_AT_ONCE, Summing, Traces};
use super::sight::Sight;
use super::supervision::Supervisor;
use super::watcher::{Span, Watcher};
use super::window::Window;
use super::word::LANES;
use crate::sums::Columns;
use crate::{Error, Group, Result, Stimulus, Sums, Trace, View};

/// These batches are profiled. A run that ends with them would not gain what the new order costs.
const PROFILED: Range<u64> = 2..4;

/// How one kind of design is run.
pub(super) trait Driver: Send {
    /// Brings the design from reset to the state that every trace starts from, and keeps that.
    fn boot(&mut self, bench: &mut Bench) -> Result<()>;
    fn run(
        &mut self,
        bench: &mut Bench,
        batch: &Batch<'_>,
        limits: &Limits<'_>,
        probe: &mut dyn Probe,
    ) -> Result<Outcome>;
}

pub(super) struct Limits<'a> {
    pub view: &'a View,
    observers: usize,
    most_samples: usize,
}

impl Limits<'_> {
    pub fn check(&self, window: &Window) -> Result<()> {
        let &Self { observers, most_samples, .. } = self;
        if window.rows > most_samples / observers {
            return Err(Error::too_many_samples(observers, window.cycles, most_samples));
        }
        Ok(())
    }
}

/// A netlist with its test bench and a view of it. After an error it is of no further use.
pub struct Engine {
    bench: Bench,
    driver: Box<dyn Driver>,
    booted: bool,
    frame_bytes: usize,
    view: View,
    sight: Sight,
    glitches: bool,
    /// Made when it is first needed, as a [`Watcher`] has no use for it.
    meter: Option<Meter>,
    most_samples: usize,
    /// The most rows that a trace has had, if any has run.
    longest: Option<usize>,
    excluded: Vec<Range<u64>>,
    /// Those that were observed.
    batches: u64,
}

impl Engine {
    /// `program` is what the Verilator bench reads. A trace of over `most_samples` is refused.
    pub fn new(
        netlist: Netlist,
        program: &[u8],
        view: View,
        glitches: bool,
        most_samples: usize,
    ) -> Result<Self> {
        view.check()?;
        let mut reader = Reader { rest: program, netlist: &netlist };
        let Program { is_processor, frame_bytes, output_bytes, wiring } = reader.program()?;
        let driver: Box<dyn Driver> = match is_processor {
            true => Box::new(Processor::read(&mut reader, output_bytes)?),
            false => Box::new(Block::read(&mut reader, output_bytes)?),
        };
        let clocks: Vec<_> = wiring.clocks.iter().filter_map(|clock| clock.net).collect();
        let machine = Machine::new(Circuit::new(&netlist, &clocks)?);
        Ok(Self {
            sight: Sight::new(&netlist, &view.selection)?,
            bench: Bench::new(Arc::new(netlist), machine, wiring),
            driver,
            booted: false,
            frame_bytes,
            view,
            glitches,
            meter: None,
            most_samples,
            longest: None,
            excluded: Vec::new(),
            batches: 0,
        })
    }

    /// From now on, a run ends with [`Error::Interrupted`] once this returns false.
    pub fn supervise(&mut self, supervisor: Option<Supervisor>) {
        self.bench.machine.supervision.supervisor = supervisor;
    }

    /// What is simulated.
    pub fn netlist(&self) -> &Netlist {
        &self.bench.netlist
    }

    /// The names, and who observes them.
    pub fn sight(&self) -> &Sight {
        &self.sight
    }

    /// For each net, whether it has a weight and the view's scope covers it.
    pub fn observed(&self) -> &[bool] {
        &self.sight.observed
    }

    /// The cycles that were excluded from the first trace of the last batch.
    pub fn excluded(&self) -> &[Range<u64>] {
        &self.excluded
    }

    /// The operations that ran, each on 512 lanes, and how many a cycle would take if all ran.
    pub fn operations(&self) -> (u64, usize) {
        self.bench.machine.operations()
    }

    /// Runs at most [`LANES`] traces to their ends, unobserved.
    pub fn run(&mut self, stimulus: &Stimulus, traces: Range<u64>) -> Result<Outcome> {
        let frames = self.frames(stimulus, traces)?;
        self.drive(stimulus, &frames, true, &mut Unobserved)
    }

    /// Adds these traces to `sums`.
    pub fn accumulate(
        &mut self,
        stimulus: &Stimulus,
        mut traces: Range<u64>,
        sums: &mut Sums,
    ) -> Result<()> {
        let observers = self.sight.observers.names.len();
        if sums.observers() != observers {
            return Err(Error::Invalid("the sums are for another number of observers".into()));
        }
        if sums.shape().pairs || self.view.noise.is_some() {
            while !traces.is_empty() {
                let recorded = self.record(stimulus, traces.clone())?;
                for (group, samples) in stimulus.groups(traces.clone()).zip(&recorded) {
                    sums.add(group, Trace { samples, observers })?;
                }
                traces.start += recorded.len() as u64;
            }
            return Ok(());
        }
        let mut summing = Summing { columns: Columns::like(sums), group: Group::Fixed };
        self.by_group(stimulus, traces, |this, group, _, frames| {
            summing.group = group;
            let outcome = this.measure(stimulus, frames, &mut summing)?;
            summing.columns.end(group, &outcome.rows)
        })?;
        sums.merge(&summing.columns.into_sums())
    }

    /// The samples of the first of these traces: at least one, and as many as fit in a batch.
    pub fn record(&mut self, stimulus: &Stimulus, traces: Range<u64>) -> Result<Vec<Vec<u32>>> {
        let observers = self.sight.observers.names.len();
        let room = self.longest.map_or(1, |rows| MOST_SAMPLES_AT_ONCE / (rows * observers).max(1));
        let end = traces.end.min(traces.start + room.clamp(1, LANES) as u64);
        let frames = self.frames(stimulus, traces.start..end)?;
        let trace = |_| Vec::with_capacity(self.longest.unwrap_or(0) * observers);
        let mut recorded = Traces { observers, lanes: (traces.start..end).map(trace).collect() };
        let outcome = self.measure(stimulus, &frames, &mut recorded)?;
        recorded.reach(self.longest.unwrap_or(0));
        for ((number, samples), rows) in traces.zip(&mut recorded.lanes).zip(outcome.rows) {
            samples.resize(rows * observers, 0);
            self.view.noise.iter().for_each(|noise| noise.add(number, samples));
        }
        Ok(recorded.lanes)
    }

    /// Shows these traces to `watcher`.
    pub fn watch(
        &mut self,
        stimulus: &Stimulus,
        traces: Range<u64>,
        watcher: &mut dyn Watcher,
    ) -> Result<()> {
        self.by_group(stimulus, traces, |this, group, numbers, frames| {
            watcher.begin(group, numbers)?;
            this.tune();
            let outcome = this.drive(stimulus, frames, false, &mut Watched(watcher))?;
            watcher.end(&outcome.rows)
        })
    }

    /// What some cells do in the first traces, of which there are [`TRACES`] for each of `batches`.
    /// A cell is the nets at its pins. One cycle in `one_in` is counted. The view must exclude none.
    pub fn activity(
        &mut self,
        stimulus: &Stimulus,
        batches: u64,
        cells: &[Vec<Net>],
        one_in: u64,
    ) -> Result<Activity> {
        let (mut counter, mut cycles) = (Counter::new(&self.bench.machine, cells, one_in)?, 0);
        for start in (0..batches).map(|batch| batch * TRACES as u64) {
            let frames = self.frames(stimulus, start..start + TRACES as u64)?;
            let frames: Vec<_> = frames.chunks(self.frame_bytes).collect();
            let repeated: Vec<_> = (0..LANES).map(|lane| frames[trace_in(lane)]).collect();
            let outcome = self.drive(stimulus, &repeated.concat(), false, &mut counter)?;
            counter.follow(&self.bench.machine, 0);
            cycles += outcome.cycles.iter().sum::<u64>() / (LANES / TRACES) as u64;
        }
        Ok(counter.finish(cycles))
    }

    /// Sorts traces into batches of one group, and gives each with its numbers and its frames.
    fn by_group(
        &mut self,
        stimulus: &Stimulus,
        traces: Range<u64>,
        mut run: impl FnMut(&mut Self, Group, &[u64], &[u8]) -> Result<()>,
    ) -> Result<()> {
        let mut batches =
            [Group::Fixed, Group::Random].map(|group| (group, Vec::new(), Vec::new()));
        for start in traces.clone().step_by(LANES) {
            let some = start..traces.end.min(start + LANES as u64);
            let frames = self.frames(stimulus, some.clone())?;
            let all = stimulus.groups(some.clone()).zip(some).zip(frames.chunks(self.frame_bytes));
            for ((group, number), frame) in all {
                let (_, numbers, frames) = &mut batches[group as usize];
                numbers.push(number);
                frames.extend_from_slice(frame);
                if numbers.len() == LANES {
                    run(self, group, numbers, frames)?;
                    numbers.clear();
                    frames.clear();
                }
            }
        }
        batches
            .iter()
            .filter(|(_, numbers, _)| !numbers.is_empty())
            .try_for_each(|(group, numbers, frames)| run(self, *group, numbers, frames))
    }

    fn frames(&self, stimulus: &Stimulus, traces: Range<u64>) -> Result<Vec<u8>> {
        let count = traces.end.saturating_sub(traces.start) as usize;
        if !(1..=LANES).contains(&count) {
            return Err(Error::Invalid(format!("expected 1 to {LANES} traces, got {count}")));
        }
        let mut frames = Vec::with_capacity(count * self.frame_bytes);
        stimulus.write_frames(traces, &mut frames);
        if frames.len() != count * self.frame_bytes {
            return Err(Error::Invalid("the stimulus is for another program".into()));
        }
        Ok(frames)
    }

    /// Before each batch that is observed.
    fn tune(&mut self) {
        if self.batches == PROFILED.start {
            self.bench.machine.start_profile();
        } else if self.batches == PROFILED.end {
            self.bench.machine.rearrange();
            self.meter = None;
        }
        self.batches += 1;
    }

    fn measure(
        &mut self,
        stimulus: &Stimulus,
        frames: &[u8],
        samples: &mut impl Samples,
    ) -> Result<Outcome> {
        self.tune();
        let mut meter = match self.meter.take() {
            Some(meter) => meter,
            None => Meter::new(&mut self.bench, &self.sight, &self.view, self.glitches)?,
        };
        let outcome =
            self.drive(stimulus, frames, false, &mut Metered { meter: &mut meter, samples })?;
        self.meter = Some(meter);
        Ok(outcome)
    }

    fn drive(
        &mut self,
        stimulus: &Stimulus,
        frames: &[u8],
        finish: bool,
        probe: &mut dyn Probe,
    ) -> Result<Outcome> {
        if !self.booted {
            self.bench.reset()?;
            self.driver.boot(&mut self.bench)?;
            self.booted = true;
        }
        let (frame_bytes, randomness) = (self.frame_bytes, stimulus.has_randomness());
        let batch = Batch { frames, frame_bytes, randomness, finish };
        let most_samples = if finish { usize::MAX } else { self.most_samples };
        let observers = self.sight.observers.names.len();
        let limits = Limits { view: &self.view, observers, most_samples };
        let outcome = self.driver.run(&mut self.bench, &batch, &limits, probe)?;
        self.longest = self.longest.max(outcome.rows.iter().max().copied());
        self.excluded.clone_from(&outcome.excluded);
        Ok(outcome)
    }
}

struct Watched<'a>(&'a mut dyn Watcher);

impl Probe for Watched<'_> {
    fn before(&mut self, machine: &Machine, spans: &[Span]) -> Result<()> {
        self.0.before(machine, spans)
    }

    fn edge(&mut self, machine: &mut Machine) -> Result<()> {
        machine.propagate();
        self.0.edge(machine)
    }

    fn after(&mut self, machine: &Machine, spans: &[Span]) -> Result<()> {
        self.0.after(machine, spans)
    }
}
