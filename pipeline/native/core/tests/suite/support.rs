//! Seeded random numbers, awkward streams, and reading a whole waveform.

use std::io::{self, Read};

use leakline_core::vcd::{Event, Header, Reader};
use leakline_core::{Granularity, Recorder, Result, Selection, View};
use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

pub struct Dice(ChaCha8Rng);

impl Dice {
    pub fn new(seed: u64) -> Self {
        Self(ChaCha8Rng::seed_from_u64(seed))
    }

    pub fn below(&mut self, limit: usize) -> usize {
        (self.0.next_u64() % limit as u64) as usize
    }

    pub fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.below(choices.len())]
    }

    pub fn shuffle<T>(&mut self, items: &mut [T]) {
        for index in 1..items.len() {
            items.swap(index, self.below(index + 1));
        }
    }
}

/// Gives at most `most` bytes for each read.
pub struct Trickle<'a> {
    pub text: &'a [u8],
    pub most: usize,
}

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let most = self.most.min(buffer.len());
        self.text.read(&mut buffer[..most])
    }
}

/// All that a reader says of a waveform's changes.
#[derive(Debug, Default, PartialEq)]
pub struct Reading {
    /// Each event, with every signal's toggles since the event before.
    pub steps: Vec<(Event, Vec<u32>)>,
    pub unknown_bits: u64,
}

impl Reading {
    pub fn total(&self) -> u64 {
        self.steps.iter().flat_map(|(_, counts)| counts).map(|&count| u64::from(count)).sum()
    }
}

pub fn read_from(source: impl Read, portable: bool) -> Result<Reading> {
    let (mut reader, header) = Reader::new(source)?;
    if portable {
        reader.portable();
    }
    let mut steps = Vec::new();
    while !matches!(steps.last(), Some((Event::End, _))) {
        let mut counts = vec![0; header.widths.len()];
        steps.push((reader.advance(&mut counts)?, counts));
    }
    Ok(Reading { steps, unknown_bits: reader.unknown_bits() })
}

/// Reads with and without vector instructions and byte by byte, which must all agree.
pub fn read(text: impl AsRef<[u8]>) -> std::result::Result<Reading, String> {
    let text = text.as_ref();
    let [portable, fast, bytewise] =
        [(true, usize::MAX), (false, usize::MAX), (false, 1)].map(|(portable, most)| {
            read_from(Trickle { text, most }, portable).map_err(|error| error.to_string())
        });
    assert!(fast == portable, "the fast path differs on {}", text.escape_ascii());
    assert!(bytewise == portable, "short reads differ on {}", text.escape_ascii());
    portable
}

/// The declarations take one line, so the body starts on line 2.
pub fn vcd(declarations: &str, body: &str) -> String {
    format!("{} $enddefinitions $end\n{body}", declarations.replace('\n', " "))
}

pub fn header(declarations: &str) -> Header {
    Reader::new(vcd(declarations, "").as_bytes()).unwrap().1
}

pub fn view(granularity: Granularity) -> View {
    View { selection: Selection { granularity, ..Selection::default() }, ..View::default() }
}

pub fn recorder(text: &str, granularity: Granularity) -> Recorder<&[u8]> {
    Recorder::new(text.as_bytes(), view(granularity), 1 << 20).unwrap()
}

pub fn next_samples(recorder: &mut Recorder<impl Read>) -> Vec<u32> {
    recorder.next_trace(0).unwrap().expect("no fault").samples.to_vec()
}
