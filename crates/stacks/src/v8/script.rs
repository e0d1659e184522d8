//! Turning a position in a script into a file and a line.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use percent_encoding::percent_decode_str;

use super::Owner;
use super::heap::{Heap, Object, small_integer};
use super::source_map::SourceMap;
use crate::cache::{self, Weigh};
use crate::files::{in_root_of, open_ordinary};
use crate::frame::LONGEST_NAME;
use crate::{Frame, Origin};

const LONGEST_PATH: u64 = 4096;
/// In characters. A longer script has no lines.
const LONGEST_SOURCE: u64 = 64 << 20;
const MOST_LINES: usize = 2 << 20;
const LONGEST_INLINE_MAP: u64 = 32 << 20;
const LARGEST_MAP_FILE: u64 = 64 << 20;

pub struct Script {
    /// Code given to `eval` or `Function` has none.
    file: Option<String>,
    lines: Option<Lines>,
    /// As given to `vm.Script`.
    line_offset: i32,
    /// With the directory that its paths start from.
    map: Option<(SourceMap, PathBuf)>,
}

impl Weigh for Script {
    fn weight(&self) -> usize {
        self.lines.as_ref().map_or(0, |it| size_of_val(&*it.starts))
            + self.map.as_ref().map_or(0, |it| it.0.weight())
    }
}

impl Script {
    pub fn load(heap: &Heap, owner: &Owner, script: Object) -> Option<Arc<Self>> {
        let layout = heap.layout;
        let fields = || {
            let offsets =
                [layout.script_id, layout.script_source, layout.script_name, layout.script_source_map_url];
            heap.object_of_type(script.address.checked_add(1)?, layout.script_type)
                .filter(|&it| it == script)?;
            offsets.iter().map(|&offset| heap.field(script, offset)).collect::<Option<Vec<_>>>()
        };
        let before = fields()?;
        let [id, source, name, map_url] = before[..] else { return None };
        cache::get_or_try((owner.run, script.address, id), || {
            let file = heap.text(name, LONGEST_PATH).filter(|it| !it.is_empty()).map(path_of_url);
            let lines = Lines::of_string(heap, source);
            let map = file
                .as_deref()
                .zip(lines.as_ref())
                .and_then(|it| load_map(heap, owner.tid, map_url, it.0, it.1));
            let line_offset = small_integer(heap.field(script, layout.script_line_offset)?)?;
            // Otherwise the collector moved the strings while they were being read.
            (fields()? == before).then_some(Self { file, lines, line_offset, map })
        })
    }

    /// Fills in where the frame is. Without a position, it is the script's top level.
    pub fn place(&self, frame: &mut Frame, position: Option<u64>) {
        let generated = self.lines.as_ref().map(|it| it.line_and_column(position.unwrap_or(0)));
        frame.file = self.file.clone();
        frame.origin = match self.file.as_deref() {
            Some(file) if file.starts_with("node:") || file.ends_with("]-wrapper") => Origin::Runtime,
            Some(file) => Origin::of_path(file),
            // Its caller is of more use, having a file.
            None => Origin::Dependency,
        };
        frame.line = generated
            .and_then(|it| (it.0 + 1).checked_add_signed(self.line_offset))
            .filter(|&it| it > 0 && self.file.is_some());

        let Some(((map, directory), (line, column))) = self.map.as_ref().zip(generated) else { return };
        let original = if position.is_some() {
            map.original_line(line, column)
        } else {
            map.only_source().map(|it| (it, 0))
        };
        if let Some((source, line)) = original {
            let file = resolve(directory, source);
            frame.origin = frame.origin.max(Origin::of_path(&file));
            (frame.file, frame.line) = (Some(file), line.checked_add(1));
        }
    }

    pub fn original_name(&self, position: u64) -> Option<String> {
        let (line, column) = self.lines.as_ref()?.line_and_column(position);
        Some(self.map.as_ref()?.0.original_name(line, column)?.chars().take(LONGEST_NAME).collect())
    }
}

/// Where each line starts, in UTF-16 units.
#[derive(Default, PartialEq)]
struct Lines {
    starts: Vec<u32>,
    length: u32,
    is_after_return: bool,
}

impl Lines {
    fn of_string(heap: &Heap, string: u64) -> Option<Self> {
        let (mut lines, length) = (Self::default(), heap.length(string).filter(|&it| it <= LONGEST_SOURCE)?);
        heap.for_each_chunk(string, 0..length, &mut |chunk| chunk.iter().for_each(|&it| lines.push(it)))?;
        lines.starts.shrink_to_fit();
        (lines.starts.len() < MOST_LINES).then_some(lines)
    }

