//! Sums of products for each pair of cycles of each observer.
//!
//! x is the earlier cycle's sample and y the later one's. A pair is over the traces that reach y, so
//! it has its own Σx and Σx², and shares Σy and Σy² with y's column.

use std::cmp::Reverse;

use ethnum::U256;

use super::batch::{Batch, MOST_ROWS, vectorised};
use super::exact::{Integer, bits, exactly, welch};
use super::powers::Powers;
use super::wire::{Reader, Writer};

/// Σx, Σx², Σxy, Σx²y, Σxy² and Σx²y².
type Products = [u128; 6];

/// Up to this sample, a square has 32 bits and a batch's Σx²y² has 64.
const NARROW: u32 = 23_170;
const _: () = assert!((NARROW as u64).pow(4).checked_mul(MOST_ROWS as u64).is_some());

/// The number of pairs among this many cycles, and so the index of the next cycle's first pair.
pub fn count(cycles: usize) -> usize {
    cycles * cycles.saturating_sub(1) / 2
}

/// Whether 128 bits hold the sums of this many traces with no sample above `largest`.
pub fn fit(traces: u64, largest: u32) -> bool {
    u128::from(largest).pow(4).checked_mul(traces.into()).is_some()
}

#[derive(Clone, Debug)]
pub struct Pairs {
    observers: usize,
    /// The largest sample so far.
    pub largest: u32,
    sums: [Vec<Products>; 2],
}

impl Pairs {
    pub const BYTES_A_PAIR: usize = 2 * size_of::<Products>();

    pub fn new(observers: usize) -> Self {
        Self { observers, largest: 0, sums: Default::default() }
    }

    pub fn grow(&mut self, cycles: usize) {
        self.sums.iter_mut().for_each(|sums| super::grow(sums, count(cycles) * self.observers));
    }

    pub fn add(&mut self, group: usize, batch: &Batch) {
        // With the longest first, the traces that reach a cycle are the first few.
        let mut traces: Vec<_> = batch.traces().collect();
        traces.sort_by_key(|trace| Reverse(trace.len()));
        let mut columns = vec![Column::EMPTY; traces[0].len()];
        for (index, column) in columns.iter_mut().enumerate() {
            traces.iter().map_while(|trace| trace.get(index)).for_each(|&x| column.push(x));
        }
        add_columns(&columns, self.observers, &mut self.sums[group]);
    }

    /// `other` has no more cycles than this.
    pub fn merge(&mut self, other: &Self) {
        self.largest = self.largest.max(other.largest);
        for (ours, theirs) in self.sums.iter_mut().zip(&other.sums) {
            let sums = ours.as_flattened_mut().iter_mut().zip(theirs.as_flattened());
            sums.for_each(|(sum, more)| *sum += more);
        }
    }

    /// `reach` counts each group's traces in each cycle.
    pub fn welch_t(&self, powers: &Powers, reach: &[[u64; 2]]) -> Vec<f64> {
        let mut t = Vec::with_capacity(self.sums[0].len());
        for (later, &n) in reach.iter().enumerate() {
            let columns = later * self.observers..(later + 1) * self.observers;
            let y: Vec<_> = columns.map(|column| powers.raw(column, n)).collect();
            // N·Σ(Nx + Σx)²(Ny + Σy)² ≤ 16N⁶·largest⁴, which bounds every term.
            let most = 6 * bits(n[0] + n[1]) + 4 * bits(self.largest.into()) + 4;
            for &y in y.iter().cycle().take(later * self.observers) {
                let products = [&self.sums[0][t.len()], &self.sums[1][t.len()]];
                let nothing = n[0] < 2 || n[1] < 2 || products.iter().all(|sums| sums[0] == 0);
                t.push(if nothing { 0.0 } else { exactly!(most, centred_t(n, products, y)) });
            }
        }
        t
    }

    pub fn write(&self, writer: &mut Writer) {
        writer.number(self.largest);
        for sums in self.sums.iter().flatten() {
            // If Σx is 0, all are.
            let kept = if sums[0] == 0 { 1 } else { sums.len() };
            sums[..kept].iter().for_each(|&sum| writer.number(sum));
        }
    }

    /// The inverse of [`Self::write`], if the sums are possible.
    pub fn read(observers: usize, reach: &[[u64; 2]], reader: &mut Reader) -> Option<Self> {
        let mut this = Self { largest: reader.number()?, ..Self::new(observers) };
        this.grow(reach.len());
        for (group, sums) in this.sums.iter_mut().enumerate() {
            for (later, n) in reach.iter().enumerate() {
                for sums in &mut sums[count(later) * observers..][..later * observers] {
                    sums[0] = reader.number()?;
                    if sums[0] != 0 {
                        for sum in &mut sums[1..] {
                            *sum = reader.number()?;
                        }
                        is_possible(sums, n[group], this.largest).then_some(())?;
                    }
                }
            }
        }
        Some(this)
    }
}

