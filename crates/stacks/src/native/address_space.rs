//! Finding the file behind an address in a process.

use std::collections::HashMap;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::binary::Binary;
use super::{Location, go, symbols};
use crate::Error;
use crate::files::{in_root_of, open_ordinary};
use crate::maps::{Mapping, Maps};
use crate::memory::{Memory, Process};

/// The most that is copied out of the process to stand in for a file that is gone.
const LARGEST_IMAGE: u64 = 16 << 20;

/// A binary as one process has it.
pub struct Module {
    pub binary: Arc<Binary>,
    pub path: PathBuf,
    pub is_executable: bool,
    /// A separate file of debug information for it.
    pub debug_file: Option<Arc<Binary>>,
}

#[derive(Default)]
pub struct AddressSpace {
    /// A living thread. `/proc/PID` shows no memory once the first thread has ended.
    tid: u32,
    pub maps: Maps,
    fresh_until: Option<Instant>,
    /// By device and inode.
    modules: HashMap<(u64, u64), Option<Arc<Module>>>,
    /// Where the interpreter is, if the process is one.
    pub interpreter: Option<Arc<Path>>,
}

impl AddressSpace {
    /// A process with a large heap has thousands of mappings, so the longer they take to read, the longer
    /// they are kept.
    pub fn refresh(&mut self, tid: u32) -> Result<(), Error> {
        let began = Instant::now();
        self.tid = tid;
        if self.fresh_until.is_some_and(|it| began < it) {
            return Ok(());
        }
        self.maps = Maps::read(tid).map_err(|error| Error::from_io(&error, tid))?;
        if self.maps.0.is_empty() {
            return Err(Error::Gone);
        }
        self.modules.retain(|&key, _| self.maps.0.iter().any(|it| (it.device, it.inode) == key));
        self.fresh_until = Some(began + (began.elapsed() * 10).min(Duration::from_millis(100)));
        Ok(())
    }

    pub fn expire(&mut self) {
        self.fresh_until = None;
    }

    pub fn locate(&mut self, address: u64) -> Location {
        let mapping = self.maps.at(address).filter(|it| it.inode != 0 || it.is_vdso());
        let path = mapping.map(|it| it.path.as_path().into());
        let offset = mapping.map_or(address, |it| (address - it.range.start).wrapping_add(it.offset));
        let (module, within) = self.module_at(address).unzip();
        Location { module, path, address: within.unwrap_or(offset), interpreter: self.interpreter.clone() }
    }

    /// The addresses of those symbols of a file that an interpreter would export.
    pub fn interpreter_exports(&mut self, mapped_at: u64) -> Vec<(String, u64)> {
        let Some((module, address)) = self.module_at(mapped_at) else { return Vec::new() };
        let exports = symbols::interpreter_exports(&module.binary);
        let relocate =
            |(name, at): &(String, u64)| (name.clone(), at.wrapping_add(mapped_at.wrapping_sub(address)));
        exports.iter().flat_map(|it| &it.0).map(relocate).collect()
    }

    /// Where the function at `address` starts, if it is in a Go program.
    pub fn go_function(&mut self, address: u64) -> Option<u64> {
        let (module, within) = self.module_at(address).filter(|it| go::is_go(&it.0.binary))?;
        address.checked_sub(within - symbols::function_start(&module.binary, within)?)
    }

    /// Also gives the address as the file's own tables have it.
    pub fn module_at(&mut self, address: u64) -> Option<(Arc<Module>, u64)> {
        let mapping = self.maps.at(address).filter(|it| it.inode != 0 || it.is_vdso())?;
        let open = || open(self.tid, &self.maps, mapping).map(Arc::new);
        let module = self.modules.entry((mapping.device, mapping.inode)).or_insert_with(open).clone()?;
        let address =
            module.binary.address_of((address - mapping.range.start).checked_add(mapping.offset)?)?;
        Some((module, address))
    }
}

fn open(tid: u32, maps: &Maps, mapping: &Mapping) -> Option<Module> {
    let executable = PathBuf::from(format!("/proc/{tid}/exe"));
    let paths = [
        executable.clone(),
        in_root_of(tid, &mapping.path),
        // After a chroot, the path is as we see it.
        mapping.path.clone(),
        // This reaches a deleted file too, but only for a privileged user.
        format!("/proc/{tid}/map_files/{:x}-{:x}", mapping.range.start, mapping.range.end).into(),
    ];
    // A file that has replaced the mapped one has another inode. Devices cannot be compared, because
    // overlayfs and btrfs show different ones in the two places.
    let is_mapped = |file: &std::fs::File| file.metadata().is_ok_and(|it| it.ino() == mapping.inode);
    let file =
        paths.iter().enumerate().find_map(|(rank, it)| Some((rank, open_ordinary(it).filter(is_mapped)?)));
    let is_executable = matches!(file, Some((0, _)));
    let binary = match file {
        Some((_, file)) => Binary::from_file(file),
        None => Binary::from_image(image(tid, maps, mapping)?),
    }?;
    let debug_file = super::lines::find_debug_file(tid, &mapping.path, &binary);
    Some(Module { binary, path: mapping.path.clone(), is_executable, debug_file })
}

/// Puts a file together from its mappings. That gives no names, but enough to unwind through it.
fn image(tid: u32, maps: &Maps, of: &Mapping) -> Option<Vec<u8>> {
    let mut image = Vec::new();
    for mapping in maps.0.iter().filter(|it| it.inode == of.inode && it.path == of.path) {
        let length = mapping.range.end.checked_sub(mapping.range.start)?;
        let end = mapping.offset.checked_add(length).filter(|&it| it <= LARGEST_IMAGE)? as usize;
        // Where two mappings share a page of the file, the first is the one that has not been written to.
        let start = image.len().clamp(mapping.offset as usize, end);
        let address = mapping.range.start + (start as u64 - mapping.offset);
        if let Some(bytes) = Process(tid).bytes(address, end - start) {
            image.resize(image.len().max(start), 0);
            image.extend(bytes);
        }
    }
    Some(image)
}
