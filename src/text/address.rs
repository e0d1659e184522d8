//! IP addresses as text.

use std::ffi::CStr;
use std::io::Write;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use crate::abi::{Error, Result};
use crate::sys::interface;

/// Four decimal numbers, without leading zeros.
pub fn parse_v4(text: &CStr) -> Result<Ipv4Addr> {
    parse(text.to_bytes())
}

/// Ignores the zone, which is the `%eth0` of `fe80::1%eth0`.
pub fn parse_v6(text: &CStr) -> Result<Ipv6Addr> {
    parse(&text.to_bytes()[..zone_mark(text).unwrap_or(text.count_bytes())])
}

/// The index of the interface that the zone names, or zero.
pub fn scope(text: &CStr) -> u32 {
    zone_mark(text).map_or(0, |mark| interface::index(&text[mark + 1..]))
}

fn zone_mark(text: &CStr) -> Option<usize> {
    text.to_bytes().iter().position(|&byte| byte == b'%')
}

fn parse<Address: FromStr>(text: &[u8]) -> Result<Address> {
    str::from_utf8(text).ok().and_then(|text| text.parse().ok()).ok_or(Error::EINVAL)
}

/// Room for any address.
pub type Space = [u8; 45];

/// The shortest form of `address`.
pub fn format(address: IpAddr, space: &mut Space) -> Result<&[u8]> {
    let mut rest = &mut space[..];
    match address {
        // libuv, like inet_ntop(3), still knows the IPv4-compatible addresses of RFC 2373.
        IpAddr::V6(address) if (1 << 16..1 << 32).contains(&address.to_bits()) => {
            write!(rest, "::{}", Ipv4Addr::from_bits(address.to_bits() as u32))
        }
        _ => write!(rest, "{address}"),
    }?;
    let unused = rest.len();
    Ok(&space[..space.len() - unused])
}

#[cfg(test)]
mod tests {
    use std::ffi::CString;

    use super::*;
    use crate::testing::{Random, rounds};

    fn text_of(address: IpAddr) -> Vec<u8> {
        format(address, &mut [0xff; 45]).unwrap().to_vec()
    }

    fn c(text: Vec<u8>) -> CString {
        CString::new(text).unwrap()
    }

    /// Rich in the runs of zeros and the prefixes that get a form of their own.
    fn any_v6(random: &mut Random) -> Ipv6Addr {
        let zeros = random.below(10);
        Ipv6Addr::from(std::array::from_fn::<u16, 8, _>(|_| match random.below(10) {
            draw if draw <= zeros => 0,
            9 => 0xffff,
            _ => (random.below(1 << 16) >> random.below(16)) as u16,
        }))
    }

    #[test]
    fn what_is_formatted_parses_back() {
        let mut random = Random::new(1);
        for _ in 0..rounds(20_000) {
            let v4 = Ipv4Addr::from_bits(random.below(1 << 32) as u32);
            assert_eq!(parse_v4(&c(text_of(v4.into()))), Ok(v4));
            let v6 = any_v6(&mut random);
            assert_eq!(parse_v6(&c(text_of(v6.into()))), Ok(v6));
        }
    }

    #[test]
    fn a_zone_never_changes_the_address() {
        let mut random = Random::new(2);
        for _ in 0..rounds(5_000) {
            let address = any_v6(&mut random);
            let name: Vec<u8> = (0..random.below(60)).map(|_| 1 + random.below(255) as u8).collect();
            let text = [&text_of(address.into())[..], b"%", &name].concat();
            assert_eq!(parse_v6(&c(text)), Ok(address));
        }
    }

    #[test]
    fn a_foreign_byte_anywhere_is_refused() {
        let mut random = Random::new(3);
        for _ in 0..rounds(20_000) {
            let byte = 1 + random.below(255) as u8;
            if byte.is_ascii_hexdigit() || b":.%".contains(&byte) {
                continue;
            }
            let v4 = Ipv4Addr::from_bits(random.below(1 << 32) as u32);
            for mut text in [text_of(v4.into()), text_of(any_v6(&mut random).into())] {
                text.insert(random.below(text.len() as u64 + 1) as usize, byte);
                let text = c(text);
                assert_eq!((parse_v4(&text), parse_v6(&text)), (Err(Error::EINVAL), Err(Error::EINVAL)));
            }
        }
    }
}
