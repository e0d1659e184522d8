//! Joins arguments into the one string that Windows gives a child, so that the child splits it into the same ones.
//!
//! Programs split it by the rules in Microsoft's "Parsing C command-line arguments". A batch file is run by
//! `cmd.exe`, which has other rules, and would take a part of an argument for a second command.

use std::iter::repeat_n;

use super::is_any_of;
use crate::abi::{Error, Result};

const SPACE: u16 = b' ' as u16;
const QUOTE: u16 = b'"' as u16;
const BACKSLASH: u16 = b'\\' as u16;

pub fn verbatim(arguments: &[Vec<u16>]) -> Vec<u16> {
    arguments.join(&SPACE)
}

pub fn quoted(arguments: &[Vec<u16>]) -> Vec<u16> {
    let Some((name, arguments)) = arguments.split_first() else { return Vec::new() };
    let mut line = quoted_name(name);
    for argument in arguments {
        line.push(SPACE);
        if needs_quotes(argument) {
            push_in_quotes(&mut line, argument, BACKSLASH);
        } else {
            line.extend(argument);
        }
    }
    line
}

/// Windows ignores dots and spaces at the end of a file's name.
pub fn is_batch_file(program: &[u16]) -> bool {
    let name = String::from_utf16_lossy(program).to_ascii_lowercase();
    [".bat", ".cmd"].iter().any(|extension| name.trim_end_matches(['.', ' ']).ends_with(extension))
}

/// The line that has `cmd.exe` run `script`, which takes the place of the first argument.
///
/// Quotes protect everything but a line break, which ends the command, and `%NAME%`, which is replaced before the
/// quotes are looked at. So a line break or a second `%` is `EINVAL`.
pub fn for_batch_file(script: &[u16], arguments: &[Vec<u16>]) -> Result<Vec<u16>> {
    // `/v:off` makes `!` an ordinary character, and `/s` removes just the outermost pair of quotes.
    let mut line: Vec<u16> = "cmd.exe /v:off /s /c \"".encode_utf16().collect();
    push_in_quotes(&mut line, script, QUOTE);
    for argument in arguments.iter().skip(1) {
        line.push(SPACE);
        if !argument.is_empty() && argument.iter().all(|&unit| is_plain_to_cmd(unit)) {
            line.extend(argument);
        } else {
            // `cmd.exe` knows nothing of `\"`. A doubled quote leaves the rest of the argument inside quotes.
            push_in_quotes(&mut line, argument, QUOTE);
        }
    }
    line.push(QUOTE);
    let count = |characters| line.iter().filter(|&&unit| is_any_of(unit, characters)).count();
    if count("\r\n") > 0 || count("%") > 1 { Err(Error::EINVAL) } else { Ok(line) }
}

fn is_plain_to_cmd(unit: u16) -> bool {
    u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphanumeric()) || is_any_of(unit, "#$*+-./:?@\\_~")
}

fn needs_quotes(argument: &[u16]) -> bool {
    argument.is_empty() || argument.iter().any(|&unit| is_any_of(unit, " \t\""))
}

/// The first argument is read as a file's name: a backslash escapes nothing, so there is no way to write a quote.
/// Quotes are left out, because one would end the name early and make arguments of the rest.
fn quoted_name(name: &[u16]) -> Vec<u16> {
    let name: Vec<u16> = name.iter().copied().filter(|&unit| unit != QUOTE).collect();
    // Any control character ends a name.
    if !name.is_empty() && name.iter().all(|&unit| unit > SPACE) {
        return name;
    }
    // Some parsers, such as Wine's, do read escapes here. So backslashes at the end are still doubled.
    let mut line = Vec::new();
    push_in_quotes(&mut line, &name, BACKSLASH);
    line
}

/// Puts `escape` before each quote in `text`. Backslashes are special only before a quote, where they are doubled.
fn push_in_quotes(line: &mut Vec<u16>, text: &[u16], escape: u16) {
    let mut backslashes = 0;
    line.push(QUOTE);
    for &unit in text {
        if unit == QUOTE {
            line.extend(repeat_n(BACKSLASH, backslashes).chain([escape]));
        }
        backslashes = if unit == BACKSLASH { backslashes + 1 } else { 0 };
        line.push(unit);
    }
    line.extend(repeat_n(BACKSLASH, backslashes).chain([QUOTE]));
}
