//! `--events`: a line of JSON as each stall begins and ends, written at once.

use super::destination::Destination;
use crate::collector::News;
use crate::output::warn;
use crate::stall::Stall;

pub struct EventLog {
    file: Destination,
    has_complained: bool,
}

impl EventLog {
    pub fn new(file: Destination) -> Self {
        Self { file, has_complained: false }
    }

    pub fn record(&mut self, news: &News) {
        match news {
            News::Began(stall) => self.write("begin", stall),
            News::Ended { stall, was_announced } => {
                // Readers may count on pairs, also for a stall that began and ended between two looks.
                if !was_announced {
                    self.write("begin", &Stall { is_over: false, ..stall.clone() });
                }
                self.write("end", stall);
            }
            _ => {}
        }
    }

    fn write(&mut self, event: &str, stall: &Stall) {
        let mut line = stall.json();
        line["event"] = event.into();
        if let Err(error) = self.file.append_line(&line.to_string())
            && !std::mem::replace(&mut self.has_complained, true)
        {
            warn(&format!("{error}. Events are lost until it can be written again"));
        }
    }
}
