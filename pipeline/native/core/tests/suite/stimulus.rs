//! Groups, values, shares and masks.

use std::collections::HashSet;

use leakline_core::{Error, Field, Group, Keys, Options, Role, Sharing, Stimulus};

const KEYS: Keys = Keys { groups: [1; 32], inputs: [2; 32], masks: [3; 32], fresh: [4; 32] };
const KEY_BYTES: usize = 32;
const PLAIN: Options = Options { warmup: 0, back_to_back: false, randomness: true };
const TRACES: u64 = 4096;

fn field(bits: usize, shares: usize, role: Role) -> Field {
    Field { bits, shares, sharing: Sharing::Xor, role }
}

fn stimulus(fields: &[Field], warmup: usize, randomness: bool) -> Stimulus {
    Stimulus::new(KEYS, fields.to_vec(), Options { warmup, randomness, ..PLAIN }).unwrap()
}

fn frame(stimulus: &Stimulus, trace: u64) -> Vec<u8> {
    let mut frame = Vec::new();
    stimulus.write_frames(trace..trace + 1, &mut frame);
    frame
}

/// A frame after its key, in pieces of `bytes` bytes.
fn shares(stimulus: &Stimulus, trace: u64, bytes: usize) -> Vec<u128> {
    let number = |piece: &[u8]| piece.iter().rev().fold(0, |n, &byte| n << 8 | u128::from(byte));
    frame(stimulus, trace)[KEY_BYTES..].chunks(bytes).map(number).collect()
}

fn group_of(stimulus: &Stimulus, trace: u64) -> Group {
    stimulus.groups(trace..trace + 1).next().unwrap()
}

fn xor(shares: &[u128]) -> u128 {
    shares.iter().fold(0, |value, share| value ^ share)
}

/// Heads are within five standard deviations of half.
fn assert_fair(what: &str, coins: impl Iterator<Item = bool>) {
    let (heads, all) = coins.fold((0.0, 0.0), |(h, n), coin| (h + f64::from(coin), n + 1.0));
    assert!(f64::abs(heads - all / 2.0) < 2.5 * f64::sqrt(all), "{what}: {heads} of {all}");
}

#[test]
fn a_trace_depends_on_the_keys_and_its_number_alone() {
    let fields = [field(9, 3, Role::Fixed(vec![1, 1])), field(70, 1, Role::Mask)];
    let (one, other) = (stimulus(&fields, 1, true), stimulus(&fields, 1, true));
    let mut forwards = Vec::new();
    one.write_frames(0..50, &mut forwards);
    let frames: Vec<_> = forwards.chunks(KEY_BYTES + 2 * (3 * 2 + 9)).collect();
    for trace in (0..50).rev() {
        assert_eq!(frame(&other, trace), frames[trace as usize]);
        assert_eq!(group_of(&other, trace), group_of(&one, trace));
    }
}

/// A change here would change the verdicts of unchanged designs. The bytes are the published
/// keystream of ChaCha12 for a zero key and nonce.
#[test]
fn the_generator_is_chacha12() {
    let stimulus = Stimulus::new(Keys { fresh: [0; 32], ..KEYS }, Vec::new(), PLAIN).unwrap();
    assert_eq!(frame(&stimulus, 0)[..8], [0x9b, 0xf4, 0x9a, 0x6a, 0x07, 0x55, 0xf9, 0x53]);
}

#[test]
fn no_key_share_or_mask_repeats_between_traces_or_operations() {
    let stimulus = stimulus(&[field(64, 3, Role::Random), field(64, 1, Role::Mask)], 2, true);
    let mut seen = HashSet::new();
    for trace in (0..200).chain([1 << 32, u64::MAX - 1]) {
        assert!(frame(&stimulus, trace).chunks(8).all(|piece| seen.insert(piece.to_vec())));
    }
}

#[test]
fn each_key_changes_only_its_own_stream() {
    let streams = |keys| {
        let fields = vec![field(64, 2, Role::Random), field(64, 1, Role::Mask)];
        let stimulus = Stimulus::new(keys, fields, PLAIN).unwrap();
        let groups = (0..64).map(|trace| group_of(&stimulus, trace) as u128).collect();
        let shares = shares(&stimulus, 0, 8);
        let fresh = frame(&stimulus, 0)[..KEY_BYTES].iter().map(|&byte| byte.into()).collect();
        [groups, vec![xor(&shares[..2])], shares[1..].to_vec(), fresh]
    };
    let other = [9; 32];
    let changes = [
        Keys { groups: other, ..KEYS },
        Keys { inputs: other, ..KEYS },
        Keys { masks: other, ..KEYS },
        Keys { fresh: other, ..KEYS },
    ];
    for (changed, keys) in changes.into_iter().enumerate() {
        for (stream, (old, new)) in streams(KEYS).into_iter().zip(streams(keys)).enumerate() {
            assert_eq!(old != new, stream == changed, "key {changed}, stream {stream}");
        }
    }
}

#[test]
fn the_coin_is_fair_and_has_no_memory() {
    let stimulus = stimulus(&[], 0, true);
    let groups: Vec<_> = (0..50_000).map(|trace| group_of(&stimulus, trace)).collect();
    assert_fair("fixed", groups.iter().map(|&group| group == Group::Fixed));
    for lag in 1..=16 {
        assert_fair("repeats", groups.iter().zip(&groups[lag..]).map(|(old, new)| old == new));
    }
}

