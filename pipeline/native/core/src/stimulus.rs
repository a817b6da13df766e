//! What each trace feeds the design. Trace `i` depends on the keys and `i` alone.

use rand_chacha::ChaCha12Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};

use crate::{Error, Result};

/// The two sides of a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// Holds the [`Role::Fixed`] values.
    Fixed,
    /// Draws them at random.
    Random,
}

/// How a value is chosen. Given values are little-endian.
#[derive(Clone, Debug)]
pub enum Role {
    /// At random in both groups.
    Random,
    /// The same in both groups.
    Constant(Vec<u8>),
    /// This in the fixed group, and at random in the other.
    Fixed(Vec<u8>),
    /// A seed or a mask: at random, and zero when randomness is off.
    Mask,
}

/// One input value.
#[derive(Clone, Debug)]
pub struct Field {
    /// The width of the value and of each share.
    pub bits: usize,
    /// The shares XOR to the value.
    pub shares: usize,
    /// Applies to the observed operation. The warm-up draws every value.
    pub role: Role,
}

/// One ChaCha12 key for each purpose. The trace's number selects the stream.
#[derive(Clone, Debug)]
pub struct Keys {
    /// For the coin that decides the group.
    pub groups: [u8; 32],
    /// For values.
    pub inputs: [u8; 32],
    /// For shares and [`Role::Mask`] values.
    pub masks: [u8; 32],
    /// For the key that the simulator expands into fresh bits for every cycle.
    pub fresh: [u8; 32],
}

/// Makes frames. A frame is a 32-byte key for fresh randomness, the observed operation and then the
/// warm-up operations. An operation is each share of each field, little-endian in whole bytes.
#[derive(Clone, Debug)]
pub struct Stimulus {
    keys: Keys,
    fields: Vec<Field>,
    warmup: usize,
    randomness: bool,
}

impl Stimulus {
    /// Without `randomness`, share 0 holds each value and all masks are zero.
    pub fn new(keys: Keys, fields: Vec<Field>, warmup: usize, randomness: bool) -> Result<Self> {
        for field in &fields {
            let fits = match &field.role {
                Role::Constant(value) | Role::Fixed(value) => {
                    value.len() == field.bits.div_ceil(8)
                        && value.last().is_some_and(|&top| top <= top_byte_mask(field.bits))
                }
                Role::Random | Role::Mask => true,
            };
            if field.bits == 0 || field.shares == 0 || !fits {
                return Err(Error::Invalid(format!("inconsistent field {field:?}")));
            }
        }
        Ok(Self { keys, fields, warmup, randomness })
    }

    /// The group of a trace, by a fair coin.
    pub fn group(&self, trace: u64) -> Group {
        if stream(self.keys.groups, trace).next_u32() & 1 == 0 {
            Group::Fixed
        } else {
            Group::Random
        }
    }

    /// Appends the frame of a trace.
    pub fn write_frame(&self, trace: u64, frame: &mut Vec<u8>) {
        let group = self.group(trace);
        let mut inputs = stream(self.keys.inputs, trace);
        let mut masks = self.randomness.then(|| stream(self.keys.masks, trace));
        draw(Some(&mut stream(self.keys.fresh, trace)), 256, frame);
        for operation in 0..=self.warmup {
            for field in &self.fields {
                let start = frame.len();
                // Always draw, so that one value's role does not shift the values after it.
                let source = if matches!(field.role, Role::Mask) {
                    masks.as_mut()
                } else {
                    Some(&mut inputs)
                };
                draw(source, field.bits, frame);
                match (&field.role, group) {
                    (Role::Constant(value), _) | (Role::Fixed(value), Group::Fixed)
                        if operation == 0 =>
                    {
                        frame[start..].copy_from_slice(value);
                    }
                    _ => {}
                }
                for _ in 1..field.shares {
                    let end = frame.len();
                    draw(masks.as_mut(), field.bits, frame);
                    let (earlier, mask) = frame.split_at_mut(end);
                    earlier[start..].iter_mut().zip(mask).for_each(|(share, mask)| *share ^= *mask);
                }
            }
        }
    }
}

fn stream(key: [u8; 32], trace: u64) -> ChaCha12Rng {
    let mut generator = ChaCha12Rng::from_seed(key);
    generator.set_stream(trace);
    generator
}

/// Appends `bits` random bits in whole bytes, or zeros if there is no generator.
fn draw(generator: Option<&mut ChaCha12Rng>, bits: usize, frame: &mut Vec<u8>) {
    let (start, bytes) = (frame.len(), bits.div_ceil(8));
    frame.resize(start + bytes, 0);
    if let Some(generator) = generator {
        generator.fill_bytes(&mut frame[start..]);
        frame[start + bytes - 1] &= top_byte_mask(bits);
    }
}

/// The bits that a value of this width has in its last byte.
fn top_byte_mask(bits: usize) -> u8 {
    0xff >> (bits.next_multiple_of(8) - bits)
}
