//! Mapping the shared memory that loops publish in.

use std::fs::{File, Metadata};
use std::io::{Error, ErrorKind, Result};
use std::ops::Deref;
use std::os::fd::AsRawFd;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::ptr::null_mut;
use std::sync::atomic::Ordering;

use gyre_page::{Arena, LoopPage, MAGIC, MEMFD_NAME, PAGES, VERSION};
use rustix::fs::{MemfdFlags, Mode, SealFlags, fchmod, fcntl_add_seals, fcntl_get_seals, memfd_create};
use rustix::process::{Resource, getrlimit};

const SIZE: usize = size_of::<Arena>();
const SIZE_SEALS: SealFlags = SealFlags::SHRINK.union(SealFlags::GROW);

pub struct SharedArena {
    memory: *mut Arena,
    pub inode: u64,
}

// SAFETY: an arena is all atomics, and a mapping belongs to no thread.
unsafe impl Send for SharedArena {}

impl SharedArena {
    /// Other processes can open it for as long as the file is kept.
    pub fn create(stall_threshold: u64) -> Result<(Self, File)> {
        // Growing a file past this limit would end the process with SIGXFSZ.
        if getrlimit(Resource::Fsize).current.is_some_and(|limit| limit < SIZE as u64) {
            return Err(Error::other(format!("the file size limit (ulimit -f) is below {SIZE} bytes")));
        }
        let file = File::from(memfd_create(MEMFD_NAME, MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING)?);
        file.set_len(SIZE as u64)?;
        fchmod(&file, Mode::RUSR | Mode::WUSR)?;
        fcntl_add_seals(&file, SIZE_SEALS | SealFlags::SEAL)?;
        let arena = Self::map(&file)?;
        arena.header.initialise(stall_threshold, true);
        Ok((arena, file))
    }

    /// Another process's arena, which may be anything at all.
    pub fn open(path: &Path) -> Result<Self> {
        // Opening some other kind of file could block, or have effects.
        let status = path.metadata()?;
        // Nothing has been written to one that is still being made.
        if status.blocks() == 0 {
            return Err(ErrorKind::WouldBlock.into());
        }
        check_size(&status)?;
        let arena = Self::map(&File::options().read(true).write(true).open(path)?)?;
        arena.check_header().map(|()| arena)
    }

    fn map(file: &File) -> Result<Self> {
        if !fcntl_get_seals(file).is_ok_and(|seals| seals.contains(SIZE_SEALS)) {
            return Err(Error::other("it is not sealed against truncation"));
        }
        let status = file.metadata()?;
        check_size(&status)?;
        let access = libc::PROT_READ | libc::PROT_WRITE;
        // SAFETY: a new mapping at an address of the kernel's choice disturbs no other memory.
        match unsafe { libc::mmap(null_mut(), SIZE, access, libc::MAP_SHARED, file.as_raw_fd(), 0) } {
            libc::MAP_FAILED => Err(Error::last_os_error()),
            address => Ok(Self { memory: address.cast(), inode: status.ino() }),
        }
    }

    pub fn check_header(&self) -> Result<()> {
        match (self.header.magic.get(), self.header.version.get()) {
            (MAGIC, VERSION) => Ok(()),
            (0, _) => Err(Error::new(ErrorKind::WouldBlock, "it has no header")),
            (MAGIC, other) => {
                Err(Error::other(format!("its format is version {other}, and this command reads {VERSION}")))
            }
            _ => Err(Error::other("it is not in Gyre's format")),
        }
    }

    pub fn used_pages(&self) -> &[LoopPage] {
        &self.pages[..self.header.pages_used.load(Ordering::Acquire).min(PAGES as u64) as usize]
    }
}

fn check_size(status: &Metadata) -> Result<()> {
    if status.is_file() && status.len() == SIZE as u64 {
        return Ok(());
    }
    let size = status.len();
    Err(Error::other(format!("it has {size} bytes, not {SIZE}: it is truncated, or of another version")))
}

impl Deref for SharedArena {
    type Target = Arena;

    fn deref(&self) -> &Arena {
        // SAFETY: the file has an arena's size and cannot shrink. An arena is all atomics, so it is
        // valid whatever others write.
        unsafe { &*self.memory }
    }
}

impl Drop for SharedArena {
    fn drop(&mut self) {
        // SAFETY: this is the mapping made above, and every reference to it borrowed `self`.
        unsafe { libc::munmap(self.memory.cast(), SIZE) };
    }
}
