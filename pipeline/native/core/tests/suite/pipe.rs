//! Reading from a writer that is slow, silent or gone.

use std::io::{self, Read, Write};
use std::thread;
use std::time::{Duration, Instant};

use leakline_core::{Granularity, Pipe, Recorder};

use crate::support::view;

use crate::support::{next_samples, vcd};

fn pipe(patience: Duration) -> (Pipe, io::PipeWriter) {
    let (reader, writer) = io::pipe().unwrap();
    (Pipe::new(reader.into(), patience).unwrap(), writer)
}

#[test]
fn a_slow_writer_is_read_to_its_end() {
    let (mut pipe, mut writer) = pipe(Duration::from_secs(60));
    let writing = thread::spawn(move || {
        for part in ["one ", "two"] {
            thread::sleep(Duration::from_millis(10));
            writer.write_all(part.as_bytes()).unwrap();
        }
    });
    assert_eq!(io::read_to_string(&mut pipe).unwrap(), "one two");
    writing.join().unwrap();
}

#[test]
fn a_silent_writer_times_out() {
    let (patience, start) = (Duration::from_millis(20), Instant::now());
    let (mut pipe, _writer) = pipe(patience);
    assert_eq!(pipe.read(&mut [0]).unwrap_err().kind(), io::ErrorKind::TimedOut);
    assert!(start.elapsed() >= patience);
}

/// The simulator writes nothing more until it is asked to, so reading ahead would deadlock.
#[test]
fn the_recorder_waits_for_nothing_after_the_declarations_or_a_trace() {
    let (pipe, mut writer) = pipe(Duration::ZERO);
    writer.write_all(vcd("$var wire 1 ! v $end", "").as_bytes()).unwrap();
    let mut recorder = Recorder::new(pipe, view(Granularity::Design), 100).unwrap();
    writer.write_all(b"0!\n$comment open 0 2 $end\n#0\n1!\n$comment close 1 $end\n").unwrap();
    assert_eq!(next_samples(&mut recorder), [1]);
}
