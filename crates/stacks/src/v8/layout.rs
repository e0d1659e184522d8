//! Where V8 keeps things. Node exports most of this for debuggers, as integers named `v8dbg_*`.

use std::ops::RangeInclusive;

use crate::interpreter::Exports;
use crate::memory::Memory;

/// Fields are offsets in bytes, except for instance types and markers.
#[derive(Clone, Debug)]
pub struct Layout {
    pub map_instance_type: u64,
    pub function_types: RangeInclusive<u64>,
    pub function_shared: u64,

    pub shared_type: u64,
    pub shared_name_or_scope_info: u64,
    pub shared_script: u64,

    pub scope_info_type: u64,
    /// In words after the map.
    pub scope_info_local_count: u64,
    pub scope_info_locals: u64,

    pub debug_info_type: Option<u64>,
    pub script_type: u64,
    pub script_source: u64,
    pub script_name: u64,
    pub script_line_offset: u64,
    pub script_id: u64,
    pub script_source_map_url: u64,

    pub string_length: u64,
    /// The characters of a flat string. In the other kinds, the first pointer.
    pub string_body: u64,

    pub regexp_marker: Option<u64>,
    pub wasm_marker: Option<u64>,
    pub code: Option<CodeLayout>,
}

/// What is needed to find inlined calls.
#[derive(Clone, Debug)]
pub struct CodeLayout {
    pub instruction_stream_type: u64,
    pub code_type: u64,
    pub instructions: u64,
    pub deoptimization_data: u64,
    pub source_positions: u64,
    /// How many low bits of each step through the source positions are flags.
    pub position_flag_bits: u32,
    /// Indexes into the deoptimization data.
    pub literals: u64,
    pub inlining_positions: u64,
}

impl Layout {
    pub fn read(exports: &Exports, memory: &dyn Memory) -> Option<Self> {
        // A field's name ends in its C++ type, which changes between versions. So `__` at the end matches any.
        let get = |name: &str| {
            let name = format!("v8dbg_{name}");
            let is_match =
                |it: &String| if name.ends_with("__") { it.starts_with(&name) } else { *it == name };
            let (_, &address) = exports.iter().filter(|it| is_match(it.0)).min()?;
            memory.number(address, 0, 4).filter(|&value| value <= u16::MAX.into())
        };
        let field = |class: &str, field: &str| get(&format!("class_{class}__{field}__"));
        let type_of = |class: &str| get(&format!("type_{class}__"));
        let marker = |kind: &str| Some(get(&format!("frametype_{kind}Frame"))? << 1);

        // Builds with compressed pointers, such as Electron's, lay everything out differently.
        (get("TaggedSize")? == 8 && get("SmiShiftSize")? == 31).then_some(())?;
        // Node 20 names only the first of the types of function. Constructors, of classes too, follow it.
        let function = type_of("JSFunction")?;
        let function_types = get("FirstJSFunctionType").unwrap_or(function)
            ..=get("LastJSFunctionType").unwrap_or(function + 15);
        let code = || {
            let wrapper = field("Code", "wrapper");
            Some(CodeLayout {
                instruction_stream_type: type_of("InstructionStream")?,
                code_type: type_of("Code")?,
                instructions: field("InstructionStream", "instruction_start")?,
                // V8 14 added a flag. It exports no version, but it also added this type.
                position_flag_bits: if type_of("ContextCell").is_some() { 2 } else { 1 },
                deoptimization_data: field("Code", "deoptimization_data")
                    .or_else(|| wrapper?.checked_sub(16))?,
                source_positions: field("Code", "source_position_table")
                    .or_else(|| wrapper?.checked_sub(8))?,
                literals: get("DeoptimizationDataLiteralArrayIndex")?,
                inlining_positions: get("DeoptimizationDataInliningPositionsIndex")?,
            })
        };
        Some(Self {
            map_instance_type: field("Map", "instance_type")?,
            function_types,
            function_shared: field("JSFunction", "shared")?,
            shared_type: type_of("SharedFunctionInfo")?,
            shared_name_or_scope_info: field("SharedFunctionInfo", "name_or_scope_info")?,
            shared_script: field("SharedFunctionInfo", "script")
                .or(field("SharedFunctionInfo", "script_or_debug_info"))?,
            scope_info_type: type_of("ScopeInfo")?,
            scope_info_local_count: get("scopeinfo_idx_ncontextlocals")?,
            scope_info_locals: get("scopeinfo_idx_first_vars")?,
            debug_info_type: type_of("DebugInfo"),
            script_type: type_of("Script")?,
            script_source: field("Script", "source")?,
            script_name: field("Script", "name")?,
            // These three are not exported, so they are found from neighbours that are.
            script_line_offset: field("Script", "name")? + 8,
            script_id: field("Script", "line_ends")? + 8,
            script_source_map_url: field("Script", "compiled_lazy_function_positions")? + 24,
            string_length: field("String", "length")?,
            string_body: field("SeqOneByteString", "chars")?,
            regexp_marker: marker("Irregexp"),
            wasm_marker: marker("Wasm"),
            code: code(),
        })
    }
}
