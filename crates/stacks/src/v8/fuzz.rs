//! A small heap, laid out as Node 24's is, with every kind of string and an inlined call.

use super::layout::CodeLayout;
use super::source_map::SourceMap;
use super::*;
use crate::frame::LONGEST_NAME;
use crate::fuzz::{corrupt, rounds};

const LAYOUT: Layout = Layout {
    map_instance_type: 12,
    function_types: 2065..=2081,
    function_shared: 32,
    shared_type: 282,
    shared_name_or_scope_info: 24,
    shared_script: 40,
    scope_info_type: 280,
    scope_info_local_count: 2,
    scope_info_locals: 5,
    debug_info_type: Some(154),
    script_type: 167,
    script_source: 8,
    script_name: 16,
    script_line_offset: 24,
    script_id: 64,
    script_source_map_url: 120,
    string_length: 12,
    string_body: 16,
    regexp_marker: Some(62),
    wasm_marker: Some(8),
    code: Some(CodeLayout {
        instruction_stream_type: 192,
        code_type: 187,
        instructions: 32,
        deoptimization_data: 8,
        source_positions: 16,
        position_flag_bits: 1,
        literals: 3,
        inlining_positions: 8,
    }),
};
const MAP: &str = r#"{"sources":["a.ts"],"names":["x"],"mappings":";AAIA;AAKA,SAAAA"}"#;

struct Example {
    heap: Region,
    stack: Region,
    frame: MachineFrame,
    /// Of the heap, before it is padded to a page.
    used: usize,
}

fn object(heap: &mut Region, instance_type: u64, fields: &[u64], tail: &[u8]) -> u64 {
    let map = heap.add_fields(&[(LAYOUT.map_instance_type, instance_type)]) + 1;
    heap.bytes.resize(heap.bytes.len().next_multiple_of(16), 0);
    heap.add(&[&[map], fields].concat(), tail) + 1
}

fn example() -> Example {
    let heap = &mut Region::empty_heap();
    let small = |number: usize| (number as u64) << 32;
    let flat = |heap: &mut Region, text: &str| object(heap, 0x28, &[small(text.len())], text.as_bytes());

    let text = "\nfunction outer() { inner() }\nfunction inner() {}\n";
    let characters = heap.add(&[], text.as_bytes());
    let source = object(heap, 0x2a, &[small(text.len()), 0, characters], &[]);
    let (directory, file) = (flat(heap, "/nowhere/"), object(heap, 0x20, &[small(1)], &[0xa1, 0x8b]));
    let path = object(heap, 0x21, &[small(10), directory, file], &[]);
    let url = flat(heap, &format!("data:application/json,{MAP}"));
    let script = object(
        heap,
        LAYOUT.script_type,
        &[source, path, 0, 0, 0, 0, 0, small(7), 0, 0, 0, 0, 0, 0, url],
        &[],
    );

    let shared = |heap: &mut Region, name, start, end| {
        let scope =
            object(heap, LAYOUT.scope_info_type, &[0, 0, 0, small(start), small(end), name, 0, 0], &[]);
        object(heap, LAYOUT.shared_type, &[0, 0, scope, 0, script], &[])
    };
    let sliced = object(heap, 0x2b, &[small(5), source, small(10)], &[]);
    let outer = shared(heap, sliced, 15, 29);
    let name = flat(heap, "inner");
    let thin = object(heap, 0x2d, &[small(5), name], &[]);
    let inner = shared(heap, thin, 44, 49);

    let literals = object(heap, 199, &[small(1), inner | 2], &[]);
    let inlinings = object(heap, 196, &[small(16), 21 << 1, 0], &[]);
    let data = object(heap, 193, &[small(9), 0, 0, 0, literals, 0, 0, 0, 0, inlinings], &[]);
    // From the first instruction on: offset 46, in the first inlined call.
    let positions = object(heap, 196, &[small(6)], &[0, 0xbc, 0x81, 0x80, 0x80, 0x10]);
    let code = object(heap, 187, &[data, positions], &[]);
    let address = object(heap, 192, &[code, 0, 0], &[0x90; 16]) + 40;
    let function = object(heap, 2065, &[0, 0, 0, outer], &[]);

    let mut stack = Region { start: 0x7000_0000, bytes: Vec::new() };
    let sp = stack.add(&[function, function, stack.start + 32, 0, 0], &[]);
    let frame =
        MachineFrame { address, sp: Some(sp), fp: Some(sp + 16), may_be_generated: true, is_in_file: false };
    Example { used: heap.bytes.len(), heap: heap.clone(), stack, frame }
}

fn decode(mut heap: Region, stack: &Region, frame: &MachineFrame, run: u64) -> Option<Vec<Frame>> {
    heap.bytes.resize(4096, 0);
    let functions = Functions::find(&LAYOUT, stack, &heap);
    let owner = Owner { memory: &heap, tid: std::process::id(), run: u64::MAX - run };
    Namer::new(&LAYOUT, &owner, &functions).name(frame, stack)
}

#[test]
fn a_corrupt_heap_is_survived() {
    let Example { heap, stack, frame, used } = example();
    assert!(used <= 4096);
    let frames = decode(heap.clone(), &stack, &frame, 0).unwrap();
    let seen: Vec<_> = frames.iter().map(|it| (&*it.function, it.file.as_deref(), it.line)).collect();
    assert_eq!(seen, [("x", Some("/nowhere/a.ts"), Some(10)), ("outer", Some("/nowhere/a.ts"), Some(5))]);

    for (mut rng, run) in rounds(2000).zip(1..) {
        let stack = if run % 8 == 0 { stack.corrupted(&mut rng) } else { stack.clone() };
        let frames = decode(heap.corrupted(&mut rng), &stack, &frame, run).unwrap_or_default();
        assert!(frames.len() <= 33 && frames.iter().all(|it| it.function.chars().count() <= LONGEST_NAME));
    }
}

#[test]
fn a_frame_that_is_still_being_built_is_not_named() {
    let Example { heap, stack, frame, .. } = example();
    let in_prologue = MachineFrame { sp: frame.fp, ..frame };
    assert_eq!(decode(heap, &stack, &in_prologue, 0), Some(Vec::new()));
}

#[test]
fn a_corrupt_source_map_is_survived() {
    assert_eq!(SourceMap::read(MAP.as_bytes()).unwrap().original_line(2, 0), Some(("a.ts", 9)));
    for mut rng in rounds(5000) {
        let mappings: String = (0..rng.usize(..40))
            .map(|_| rng.choice("AACDg/+9,,;".chars().collect::<Vec<_>>()).unwrap())
            .collect();
        for json in [corrupt(MAP.as_bytes(), &mut rng), MAP.replace(";AAIA;", &mappings).into_bytes()] {
            if let Some(map) = SourceMap::read(&*json) {
                map.original_line(rng.u32(..4), rng.u32(..20));
                map.original_name(rng.u32(..4), rng.u32(..20));
            }
        }
    }
}
