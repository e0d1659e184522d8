//! What a build needs: a status, silence, and a log of events.

use std::process::Command;

use rustix::process::Signal;

use crate::support::*;
use crate::{complete, run_subject, subject};

#[test]
fn a_stall_or_the_lack_of_a_loop_fails_the_run() {
    for (options, script, status, message) in [
        ("--stall=100ms", r#""$0" napping"#, 123, "--fail-on-stall: 1 stall of 100 ms or more"),
        ("--stall=100ms", r#""$0" napping; exit 7"#, 7, "1 stall"),
        ("--stall=1h", r#""$0" napping"#, 0, ""),
        ("--stall=100ms", "true", 123, "no loop was seen"),
        ("--stall=500ms", r#""$0" slow_start"#, 123, "at start-up"),
        ("--stall=500ms --ignore-startup", r#""$0" slow_start"#, 0, ""),
        ("--stall=500ms", r#""$0" nothing_to_do"#, 0, ""),
        ("--ignore-startup", r#""$0" napping"#, 123, "1 stall"),
        ("--ignore-startup=1m", r#""$0" napping"#, 0, ""),
    ] {
        let mut command = gyre(["run", "--quiet", "--fail-on-stall"]);
        let (code, output) =
            complete(command.args(options.split(' ')).args(["sh", "-c", script]).arg(subject()));
        assert_eq!(
            (code, output.lines().count()),
            (status, usize::from(status != 0)),
            "{options} {script}: {output}"
        );
        assert_has(&output, message);
    }
}

#[test]
fn events_are_appended_at_once_and_survive_the_command() {
    let file = scratch("events").join("events.jsonl");
    std::fs::write(&file, "{}\n").unwrap();
    let running = run_subject(&["--ignore-startup", "--events", file.to_str().unwrap()], "stuck");
    let begin = eventually(|| read_events(&file), |events| events.len() == 2).remove(1);
    assert!(begin["event"] == "begin" && is_in(&begin, "block_on_input"), "{begin}");
    signal(running.pid(), Signal::KILL);
    let end = eventually(|| read_events(&file), |events| events.len() == 3).remove(2);
    assert!(end["event"] == "end" && end["started_at"] == begin["started_at"], "{end}");
}

#[test]
fn a_full_disk_gets_one_message_and_leaves_the_program_alone() {
    let (status, output) = run_subject(&["--events", "/dev/full"], "repeating").finish();
    assert_eq!((status.code(), output.matches("cannot write /dev/full").count()), (Some(0), 1), "{output}");
}

#[test]
fn two_outputs_cannot_share_a_file() {
    let file = scratch("shared-file").join("out");
    let (code, output) = complete(gyre(["run", "--json"]).arg(&file).arg("--events").arg(&file).arg("true"));
    assert_has(&output, "named for two outputs");
    assert!(code == 125 && !file.exists());
}

#[test]
fn completions_and_the_manual_have_the_flags() {
    for shell in ["bash", "Zsh", "fish"] {
        assert_has(&complete(&mut gyre(["completions", shell])).1, "fail-on-stall");
    }
    let script = r#"eval "$("$0" completions bash)"; COMP_WORDS=(gyre run --ign) COMP_CWORD=2
        _gyre gyre --ign run; echo "${COMPREPLY[@]}""#;
    assert_eq!(
        complete(Command::new("bash").args(["-c", script]).arg(built("bin/gyre"))).1,
        "--ignore-startup\n"
    );
    let (_, manual) = complete(&mut gyre(["manual"]));
    [".TH gyre 1", "GYRE WATCH", r"\-\-no\-stacks", "EXIT STATUS"]
        .iter()
        .for_each(|part| assert_has(&manual, part));
}
