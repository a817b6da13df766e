//! The observed part of traces that opened it in the same cycle.

use std::ops::Range;

use super::watcher::Span;
use super::word::Word;
use crate::view::Windows;
use crate::{Moment, View};

#[derive(Clone)]
pub struct Window {
    pub cycles: u64,
    /// The cycles that the view has kept.
    pub rows: usize,
    exclusions: Windows,
}

impl Window {
    pub fn open(view: &View) -> Self {
        let mut exclusions = Windows::default();
        exclusions.restart(view);
        exclusions.pass(view, Moment::Cycle(0));
        Self { cycles: 0, rows: 0, exclusions }
    }

    pub fn mark(&mut self, view: &View, mark: u64) {
        self.exclusions.pass(view, Moment::Mark(mark));
    }

    /// Goes through one cycle, and adds `lanes` to `spans` if the view shows it.
    pub fn advance(&mut self, view: &View, lanes: Word, spans: &mut Vec<Span>) {
        let (cycle, row) = (self.cycles, self.rows);
        let excluded = self.exclusions.excludes(cycle);
        let kept = view.keeps(cycle, row);
        self.cycles += 1;
        self.rows += usize::from(kept);
        self.exclusions.pass(view, Moment::Cycle(self.cycles));
        if kept && !excluded {
            match spans.iter_mut().find(|span| span.cycle == cycle) {
                Some(span) => span.lanes |= lanes,
                None => spans.push(Span { lanes, cycle, row }),
            }
        }
    }

    pub fn excluded(&self) -> &[Range<u64>] {
        &self.exclusions.spans
    }
}