fn is_possible(sums: &Products, n: u64, largest: u32) -> bool {
    let [x, xx, xy, xxy, xyy, xxyy] = sums.map(U256::from);
    let (n, largest) = (U256::from(n), U256::from(largest));
    // The second of each is the first with one more factor, which is at most `largest`.
    let steps = [(n, x), (x, xx), (x, xy), (xx, xxy), (xy, xyy), (xxy, xxyy), (xyy, xxyy)];
    steps.iter().all(|&(sum, next)| next <= sum * largest)
        && [(x, xx), (xy, xxy), (xy, xyy), (xxy, xxyy), (xyy, xxyy)].iter().all(|(a, b)| a <= b)
        && [(x, n, xx), (xy, n, xxyy), (xxy, xx, xxyy)].iter().all(|&(m, a, b)| m * m <= a * b)
}

/// Welch's t on (Nx − Σx)(Ny − Σy), which is an integer, and N² times the centred product.
fn centred_t<I: Integer>(n: [u64; 2], products: [&Products; 2], y: [[u128; 2]; 2]) -> f64 {
    let traces = I::of(n[0] + n[1]);
    let total_x = I::of_unsigned(products[0][0] + products[1][0]);
    let total_y = I::of_unsigned(y[0][0] + y[1][0]);
    // From Σw and Σwv to Σw(Nv − total), and with Σwv² to Σw(Nv − total)².
    let once = |w: I, wv: I, total: &I| wv * &traces - w * total;
    let twice =
        |w, wv: I, wvv, total| once(once(w, wv.clone(), total), once(wv, wvv, total), total);
    let centred = |group: usize| {
        let [x, xx, xy, xxy, xyy, xxyy] = products[group].map(I::of_unsigned);
        let (n, [y, yy]) = (I::of(n[group]), y[group].map(I::of_unsigned));
        let by_y = [(&n, &y), (&x, &xy)].map(|(w, wy)| once(w.clone(), wy.clone(), &total_y));
        let by_yy = [(n, y, yy), (x, xy, xyy), (xx, xxy, xxyy)]
            .map(|(w, wy, wyy)| twice(w, wy, wyy, &total_y));
        let ([a, ax], [b, bx, bxx]) = (by_y, by_yy);
        (once(a, ax, &total_x), twice(b, bx, bxx, &total_x))
    };
    welch(n, [centred(0), centred(1)])
}

/// One column of a batch: the samples of the traces that reach it, and then zeros.
#[derive(Clone)]
struct Column {
    samples: [u32; MOST_ROWS],
    rows: usize,
    largest: u32,
    sums: [u128; 2],
}

impl Column {
    const EMPTY: Self = Self { samples: [0; MOST_ROWS], rows: 0, largest: 0, sums: [0; 2] };

    fn push(&mut self, sample: u32) {
        self.samples[self.rows] = sample;
        self.rows += 1;
        self.largest = self.largest.max(sample);
        self.sums[0] += u128::from(sample);
        self.sums[1] += u128::from(sample).pow(2);
    }

    /// Σx and Σx² over the first `rows`.
    #[inline(always)]
    fn sums(&self, rows: usize) -> [u128; 2] {
        let left_out = self.samples[rows..self.rows].iter().map(|&x| u128::from(x));
        left_out.fold(self.sums, |[sum, squares], x| [sum - x, squares - x * x])
    }
}

vectorised! {
    fn add_columns(columns: &[Column], observers: usize, sums: &mut [Products]) {
        for (later, cycle) in columns.chunks_exact(observers).enumerate() {
            let earlier = columns[..later * observers].iter().zip(cycle.iter().cycle());
            for ((x, y), sums) in earlier.zip(&mut sums[count(later) * observers..]) {
                if x.largest == 0 {
                    continue;
                }
                let [sum, squares] = x.sums(y.rows);
                let [xy, xxy, xyy, xxyy] = match y.largest {
                    0 => [0; 4],
                    ..=NARROW if x.largest <= NARROW => narrow_products(x, y),
                    _ => wide_products(x, y),
                };
                for (sum, more) in sums.iter_mut().zip([sum, squares, xy, xxy, xyy, xxyy]) {
                    *sum += more;
                }
            }
        }
    }
}

#[inline(always)]
fn narrow_products(x: &Column, y: &Column) -> [u128; 4] {
    let mut sums = [0u64; 4];
    for (&x, &y) in x.samples.iter().zip(&y.samples) {
        let xy = u64::from(x * y);
        sums[0] += xy;
        sums[1] += xy * u64::from(x);
        sums[2] += xy * u64::from(y);
        sums[3] += xy * xy;
    }
    sums.map(u128::from)
}

fn wide_products(x: &Column, y: &Column) -> [u128; 4] {
    let mut sums = [0; 4];
    for (&x, &y) in x.samples.iter().zip(&y.samples[..y.rows]) {
        let xy = u128::from(u64::from(x) * u64::from(y));
        sums[0] += xy;
        sums[1] += xy * u128::from(x);
        sums[2] += xy * u128::from(y);
        sums[3] += xy * xy;
    }
    sums
}
