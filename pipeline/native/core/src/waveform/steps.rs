//! A VCD's time steps, whatever is wrong with its end or its times.

use std::io::Read;

use crate::vcd::{Event, Reader};
use crate::{Error, Result};

/// The first place where time ran backwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Backwards {
    /// Counted from 1.
    pub line: u64,
    /// The time before.
    pub from: u64,
    /// The time on that line.
    pub to: u64,
}

/// What was wrong with a waveform, and did not stop its reading.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Flaws {
    /// The line in the middle of which it ends.
    pub cut_at_line: Option<u64>,
    /// Changes are taken in the order of the file all the same.
    pub backwards: Option<Backwards>,
}

pub struct Steps<R> {
    pub reader: Reader<R>,
    pub flaws: Flaws,
    /// Of the step that comes next, once a time has been read.
    time: Option<u64>,
    ended: bool,
}

impl<R: Read> Steps<R> {
    pub fn new(reader: Reader<R>) -> Self {
        Self { reader, flaws: Flaws::default(), time: None, ended: false }
    }

    /// Adds the toggles of the next time step to `counts`. False if there is none.
    ///
    /// A time that is repeated continues its step. Changes before the first time are at time 0.
    pub fn next(&mut self, counts: &mut [u32]) -> Result<bool> {
        while !self.ended {
            let event = self.reader.advance(counts);
            if self.time.is_none() && self.reader.has_values() {
                self.time = Some(0);
            }
            let cut = self.reader.ended_in_word();
            match event {
                Ok(Event::Comment(_)) => {}
                // With its last digits missing, a time would seem to run backwards.
                Ok(Event::Time(to)) if cut && self.time.is_some_and(|from| to < from) => {}
                Ok(Event::Time(to)) => match self.time.replace(to) {
                    Some(from) if from != to => {
                        if to < from {
                            let line = self.reader.line();
                            self.flaws.backwards.get_or_insert(Backwards { line, from, to });
                        }
                        return Ok(true);
                    }
                    _ => {}
                },
                Ok(Event::End) => return Ok(self.end(cut)),
                Err(Error::Truncated) => return Ok(self.end(true)),
                Err(Error::Syntax { .. }) if cut => return Ok(self.end(true)),
                Err(error) => return Err(error),
            }
        }
        Ok(false)
    }

    fn end(&mut self, cut: bool) -> bool {
        self.ended = true;
        self.flaws.cut_at_line = cut.then(|| self.reader.line());
        self.time.is_some()
    }
}
