//! Walking a copy of a stack, from the innermost call outwards.

use std::collections::BTreeSet;

use gimli::UnwindContext;

use super::call_frames::CallFrames;
use super::{AddressSpace, go, musl, prologue};
use crate::maps::Mapping;
use crate::memory::Memory;
use crate::sys::registers::{ADDRESS_MASK, FP, Registers, SP};

/// Node overflows its stack at about 11,000 calls.
const DEEPEST_WALK: usize = 16_384;

/// One frame of the machine's stack, not yet named.
#[derive(Clone, Copy, Debug)]
pub struct MachineFrame {
    /// Within the instruction being executed, which in every frame but the first is a call.
    pub address: u64,
    pub sp: Option<u64>,
    pub fp: Option<u64>,
    /// It has no unwind table, so it is a JIT compiler's code, assembly or Go.
    pub may_be_generated: bool,
    /// The code is in an executable or a library.
    pub is_in_file: bool,
}

#[derive(Default)]
pub struct Unwound {
    pub frames: Vec<MachineFrame>,
    /// The walk reached the thread's first function.
    pub is_complete: bool,
    /// The walk ended for want of a register, which stopping the thread would give.
    pub lacks_register: bool,
}

pub fn unwind(
    mut registers: Registers,
    stack: &dyn Memory,
    code: &dyn Memory,
    space: &mut AddressSpace,
) -> Unwound {
    let (mut unwound, mut context) = (Unwound::default(), UnwindContext::new());
    let mut is_after_call = false;
    // Addresses at which the tables have nothing to say. Deep recursion comes to the same few again and again.
    let mut generated = BTreeSet::new();
    let has_musl = space.maps.0.iter().any(|it| it.is_executable && it.inode != 0 && musl::is_musl(it));
    while unwound.frames.len() < DEEPEST_WALK {
        let address = registers.pc.wrapping_sub(is_after_call.into());
        // A JIT compiler switches its pages between writable and executable.
        let is_code = |it: &&Mapping| it.is_executable || it.path.as_os_str().is_empty();
        let Some(is_in_file) = space.maps.at(address).filter(is_code).map(|it| it.inode != 0) else { break };
        let module = if generated.contains(&address) { None } else { space.module_at(address) };
        let table = module.map(|(module, within)| (CallFrames::of(&module.binary), within));
        let rules = table.as_ref().and_then(|(table, within)| {
            Some((table.as_ref().as_ref()?.rules_at(*within, &mut context)?, address.wrapping_sub(*within)))
        });
        let (rules, bias) = rules.unzip();
        let go_function = (table.is_some() && rules.is_none()).then(|| space.go_function(address)).flatten();
        if rules.is_none() && go_function.is_none() {
            generated.insert(address);
        }
        let leaf_caller = go_function.and_then(|it| go::leave_leaf(it, &registers, stack, code));
        if let (None, None, Some(sp)) = (&leaf_caller, registers.get(FP), registers.get(SP)) {
            let by_table = rules.as_ref().filter(|it| it.needs_frame_pointer()).zip(bias);
            let function =
                by_table.map(|(rules, bias)| rules.function_start().wrapping_add(bias)).or(go_function);
            registers.set(FP, function.and_then(|it| prologue::frame_pointer(it, sp, stack, code)));
        }
        let musl = space.maps.at(address).filter(|it| has_musl && rules.is_none() && musl::is_musl(it));
        let (sp, fp) = (registers.get(SP), registers.get(FP));
        unwound.frames.push(MachineFrame {
            address,
            sp,
            fp,
            is_in_file,
            may_be_generated: rules.is_none() && musl.is_none(),
        });

        unwound.is_complete = rules.as_ref().map_or(fp == Some(0) && musl.is_none(), |it| it.is_outermost());
        let by_frame_pointer = || follow_frame_pointer(fp?, stack);
        let caller = match (&rules, musl) {
            _ if unwound.is_complete => break,
            (Some(rules), _) => rules.apply(&registers, stack),
            (None, Some(musl)) => {
                sp.and_then(|sp| musl::leave(musl, sp, &space.maps, stack, code)).or_else(by_frame_pointer)
            }
            (None, None) => leaf_caller.or_else(by_frame_pointer),
        };
        let Some(caller) = caller else {
            unwound.lacks_register = fp.is_none();
            break;
        };
        if (caller.pc, caller.get(SP), caller.get(FP)) == (registers.pc, sp, fp) {
            break;
        }
        is_after_call = !rules.is_some_and(|it| it.is_signal_frame());
        registers = caller;
    }
    unwound
}

/// A frame pointer points to the caller's, which is followed by the return address.
fn follow_frame_pointer(fp: u64, stack: &dyn Memory) -> Option<Registers> {
    let sp = fp.checked_add(16).filter(|_| cfg!(target_arch = "x86_64"));
    Some(Registers::new(stack.word(fp, 8)? & ADDRESS_MASK, sp, Some(stack.word(fp, 0)?)))
}
