//! One thread of CPython 3.11 or 3.12, two calls deep.

use super::layout::{PYTHON_3_11, PYTHON_3_12};
use super::*;
use crate::fuzz::rounds;
use crate::memory::Region;

const TID: u32 = 7;
const CODE_TYPE: u64 = 0xc0de;

fn example(layout: Layout) -> (Layout, Region) {
    let mut heap = Region::empty_heap();
    let mut with_body = |fields: &[(u64, u64)], body_at: u64, body: &[u8]| {
        let address = heap.add_fields(&[fields, &[(body_at - 8, 0)]].concat());
        heap.add(&[], body);
        address
    };
    let (length, state) = (layout.string_length, layout.string_state);
    let name = with_body(&[(length, 1), (state, 0b01010 << 2)], layout.unicode_body, &[0xa1, 0x8b]);
    let file = with_body(&[(length, 4), (state, 0b11001 << 2)], layout.ascii_body, b"a.py");
    // One instruction on the next line, and then one three lines further.
    let lines = with_body(&[(layout.bytes_length, 5)], layout.bytes_body, &[0xd8, 0, 0, 0xe8, 6]);
    let code = heap.add_fields(&[
        (layout.object_type, CODE_TYPE),
        (layout.code_name, name),
        (layout.code_file, file),
        (layout.code_line_table, lines),
        (layout.code_first_line, 10),
    ]);
    let outer_c_frame = heap.add(&[0; 3], &[]);
    let (mut frame, mut c_frame_fields, flag) = match layout.entry {
        Entry::Flag { flag, c_frame_previous } => (0, vec![(c_frame_previous, outer_c_frame)], flag),
        Entry::Marker { owner } => (heap.add_fields(&[(owner, OWNED_BY_C)]), Vec::new(), owner),
    };
    for offset in [0, 2] {
        frame = heap.add_fields(&[
            (layout.frame_code, code),
            (layout.previous_frame, frame),
            (layout.instruction, code + layout.code_instructions + offset),
            (flag, (frame == 0).into()),
        ]);
    }
    c_frame_fields.push((layout.c_frame_current.unwrap(), frame));
    let c_frame = heap.add_fields(&c_frame_fields);
    let thread = heap.add_fields(&[(layout.thread_id, TID.into()), (layout.current_frame, c_frame)]);
    let interpreter = heap.add_fields(&[(layout.first_thread, thread)]);
    let runtime = heap.add_fields(&[(layout.first_interpreter, interpreter)]);
    (Layout { runtime, code_type: CODE_TYPE, ..layout }, heap)
}

fn decode(layout: &Layout, heap: &Region) -> Vec<Frame> {
    let calls = ThreadState::find(layout, heap, TID).map(|it| it.calls(layout, heap)).unwrap_or_default();
    calls.list.iter().filter_map(|it| it.0.name(layout, heap)).flatten().collect()
}

#[test]
fn a_corrupt_interpreter_is_survived() {
    for (layout, heap) in [PYTHON_3_11, PYTHON_3_12].map(example) {
        let frames = decode(&layout, &heap);
        let seen: Vec<_> = frames.iter().map(|it| (&*it.function, it.file.as_deref(), it.line)).collect();
        assert_eq!(seen, [("计", Some("a.py"), Some(14)), ("计", Some("a.py"), Some(11))]);
        for mut rng in rounds(1000) {
            assert!(decode(&layout, &heap.corrupted(&mut rng)).len() <= MOST_CALLS);
        }
    }
}
