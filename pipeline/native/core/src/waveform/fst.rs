//! GTKWave's FST, rewritten as a VCD one block at a time.

use std::io::{self, BufRead, BufWriter, Cursor, Read, Seek, SeekFrom, Write};

use fst_reader::{
    FstFilter, FstHierarchyEntry, FstReader, FstSignalValue, FstVarType, ReadSignalsError,
    ReaderError,
};

use crate::{Error, Result};

const CHUNK: usize = 128 << 10;
/// The type of a block that its writer has begun and not finished.
const UNFINISHED: u8 = 255;

/// Writes the bit signals of `fst` to `vcd`, and tells whether the file was whole.
///
/// Most writers put the names last and keep them in a `.hier` file until then, so a file that was
/// cut short needs that file's content as `names`.
///
/// `fst-reader` trusts the sizes in a file. On a damaged one it may panic or ask for more memory
/// than there is, so call this in a process of its own.
pub fn fst_to_vcd(
    mut fst: impl BufRead + Seek,
    names: Option<Vec<u8>>,
    vcd: impl Write,
) -> Result<bool> {
    let whole = blocks_are_whole(&mut fst)?;
    let opened = match FstReader::open(&mut fst).map(drop) {
        Err(ReaderError::MissingGeometry() | ReaderError::MissingHierarchy()) => false,
        Err(_) if !whole => false,
        other => other.map(|()| true).map_err(damaged)?,
    };
    fst.rewind()?;
    let mut reader = match names {
        _ if opened => FstReader::open(fst),
        Some(names) => FstReader::open_incomplete(fst, Cursor::new(names)),
        None => return Err(Error::Truncated),
    }
    .map_err(damaged)?;

    let mut vcd = BufWriter::with_capacity(CHUNK, vcd);
    let mut declarations = Declarations::default();
    reader.read_hierarchy(|entry| declarations.add(entry)).map_err(damaged)?;
    if declarations.has_ports {
        return Err(Error::Invalid("it has the ports of an extended VCD".into()));
    }
    writeln!(vcd, "{}$enddefinitions $end", declarations.text)?;

    let mut now = None;
    let everything = FstFilter { end: Some(u64::MAX), ..FstFilter::all() };
    let outcome = reader.read_signals(&everything, |time, handle, value| {
        if now.replace(time) != Some(time) {
            writeln!(vcd, "#{time}")?;
        }
        match (declarations.codes.get(handle.get_index()), value) {
            (Some(Some(code)), FstSignalValue::String(bits)) => change(&mut vcd, bits, code),
            _ => Ok(()),
        }
    });
    match outcome {
        Err(ReadSignalsError::CallbackError(error)) => return Err(error),
        Err(ReadSignalsError::ReadError(error)) if whole => return Err(damaged(error)),
        _ => {}
    }
    let end = reader.get_header().end_time;
    if whole && now.is_some_and(|now| now < end) {
        writeln!(vcd, "#{end}")?;
    }
    vcd.flush()?;
    Ok(whole && opened)
}

fn damaged(error: ReaderError) -> Error {
    Error::Invalid(format!("it is damaged ({error})"))
}

/// Follows the chain of blocks, in which a wrong length would send `fst-reader` round in circles.
fn blocks_are_whole(fst: &mut (impl Read + Seek)) -> Result<bool> {
    let (size, mut start) = (fst.seek(SeekFrom::End(0))?, 0);
    while start + 9 <= size {
        let (mut kind, mut length) = ([0], [0; 8]);
        fst.seek(SeekFrom::Start(start))?;
        fst.read_exact(&mut kind).and_then(|()| fst.read_exact(&mut length))?;
        match u64::from_be_bytes(length) {
            0 if kind == [UNFINISHED] => break,
            length @ 8..0x1_0000_0000_0000 => start += 1 + length,
            length => {
                return Err(Error::Invalid(format!(
                    "the block at byte {start} has length {length}"
                )));
            }
        }
    }
    fst.rewind()?;
    Ok(start == size)
}

#[derive(Default)]
struct Declarations {
    text: String,
    /// The identifier code of each handle that holds bits.
    codes: Vec<Option<String>>,
    has_ports: bool,
}

impl Declarations {
    fn add(&mut self, entry: FstHierarchyEntry) {
        let word = |name: &str| name.split_ascii_whitespace().collect::<String>();
        match entry {
            FstHierarchyEntry::Scope { name, .. } => {
                self.text += &format!("$scope module {} $end\n", word(&name));
            }
            FstHierarchyEntry::UpScope => self.text += "$upscope $end\n",
            FstHierarchyEntry::Var { tpe, name, length, handle, is_alias, .. } => {
                self.has_ports |= tpe == FstVarType::Port;
                if !is_alias {
                    let ignored = matches!(tpe, FstVarType::Event | FstVarType::GenericString);
                    let holds_bits = !ignored && !tpe.is_real() && length > 0;
                    self.codes.push(holds_bits.then(|| code(self.codes.len())));
                }
                if let Some(Some(code)) = self.codes.get(handle.get_index()) {
                    self.text += &format!("$var wire {length} {code} {} $end\n", word(&name));
                }
            }
            _ => {}
        }
    }
}

/// In base 90, from the characters after `$`, so that no code is a keyword.
fn code(number: usize) -> String {
    let digits = std::iter::successors(Some(number), |&rest| (rest >= 90).then_some(rest / 90));
    digits.map(|rest| char::from(b'%' + (rest % 90) as u8)).collect()
}

fn change(vcd: &mut impl Write, bits: &[u8], code: &str) -> Result<()> {
    if !bits.iter().fold(true, |printable, bit| printable & bit.is_ascii_graphic()) {
        return Err(Error::Invalid("a value holds what is not a bit".into()));
    }
    let parts = [b"b", bits, b" ", code.as_bytes(), b"\n"];
    Ok(parts.iter().try_for_each(|part| -> io::Result<()> { vcd.write_all(part) })?)
}
