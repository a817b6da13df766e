//! Exact sums over traces, and Welch's t from them.

use std::collections::BTreeMap;

use crate::{Error, Group, Result, Trace};

/// With fewer traces than this and 32-bit samples, no product below exceeds 128 bits.
const MOST_TRACES: u64 = 1 << 31;

/// Σx and Σx² for each group, cycle and observer, and how many traces had each length.
///
/// They are integers, so sums over shards merge to the same value in any order. A cycle's sums are
/// over the traces that reach it: nothing is padded or cut.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Sums {
    observers: usize,
    groups: [GroupSums; 2],
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
struct GroupSums {
    lengths: BTreeMap<u64, u64>,
    values: Vec<u64>,
    squares: Vec<u128>,
}

impl GroupSums {
    fn grow(&mut self, columns: usize) {
        if columns > self.values.len() {
            self.values.resize(columns, 0);
            self.squares.resize(columns, 0);
        }
    }

    fn reach(&self, cycles: usize) -> Vec<u64> {
        let mut reach = vec![0; cycles];
        let mut running = 0;
        for cycle in (0..cycles).rev() {
            running += self.lengths.get(&(cycle as u64 + 1)).unwrap_or(&0);
            reach[cycle] = running;
        }
        reach
    }

    /// n²(n − 1) times the variance of the column's mean: nΣx² − (Σx)².
    fn spread(&self, column: usize, n: u64) -> u128 {
        u128::from(n) * self.squares[column] - u128::from(self.values[column]).pow(2)
    }

    /// Whether these are within the bounds of real sums, which [`Self::spread`] relies on.
    fn is_possible(&self, observers: usize) -> bool {
        let cycles = self.lengths.last_key_value().map_or(0, |(&length, _)| length as usize);
        let traces: u128 = self.lengths.values().map(|&count| u128::from(count)).sum();
        if cycles.checked_mul(observers) != Some(self.values.len())
            || self.squares.len() != self.values.len()
            || self.lengths.values().any(|&count| count == 0)
            || traces > u128::from(MOST_TRACES)
        {
            return false;
        }
        let reach = self.reach(cycles);
        self.values.iter().zip(&self.squares).enumerate().all(|(column, (&value, &square))| {
            let n = u128::from(reach[column / observers]);
            square <= n * u128::from(u32::MAX).pow(2) && u128::from(value).pow(2) <= n * square
        })
    }
}

impl Sums {
    /// No traces yet.
    ///
    /// # Panics
    /// If `observers` is 0.
    pub fn new(observers: usize) -> Self {
        assert!(observers > 0, "the design itself is always an observer");
        Self { observers, groups: Default::default() }
    }

    /// The number of columns in a cycle.
    pub fn observers(&self) -> usize {
        self.observers
    }

    /// The length of the longest trace.
    pub fn cycles(&self) -> usize {
        self.groups.iter().map(|group| group.values.len()).max().unwrap_or(0) / self.observers
    }

    /// How many of a group's traces had each length.
    pub fn lengths(&self, group: Group) -> &BTreeMap<u64, u64> {
        &self.groups[group as usize].lengths
    }

    /// How many of a group's traces reach each cycle.
    pub fn reach(&self, group: Group) -> Vec<u64> {
        self.groups[group as usize].reach(self.cycles())
    }

    /// Takes in one trace.
    ///
    /// # Panics
    /// If it has another number of observers.
    pub fn add(&mut self, group: Group, trace: Trace<'_>) {
        assert_eq!(trace.observers, self.observers);
        let sums = &mut self.groups[group as usize];
        *sums.lengths.entry((trace.samples.len() / self.observers) as u64).or_default() += 1;
        sums.grow(trace.samples.len());
        for ((value, square), &sample) in
            sums.values.iter_mut().zip(&mut sums.squares).zip(trace.samples)
        {
            *value += u64::from(sample);
            *square += u128::from(u64::from(sample).pow(2));
        }
    }

    /// Takes in the traces of `other`.
    pub fn merge(&mut self, other: &Self) -> Result<()> {
        if other.observers != self.observers {
            let (ours, theirs) = (self.observers, other.observers);
            return Err(Error::Invalid(format!("sums of {ours} and {theirs} observers")));
        }
        let traces = self.groups.iter().chain(&other.groups).flat_map(|sums| sums.lengths.values());
        if traces.sum::<u64>() > MOST_TRACES {
            return Err(Error::TooLarge(format!("over {MOST_TRACES} traces")));
        }
        for (ours, theirs) in self.groups.iter_mut().zip(&other.groups) {
            ours.grow(theirs.values.len());
            ours.values.iter_mut().zip(&theirs.values).for_each(|(sum, more)| *sum += more);
            ours.squares.iter_mut().zip(&theirs.squares).for_each(|(sum, more)| *sum += more);
            for (&length, count) in &theirs.lengths {
                *ours.lengths.entry(length).or_default() += count;
            }
        }
        Ok(())
    }

    /// Whether any column took two values within one group.
    pub fn varies(&self) -> bool {
        self.groups.iter().any(|sums| {
            let reach = sums.reach(self.cycles());
            (0..sums.values.len())
                .any(|column| sums.spread(column, reach[column / self.observers]) > 0)
        })
    }

    /// Welch's t for each cycle and observer: (μ_fixed − μ_random) / √(s²_fixed/n_fixed + s²_random/n_random).
    ///
    /// Means and variances are centred in integers. A column that is constant in each group gives 0
    /// if the constants agree and an infinity if not. A cycle that fewer than two traces of either
    /// group reach gives 0. No result is NaN.
    pub fn welch_t(&self) -> Vec<f64> {
        let [fixed, random] = &self.groups;
        let reach = [self.reach(Group::Fixed), self.reach(Group::Random)];
        let t = |column: usize| {
            let (n0, n1) = (reach[0][column / self.observers], reach[1][column / self.observers]);
            if n0 < 2 || n1 < 2 {
                return 0.0;
            }
            let difference = i128::from(fixed.values[column]) * i128::from(n1)
                - i128::from(random.values[column]) * i128::from(n0);
            if difference == 0 {
                return 0.0;
            }
            let variance = |sums: &GroupSums, n: u64| {
                sums.spread(column, n) as f64 / (u128::from(n).pow(2) * u128::from(n - 1)) as f64
            };
            difference as f64
                / (n0 * n1) as f64
                / (variance(fixed, n0) + variance(random, n1)).sqrt()
        };
        (0..self.cycles() * self.observers).map(t).collect()
    }

    /// For sending to another process of the same version.
    pub fn to_bytes(&self) -> Vec<u8> {
        let groups =
            self.groups.each_ref().map(|sums| (&sums.lengths, &sums.values, &sums.squares));
        postcard::to_stdvec(&(self.observers, groups)).expect("integers always serialise")
    }

    /// The inverse of [`Self::to_bytes`].
    pub fn from_bytes(bytes: &[u8]) -> Result<Self> {
        type Parts = (BTreeMap<u64, u64>, Vec<u64>, Vec<u128>);
        let damaged = || Error::Invalid("damaged sums".into());
        let ((observers, groups), rest): ((usize, [Parts; 2]), _) =
            postcard::take_from_bytes(bytes).map_err(|_| damaged())?;
        let groups =
            groups.map(|(lengths, values, squares)| GroupSums { lengths, values, squares });
        if rest.is_empty() && observers > 0 && groups.iter().all(|sums| sums.is_possible(observers))
        {
            Ok(Self { observers, groups })
        } else {
            Err(damaged())
        }
    }
}
