//! Starting the program, and saying why when that goes wrong.

use std::fs::{Permissions, copy, create_dir_all, set_permissions, write};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::*;
use crate::{complete, subject};

#[test]
fn streams_arguments_and_status_pass_through() {
    let script = r#"cat; printf '[%s]' "$@"; echo oops >&2; exit 7"#;
    let input = scratch("streams").join("input");
    write(&input, "in\n").unwrap();
    let mut command = gyre(["run", "sh", "-c", script, "sh", "--stall", "a b", "", "--", "--help"]);
    let output = command.stdin(std::fs::File::open(input).unwrap()).output().unwrap();
    assert_eq!(output.status.code(), Some(7));
    assert_eq!(String::from_utf8_lossy(&output.stdout), "in\n[--stall][a b][][--][--help]");
    assert!(output.stderr.starts_with(b"oops\ngyre: sh never ran a loop on Gyre."));
}

#[test]
fn the_program_inherits_no_descriptor_of_ours() {
    let json = scratch("descriptors").join("report.json");
    let list = ["ls", "/proc/self/fd"];
    let direct = Command::new(list[0]).arg(list[1]).output().unwrap();
    let through = gyre(["run", "--metrics", "0", "--json"]).arg(json).args(list).output().unwrap();
    assert_eq!(through.stdout, direct.stdout);
}

#[test]
fn an_existing_preload_is_kept() {
    let (_, output) = complete(gyre(["run", "printenv", "LD_PRELOAD"]).env("LD_PRELOAD", "libm.so.6"));
    assert_has(&output, "/lib/libuv.so.1:libm.so.6\n");
}

#[test]
fn writer_threads_reach_the_program_and_the_flag_wins() {
    let setting = |flags: &[&str]| {
        let mut command = gyre(["run"]);
        command.args(flags).args(["printenv", "GYRE_WRITER_THREADS"]).env("GYRE_WRITER_THREADS", "5");
        String::from_utf8(command.output().unwrap().stdout).unwrap()
    };
    assert_eq!(setting(&[]), "5\n");
    assert_eq!(setting(&["--writer-threads", "64"]), "64\n");
    assert_eq!(setting(&["--writer-threads=0"]), "0\n");
}

#[test]
fn what_cannot_start_gets_a_message_and_a_status() {
    let taken = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let taken = taken.local_addr().unwrap().to_string();
    for (arguments, status, message) in [
        (&["no-such\x1bprogram"][..], 127, r"cannot run no-such\u{1b}program: No such file"),
        (&["/dev/null"], 126, "cannot run /dev/null: Permission denied"),
        (&["--json", "/dev/null/x", "true"], 125, "cannot write /dev/null/x"),
        (&["--json", "/dev/full", "true"], 125, "cannot write /dev/full"),
        (&["--metrics", &taken, "true"], 125, "Address already in use"),
        (&["--stall", "100", "true"], 2, "unit"),
        (&["--writer-threads", "65", "true"], 2, "from 0 to 64"),
        (&["--stal", "1s", "true"], 2, "a similar argument exists: '--stall'"),
        (&["Cargo.toml"], 127, "It is in this directory but not on PATH"),
        (&["--ignore-startup", "5s", "true"], 127, "join the two with ="),
        (&["echo hello"], 127, "give arguments as separate words"),
        (&["NAME=value", "true"], 127, "set variables before gyre"),
        (&[], 2, "Usage: gyre run"),
    ] {
        let (code, output) = complete(gyre(["run"]).args(arguments));
        assert_has(&output, message);
        assert_eq!(code, status, "{output}");
    }
}

#[test]
fn a_small_file_size_limit_is_named() {
    let script = r#"ulimit -f 1; exec "$0" run true"#;
    let output = Command::new("sh").args(["-c", script]).arg(built("bin/gyre")).output().unwrap();
    assert_has(&String::from_utf8_lossy(&output.stderr), "the file size limit (ulimit -f) is below");
    assert_eq!(output.status.code(), Some(125));
}

