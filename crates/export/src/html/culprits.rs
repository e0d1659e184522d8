//! The functions that were blamed, ranked by the time that they stalled.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::fmt::{self, Formatter};

use super::{Text, cause_badge, share, shortened};
use crate::text::{counted, duration, short_name};
use crate::{Frame, Stall};

/// To make room for another, the one with the least time is forgotten.
const MOST_KEPT: usize = 256;
const MOST_SHOWN: usize = 25;
const MOST_FRAMES: usize = 32;

#[derive(Default)]
pub struct Culprits {
    by_frame: BTreeMap<Frame, Record>,
    all_stalls: u64,
}

#[derive(Default)]
struct Record {
    stalls: u64,
    time: u64,
    time_by_cause: BTreeMap<&'static str, u64>,
    longest: Example,
}

#[derive(Default)]
struct Example {
    duration: u64,
    place: String,
    stack: Vec<Frame>,
    frames_left_out: usize,
}

impl Culprits {
    pub fn record(&mut self, stall: &Stall) {
        let culprit = shortened(&stall.culprit);
        if self.by_frame.len() >= MOST_KEPT && !self.by_frame.contains_key(&culprit) {
            let least =
                self.by_frame.iter().min_by_key(|(_, record)| record.time).map(|(frame, _)| frame.clone());
            self.by_frame.retain(|frame, _| Some(frame) != least.as_ref());
        }
        let record = self.by_frame.entry(culprit).or_default();
        self.all_stalls += 1;
        record.stalls += 1;
        for time in [&mut record.time, record.time_by_cause.entry(stall.cause).or_default()] {
            *time = time.saturating_add(stall.duration);
        }
        if stall.duration >= record.longest.duration {
            let system_call =
                stall.system_call.as_ref().map(|name| format!(", waiting in {name}")).unwrap_or_default();
            record.longest = Example {
                duration: stall.duration,
                place: short_name(&format!("{}, thread {}{system_call}", stall.process(), stall.thread)),
                stack: stall.stack.iter().take(MOST_FRAMES).map(shortened).collect(),
                frames_left_out: stall.stack.len().saturating_sub(MOST_FRAMES),
            };
        }
    }

    pub fn write(&self, out: &mut Formatter, stall_time: u64) -> fmt::Result {
        let mut ranked = Vec::from_iter(&self.by_frame);
        ranked.sort_by_key(|(_, record)| Reverse(record.time));
        ranked.truncate(MOST_SHOWN);
        writeln!(
            out,
            "<section><h2>Culprits</h2><p class=note>Open one for the stack of its longest stall.\n\
             <div class=\"culprit headings\"><span>Function</span><span>Main cause</span><span>Share of stalled time</span>\
             <span>Total</span><span>Stalls</span><span>Longest</span></div>"
        )?;
        for (culprit, record) in &ranked {
            let main_cause =
                record.time_by_cause.iter().max_by_key(|&(_, time)| time).map_or("", |(cause, _)| cause);
            write!(out, "<details><summary class=culprit><span>{}</span>", name_and_place(culprit))?;
            write!(out, "{}<span class=bar>", cause_badge(main_cause))?;
            for (cause, &time) in &record.time_by_cause {
                write!(
                    out,
                    r#"<i class="{}" style="width:{:.1}%"></i>"#,
                    Text(cause),
                    share(time, stall_time)
                )?;
            }
            let (total, longest) = (duration(record.time), duration(record.longest.duration));
            writeln!(
                out,
                "</span><span>{total}</span><span>{}</span><span>{longest}</span></summary>",
                record.stalls
            )?;
            record.longest.write(out)?;
            writeln!(out, "</details>")?;
        }
        let stalls_left = self.all_stalls - ranked.iter().map(|(_, record)| record.stalls).sum::<u64>();
        if stalls_left != 0 {
            let time_left =
                ranked.iter().fold(stall_time, |left, (_, record)| left.saturating_sub(record.time));
            writeln!(
                out,
                "<p class=rest>and {} in other functions, for {}",
                counted(stalls_left, "stall"),
                duration(time_left)
            )?;
        }
        writeln!(out, "</section>")
    }
}

impl Example {
    fn write(&self, out: &mut Formatter) -> fmt::Result {
        writeln!(out, "<ul class=stack><li class=rest>{}", Text(&self.place))?;
        for frame in &self.stack {
            writeln!(
                out,
                "<li{}>{}",
                if frame.is_own { "" } else { " class=foreign" },
                name_and_place(frame)
            )?;
        }
        if self.stack.is_empty() {
            writeln!(out, "<li class=rest>No stack was taken.")?;
        } else if self.frames_left_out != 0 {
            writeln!(out, "<li class=rest>and {} more", self.frames_left_out)?;
        }
        writeln!(out, "</ul>")
    }
}

fn name_and_place(frame: &Frame) -> String {
    format!("<code>{}</code> <small>{}</small>", Text(&frame.function), Text(&frame.location()))
}
