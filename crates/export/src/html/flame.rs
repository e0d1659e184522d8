//! A flame graph of stalled time, with callers above what they call.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use super::{Text, share, shortened};
use crate::text::duration;
use crate::{Frame, Stall};

/// Past this, the narrowest half are dropped. Their time stays in their callers.
const MOST_NODES: usize = 8192;
/// A deeper stack loses its middle.
const MOST_LEVELS: usize = 48;
/// Of the whole width, as a percentage.
const NARROWEST_SHOWN: f64 = 0.1;

#[derive(Default)]
pub struct FlameGraph {
    root: Node,
    nodes: usize,
}

#[derive(Default)]
struct Node {
    /// Including that of the callees.
    time: u64,
    callees: BTreeMap<Frame, Node>,
}

impl FlameGraph {
    pub fn record(&mut self, stall: &Stall) {
        let samples: u128 = stall.samples.iter().map(|&(_, count)| u128::from(count)).sum();
        if samples == 0 {
            return self.add(&stall.stack, &stall.culprit, stall.duration);
        }
        for (stack, count) in &stall.samples {
            self.add(
                stack,
                &stall.culprit,
                (u128::from(stall.duration) * u128::from(*count) / samples) as u64,
            );
        }
    }

    fn add(&mut self, stack: &[Frame], culprit: &Frame, time: u64) {
        let mut node = &mut self.root;
        node.time = node.time.saturating_add(time);
        for frame in path(if stack.is_empty() { std::slice::from_ref(culprit) } else { stack }) {
            node = node.callees.entry(frame).or_insert_with(|| {
                self.nodes += 1;
                Node::default()
            });
            node.time = node.time.saturating_add(time);
        }
        if self.nodes > MOST_NODES {
            self.make_room();
        }
    }

    fn make_room(&mut self) {
        let mut least = 1_u64;
        while self.nodes > MOST_NODES / 2 {
            least = least.saturating_mul(2);
            self.nodes = self.root.prune(least);
        }
    }

    pub fn write(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(
            out,
            "<section><h2>Flame graph of stalled time</h2><p class=note>Callers are above what they call, and the \
             program's own code is in colour. Click a function to zoom in, and outside the graph to zoom out.\n\
             <div class=flame>"
        )?;
        self.root.write_callees(out, self.root.time)?;
        writeln!(out, "</div></section>")
    }
}

/// Outermost first. It begins at the program's own code, and shows a recursion once.
fn path(stack: &[Frame]) -> Vec<Frame> {
    let outermost = stack.iter().rposition(|frame| frame.is_own).map_or(stack.len(), |index| index + 1);
    let mut frames = Vec::from_iter(stack[..outermost].iter().rev());
    frames.dedup();
    let gap = Frame { function: "…".into(), ..Frame::default() };
    if frames.len() > MOST_LEVELS {
        frames.splice(MOST_LEVELS / 2..frames.len() - MOST_LEVELS / 2, [&gap]);
    }
    frames.into_iter().map(shortened).collect()
}

impl Node {
    /// Keeps the nodes with more time than `least`, and counts them.
    fn prune(&mut self, least: u64) -> usize {
        self.callees.retain(|_, callee| callee.time > least);
        self.callees.values_mut().map(|callee| 1 + callee.prune(least)).sum()
    }

    fn write_callees(&self, out: &mut Formatter, all: u64) -> fmt::Result {
        let mut callees =
            Vec::from_iter(self.callees.iter().filter(|(_, it)| share(it.time, all) >= NARROWEST_SHOWN));
        callees.sort_by_key(|(_, callee)| Reverse(callee.time));
        write!(out, "<div class=callees>")?;
        for (frame, callee) in callees {
            let (function, location) = (Text(&frame.function), frame.location());
            // One function has one shade wherever it appears.
            let hue = 8 + BuildHasherDefault::<DefaultHasher>::default().hash_one(&frame.function) % 40;
            writeln!(
                out,
                "<div class=frame style=\"width:{:.3}%;--hue:{hue}\"><span tabindex=0{} title=\"{function} {location}\n\
                 {}, {:.1}% of stalled time\"> {function} <small>{location}</small></span>",
                share(callee.time, self.time),
                if frame.is_own { " class=own" } else { "" },
                duration(callee.time),
                share(callee.time, all),
                location = Text(&location),
            )?;
            callee.write_callees(out, all)?;
            write!(out, "</div>")?;
        }
        write!(out, "</div>")
    }
}
