//! The fast path and the portable path against a few plain lines, on random waveforms.

use std::io::{self, Read};

use leakline_core::vcd::Event;

use crate::support::{Dice, Reading, Trickle, read, read_from};

/// Builds a waveform together with the reading that it should give.
struct Waveform {
    text: String,
    codes: Vec<String>,
    values: Vec<Vec<char>>,
    counts: Vec<u32>,
    expected: Reading,
}

impl Waveform {
    fn new(codes: Vec<String>, widths: &[usize]) -> Self {
        let declare = |(code, width)| format!("$var wire {width} {code} v $end\n");
        let declarations: String = codes.iter().zip(widths).map(declare).collect();
        Self {
            text: declarations + "$enddefinitions $end\n",
            codes,
            values: widths.iter().map(|&width| vec!['x'; width]).collect(),
            counts: vec![0; widths.len()],
            expected: Reading::default(),
        }
    }

    /// The reference: extend the value, and compare it with the last one character by character.
    fn change(&mut self, signal: usize, digits: &str) {
        let (code, old) = (&self.codes[signal], &mut self.values[signal]);
        self.text += &match old.len() {
            1 => format!("{digits}{code}\n"),
            _ => format!("b{digits} {code}\n"),
        };
        let digits = digits.replace('L', "0").replace('H', "1").replace('z', "x");
        let padding = if digits.starts_with('x') { "x" } else { "0" };
        let new = padding.repeat(old.len() - digits.len()) + &digits;
        for (old, new) in old.iter_mut().zip(new.chars()) {
            self.counts[signal] += u32::from(matches!((*old, new), ('0', '1') | ('1', '0')));
            self.expected.unknown_bits += u64::from(new == 'x');
            *old = new;
        }
    }

    fn end_step(&mut self, event: Event) {
        if let Event::Time(time) = event {
            self.text += &format!("#{time}\n");
        }
        let counts = std::mem::replace(&mut self.counts, vec![0; self.codes.len()]);
        self.expected.steps.push((event, counts));
    }

    fn finish(mut self) -> (String, Reading) {
        self.end_step(Event::End);
        (self.text, self.expected)
    }
}

fn binary(dice: &mut Dice, length: usize) -> String {
    (0..length).map(|_| dice.pick(&['0', '1'])).collect()
}

fn random_waveform(seed: u64, changes: usize) -> (String, Reading) {
    let mut dice = Dice::new(seed);
    // From a small alphabet, many codes are prefixes or suffixes of one another.
    let alphabet = ['!', '#', '$', '0', '1', 'b', 'x', '~'];
    let mut codes: Vec<String> =
        (0..40).map(|_| (0..=dice.below(5)).map(|_| dice.pick(&alphabet)).collect()).collect();
    codes.sort();
    codes.dedup();
    dice.shuffle(&mut codes);
    let choices = [1, 1, 1, 2, 8, 31, 32, 33, 63, 64, 65, 128, 300];
    let widths: Vec<_> = codes.iter().map(|_| dice.pick(&choices)).collect();
    let mut waveform = Waveform::new(codes, &widths);
    for time in 0..changes as u64 {
        let signal = dice.below(widths.len());
        let short = 1 + dice.below(widths[signal]);
        let length = dice.pick(&[short, widths[signal]]);
        let mut digits = binary(&mut dice, length);
        if dice.below(10) == 0 {
            let at = dice.below(length);
            digits.replace_range(at..=at, dice.pick(&["x", "z", "L", "H"]));
        }
        waveform.change(signal, &digits);
        if dice.below(20) == 0 {
            waveform.end_step(Event::Time(time));
        }
    }
    waveform.finish()
}

#[test]
fn every_width_value_length_and_identifier_length() {
    let mut dice = Dice::new(1);
    for width in 1..=131 {
        let codes = (1..=5).map(|length| "1".repeat(length)).collect();
        let mut waveform = Waveform::new(codes, &[width; 5]);
        for length in 1..=width {
            for signal in 0..5 {
                waveform.change(signal, &binary(&mut dice, width));
                waveform.change(signal, &binary(&mut dice, length));
            }
            waveform.end_step(Event::Time(length as u64));
        }
        let (text, expected) = waveform.finish();
        for portable in [false, true] {
            assert!(read_from(text.as_bytes(), portable).unwrap() == expected, "width {width}");
        }
    }
}

#[test]
fn an_unknown_bit_at_every_position() {
    let mut dice = Dice::new(2);
    for width in [1, 2, 31, 32, 33, 64, 65, 100] {
        let mut waveform = Waveform::new(vec!["!".into()], &[width]);
        for at in 0..width {
            let mut digits = binary(&mut dice, width);
            digits.replace_range(at..=at, "x");
            waveform.change(0, &binary(&mut dice, width));
            waveform.change(0, &digits);
            waveform.end_step(Event::Time(at as u64));
        }
        let (text, expected) = waveform.finish();
        assert_eq!(read(text).unwrap(), expected, "width {width}");
    }
}

