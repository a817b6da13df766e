//! Finding the rising edges of a clock or a trigger.

use crate::vcd::Level;

/// Watches a one-bit signal, whose toggles are counted in a slot of their own.
pub struct Probe {
    pub signal: usize,
    pub slot: usize,
    /// At the end of the last time step, if there was one.
    level: Option<Level>,
}

impl Probe {
    pub fn new(signal: usize, slot: usize) -> Self {
        Self { signal, slot, level: None }
    }

    /// Whether it rose in a time step that left it at `level`, even if it then fell again.
    ///
    /// As in Verilog, x to 1 is a rise. A first value of 1 is one too, and starts the first cycle
    /// or trace.
    pub fn rose(&mut self, toggles: u32, level: Level) -> bool {
        let before = self.level.replace(level);
        toggles > 1
            || before == Some(Level::Low) && toggles > 0
            || before != Some(Level::High) && level == Level::High
    }

    pub fn is_high(&self) -> bool {
        self.level == Some(Level::High)
    }
}