    /// JavaScript ends a line at LF, CR, CRLF, U+2028 and U+2029.
    fn push(&mut self, unit: u16) {
        self.length += 1;
        if unit == 0x0a && self.is_after_return {
            self.starts.pop();
        }
        if matches!(unit, 0x0a | 0x0d | 0x2028 | 0x2029) && self.starts.len() < MOST_LINES {
            self.starts.push(self.length);
        }
        self.is_after_return = unit == 0x0d;
    }

    /// Both from zero.
    fn line_and_column(&self, position: u64) -> (u32, u32) {
        let position = position.min(self.length.into()) as u32;
        let line = self.starts.partition_point(|&start| start <= position);
        (line as u32, position - self.starts[..line].last().unwrap_or(&0))
    }

    fn are_those_of(&self, file: File) -> bool {
        let mut bytes = Vec::new();
        let is_read = file.take(LONGEST_SOURCE).read_to_end(&mut bytes).is_ok();
        let text = String::from_utf8_lossy(&bytes);
        // Node drops a byte order mark from some kinds of module and not from others.
        let mut texts = [Some(&*text), text.strip_prefix('\u{feff}')].into_iter().flatten();
        is_read
            && texts.any(|text| {
                let mut lines = Self::default();
                text.encode_utf16().for_each(|it| lines.push(it));
                lines == *self
            })
    }
}

fn load_map(heap: &Heap, tid: u32, url: u64, script: &str, lines: &Lines) -> Option<(SourceMap, PathBuf)> {
    let directory = Path::new(script).parent()?;
    let start = heap.text(url, LONGEST_PATH)?;
    if start.starts_with("data:") {
        let (header, length) =
            (start.split_once(',')?.0, heap.length(url).filter(|&it| it <= LONGEST_INLINE_MAP)?);
        let mut data = Vec::with_capacity(length as usize);
        let range = header.encode_utf16().count() as u64 + 1..length;
        heap.for_each_chunk(url, range, &mut |chunk| data.extend(chunk.iter().map(|&it| it as u8)))?;
        let map = match header.ends_with(";base64") {
            true => SourceMap::read(&*base64_simd::forgiving_decode_inplace(&mut data).ok()?),
            false => SourceMap::read(&*percent_encoding::percent_decode(&data).collect::<Vec<_>>()),
        };
        return Some((map?, directory.to_owned()));
    }
    // If the program has been built again since it started, the map on disk is for other code.
    let open = |path: &str| open_ordinary(&in_root_of(tid, Path::new(path)));
    open(script).is_some_and(|file| lines.are_those_of(file)).then_some(())?;
    let as_url = if start.contains("://") {
        start.clone()
    } else {
        percent_decode_str(&start).decode_utf8_lossy().into()
    };
    // Not every tool escapes the name.
    let (file, path) =
        [as_url, start].iter().map(|it| resolve(directory, it)).find_map(|it| Some((open(&it)?, it)))?;
    Some((
        SourceMap::read(BufReader::new(file.take(LARGEST_MAP_FILE)))?,
        Path::new(&path).parent()?.to_owned(),
    ))
}

/// ES modules are named by `file:` URLs. Any other name stays as it is.
fn path_of_url(name: String) -> String {
    match name.strip_prefix("file://").and_then(|it| it.split(['?', '#']).next()) {
        Some(path) => percent_decode_str(path).decode_utf8_lossy().into_owned(),
        None => name,
    }
}

fn resolve(directory: &Path, reference: &str) -> String {
    let reference: String = reference.chars().take(LONGEST_PATH as usize).collect();
    if reference.contains("://") {
        return path_of_url(reference);
    }
    let mut path = PathBuf::new();
    for component in directory.join(reference).components() {
        if component != Component::ParentDir || !path.pop() {
            path.push(component);
        }
    }
    path.to_string_lossy().into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_kind_of_line_ending_counts_once() {
        let mut lines = Lines::default();
        "a\nb\r\nc\rd\u{2028}😀e".encode_utf16().for_each(|it| lines.push(it));
        let places = [0, 2, 5, 7, 11].map(|it| lines.line_and_column(it));
        assert_eq!(places, [(0, 0), (1, 0), (2, 0), (3, 0), (4, 2)]);
    }

    #[test]
    fn references_become_paths() {
        let resolved = |it| resolve(Path::new("/app/dist"), it);
        assert_eq!(resolved("../src/./a.ts"), "/app/src/a.ts");
        assert_eq!(resolved("/srv/a.ts"), "/srv/a.ts");
        assert_eq!(resolved("file:///srv/caf%C3%A9%20b.mjs?v=2"), "/srv/café b.mjs");
        assert_eq!(resolved("webpack://app/./a.ts"), "webpack://app/./a.ts");
    }
}
