//! Drives a block through its ports, by the program that `leakline/sim/steps.py` compiles. It follows
//! `bench/block.h`. Lanes go through the program together until a `wait` tells them apart.

use super::batch::{Batch, Outcome};
use super::bench::{Bench, Probe, Snapshot};
use super::engine::{Driver, Limits};
use super::program::{KEY_BYTES, Pin, Reader, damaged};
use super::window::Window;
use super::word::{Word, to_numbers, to_words};
use crate::{Error, Result, View};

const WAITED_IN_VAIN: u32 = 1;

#[derive(Clone, Copy, PartialEq)]
enum Op {
    End,
    SetConstant,
    SetValue,
    Cycles,
    Wait,
    Read,
    Fork,
    Join,
    Jump,
    Mark,
    SetParity,
    Branch,
    StartTimer,
    Loop,
}

const OPS: [Op; 14] = {
    use Op::*;
    [
        End,
        SetConstant,
        SetValue,
        Cycles,
        Wait,
        Read,
        Fork,
        Join,
        Jump,
        Mark,
        SetParity,
        Branch,
        StartTimer,
        Loop,
    ]
};

#[derive(Clone, Copy)]
struct Instruction {
    op: Op,
    pin: Pin,
    /// An offset in bits, an instruction or a mark.
    operand: u32,
    /// Cycles to run, the most to wait, the terms of a parity, or where a branch goes.
    count: u32,
}

pub struct Block {
    operation_bits: usize,
    warmup: usize,
    steps: usize,
    code: Vec<Instruction>,
    output_bytes: usize,
    start: Option<Snapshot>,
}

impl Block {
    pub fn read(reader: &mut Reader<'_>, output_bytes: usize) -> Result<Self> {
        let [operation_bytes, warmup, steps] = reader.words()?.map(|word| word as usize);
        let code = reader.list(|reader| {
            let op = *OPS.get(reader.word()? as usize).ok_or_else(damaged)?;
            let (pin, [operand, count]) = (reader.pin()?, reader.words()?);
            Ok(Instruction { op, pin, operand, count })
        })?;
        let operation_bits = 8 * operation_bytes;
        Ok(Self { operation_bits, warmup, steps, code, output_bytes, start: None })
    }
}

impl Driver for Block {
    fn boot(&mut self, bench: &mut Bench) -> Result<()> {
        self.start = Some(bench.save());
        Ok(())
    }

    fn run(
        &mut self,
        bench: &mut Bench,
        batch: &Batch<'_>,
        limits: &Limits<'_>,
        probe: &mut dyn Probe,
    ) -> Result<Outcome> {
        bench.begin(self.start.as_ref().expect("it has booted"), Some(batch));
        let columns = (KEY_BYTES..batch.frame_bytes).step_by(4);
        let mut pass = Pass {
            block: self,
            view: limits.view,
            inputs: columns.flat_map(|offset| to_words(&batch.column(offset))).collect(),
            outputs: vec![Word::ZERO; if batch.finish { 8 * self.output_bytes } else { 0 }],
            sets: Vec::new(),
            now: 0,
        };
        // Idle lanes repeat the last trace, so they stay in step with it.
        let (used, mut outcome) = (Word::first(batch.count()), Outcome::new(batch.count()));
        let threads = vec![Thread::default()];
        let mut waiting = vec![Cohort { lanes: Word::ONES, turn: 0, threads, window: None }];
        let (mut running, mut spans) = (Vec::new(), Vec::new());
        loop {
            while let Some(cohort) = waiting.pop() {
                let mut next = cohort.clone();
                pass.sets.clear();
                match pass.step(bench, &mut next) {
                    Ok(ended) => {
                        pass.commit(bench, cohort.lanes);
                        match &next.window {
                            Some(window) if ended => outcome.close(window, next.lanes & used),
                            _ => running.push(next),
                        }
                    }
                    Err(Stop::Fault(error)) => return Err(error),
                    Err(Stop::Split(some)) => waiting.extend(
                        [some, cohort.lanes & !some]
                            .map(|lanes| Cohort { lanes, ..cohort.clone() }),
                    ),
                }
            }
            if running.is_empty() {
                break;
            }
            spans.clear();
            for cohort in &mut running {
                if let Some(window) = &mut cohort.window {
                    window.advance(limits.view, cohort.lanes & used, &mut spans);
                    limits.check(window)?;
                }
            }
            bench.cycle(&spans, probe)?;
            pass.now += 1;
            std::mem::swap(&mut waiting, &mut running);
        }
        if batch.finish {
            outcome.outputs = records(&pass.outputs, batch.count());
        }
        Ok(outcome)
    }
}

/// Each lane's bits as bytes, one lane after another.
fn records(bits: &[Word], count: usize) -> Vec<u8> {
    let size = bits.len() / 8;
    let mut records = vec![0; count * size];
    for (column, words) in bits.chunks(32).enumerate() {
        let (numbers, bytes) = (to_numbers(words.iter().copied()), words.len() / 8);
        for (record, number) in records.chunks_mut(size).zip(numbers) {
            record[4 * column..][..bytes].copy_from_slice(&number.to_le_bytes()[..bytes]);
        }
    }
    records
}

#[derive(Clone, Copy, Default)]
struct Thread {
    next: usize,
    parent: Option<usize>,
    /// Cycles spent in the next instruction.
    elapsed: u32,
    children: u32,
    timer_start: u64,
    ended: bool,
}

