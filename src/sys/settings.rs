//! Settings from the environment, and warnings on stderr.

use std::ffi::CStr;
use std::fmt::Arguments;

use super::environment::with_variable;
use super::fs::write_bytes;

/// The variable's value without the white space around it. A blank one counts as unset.
pub fn text(name: &CStr) -> Option<String> {
    // Unlike `std::env`, this takes no lock that a fork could leave held.
    with_variable(name, |value| Some(String::from_utf8_lossy(value?).trim().to_owned()))
        .filter(|value| !value.is_empty())
}

/// A whole number. One too large to represent reads as the largest.
pub fn whole_number(name: &CStr, default: usize) -> usize {
    let Some(value) = text(name) else { return default };
    match value.parse::<usize>() {
        Ok(number) => number,
        Err(_) if value.bytes().all(|byte| byte.is_ascii_digit()) => usize::MAX,
        Err(_) => {
            warn(format_args!("{}={value:?} is not a whole number; using {default}", name.to_string_lossy()));
            default
        }
    }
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

/// Writes one line to stderr, in one piece and without taking a lock.
pub fn warn(message: Arguments) {
    let _ = write_bytes(libc::STDERR_FILENO, format!("gyre: {message}\n").as_bytes());
}
