//! Measures how long a sample stops a thread, and what it costs the sampler.
//!
//! Usage: stops NODE PYTHON

use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use gyre_stacks::Target;

const SAMPLES: usize = 500;
const JAVASCRIPT: &str = "console.log(); (function down(n) { if (n) down(n - 1); else for (;;); })(DEPTH)";
const PYTHON: &str = "def down(n):\n while not n: pass\n down(n - 1)\nprint(flush=True); down(DEPTH)";

fn measure(label: &str, command: &mut Command) -> std::io::Result<()> {
    let mut child = command.stdout(Stdio::piped()).spawn()?;
    std::io::copy(
        &mut std::io::Read::take(child.stdout.take().expect("it is piped"), 1),
        &mut std::io::sink(),
    )?;
    let mut target = Target::new(child.id());
    let (mut stops, mut costs) = (Vec::new(), Vec::new());
    for _ in 0..SAMPLES {
        std::thread::sleep(Duration::from_millis(5));
        let began = Instant::now();
        if let Ok(sample) = target.sample(child.id()) {
            costs.push(began.elapsed());
            stops.push(sample.stopped_for);
        }
    }
    child.kill()?;
    child.wait()?;

    let first = *costs.first().ok_or(std::io::Error::other("no sample could be taken"))?;
    stops.sort();
    costs.sort();
    let at = |times: &[Duration], percent: usize| times[(times.len() - 1) * percent / 100].as_micros();
    let [median, p99, longest] = [50, 99, 100].map(|percent| at(&stops, percent));
    println!("| {label} | {median} | {p99} | {longest} | {} | {} |", at(&costs, 50), first.as_micros());
    Ok(())
}

fn main() -> std::io::Result<()> {
    let [node, python] = &std::env::args().skip(1).collect::<Vec<_>>()[..] else {
        return Err(std::io::Error::other("usage: stops NODE PYTHON"));
    };
    println!(
        "| µs | Median stop | p99 | Longest | Median sample | First sample |\n|---|---|---|---|---|---|"
    );
    for (name, program, flag, code, depths) in
        [("Node", node, "-e", JAVASCRIPT, [10, 8000]), ("Python", python, "-c", PYTHON, [10, 950])]
    {
        for depth in depths {
            let code = code.replace("DEPTH", &depth.to_string());
            measure(&format!("{name}, {depth} calls deep"), Command::new(program).args([flag, &code]))?;
        }
    }
    Ok(())
}