impl Thread {
    fn in_vain(&self) -> Stop {
        Stop::Fault(Error::Fault(WAITED_IN_VAIN, [self.next as u32, 0, 0]))
    }
}

/// Lanes that are at the same point of the program.
#[derive(Clone)]
struct Cohort {
    lanes: Word,
    /// 0 is the setup, then comes each warm-up operation, and then the observed one.
    turn: usize,
    threads: Vec<Thread>,
    window: Option<Window>,
}

enum Stop {
    Fault(Error),
    /// Only these lanes have the level that decides the way on.
    Split(Word),
}

/// One batch on its way through the program.
struct Pass<'a> {
    block: &'a Block,
    view: &'a View,
    inputs: Vec<Word>,
    outputs: Vec<Word>,
    /// What a cohort has set so far in this cycle, with the offset of its operation. A cohort that
    /// splits starts the cycle again.
    sets: Vec<(Instruction, usize)>,
    /// In cycles.
    now: u64,
}

impl Pass<'_> {
    /// Runs every thread as far as it can go in this cycle. Says whether the trace has ended.
    fn step(&mut self, bench: &Bench, cohort: &mut Cohort) -> std::result::Result<bool, Stop> {
        loop {
            let mut index = 0;
            while let Some(thread) = cohort.threads.get(index) {
                let joining = thread.children > 0 && self.block.code[thread.next].op == Op::Join;
                if !thread.ended && !joining {
                    self.resume(bench, cohort, index)?;
                }
                index += 1;
            }
            if !cohort.threads[0].ended || cohort.window.is_some() {
                return Ok(cohort.threads[0].ended);
            }
            cohort.turn += 1;
            cohort.threads = vec![Thread { next: self.block.steps, ..Thread::default() }];
            cohort.window = (cohort.turn > self.block.warmup).then(|| Window::open(self.view));
        }
    }

    fn resume(
        &mut self,
        bench: &Bench,
        cohort: &mut Cohort,
        mut index: usize,
    ) -> std::result::Result<(), Stop> {
        let operation = cohort.turn % (self.block.warmup + 1) * self.block.operation_bits;
        loop {
            let thread = &mut cohort.threads[index];
            let instruction @ Instruction { op, pin, operand, count } =
                self.block.code[thread.next];
            let mut next = thread.next + 1;
            match op {
                Op::SetConstant | Op::SetValue | Op::SetParity => {
                    self.sets.push((instruction, operation))
                }
                Op::Read => {
                    let outputs = self.outputs.iter_mut().skip(operand as usize);
                    for (output, bit) in outputs.zip(bench.bits(pin)) {
                        *output = cohort.lanes.select(bit, *output);
                    }
                }
                Op::Cycles if thread.elapsed < count => {
                    thread.elapsed += 1;
                    return Ok(());
                }
                Op::Wait => match bench.holds((pin, operand)) & cohort.lanes {
                    done if done == cohort.lanes => {}
                    done if done.any() => return Err(Stop::Split(done)),
                    _ if thread.elapsed == count => return Err(thread.in_vain()),
                    _ => {
                        thread.elapsed += 1;
                        return Ok(());
                    }
                },
                Op::Fork => {
                    thread.children += 1;
                    let (next, parent) = (operand as usize, Some(index));
                    cohort.threads.push(Thread { next, parent, ..Thread::default() });
                }
                Op::Mark => {
                    cohort.window.iter_mut().for_each(|w| w.mark(self.view, operand.into()))
                }
                Op::Branch => match bench.holds((pin, operand)) & cohort.lanes {
                    taken if taken == cohort.lanes => next = count as usize,
                    taken if taken.any() => return Err(Stop::Split(taken)),
                    _ => {}
                },
                Op::StartTimer => thread.timer_start = self.now,
                Op::Loop if self.now - thread.timer_start >= count.into() => {
                    return Err(thread.in_vain());
                }
                Op::Jump | Op::Loop => next = operand as usize,
                Op::Join if thread.children > 0 => return Ok(()),
                Op::Cycles | Op::Join => {}
                Op::End => {
                    thread.ended = true;
                    let Some(parent) = thread.parent else { return Ok(()) };
                    cohort.threads[parent].children -= 1;
                    if cohort.threads[parent].children > 0 {
                        return Ok(());
                    }
                    // The last branch to end lets its parent go on in the same cycle.
                    index = parent;
                    continue;
                }
            }
            (cohort.threads[index].next, cohort.threads[index].elapsed) = (next, 0);
        }
    }

    fn commit(&self, bench: &mut Bench, lanes: Word) {
        for &(Instruction { op, pin, operand, count }, operation) in &self.sets {
            if op == Op::SetConstant {
                bench.set_level((pin, operand), lanes);
            } else if op == Op::SetParity {
                // A first term, and then the offsets of the others among the inputs.
                let (list, _) = bench.wiring.constants[operand as usize / 8..].as_chunks();
                let entry = |index: u32| u32::from_le_bytes(list[index as usize]) as usize;
                let terms = (1..=count).map(|index| self.inputs[operation + entry(index)]);
                let parity = terms.fold(Word::splat(entry(0) == 1), |sum, term| sum ^ term);
                bench.set(pin, [parity], lanes);
            } else {
                bench.set(pin, self.inputs[operation + operand as usize..].iter().copied(), lanes);
            }
        }
    }
}
