//! What the test bench is told to do, as `leakline/sim/program.py` writes it for both engines.

use super::netlist::{Net, Netlist};
use crate::{Error, Result};

/// In place of a port that is absent.
const NONE: u32 = u32::MAX;
/// A frame starts with the key of the trace's fresh randomness.
pub const KEY_BYTES: usize = 32;

/// Some bits of a port.
#[derive(Clone, Copy, Debug)]
pub struct Pin {
    port: u32,
    offset: u32,
    pub width: u32,
}

impl Pin {
    pub fn nets(self, netlist: &Netlist) -> &[Net] {
        match self.width {
            0 => &[],
            width => {
                &netlist.ports[self.port as usize].nets[self.offset as usize..][..width as usize]
            }
        }
    }
}

/// A pin, and the offset in bits of its value among the constants.
pub type Level = (Pin, u32);

#[derive(Clone, Copy)]
pub struct Clock {
    /// A combinational block has one clock, with no net.
    pub net: Option<Net>,
    pub half_period: u64,
}

pub struct Wiring {
    pub constants: Vec<u8>,
    pub reset_cycles: u32,
    pub clocks: Vec<Clock>,
    pub ties: Vec<Level>,
    pub asserted: Vec<Level>,
    pub released: Vec<Level>,
    pub held: Vec<Level>,
    pub random: Vec<Pin>,
}

impl Wiring {
    pub fn period(&self) -> u64 {
        2 * self.clocks[0].half_period
    }

    /// The most that one cycle has.
    pub fn edges(&self) -> u64 {
        self.clocks.iter().map(|clock| self.period().div_ceil(clock.half_period) + 1).sum()
    }
}

pub struct Program {
    pub is_processor: bool,
    pub frame_bytes: usize,
    pub output_bytes: usize,
    pub wiring: Wiring,
}

/// Little-endian words, and lists after their lengths.
pub struct Reader<'a> {
    pub rest: &'a [u8],
    pub netlist: &'a Netlist,
}

impl Reader<'_> {
    pub fn program(&mut self) -> Result<Program> {
        let [is_processor, frame_bytes, output_bytes] = self.words()?.map(|word| word as usize);
        let wiring = Wiring {
            constants: self.bytes()?,
            reset_cycles: self.word()?,
            clocks: self.list(|this| {
                let net = this.port()?.and_then(|pin| pin.nets(this.netlist).first().copied());
                Ok(Clock { net, half_period: this.word()?.max(1).into() })
            })?,
            ties: self.list(Self::level)?,
            asserted: self.list(Self::level)?,
            released: self.list(Self::level)?,
            held: self.list(Self::level)?,
            random: self.list(Self::pin)?,
        };
        if wiring.clocks.is_empty() || frame_bytes < KEY_BYTES {
            return Err(damaged());
        }
        Ok(Program { is_processor: is_processor != 0, frame_bytes, output_bytes, wiring })
    }

    pub fn word(&mut self) -> Result<u32> {
        let (word, rest) = self.rest.split_first_chunk().ok_or_else(damaged)?;
        self.rest = rest;
        Ok(u32::from_le_bytes(*word))
    }

    pub fn words<const N: usize>(&mut self) -> Result<[u32; N]> {
        let mut words = [0; N];
        words.iter_mut().try_for_each(|word| self.word().map(|read| *word = read))?;
        Ok(words)
    }

    pub fn bytes(&mut self) -> Result<Vec<u8>> {
        let length = self.word()? as usize;
        Ok(self.rest.split_off(..length).ok_or_else(damaged)?.to_vec())
    }

    pub fn list<T>(&mut self, item: impl Fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.word()?).map(|_| item(self)).collect()
    }

    pub fn pin(&mut self) -> Result<Pin> {
        let [port, offset, width] = self.words()?;
        self.part(port, offset, width)
    }

    fn part(&self, port: u32, offset: u32, width: u32) -> Result<Pin> {
        if width > 0 && u64::from(offset) + u64::from(width) > self.width(port)?.into() {
            return Err(Error::Invalid(format!("port {port} of the netlist is too narrow")));
        }
        Ok(Pin { port, offset, width })
    }

    /// A whole one, or a part as `Wiring.handle` in `leakline/sim/wiring.py` packs it.
    pub fn port(&mut self) -> Result<Option<Pin>> {
        match self.word()? {
            NONE => Ok(None),
            part if part >> 31 == 1 => {
                self.part((part >> 19) & 0xfff, (part >> 6) & 0x1fff, (part & 63) + 1).map(Some)
            }
            port => Ok(Some(Pin { port, offset: 0, width: self.width(port)? })),
        }
    }

    pub fn ports<const N: usize>(&mut self) -> Result<[Option<Pin>; N]> {
        let mut ports = [None; N];
        ports.iter_mut().try_for_each(|port| self.port().map(|read| *port = read))?;
        Ok(ports)
    }

    pub fn level(&mut self) -> Result<Level> {
        Ok((self.pin()?, self.word()?))
    }

    fn width(&self, port: u32) -> Result<u32> {
        let found = self.netlist.ports.get(port as usize).map(|port| port.nets.len() as u32);
        found.ok_or_else(|| Error::Invalid(format!("the netlist has no port {port}")))
    }
}

pub fn damaged() -> Error {
    Error::Invalid("the test bench's program is damaged".into())
}
