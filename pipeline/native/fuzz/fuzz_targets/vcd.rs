//! No text makes the reader panic, its two paths disagree, or the sampler lose a toggle.

#![no_main]

use leakline_core::vcd::{Event, Header, Reader};
use leakline_core::waveform::{Sampler, Sampling};
use leakline_core::{Granularity, Selection};
use libfuzzer_sys::fuzz_target;

/// Half of the inputs start with these, and so reach the changes at once.
const DECLARATIONS: &[u8] = b"$scope module top $end $var wire 1 c clk $end $var wire 1 t go $end \
    $scope module sub $end $var wire 1 ! a $end $var wire 32 ## b $end $var wire 70 w! w $end \
    $var wire 5 long l $end $var wire 1 c clk $end $var real 64 & r $end $enddefinitions $end\n";
/// Such a code needs a table of megabytes, which takes longer to clear than the rest to run.
const THREE_CHARACTERS: &[u8] = b"$var wire 1 ww! three $end ";
/// Wider signals are only slower.
const WIDEST: u32 = 1 << 12;

fuzz_target!(|data: &[u8]| {
    let Some((&flags, rest)) = data.split_first() else { return };
    let flag = |bit: u8| flags >> bit & 1 == 1;
    let seldom = if flag(6) && flag(7) { THREE_CHARACTERS } else { b"" };
    let text = if flag(0) { [seldom, DECLARATIONS, rest].concat() } else { rest.to_vec() };
    let Ok((reader, header)) = Reader::new(&text[..]) else { return };
    if header.widths.iter().any(|&width| width > WIDEST) {
        return;
    }
    let fast = read(&text, &header, false);
    assert_eq!(fast, read(&text, &header, true));

    let granularity = if flag(1) { Granularity::Signal } else { Granularity::Design };
    let sampling = Sampling {
        selection: Selection { granularity, ..Selection::default() },
        clock: flag(2).then_some(0),
        trigger: flag(3).then_some(1),
        while_high: flag(4),
        weight: flag(5),
    };
    let Ok(mut sampler) = Sampler::new(reader, &header, &sampling, 1 << 24) else { return };
    let (observers, mut in_traces) = (sampler.observers().names.len(), 0);
    loop {
        match sampler.next_trace() {
            Ok(Some(trace)) => in_traces += total(trace.into_iter().step_by(observers)),
            Ok(None) => break,
            Err(_) => return assert!(fast.1.is_some()),
        }
    }
    let tally = sampler.tally();
    assert_eq!(tally.toggles, total(fast.0.into_iter()));
    assert!(sampling.weight || in_traces + tally.toggles_outside == tally.toggles);
});

/// Each signal's toggles, and the error that ended the reading.
fn read(text: &[u8], header: &Header, portable: bool) -> (Vec<u32>, Option<String>) {
    let (mut reader, _) = Reader::new(text).unwrap();
    if portable {
        reader.portable();
    }
    let mut counts = vec![0; header.widths.len()];
    loop {
        match reader.advance(&mut counts) {
            Ok(Event::End) => return (counts, None),
            Ok(_) => {}
            Err(error) => return (counts, Some(error.to_string())),
        }
    }
}

fn total(counts: impl Iterator<Item = u32>) -> u64 {
    counts.map(u64::from).sum()
}
