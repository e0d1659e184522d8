//! Stacks: sharing their frames, choosing the one to blame, and folding the rest.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use gyre_page::StallKind;
use gyre_stacks::{Frame, Language, Origin};
use serde_json::{Value, json};

use crate::text::{counted, table};

/// How many frames a warning shows.
pub const FEW: usize = 6;

/// Innermost frame first.
pub type Stack = Arc<[Arc<Frame>]>;

/// Keeps one copy of each frame, however many samples have it.
#[derive(Default)]
pub struct Interner {
    frames: HashSet<Arc<Frame>>,
    size_after_sweep: usize,
}

impl Interner {
    pub fn stack(&mut self, frames: Vec<Frame>) -> Stack {
        if self.frames.len() > 2 * self.size_after_sweep + 1024 {
            self.frames.retain(|frame| Arc::strong_count(frame) > 1);
            self.size_after_sweep = self.frames.len();
        }
        let intern = |frame: Frame| {
            let shared = self.frames.get(&frame).cloned().unwrap_or_else(|| Arc::new(frame));
            self.frames.insert(Arc::clone(&shared));
            shared
        };
        frames.into_iter().map(intern).collect()
    }
}

/// A frame that has only a name.
pub fn named(function: impl Into<String>, origin: Origin) -> Arc<Frame> {
    Arc::new(Frame { function: function.into(), file: None, line: None, language: Language::Native, origin })
}

/// How much a frame tells the program's author. The runtime's compiled code tells least.
fn interest(frame: &Frame) -> u8 {
    match (frame.origin, frame.language) {
        (Origin::Program, _) => 3,
        (Origin::Dependency, _) => 2,
        (Origin::Runtime, Language::JavaScript | Language::Python) => 1,
        (Origin::Runtime, Language::Native) => 0,
    }
}

/// Leaves out the callers of `uv_run`, such as `main`, which are in every stack and to blame for none.
pub fn within_loop(stack: &[Arc<Frame>], kind: StallKind) -> &[Arc<Frame>] {
    let end =
        stack.iter().rposition(|frame| frame.function == "uv_run").filter(|_| kind != StallKind::Startup);
    let inside = end.map(|end| &stack[..end]);
    inside.filter(|inside| inside.iter().any(|frame| interest(frame) > 0)).unwrap_or(stack)
}

/// The innermost of the most interesting frames.
pub fn culprit(stack: &[Arc<Frame>]) -> Option<&Arc<Frame>> {
    stack.iter().rev().max_by_key(|frame| interest(frame))
}

/// Relative to our working directory, if it is in there.
pub fn short_path(file: &str) -> String {
    static HERE: LazyLock<Option<PathBuf>> =
        LazyLock::new(|| std::env::current_dir().ok().filter(|here| here.parent().is_some()));
    let relative = HERE.as_ref().and_then(|here| Path::new(file).strip_prefix(here).ok());
    relative.map_or(file.into(), |relative| relative.to_string_lossy().into())
}

/// Such as `routes/users.js:6`.
pub fn place(frame: &Frame) -> Option<String> {
    let file = short_path(frame.file.as_ref()?);
    Some(frame.line.map_or(file.clone(), |line| format!("{file}:{line}")))
}

/// The package that a dependency's file is in.
pub fn package(frame: &Frame) -> Option<&str> {
    let file = frame.file.as_deref().filter(|_| frame.origin == Origin::Dependency)?;
    let (_, inside) = ["node_modules/", "-packages/"].iter().find_map(|marker| file.rsplit_once(marker))?;
    let name_end = inside.match_indices('/').nth(usize::from(inside.starts_with('@')));
    Some(name_end.map_or(inside, |(end, _)| &inside[..end]))
}

