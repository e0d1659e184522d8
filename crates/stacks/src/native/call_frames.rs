//! Finding a function's caller from `.eh_frame`, which works with or without frame pointers.

use std::sync::Arc;

use elf::abi::PT_GNU_EH_FRAME;
use gimli::{
    BaseAddresses, CfaRule, EhFrame, EhFrameHdr, EndianSlice, EvaluationResult, FrameDescriptionEntry,
    LittleEndian, Register, RegisterRule, UnwindContext, UnwindExpression, UnwindSection, UnwindTableRow,
    Value,
};

use super::binary::Binary;
use crate::cache::{self, Weigh};
use crate::memory::Memory;
use crate::sys::registers::{ADDRESS_MASK, FP, PRESERVED, Registers, SP};

const LARGEST_TABLE: u64 = 32 << 20;

type Slice<'a> = EndianSlice<'a, LittleEndian>;

pub struct CallFrames {
    index: Vec<u8>,
    entries: Vec<u8>,
    bases: BaseAddresses,
}

impl Weigh for CallFrames {
    fn weight(&self) -> usize {
        self.index.len() + self.entries.len()
    }
}

/// How to leave the function at one address.
pub struct Rules<'a> {
    section: EhFrame<Slice<'a>>,
    entry: FrameDescriptionEntry<Slice<'a>>,
    row: UnwindTableRow<usize>,
}

impl CallFrames {
    pub fn of(binary: &Binary) -> Arc<Option<Self>> {
        cache::get_or_load(binary.id, || {
            let section = binary.section(".eh_frame");
            let mut bases = BaseAddresses::default();
            let (index, start) = match binary.segments.iter().find(|it| it.p_type == PT_GNU_EH_FRAME) {
                Some(segment) => {
                    bases = bases.set_eh_frame_hdr(segment.p_vaddr);
                    let index = binary.read_loaded(segment.p_vaddr, segment.p_filesz.min(LARGEST_TABLE))?;
                    let start = EhFrameHdr::new(&index, LittleEndian).parse(&bases, 8).ok()?.eh_frame_ptr();
                    (index, start.direct().ok()?)
                }
                None => (Vec::new(), section?.sh_addr),
            };
            let size = section.map_or(u64::MAX, |it| it.sh_size).min(LARGEST_TABLE);
            Some(Self { entries: binary.read_loaded(start, size)?, index, bases: bases.set_eh_frame(start) })
        })
    }

    pub fn rules_at(&self, address: u64, context: &mut UnwindContext<usize>) -> Option<Rules<'_>> {
        let mut section = EhFrame::new(&self.entries, LittleEndian);
        if cfg!(target_arch = "aarch64") {
            section.set_vendor(gimli::Vendor::AArch64);
        }
        let entry = match EhFrameHdr::new(&self.index, LittleEndian).parse(&self.bases, 8) {
            Ok(index) => {
                index.table()?.fde_for_address(&section, &self.bases, address, EhFrame::cie_from_offset)
            }
            // Static programs are often linked without the index.
            Err(_) => section.fde_for_address(&self.bases, address, EhFrame::cie_from_offset),
        }
        .ok()?;
        let row = entry.unwind_info_for_address(&section, &self.bases, context, address).ok()?.clone();
        Some(Rules { section, entry, row })
    }
}

impl Rules<'_> {
    pub fn function_start(&self) -> u64 {
        self.entry.initial_address()
    }

    /// The caller was interrupted by a signal, and so made no call.
    pub fn is_signal_frame(&self) -> bool {
        self.entry.is_signal_trampoline()
    }

    pub fn is_outermost(&self) -> bool {
        self.row.register(self.entry.cie().return_address_register()) == Some(RegisterRule::Undefined)
    }

    pub fn needs_frame_pointer(&self) -> bool {
        matches!(self.row.cfa(), CfaRule::RegisterAndOffset { register: Register(FP), .. })
    }

    /// The caller's registers.
    pub fn apply(&self, registers: &Registers, stack: &dyn Memory) -> Option<Registers> {
        // The canonical frame address: the stack pointer just before the call.
        let cfa = match *self.row.cfa() {
            CfaRule::Expression(expression) => self.evaluate(expression, None, registers, stack)?,
            CfaRule::RegisterAndOffset { register, offset } => match registers.get(register.0) {
                Some(base) => base.checked_add_signed(offset)?,
                // On aarch64, following a frame pointer loses the stack pointer. It points to where the
                // function saved its caller's, though, and the rules say where that is.
                None => match self.row.register(Register(FP)) {
                    Some(RegisterRule::Offset(saved)) if register.0 == SP => {
                        registers.get(FP)?.checked_sub_signed(saved)?
                    }
                    _ => return None,
                },
            },
        };
        let restore = |rule: &RegisterRule<usize>| match *rule {
            RegisterRule::Offset(offset) => stack.word(cfa.checked_add_signed(offset)?, 0),
            RegisterRule::ValOffset(offset) => cfa.checked_add_signed(offset),
            RegisterRule::Register(other) => registers.get(other.0),
            RegisterRule::Expression(it) => stack.word(self.evaluate(it, Some(cfa), registers, stack)?, 0),
            RegisterRule::ValExpression(it) => self.evaluate(it, Some(cfa), registers, stack),
            _ => None,
        };
        let link = self.entry.cie().return_address_register();
        let pc = self.row.register(link).map_or(registers.get(link.0), |rule| restore(&rule))?;
        let mut caller = Registers::new(pc & ADDRESS_MASK, Some(cfa), None);
        for &number in PRESERVED {
            caller.set(number, registers.get(number));
        }
        for (register, rule) in self.row.registers() {
            let value =
                if *rule == RegisterRule::SameValue { registers.get(register.0) } else { restore(rule) };
            caller.set(register.0, value);
        }
        Some(caller)
    }

    /// OpenSSL's assembly and signal trampolines describe their frames with small programs.
    fn evaluate(
        &self,
        expression: UnwindExpression<usize>,
        cfa: Option<u64>,
        registers: &Registers,
        stack: &dyn Memory,
    ) -> Option<u64> {
        let mut evaluation = expression.get(&self.section).ok()?.evaluation(self.entry.cie().encoding());
        evaluation.set_max_iterations(100);
        if let Some(cfa) = cfa {
            evaluation.set_initial_value(cfa);
        }
        let mut progress = evaluation.evaluate();
        loop {
            progress = match progress.ok()? {
                EvaluationResult::Complete => break,
                EvaluationResult::RequiresMemory { address, size, .. } => {
                    evaluation.resume_with_memory(Value::Generic(stack.number(address, 0, size.into())?))
                }
                EvaluationResult::RequiresRegister { register, .. } => {
                    evaluation.resume_with_register(Value::Generic(registers.get(register.0)?))
                }
                _ => return None,
            };
        }
        match evaluation.as_result().first()?.location {
            gimli::Location::Address { address } => Some(address),
            _ => None,
        }
    }
}