#[test]
fn every_identifier_of_one_or_two_characters_and_many_of_three() {
    let code = |mut number: usize| {
        let mut code = String::new();
        while number > 0 {
            code.push(char::from(b'!' + ((number - 1) % 94) as u8));
            number = (number - 1) / 94;
        }
        code
    };
    let last_of = [94 + 94 * 94, 94 + 94 * 94 + 94 * 94 * 94];
    let numbers = (1..=last_of[0]).chain((last_of[0] + 1..=last_of[1]).rev().step_by(101));
    let codes: Vec<_> = numbers.map(code).collect();
    let widths: Vec<_> = (0..codes.len()).map(|signal| 1 + signal % 3).collect();
    let (mut dice, mut waveform) = (Dice::new(3), Waveform::new(codes, &widths));
    for _ in 0..4 {
        for (signal, &width) in widths.iter().enumerate() {
            waveform.change(signal, &binary(&mut dice, width));
        }
    }
    let (text, expected) = waveform.finish();
    assert!(read(text).unwrap() == expected);
}

#[test]
fn random_waveforms() {
    for seed in 0..60 {
        let (text, expected) = random_waveform(seed, 600);
        assert!(read(text).unwrap() == expected, "seed {seed}");
    }
}

#[test]
fn reads_of_every_size() {
    let (text, expected) = random_waveform(100, 600);
    for most in 1..=200 {
        let reading = read_from(Trickle { text: text.as_bytes(), most }, false).unwrap();
        assert!(reading == expected, "reads of {most} bytes");
    }
}

#[test]
fn a_full_buffer_may_end_anywhere_in_a_line() {
    let (text, expected) = random_waveform(101, 8000);
    assert!(text.len() > 2 * (128 << 10), "the text must fill the buffer more than once");
    for shift in 0..70 {
        let shifted = " ".repeat(shift) + &text;
        assert!(read_from(shifted.as_bytes(), false).unwrap() == expected, "shifted by {shift}");
    }
}

#[test]
fn a_value_may_be_longer_than_the_buffer() {
    let (mut dice, width) = (Dice::new(4), 300_001);
    let mut waveform = Waveform::new(vec!["!".into(), "%".into()], &[width, 1]);
    for length in [width, width, 5, width - 1, 70_000, width] {
        waveform.change(0, &binary(&mut dice, length));
        waveform.change(1, &binary(&mut dice, 1));
    }
    let (text, expected) = waveform.finish();
    assert_eq!(read(text).unwrap(), expected);
}

#[test]
fn an_interrupted_read_is_tried_again() {
    struct Interrupting<'a>(Trickle<'a>, bool);
    impl Read for Interrupting<'_> {
        fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
            self.1 = !self.1;
            if self.1 { Err(io::ErrorKind::Interrupted.into()) } else { self.0.read(buffer) }
        }
    }
    let (text, expected) = random_waveform(102, 200);
    let source = Interrupting(Trickle { text: text.as_bytes(), most: 50 }, false);
    assert_eq!(read_from(source, false).unwrap(), expected);
}

#[test]
fn damaged_waveforms_give_the_same_reading_or_error_on_every_path() {
    let (mut dice, mut accepted, mut refused) = (Dice::new(5), 0, 0);
    for seed in 0..20 {
        let original = random_waveform(seed, 150).0.into_bytes();
        for _ in 0..100 {
            let mut text = original.clone();
            let at = dice.below(text.len());
            let any = dice.below(256) as u8;
            let awkward = dice.pick(b"\n\r\t \0\x0b\x7f\xa0\xa1\xb1012b#$!x");
            match dice.below(4) {
                0 => text[at] = dice.pick(&[any, awkward]),
                1 => text.insert(at, dice.pick(&[any, awkward])),
                2 => drop(text.remove(at)),
                _ => text.truncate(at),
            }
            *(if read(text).is_ok() { &mut accepted } else { &mut refused }) += 1;
        }
    }
    assert!(accepted > 100 && refused > 100, "{accepted} accepted and {refused} refused");
}

#[test]
fn every_short_line_gives_the_same_reading_or_error_on_both_paths() {
    let start = "$var wire 1 ! a $end $var wire 2 1 b $end $var wire 40 b! c $end\n\
        $enddefinitions $end\n0!\nb0 1\nb0 b!\n";
    let alphabet = b"b1! \0\xa1";
    for length in 0..=5 {
        for number in 0..alphabet.len().pow(length) {
            let mut text = start.as_bytes().to_vec();
            text.extend((0..length).map(|at| alphabet[number / 6usize.pow(at) % 6]));
            text.extend(b"\n1!\n");
            let [fast, portable] = [false, true]
                .map(|portable| read_from(&text[..], portable).map_err(|error| error.to_string()));
            assert_eq!(fast, portable, "{}", text.escape_ascii());
        }
    }
}
