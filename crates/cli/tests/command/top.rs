//! `gyre top` without a terminal, where it prints one frame.

use std::fs::File;
use std::io::Write;
use std::mem::offset_of;
use std::os::unix::fs::FileExt;
use std::process::Command;

use gyre_page::{Arena, MAGIC, MEMFD_NAME, VERSION};
use rustix::fs::{MemfdFlags, SealFlags, fcntl_add_seals, memfd_create};

use crate::support::*;
use crate::{complete, run_subject, subject};

fn top(pid: u32) -> String {
    let (code, output) = complete(&mut gyre(["top", &pid.to_string()]));
    assert_eq!(code, i32::from(output.contains("No monitored loop")), "{output}");
    output
}

#[test]
fn it_finds_programs_of_both_kinds() {
    let alone = Running::start(Command::new(subject()).arg("stuck").env("GYRE_MONITOR", "1"));
    let mut under_run = run_subject(&[], "stuck");
    let line = under_run.line_with(&["is blocked"]);
    let program: u32 = line.split(['[', ']']).nth(1).unwrap().parse().unwrap();

    for (asked, shown, hidden) in [
        (alone.pid(), alone.pid(), program),
        (under_run.pid(), program, alone.pid()),
        (program, program, alone.pid()),
    ] {
        let frame = eventually(|| top(asked), |frame| frame.contains("STUCK NOW"));
        for part in [&format!("subject[{shown}] loop 0"), "100%", "timers 100%", "block_on_input (timer)"] {
            assert_has(&frame, part);
        }
        assert!(!frame.contains(&format!("[{hidden}]")), "{frame}");
    }
}

#[test]
fn it_says_when_there_is_nothing_to_show() {
    let unmonitored = Running::start(Command::new(subject()).arg("stuck"));
    assert_has(&top(unmonitored.pid()), "No monitored loop is running in process");
    assert_eq!(
        complete(&mut gyre(["top", "999999999"])),
        (125, "gyre: there is no process 999999999\n".into())
    );
}

#[test]
fn a_bad_arena_gets_a_message() {
    let (whole, sealed) = (size_of::<Arena>(), SealFlags::SHRINK | SealFlags::GROW);
    for (size, seals, header, message) in [
        (whole / 2, sealed, [MAGIC, VERSION], "truncated"),
        (whole, SealFlags::empty(), [MAGIC, VERSION], "not sealed"),
        (whole, sealed, [!MAGIC, VERSION], "not in Gyre's format"),
        (whole, sealed, [MAGIC, 999], "version 999"),
        (whole, sealed, [MAGIC, VERSION], "no known state"),
    ] {
        let flags = MemfdFlags::CLOEXEC | MemfdFlags::ALLOW_SEALING;
        let mut file = File::from(memfd_create(MEMFD_NAME, flags).unwrap());
        file.write_all(&header.map(u64::to_ne_bytes).concat()).unwrap();
        file.write_all_at(&1u64.to_ne_bytes(), offset_of!(Arena, header.pages_used) as u64).unwrap();
        file.write_all_at(&77u64.to_ne_bytes(), offset_of!(Arena, pages) as u64).unwrap();
        file.set_len(size as u64).unwrap();
        fcntl_add_seals(&file, seals).unwrap();
        let mut holder = Command::new("sleep").arg("100").stdin(file).spawn().unwrap();
        let frame = top(holder.id());
        holder.kill().and_then(|()| holder.wait()).unwrap();
        let about_holder = frame.lines().find(|line| line.starts_with("gyre: "));
        assert_has(about_holder.unwrap_or_default(), message);
    }
}
