//! Where CPython keeps things, by version. The numbers are `offsetof` on its internal headers, for 64 bits.

use crate::interpreter::Exports;
use crate::memory::Memory;

/// Offsets in bytes, after the first two.
#[derive(Clone, Debug)]
pub struct Layout {
    /// The addresses of `_PyRuntime` and `PyCode_Type`.
    pub runtime: u64,
    pub code_type: u64,

    pub first_interpreter: u64,
    pub next_interpreter: u64,
    pub collecting: u64,
    pub first_thread: u64,
    pub next_thread: u64,
    pub thread_id: u64,
    pub current_frame: u64,
    /// Until 3.12, `current_frame` leads to a `_PyCFrame`, which has the frame here.
    pub c_frame_current: Option<u64>,

    pub previous_frame: u64,
    pub frame_code: u64,
    pub instruction: u64,
    pub entry: Entry,

    pub object_type: u64,
    pub code_file: u64,
    pub code_name: u64,
    pub code_line_table: u64,
    pub code_first_line: u64,
    pub code_instructions: u64,

    pub bytes_length: u64,
    pub bytes_body: u64,
    pub string_length: u64,
    pub string_state: u64,
    /// In bits: where the state has the size of a character, followed by the flags `compact` and `ascii`.
    pub string_kind_shift: u32,
    pub ascii_body: u64,
    pub unicode_body: u64,
}

/// How the outermost frame of each call from C is recognised.
#[derive(Clone, Copy, Debug)]
pub enum Entry {
    /// It has a flag, and each such call has a `_PyCFrame`.
    Flag { flag: u64, c_frame_previous: u64 },
    /// It is an extra frame, on the C stack, told by its owner.
    Marker { owner: u64 },
}

pub(super) const PYTHON_3_11: Layout = Layout {
    runtime: 0,
    code_type: 0,
    first_interpreter: 40,
    next_interpreter: 0,
    collecting: 848,
    first_thread: 16,
    next_thread: 8,
    thread_id: 160,
    current_frame: 56,
    c_frame_current: Some(8),
    previous_frame: 48,
    frame_code: 32,
    instruction: 56,
    entry: Entry::Flag { flag: 68, c_frame_previous: 16 },
    object_type: 8,
    code_file: 112,
    code_name: 128,
    code_line_table: 136,
    code_first_line: 72,
    code_instructions: 184,
    bytes_length: 16,
    bytes_body: 32,
    string_length: 16,
    string_state: 32,
    string_kind_shift: 2,
    ascii_body: 48,
    unicode_body: 72,
};

pub(super) const PYTHON_3_12: Layout = Layout {
    collecting: 312,
    first_thread: 72,
    thread_id: 144,
    c_frame_current: Some(0),
    previous_frame: 8,
    frame_code: 0,
    entry: Entry::Marker { owner: 70 },
    code_first_line: 68,
    code_instructions: 192,
    ascii_body: 40,
    unicode_body: 56,
    ..PYTHON_3_11
};

impl Layout {
    pub fn read(exports: &Exports, memory: &dyn Memory) -> Option<Self> {
        let (runtime, code_type) = (*exports.get("_PyRuntime")?, *exports.get("PyCode_Type")?);
        let layout = match memory.number(*exports.get("Py_Version")?, 0, 4)?.to_le_bytes() {
            [_, _, 11, 3, ..] => PYTHON_3_11,
            [_, _, 12, 3, ..] => PYTHON_3_12,
            [_, _, minor @ 13..=15, 3, ..] => Self::published(memory, runtime, minor)?,
            _ => return None,
        };
        Some(Self { runtime, code_type, ..layout })
    }

    /// Since 3.13, `_PyRuntime` starts with a table of offsets. The table's own layout changes with the version,
    /// so each field is given by its place in those of 3.13, 3.14 and 3.15.
    fn published(memory: &dyn Memory, runtime: u64, minor: u8) -> Option<Self> {
        (memory.bytes(runtime, 8)? == b"xdebugpy").then_some(())?;
        let get = |places: [u64; 3]| {
            memory.word(runtime, places[usize::from(minor - 13)]).filter(|&it| it < 1 << 24)
        };
        let is_free_threaded = get([16; 3])? != 0;
        Some(Self {
            runtime: 0,
            code_type: 0,
            first_interpreter: get([40; 3])?,
            next_interpreter: get([64; 3])?,
            collecting: get([80, 88, 88])? + get([576, 656, 760])?,
            first_thread: get([72; 3])?,
            next_thread: get([168, 192, 192])?,
            thread_id: get([200, 224, 248])?,
            current_frame: get([184, 208, 208])?,
            c_frame_current: None,
            previous_frame: get([232, 256, 320])?,
            frame_code: get([240, 264, 328])?,
            instruction: get([248, 272, 336])?,
            entry: Entry::Marker { owner: get([264, 288, 352])? },
            object_type: get([360, 408, 472])?,
            code_file: get([280, 320, 384])?,
            code_name: get([296, 336, 400])?,
            code_line_table: get([304, 344, 408])?,
            code_first_line: get([312, 352, 416])?,
            code_instructions: get([344, 384, 448])?,
            bytes_length: get([520, 600, 696])?,
            bytes_body: get([528, 608, 704])?,
            string_length: get([552, 632, 728])?,
            string_state: get([544, 624, 720])?,
            string_kind_shift: if is_free_threaded && minor >= 14 { 8 } else { 2 },
            ascii_body: get([560, 640, 736])?,
            unicode_body: get([560, 640, 736])? + 16,
        })
    }
}
