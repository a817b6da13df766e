//! Adds a batch to the sums of powers. It is exact, and uses doubles wherever they are.

use std::array::from_fn;

use super::batch::{LANES, MOST_ROWS, vectorised};
use super::limbs;
use super::powers::{MOST_LIMBS, column_limbs, place};

type Lanes = [u32; LANES];

/// If the sum of the highest power is below this, so is every term and partial sum, and none was rounded.
const EXACT: f64 = (1u64 << 53) as f64;
/// Below this, 64 additions and 11 multiplications are off by under 75 · 2⁻⁵³ · 2⁷⁶ < 2³⁰.
const MENDABLE: f64 = (1u128 << 76) as f64;

/// Adds the powers 1 to 2·`order` of each sample's distance from its column's origin.
pub fn add(order: usize, rows: &[u32], origins: &[u32], sums: &mut [u64]) {
    match order {
        1 => add_lanes::<2>(rows, origins, sums),
        2 => add_lanes::<4>(rows, origins, sums),
        3 => add_lanes::<6>(rows, origins, sums),
        4 => add_lanes::<8>(rows, origins, sums),
        5 => add_lanes::<10>(rows, origins, sums),
        6 => add_lanes::<12>(rows, origins, sums),
        _ => {
            for (column, sums) in sums.chunks_exact_mut(column_limbs(2 * order)).enumerate() {
                add_column(2 * order, rows, origins, column, sums);
            }
        }
    }
}

vectorised! {
    fn add_lanes<const POWERS: usize>(rows: &[u32], origins: &[u32], sums: &mut [u64]) {
        let (tiles, all) = (origins.as_chunks::<LANES>().0, rows.as_chunks::<LANES>().0);
        let sums = sums.chunks_mut(LANES * column_limbs(POWERS));
        for (tile, (origin, sums)) in tiles.iter().zip(sums).enumerate() {
            let samples = all[tile..].chunks(tiles.len()).map(|row| &row[0]);
            if samples.clone().all(|row| row == origin) {
                continue;
            }
            let rounded = in_doubles::<POWERS>(samples.clone(), origin);
            let highest = rounded[POWERS - 1];
            let mut low = [[0; LANES]; POWERS];
            if highest.iter().any(|&sum| sum >= EXACT) {
                low = in_low_words(samples, origin);
            }
            for (lane, sums) in sums.chunks_exact_mut(column_limbs(POWERS)).enumerate() {
                if highest[lane] < EXACT {
                    for (power, sum) in (1..).zip(&rounded) {
                        limbs::add(&mut sums[place(power)], &[sum[lane] as i64 as u64]);
                    }
                } else if highest[lane] < MENDABLE {
                    for (power, (sum, low)) in (1..).zip(rounded.iter().zip(&low)) {
                        let sum = mend(sum[lane], low[lane]);
                        limbs::add(&mut sums[place(power)], &[sum as u64, (sum >> 64) as u64]);
                    }
                } else {
                    add_column(POWERS, rows, origins, tile * LANES + lane, sums);
                }
            }
        }
    }
}

#[inline(always)]
fn in_doubles<'a, const POWERS: usize>(
    rows: impl Iterator<Item = &'a Lanes>,
    origin: &Lanes,
) -> [[f64; LANES]; POWERS] {
    // Signed words convert in one instruction, and the offset cancels.
    let double = |sample: u32| f64::from((sample ^ (1 << 31)) as i32);
    let origin: [f64; LANES] = from_fn(|lane| double(origin[lane]));
    let mut sums = [[0.0; LANES]; POWERS];
    for row in rows {
        let distance: [f64; LANES] = from_fn(|lane| double(row[lane]) - origin[lane]);
        let mut term = [1.0; LANES];
        for sum in &mut sums {
            for lane in 0..LANES {
                term[lane] *= distance[lane];
                sum[lane] += term[lane];
            }
        }
    }
    sums
}

/// The sums modulo 2³².
#[inline(always)]
fn in_low_words<'a, const POWERS: usize>(
    rows: impl Iterator<Item = &'a Lanes>,
    origin: &Lanes,
) -> [Lanes; POWERS] {
    let mut sums = [[0u32; LANES]; POWERS];
    for row in rows {
        let distance: Lanes = from_fn(|lane| row[lane].wrapping_sub(origin[lane]));
        let mut term = [1u32; LANES];
        for sum in &mut sums {
            for lane in 0..LANES {
                term[lane] = term[lane].wrapping_mul(distance[lane]);
                sum[lane] = sum[lane].wrapping_add(term[lane]);
            }
        }
    }
    sums
}

/// The one integer within 2³¹ − 2¹⁶ of `rounded` whose low word is `low`.
#[inline(always)]
fn mend(rounded: f64, low: u32) -> i128 {
    let near = i128::from((rounded / 65536.0) as i64) << 16;
    near + i128::from(low.wrapping_sub(near as u32) as i32)
}

/// For any order and samples: the powers of each distinct sample, in limbs.
#[inline(never)]
fn add_column(powers: usize, rows: &[u32], origins: &[u32], column: usize, sums: &mut [u64]) {
    let (origin, mut samples, mut count) = (origins[column], [0; MOST_ROWS], 0);
    for &sample in rows[column..].iter().step_by(origins.len()) {
        samples[count] = sample;
        count += usize::from(sample != origin);
    }
    samples[..count].sort_unstable();
    let term = &mut [0; MOST_LIMBS][..place(powers).len()];
    for equal in samples[..count].chunk_by(|a, b| a == b) {
        limbs::assign(term, &[equal.len() as u64]);
        for power in 1..=powers {
            limbs::multiply(term, i64::from(equal[0]) - i64::from(origin));
            limbs::add(&mut sums[place(power)], term);
        }
    }
}
