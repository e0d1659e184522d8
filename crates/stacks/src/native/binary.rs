//! An executable or a shared library.
//!
//! Files are read and never mapped, because a mapped file that someone truncates would kill us with `SIGBUS`.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{FileExt, MetadataExt};
use std::sync::{Arc, Mutex, PoisonError, Weak};

use elf::abi::{ELFCOMPRESS_ZLIB, PT_LOAD, SHF_COMPRESSED, SHT_NOBITS};
use elf::endian::LittleEndian;
use elf::file::{Class, FileHeader};
use elf::section::{SectionHeader, SectionHeaderTable};
use elf::segment::{ProgramHeader, SegmentTable};
use elf::string_table::StringTable;

/// The most that is read in one piece.
pub const LARGEST_TABLE: u64 = 256 << 20;

enum Source {
    File(File),
    /// Copied from the process.
    Image(Vec<u8>),
}

pub struct Binary {
    /// Differs between files, and between versions of one file.
    pub id: u64,
    source: Source,
    size: u64,
    pub segments: Vec<ProgramHeader>,
    pub sections: Vec<SectionHeader>,
    section_names: Vec<u8>,
}

impl Binary {
    pub fn from_file(file: File) -> Option<Arc<Self>> {
        let it = file.metadata().ok()?;
        let id = hash((it.dev(), it.ino(), it.len(), it.mtime(), it.mtime_nsec()));
        Self::shared(id, it.len(), Source::File(file))
    }

    pub fn from_image(image: Vec<u8>) -> Option<Arc<Self>> {
        Self::shared(hash(&image), image.len() as u64, Source::Image(image))
    }

    /// Processes that map the same file share one descriptor for it.
    fn shared(id: u64, size: u64, source: Source) -> Option<Arc<Self>> {
        static OPEN: Mutex<Vec<Weak<Binary>>> = Mutex::new(Vec::new());
        let mut open = OPEN.lock().unwrap_or_else(PoisonError::into_inner);
        open.retain(|it| it.strong_count() > 0);
        open.iter().filter_map(Weak::upgrade).find(|it| it.id == id).or_else(|| {
            let binary = Arc::new(Self::parse(id, size, source)?);
            open.push(Arc::downgrade(&binary));
            Some(binary)
        })
    }

    fn parse(id: u64, size: u64, source: Source) -> Option<Self> {
        let mut binary = Self { id, source, size, segments: vec![], sections: vec![], section_names: vec![] };
        let bytes = binary.read(0, 64)?;
        let ident = elf::file::parse_ident::<LittleEndian>(&bytes).ok().filter(|it| it.1 == Class::ELF64)?;
        let header = FileHeader::parse_tail(ident, &bytes[elf::abi::EI_NIDENT..]).ok()?;
        let table = |offset, count: u16, size: u16| binary.read(offset, u64::from(count) * u64::from(size));
        let segments = table(header.e_phoff, header.e_phnum, 56)?;
        // Sections are not loaded, so an image has none.
        let sections = table(header.e_shoff, header.e_shnum, 64).unwrap_or_default();
        binary.segments = SegmentTable::new(LittleEndian, Class::ELF64, &segments).iter().collect();
        binary.sections = SectionHeaderTable::new(LittleEndian, Class::ELF64, &sections).iter().collect();
        let names = binary.sections.get(usize::from(header.e_shstrndx)).and_then(|it| binary.contents(it));
        binary.section_names = names.unwrap_or_default();
        Some(binary)
    }

    pub fn read(&self, offset: u64, length: u64) -> Option<Vec<u8>> {
        let end = offset.checked_add(length).filter(|&end| end <= self.size && length <= LARGEST_TABLE)?;
        match &self.source {
            Source::Image(image) => image.get(offset as usize..end as usize).map(<[u8]>::to_vec),
            Source::File(file) => {
                let mut bytes = vec![0; length as usize];
                file.read_exact_at(&mut bytes, offset).ok().map(|()| bytes)
            }
        }
    }

    /// Up to `length` bytes at an address as the file's own tables give it.
    pub fn read_loaded(&self, address: u64, length: u64) -> Option<Vec<u8>> {
        self.loaded_segments().find_map(|segment| {
            let within = address.checked_sub(segment.p_vaddr).filter(|&it| it < segment.p_filesz)?;
            self.read(segment.p_offset.checked_add(within)?, length.min(segment.p_filesz - within))
        })
    }

    pub fn address_of(&self, offset: u64) -> Option<u64> {
        self.loaded_segments().find_map(|segment| {
            let within = offset.checked_sub(segment.p_offset).filter(|&it| it < segment.p_filesz)?;
            segment.p_vaddr.checked_add(within)
        })
    }

    pub fn loaded_segments(&self) -> impl Iterator<Item = &ProgramHeader> {
        self.segments.iter().filter(|it| it.p_type == PT_LOAD)
    }

    pub fn section(&self, name: &str) -> Option<&SectionHeader> {
        let names = StringTable::new(&self.section_names);
        let has_name = |it: &SectionHeader| names.get(it.sh_name as usize).is_ok_and(|it| it == name);
        self.sections.iter().find(|it| it.sh_type != SHT_NOBITS && has_name(it))
    }

    pub fn contents(&self, section: &SectionHeader) -> Option<Vec<u8>> {
        let bytes = self.read(section.sh_offset, section.sh_size)?;
        if section.sh_flags & u64::from(SHF_COMPRESSED) == 0 {
            return Some(bytes);
        }
        let (header, compressed) = bytes.split_at_checked(24)?;
        header.starts_with(&ELFCOMPRESS_ZLIB.to_le_bytes()).then_some(())?;
        miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(compressed, LARGEST_TABLE as usize).ok()
    }

    pub fn build_id(&self) -> Option<Vec<u8>> {
        // It follows the note's three words and its owner, "GNU".
        Some(self.contents(self.section(".note.gnu.build-id")?)?.get(16..)?.to_vec())
    }
}

fn hash(value: impl Hash) -> u64 {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    hasher.finish()
}
