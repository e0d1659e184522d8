//! Samples a thread, and prints each different stack and how long the thread was stopped.
//!
//! Usage: sample PID [TID [COUNT]]

use std::collections::BTreeMap;
use std::time::Duration;

use gyre_stacks::{Error, Target};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let numbers: Vec<u32> = std::env::args().skip(1).map(|it| it.parse()).collect::<Result<_, _>>()?;
    let pid = *numbers.first().ok_or("usage: sample PID [TID [COUNT]]")?;
    let mut target = Target::new(pid);
    println!("{:?}", target.runtime()?);

    let (mut counts, mut stops) = (BTreeMap::<String, u32>::new(), Vec::new());
    for _ in 0..*numbers.get(2).unwrap_or(&1) {
        let sample = match target.sample(*numbers.get(1).unwrap_or(&pid)) {
            Err(Error::Missed) => continue,
            Err(Error::Gone) => break,
            other => other?,
        };
        let mut text =
            format!("{:?}, gc {}, truncated {}\n", sample.status.state, sample.in_gc, sample.is_truncated);
        for frame in sample.frames {
            let (file, line) = (frame.file.unwrap_or_default(), frame.line.unwrap_or_default());
            text +=
                &format!("    {} {file}:{line} {:?} {:?}\n", frame.function, frame.language, frame.origin);
        }
        *counts.entry(text).or_default() += 1;
        stops.push(sample.stopped_for);
        std::thread::sleep(Duration::from_millis(5));
    }
    for (text, count) in counts {
        print!("{count} x {text}");
    }
    stops.sort();
    if let Some(longest) = stops.last() {
        let (median, p99) = (stops[stops.len() / 2], stops[stops.len() * 99 / 100]);
        println!("{} stops: median {median:?}, 99th percentile {p99:?}, longest {longest:?}", stops.len());
    }
    Ok(())
}
