//! WTF-8: UTF-8 that may also hold the lone surrogates of ill-formed UTF-16.

use std::iter;
use std::mem::MaybeUninit;

use crate::abi::{Error, Result};
use crate::raw::alloc::try_vec;

const CONTINUATION: u8 = 0b1000_0000;
const FIRST_PAIRED_POINT: u32 = 0x1_0000;

pub fn length_of_utf16(units: &[u16]) -> usize {
    from_utf16(units).count()
}

/// The text and its terminator.
pub fn allocate_from_utf16(units: &[u16]) -> Result<Box<[u8]>> {
    let mut bytes = try_vec(length_of_utf16(units) + 1)?;
    bytes.extend(from_utf16(units).chain([0]));
    Ok(bytes.into_boxed_slice())
}

/// Fails with `ENOBUFS` if the text had to be cut short, which may be within a character.
pub fn write_from_utf16(units: &[u16], out: &mut [MaybeUninit<u8>]) -> Result<()> {
    let mut bytes = from_utf16(units);
    write_terminated(&mut bytes, out);
    bytes.next().map_or(Ok(()), |_| Err(Error::ENOBUFS))
}

/// `None` if `bytes` is malformed.
pub fn length_as_utf16(bytes: &[u8]) -> Option<usize> {
    points(bytes).map(|point| point.map(|point| units_of(point).count())).sum()
}

/// Writes what fits, up to any malformed sequence.
pub fn write_as_utf16(bytes: &[u8], out: &mut [MaybeUninit<u16>]) {
    write_terminated(to_utf16(bytes), out);
}

/// Stops at a malformed sequence.
pub fn to_utf16(bytes: &[u8]) -> impl Iterator<Item = u16> {
    points(bytes).map_while(|point| point).flat_map(units_of)
}

fn write_terminated<T: Default>(text: impl Iterator<Item = T>, out: &mut [MaybeUninit<T>]) {
    let terminated = text.take(out.len().saturating_sub(1)).chain([T::default()]);
    for (slot, item) in out.iter_mut().zip(terminated) {
        slot.write(item);
    }
}

pub fn from_utf16(units: &[u16]) -> impl Iterator<Item = u8> {
    char::decode_utf16(units.iter().copied())
        .map(|decoded| decoded.map_or_else(|lone| lone.unpaired_surrogate().into(), u32::from))
        .flat_map(bytes_of)
}

fn bytes_of(point: u32) -> impl Iterator<Item = u8> {
    let (marker, followers) = match point {
        ..0x80 => (0, 0),
        0x80..0x800 => (0b1100_0000, 1),
        0x800..FIRST_PAIRED_POINT => (0b1110_0000, 2),
        _ => (0b1111_0000, 3),
    };
    let bits = move |place: u32| (point >> (6 * place)) as u8;
    let rest = (0..followers).rev().map(move |place| CONTINUATION | bits(place) & 0x3f);
    iter::once(marker | bits(followers)).chain(rest)
}

fn units_of(point: u32) -> impl Iterator<Item = u16> {
    let (first, second) = match point.checked_sub(FIRST_PAIRED_POINT) {
        None => (point as u16, None),
        Some(bits) => (0xd800 | (bits >> 10) as u16, Some(0xdc00 | (bits & 0x3ff) as u16)),
    };
    iter::once(first).chain(second)
}

/// Yields `None` for a malformed sequence.
fn points(mut bytes: &[u8]) -> impl Iterator<Item = Option<u32>> {
    iter::from_fn(move || (!bytes.is_empty()).then(|| take_point(&mut bytes)))
}

/// Like libuv, accepts overlong sequences of three and four bytes.
fn take_point(bytes: &mut &[u8]) -> Option<u32> {
    let (bits, followers) = match *bytes.split_off_first()? {
        first @ ..0x80 => (first, 0),
        first @ 0xc2..0xe0 => (first & 0x1f, 1),
        first @ 0xe0..0xf0 => (first & 0x0f, 2),
        first @ 0xf0..0xf5 => (first & 0x07, 3),
        _ => return None,
    };
    let point = bytes.split_off(..followers)?.iter().try_fold(u32::from(bits), |point, &byte| {
        (byte & 0xc0 == CONTINUATION).then_some(point << 6 | u32::from(byte & 0x3f))
    })?;
    (point <= char::MAX.into()).then_some(point)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Random, rounds};

    fn to_utf16(bytes: &[u8]) -> Option<Vec<u16>> {
        let length = length_as_utf16(bytes)?;
        let units: Vec<u16> = points(bytes).flatten().flat_map(units_of).collect();
        assert_eq!(units.len(), length);
        Some(units)
    }

    #[test]
    fn any_utf16_survives_the_round_trip() {
        let mut random = Random::new(1);
        for _ in 0..rounds(20_000) {
            let units: Vec<u16> = (0..random.below(8))
                .map(|_| match random.below(3) {
                    0 => 0xd800 + random.below(0x800),
                    _ => random.below(1 << 16) >> random.below(12),
                } as u16)
                .collect();
            let bytes: Vec<u8> = from_utf16(&units).collect();
            assert_eq!(String::from_utf16(&units).ok().as_deref(), str::from_utf8(&bytes).ok());
            assert_eq!(to_utf16(&bytes), Some(units));
        }
    }

    #[test]
    fn any_bytes_decode_as_utf8_does_but_for_surrogates_and_overlong_forms() {
        const EDGES: &[u8] = b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xdf\xe0\xed\xef\xf0\xf4\xf5\xff";
        let mut random = Random::new(2);
        for _ in 0..rounds(50_000) {
            let bytes: Vec<u8> =
                (0..random.below(6)).map(|_| EDGES[random.below(EDGES.len() as u64) as usize]).collect();
            let lenient =
                |pair: &[u8]| matches!(pair, [0xe0, 0x80..0xa0] | [0xed, 0xa0..0xc0] | [0xf0, 0x80..0x90]);
            let units = to_utf16(&bytes);
            if !bytes.windows(2).any(lenient) {
                assert_eq!(units, str::from_utf8(&bytes).ok().map(|text| text.encode_utf16().collect()));
            }
        }
    }
}
