//! Reading and writing a few instructions of x86-64 code.

/// How far a direct jump goes.
pub const REACH: usize = 1 << 31;

const ENDBR64: [u8; 4] = [0xf3, 0x0f, 0x1e, 0xfa];
const CALL: u8 = 0xe8;
const JUMP: u8 = 0xe9;
const JUMP_LENGTH: usize = 5;
const TRAP: u8 = 0xcc;
const FUNCTION_ALIGNMENT: usize = 16;

/// `jmp *0(%rip)`, then the address.
pub fn far_jump(target: usize) -> [u8; 16] {
    let mut code = [0xff, 0x25, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, TRAP, TRAP];
    code[6..14].copy_from_slice(&target.to_le_bytes());
    code
}

/// What to write over a function at `address`, which starts with `code`, so that it jumps to `target`.
pub fn near_jump(address: usize, code: &[u8], target: usize) -> Vec<u8> {
    let landing_pad = if code.starts_with(&ENDBR64) { &ENDBR64[..] } else { &[] };
    let distance = target.wrapping_sub(address + landing_pad.len() + JUMP_LENGTH) as i32;
    [landing_pad, &[JUMP], &distance.to_le_bytes()].concat()
}

/// Whether `bytes`, which follow a function at `address` that is shorter than a jump, only align the next one.
pub fn is_padding(address: usize, bytes: &[u8]) -> bool {
    // An assembler pads with one long `nop`, which may carry operand-size and segment prefixes.
    let prefixes = bytes.iter().take_while(|byte| [0x66, 0x2e].contains(byte)).count();
    address.is_multiple_of(FUNCTION_ALIGNMENT)
        && matches!(bytes[prefixes..], [0x90 | TRAP, ..] | [0x0f, 0x1f, ..])
}

/// Whether `code`, which is at `address`, has a direct call to `target`.
pub fn calls(address: usize, code: &[u8], target: usize) -> bool {
    code.array_windows::<JUMP_LENGTH>().enumerate().any(|(offset, &[opcode, ref distance @ ..])| {
        let next = address + offset + JUMP_LENGTH;
        opcode == CALL && next.wrapping_add_signed(i32::from_le_bytes(*distance) as isize) == target
    })
}

/// The version that `code`, which is a `uv_version`, loads with `mov $VERSION, %eax`.
pub fn version_in(code: &[u8]) -> Option<u32> {
    code.array_windows().find_map(|bytes| match *bytes {
        [0xb8, patch, minor, major @ 1..=9, 0] => Some(u32::from_le_bytes([patch, minor, major, 0])),
        _ => None,
    })
}
