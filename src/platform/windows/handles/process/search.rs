//! Finds the file that a program's name stands for.
//!
//! `CreateProcessW` could search too, but it would use this process's directory and `PATH`, not the child's.

use std::iter::from_fn;

use super::is_any_of;
use crate::sys::process::paths;

/// `PATHEXT` is not used, so a batch file runs only if its name is given in full.
const EXTENSIONS: [&str; 2] = ["com", "exe"];

const SEPARATORS: &str = "\\/";
const BACKSLASH: u16 = b'\\' as u16;
const COLON: u16 = b':' as u16;
const DOT: u16 = b'.' as u16;

pub struct Search<'a> {
    /// The child's working directory, as an absolute path.
    pub directory: &'a [u16],
    pub path: &'a [u16],
    pub exact_name: bool,
}

impl Search<'_> {
    /// A bare name is looked for in the working directory, and then in each directory of `path`.
    pub fn find(&self, program: &[u16]) -> Option<Vec<u16>> {
        let name = program.rsplit(|&unit| is_any_of(unit, "\\/:")).next()?;
        if name.is_empty() || name == [DOT] {
            return None;
        }
        let has_extension = name[..name.len() - 1].contains(&DOT);
        if name.len() < program.len() {
            return self.try_extensions(program, has_extension || self.exact_name);
        }
        let here = paths::may_search_working_directory().then_some(self.directory);
        here.into_iter()
            .chain(directories_in(self.path))
            .find_map(|directory| self.try_extensions(&join(directory, name), has_extension))
    }

    fn try_extensions(&self, program: &[u16], as_it_is_first: bool) -> Option<Vec<u16>> {
        let program = self.resolve(program);
        let stem = program.strip_suffix(&[DOT]).unwrap_or(&program);
        let extended = EXTENSIONS
            .iter()
            .map(|extension| stem.iter().copied().chain([DOT]).chain(extension.encode_utf16()).collect());
        let candidates = as_it_is_first.then(|| program.clone()).into_iter().chain(extended);
        candidates.filter_map(|file| paths::absolute(&file).ok()).find(|file| paths::is_file(file))
    }

    /// What `path` means to a process in the child's working directory.
    fn resolve(&self, path: &[u16]) -> Vec<u16> {
        let starts_at_root = |path: &[u16]| path.first().is_some_and(|&unit| is_any_of(unit, SEPARATORS));
        match path {
            // `\\server\share`
            [_, rest @ ..] if starts_at_root(path) && starts_at_root(rest) => path.to_vec(),
            // `\directory`
            _ if starts_at_root(path) => [root_of(self.directory), path].concat(),
            // `C:directory`, where the working directory is on that drive
            [drive, COLON, rest @ ..] if !starts_at_root(rest) && is_on_drive(self.directory, *drive) => {
                join(self.directory, rest)
            }
            [_, COLON, ..] => path.to_vec(),
            _ => join(self.directory, path),
        }
    }
}

/// The entries of a `PATH`. One that is in quotes may hold a semicolon.
fn directories_in(mut path: &[u16]) -> impl Iterator<Item = &[u16]> {
    let is_quote = |unit: &u16| is_any_of(*unit, "\"'");
    let entries = from_fn(move || {
        let (first, rest) = path.split_first()?;
        let quoted =
            if is_quote(first) { 1 + rest.iter().take_while(|&unit| unit != first).count() } else { 0 };
        let end = quoted + path[quoted..].iter().take_while(|&&unit| !is_any_of(unit, ";")).count();
        let entry = &path[..end];
        path = path.get(end + 1..).unwrap_or_default();
        Some(if quoted > 0 { entry[1..].strip_suffix(&[*first]).unwrap_or(&entry[1..]) } else { entry })
    });
    entries.filter(|entry| !entry.is_empty())
}

fn join(directory: &[u16], name: &[u16]) -> Vec<u16> {
    let is_separated = directory.last().is_some_and(|&unit| is_any_of(unit, "\\/:"));
    [directory, if is_separated { &[] } else { &[BACKSLASH] }, name].concat()
}

/// The `C:` or `\\server\share` that an absolute path begins with.
fn root_of(path: &[u16]) -> &[u16] {
    let mut separators = (0..path.len()).filter(|&index| path[index] == BACKSLASH);
    let end = separators.nth(if path.starts_with(&[BACKSLASH]) { 3 } else { 0 });
    &path[..end.unwrap_or(path.len())]
}

fn is_on_drive(path: &[u16], drive: u16) -> bool {
    let letter = |unit: u16| u8::try_from(unit).map(|byte| byte.to_ascii_uppercase());
    matches!(path, [first, COLON, ..] if letter(*first) == letter(drive))
}
