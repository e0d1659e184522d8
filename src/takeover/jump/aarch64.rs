//! Jumps and calls in aarch64 code.

/// How far a direct jump goes.
pub const REACH: usize = 1 << 27;

const BTI_C: u32 = 0xd503_245f;
/// `bti c`, `bti jc`, `paciasp` and `pacibsp`: where an indirect call may land.
const LANDING_PADS: [u32; 4] = [BTI_C, 0xd503_24df, 0xd503_233f, 0xd503_237f];
const B: u32 = 0x1400_0000;
const BL: u32 = 0x9400_0000;

/// `ldr x16, .+8` and `br x16`, then the address. Calls may clobber x16, and `bti c` accepts a jump through it.
pub fn far_jump(target: usize) -> [u8; 16] {
    ((target as u128) << 64 | 0xd61f_0200 << 32 | 0x5800_0050).to_le_bytes()
}

/// What to write over a function at `address`, which starts with `code`, so that it jumps to `target`.
pub fn near_jump(address: usize, code: &[u8], target: usize) -> Vec<u8> {
    // `paciasp` cannot stay: it signs the return address, and Gyre's function would not undo that.
    if code.first_chunk().is_some_and(|&first| LANDING_PADS.contains(&u32::from_le_bytes(first))) {
        [BTI_C.to_le_bytes(), branch(B, address + 4, target)].concat()
    } else {
        branch(B, address, target).to_vec()
    }
}

/// Every real function has room for a jump, so none needs what follows it.
pub fn is_padding(_address: usize, _bytes: &[u8]) -> bool {
    false
}

/// Whether `code`, which is at `address`, has a direct call to `target`.
pub fn calls(address: usize, code: &[u8], target: usize) -> bool {
    let instructions = (address..).step_by(4).zip(code.as_chunks().0);
    instructions.into_iter().any(|(at, &it)| at.abs_diff(target) < REACH && it == branch(BL, at, target))
}

fn branch(opcode: u32, from: usize, to: usize) -> [u8; 4] {
    (opcode | (to.wrapping_sub(from) >> 2) as u32 & 0x03ff_ffff).to_le_bytes()
}