#[test]
fn a_mistake_is_quoted_as_text_and_gets_a_tip() {
    for (arguments, message) in [
        (&["runn"][..], "a similar subcommand exists: 'run'"),
        (&["node", "server.js"], "gyre run PROGRAM"),
        (&["top", "node"], "a process ID is a number"),
        (&["\x1b[2J\n"], r"'\u{1b}[2J\n'"),
        (&["run", "--\x1b[2J\n"], r"use '-- --\u{1b}[2J\n'"),
        (&["run", "--stall", "1\x1b[2J\n", "true"], r"'1\u{1b}[2J\n'"),
        (&["top", "1", "\x1b[2J\n"], r"'\u{1b}[2J\n'"),
    ] {
        let (code, output) = complete(&mut gyre(arguments));
        assert_has(&output, message);
        assert!(!output.contains('\x1b'), "{output:?}");
        assert_eq!(code, 2);
    }
}

#[test]
fn a_program_that_cannot_start_leaves_no_report() {
    let report = scratch("no-report").join("report.json");
    assert_eq!(complete(gyre(["run", "--json"]).arg(&report).arg("/no/such/program")).0, 127);
    assert!(!report.exists());
}

#[test]
fn a_script_that_cannot_start_is_explained_and_an_earlier_report_survives() {
    let directory = scratch("unstartable");
    let (script, report) = (directory.join("script"), directory.join("report.json"));
    std::fs::write(&report, "earlier").unwrap();
    for (first_line, cause) in
        [("#!/bin/sh\r\n", "carriage return"), ("#!/no/such/shell\n", "interpreter is missing")]
    {
        // Another test's child could inherit a descriptor open for writing, and make the script busy.
        let mut write = std::process::Command::new("sh");
        write.args(["-c", r#"printf %s "$1" >"$0" && chmod +x "$0""#]).arg(&script).arg(first_line);
        assert!(write.status().unwrap().success());
        let (code, output) = complete(gyre(["run", "--json"]).arg(&report).arg(&script));
        assert_has(&output, cause);
        assert_eq!(code, 127);
    }
    assert_eq!(std::fs::read_to_string(report).unwrap(), "earlier");
}

#[test]
fn a_program_that_cannot_be_swapped_is_told_why() {
    let script = scratch("obstacles").join("script");
    write(&script, format!("#!/usr/bin/env {}\n", built("cli/built-in").display())).unwrap();
    set_permissions(&script, Permissions::from_mode(0o755)).unwrap();
    for (program, cause) in [
        (built("cli/static"), "static will not run on Gyre: it is statically linked"),
        (built("cli/built-in"), "built-in will not run on Gyre: it has libuv built in"),
        (script, "built-in will not run on Gyre: it has libuv built in"),
    ] {
        // The script is busy for a moment if another test forked while it was open for writing.
        let (_, output) = eventually(|| complete(gyre(["run"]).arg(&program)), |&(code, _)| code != 126);
        assert_has(&output, cause);
    }
}

#[test]
fn a_setuid_program_is_told_why() {
    let program = scratch("setuid").join("program");
    copy(built("cli/static"), &program).unwrap();
    if chown(&program, Some(65534), None).is_err() {
        return eprintln!("skipped: only root can give a file away");
    }
    set_permissions(&program, Permissions::from_mode(0o4755)).unwrap();
    assert_has(&complete(gyre(["run"]).arg(&program)).1, "it is setuid or setgid");
}

/// Links the command into `prefix`, with `library` at `place`.
fn install(prefix: &Path, library: &Path, place: &str) -> PathBuf {
    create_dir_all(prefix.join("bin")).unwrap();
    create_dir_all(prefix.join(place)).unwrap();
    std::fs::hard_link(built("bin/gyre"), prefix.join("bin/gyre")).unwrap();
    symlink(library, prefix.join(place).join("libuv.so.1")).unwrap();
    prefix.join("bin/gyre")
}

#[test]
fn the_library_is_found_beside_the_command() {
    let (directory, ours) = (scratch("prefixes"), built("lib/libuv.so.1"));
    let run = |command: &Path| complete(Command::new(command).args(["run", "printenv", "LD_PRELOAD"]));

    symlink(install(&directory.join("usr"), &ours, "lib/gyre"), directory.join("link")).unwrap();
    assert_has(&run(&directory.join("link")).1, "/usr/lib/gyre/libuv.so.1\n");

    let (code, output) = run(&install(&directory.join("foreign"), &subject(), "lib"));
    assert_has(&output, "Gyre's library is neither at");
    assert_eq!(code, 125);
}
