//! A function's name and its place in its script.

use std::ops::Range;

use super::Owner;
use super::heap::{Heap, Object, small_integer};
use super::script::Script;
use crate::frame::LONGEST_NAME;
use crate::{Frame, Language, Origin};

/// A scope with this many variables keeps their names in one hash table, and not one in each slot.
const MOST_INLINE_NAMES: u64 = 75;

/// The fields of a `SharedFunctionInfo` that say which function it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shared {
    address: u64,
    name_or_scope_info: u64,
    script: u64,
}

impl Shared {
    pub fn of_function(heap: &Heap, pointer: u64) -> Option<Self> {
        let function =
            heap.object(pointer).filter(|it| heap.layout.function_types.contains(&it.instance_type))?;
        Self::read(heap, heap.field(function, heap.layout.function_shared)?)
    }

    pub fn read(heap: &Heap, pointer: u64) -> Option<Self> {
        let object = heap.object_of_type(pointer, heap.layout.shared_type)?;
        Some(Self {
            address: object.address,
            name_or_scope_info: heap.field(object, heap.layout.shared_name_or_scope_info)?,
            script: heap.field(object, heap.layout.shared_script)?,
        })
    }
}

pub struct Function {
    /// Empty if it has none.
    name: String,
    is_top_level: bool,
    /// Built-in functions have none.
    script: Option<Object>,
    /// In the script's source. It starts at the parameters.
    pub span: Option<Range<u64>>,
}

impl Function {
    /// The thread is running again by now. If the object still reads the same afterwards, the collector has
    /// not put something else in its place.
    pub fn read(heap: &Heap, shared: Shared) -> Option<Self> {
        let mut function = Self {
            name: String::new(),
            is_top_level: false,
            script: script(heap, shared.script),
            span: None,
        };
        match heap.object_of_type(shared.name_or_scope_info, heap.layout.scope_info_type) {
            Some(scope_info) => function.read_scope_info(heap, scope_info)?,
            None => function.name = name(heap, shared.name_or_scope_info)?,
        }
        (Shared::read(heap, shared.address.checked_add(1)?)? == shared).then_some(function)
    }

    /// A `ScopeInfo` is an array: three counts, two slots for each variable, and then for a function its name,
    /// an index and its inferred name. The span comes after those until Node 22, and before the variables since.
    fn read_scope_info(&mut self, heap: &Heap, scope_info: Object) -> Option<()> {
        let slot = |index: u64| heap.field(scope_info, 8 + 8 * index);
        let number = |index| u64::try_from(small_integer(slot(index)?)?).ok();
        let (count_at, locals_at) = (heap.layout.scope_info_local_count, heap.layout.scope_info_locals);
        let count = number(count_at)?;
        let name_at = locals_at + count + if count < MOST_INLINE_NAMES { count } else { 1 };
        let span_at = if locals_at > count_at + 1 {
            count_at + 1
        } else {
            // The top level of a script or module has no inferred name.
            name_at + if number(name_at + 2).is_some() { 2 } else { 3 }
        };
        let span = number(span_at)?..number(span_at + 1)?;
        let source_length =
            self.script.and_then(|it| heap.length(heap.field(it, heap.layout.script_source)?));
        (span.start <= span.end && source_length.is_none_or(|it| span.end <= it)).then_some(())?;

        // A module's variables are laid out differently, so its name is not looked for.
        let is_whole_script = span.start == 0 && Some(span.end) == source_length;
        self.is_top_level = is_whole_script;
        self.span = Some(span);
        if !is_whole_script {
            small_integer(slot(name_at + 1)?)?;
            self.name = name(heap, slot(name_at)?)?;
            if self.name.is_empty() {
                self.name = name(heap, slot(name_at + 2)?).unwrap_or_default();
            }
        }
        Some(())
    }

    pub fn frame(&self, heap: &Heap, owner: &Owner) -> Frame {
        let function = match self.name.as_str() {
            _ if self.is_top_level => "(top level)",
            "" => "(anonymous)",
            name => name,
        };
        let mut frame = Frame {
            function: function.to_owned(),
            file: None,
            line: None,
            language: Language::JavaScript,
            origin: Origin::Runtime,
        };
        if let Some(script) = self.script.and_then(|it| Script::load(heap, owner, it)) {
            let start = self.span.as_ref().map(|it| it.start).filter(|_| !self.is_top_level);
            script.place(&mut frame, start);
            if let Some(name) = start.and_then(|start| self.name_before_minifying(heap, &script, start)) {
                frame.function = name;
            }
        }
        frame
    }

    /// Only if the name is written right before the parameters is it certain which mapping is the name's.
    fn name_before_minifying(&self, heap: &Heap, script: &Script, start: u64) -> Option<String> {
        let name_start =
            start.checked_sub(self.name.encode_utf16().count() as u64).filter(|&it| it < start)?;
        let original = script.original_name(name_start)?;
        let source = heap.field(self.script?, heap.layout.script_source)?;
        (heap.substring(source, name_start..start)? == self.name).then_some(original)
    }
}

/// A string, or zero for no name.
fn name(heap: &Heap, value: u64) -> Option<String> {
    if value == 0 { Some(String::new()) } else { heap.text(value, LONGEST_NAME as u64) }
}

/// In Node 20, a debugger or a coverage tool puts an object of its own in between.
fn script(heap: &Heap, pointer: u64) -> Option<Object> {
    let as_script = |pointer| heap.object_of_type(pointer, heap.layout.script_type);
    as_script(pointer).or_else(|| {
        let debug_info = heap.object_of_type(pointer, heap.layout.debug_info_type?)?;
        (1..=4).find_map(|index| as_script(heap.field(debug_info, 8 * index)?))
    })
}
