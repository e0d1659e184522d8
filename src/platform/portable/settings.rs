//! Settings from the environment, and warnings on stderr.

use std::ffi::CStr;
use std::fmt::Arguments;
use std::sync::atomic::{AtomicU8, Ordering};

use crate::sys::environment::with_variable;
use crate::sys::write_to_stderr;

/// The variable's value without the white space around it. A blank one counts as unset.
pub fn text(name: &CStr) -> Option<String> {
    // Unlike `std::env`, this takes no lock that a fork could leave held.
    with_variable(name, |value| Some(String::from_utf8_lossy(value?).trim().to_owned()))
        .filter(|value| !value.is_empty())
}

/// `GYRE_PLAIN=1` turns off every shortcut. It is read once.
#[inline]
pub fn is_plain() -> bool {
    const UNREAD: u8 = 2;
    static IS_PLAIN: AtomicU8 = AtomicU8::new(UNREAD);
    if IS_PLAIN.load(Ordering::Relaxed) == UNREAD {
        IS_PLAIN.store(switch(c"GYRE_PLAIN").unwrap_or(false).into(), Ordering::Relaxed);
    }
    IS_PLAIN.load(Ordering::Relaxed) != 0
}

/// A whole number. One too large to represent reads as the largest.
///
/// libuv reads `8.0` or `8 threads` as 8, and a program may need that many, so those count, with a warning.
pub fn whole_number(name: &CStr, default: usize) -> usize {
    let Some(value) = text(name) else { return default };
    let unsigned = value.strip_prefix('+').unwrap_or(&value);
    let digits = unsigned.split(|character: char| !character.is_ascii_digit()).next().unwrap_or_default();
    let number = if digits.is_empty() { default } else { digits.parse().unwrap_or(usize::MAX) };
    if digits.is_empty() || digits != unsigned {
        warn(format_args!("{}={value:?} is not a whole number; using {number}", name.to_string_lossy()));
    }
    number
}

/// One of `choices`, in any letter case. Anything else gets a warning and counts as unset.
pub fn choice<T: Copy>(name: &CStr, choices: &[(&str, T)]) -> Option<T> {
    let value = text(name)?;
    let chosen = choices.iter().find(|(word, _)| value.eq_ignore_ascii_case(word));
    if chosen.is_none() {
        let words = choices.iter().map(|&(word, _)| word).collect::<Vec<_>>().join(", ");
        warn(format_args!("{}={value:?} is not one of {words}; ignoring it", name.to_string_lossy()));
    }
    chosen.map(|&(_, meaning)| meaning)
}

pub fn switch(name: &CStr) -> Option<bool> {
    const WORDS: [(&str, bool); 8] = [
        ("1", true),
        ("0", false),
        ("on", true),
        ("off", false),
        ("true", true),
        ("false", false),
        ("yes", true),
        ("no", false),
    ];
    choice(name, &WORDS)
}

/// Writes one line to stderr.
pub fn warn(message: Arguments) {
    write_to_stderr(&format!("gyre: {message}\n"));
}