/// A line for each of the program's own frames, or else for the next best, and one about the others.
pub fn folded(stack: &[Arc<Frame>], most: usize) -> Vec<String> {
    let Some(best) = stack.iter().map(|frame| interest(frame)).max() else { return Vec::new() };
    let (shown, others): (Vec<_>, Vec<_>) = stack.iter().partition(|frame| interest(frame) == best);
    let runs: Vec<_> = shown.chunk_by(|one, other| one == other).collect();
    let rows = runs.iter().take(most).map(|run| {
        let recursion = if run.len() > 1 { format!(" ({} times)", run.len()) } else { String::new() };
        // The space makes a gap of three.
        [format!("{}{recursion} ", run[0].function), place(run[0]).unwrap_or_default()]
    });
    let mut lines = table(["", ""], rows).split_off(1);

    let callees = stack.iter().take_while(|frame| interest(frame) != best);
    let callee = callees.filter(|frame| interest(frame) > 0).last().map(|frame| {
        let call = |what| format!("{} calls {what}", shown[0].function);
        match (package(frame), frame.origin) {
            (Some(package), _) => call(format!("{} of {package}", frame.function)),
            (None, Origin::Runtime) => call(format!("the built-in {}", frame.function)),
            (None, _) => call(frame.function.clone()),
        }
    });
    // Compiled frames are mostly those of the loop's own binding, such as uvloop, which are in every stack.
    let interpreted = others.iter().filter(|frame| frame.language != Language::Native);
    let mut packages = Vec::from_iter(interpreted.filter_map(|frame| package(frame)));
    packages.sort_unstable();
    packages.dedup();
    packages.truncate(3);
    let more = runs.iter().skip(most).map(|run| run.len() as u64).sum();
    let remarks = [
        callee,
        (more != 0).then(|| counted(more, "more caller")),
        (!packages.is_empty()).then(|| format!("frames of {} folded", packages.join(", "))),
    ];
    let remarks = Vec::from_iter(remarks.into_iter().flatten());
    lines.extend((!remarks.is_empty()).then(|| crate::text::printable(&format!("({})", remarks.join("; ")))));
    lines
}

pub fn json(frame: &Frame) -> Value {
    let origin = match frame.origin {
        Origin::Program => "program",
        Origin::Dependency => "dependency",
        Origin::Runtime => "runtime",
    };
    json!({ "function": frame.function, "file": frame.file, "line": frame.line, "origin": origin })
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// From `function@file` words. A word without a file is the runtime's compiled code.
    pub fn stack(words: &str) -> Stack {
        let frame = |word: &str| {
            let Some((function, file)) = word.split_once('@') else { return named(word, Origin::Runtime) };
            let origin = match file {
                _ if file.starts_with("node:") => Origin::Runtime,
                _ if file.contains("node_modules") => Origin::Dependency,
                _ => Origin::Program,
            };
            let (function, file) = (function.into(), Some(file.into()));
            Arc::new(Frame { function, file, line: Some(1), language: Language::JavaScript, origin })
        };
        words.split_whitespace().map(frame).collect()
    }

    #[test]
    fn own_frames_come_first_and_the_rest_are_folded() {
        let stack = stack(
            "read parse@node_modules/@a/b/c.js walk@a.js walk@a.js route@\x1b.js next@node_modules/express/r.js emit@node:events",
        );
        assert_eq!(
            folded(&stack, FEW),
            [
                "walk (2 times)   a.js:1",
                r"route            \u{1b}.js:1",
                "(walk calls parse of @a/b; frames of @a/b, express folded)"
            ]
        );
    }

    #[test]
    fn a_function_of_the_runtime_is_told_from_the_programs() {
        let lines = folded(&stack("test@node:regexp check@a.js"), FEW);
        assert_eq!(lines, ["check   a.js:1", "(check calls the built-in test)"]);
    }

    #[test]
    fn the_callers_of_the_loop_are_not_blamed() {
        let stack = stack("read decode@node_modules/b/c.js uv_run main@a.js");
        let blamed = |kind| culprit(within_loop(&stack, kind)).unwrap().function.clone();
        assert_eq!([blamed(StallKind::Callback), blamed(StallKind::Startup)], ["decode", "main"]);
    }
}
