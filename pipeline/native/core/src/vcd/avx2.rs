//! The fast way through the lines that make up nearly all of a VCD.
//!
//! A plain line is `1id` or `b0110 id`, for a signal with a short identifier code whose old and new
//! values hold only 0 and 1. Any other line is left to the general reader. Line ends are found 64
//! bytes at a time and each line is then read from its end, so no line waits for the one before.

use std::arch::x86_64::{
    __m256i, _mm256_and_si256, _mm256_cmpeq_epi8, _mm256_loadu_si256, _mm256_movemask_epi8,
    _mm256_set1_epi8, _mm256_slli_epi16, _pext_u32,
};
use std::mem::MaybeUninit;

use super::input::{Input, MARGIN};
use super::state::{SHORT_CODE, Signal, State};

/// The most bytes whose line ends are found in one go.
const LONGEST_SCAN: usize = 2048;

/// Consumes plain lines from the window, if this processor has AVX2.
pub fn count_plain_lines<R>(input: &mut Input<R>, state: &mut State, counts: &mut [u32]) {
    // A line is plain only from its start, so begin at the end of the one before.
    if input.position < input.end
        && input.buffer[input.position] == b'\n'
        && is_x86_feature_detected!("avx2")
        && is_x86_feature_detected!("bmi1")
        && is_x86_feature_detected!("bmi2")
        && is_x86_feature_detected!("lzcnt")
        && is_x86_feature_detected!("popcnt")
    {
        // SAFETY: every feature that `lines` enables has just been detected.
        let (position, count) =
            unsafe { lines(&input.buffer, input.position + 1, input.end, state, counts) };
        input.position = position;
        input.line += count;
    }
}

/// Returns where the last plain line's newline is, and how many such lines there were.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
fn lines(
    text: &[u8],
    mut start: usize,
    end: usize,
    state: &mut State,
    counts: &mut [u32],
) -> (usize, u64) {
    assert!(start >= MARGIN && end + MARGIN <= text.len());
    let mut table = Table {
        by_short_code: &state.by_short_code,
        signals: &state.signals,
        ones: &mut state.ones,
        counts,
    };
    let mut stops = [MaybeUninit::uninit(); LONGEST_SCAN + 8];
    let (mut count, mut scanned, mut reach) = (0, start, 128);
    while scanned < end {
        let limit = end.min(scanned + reach);
        for &offset in find_newlines(text, scanned, limit, &mut stops) {
            let stop = scanned + usize::from(offset);
            if stop >= end || line(text, start, stop, &mut table).is_none() {
                return (start - 1, count);
            }
            start = stop + 1;
            count += 1;
        }
        // A small design's time step is over after a few lines, so the scan starts short.
        (scanned, reach) = (limit, LONGEST_SCAN.min(2 * reach));
    }
    (start - 1, count)
}

/// The parts of [`State`] that a plain line touches, where the compiler can keep them in registers.
struct Table<'a> {
    by_short_code: &'a [u32],
    signals: &'a [Signal],
    ones: &'a mut [u32],
    counts: &'a mut [u32],
}

/// The offsets from `start` of the newlines in whole blocks of 64 bytes, with hardly a branch.
#[target_feature(enable = "avx2,bmi1,popcnt")]
#[inline]
fn find_newlines<'a>(
    text: &[u8],
    start: usize,
    end: usize,
    stops: &'a mut [MaybeUninit<u16>; LONGEST_SCAN + 8],
) -> &'a [u16] {
    let newline = _mm256_set1_epi8(b'\n' as i8);
    let mut found = 0;
    for block in (start..end).step_by(64) {
        let low = mask(_mm256_cmpeq_epi8(load(text, block + 32), newline));
        let high = mask(_mm256_cmpeq_epi8(load(text, block + 64), newline));
        let mut newlines = u64::from(low) | u64::from(high) << 32;
        let mut next = found;
        found += newlines.count_ones() as usize;
        loop {
            for stop in &mut stops[next..next + 6] {
                stop.write((block - start) as u16 + newlines.trailing_zeros() as u16);
                newlines &= newlines.wrapping_sub(1);
            }
            next += 6;
            if newlines == 0 {
                break;
            }
        }
    }
    // SAFETY: each block wrote at least as many entries as it added to `found`.
    unsafe { std::slice::from_raw_parts(stops.as_ptr().cast(), found) }
}

