//! A streaming reader that counts the bit toggles in a value change dump (IEEE 1364, clause 18).
//!
//! A toggle is a change from 0 to 1 or from 1 to 0, with VHDL's L and H as 0 and 1. A change to or
//! from any other state is not one, and so neither is a signal's first value. Names that share an
//! identifier are one signal. Real, string and event variables are ignored.

#[cfg(target_arch = "x86_64")]
mod avx2;
mod header;
mod input;
mod state;

use std::io::Read;

pub use header::{Header, Name, Scope};
use input::Input;
pub use state::Level;
use state::State;

use crate::{Error, Result};

/// The error lacks its line.
type Applied = std::result::Result<(), String>;

/// What [`Reader::advance`] stopped at.
#[derive(Debug, PartialEq, Eq)]
pub enum Event {
    /// The changes that follow happen at this time.
    Time(u64),
    /// The words of a `$comment`.
    Comment(Vec<String>),
    /// The end of the stream.
    End,
}

/// Reads a VCD in memory that does not depend on its length.
pub struct Reader<R> {
    input: Input<R>,
    state: State,
    value: Vec<u8>,
    vectorised: bool,
}

impl<R: Read> Reader<R> {
    /// Reads the declarations. Signal `i` counts into slot `i` until [`Self::route`] is called.
    pub fn new(source: R) -> Result<(Self, Header)> {
        let mut input = Input::new(source);
        let (header, identifiers) = header::parse(&mut input)?;
        let state = State::new(&header.widths, identifiers);
        Ok((Self { input, state, value: Vec::new(), vectorised: true }, header))
    }

    /// Makes signal `i` count into `slots[i]`.
    pub fn route(&mut self, slots: &[u32]) {
        self.state.route(slots);
    }

    /// Uses no vector instructions. The counts are the same.
    pub fn portable(&mut self) {
        self.vectorised = false;
    }

    /// How many bits of the values read so far were neither 0 nor 1.
    pub fn unknown_bits(&self) -> u64 {
        self.state.unknown_bits
    }

    /// The present state of a signal's least significant bit.
    pub fn level(&self, signal: usize) -> Level {
        self.state.level_of(signal)
    }

    /// Whether any signal has been given a value yet.
    pub fn has_values(&self) -> bool {
        self.state.has_values
    }

    /// The line that is being read, counted from 1.
    pub fn line(&self) -> u64 {
        self.input.line
    }

    /// Whether the stream ended with no white space after its last word, as one cut in mid-line does.
    pub fn ended_in_word(&self) -> bool {
        self.input.ended_in_token
    }

    /// Adds the number of each signal's bits that are now 1 to its slot in `counts`.
    pub fn weigh(&self, counts: &mut [u32]) {
        for signal in &self.state.signals {
            let words =
                &self.state.ones[signal.offset as usize..][..signal.width.div_ceil(32) as usize];
            counts[signal.slot as usize] += words.iter().map(|word| word.count_ones()).sum::<u32>();
        }
    }

    /// Adds each signal's toggles to its slot in `counts`, up to the next event.
    ///
    /// # Panics
    /// If `counts` lacks a slot.
    pub fn advance(&mut self, counts: &mut [u32]) -> Result<Event> {
        loop {
            #[cfg(target_arch = "x86_64")]
            if self.vectorised {
                avx2::count_plain_lines(&mut self.input, &mut self.state, counts);
            }
            let Some(token) = self.input.token()? else { return Ok(Event::End) };
            let (first, rest) = (token[0], &token[1..]);
            self.value.clear();
            let applied = match first {
                b'#' => match parse_time(rest) {
                    Some(time) => return Ok(Event::Time(time)),
                    None => Err(format!("expected a time, got {}", quoted(token))),
                },
                b'$' => match rest {
                    b"comment" => return Ok(Event::Comment(self.input.words_to_end()?)),
                    b"dumpvars" | b"dumpall" | b"dumpon" | b"dumpoff" | b"end" => Ok(()),
                    _ => self.input.words_to_end().map(|_| Ok(()))?,
                },
                b'b' | b'B' => {
                    // PyMTL writes `b0b0110`.
                    self.value.extend_from_slice(rest.strip_prefix(b"0b").unwrap_or(rest));
                    let length = self.input.required_token()?.len();
                    self.change(length, counts)?
                }
                b'r' | b'R' | b's' | b'S' => {
                    self.state.find(self.input.required_token()?).map(drop)
                }
                _ if state::level(first).is_none() => {
                    Err(format!("expected a value change, got {}", quoted(token)))
                }
                _ => {
                    self.value.push(first);
                    let length = match rest.len() {
                        0 => self.input.required_token()?.len(),
                        length => length,
                    };
                    self.change(length, counts)?
                }
            };
            applied.map_err(|what| self.input.syntax_error(what))?;
        }
    }

    /// Gives `self.value` to the signal whose identifier is the last `length` bytes that were read.
    fn change(&mut self, length: usize, counts: &mut [u32]) -> Result<Applied> {
        let identifier = &self.input.buffer[self.input.position - length..self.input.position];
        // Cut short, an identifier may be another signal's.
        if self.input.ended_in_token && self.state.starts_a_longer(identifier) {
            return Err(Error::Truncated);
        }
        Ok(self.state.change(identifier, &self.value, counts))
    }
}

/// Some simulators write a whole time as `12.0`.
fn parse_time(digits: &[u8]) -> Option<u64> {
    let text = str::from_utf8(digits).ok()?;
    let (whole, fraction) = text.split_once('.').unwrap_or((text, ""));
    fraction.bytes().all(|digit| digit == b'0').then(|| whole.parse().ok())?
}

fn quoted(token: &[u8]) -> String {
    format!("\"{}\"", token[..token.len().min(40)].escape_ascii())
}
