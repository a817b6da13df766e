//! Two's-complement integers in place, as 64-bit limbs with the lowest first. They wrap.

/// What every limb beyond the last holds.
fn sign(limbs: &[u64]) -> u64 {
    limbs.last().map_or(0, |&last| (last as i64 >> 63) as u64)
}

fn get(limbs: &[u64], index: usize) -> u64 {
    limbs.get(index).copied().unwrap_or_else(|| sign(limbs))
}

/// Limbs `index` and `index + 1` as one number.
pub fn pair(limbs: &[u64], index: usize) -> i128 {
    i128::from(get(limbs, index)) | i128::from(get(limbs, index + 1)) << 64
}

/// The number of bits below the sign. The magnitude is at most 2 to that power.
pub fn bits(limbs: &[u64]) -> usize {
    let sign = sign(limbs);
    let top = limbs.iter().rposition(|&limb| limb != sign);
    top.map_or(0, |top| 64 * (top + 1) - (limbs[top] ^ sign).leading_zeros() as usize)
}

pub fn assign(limbs: &mut [u64], value: &[u64]) {
    limbs.iter_mut().enumerate().for_each(|(index, limb)| *limb = get(value, index));
}

#[inline(always)]
pub fn add(limbs: &mut [u64], value: &[u64]) {
    let mut carry = 0;
    for (index, limb) in limbs.iter_mut().enumerate() {
        carry += u128::from(*limb) + u128::from(get(value, index));
        (*limb, carry) = (carry as u64, carry >> 64);
    }
}

/// As [`add`], but the higher limbs are seldom touched.
#[inline(always)]
pub fn add_small(limbs: &mut [u64], value: i64) {
    let wrapped;
    (limbs[0], wrapped) = limbs[0].overflowing_add_signed(value);
    if wrapped {
        add(&mut limbs[1..], &[value.signum() as u64]);
    }
}

pub fn negate(limbs: &mut [u64]) {
    limbs.iter_mut().for_each(|limb| *limb = !*limb);
    add_small(limbs, 1);
}

/// Multiplies `term` by `factor`, and adds the product to `total`. Neither is negative.
#[inline(always)]
pub fn multiply_and_add(term: &mut [u64], factor: u32, total: &mut [u64]) {
    let (mut product, mut sum) = (0, 0);
    for (term, total) in term.iter_mut().zip(total) {
        product = (product >> 64) + u128::from(*term) * u128::from(factor);
        *term = product as u64;
        sum = (sum >> 64) + u128::from(*total) + u128::from(*term);
        *total = sum as u64;
    }
}
