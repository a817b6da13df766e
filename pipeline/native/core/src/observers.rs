//! The sets of signals whose toggles are summed and tested.

use std::collections::HashMap;

use crate::vcd::{Header, Scope};

/// How finely a design is observed. Each level includes the coarser ones.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd)]
pub enum Granularity {
    /// All signals together.
    Design,
    /// Each scope, with the scopes inside it.
    Module,
    /// Each signal alone.
    Signal,
}

/// Observers overlap, so signals that exactly the same observers see are counted as one class.
pub struct Observers {
    /// The first is the whole design. No two see the same set of signals.
    pub names: Vec<String>,
    /// The class of each signal.
    pub class_of: Vec<u32>,
    pub class_count: usize,
    /// The classes that each observer adds up.
    pub classes: Vec<Vec<u32>>,
}

impl Observers {
    pub fn new(header: &Header, granularity: Granularity) -> Self {
        let signals = header.widths.len();
        let modules: Vec<_> = modules(header).collect();
        // The last, as Verilator repeats the ports in a scope `$rootio` before the top module.
        let top = modules
            .iter()
            .rfind(|(scope, members)| scope.parent.is_none() && members.len() == signals);
        let design = top.map_or("design", |(scope, _)| &scope.path).to_owned();
        let mut candidates = vec![(design, (0..signals).collect::<Vec<_>>())];
        if granularity >= Granularity::Module {
            candidates
                .extend(modules.into_iter().map(|(scope, members)| (scope.path.clone(), members)));
        }
        if granularity >= Granularity::Signal {
            candidates
                .extend(header.names.iter().map(|name| (header.path(name), vec![name.signal])));
        }

        // Testing one set under two names would only raise the threshold.
        let mut seen = std::collections::HashSet::new();
        candidates.retain(|(_, members)| seen.insert(members.clone()));
        let mut seen_by = vec![Vec::new(); signals];
        for (observer, (_, members)) in candidates.iter().enumerate() {
            members.iter().for_each(|&signal| seen_by[signal].push(observer));
        }

        let mut classes = vec![Vec::new(); candidates.len()];
        let mut class_by_observers = HashMap::new();
        let mut class_of = Vec::with_capacity(signals);
        for observers in &seen_by {
            let next = class_by_observers.len() as u32;
            class_of.push(*class_by_observers.entry(observers).or_insert_with(|| {
                observers.iter().for_each(|&observer| classes[observer].push(next));
                next
            }));
        }
        let names = candidates.into_iter().map(|(name, _)| name).collect();
        Self { names, class_of, class_count: class_by_observers.len(), classes }
    }
}

/// Each scope and its signals in order: those that it or a scope inside it names.
fn modules(header: &Header) -> impl Iterator<Item = (&Scope, Vec<usize>)> {
    let mut members = vec![Vec::new(); header.scopes.len()];
    for name in &header.names {
        for scope in std::iter::successors(name.scope, |&scope| header.scopes[scope].parent) {
            members[scope].push(name.signal);
        }
    }
    header.scopes.iter().zip(members).filter(|(_, signals)| !signals.is_empty()).map(
        |(scope, mut signals)| {
            signals.sort_unstable();
            signals.dedup();
            (scope, signals)
        },
    )
}
