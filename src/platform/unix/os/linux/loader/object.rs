//! A loaded ELF object: its segments and its dynamic section.

use std::ffi::{CStr, c_char, c_int, c_void};
use std::slice;

use elf::abi::{DT_NEEDED, DT_NULL, DT_SONAME, DT_STRTAB};
use libc::Elf64_Phdr as Segment;

use crate::abi::Result;
use crate::sys::check;
use crate::sys::resources::page_size;

#[derive(Clone, Copy)]
pub struct Object {
    /// As the loader has it. For the executable, glibc has none.
    pub path: &'static CStr,
    /// What to add to an address in the file.
    pub(super) base: usize,
    pub(super) segments: &'static [Segment],
    dynamic: &'static [Dynamic],
    pub(super) strings: usize,
    pub(super) symbols: usize,
}

#[repr(C)]
struct Dynamic {
    tag: i64,
    value: usize,
}

#[repr(C, packed)]
struct Unaligned<T>(T);

/// Every object in the order of loading, so the executable first, and [`load_count`].
pub fn objects() -> (Vec<Object>, u64) {
    unsafe extern "C" fn collect(info: *mut libc::dl_phdr_info, _size: usize, all: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and `all` is the pair passed below.
        unsafe {
            let (info, (objects, count)) = (&*info, &mut *all.cast::<(Vec<Object>, u64)>());
            objects.push(Object::new(info));
            *count = info.dlpi_adds;
        }
        0
    }

    let mut all = (Vec::new(), 0);
    // SAFETY: `all` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(collect), (&raw mut all).cast()) };
    all
}

/// A number that grows with every load. On musl, this takes no lock.
pub fn load_count() -> u64 {
    unsafe extern "C" fn read(info: *mut libc::dl_phdr_info, _size: usize, count: *mut c_void) -> c_int {
        // SAFETY: the loader describes a loaded object, and `count` is the one passed below.
        unsafe { *count.cast::<u64>() = (*info).dlpi_adds };
        1
    }

    let mut count = 0u64;
    // SAFETY: `count` outlives the call.
    unsafe { libc::dl_iterate_phdr(Some(read), (&raw mut count).cast()) };
    count
}

impl PartialEq for Object {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.segments, other.segments)
    }
}

impl Object {
    /// # Safety
    /// `info` comes from the loader.
    unsafe fn new(info: &libc::dl_phdr_info) -> Self {
        let base = info.dlpi_addr as usize;
        // SAFETY: the name and the headers last as long as the object, and its dynamic section is mapped.
        let (path, segments, dynamic) = unsafe {
            let segments = info
                .dlpi_phdr
                .as_ref()
                .map_or(&[][..], |_| slice::from_raw_parts(info.dlpi_phdr, info.dlpi_phnum.into()));
            let dynamic = segments.iter().find(|it| it.p_type == libc::PT_DYNAMIC).map_or(&[][..], |it| {
                let start = base.wrapping_add(it.p_vaddr as usize) as *const Dynamic;
                slice::from_raw_parts(start, it.p_memsz as usize / size_of::<Dynamic>())
            });
            (info.dlpi_name.as_ref().map_or(c"", |name| CStr::from_ptr(name)), segments, dynamic)
        };
        let dynamic = dynamic.split(|it| it.tag == DT_NULL).next().unwrap_or_default();
        let mut object = Self { path, base, segments, dynamic, strings: 0, symbols: 0 };
        if let (Some(strings), Some(symbols)) = (object.table(DT_STRTAB), object.table(elf::abi::DT_SYMTAB)) {
            (object.strings, object.symbols) = (strings, symbols);
        } else {
            object.dynamic = &[];
        }
        object
    }

