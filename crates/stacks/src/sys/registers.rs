//! The processor's registers, numbered as DWARF numbers them.

pub use architecture::*;

#[cfg(target_arch = "x86_64")]
mod architecture {
    pub const FP: u16 = 6;
    pub const SP: u16 = 7;
    /// How many words the kernel's `user_regs_struct` has.
    pub const WORDS: usize = 27;
    pub(super) const PC_WORD: usize = 16;
    /// Where each register is in it.
    pub(super) const WORD_OF: [usize; 16] = [10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0];
    /// Those that keep their value across a call.
    pub const PRESERVED: &[u16] = &[3, 6, 12, 13, 14, 15];
    pub const ADDRESS_MASK: u64 = u64::MAX;
}

#[cfg(target_arch = "aarch64")]
mod architecture {
    pub const FP: u16 = 29;
    pub const SP: u16 = 31;
    pub const WORDS: usize = 34;
    pub(super) const PC_WORD: usize = 32;
    pub(super) const WORD_OF: [usize; 32] = [
        0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27,
        28, 29, 30, 31,
    ];
    pub const PRESERVED: &[u16] = &[19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29];
    /// Pointer authentication keeps a signature in the top bits of a return address.
    pub const ADDRESS_MASK: u64 = (1 << 48) - 1;
}

/// Those of one frame. Some may be unknown.
#[derive(Clone, Debug, Default)]
pub struct Registers {
    pub pc: u64,
    values: [Option<u64>; WORD_OF.len()],
}

impl Registers {
    pub fn new(pc: u64, sp: Option<u64>, fp: Option<u64>) -> Self {
        let mut registers = Self { pc, ..Self::default() };
        registers.set(SP, sp);
        registers.set(FP, fp);
        registers
    }

    pub(super) fn from_kernel(words: &[u64; WORDS]) -> Self {
        Self { pc: words[PC_WORD], values: WORD_OF.map(|index| Some(words[index])) }
    }

    pub fn get(&self, number: u16) -> Option<u64> {
        *self.values.get(usize::from(number))?
    }

    pub fn set(&mut self, number: u16, value: Option<u64>) {
        if let Some(slot) = self.values.get_mut(usize::from(number)) {
            *slot = value;
        }
    }
}
