//! Turns key events into the bytes that a Unix terminal would send.
//!
//! The sequences are libuv's: the Linux console's for a key alone, and with Shift or Ctrl xterm's for cursor keys
//! and rxvt's for function keys. Alt puts ESC first.

use windows_sys::Win32::System::Console::*;
use windows_sys::Win32::UI::Input::KeyboardAndMouse::*;

use crate::sys::console::Key;
use crate::text::wtf8;

const ESC: u8 = 0x1b;
const ALT: u32 = LEFT_ALT_PRESSED | RIGHT_ALT_PRESSED;
const CTRL: u32 = LEFT_CTRL_PRESSED | RIGHT_CTRL_PRESSED;

impl Key {
    /// Whether Alt is coming up with the character whose number was typed on the keypad.
    pub(super) fn ends_composition(self) -> bool {
        !self.is_down && self.code == VK_MENU && self.unit != 0
    }

    /// Whether it is one of that number's digits. Only the separate cursor keys are "enhanced".
    fn is_part_of_composition(self) -> bool {
        let is_digit =
            matches!(self.code, VK_NUMPAD0..=VK_NUMPAD9 | VK_PRIOR..=VK_DOWN | VK_INSERT | VK_CLEAR);
        is_digit && self.has(LEFT_ALT_PRESSED) && !self.has(ENHANCED_KEY)
    }

    fn has(self, modifiers: u32) -> bool {
        self.modifiers & modifiers != 0
    }

    /// What follows `ESC [` for a key that types no character.
    fn sequence(self) -> Option<String> {
        let (number, last) = match self.code {
            VK_UP | VK_NUMPAD8 => (1, 'A'),
            VK_DOWN | VK_NUMPAD2 => (1, 'B'),
            VK_RIGHT | VK_NUMPAD6 => (1, 'C'),
            VK_LEFT | VK_NUMPAD4 => (1, 'D'),
            VK_CLEAR | VK_NUMPAD5 => (1, 'G'),
            VK_HOME | VK_NUMPAD7 => (1, '~'),
            VK_INSERT | VK_NUMPAD0 => (2, '~'),
            VK_DELETE | VK_DECIMAL => (3, '~'),
            VK_END | VK_NUMPAD1 => (4, '~'),
            VK_PRIOR | VK_NUMPAD9 => (5, '~'),
            VK_NEXT | VK_NUMPAD3 => (6, '~'),
            VK_F1..=VK_F12 => return Some(self.function_key_sequence()),
            _ => return None,
        };
        let modifier = 1 + u8::from(self.has(SHIFT_PRESSED)) + 4 * u8::from(self.has(CTRL));
        Some(match (modifier, last) {
            (1, '~') => format!("{number}~"),
            (1, _) => last.into(),
            _ => format!("{number};{modifier}{last}"),
        })
    }

    fn function_key_sequence(self) -> String {
        /// For F1 to F20. Shift turns the first ten into the second ten.
        const NUMBERS: [u8; 20] =
            [11, 12, 13, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26, 28, 29, 31, 32, 33, 34];

        let index = usize::from(self.code - VK_F1);
        let (index, last) = match (self.has(SHIFT_PRESSED), self.has(CTRL)) {
            (false, false) if index < 5 => return format!("[{}", char::from(b'A' + index as u8)),
            (false, false) => (index, '~'),
            (false, true) => (index, '^'),
            (true, false) if index < 10 => (index + 10, '~'),
            (true, true) if index < 10 => (index + 10, '^'),
            (true, false) => (index, '$'),
            (true, true) => (index, '@'),
        };
        format!("{}{last}", NUMBERS[index])
    }
}

#[derive(Default)]
pub struct Translator {
    /// The first half of a surrogate pair, which comes as a key of its own.
    high_surrogate: Option<u16>,
}

impl Translator {
    pub fn add_key(&mut self, key: Key, out: &mut Vec<u8>) {
        if !(key.is_down || key.ends_composition()) || key.is_part_of_composition() {
            return;
        }
        let mut bytes = Vec::new();
        let has_alt = if key.unit != 0 {
            self.add_text(&[key.unit], &mut bytes);
            // AltGr shows as Ctrl and Alt together, and has already chosen the character.
            key.is_down && key.has(ALT) && !key.has(CTRL)
        } else {
            let Some(sequence) = key.sequence() else { return };
            bytes = [&[ESC, b'['], sequence.as_bytes()].concat();
            key.has(ALT)
        };
        if has_alt && !bytes.is_empty() {
            bytes.insert(0, ESC);
        }
        out.extend(bytes.repeat(key.repeats.max(1).into()));
    }

    /// A surrogate without its partner comes out as WTF-8.
    pub fn add_text(&mut self, text: &[u16], out: &mut Vec<u8>) {
        let mut units: Vec<u16> = self.high_surrogate.into_iter().chain(text.iter().copied()).collect();
        self.high_surrogate = units.pop_if(|last| (0xd800..0xdc00).contains(last));
        out.extend(wtf8::from_utf16(&units));
    }
}
