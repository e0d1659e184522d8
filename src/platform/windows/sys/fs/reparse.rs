//! The data of the reparse points that are links, as [MS-FSCC] 2.1.2 lays it out.
//!
//! It starts with a tag of 32 bits, then the length of the rest and a reserved field, of 16 bits each.

use windows_sys::Win32::Storage::FileSystem::MAXIMUM_REPARSE_DATA_BUFFER_SIZE;

use super::path::{after, prefixed, starts_with_drive, usual_form};
use crate::sys::wide;

const HEADER_SIZE: usize = 8;

const JUNCTION: u32 = 0xA000_0003;
const SYMBOLIC_LINK: u32 = 0xA000_000C;
/// Made by the Windows Subsystem for Linux.
const LINUX_LINK: u32 = 0xA000_001D;
/// Stands for a program from the Microsoft Store.
const APP_ALIAS: u32 = 0x8000_001B;

/// The kernel's spelling of `\\?\`.
const KERNEL_PREFIX: &str = r"\??\";

/// In WTF-8. `None` if the data is malformed, or is not a link's.
pub fn link_target(data: &[u8]) -> Option<Vec<u8>> {
    let (tag, body) = (u32::from_le_bytes(*data.first_chunk()?), data.get(HEADER_SIZE..)?);
    let target = match tag {
        SYMBOLIC_LINK => {
            // Flags of 32 bits come before the names.
            let name = substitute_name(body, 12)?;
            after(&name, KERNEL_PREFIX).map(usual_form).unwrap_or(name)
        }
        // One that leads to a volume's GUID is where that volume is mounted, and counts as a directory.
        JUNCTION => {
            after(&substitute_name(body, 8)?, KERNEL_PREFIX).filter(|it| starts_with_drive(it))?.to_vec()
        }
        // A version comes first in both of these. An alias then names its package, its app and its program.
        LINUX_LINK => return body.get(4..).map(<[u8]>::to_vec),
        APP_ALIAS => {
            units(body.get(4..)?).split(|&unit| unit == 0).nth(2).filter(|it| starts_with_drive(it))?.to_vec()
        }
        _ => return None,
    };
    Some(wide::decode(&target))
}

/// The body starts with the offset and length of this name, which the kernel follows, and then of one for display.
fn substitute_name(body: &[u8], names_start: usize) -> Option<Vec<u16>> {
    let [offset, len] = *units(body.get(..4)?).first_chunk()?;
    body.get(names_start + usize::from(offset)..)?.get(..len.into()).map(units)
}

fn units(bytes: &[u8]) -> Vec<u16> {
    bytes.as_chunks().0.iter().copied().map(u16::from_le_bytes).collect()
}

/// `target` starts with a drive. `None` if it is too long.
pub fn junction_to(target: &[u16]) -> Option<Vec<u8>> {
    let substitute = prefixed(KERNEL_PREFIX, target);
    let size = |units: &[u16]| u16::try_from(size_of_val(units)).ok();
    // Each name is followed by a NUL, which its length leaves out.
    let places = [0, size(&substitute)?, size(&substitute)?.checked_add(2)?, size(target)?];
    let body = [&places, &substitute[..], &[0], target, &[0]].concat();
    let rest = [size(&body)?, 0].into_iter().chain(body).flat_map(u16::to_le_bytes);
    let data: Vec<u8> = JUNCTION.to_le_bytes().into_iter().chain(rest).collect();
    (data.len() <= MAXIMUM_REPARSE_DATA_BUFFER_SIZE as usize).then_some(data)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(text: &str) -> Vec<u8> {
        text.encode_utf16().flat_map(u16::to_le_bytes).collect()
    }

    fn data(tag: u32, body: &[u8]) -> Vec<u8> {
        [&tag.to_le_bytes()[..], &(body.len() as u32).to_le_bytes(), body].concat()
    }

    /// The name for display comes first, as Windows has it in symbolic links.
    fn link(tag: u32, name: &str) -> Vec<u8> {
        let places = [2, text(name).len() as u16, 0, 2].map(u16::to_le_bytes);
        let flags: &[u8] = if tag == SYMBOLIC_LINK { &[0; 4] } else { &[] };
        data(tag, &[places.as_flattened(), flags, &text("x"), &text(name)].concat())
    }

    fn target(data: &[u8]) -> Option<String> {
        link_target(data).map(|bytes| String::from_utf8(bytes).unwrap())
    }

    #[test]
    fn targets_come_in_their_usual_spelling() {
        for (data, expected) in [
            (link(SYMBOLIC_LINK, r"..\é"), Some(r"..\é")),
            (link(SYMBOLIC_LINK, r"\??\C:\a"), Some(r"C:\a")),
            (link(SYMBOLIC_LINK, r"\??\UNC\server\share"), Some(r"\\server\share")),
            (link(SYMBOLIC_LINK, r"\??\Volume{1}\a"), Some(r"\\?\Volume{1}\a")),
            (link(JUNCTION, r"\??\C:\a\"), Some(r"C:\a\")),
            (link(JUNCTION, r"\??\Volume{1}\"), None),
            (data(LINUX_LINK, b"\x02\0\0\0/a/b"), Some("/a/b")),
            (data(APP_ALIAS, &text("\x03\0package\0app\0C:\\a.exe\0")), Some(r"C:\a.exe")),
            (data(0x9000_001A, &[0; 16]), None),
        ] {
            assert_eq!(target(&data).as_deref(), expected);
        }
    }

    #[test]
    fn data_that_is_cut_short_is_no_link() {
        let whole = link(SYMBOLIC_LINK, r"\??\C:\a");
        assert!((0..whole.len()).all(|len| link_target(&whole[..len]).is_none()));
    }

    #[test]
    fn a_junction_holds_both_names() {
        let body = [&[0, 0, 16, 0, 18, 0, 8, 0][..], &text("\\??\\C:\\a\0C:\\a\0")].concat();
        assert_eq!(junction_to(&prefixed(r"C:\a", &[])), Some(data(JUNCTION, &body)));
        assert_eq!(junction_to(&prefixed(r"C:\", &[b'a'.into(); 5000])), None);
    }
}
