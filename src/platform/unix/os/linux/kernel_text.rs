//! Reading the text files of /proc and /sys.

use std::ffi::CStr;
use std::os::fd::{AsRawFd, OwnedFd};
use std::str::FromStr;

use crate::abi::Result;
use crate::raw::alloc::try_reserve;
use crate::sys::fs;
use crate::sys::thread::uncancellable;

/// Reads until the buffer is full or the file ends.
fn fill<'a>(file: &OwnedFd, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    let mut filled = 0;
    while filled < buffer.len() {
        match fs::read_bytes(file.as_raw_fd(), &mut buffer[filled..], None)? {
            0 => break,
            count => filled += count,
        }
    }
    Ok(&buffer[..filled])
}

/// As much of the file as fits, without allocating.
pub fn read_start<'a>(path: &CStr, buffer: &'a mut [u8]) -> Result<&'a [u8]> {
    uncancellable(|| fill(&fs::open(path, libc::O_RDONLY, 0)?, buffer))
}

pub fn read_all(path: &CStr) -> Result<Vec<u8>> {
    uncancellable(|| {
        let (file, mut text, mut buffer) = (fs::open(path, libc::O_RDONLY, 0)?, Vec::new(), [0; 4096]);
        while let piece @ [_, ..] = fill(&file, &mut buffer)? {
            try_reserve(&mut text, piece.len())?;
            text.extend_from_slice(piece);
        }
        Ok(text)
    })
}

/// The complete lines: one without its newline was cut short by [`read_start`].
pub fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n').filter_map(|line| line.strip_suffix(b"\n"))
}

pub fn words(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The `name: value` lines, without the padding around the colon.
pub fn fields(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    lines(text)
        .filter_map(|line| split_once(line, b':'))
        .map(|(name, value)| (name.trim_ascii(), value.trim_ascii_start()))
}

pub fn split_once(text: &[u8], separator: u8) -> Option<(&[u8], &[u8])> {
    let position = text.iter().position(|&byte| byte == separator)?;
    Some((&text[..position], &text[position + 1..]))
}

pub fn parse<T: FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text.trim_ascii()).ok()?.parse().ok()
}

/// The first `N` words, if all of them are numbers.
pub fn parse_leading<T: FromStr + Default + Copy, const N: usize>(text: &[u8]) -> Option<[T; N]> {
    let (mut words, mut numbers) = (words(text), [T::default(); N]);
    for number in &mut numbers {
        *number = parse(words.next()?)?;
    }
    Some(numbers)
}

/// Gives `check` seeded corruptions of the samples. `FUZZ_ROUNDS` multiplies how many.
#[cfg(test)]
pub fn fuzz(samples: &[&[u8]], check: impl Fn(&[u8])) {
    const SPLICES: [&[u8]; 10] =
        [b"", b"\n", b" ", b":", b",", b"/..", b"-", b"\0", b"\xff", b"18446744073709551615"];
    let mut random = crate::testing::Random::new(1);
    let mut below = |limit: usize| random.below(limit as u64) as usize;
    for _ in 0..crate::testing::rounds(3000) {
        let mut text = samples[below(samples.len())].to_vec();
        for _ in 0..=below(4) {
            let start = below(text.len() + 1);
            let end = text.len().min(start + below(8));
            text.splice(start..end, SPLICES[below(SPLICES.len())].iter().copied());
        }
        check(&text);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_was_cut_short_is_left_out() {
        assert_eq!(
            fields(b"a b\t: c: d\nnoise\nsize: 12").collect::<Vec<_>>(),
            [(&b"a b"[..], &b"c: d"[..])]
        );
    }

    #[test]
    fn leading_numbers_must_all_be_there() {
        assert_eq!(parse_leading(b"0.25 1.50 12.75 1/100 42\n"), Some([0.25, 1.5, 12.75]));
        assert_eq!(parse_leading::<u64, 2>(b"max 100000\n"), None);
        assert_eq!(parse_leading::<u64, 2>(b"150000\n"), None);
    }

    #[test]
    fn fuzzed_numbers_read_as_the_standard_library_reads_them() {
        fuzz(&[b"150000 100000\n", b"4 5 6"], |text| {
            let lossy = String::from_utf8_lossy(text);
            let expected: Vec<u64> =
                lossy.split_ascii_whitespace().map_while(|word| word.parse().ok()).collect();
            assert_eq!(parse_leading::<u64, 2>(text).as_ref(), expected.first_chunk());
        });
    }
}
