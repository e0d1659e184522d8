//! A stall, as warnings, events and reports describe it.

use std::sync::Arc;
use std::time::SystemTime;

use gyre_page::StallKind;
use gyre_stacks::{Frame, State, SystemCall};
use serde_json::{Value, json};

use crate::figures::LoopId;
use crate::frames::{self, Stack};
use crate::text::duration;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cause {
    Cpu,
    Blocked(Option<SystemCall>),
    Gc,
    NoCpu,
    /// It was over before the thread could be looked at.
    Unknown,
}

impl Cause {
    /// What one look at a thread suggests.
    pub fn of(state: State, in_gc: bool) -> Self {
        match state {
            State::Stopped => Self::NoCpu,
            _ if in_gc => Self::Gc,
            State::Running => Self::Cpu,
            State::Blocked(call) => Self::Blocked(call),
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Cpu => "cpu",
            Self::Blocked(_) => "blocked",
            Self::Gc => "gc",
            Self::NoCpu => "no_cpu",
            Self::Unknown => "unknown",
        }
    }

    pub fn system_call(self) -> Option<String> {
        if let Self::Blocked(Some(call)) = self { Some(call.to_string()) } else { None }
    }

    pub fn activity(self) -> Option<String> {
        Some(match self {
            Self::Cpu => "computing".into(),
            Self::Blocked(Some(call)) => format!("waiting on {call}()"),
            Self::Blocked(None) => "waiting on the kernel".into(),
            Self::Gc => "collecting garbage".into(),
            Self::NoCpu => "getting no CPU".into(),
            Self::Unknown => return None,
        })
    }
}

#[derive(Clone)]
pub struct Stall {
    pub id: LoopId,
    pub tid: Option<u32>,
    pub thread: String,
    pub started_at: SystemTime,
    pub duration: u64,
    /// False while it goes on, and if its loop or the run ended first.
    pub is_over: bool,
    pub kind: StallKind,
    pub cause: Cause,
    /// The commonest. Without samples, it holds only the callback, if there was one.
    pub stack: Stack,
    /// The type of the callback, when that is all that `stack` holds.
    pub callback_type: Option<&'static str>,
    pub culprit: Arc<Frame>,
    /// Every stack that was seen, with its weight.
    pub samples: Vec<(Stack, u64)>,
}

/// Stalls are of a piece if they blame one function for one cause.
pub type Signature = (String, Option<String>, &'static str);

impl Stall {
    pub fn signature(&self) -> Signature {
        (self.culprit.function.clone(), self.culprit.file.clone(), self.cause.name())
    }

    /// Such as "server.js[4312] was blocked for 1.3 s, computing".
    fn summary(&self, is_going_on: bool) -> String {
        let (who, time) = (self.id.on_thread(&self.thread), duration(self.duration));
        let start = if is_going_on {
            format!("{who} is blocked, {time} so far")
        } else {
            format!("{who} was blocked for {time}")
        };
        let circumstance = match self.kind {
            StallKind::Callback => None,
            StallKind::Callbacks => Some("by a run of short callbacks".into()),
            StallKind::Overslept => Some("with a timer due".into()),
            StallKind::Startup => Some("at start-up".into()),
        };
        Vec::from_iter([Some(start), circumstance, self.cause.activity()].into_iter().flatten()).join(", ")
    }

    pub fn in_one_line(&self, is_going_on: bool) -> String {
        let (summary, name) = (self.summary(is_going_on), &self.culprit.function);
        match (
            self.callback_type.map(|it| format!("{it} callback")).or(frames::place(&self.culprit)),
            &*self.stack,
        ) {
            (_, []) => summary,
            (Some(detail), _) => format!("{summary} in {name} ({detail})"),
            (None, _) => format!("{summary} in {name}"),
        }
    }

    /// The first line, and those of the stack.
    pub fn in_full(&self, is_going_on: bool) -> (String, Vec<String>) {
        if self.stack.is_empty() || self.callback_type.is_some() {
            return (self.in_one_line(is_going_on), Vec::new());
        }
        (self.summary(is_going_on) + " in", self.stack_lines())
    }

    pub fn stack_lines(&self) -> Vec<String> {
        frames::folded(frames::within_loop(&self.stack, self.kind), frames::FEW)
    }

    pub fn json(&self) -> Value {
        json!({
            "started_at": humantime::format_rfc3339_millis(self.started_at).to_string(),
            "duration_ns": self.duration,
            "finished": self.is_over,
            "pid": self.id.pid,
            "tid": self.tid,
            "thread": self.thread,
            "loop": self.id.number,
            "program": self.id.program,
            "script": self.id.name(),
            "kind": self.kind.name(),
            "cause": self.cause.name(),
            "system_call": self.cause.system_call(),
            "culprit": frames::json(&self.culprit),
            "stack": Value::from_iter(self.stack.iter().map(|frame| frames::json(frame))),
        })
    }
}

#[cfg(test)]
impl Stall {
    pub fn example(function: &str, duration: u64) -> Self {
        let stack = frames::tests::stack(&format!("{function}@a.js"));
        Self {
            id: LoopId::default(),
            tid: None,
            thread: "main".into(),
            started_at: SystemTime::UNIX_EPOCH,
            duration,
            is_over: true,
            kind: StallKind::Callback,
            cause: Cause::Cpu,
            culprit: stack[0].clone(),
            stack,
            callback_type: None,
            samples: Vec::new(),
        }
    }
}
