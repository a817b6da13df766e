//! Integers as wide as a calculation needs, and Welch's t from them.

use std::ops::{Add, Mul, Neg, Sub};

use ethnum::I256;
use num_bigint::BigInt;

use super::limbs;

/// Calls a function that is generic over [`Integer`] with the quickest type for magnitudes of `bits`.
macro_rules! exactly {
    ($bits:expr, $($name:ident).+($($argument:expr),*)) => {
        match $bits {
            ..=127 => $($name).+::<i128>($($argument),*),
            128..=255 => $($name).+::<ethnum::I256>($($argument),*),
            _ => $($name).+::<num_bigint::BigInt>($($argument),*),
        }
    };
}
pub(super) use exactly;

/// A signed integer. Every type gives the same results, so long as the values fit.
pub trait Integer:
    Clone
    + Ord
    + From<i128>
    + Neg<Output = Self>
    + Add<Output = Self>
    + Sub<Output = Self>
    + for<'a> Mul<&'a Self, Output = Self>
{
    fn from_limbs(limbs: &[u64]) -> Self;

    fn to_limbs(&self, limbs: &mut [u64]);

    /// The leading 127 bits of a value that is not negative, and how many bits follow them.
    fn leading(&self) -> (i128, i32);

    fn of(value: impl Into<i128>) -> Self {
        Self::from(value.into())
    }

    fn of_unsigned(value: u128) -> Self {
        Self::from_limbs(&[value as u64, (value >> 64) as u64, 0])
    }
}

impl Integer for i128 {
    fn from_limbs(limbs: &[u64]) -> Self {
        limbs::pair(limbs, 0)
    }

    fn to_limbs(&self, limbs: &mut [u64]) {
        limbs::assign(limbs, &[*self as u64, (self >> 64) as u64]);
    }

    fn leading(&self) -> (i128, i32) {
        (*self, 0)
    }
}

impl Integer for I256 {
    fn from_limbs(limbs: &[u64]) -> Self {
        Self::from_words(limbs::pair(limbs, 2), limbs::pair(limbs, 0))
    }

    fn to_limbs(&self, limbs: &mut [u64]) {
        let (high, low) = self.into_words();
        limbs::assign(limbs, &[low, low >> 64, high, high >> 64].map(|word| word as u64));
    }

    fn leading(&self) -> (i128, i32) {
        let rest = 129u32.saturating_sub(self.leading_zeros());
        ((self >> rest).as_i128(), rest as i32)
    }
}

impl Integer for BigInt {
    fn from_limbs(limbs: &[u64]) -> Self {
        let bytes: Vec<_> = limbs.iter().flat_map(|limb| limb.to_le_bytes()).collect();
        Self::from_signed_bytes_le(&bytes)
    }

    fn to_limbs(&self, limbs: &mut [u64]) {
        limbs.fill(0);
        limbs.iter_mut().zip(self.iter_u64_digits()).for_each(|(limb, digit)| *limb = digit);
        if *self < Self::ZERO {
            limbs::negate(limbs);
        }
    }

    fn leading(&self) -> (i128, i32) {
        let rest = self.bits().saturating_sub(127);
        (i128::try_from(self >> rest).expect("127 bits fit"), rest as i32)
    }
}

/// The number of bits in `value`.
pub fn bits(value: u64) -> usize {
    (u64::BITS - value.leading_zeros()) as usize
}

/// Welch's t from each group's n, Σy and Σy². Both n are 2 or more, and (n₀ + n₁)Σy² fits in `I`.
///
/// The difference and the variances are exact until they are rounded for the last division.
pub fn welch<I: Integer>(n: [u64; 2], [(sum0, squares0), (sum1, squares1)]: [(I, I); 2]) -> f64 {
    let (n0, n1, zero) = (I::of(n[0]), I::of(n[1]), I::of(0));
    let difference = sum0.clone() * &n1 - sum1.clone() * &n0;
    if difference == zero {
        return 0.0;
    }
    let (sign, size) = if difference < zero { (-1.0, -difference) } else { (1.0, difference) };
    let (size, exponent) = size.leading();
    let spreads = [squares0 * &n0 - sum0.clone() * &sum0, squares1 * &n1 - sum1.clone() * &sum1]
        .map(|spread| spread.max(zero.clone()).leading());
    // At high orders the terms are beyond a double's range, and their ratio is not.
    let half = spreads[0].1.max(spreads[1].1) / 2;
    let variance = |group: usize| {
        let ((spread, exponent), n) = (spreads[group], n[group] as f64);
        scaled(spread as f64, exponent - 2 * half) / (n * n * (n - 1.0))
    };
    let t = size as f64 / (n[0] * n[1]) as f64 / (variance(0) + variance(1)).sqrt();
    sign * scaled(t, exponent - half)
}

fn scaled(value: f64, exponent: i32) -> f64 {
    if exponent == 0 { value } else { value * 2f64.powi(exponent) }
}
