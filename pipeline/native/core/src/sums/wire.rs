//! Integers as postcard's varints.

#[derive(Default)]
pub struct Writer(pub Vec<u8>);

impl Writer {
    pub fn number(&mut self, number: impl Into<u128>) {
        let mut buffer = [0; 19];
        let bytes = postcard::to_slice(&number.into(), &mut buffer).expect("19 bytes are enough");
        self.0.extend_from_slice(bytes);
    }

    /// Signed, so that a small negative sum is short.
    pub fn limb(&mut self, limb: u64) {
        let mut buffer = [0; 10];
        let bytes = postcard::to_slice(&(limb as i64), &mut buffer).expect("10 bytes are enough");
        self.0.extend_from_slice(bytes);
    }
}

/// The bytes that are still to be read.
pub struct Reader<'a>(pub &'a [u8]);

impl Reader<'_> {
    pub fn number<T: TryFrom<u128>>(&mut self) -> Option<T> {
        let number: u128;
        (number, self.0) = postcard::take_from_bytes(self.0).ok()?;
        number.try_into().ok()
    }

    pub fn limb(&mut self) -> Option<u64> {
        let limb: i64;
        (limb, self.0) = postcard::take_from_bytes(self.0).ok()?;
        Some(limb as u64)
    }
}
