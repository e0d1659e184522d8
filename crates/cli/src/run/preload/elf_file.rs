//! What an executable's or a library's file says about how it is loaded.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::{DT_NEEDED, DT_SONAME, PT_INTERP};
use elf::endian::AnyEndian;
use elf::file::Class;

use crate::symbols::open_ordinary_file;

#[derive(Clone, Copy, PartialEq)]
pub enum Libc {
    Glibc,
    Musl,
}

pub struct ElfFile {
    pub machine: (Class, u16),
    /// The dynamic loader that an executable names.
    pub loader: Option<PathBuf>,
    pub libc: Libc,
    pub exports_uv_run: bool,
    /// A library, or the loader itself, which can be run as a command.
    pub has_soname: bool,
}

impl ElfFile {
    pub fn open(path: &Path) -> Option<Self> {
        let file = open_ordinary_file(path)?;
        let mut elf = ElfStream::<AnyEndian, _>::open_stream(&file).ok()?;
        let loader = elf.segments().iter().find(|it| it.p_type == PT_INTERP).and_then(|it| {
            let mut name = vec![0; it.p_filesz.min(libc::PATH_MAX as u64) as usize];
            file.read_exact_at(&mut name, it.p_offset).ok()?;
            name.truncate(name.iter().position(|&byte| byte == 0)?);
            Some(PathBuf::from(OsString::from_vec(name)))
        });
        let dynamic: Vec<_> = elf.dynamic().ok().flatten().into_iter().flatten().collect();
        let has_soname = dynamic.iter().any(|it| it.d_tag == DT_SONAME);
        let (mut needs_musl, mut exports_uv_run) = (false, false);
        if let Ok(Some((symbols, names))) = elf.dynamic_symbol_table() {
            let name = |offset: usize| names.get_raw(offset).unwrap_or_default();
            let mut needed =
                dynamic.iter().filter(|it| it.d_tag == DT_NEEDED).map(|it| name(it.d_val() as usize));
            needs_musl = needed.any(|it| it == b"libc.so" || it.starts_with(b"libc.musl-"));
            exports_uv_run =
                symbols.iter().any(|it| !it.is_undefined() && name(it.st_name as usize) == b"uv_run");
        }
        let loader_name = loader.as_deref().and_then(Path::file_name).unwrap_or_default();
        let libc = if needs_musl || loader_name.as_bytes().starts_with(b"ld-musl-") {
            Libc::Musl
        } else {
            Libc::Glibc
        };
        Some(Self { machine: (elf.ehdr.class, elf.ehdr.e_machine), loader, libc, exports_uv_run, has_soname })
    }
}