/// Applies `text[start..stop]` if it is a plain line, and changes nothing if it is not.
///
/// Branches that are hard to predict go by the text, which is at hand, and not by the signal.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
#[inline]
fn line(text: &[u8], start: usize, stop: usize, table: &mut Table) -> Option<()> {
    let is_vector = text[start] == b'b';
    let tail = u32::from_le_bytes(text[stop - 4..stop].try_into().ok()?);
    // Bit 7 of each byte that is a space. Of the printable characters only that one is below '!'.
    let spaces = !(tail | 0x8080_8080).wrapping_sub(0x2121_2121) & 0x8080_8080;
    let after_space = spaces.leading_zeros() as usize / 8;
    let code_length = if is_vector { after_space } else { (stop - start).wrapping_sub(1) };
    if code_length.wrapping_sub(1) >= SHORT_CODE {
        return None;
    }
    let code = tail >> (32 - 8 * code_length);
    let index = _pext_u32(code, 0x7f_7f7f) as usize; // As `short_index` does.
    let signal = &table.signals[*table.by_short_code.get(index)? as usize];
    let value_end = stop - code_length - usize::from(is_vector);
    let digits = value_end.wrapping_sub(start + usize::from(is_vector));
    let irregular = (signal.plain_code != code)
        | (code >> (8 * code_length - 8) == 0)
        | (digits.wrapping_sub(1) >= signal.width as usize)
        | is_vector & (text[value_end] != b' ');
    if irregular {
        return None;
    }
    let offset = signal.offset as usize;
    let toggles = if digits <= 32 && signal.width <= 32 {
        let characters = load(text, value_end);
        let used = u32::MAX << (32 - digits);
        if not_binary(characters) & used != 0 {
            return None;
        }
        replace(&mut table.ones[offset], ones(characters) & used)
    } else {
        let words = &mut table.ones[offset..offset + signal.width.div_ceil(32) as usize];
        wide(&text[value_end - digits - 32..value_end], words)?
    };
    let count = &mut table.counts[signal.slot as usize];
    *count = count.wrapping_add(toggles);
    Some(())
}

/// Stores the digits that follow the first 32 bytes of `text`, and returns how many bits changed.
#[target_feature(enable = "avx2,bmi1,bmi2,lzcnt,popcnt")]
#[inline]
fn wide(text: &[u8], words: &mut [u32]) -> Option<u32> {
    let (rest, whole) = text[32..].as_rchunks::<32>();
    let top = load(text, 32 + rest.len());
    let used = !(u32::MAX >> rest.len());
    let invalid = whole.iter().fold(0, |invalid, chunk| invalid | not_binary(load(chunk, 32)));
    if invalid | not_binary(top) & used != 0 {
        return None;
    }
    let (below, above) = words.split_at_mut(whole.len());
    let mut toggles = 0;
    for (word, chunk) in below.iter_mut().zip(whole.iter().rev()) {
        toggles += replace(word, ones(load(chunk, 32)));
    }
    let mut next = ones(top) & used;
    for word in above {
        toggles += replace(word, std::mem::take(&mut next));
    }
    Some(toggles)
}

/// Stores a word and returns how many of its bits changed.
#[inline(always)]
fn replace(word: &mut u32, new: u32) -> u32 {
    (std::mem::replace(word, new) ^ new).count_ones()
}

/// The 32 bytes before `end`.
#[target_feature(enable = "avx2")]
#[inline]
fn load(text: &[u8], end: usize) -> __m256i {
    let bytes = &text[end - 32..end];
    // SAFETY: `bytes` is 32 bytes long, and the load needs no alignment.
    unsafe { _mm256_loadu_si256(bytes.as_ptr().cast()) }
}

#[target_feature(enable = "avx2")]
#[inline]
fn mask(bytes: __m256i) -> u32 {
    _mm256_movemask_epi8(bytes) as u32
}

#[target_feature(enable = "avx2")]
#[inline]
fn ones(characters: __m256i) -> u32 {
    mask(_mm256_slli_epi16::<7>(characters))
}

#[target_feature(enable = "avx2")]
#[inline]
fn not_binary(characters: __m256i) -> u32 {
    let even = _mm256_and_si256(characters, _mm256_set1_epi8(!1));
    !mask(_mm256_cmpeq_epi8(even, _mm256_set1_epi8(b'0' as i8)))
}

#[cfg(test)]
mod tests {
    use crate::vcd::{Event, Reader};

    /// The general reader would give the same counts, so no other test sees this path go unused.
    #[test]
    fn plain_lines_are_consumed_up_to_the_first_that_is_not() {
        if !(is_x86_feature_detected!("avx2") && is_x86_feature_detected!("bmi2")) {
            return eprintln!("skipped: this processor has no AVX2");
        }
        let text = format!(
            "$var wire 1 ! a $end $var wire 32 ~! b $end $var wire 70 !~! c $end \
             $enddefinitions $end\n0!\nb0 ~!\nb0 !~!\n#0\n1!\nb101 ~!\nb{} !~!\nb1 !~!\nx!\n",
            "1".repeat(70)
        );
        let (mut reader, _) = Reader::new(text.as_bytes()).unwrap();
        let mut counts = [0; 3];
        assert_eq!(reader.advance(&mut counts).unwrap(), Event::Time(0));
        super::count_plain_lines(&mut reader.input, &mut reader.state, &mut counts);
        assert_eq!(counts, [1, 2, 70 + 69]);
        assert_eq!(reader.input.token().unwrap().unwrap(), b"x!");
    }
}