#[test]
fn shares_xor_to_the_value_and_fit_its_width() {
    for bits in 1..=128usize {
        let (value, bytes) =
            (0xc3a5_0123_4567_89ab_cdef_fedc_ba98_7655 >> (128 - bits), bits.div_ceil(8));
        let given = u128::to_le_bytes(value)[..bytes].to_vec();
        for count in 1..=4 {
            let stimulus = stimulus(&[field(bits, count, Role::Constant(given.clone()))], 0, true);
            for trace in 0..4 {
                let shares = shares(&stimulus, trace, bytes);
                assert_eq!((shares.len(), xor(&shares)), (count, value), "{bits} bits");
                assert!(shares.iter().all(|&share| share <= u128::MAX >> (128 - bits)));
            }
        }
    }
}

#[test]
fn all_shares_but_one_say_nothing_of_the_value() {
    let stimulus = stimulus(&[field(11, 3, Role::Constant(vec![0xff, 0x07]))], 0, true);
    let traces: Vec<_> = (0..TRACES).map(|trace| shares(&stimulus, trace, 2)).collect();
    for subset in [&[0][..], &[1], &[2], &[0, 1], &[0, 2], &[1, 2]] {
        for bit in 0..11 {
            let parity = |shares: &Vec<u128>| {
                subset.iter().fold(false, |odd, &share| odd ^ (shares[share] >> bit & 1 == 1))
            };
            assert_fair(&format!("bit {bit} of shares {subset:?}"), traces.iter().map(parity));
        }
    }
}

#[test]
fn random_values_are_uniform_in_each_group() {
    let stimulus = stimulus(&[field(11, 2, Role::Random)], 0, true);
    for group in [Group::Fixed, Group::Random] {
        let traces = (0..TRACES).filter(|&trace| group_of(&stimulus, trace) == group);
        let values: Vec<_> = traces.map(|trace| xor(&shares(&stimulus, trace, 2))).collect();
        for bit in 0..11 {
            assert_fair(&format!("bit {bit}"), values.iter().map(|value| value >> bit & 1 == 1));
        }
    }
}

#[test]
fn a_given_value_replaces_only_its_own_draw_in_the_observed_operation() {
    let with = |role| stimulus(&[field(64, 1, role), field(64, 1, Role::Random)], 2, true);
    let given = 77u64.to_le_bytes().to_vec();
    let (fixed, constant) = (with(Role::Fixed(given.clone())), with(Role::Constant(given)));
    for trace in 0..50 {
        let drawn = shares(&with(Role::Random), trace, 8);
        let replaced = [&[77], &drawn[1..]].concat();
        assert_eq!(drawn.len(), 3 * 2);
        assert_eq!(shares(&constant, trace, 8), replaced);
        let expected = if group_of(&fixed, trace) == Group::Fixed { replaced } else { drawn };
        assert_eq!(shares(&fixed, trace, 8), expected);
    }
}

#[test]
fn without_randomness_share_0_holds_the_same_value_and_masks_are_zero() {
    let fields = [field(64, 1, Role::Mask), field(64, 3, Role::Fixed(vec![5; 8]))];
    let (on, off) = (stimulus(&fields, 1, true), stimulus(&fields, 1, false));
    for trace in 0..50 {
        let masked = shares(&on, trace, 8);
        let expected = [0, xor(&masked[1..4]), 0, 0, 0, xor(&masked[5..]), 0, 0];
        assert_eq!(shares(&off, trace, 8), expected);
        assert_eq!(group_of(&off, trace), group_of(&on, trace));
    }
}

#[test]
fn an_inconsistent_field_is_refused() {
    for field in [
        field(0, 1, Role::Random),
        field(8, 0, Role::Mask),
        field(9, 1, Role::Fixed(vec![0])),
        field(8, 1, Role::Constant(vec![0, 0])),
        field(4, 1, Role::Fixed(vec![0x10])),
        field(9, 2, Role::Constant(vec![0, 2])),
    ] {
        let outcome = Stimulus::new(KEYS, vec![field.clone()], PLAIN);
        assert!(matches!(outcome, Err(Error::Invalid(_))), "{field:?}");
    }
}

#[test]
fn arithmetic_shares_add_up_to_the_value() {
    let modular = Sharing::Modular { element: 12, modulus: 3329 };
    for (sharing, bits, modulus) in [(Sharing::Sum, 36, 1 << 36), (modular, 12, 3329)] {
        let given = 0xd00_001_abc_u64.to_le_bytes()[..5].to_vec();
        let stimulus =
            stimulus(&[Field { sharing, ..field(36, 3, Role::Constant(given)) }], 0, true);
        let traces: Vec<_> = (0..TRACES).map(|trace| shares(&stimulus, trace, 5)).collect();
        for low in (0..36).step_by(bits) {
            let element = |share: &u128| share >> low & ((1 << bits) - 1);
            for shares in &traces {
                assert!(shares.iter().all(|share| element(share) < modulus));
                assert_eq!(
                    shares.iter().map(element).sum::<u128>() % modulus,
                    element(&0xd00_001_abc)
                );
            }
            for share in 0..3 {
                assert_fair(
                    "halves",
                    traces.iter().map(|shares| element(&shares[share]) < modulus / 2),
                );
            }
        }
    }
    let unreduced = Field { sharing: modular, ..field(12, 2, Role::Fixed(vec![0x01, 0x0d])) };
    assert!(Stimulus::new(KEYS, vec![unreduced], PLAIN).is_err());
}

#[test]
fn back_to_back_gives_the_operation_before_the_same_value_under_other_masks() {
    let fields = vec![field(64, 2, Role::Constant(vec![7; 8]))];
    let options = Options { warmup: 2, back_to_back: true, ..PLAIN };
    let shares = shares(&Stimulus::new(KEYS, fields, options).unwrap(), 0, 8);
    let [observed, first, before] = [0, 2, 4].map(|start| xor(&shares[start..start + 2]));
    assert!(observed == before && observed != first && shares[0] != shares[4]);
}
