//! Which sets of signals are observed, and under which names.

use std::collections::{BTreeMap, BTreeSet};

use leakline_core::Granularity::{self, Design, Module, Signal};

use crate::support::{Dice, next_samples, recorder, vcd};

/// Each observer of an outline such as `top{ clk=a sub{ q=b } }`, as `name=identifiers`.
///
/// The identifiers are `a` to `h`, and toggle 1, 2, 4, ... times, so a sample spells its signals.
fn observed(outline: &str, granularity: Granularity) -> Vec<String> {
    let declare = |word: &str| match (word.strip_suffix('{'), word.split_once('=')) {
        (Some(scope), _) => format!("$scope module {scope} $end "),
        (_, Some((name, code))) => format!("$var wire 128 {code} {name} $end "),
        _ => "$upscope $end ".to_owned(),
    };
    let declarations: String = outline.split_whitespace().map(declare).collect();
    let codes = ('a'..='h').zip(0..);
    let (mut before, mut during) = (String::new(), String::new());
    for (code, bit) in codes.clone().filter(|(code, _)| outline.contains(&format!("={code}"))) {
        before += &format!("b0 {code}\n");
        during += &format!("b{} {code}\n", "1".repeat(1 << bit));
    }
    let body = format!("{before}$comment open 0 2 $end\n#0\n{during}$comment close 1 $end\n");
    let text = vcd(&declarations, &body);
    let mut recorder = recorder(&text, granularity);
    let samples = next_samples(&mut recorder);
    assert_eq!(samples.len(), recorder.observers().names.len());
    let describe = |(name, sample): (&String, u32)| {
        assert!(sample < 256, "{name} counts a signal twice");
        let seen = codes.clone().filter(|(_, bit)| sample >> bit & 1 == 1);
        format!("{name}={}", seen.map(|(code, _)| code).collect::<String>())
    };
    recorder.observers().names.iter().zip(samples).map(describe).collect()
}

#[test]
fn each_granularity_includes_the_coarser_ones() {
    let outline = "top{ clk=a sub{ d=b q=c } }";
    let all = ["top=abc", "top.sub=bc", "top.clk=a", "top.sub.d=b", "top.sub.q=c"];
    assert_eq!(observed(outline, Design), all[..1]);
    assert_eq!(observed(outline, Module), all[..2]);
    assert_eq!(observed(outline, Signal), all);
}

#[test]
fn a_module_includes_its_children() {
    assert_eq!(
        observed("top{ p=a outer{ q=b inner{ r=c } } other{ s=d } }", Module),
        ["top=abcd", "top.outer=bc", "top.outer.inner=c", "top.other=d"]
    );
}

#[test]
fn an_aliased_signal_counts_once_in_every_module_that_names_it() {
    assert_eq!(
        observed("top{ net=a left{ out=a copy=a p=b } right{ in=a q=c } }", Module),
        ["top=abc", "top.left=ab", "top.right=ac"]
    );
}

#[test]
fn a_set_of_signals_is_observed_once_under_its_first_name() {
    assert_eq!(
        observed("top{ p=a wrapper{ p=a q=b leaf{ q=b } } }", Signal),
        ["top=ab", "top.wrapper.leaf=b", "top.p=a"]
    );
}

#[test]
fn a_scope_that_is_opened_twice_is_one_module() {
    assert_eq!(
        observed("top{ sub{ p=a } q=b } top{ sub{ r=c } }", Module),
        ["top=abc", "top.sub=ac"]
    );
}

#[test]
fn a_scope_without_signals_is_not_observed() {
    assert_eq!(observed("top{ p=a empty{ } }", Signal), ["top=a"]);
}

#[test]
fn the_design_takes_the_name_of_a_scope_only_if_that_holds_every_signal() {
    assert_eq!(observed("port=a top{ port=a q=b }", Module), ["top=ab"]);
    assert_eq!(observed("port=a top{ q=b }", Module), ["design=ab", "top=b"]);
    assert_eq!(observed("one{ p=a } two{ q=b }", Module), ["design=ab", "one=a", "two=b"]);
}

#[test]
fn the_design_is_named_after_the_top_module_and_not_verilators_ports() {
    assert_eq!(observed("$rootio{ p=a } top{ p=a q=b }", Design), ["top=ab"]);
    assert_eq!(observed("$rootio{ p=a } top{ p=a }", Design), ["top=a"]);
}

#[test]
fn a_design_without_signals_is_still_observed() {
    assert_eq!(observed("", Signal), ["design="]);
}

#[test]
fn random_hierarchies_match_sets_built_from_paths() {
    for seed in 0..200 {
        let mut dice = Dice::new(seed);
        let (mut outline, mut open) = ("top{ ".to_owned(), vec!["top".to_owned()]);
        let mut sets = BTreeMap::<String, BTreeSet<char>>::new();
        for index in 0..30 {
            match dice.below(4) {
                0 => {
                    open.push(format!("m{}", dice.below(2)));
                    outline += &format!("{}{{ ", open[open.len() - 1]);
                }
                1 if open.len() > 1 => {
                    open.pop();
                    outline += "} ";
                }
                _ => {
                    let code = char::from(dice.pick(b"abcdefgh"));
                    outline += &format!("s{index}={code} ");
                    let path = [&open[..], &[format!("s{index}")]].concat();
                    for depth in 1..=path.len() {
                        sets.entry(path[..depth].join(".")).or_default().insert(code);
                    }
                }
            }
        }
        let mut unobserved: BTreeSet<_> = sets.values().collect();
        for observer in observed(&outline, Signal) {
            let (name, codes) = observer.split_once('=').unwrap();
            assert_eq!(sets[name], codes.chars().collect(), "{name} in {outline}");
            assert!(unobserved.remove(&sets[name]), "{name} is a duplicate in {outline}");
        }
        assert!(unobserved.is_empty(), "{unobserved:?} in {outline}");
    }
}
