//! From the simulator's VCD to one trace after another.
//!
//! The simulator frames each trace with comments. `$comment open T P $end` says that cycle 0 begins
//! at time `T`, and that a cycle lasts `P` time units. `$comment mark M N $end` puts mark `M` before
//! cycle `N`. `$comment close N $end` ends a trace of `N` cycles, and `$comment fault $end` abandons
//! it. Changes between traces only set the state.

use std::io::Read;
use std::ops::Range;

use crate::vcd::{Event, Header, Reader};
use crate::view::Windows;
use crate::{Error, Moment, Observers, Result, View};

/// Cycles whose classes are added up side by side, in one vector register.
const LANES: usize = 8;
const MOST_CYCLES: u64 = 1 << 32;

/// The toggles that each observer saw in each cycle.
#[derive(Clone, Copy)]
pub struct Trace<'a> {
    /// Cycle after cycle.
    pub samples: &'a [u32],
    /// The number of samples in a cycle.
    pub observers: usize,
}

/// Cuts a stream into traces.
pub struct Recorder<R> {
    reader: Reader<R>,
    header: Header,
    observers: Observers,
    view: View,
    windows: Windows,
    most_samples: usize,
    /// Toggles by class in the current cycle.
    counts: Vec<u32>,
    /// The same for the last few rows, which `samples` does not have yet.
    pending: Vec<[u32; LANES]>,
    /// And for each observer that is apart.
    pending_apart: Vec<[u32; LANES]>,
    cycles: u64,
    /// The cycles that were kept.
    rows: usize,
    samples: Vec<u32>,
}

impl<R: Read> Recorder<R> {
    /// Reads the declarations. A trace of more than `most_samples` samples will be refused.
    pub fn new(source: R, view: View, most_samples: usize) -> Result<Self> {
        view.check()?;
        let (mut reader, header) = Reader::new(source)?;
        let observers = Observers::new(&header, &view.selection);
        reader.route(&observers.class_of);
        Ok(Self {
            counts: vec![0; observers.class_count],
            pending: vec![[0; LANES]; observers.class_count],
            pending_apart: vec![[0; LANES]; view.apart_cycles.len()],
            windows: Windows::default(),
            cycles: 0,
            rows: 0,
            samples: Vec::new(),
            reader,
            header,
            observers,
            view,
            most_samples,
        })
    }

    /// What the waveform declares.
    pub fn header(&self) -> &Header {
        &self.header
    }

    /// What each sample of a cycle is for: the design, then modules, then signals.
    pub fn observers(&self) -> &Observers {
        &self.observers
    }

    /// The cycles of the last trace that were excluded.
    pub fn excluded(&self) -> &[Range<u64>] {
        &self.windows.spans
    }

    /// The next trace, or `None` if the simulator reported a fault in its place. `number` decides
    /// its noise.
    pub fn next_trace(&mut self, number: u64) -> Result<Option<Trace<'_>>> {
        let mut clock: Option<(u64, u64)> = None;
        loop {
            let words = match self.reader.advance(&mut self.counts)? {
                Event::Comment(words) => words,
                Event::End => return Err(Error::Truncated),
                Event::Time(time) => {
                    if let Some((origin, period)) = clock {
                        self.end_cycles_before(time.checked_sub(origin).map(|time| time / period))?;
                    }
                    continue;
                }
            };
            let [first, second] = [1, 2].map(|index| words.get(index)?.parse::<u64>().ok());
            match (words.first().map(String::as_str), first, second, clock) {
                (Some("open"), Some(origin), Some(period @ 1..), None) => {
                    clock = Some((origin, period));
                    self.counts.fill(0);
                    self.windows.restart(&self.view);
                    self.windows.pass(&self.view, Moment::Cycle(0));
                    (self.cycles, self.rows) = (0, 0);
                    self.samples.clear();
                }
                (Some("mark"), Some(mark), Some(_), Some(_)) => {
                    self.end_cycles_before(second)?;
                    self.windows.pass(&self.view, Moment::Mark(mark));
                }
                (Some("close"), Some(_), _, Some(_)) => {
                    self.end_cycles_before(first)?;
                    return self.finish(number).map(Some);
                }
                (Some("fault"), ..) => return Ok(None),
                _ => {
                    return Err(Error::Invalid(format!("misplaced comment {:?}", words.join(" "))));
                }
            }
        }
    }

    fn finish(&mut self, number: u64) -> Result<Trace<'_>> {
        if self.counts.iter().any(|&count| count != 0) {
            return Err(Error::Invalid("a trace has toggles after its end".into()));
        }
        self.add_up(self.rows % LANES);
        if let Some(noise) = &self.view.noise {
            noise.add(number, &mut self.samples);
        }
        Ok(Trace { samples: &self.samples, observers: self.observers.names.len() })
    }

    fn end_cycles_before(&mut self, cycle: Option<u64>) -> Result<()> {
        let Some(cycle) = cycle.filter(|&cycle| cycle >= self.cycles) else {
            return Err(Error::Invalid("the simulator's time runs backwards".into()));
        };
        let observers = self.observers.names.len();
        let rows = self.view.cycles.as_ref().map_or(cycle, |kept| cycle.min(kept.len() as u64));
        if cycle > MOST_CYCLES || rows > (self.most_samples / observers) as u64 {
            return Err(Error::too_many_samples(observers, cycle, self.most_samples));
        }
        while self.cycles < cycle {
            self.end_cycle();
            self.cycles += 1;
            self.windows.pass(&self.view, Moment::Cycle(self.cycles));
        }
        Ok(())
    }

    fn end_cycle(&mut self) {
        let excluded = self.windows.excludes(self.cycles);
        let kept = self.view.keeps(self.cycles, self.rows);
        if excluded || !kept || self.view.weight {
            self.counts.fill(0);
        }
        if !kept {
            return;
        }
        if self.view.weight && !excluded {
            self.reader.weigh(&mut self.counts);
        }
        let lane = self.rows % LANES;
        let apart =
            &self.observers.classes[self.observers.names.len() - self.pending_apart.len()..];
        for ((total, classes), cycles) in
            self.pending_apart.iter_mut().zip(apart).zip(&self.view.apart_cycles)
        {
            total[lane] = 0;
            if cycles.iter().any(|range| range.contains(&self.cycles)) {
                for &class in classes {
                    total[lane] += std::mem::take(&mut self.counts[class as usize]);
                }
            }
        }
        for (pending, count) in self.pending.iter_mut().zip(&mut self.counts) {
            pending[lane] = std::mem::take(count);
        }
        self.rows += 1;
        if lane == LANES - 1 {
            self.add_up(LANES);
        }
    }

    /// Turns the first `rows` pending rows into samples.
    fn add_up(&mut self, rows: usize) {
        let (start, observers) = (self.samples.len(), self.observers.names.len());
        self.samples.resize(start + rows * observers, 0);
        let ordinary = self.observers.classes[..observers - self.pending_apart.len()].iter();
        let totals = ordinary.map(|classes| {
            classes.iter().fold([0u32; LANES], |totals, &class| {
                let counts = self.pending[class as usize];
                std::array::from_fn(|lane| totals[lane].wrapping_add(counts[lane]))
            })
        });
        for (observer, totals) in totals.chain(self.pending_apart.iter().copied()).enumerate() {
            for (row, &total) in totals[..rows].iter().enumerate() {
                self.samples[start + row * observers + observer] = total;
            }
        }
    }
}
