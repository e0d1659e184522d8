//! Replacing a loaded object's code.
//!
//! A system may let code become writable and then refuse to let it run again, which could not be
//! undone. So the live pages are never made writable. The edits go into a copy, the copy is made
//! executable, and only then does `mremap` put it in their place. The copy is a private mapping of
//! the same file, so that debuggers and profilers can still name what is in it.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::fs::File;
use std::ops::Range;
use std::os::fd::AsRawFd;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::FileExt;
use std::slice;

use libc::{MAP_ANONYMOUS, MAP_FIXED, MAP_POPULATE, MAP_PRIVATE, PROT_EXEC, PROT_READ, PROT_WRITE};

use super::Object;
use super::object::protect;
use crate::abi::Error;
use crate::sys::last_error;
use crate::sys::resources::page_size;

/// Edits that are no further apart than this share one copy.
const LARGEST_GAP: usize = 64 << 10;

pub struct Edit {
    pub address: usize,
    pub bytes: Vec<u8>,
}

/// Why nothing was changed.
pub enum CodeError {
    /// This system call failed.
    System(&'static str, Error),
    /// Bytes to be replaced are not the file's. A debugger would put its own back, in the middle of ours.
    AlreadyChanged,
}

type Result<T> = std::result::Result<T, CodeError>;

fn failed(call: &'static str) -> CodeError {
    CodeError::System(call, last_error())
}

/// Pages that are ours until they are dropped or forgotten.
struct Mapping {
    start: usize,
    length: usize,
}

impl Mapping {
    /// Writable pages: at `hint` if that is free, and of a file or else zeros.
    fn new(hint: usize, length: usize, file: Option<(&File, usize)>) -> Result<Self> {
        let (flags, fd, offset) = file.map_or((MAP_ANONYMOUS, -1, 0), |(file, at)| (0, file.as_raw_fd(), at));
        let access = PROT_READ | PROT_WRITE;
        // SAFETY: without MAP_FIXED it replaces nothing.
        match unsafe {
            libc::mmap(hint as _, length, access, MAP_PRIVATE | MAP_POPULATE | flags, fd, offset as _)
        } {
            libc::MAP_FAILED => Err(failed("mmap")),
            start => Ok(Self { start: start as usize, length }),
        }
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        // SAFETY: the pages are ours, and are written only before they are sealed.
        let all = unsafe { slice::from_raw_parts_mut(self.start as *mut u8, self.length) };
        all[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    fn seal(&self, access: c_int) -> Result<()> {
        protect(self.start, self.length, access).map_err(|error| CodeError::System("mprotect", error))?;
        flush_instruction_cache(self.start..self.start + self.length);
        Ok(())
    }
}

impl Drop for Mapping {
    fn drop(&mut self) {
        // SAFETY: nothing else refers to the pages.
        unsafe { libc::munmap(self.start as *mut c_void, self.length) };
    }
}

/// New code, close enough to an object's for a direct jump.
pub struct JumpTable(Mapping);

impl JumpTable {
    /// Puts `code` within `reach` bytes of all of `sources`, which are in `object`.
    pub fn new(object: &Object, code: &[u8], sources: Range<usize>, reach: usize) -> Result<Self> {
        let length = code.len().next_multiple_of(page_size());
        let loaded = object.segments.iter().filter(|it| it.p_type == libc::PT_LOAD);
        let lowest = loaded.map(|it| object.start_of(it)).min().unwrap_or(0) & !(page_size() - 1);
        // Below the object, because the heap grows upwards from its end.
        for hint in (0..16).filter_map(|doublings| lowest.checked_sub(length << doublings)) {
            let mut table = Mapping::new(hint, length, None)?;
            if sources.end.max(table.start + length) - sources.start.min(table.start) < reach {
                table.write(0, code);
                return table.seal(PROT_READ | PROT_EXEC).map(|()| Self(table));
            }
        }
        Err(CodeError::System("mmap near the program", Error::ENOMEM))
    }

    pub fn start(&self) -> usize {
        self.0.start
    }

    pub fn keep(self) {
        std::mem::forget(self);
    }
}

/// Makes all the edits or none. Each lies in an executable segment of `object`.
pub fn replace_code(object: &Object, mut edits: Vec<Edit>) -> Result<()> {
    let file = open(object)?;
    let access = PROT_READ | PROT_EXEC | branch_protection(object);
    let segment_of =
        |edit: &Edit| object.segment_at(libc::PT_LOAD, edit.address).expect("edits are in the object");
    edits.sort_unstable_by_key(|edit| edit.address);

    let mut copies = Vec::new();
    for run in edits
        .chunk_by(|a, b| b.address - a.address <= LARGEST_GAP && std::ptr::eq(segment_of(a), segment_of(b)))
    {
        let (segment, last) = (segment_of(&run[0]), &run[run.len() - 1]);
        let start = run[0].address & !(page_size() - 1);
        let length = (last.address + last.bytes.len() - start).next_multiple_of(page_size());
        let offset = segment.p_offset as usize + start - object.start_of(segment);
        let mut copy = Mapping::new(0, length, Some((&file, offset)))?;
        // SAFETY: these are whole pages of one readable segment, and the copy is as long.
        let [live, in_file] =
            [start, copy.start].map(|it| unsafe { slice::from_raw_parts(it as *const u8, length) });
        let mut places = run.iter().map(|edit| edit.address - start..edit.address - start + edit.bytes.len());
        if places.any(|place| live[place.clone()] != in_file[place]) {
            return Err(CodeError::AlreadyChanged);
        }
        // Elsewhere the live bytes stand: they may have been relocated, or hold a debugger's breakpoints.
        copy.write(0, live);
        run.iter().for_each(|edit| copy.write(edit.address - start, &edit.bytes));
        copy.seal(access)?;
        copies.push((copy, start, offset));
    }

    let mut replaced = Vec::new();
    for (copy, start, offset) in copies {
        let (length, flags) = (copy.length, libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: the copy differs from the pages that it replaces only by the edits.
        let moved = unsafe { libc::mremap(copy.start as _, length, length, flags, start as *mut c_void) };
        let failure = (moved == libc::MAP_FAILED).then(|| failed("mremap"));
        // A failed `mremap` may have unmapped its destination already.
        if failure.is_none() || !is_mapped(start, length) {
            replaced.push((start, length, offset));
        }
        if let Some(failure) = failure {
            replaced.into_iter().for_each(|pages| restore(pages, &file, access));
            return Err(failure);
        }
        std::mem::forget(copy);
        flush_instruction_cache(start..start + length);
    }
    Ok(())
}

fn is_mapped(start: usize, length: usize) -> bool {
    // SAFETY: this is the advice that the pages have anyway.
    let advised = unsafe { libc::madvise(start as *mut c_void, length, libc::MADV_NORMAL) };
    advised == 0 || last_error() != Error::ENOMEM
}

/// Maps the file's own code again, as the loader did.
fn restore((start, length, offset): (usize, usize, usize), file: &File, access: c_int) {
    // SAFETY: these pages of the file belong at this address.
    let mapped = unsafe {
        libc::mmap(start as _, length, access, MAP_PRIVATE | MAP_FIXED, file.as_raw_fd(), offset as _)
    };
    assert!(mapped != libc::MAP_FAILED, "cannot undo a takeover that failed half-way");
}

/// The file that `object` was loaded from.
fn open(object: &Object) -> Result<File> {
    // SAFETY: the headers are mapped, and have no padding.
    let headers =
        unsafe { slice::from_raw_parts(object.segments.as_ptr().cast::<u8>(), size_of_val(object.segments)) };
    let is_its_file = |file: &File| {
        let (mut place, mut found) = ([0; 8], vec![0; headers.len()]);
        let end = object.segments.iter().map(|it| it.p_offset + it.p_filesz).max().unwrap_or(0);
        file.read_exact_at(&mut place, std::mem::offset_of!(libc::Elf64_Ehdr, e_phoff) as u64).is_ok()
            && file.read_exact_at(&mut found, u64::from_ne_bytes(place)).is_ok()
            && found == headers
            && file.metadata().is_ok_and(|status| status.len() >= end)
    };
    // SAFETY: AT_EXECFN is null or a C string that lasts as long as the process.
    let executed = unsafe {
        (libc::getauxval(libc::AT_EXECFN) as *const libc::c_char).as_ref().map(|it| CStr::from_ptr(it))
    };
    let mut error = Error::ENOENT;
    // Without /proc, or when the loader was run as a command, the last may still name the executable.
    for path in [object.path, c"/proc/self/exe"].into_iter().chain(executed).filter(|path| !path.is_empty()) {
        match File::open(OsStr::from_bytes(path.to_bytes())) {
            Ok(file) if is_its_file(&file) => return Ok(file),
            Ok(_) => {}
            Err(failure) => error = failure.into(),
        }
    }
    Err(CodeError::System("open", error))
}

#[cfg(target_arch = "x86_64")]
fn flush_instruction_cache(_code: Range<usize>) {}

#[cfg(target_arch = "x86_64")]
fn branch_protection(_object: &Object) -> c_int {
    0
}

/// Cleans the data cache, then invalidates the instruction cache, as Arm's manual prescribes.
#[cfg(target_arch = "aarch64")]
fn flush_instruction_cache(code: Range<usize>) {
    use std::arch::asm;

    let cache_type: usize;
    // SAFETY: Linux allows all of these in user space, and the range is mapped and starts on a page.
    unsafe {
        asm!("mrs {}, ctr_el0", out(reg) cache_type);
        code.clone()
            .step_by(4 << (cache_type >> 16 & 0xf))
            .for_each(|line| asm!("dc cvau, {}", in(reg) line));
        asm!("dsb ish");
        code.step_by(4 << (cache_type & 0xf)).for_each(|line| asm!("ic ivau, {}", in(reg) line));
        asm!("dsb ish", "isb");
    }
}

/// `PROT_BTI`, if the object asks for it and the processor has it.
#[cfg(target_arch = "aarch64")]
fn branch_protection(object: &Object) -> c_int {
    use elf::abi::{GNU_PROPERTY_AARCH64_FEATURE_1_AND, GNU_PROPERTY_AARCH64_FEATURE_1_BTI, PT_GNU_PROPERTY};
    const HWCAP2_BTI: u64 = 1 << 17;
    const PROT_BTI: c_int = 0x10;

    let asks = object.segments.iter().filter(|it| it.p_type == PT_GNU_PROPERTY).any(|note| {
        // SAFETY: the note is mapped and aligned.
        let words =
            unsafe { slice::from_raw_parts(object.start_of(note) as *const u32, note.p_memsz as usize / 4) };
        // A property is a type, a size and a value.
        words.windows(3).any(|property| {
            property[..2] == [GNU_PROPERTY_AARCH64_FEATURE_1_AND, 4]
                && property[2] & GNU_PROPERTY_AARCH64_FEATURE_1_BTI != 0
        })
    });
    // SAFETY: it takes no pointer.
    if asks && unsafe { libc::getauxval(libc::AT_HWCAP2) } & HWCAP2_BTI != 0 { PROT_BTI } else { 0 }
}
