//! Support for the unit tests.

/// A seeded xorshift generator.
pub struct Random(u64);

impl Random {
    pub fn new(seed: u64) -> Self {
        Self(seed.wrapping_mul(0x9e37_79b9_7f4a_7c15) | 1)
    }

    pub fn below(&mut self, limit: u64) -> u64 {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        ((u128::from(self.0) * u128::from(limit)) >> 64) as u64
    }
}

/// How many inputs a property test tries: `usual`, times `FUZZ_ROUNDS` if that is set.
pub fn rounds(usual: u64) -> u64 {
    let factor = std::env::var("FUZZ_ROUNDS").map_or(Ok(1), |text| text.trim().parse());
    usual * factor.expect("FUZZ_ROUNDS is a whole number")
}
