//! Reading and writing a few instructions of aarch64 code.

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

/// The version that `code`, which is a `uv_version`, loads into w0, 16 bits at a time.
pub fn version_in(code: &[u8]) -> Option<u32> {
    const MOVZ_W0: u32 = 0x5280_0000;
    // This ignores the operand, its shift, and the bit that tells `movz` from `movk`.
    const MASK: u32 = 0xdfc0_001f;
    let moves = code.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)).filter(|it| it & MASK == MOVZ_W0);
    let version = moves.fold(0, |version, it| version | (it >> 5 & 0xffff) << (16 * (it >> 21 & 1)));
    (1..=9).contains(&(version >> 16)).then_some(version)
}

fn branch(opcode: u32, from: usize, to: usize) -> [u8; 4] {
    (opcode | (to.wrapping_sub(from) >> 2) as u32 & 0x03ff_ffff).to_le_bytes()
}
