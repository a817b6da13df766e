//! Waveforms from many simulators. They are other people's data, kept beside the repository.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

use crate::support::{Trickle, read_from};

#[test]
fn total_toggles_are_those_of_independent_readers() {
    let repository = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../..");
    let folder = repository.join("../shared/cases/waveforms");
    if !folder.is_dir() {
        // The test harness would hide `eprintln!`.
        let reason = "skipped: there is no ../shared/cases/waveforms beside the repository";
        return writeln!(io::stderr(), "{reason}").unwrap();
    }
    let table = fs::read_to_string(folder.join("expected.tsv")).unwrap();
    let cases: Vec<_> = table.lines().skip(1).map(|row| row.split_once('\t').unwrap()).collect();
    assert!(!cases.is_empty());
    let mut wrong = Vec::new();
    for (name, expected) in cases {
        let text = fs::read(folder.join(name)).unwrap();
        for (portable, most) in [(true, usize::MAX), (false, usize::MAX), (false, 61)] {
            let reading = read_from(Trickle { text: &text, most }, portable);
            let got = reading.map_or_else(|error| error.to_string(), |all| all.total().to_string());
            if got != expected {
                wrong.push(format!("{name}, portable {portable}: expected {expected}, got {got}"));
            }
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
