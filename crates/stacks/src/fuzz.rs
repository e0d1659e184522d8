//! What the fuzz tests share. Each decoder gets a sound input, which it must read correctly, and then seeded
//! corruptions of it, on which it must neither panic nor hang.

use fastrand::Rng;

use crate::maps::Maps;
use crate::memory::Region;
use crate::status::Resting;

/// `usual`, times `FUZZ_ROUNDS` if that is set.
pub fn rounds(usual: u64) -> impl Iterator<Item = Rng> {
    let factor =
        std::env::var("FUZZ_ROUNDS").map_or(1, |it| it.trim().parse().expect("FUZZ_ROUNDS is a number"));
    (0..usual * factor).map(Rng::with_seed)
}

/// Changes a few bytes or words. Copying one word over another makes cycles and mixes up types.
pub fn corrupt(sound: &[u8], rng: &mut Rng) -> Vec<u8> {
    let mut bytes = sound.to_vec();
    for _ in 0..rng.usize(1..8) {
        let (to, from) = (rng.usize(..bytes.len() / 8) * 8, rng.usize(..bytes.len() / 8) * 8);
        let extreme = [0, 1, u64::MAX, u64::MAX - 6, 1 << 63, 0x7fff_ffff << 32, 0xffff_ffff][rng.usize(..7)];
        match rng.u8(..4) {
            0 => bytes[to..to + 8].copy_from_slice(&extreme.to_le_bytes()),
            1 => bytes[to + rng.usize(..8)] = rng.u8(..),
            2 => bytes[to + rng.usize(..8)] ^= 1 << rng.u8(..8),
            _ => bytes.copy_within(from..from + 8, to),
        }
    }
    bytes
}

impl Region {
    pub fn empty_heap() -> Self {
        Self { start: 0x10_0000, bytes: Vec::new() }
    }

    /// Appends an object, and returns its address.
    pub fn add(&mut self, words: &[u64], tail: &[u8]) -> u64 {
        let address = self.start + self.bytes.len() as u64;
        self.bytes.extend(words.iter().flat_map(|it| it.to_le_bytes()).chain(tail.iter().copied()));
        self.bytes.resize(self.bytes.len().next_multiple_of(8), 0);
        address
    }

    /// Appends an object that is zero except for the words at these offsets.
    pub fn add_fields(&mut self, fields: &[(u64, u64)]) -> u64 {
        let mut words = vec![0; fields.iter().map(|it| it.0 as usize / 8 + 1).max().unwrap_or(0)];
        for &(offset, value) in fields {
            words[offset as usize / 8] |= value << (offset % 8 * 8);
        }
        self.add(&words, &[])
    }

    pub fn corrupted(&self, rng: &mut Rng) -> Self {
        Self { start: self.start, bytes: corrupt(&self.bytes, rng) }
    }
}

#[test]
fn corrupt_text_from_proc_is_survived() {
    let maps = b"1000-3000 r-xp 00002000 fe:01 77     /opt/my app/lib.so (deleted)\n5000-6000 rw-p 00000000 00:00 0 \n";
    let call = "1 0x1 0x7ffc0000 0x100000 0x0 0x0 0x0 0x7ffc1000 0x401000\n";
    assert_eq!(Maps::parse(maps).at(0x2fff).unwrap().path.to_str(), Some("/opt/my app/lib.so"));
    assert!(Resting::parse(call, "State:\tS (sleeping)").unwrap().is_in_long_transfer);
    for mut rng in rounds(2000) {
        let address = rng.u64(..0x7000);
        assert!(Maps::parse(&corrupt(maps, &mut rng)).at(address).is_none_or(|it| it.range.start <= address));
        Resting::parse(&String::from_utf8_lossy(&corrupt(call.as_bytes(), &mut rng)), "State:\tS");
    }
}
