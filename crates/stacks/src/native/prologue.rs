//! Working out a frame pointer from x86-64 machine code.
//!
//! For a blocked thread, `/proc` gives the stack pointer but not the frame pointer, and stopping the thread to
//! get it could make its system call fail. The function's first instructions say how far apart the two are.

use crate::memory::Memory;

const LONGEST_PROLOGUE: usize = 96;
/// How far a frame is searched if the function has taken more stack since its prologue.
const LONGEST_SEARCH: u64 = 4096;

/// The frame pointer of the function that starts at `function`, given its stack pointer.
pub fn frame_pointer(function: u64, sp: u64, stack: &dyn Memory, code: &dyn Memory) -> Option<u64> {
    let expected = sp.checked_add(frame_size(&code.bytes(function, LONGEST_PROLOGUE)?)?)?;
    // The stack is littered with the frames of calls that have returned, so a frame anywhere else counts
    // only if its return address follows a call to this very function.
    (expected..expected.checked_add(LONGEST_SEARCH)?).step_by(8).find(|&fp| {
        let call = stack.word(fp, 8).and_then(|it| call_before(it, code));
        call.is_some_and(|call| fp == expected || call == Call::Direct(function))
    })
}

/// How much stack the prologue takes after `mov rbp, rsp`.
fn frame_size(code: &[u8]) -> Option<u64> {
    let start = code.windows(3).position(|it| it == [0x48, 0x89, 0xe5])?;
    let (mut rest, mut size) = (&code[start + 3..], 0);
    let number = |bytes: [u8; 4]| i64::from(i32::from_le_bytes(bytes));
    loop {
        let (length, taken) = match *rest {
            // push
            [0x50..=0x57, ..] => (1, 8),
            [0x41, 0x50..=0x57, ..] => (2, 8),
            // sub rsp, n; add rsp, -128
            [0x48, 0x83, 0xec, n, ..] => (4, i64::from(n as i8)),
            [0x48, 0x81, 0xec, a, b, c, d, ..] => (7, number([a, b, c, d])),
            [0x48, 0x83, 0xc4, 0x80, ..] => (4, 128),
            // Stack probes: or qword [rsp], 0; mov qword [rsp], 0
            [0x48, 0x83, 0x0c, 0x24, 0, ..] => (5, 0),
            [0x48, 0xc7, 0x04, 0x24, 0, 0, 0, 0, ..] => (8, 0),
            // lea r11, [rsp - n] sets the end of a loop of probes, whose body takes the first page.
            [0x4c, 0x8d, 0x9c, 0x24, a, b, c, d, ..] => (8, -number([a, b, c, d]) - 4096),
            // cmp rsp, r11; jne
            [0x4c, 0x39, 0xdc, 0x75, _, ..] => (5, 0),
            _ => match unrelated_instruction(rest) {
                Some(length) if length <= rest.len() => (length, 0),
                _ => return u64::try_from(size).ok(),
            },
        };
        (rest, size) = (&rest[length..], size + taken);
    }
}

/// The length of one of the moves and sums that compilers mix into a prologue.
fn unrelated_instruction(code: &[u8]) -> Option<usize> {
    let prefixes = code.iter().take_while(|it| matches!(it, 0x40..=0x4f | 0x66 | 0xf2 | 0xf3)).count();
    let (opcode, immediate) = match code[prefixes..] {
        [0xb8..=0xbf, ..] => return Some(if matches!(code[0], 0x48 | 0x49) { 10 } else { prefixes + 5 }),
        [0x01 | 0x29 | 0x31 | 0x63 | 0x85 | 0x88..=0x8b | 0x8d, ..] => (1, 0),
        [0x83 | 0xc1, ..] => (1, 1),
        [0x0f, 0x10 | 0x11 | 0x28 | 0x57 | 0x6e | 0x6f | 0xb6 | 0xb7 | 0xef, ..] => (2, 0),
        _ => return None,
    };
    // An instruction that writes to rsp itself, such as `and rsp, -32`, is not unrelated.
    let operand = code.get(prefixes + opcode..).filter(|it| code[0] != 0x48 || it.first() != Some(&0xe4))?;
    Some(prefixes + opcode + operand_length(operand)? + immediate)
}

/// The length of a ModR/M byte with its index and displacement.
fn operand_length(operand: &[u8]) -> Option<usize> {
    let (mode, register) = (operand.first()? >> 6, operand[0] & 7);
    let has_index = mode != 3 && register == 4;
    let base = if has_index { operand.get(1)? & 7 } else { register };
    let displacement = match mode {
        0 if base == 5 => 4,
        1 => 1,
        2 => 4,
        _ => 0,
    };
    Some(1 + usize::from(has_index) + displacement)
}

#[derive(PartialEq)]
pub enum Call {
    Direct(u64),
    /// To the address that is stored at this one.
    Through(u64),
    Computed,
}

/// The call instruction that ends at `address`, if one does.
pub fn call_before(address: u64, code: &dyn Memory) -> Option<Call> {
    cfg!(target_arch = "x86_64").then_some(())?;
    let bytes = code.bytes(address.checked_sub(7)?, 7)?;
    let relative = || address.checked_add_signed(i32::from_le_bytes(*bytes.last_chunk()?).into());
    match bytes[..] {
        [_, _, 0xe8, ..] => return relative().map(Call::Direct),
        [_, 0xff, 0x15, ..] => return relative().map(Call::Through),
        _ => {}
    }
    let is_indirect = |call: &[u8]| {
        call[0] == 0xff && call[1] >> 3 & 7 == 2 && operand_length(&call[1..]) == Some(call.len() - 1)
    };
    (0..6).any(|start| is_indirect(&bytes[start..])).then_some(Call::Computed)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_prologue_gives_the_size_of_its_frame() {
        // push rbp; mov rbp, rsp; push r15; mov r15, rdi; push rbx; sub rsp, 0x3158; call
        let plain = b"\x55\x48\x89\xe5\x41\x57\x49\x89\xff\x53\x48\x81\xec\x58\x31\0\0\xe8\x53\x53";
        assert_eq!(frame_size(plain), Some(16 + 0x3158));
        // Three pages taken in a loop of probes, and then 0x18 bytes.
        let probed = b"\x55\x48\x89\xe5\x4c\x8d\x9c\x24\x00\xd0\xff\xff\x48\x81\xec\x00\x10\0\0\
                       \x48\x83\x0c\x24\x00\x4c\x39\xdc\x75\xef\x48\x83\xec\x18";
        assert_eq!(frame_size(probed), Some(0x3018));
        assert_eq!(frame_size(b"\x53\x48\x83\xec\x18"), None);
    }
}
