//! A real library with debug information, and stacks of noise over this process's own code.

use std::process::Command;

use gimli::UnwindContext;

use super::binary::Binary;
use super::call_frames::CallFrames;
use super::demangle::demangle;
use super::*;
use crate::frame::LONGEST_NAME;
use crate::fuzz::{corrupt, rounds};
use crate::memory::{Process, Region};
use crate::sys::registers::Registers;

fn small_library() -> Vec<u8> {
    let path = std::env::temp_dir().join(format!("gyre-stacks-fuzz-{}", std::process::id()));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/subjects/plugin.c");
    let flags =
        ["-g", "-O2", "-shared", "-fPIC", "-nostdlib", "-Wl,-z,noseparate-code,-z,norelro", source, "-o"];
    assert!(Command::new("cc").args(flags).arg(&path).status().unwrap().success());
    let bytes = std::fs::read(&path).unwrap();
    std::fs::remove_file(path).unwrap();
    bytes
}

#[test]
fn a_corrupt_binary_is_survived() {
    let sound = small_library();
    let binary = Binary::from_image(sound.clone()).unwrap();
    let address = binary.section(".text").unwrap().sh_addr;
    assert_eq!(symbols::function_at(&binary, address).as_deref(), Some("plugin_call"));
    assert!(lines::calls_at(&binary, address).unwrap()[0].file.as_ref().unwrap().ends_with("plugin.c"));

    let stack = Region { start: 0x1000, bytes: vec![1; 64] };
    let registers = Registers::new(address, Some(0x1000), Some(0x1010));
    for mut rng in rounds(1000) {
        let Some(binary) = Binary::from_image(corrupt(&sound, &mut rng)) else { continue };
        let address = address + rng.u64(..12);
        symbols::function_at(&binary, address);
        symbols::interpreter_exports(&binary);
        lines::calls_at(&binary, address);
        binary.build_id();
        if let Some(table) = &*CallFrames::of(&binary)
            && let Some(rules) = table.rules_at(address, &mut UnwindContext::new())
        {
            rules.apply(&registers, &stack);
        }
    }
}

#[test]
fn a_stack_of_noise_is_survived() {
    let (pid, mut space) = (std::process::id(), AddressSpace::default());
    space.refresh(pid).unwrap();
    let code: Vec<_> = space.maps.0.iter().filter(|it| it.is_executable).map(|it| it.range.clone()).collect();
    let mut deepest = 0;
    for mut rng in rounds(500) {
        let mut word = |kind: Option<u8>| match kind.unwrap_or_else(|| rng.u8(..5)) {
            0..=2 => {
                let range = code[rng.usize(..code.len())].clone();
                rng.u64(range)
            }
            3 => 0x1000 + 8 * rng.u64(..128),
            _ => rng.u64(..) | u64::MAX << rng.u32(..64),
        };
        let stack =
            Region { start: 0x1000, bytes: (0..128).flat_map(|_| word(None).to_le_bytes()).collect() };
        let registers =
            Registers::new(word(Some(0)), Some(word(Some(3))), Some(word(None)).filter(|it| it % 3 > 0));
        deepest = deepest.max(unwind(registers, &stack, &Process(pid), &mut space).frames.len());
        parked_goroutine(word(None), &stack);
    }
    assert!((3..=16_384).contains(&deepest));
}

#[test]
fn corrupt_code_and_symbols_are_survived() {
    let prologue =
        b"\x55\x48\x89\xe5\x41\x57\x49\x89\xff\x53\x48\x81\xec\x58\0\0\0\x4c\x8d\x9c\x24\0\xd0\xff\xff"
            .repeat(4);
    let symbols =
        ["_ZZZN3app5startEvENKUlvE_clEvENUlPvE_4_FUNES1_", "_ZNSt6vectorIiSaIiEEixEm", "_RNvC3app7on_tick"];
    for mut rng in rounds(3000) {
        let code = Region { start: 0x1000, bytes: corrupt(&prologue, &mut rng) };
        prologue::frame_pointer(0x1000, [0x1000, u64::MAX - 64][rng.usize(..2)], &code, &code);
        let symbol = corrupt(symbols[rng.usize(..3)].as_bytes(), &mut rng);
        assert!(demangle(&String::from_utf8_lossy(&symbol)).chars().count() <= LONGEST_NAME);
    }
}
