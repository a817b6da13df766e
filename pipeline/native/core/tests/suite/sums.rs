//! Exact sums. `pipeline/tests/test_native.py` compares Welch's t with SciPy's.

use std::collections::BTreeMap;

use leakline_core::Group::{self, Fixed, Random};
use leakline_core::{Error, Sums, Trace};

use crate::support::Dice;

fn sums_of(observers: usize, traces: &[(Group, Vec<u32>)]) -> Sums {
    let mut sums = Sums::new(observers);
    for (group, samples) in traces {
        sums.add(*group, Trace { samples, observers });
    }
    sums
}

/// Traces of one sample each.
fn column(fixed: &[u32], random: &[u32]) -> Sums {
    let label = |group| move |&sample| (group, vec![sample]);
    let traces = fixed.iter().map(label(Fixed)).chain(random.iter().map(label(Random)));
    sums_of(1, &traces.collect::<Vec<_>>())
}

/// Up to five cycles of three observers, with samples of every size.
fn random_traces(dice: &mut Dice, count: usize) -> Vec<(Group, Vec<u32>)> {
    let trace = |_| {
        let samples =
            (0..3 * dice.below(6)).map(|_| (dice.below(1 << 32) >> dice.below(32)) as u32);
        let samples = samples.collect();
        (dice.pick(&[Fixed, Random]), samples)
    };
    (0..count).map(trace).collect()
}

#[test]
fn shards_merge_to_the_same_sums_in_any_order() {
    let mut dice = Dice::new(1);
    let mut traces = random_traces(&mut dice, 200);
    let whole = sums_of(3, &traces);
    for _ in 0..50 {
        dice.shuffle(&mut traces);
        let mut shards: Vec<_> =
            traces.chunks(1 + dice.below(20)).map(|shard| sums_of(3, shard)).collect();
        shards.push(Sums::new(3));
        while shards.len() > 1 {
            dice.shuffle(&mut shards);
            let sent = shards.pop().unwrap().to_bytes();
            shards[0].merge(&Sums::from_bytes(&sent).unwrap()).unwrap();
        }
        assert_eq!(shards[0], whole);
    }
}

#[test]
fn sums_of_other_observers_do_not_merge() {
    let error = Sums::new(2).merge(&Sums::new(3)).unwrap_err();
    assert_eq!(error.to_string(), "sums of 2 and 3 observers");
}

#[test]
fn t_follows_welch_and_is_positive_when_the_fixed_group_toggles_more() {
    let expected = (4.0 - 1.5) / (4.0 / 3.0 + 0.5 / 2.0_f64).sqrt();
    assert!((column(&[2, 4, 6], &[1, 2]).welch_t()[0] - expected).abs() < 1e-14);
    assert!((column(&[1, 2], &[2, 4, 6]).welch_t()[0] + expected).abs() < 1e-14);
}

#[test]
fn a_large_mean_does_not_change_t() {
    let t = |mean: u32| column(&[2, 4, 6].map(|x| x + mean), &[1, 2].map(|x| x + mean)).welch_t();
    assert_eq!(t(5_000), t(0));
    assert_eq!(t(u32::MAX - 6), t(0));
}

#[test]
fn equal_constants_give_zero_and_different_ones_an_infinity() {
    assert_eq!(column(&[7, 7], &[7, 7, 7]).welch_t(), [0.0]);
    assert_eq!(column(&[8, 8], &[7, 7, 7]).welch_t(), [f64::INFINITY]);
    assert_eq!(column(&[0, 0], &[7, 7, 7]).welch_t(), [f64::NEG_INFINITY]);
}

#[test]
fn fewer_than_two_traces_in_a_group_give_zero() {
    assert_eq!(column(&[], &[]).welch_t(), []);
    assert_eq!(column(&[], &[1, 2]).welch_t(), [0.0]);
    assert_eq!(column(&[1, 2], &[9]).welch_t(), [0.0]);
}

