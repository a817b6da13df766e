//! The last value of every signal, and the general way to apply a change.

use super::header::Identifiers;
use super::quoted;

/// Identifier codes of up to this many characters are found without hashing.
pub const SHORT_CODE: usize = 3;

pub struct Signal {
    /// Its identifier code as a little-endian number, if that is short and every bit of its value
    /// is 0 or 1. Otherwise [`Signal::IRREGULAR`].
    pub plain_code: u32,
    pub width: u32,
    /// Where its words start in [`State::ones`].
    pub offset: u32,
    pub slot: u32,
}

impl Signal {
    const IRREGULAR: u32 = u32::MAX;
}

/// Words run from a value's least significant end. Within a word the bits are in the order of the
/// text, so bit 31 is the least significant, which is how a vector compare delivers them.
pub struct State {
    pub signals: Vec<Signal>,
    /// A signal for each [`short_index`]. Check it against [`Signal::plain_code`].
    pub by_short_code: Vec<u32>,
    pub ones: Vec<u32>,
    unknown: Vec<u32>,
    identifiers: Identifiers,
    pub unknown_bits: u64,
    /// A first value always comes through [`Self::change`], which sets this.
    pub has_values: bool,
}

/// The state of one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Level {
    /// 0 or L.
    Low,
    /// 1 or H.
    High,
    /// Any other state, or none yet.
    Unknown,
}

pub fn level(character: u8) -> Option<Level> {
    match character.to_ascii_lowercase() {
        b'0' | b'l' => Some(Level::Low),
        b'1' | b'h' => Some(Level::High),
        b'x' | b'z' | b'u' | b'w' | b'-' => Some(Level::Unknown),
        _ => None,
    }
}

/// The low seven bits of each character of a short code, side by side.
pub fn short_index(code: u32) -> usize {
    (code & 0x7f | code >> 1 & 0x3f80 | code >> 2 & 0x1f_c000) as usize
}

fn short_code(identifier: &[u8]) -> Option<u32> {
    (identifier.len() <= SHORT_CODE && identifier.iter().all(u8::is_ascii_graphic))
        .then(|| identifier.iter().rev().fold(0, |code, &byte| code << 8 | u32::from(byte)))
}

impl State {
    pub fn new(widths: &[u32], identifiers: Identifiers) -> Self {
        let mut words = 0;
        let signals = (widths.iter().zip(0..))
            .map(|(&width, slot)| {
                let offset = words;
                words += width.div_ceil(32);
                Signal { plain_code: Signal::IRREGULAR, width, offset, slot }
            })
            .collect();
        let short = || {
            let known = identifiers.iter();
            known.filter_map(|(text, &signal)| Some((short_index(short_code(text)?), signal?)))
        };
        let mut by_short_code = vec![0; short().map(|(index, _)| index + 1).max().unwrap_or(0)];
        for (index, signal) in short() {
            by_short_code[index] = signal as u32;
        }
        let (ones, unknown) = (vec![0; words as usize], vec![u32::MAX; words as usize]);
        Self {
            signals,
            by_short_code,
            ones,
            unknown,
            identifiers,
            unknown_bits: 0,
            has_values: false,
        }
    }

    pub fn route(&mut self, slots: &[u32]) {
        assert_eq!(slots.len(), self.signals.len(), "one slot for each signal");
        for (signal, &slot) in self.signals.iter_mut().zip(slots) {
            signal.slot = slot;
        }
    }

    /// The state of a signal's least significant bit.
    pub fn level_of(&self, signal: usize) -> Level {
        let word = self.signals[signal].offset as usize;
        match (self.unknown[word] >> 31, self.ones[word] >> 31) {
            (0, 0) => Level::Low,
            (0, _) => Level::High,
            _ => Level::Unknown,
        }
    }

    /// The signal that has this identifier, or `None` for a variable that is ignored.
    pub fn find(&self, identifier: &[u8]) -> Result<Option<usize>, String> {
        let signal = self.identifiers.get(identifier).copied();
        signal.ok_or_else(|| format!("no variable has the identifier {}", quoted(identifier)))
    }

    /// Whether a longer identifier starts with this one.
    pub fn starts_a_longer(&self, identifier: &[u8]) -> bool {
        self.identifiers.keys().any(|other| other != identifier && other.starts_with(identifier))
    }

    /// Gives a signal the value written as `text`, and counts its toggles.
    pub fn change(
        &mut self,
        identifier: &[u8],
        text: &[u8],
        counts: &mut [u32],
    ) -> Result<(), String> {
        let Some(index) = self.find(identifier)? else { return Ok(()) };
        let signal = &mut self.signals[index];
        let width = signal.width as usize;
        let invalid = || format!("expected a value of {width} bits, got {}", quoted(text));
        if text.len() > width {
            return Err(invalid());
        }
        // A short value is extended on the left: with zeros, unless it starts with x or z.
        let leftmost = text.first().and_then(|&character| level(character)).ok_or_else(invalid)?;
        let extension = if leftmost == Level::Unknown { b'x' } else { b'0' };
        let mut characters = text.iter().rev().copied().chain(std::iter::repeat(extension));
        let (mut toggles, mut unknown_bits) = (0, 0);
        for (word, low) in (signal.offset as usize..).zip((0..width).step_by(32)) {
            let (mut ones, mut unknown) = (0, 0);
            for (bit, character) in characters.by_ref().take((width - low).min(32)).enumerate() {
                let level = level(character).ok_or_else(invalid)?;
                ones |= u32::from(level == Level::High) << (31 - bit);
                unknown |= u32::from(level == Level::Unknown) << (31 - bit);
            }
            toggles += ((ones ^ self.ones[word]) & !(unknown | self.unknown[word])).count_ones();
            unknown_bits += unknown.count_ones();
            (self.ones[word], self.unknown[word]) = (ones, unknown);
        }
        let count = &mut counts[signal.slot as usize];
        *count = count.wrapping_add(toggles);
        self.unknown_bits += u64::from(unknown_bits);
        self.has_values = true;
        signal.plain_code =
            short_code(identifier).filter(|_| unknown_bits == 0).unwrap_or(Signal::IRREGULAR);
        Ok(())
    }
}
