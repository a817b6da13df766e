//! What counts as a toggle, and what counts as a signal.

use leakline_core::vcd::Event;

use crate::support::{Reading, header, read, vcd};

/// One signal that takes these values, one after the other.
fn signal(width: usize, values: &[&str]) -> Reading {
    let body: String = values.iter().map(|value| format!("b{value} !\n")).collect();
    read(vcd(&format!("$var wire {width} ! v $end"), &body)).unwrap()
}

fn paths(declarations: &str) -> Vec<String> {
    let header = header(declarations);
    header.names.iter().map(|name| header.path(name)).collect()
}

#[test]
fn only_a_change_between_low_and_high_is_a_toggle() {
    let (low, high, all) = ("0lL", "1hH", "01lLhHxXzZuUwW-");
    for old in all.chars() {
        for new in all.chars() {
            let rises = low.contains(old) && high.contains(new);
            let falls = high.contains(old) && low.contains(new);
            for body in [format!("{old}!\n{new}!\n"), format!("b{old} !\nb{new} !\n")] {
                let reading = read(vcd("$var wire 1 ! v $end", &body)).unwrap();
                assert_eq!(reading.total(), u64::from(rises || falls), "{body}");
            }
        }
    }
}

#[test]
fn a_vector_counts_each_bit_that_changes() {
    assert_eq!(signal(4, &["0101", "0110"]).total(), 2);
    assert_eq!(signal(4, &["LHLH", "HLHL"]).total(), 4);
}

#[test]
fn a_first_value_is_not_a_toggle() {
    assert_eq!(signal(4, &["1111"]).total(), 0);
    assert_eq!(signal(70, &[&"1".repeat(70)]).total(), 0);
}

#[test]
fn a_bit_does_not_toggle_through_an_unknown_state() {
    assert_eq!(signal(1, &["0", "x", "1", "z", "0"]).total(), 0);
}

#[test]
fn known_bits_toggle_beside_unknown_ones() {
    assert_eq!(signal(4, &["0000", "1x1z", "0101"]).total(), 2 + 2);
}

#[test]
fn unknown_bits_are_counted_in_each_value_that_has_them() {
    assert_eq!(signal(4, &["0000", "LH01"]).unknown_bits, 0);
    assert_eq!(signal(4, &["1x1z", "1x11"]).unknown_bits, 3);
    assert_eq!(signal(40, &["x1"]).unknown_bits, 39);
}

#[test]
fn a_short_vector_that_starts_with_0_or_1_is_extended_with_zeros() {
    for width in [4, 32, 33, 100] {
        let ones = "1".repeat(width);
        assert_eq!(signal(width, &[&ones, "1"]).total(), width as u64 - 1);
        assert_eq!(signal(width, &[&ones, "0"]).total(), width as u64);
        assert_eq!(signal(width, &[&ones, "0x"]).total(), width as u64 - 1);
    }
}

#[test]
fn a_short_vector_that_starts_with_x_or_z_is_extended_with_it() {
    for width in [4, 32, 33, 100] {
        let ones = "1".repeat(width);
        assert_eq!(signal(width, &[&ones, "x0"]).total(), 1);
        assert_eq!(signal(width, &["z0", &ones]).total(), 1);
    }
}

#[test]
fn several_changes_at_one_time_each_count() {
    let reading = read(vcd("$var wire 1 ! v $end", "0!\n#5\n1!\n0!\n1!\n#6\n1!\n")).unwrap();
    let expected = [(Event::Time(5), vec![0]), (Event::Time(6), vec![3]), (Event::End, vec![0])];
    assert_eq!(reading.steps, expected);
}

#[test]
fn names_that_share_an_identifier_are_one_signal() {
    let declarations = "$var wire 2 ! a $end $var reg 2 ! b $end";
    assert_eq!(header(declarations).widths, [2]);
    assert_eq!(paths(declarations), ["a", "b"]);
    assert_eq!(read(vcd(declarations, "b00 !\nb11 !\n")).unwrap().total(), 2);
}