#[test]
fn each_cycle_is_tested_over_the_traces_that_reach_it() {
    let fixed = [vec![], vec![1], vec![1, 2], vec![1, 4], vec![1, 6, 9]].map(|x| (Fixed, x));
    let random = [vec![1, 1], vec![1, 2]].map(|x| (Random, x));
    let sums = sums_of(1, &[&fixed[..], &random].concat());
    assert_eq!(sums.cycles(), 3);
    assert_eq!(sums.lengths(Fixed), &BTreeMap::from([(0, 1), (1, 1), (2, 2), (3, 1)]));
    assert_eq!((sums.reach(Fixed), sums.reach(Random)), (vec![4, 3, 1], vec![2, 2, 0]));
    assert_eq!(sums.welch_t(), [0.0, column(&[2, 4, 6], &[1, 2]).welch_t()[0], 0.0]);
}

#[test]
fn only_a_difference_within_a_group_is_variation() {
    assert!(!column(&[], &[]).varies());
    assert!(!column(&[3, 3], &[4, 4]).varies());
    assert!(!sums_of(1, &[(Fixed, vec![3]), (Fixed, vec![3, 5])]).varies());
    assert!(column(&[3, 4], &[4, 4]).varies());
    assert!(column(&[3, 3], &[u32::MAX, u32::MAX - 1]).varies());
}

#[test]
fn the_most_traces_of_the_largest_samples_stay_exact_and_more_are_refused() {
    let top = u32::MAX;
    let mut sums = column(&[top, top - 2], &[top - 1, top - 3]);
    for _ in 0..29 {
        sums.merge(&sums.clone()).unwrap();
    }
    let n = f64::from(1 << 30);
    assert!((sums.welch_t()[0] / ((n - 1.0) / 2.0).sqrt() - 1.0).abs() < 1e-14);
    assert_eq!(Sums::from_bytes(&sums.to_bytes()).unwrap(), sums);
    let before = sums.clone();
    assert!(matches!(sums.merge(&column(&[1], &[])), Err(Error::TooLarge(_))));
    assert_eq!(sums, before);
}

#[test]
fn bytes_that_are_cut_short_or_run_on_are_refused() {
    let bytes = sums_of(3, &random_traces(&mut Dice::new(2), 20)).to_bytes();
    for length in 0..bytes.len() {
        assert_eq!(Sums::from_bytes(&bytes[..length]).unwrap_err().to_string(), "damaged sums");
    }
    assert!(Sums::from_bytes(&bytes.repeat(2)).is_err());
}

#[test]
fn sums_that_no_traces_could_give_are_refused() {
    let accepted = |traces: u64, value: u64, square: u128| {
        let group = (BTreeMap::from([(1u64, traces)]), vec![value], vec![square]);
        Sums::from_bytes(&postcard::to_stdvec(&(1usize, [&group, &group])).unwrap()).is_ok()
    };
    assert!(accepted(2, 10, 50));
    assert!(!accepted(2, 10, 49), "a negative variance");
    assert!(!accepted(2, 10, u128::MAX), "samples of over 32 bits");
    assert!(!accepted(0, 0, 0), "a length that no trace had");
    assert!(!accepted(u64::MAX, 0, 0), "too many traces");
}

#[test]
fn damaged_bytes_never_give_a_panic_or_nan() {
    let (mut dice, mut accepted) = (Dice::new(3), 0);
    let original = sums_of(3, &random_traces(&mut dice, 20));
    for _ in 0..3000 {
        let mut bytes = original.to_bytes();
        let at = dice.below(bytes.len());
        bytes[at] = dice.below(256) as u8;
        if let Ok(sums) = Sums::from_bytes(&bytes) {
            assert!(sums.varies() && !sums.welch_t().iter().any(|t| t.is_nan()));
            accepted += 1;
        }
    }
    assert!(accepted > 0);
}
