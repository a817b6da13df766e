//! How shares make up a value. Values are little-endian in whole bytes.

/// The operation that joins shares.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sharing {
    /// Bit by bit.
    Xor,
    /// Addition modulo two to the value's width.
    Sum,
    /// The value is a row of elements, each of which adds up by itself.
    Modular {
        /// The bits in an element: at most 64.
        element: usize,
        /// Every element is below it.
        modulus: u128,
    },
}

/// An element is 128 random bits reduced, which leaves a bias below 2⁻⁶⁴.
const ELEMENT_ENTROPY: usize = 16;

impl Sharing {
    pub(crate) fn suits(self, bits: usize) -> bool {
        let Self::Modular { element, modulus } = self else { return bits > 0 };
        (1..=bits.min(64)).contains(&element)
            && bits.is_multiple_of(element)
            && (2..=1 << element).contains(&modulus)
    }

    pub(crate) fn holds(self, bits: usize, value: &[u8]) -> bool {
        let fits = value.len() == bits.div_ceil(8) && value[value.len() - 1] <= top_byte_mask(bits);
        let Self::Modular { element, modulus } = self else { return fits };
        fits && (0..bits).step_by(element).all(|low| get(value, low, element) < modulus)
    }

    /// The random bytes that one value takes.
    pub(crate) fn entropy(self, bits: usize) -> usize {
        match self {
            Self::Modular { element, .. } => bits / element * ELEMENT_ENTROPY,
            Self::Xor | Self::Sum => bits.div_ceil(8),
        }
    }

    /// Appends a uniform value, or zero if `entropy` is zero.
    pub(crate) fn draw(self, bits: usize, entropy: &[u8], out: &mut Vec<u8>) {
        let (start, end) = (out.len(), out.len() + bits.div_ceil(8));
        if let Self::Modular { element, modulus } = self {
            out.resize(end, 0);
            for (index, &chunk) in entropy.as_chunks::<ELEMENT_ENTROPY>().0.iter().enumerate() {
                put(
                    &mut out[start..],
                    index * element,
                    element,
                    u128::from_le_bytes(chunk) % modulus,
                );
            }
        } else {
            out.extend_from_slice(entropy);
            out[end - 1] &= top_byte_mask(bits);
        }
    }

    /// Takes `mask` out of `value`.
    pub(crate) fn remove(self, bits: usize, value: &mut [u8], mask: &[u8]) {
        match self {
            Self::Xor => value.iter_mut().zip(mask).for_each(|(byte, mask)| *byte ^= mask),
            Self::Sum => {
                let mut borrow = 0;
                for (byte, &mask) in value.iter_mut().zip(mask) {
                    let difference = i16::from(*byte) - i16::from(mask) - borrow;
                    (*byte, borrow) = (difference as u8, i16::from(difference < 0));
                }
                value[mask.len() - 1] &= top_byte_mask(bits);
            }
            Self::Modular { element, modulus } => {
                for low in (0..bits).step_by(element) {
                    let rest = get(value, low, element) + modulus - get(mask, low, element);
                    put(value, low, element, rest % modulus);
                }
            }
        }
    }
}

fn top_byte_mask(bits: usize) -> u8 {
    0xff >> (8 * bits.div_ceil(8) - bits)
}

fn get(bytes: &[u8], low: usize, width: usize) -> u128 {
    let covering = &bytes[low / 8..(low + width).div_ceil(8)];
    let number = covering.iter().rev().fold(0, |number, &byte| number << 8 | u128::from(byte));
    number >> (low % 8) & ((1 << width) - 1)
}

fn put(bytes: &mut [u8], low: usize, width: usize, number: u128) {
    let change = (get(bytes, low, width) ^ number) << (low % 8);
    let covering = &mut bytes[low / 8..(low + width).div_ceil(8)];
    covering.iter_mut().zip(change.to_le_bytes()).for_each(|(byte, change)| *byte ^= change);
}