    pub fn soname(&self) -> Option<&'static CStr> {
        self.value(DT_SONAME).map(|offset| self.string(offset))
    }

    /// Stops the loader from offering this object to whatever asks for its soname from now on.
    pub fn forget_soname(&self) -> Result<()> {
        self.value(DT_SONAME).map_or(Ok(()), |offset| self.write(&[(self.strings + offset, b'-')]))
    }

    pub fn needed(&self) -> impl Iterator<Item = &'static CStr> {
        self.dynamic.iter().filter(|it| it.tag == DT_NEEDED).map(|it| self.string(it.value))
    }

    pub fn contains(&self, address: usize) -> bool {
        self.segment_at(libc::PT_LOAD, address).is_some()
    }

    /// These bytes, if they are all in one segment of readable code.
    pub fn code(&self, address: usize, length: usize) -> Option<&'static [u8]> {
        let segment = self.segment_at(libc::PT_LOAD, address)?;
        let left = (segment.p_filesz as usize).checked_sub(address - self.start_of(segment))?;
        let is_code = segment.p_flags == libc::PF_R | libc::PF_X;
        // SAFETY: the bytes are mapped and readable.
        (is_code && length <= left).then(|| unsafe { slice::from_raw_parts(address as *const u8, length) })
    }

    pub(super) fn start_of(&self, segment: &Segment) -> usize {
        self.base.wrapping_add(segment.p_vaddr as usize)
    }

    pub(super) fn segment_at(&self, kind: u32, address: usize) -> Option<&'static Segment> {
        let holds_it = |it: &&Segment| address.wrapping_sub(self.start_of(it)) < it.p_memsz as usize;
        self.segments.iter().filter(|it| it.p_type == kind).find(holds_it)
    }

    pub(super) fn value(&self, tag: i64) -> Option<usize> {
        self.dynamic.iter().find(|it| it.tag == tag).map(|it| it.value)
    }

    /// Where one of the dynamic section's tables is. glibc has mostly added the base already; musl has not.
    pub(super) fn table(&self, tag: i64) -> Option<usize> {
        let value = self.value(tag)?;
        [value, self.base.wrapping_add(value)].into_iter().find(|&address| self.contains(address))
    }

    pub(super) fn string_start(&self, offset: usize) -> *const c_char {
        (self.strings + offset) as *const c_char
    }

    pub(super) fn string(&self, offset: usize) -> &'static CStr {
        // SAFETY: offsets come from the object's own tables.
        unsafe { CStr::from_ptr(self.string_start(offset)) }
    }

    /// Stores each value at its address in the object, read-only or not.
    pub(super) fn write<T: Copy>(&self, values: &[(usize, T)]) -> Result<()> {
        let page_of = |address: usize| address & !(page_size() - 1);
        let mut pages: Vec<_> = values.iter().map(|&(address, _)| page_of(address)).collect();
        pages.sort_unstable();
        pages.dedup();
        for page in pages {
            let mut on_page = values.iter().filter(|&&(address, _)| page_of(address) == page).peekable();
            let Some(&&(first, _)) = on_page.peek() else { continue };
            let store = || {
                // Volatile, or the optimiser drops a store that only the loader will read.
                // SAFETY: each address is that of a `T` in one of the object's tables, and is now writable.
                on_page.for_each(|&(address, value)| unsafe {
                    (address as *mut Unaligned<T>).write_volatile(Unaligned(value))
                });
            };
            match self.access_at(first) {
                access if access & libc::PROT_WRITE != 0 => store(),
                // Older linkers, and aarch64's, put the symbols in the segment that holds the code.
                access if access & libc::PROT_EXEC != 0 => {
                    let bytes = |&(address, ref value): &(usize, T)| {
                        // SAFETY: `T` is an integer.
                        let bytes =
                            unsafe { slice::from_raw_parts((&raw const *value).cast(), size_of::<T>()) };
                        super::Edit { address, bytes: bytes.to_vec() }
                    };
                    let edits = values.iter().filter(|&&(address, _)| page_of(address) == page).map(bytes);
                    super::replace_code(self, edits.collect()).map_err(|failure| match failure {
                        super::CodeError::System(_, error) => error,
                        super::CodeError::AlreadyChanged => crate::abi::Error::EBUSY,
                    })?;
                }
                access => {
                    protect(page, page_size(), access | libc::PROT_WRITE)?;
                    store();
                    protect(page, page_size(), access)?;
                }
            }
        }
        Ok(())
    }

    /// The protection that the loader left at `address`.
    fn access_at(&self, address: usize) -> c_int {
        let flags = self.segment_at(libc::PT_LOAD, address).map_or(0, |it| it.p_flags);
        // The loader protects only the pages that end within the RELRO segment.
        let is_relro = self.segment_at(libc::PT_GNU_RELRO, address | (page_size() - 1)).is_some();
        let writable = if flags & libc::PF_W != 0 && !is_relro { libc::PROT_WRITE } else { 0 };
        libc::PROT_READ | writable | if flags & libc::PF_X != 0 { libc::PROT_EXEC } else { 0 }
    }
}

pub(super) fn protect(start: usize, length: usize, access: c_int) -> Result<()> {
    // SAFETY: callers take from their own pages nothing that anyone relies on.
    check(unsafe { libc::mprotect(start as *mut c_void, length, access) }).map(drop)
}
