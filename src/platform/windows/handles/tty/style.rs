//! The arguments of `CSI m` as the console's attributes: sixteen colours each for the text and its background.

use windows_sys::Win32::System::Console::*;

const FOREGROUND: u16 = FOREGROUND_RED | FOREGROUND_GREEN | FOREGROUND_BLUE;
const BACKGROUND: u16 = BACKGROUND_RED | BACKGROUND_GREEN | BACKGROUND_BLUE;
const BRIGHT_FOREGROUND: u16 = FOREGROUND | FOREGROUND_INTENSITY;
const BRIGHT_BACKGROUND: u16 = BACKGROUND | BACKGROUND_INTENSITY;

pub fn apply(mut arguments: impl Iterator<Item = u16>, current: u16, default: u16) -> u16 {
    let mut attributes = swap_if_reversed(current);
    let default = swap_if_reversed(default);
    while let Some(argument) = arguments.next() {
        let (mask, bits) = match argument {
            0 => (!0, default),
            // Bold and blinking show as bright.
            1 => (FOREGROUND_INTENSITY, !0),
            2 | 21 | 22 => (FOREGROUND_INTENSITY, 0),
            5 => (BACKGROUND_INTENSITY, !0),
            25 => (BACKGROUND_INTENSITY, 0),
            7 => (COMMON_LVB_REVERSE_VIDEO, !0),
            27 => (COMMON_LVB_REVERSE_VIDEO, 0),
            30..=37 => (FOREGROUND, colour(argument - 30)),
            39 => (BRIGHT_FOREGROUND, default),
            40..=47 => (BACKGROUND, colour(argument - 40) << 4),
            49 => (BRIGHT_BACKGROUND, default),
            90..=97 => (BRIGHT_FOREGROUND, colour(argument - 90) | FOREGROUND_INTENSITY),
            100..=107 => (BRIGHT_BACKGROUND, colour(argument - 100) << 4 | BACKGROUND_INTENSITY),
            // The next arguments name a colour that the console does not have.
            38 | 48 => {
                let components = if arguments.next() == Some(2) { 3 } else { 1 };
                arguments.nth(components - 1);
                continue;
            }
            _ => continue,
        };
        attributes = attributes & !mask | bits & mask;
    }
    swap_if_reversed(attributes)
}

/// ANSI numbers its colours with red in the lowest bit, and the console with blue.
fn colour(index: u16) -> u16 {
    (index & 1) << 2 | index & 2 | index >> 2
}

/// The legacy console keeps the flag for reverse video but does not act on it.
fn swap_if_reversed(attributes: u16) -> u16 {
    let [colours, flags] = attributes.to_le_bytes();
    let is_reversed = attributes & COMMON_LVB_REVERSE_VIDEO != 0;
    u16::from_le_bytes([if is_reversed { colours.rotate_left(4) } else { colours }, flags])
}
