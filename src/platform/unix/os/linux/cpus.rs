//! The online CPUs: their models, speeds and times.

use std::ffi::{CStr, c_int};
use std::io::Write;

use super::kernel_text::{fields, lines, parse, parse_leading, read_all, read_start, split_once};
use crate::abi::{Error, Result, uv_cpu_times_s};
use crate::raw::alloc::try_push;
use crate::raw::{CArray, CText};
use crate::sys::resources::{Cpu, ticks_per_second};

pub fn cpus() -> Result<CArray<Cpu>> {
    let statistics = read_all(c"/proc/stat")?;
    let descriptions = match read_all(c"/proc/cpuinfo") {
        Err(Error::ENOENT | Error::EACCES | Error::EPERM) => Vec::new(),
        text => text?,
    };
    let mut models = Vec::new();
    parse_models(&descriptions).try_for_each(|model| try_push(&mut models, model))?;

    CArray::collect(parse_times(&statistics, ticks_per_second()).map(|(number, times)| {
        let model =
            models.iter().find(|&&(owner, _)| owner == number).map_or(&b"unknown"[..], |&(_, model)| model);
        Ok(Cpu { model: CText::new(model)?, megahertz: megahertz(number).unwrap_or(0), times })
    }))
}

fn megahertz(cpu: u32) -> Option<c_int> {
    let mut path = [0; 80];
    write!(&mut path[..], "/sys/devices/system/cpu/cpu{cpu}/cpufreq/scaling_max_freq").ok()?;
    let kilohertz: c_int = parse(read_start(CStr::from_bytes_until_nul(&path).ok()?, &mut [0; 32]).ok()?)?;
    Some(kilohertz / 1000)
}

/// The numbered `cpu` lines of /proc/stat. Offline CPUs have none.
fn parse_times(text: &[u8], ticks_per_second: u64) -> impl Iterator<Item = (u32, uv_cpu_times_s)> {
    lines(text).filter_map(move |line| {
        let (number, ticks) = split_once(line.strip_prefix(b"cpu")?, b' ')?;
        let millis = parse_leading(ticks)?.map(|ticks: u64| ticks.saturating_mul(1000) / ticks_per_second);
        let [user, nice, sys, idle, _waiting_for_io, irq] = millis;
        Some((parse(number)?, uv_cpu_times_s { user, nice, sys, idle, irq }))
    })
}

/// The models in /proc/cpuinfo, each with its CPU's number.
fn parse_models(text: &[u8]) -> impl Iterator<Item = (u32, &[u8])> {
    let (mut number, mut is_by_arm) = (None, false);
    fields(text).filter_map(move |(name, value)| {
        match name {
            b"processor" => number = parse(value),
            b"CPU implementer" => is_by_arm = value == b"0x41",
            b"model name" => return number.zip(Some(value)),
            b"CPU part" if is_by_arm => return number.zip(arm_core(value).map(str::as_bytes)),
            _ => {}
        }
        None
    })
}

/// On aarch64 the kernel gives only the part number from the core's MIDR register.
fn arm_core(part: &[u8]) -> Option<&'static str> {
    Some(match u16::from_str_radix(str::from_utf8(part.strip_prefix(b"0x")?).ok()?, 16).ok()? {
        0xd02 => "Cortex-A34",
        0xd03 => "Cortex-A53",
        0xd04 => "Cortex-A35",
        0xd05 => "Cortex-A55",
        0xd06 => "Cortex-A65",
        0xd07 => "Cortex-A57",
        0xd08 => "Cortex-A72",
        0xd09 => "Cortex-A73",
        0xd0a => "Cortex-A75",
        0xd0b => "Cortex-A76",
        0xd0c => "Neoverse-N1",
        0xd0d => "Cortex-A77",
        0xd0e => "Cortex-A76AE",
        0xd40 => "Neoverse-V1",
        0xd41 => "Cortex-A78",
        0xd42 => "Cortex-A78AE",
        0xd44 => "Cortex-X1",
        0xd46 => "Cortex-A510",
        0xd47 => "Cortex-A710",
        0xd48 => "Cortex-X2",
        0xd49 => "Neoverse-N2",
        0xd4a => "Neoverse-E1",
        0xd4b => "Cortex-A78C",
        0xd4d => "Cortex-A715",
        0xd4e => "Cortex-X3",
        0xd4f => "Neoverse-V2",
        0xd80 => "Cortex-A520",
        0xd81 => "Cortex-A720",
        0xd82 => "Cortex-X4",
        0xd84 => "Neoverse-V3",
        0xd8e => "Neoverse-N3",
        _ => return None,
    })
}

#[cfg(test)]
mod tests {
    use super::super::kernel_text::fuzz;
    use super::*;

    const STAT: &[u8] =
        b"cpu  9 9 9 9 9 9 9\ncpu0 1 2 3 4 5 6 7\ncpu12 8 0 0 0 0 0 0 0 0 0\nintr 1 2 3 4 5 6 7\n";
    const X86: &[u8] =
        b"processor\t: 0\nmodel\t\t: 85\nmodel name\t: Xeon: 2GHz\n\nprocessor\t: 2\nmodel name\t: \xff\n";
    const ARM: &[u8] = b"processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd0c\n\n\
                         processor\t: 1\nCPU implementer\t: 0x48\nCPU part\t: 0xd02\n";

    #[test]
    fn times_are_in_milliseconds_and_skip_the_total() {
        let times = parse_times(STAT, 100).map(|(cpu, t)| (cpu, [t.user, t.nice, t.sys, t.idle, t.irq]));
        assert_eq!(times.collect::<Vec<_>>(), [(0, [10, 20, 30, 40, 60]), (12, [80, 0, 0, 0, 0])]);
    }

    #[test]
    fn models_keep_their_numbers_and_bytes() {
        assert_eq!(parse_models(X86).collect::<Vec<_>>(), [(0, &b"Xeon: 2GHz"[..]), (2, b"\xff")]);
    }

    #[test]
    fn only_arms_own_part_numbers_are_named() {
        assert_eq!(parse_models(ARM).collect::<Vec<_>>(), [(0, &b"Neoverse-N1"[..])]);
    }

    #[test]
    fn fuzzed_text_invents_no_cpus() {
        fuzz(&[STAT], |text| assert!(parse_times(text, 100).count() <= 3));
        fuzz(&[X86, ARM], |text| {
            assert!(parse_models(text).count() <= 2);
            assert!(parse_models(text).all(|(_, model)| !model.contains(&b'\n')));
        });
    }
}
