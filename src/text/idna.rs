//! International host names in their ASCII form, by the Punycode of RFC 3492.
//!
//! As in libuv, names are neither normalised nor folded to lower case.

use std::ffi::CStr;
use std::io::{self, Write};

use crate::abi::{Error, Result};

/// Room for the longest host name and its terminator.
pub type Space = [u8; 256];

/// The full stops that separate labels (RFC 3490, section 3.1).
const DOTS: [char; 4] = ['.', '\u{3002}', '\u{ff0e}', '\u{ff61}'];

const DIGITS: &[u8; 36] = b"abcdefghijklmnopqrstuvwxyz0123456789";
const BASE: u64 = DIGITS.len() as u64;
const MIN_THRESHOLD: u64 = 1;
const MAX_THRESHOLD: u64 = 26;
const SKEW: u64 = 38;
const FIRST_DAMPING: u64 = 700;
const FIRST_BIAS: u64 = 72;

/// Fails with `EINVAL` if `name` is empty, is not UTF-8, or comes out too long.
pub fn to_ascii<'a>(name: &CStr, space: &'a mut Space) -> Result<&'a CStr> {
    let name = name.to_str().ok().filter(|name| !name.is_empty()).ok_or(Error::EINVAL)?;
    write_name(name, &mut &mut space[..]).map_err(|_| Error::EINVAL)?;
    CStr::from_bytes_until_nul(space).map_err(|_| Error::EINVAL)
}

fn write_name(name: &str, out: &mut impl Write) -> io::Result<()> {
    for (index, label) in name.split(DOTS).enumerate() {
        if index > 0 {
            out.write_all(b".")?;
        }
        if label.is_ascii() {
            out.write_all(label.as_bytes())?;
        } else {
            out.write_all(b"xn--")?;
            write_punycode(label, out)?;
        }
    }
    out.write_all(b"\0")
}

/// Writes the ASCII characters, then for each other one, smallest first, the steps to its insertion.
///
/// Each pass over the label writes at least a byte, so the room in `out` bounds the passes.
fn write_punycode(label: &str, out: &mut impl Write) -> io::Result<()> {
    let mut placed = 0;
    for byte in label.bytes().filter(u8::is_ascii) {
        out.write_all(&[byte])?;
        placed += 1;
    }
    if placed > 0 {
        out.write_all(b"-")?;
    }

    let points = || label.chars().map(u64::from);
    let (mut floor, mut steps, mut bias, mut damping) = (0x80, 0, FIRST_BIAS, FIRST_DAMPING);
    while let Some(smallest) = points().filter(|&point| point >= floor).min() {
        steps += (smallest - floor) * (placed + 1);
        for point in points() {
            if point < smallest {
                steps += 1;
            } else if point == smallest {
                write_number(steps, bias, out)?;
                placed += 1;
                bias = next_bias(steps / damping, placed);
                (steps, damping) = (0, 2);
            }
        }
        steps += 1;
        floor = smallest + 1;
    }
    Ok(())
}

/// A digit below the threshold of its place is the last of its number.
fn threshold(place: u64, bias: u64) -> u64 {
    (place * BASE).saturating_sub(bias).clamp(MIN_THRESHOLD, MAX_THRESHOLD)
}

fn write_number(mut number: u64, bias: u64, out: &mut impl Write) -> io::Result<()> {
    for threshold in (1..).map(|place| threshold(place, bias)) {
        let Some(excess) = number.checked_sub(threshold) else { break };
        out.write_all(&[DIGITS[(threshold + excess % (BASE - threshold)) as usize]])?;
        number = excess / (BASE - threshold);
    }
    out.write_all(&[DIGITS[number as usize]])
}

fn next_bias(damped_steps: u64, placed: u64) -> u64 {
    let mut expected = damped_steps + damped_steps / placed;
    let mut bias = 0;
    while expected > (BASE - MIN_THRESHOLD) * MAX_THRESHOLD / 2 {
        expected /= BASE - MIN_THRESHOLD;
        bias += BASE;
    }
    bias + (BASE - MIN_THRESHOLD + 1) * expected / (expected + SKEW)
}

#[cfg(test)]
mod tests {
    use std::ffi::CString;

    use super::*;
    use crate::testing::{Random, rounds};

    fn ascii(name: impl Into<Vec<u8>>) -> Result<String> {
        to_ascii(&CString::new(name).unwrap(), &mut [0xff; 256]).map(|name| name.to_str().unwrap().to_owned())
    }

    fn decode(punycode: &str) -> String {
        let (plain, numbers) = punycode.rsplit_once('-').unwrap_or(("", punycode));
        let mut label: Vec<char> = plain.chars().collect();
        let mut digits = numbers.bytes().map(|byte| DIGITS.iter().position(|&d| d == byte).unwrap() as u64);
        let (mut point, mut position, mut bias, mut damping) = (0x80, 0, FIRST_BIAS, FIRST_DAMPING);
        while digits.len() > 0 {
            let (mut steps, mut weight) = (0, 1);
            for (place, digit) in (1..).zip(&mut digits) {
                steps += digit * weight;
                if digit < threshold(place, bias) {
                    break;
                }
                weight *= BASE - threshold(place, bias);
            }
            let gaps = label.len() as u64 + 1;
            (bias, damping) = (next_bias(steps / damping, gaps), 2);
            point += (position + steps) / gaps;
            position = (position + steps) % gaps;
            label.insert(position as usize, char::from_u32(point as u32).unwrap());
            position += 1;
        }
        label.into_iter().collect()
    }

    /// The right-hand sides are from Python's `punycode` codec.
    #[test]
    fn known_names() {
        for (name, expected) in [
            ("Plain..example.", "Plain..example."),
            ("smörgåsbord.example", "xn--smrgsbord-82a8p.example"),
            ("Łódź-Kaliska．example", "xn--d-Kaliska-46a17fvt.example"),
            ("渦巻き。ωκεανός｡x", "xn--w8j388k0ek.xn--mxahooz1bza.x"),
            ("🌀", "xn--gg8h"),
        ] {
            assert_eq!(ascii(name).unwrap(), expected);
        }
    }

    #[test]
    fn labels_decode_back() {
        let mut random = Random::new(1);
        for _ in 0..rounds(5_000) {
            let label: String = (0..random.below(30))
                .filter_map(|_| char::from_u32(1 + (random.below(0x10_ffff) >> random.below(16)) as u32))
                .filter(|point| !DOTS.contains(point))
                .chain(['é'])
                .collect();
            assert_eq!(decode(ascii(&*label).unwrap().strip_prefix("xn--").unwrap()), label);
        }
    }

    #[test]
    fn any_bytes_are_refused_or_become_stable_ascii() {
        let mut random = Random::new(2);
        for _ in 0..rounds(20_000) {
            let name: Vec<u8> = (0..random.below(6)).map(|_| 1 + random.below(255) as u8).collect();
            let result = ascii(&*name);
            assert_eq!(result.is_ok(), !name.is_empty() && str::from_utf8(&name).is_ok());
            if let Ok(name) = result {
                assert!(name.is_ascii());
                assert_eq!(ascii(&*name).unwrap(), name);
            }
        }
    }

    #[test]
    fn names_fit_up_to_255_bytes() {
        for (ending, written) in [("", ""), ("。", "."), (".é", ".xn--9ca")] {
            for length in 240..270 {
                let start = "a".repeat(length - written.len());
                let expected = if length <= 255 { Ok(start.clone() + written) } else { Err(Error::EINVAL) };
                assert_eq!(ascii(start + ending), expected);
            }
        }
    }
}
