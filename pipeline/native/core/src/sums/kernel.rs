//! Adds a batch to the sums of powers. It is exact, and uses doubles wherever they are.

use std::array::from_fn;
use std::iter::repeat_n;

use super::batch::{LANES, MOST_ROWS, vectorised};
use super::exact::bits;
use super::limbs;
use super::powers::{MOST_LIMBS, column_limbs, place};

type Lanes = [u32; LANES];

/// If the sum of the highest power is below this, so is every term and partial sum, and none was rounded.
const EXACT: f64 = (1u64 << 53) as f64;
/// Below this, 64 additions and 11 multiplications are off by under 75 · 2⁻⁵³ · 2⁷⁶ < 2³⁰.
const MENDABLE: f64 = (1u128 << 76) as f64;

/// A batch with more tiles than this in a row may have left the processor's nearer caches.
const CACHED_TILES: usize = 128;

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
            if tile % 2 == 0 && tiles.len() > CACHED_TILES {
                samples.clone().for_each(prefetch_ahead);
            }
            if samples.clone().all(|row| row == origin) {
                continue;
            }
            let rounded = in_doubles::<POWERS>(samples.clone(), origin);
            let highest = rounded[POWERS - 1];
            let mut low = [[0; LANES]; POWERS];
            if highest.iter().any(|&sum| sum >= EXACT) {
                low = in_low_words(samples, origin);
            }
            // A branch on each lane would often be mispredicted.
            let bit = |lane: usize| u32::from(highest[lane] > 0.0) << lane;
            let mut live: u32 = (0..LANES).map(bit).sum();
            while live != 0 {
                let lane = live.trailing_zeros() as usize;
                live &= live - 1;
                let sums = &mut sums[lane * column_limbs(POWERS)..][..column_limbs(POWERS)];
                if highest[lane] < EXACT {
                    for (power, sum) in (1..).zip(&rounded) {
                        limbs::add_small(&mut sums[place(power)], sum[lane] as i64);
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

/// The processor does not follow as many streams by itself as a batch has rows.
#[inline(always)]
fn prefetch_ahead(tile: &Lanes) {
    let _ahead = std::ptr::from_ref(tile).wrapping_add(4);
    #[cfg(target_arch = "x86_64")]
    // SAFETY: a prefetch reads nothing, so any address will do.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(_ahead.cast());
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
    let distinct = samples[..count].chunk_by(|a, b| a == b);
    let below = distinct.clone().filter(|equal| equal[0] < origin).count();
    let Some(farthest) = samples[..count].iter().map(|&x| x.abs_diff(origin)).max() else { return };
    // The limbs that a power's sum over a batch needs, with its sign.
    let width = |power| (bits(MOST_ROWS as u64) + power * bits(farthest.into())) / 64 + 1;
    let (mut terms, mut distances) =
        (Vec::with_capacity(count * width(powers)), Vec::with_capacity(count));
    for equal in distinct {
        terms.push(equal.len() as u64);
        terms.extend(repeat_n(0, width(powers) - 1));
        distances.push(equal[0].abs_diff(origin));
    }
    for power in 1..=powers {
        // Magnitudes, apart for the samples below the origin and those above.
        let mut totals = [[0; MOST_LIMBS]; 2];
        let terms = terms.chunks_exact_mut(width(powers)).map(|term| &mut term[..width(power)]);
        for (index, (term, &distance)) in terms.zip(&distances).enumerate() {
            limbs::multiply_and_add(term, distance, &mut totals[usize::from(index >= below)]);
        }
        let [below, above] = totals.each_mut().map(|total| &mut total[..width(power)]);
        if power % 2 == 1 {
            limbs::negate(below);
        }
        limbs::add(above, below);
        limbs::add(&mut sums[place(power)], above);
    }
}