#[test]
fn real_string_event_and_empty_variables_are_ignored() {
    let declarations = "$var real 64 r a $end $var realtime 64 t b $end $var string 1 s c $end
        $var event 1 e d $end $var wire 0 n e $end $var integer 32 ! kept $end";
    let body = "b0 !\nr0 r\nR1.5e3 t\nsidle s\ns s\n0e\nb n\n#1\nr1 r\nS1! s\n1e\nxe\nb111 !\n";
    assert_eq!(paths(declarations), ["kept"]);
    let reading = read(vcd(declarations, body)).unwrap();
    assert_eq!((reading.total(), reading.unknown_bits), (3, 0));
}

#[test]
fn changes_inside_dump_commands_count() {
    let body = "$dumpvars\n0!\n$end\n$dumpall\n1!\n$end\n\
        $dumpoff\nx!\n$end\n$dumpon\n0!\n$end\n1!\n";
    assert_eq!(read(vcd("$var wire 1 ! v $end", body)).unwrap().total(), 2);
}

#[test]
fn changes_inside_a_comment_do_not_count() {
    let reading = read(vcd("$var wire 1 ! v $end", "0!\n$comment\n1!\n#3\n$end\n0!\n")).unwrap();
    let words = vec!["1!".to_owned(), "#3".to_owned()];
    assert_eq!(reading.steps, [(Event::Comment(words), vec![0]), (Event::End, vec![0])]);
}

#[test]
fn any_white_space_separates_words() {
    let body = "#0 0! b00 %\r\n#1\t1 !\r\nB11\n%\n\n  0!";
    assert_eq!(read(vcd("$var wire 1 ! a $end $var wire 2 % b $end", body)).unwrap().total(), 4);
}

#[test]
fn an_identifier_may_look_like_a_value_a_time_or_a_command() {
    for code in ["0", "1", "b", "b1", "r", "x", "#", "#1", "$", "$end", "é"] {
        let body = format!("0{code}\n1{code}\nb0 {code}\n1 {code}\n");
        let reading = read(vcd(&format!("$var wire 1 {code} v $end"), &body)).unwrap();
        assert_eq!(reading.steps, [(Event::End, vec![3])], "{code}");
    }
}

#[test]
fn a_vector_may_have_a_python_prefix() {
    assert_eq!(signal(4, &["0b0000", "0b1011", "0b1"]).total(), 3 + 2);
}

#[test]
fn a_whole_time_may_have_a_decimal_point() {
    assert_eq!(read(vcd("", "#12.00\n")).unwrap().steps[0].0, Event::Time(12));
}

#[test]
fn unknown_declarations_are_skipped() {
    let declarations = "$date today $end $attrbegin misc 02 STD_LOGIC 1028 $end
        $comment $var wire 1 % no $end $timescale 1 ps $end $var logic 1 ! yes $end";
    assert_eq!(paths(declarations), ["yes"]);
}

#[test]
fn a_name_keeps_its_index_and_loses_its_range() {
    for (written, name) in [
        ("data [7:0]", "data"),
        ("data[7:0]", "data"),
        ("data [7 : 0]", "data"),
        ("memory[3] [7:0]", "memory[3]"),
        ("memory [3] [7:0]", "memory[3]"),
        ("memory[3][7:0]", "memory[3]"),
        ("data [3]", "data[3]"),
        ("package::state", "package::state"),
    ] {
        assert_eq!(paths(&format!("$var wire 8 ! {written} $end")), [name], "{written}");
    }
}

#[test]
fn a_scope_without_a_name_adds_nothing_to_a_path() {
    let declarations = "$scope module $end $var wire 1 ! a $end
        $scope module top $end $scope begin $end $var wire 1 % b $end $upscope $end
        $var wire 1 & c $end $upscope $end $upscope $end";
    assert_eq!(paths(declarations), ["a", "top.b", "top.c"]);
}
