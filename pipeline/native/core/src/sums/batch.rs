//! Traces that wait to be summed together, so that the wide sums are touched once for many.

/// Columns that are summed side by side. Rows are a multiple of this long.
pub const LANES: usize = 8;
/// The kernels' bounds on rounding and overflow rely on this.
pub const MOST_ROWS: usize = 64;
const FEWEST_ROWS: usize = 8;
/// Long traces get fewer rows, to stay near this many samples.
const SAMPLES: usize = 1 << 21;

/// Defines a function that is also compiled for AVX2, and runs as that where it can.
macro_rules! vectorised {
    ($(#[$meta:meta])* fn $name:ident$(<const $n:ident: usize>)?($($argument:ident: $kind:ty),* $(,)?) $body:block) => {
        $(#[$meta])*
        fn $name$(<const $n: usize>)?($($argument: $kind),*) {
            #[inline(always)]
            fn portable$(<const $n: usize>)?($($argument: $kind),*) $body

            #[cfg(target_arch = "x86_64")]
            if is_x86_feature_detected!("avx2") {
                #[target_feature(enable = "avx2")]
                fn avx2$(<const $n: usize>)?($($argument: $kind),*) {
                    portable$(::<$n>)?($($argument),*)
                }
                // SAFETY: this processor has AVX2.
                return unsafe { avx2$(::<$n>)?($($argument),*) };
            }
            portable$(::<$n>)?($($argument),*)
        }
    };
}
pub(super) use vectorised;

/// One group's waiting traces, in rows of one width.
#[derive(Clone, Debug, Default)]
pub struct Batch {
    samples: Vec<u32>,
    lengths: Vec<usize>,
    capacity: usize,
}

impl Batch {
    /// How many rows of `width` samples make a full batch.
    pub fn capacity(width: usize) -> usize {
        (SAMPLES / width.max(1)).clamp(FEWEST_ROWS, MOST_ROWS)
    }

    /// Adds a row, and says whether the batch is full.
    ///
    /// A short trace is continued with the columns' `origins`, which add nothing to any sum.
    #[inline]
    pub fn push(&mut self, trace: &[u32], origins: &[u32]) -> bool {
        if self.lengths.is_empty() {
            self.capacity = Self::capacity(origins.len());
            self.samples.reserve_exact(self.capacity * origins.len());
        }
        self.samples.extend_from_slice(trace);
        self.samples.extend_from_slice(&origins[trace.len()..]);
        self.lengths.push(trace.len());
        self.lengths.len() == self.capacity
    }

    pub fn clear(&mut self) {
        self.samples.clear();
        self.lengths.clear();
    }

    pub fn is_empty(&self) -> bool {
        self.samples.is_empty()
    }

    /// Row after row.
    pub fn samples(&self) -> &[u32] {
        &self.samples
    }

    /// The traces as they were given.
    pub fn traces(&self) -> impl Iterator<Item = &[u32]> {
        let rows = self.samples.chunks_exact(self.samples.len() / self.lengths.len());
        rows.zip(&self.lengths).map(|(row, &length)| &row[..length])
    }
}
