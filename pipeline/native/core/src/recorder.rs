//! From the simulator's VCD to one trace after another.
//!
//! The simulator frames each trace with comments. `$comment open T $end` says that cycle 0 begins
//! at time `T`, and a cycle lasts two time units. `$comment close N $end` ends a trace of `N`
//! cycles, and `$comment fault $end` abandons it. Changes between traces only set the state.

use std::io::Read;

use crate::observers::{Granularity, Observers};
use crate::vcd::{Event, Reader};
use crate::{Error, Result};

/// Cycles whose classes are added up side by side, in one vector register.
const LANES: usize = 8;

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
    observers: Observers,
    most_samples: usize,
    /// Toggles by class in the current cycle.
    counts: Vec<u32>,
    /// The same for the last few cycles, which `samples` does not have yet.
    pending: Vec<[u32; LANES]>,
    cycles: usize,
    samples: Vec<u32>,
}

impl<R: Read> Recorder<R> {
    /// Reads the declarations. A trace of more than `most_samples` samples will be refused.
    pub fn new(source: R, granularity: Granularity, most_samples: usize) -> Result<Self> {
        let (mut reader, header) = Reader::new(source)?;
        let observers = Observers::new(&header, granularity);
        reader.route(&observers.class_of);
        let counts = vec![0; observers.class_count];
        let pending = vec![[0; LANES]; observers.class_count];
        Ok(Self {
            reader,
            observers,
            most_samples,
            counts,
            pending,
            cycles: 0,
            samples: Vec::new(),
        })
    }

    /// What each sample of a cycle is for: the design, then modules, then signals.
    pub fn observers(&self) -> &[String] {
        &self.observers.names
    }

    /// The next trace, or `None` if the simulator reported a fault in its place.
    pub fn next_trace(&mut self) -> Result<Option<Trace<'_>>> {
        let mut origin = None;
        loop {
            let words = match self.reader.advance(&mut self.counts)? {
                Event::Comment(words) => words,
                Event::End => return Err(Error::Truncated),
                Event::Time(time) => {
                    if let Some(origin) = origin {
                        self.end_cycles_before(time.checked_sub(origin).map(|time| time / 2))?;
                    }
                    continue;
                }
            };
            let number = words.get(1).and_then(|word| word.parse().ok());
            match (words.first().map(String::as_str), number, origin) {
                (Some("open"), Some(_), None) => {
                    origin = number;
                    self.counts.fill(0);
                    self.cycles = 0;
                    self.samples.clear();
                }
                (Some("close"), Some(_), Some(_)) => {
                    self.end_cycles_before(number)?;
                    if self.counts.iter().any(|&count| count != 0) {
                        return Err(Error::Invalid("a trace has toggles after its end".into()));
                    }
                    self.add_up(self.cycles % LANES);
                    let observers = self.observers.names.len();
                    return Ok(Some(Trace { samples: &self.samples, observers }));
                }
                (Some("fault"), ..) => return Ok(None),
                _ => {
                    return Err(Error::Invalid(format!("misplaced comment {:?}", words.join(" "))));
                }
            }
        }
    }

    fn end_cycles_before(&mut self, cycle: Option<u64>) -> Result<()> {
        let Some(cycle) = cycle.filter(|&cycle| cycle >= self.cycles as u64) else {
            return Err(Error::Invalid("the simulator's time runs backwards".into()));
        };
        let observers = self.observers.names.len();
        if cycle > (self.most_samples / observers) as u64 {
            return Err(Error::TooLarge(format!(
                "{observers} modules or signals over {cycle} cycles or more make over {} samples",
                self.most_samples
            )));
        }
        while (self.cycles as u64) < cycle {
            let lane = self.cycles % LANES;
            for (pending, count) in self.pending.iter_mut().zip(&mut self.counts) {
                pending[lane] = std::mem::take(count);
            }
            self.cycles += 1;
            if lane == LANES - 1 {
                self.add_up(LANES);
            }
        }
        Ok(())
    }

    /// Turns the first `cycles` pending cycles into samples.
    fn add_up(&mut self, cycles: usize) {
        let (start, observers) = (self.samples.len(), self.observers.names.len());
        self.samples.resize(start + cycles * observers, 0);
        for (observer, classes) in self.observers.classes.iter().enumerate() {
            let mut totals = [0u32; LANES];
            for &class in classes {
                let counts = self.pending[class as usize];
                totals = std::array::from_fn(|lane| totals[lane].wrapping_add(counts[lane]));
            }
            for (cycle, &total) in totals[..cycles].iter().enumerate() {
                self.samples[start + cycle * observers + observer] = total;
            }
        }
    }
}
