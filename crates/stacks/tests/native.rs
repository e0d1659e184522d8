//! Reading C programs.

mod support;

use std::path::Path;
use std::process::Command;

use gyre_stacks::{Error, Location, Origin, Runtime, Sample, State, Target, threads};
use support::*;

const COMPUTING: [&str; 4] = ["inlined_loop", "compute", "middle", "main"];

fn start(program: &Path, mode: &str) -> Subject {
    Subject::start(Command::new(program).arg(mode))
}

fn assert_computing_with_lines(sample: &Sample) {
    assert_eq!(own_functions(sample), COMPUTING);
    for frame in sample.frames.iter().filter(|it| it.origin == Origin::Program) {
        assert_eq!(frame.file.as_deref().map(Path::new), Some(&*source("subject.c")));
        assert_eq!(frame.line, Some(line_of("subject.c", &frame.function)), "{frame:?}");
    }
}

#[test]
fn a_running_thread_has_files_lines_and_inlined_calls() {
    for flags in [
        ["-fomit-frame-pointer", "-gz"],
        ["-fno-omit-frame-pointer", "-no-pie"],
        ["-fomit-frame-pointer", "-Wl,--no-eh-frame-hdr"],
    ] {
        let scratch = Scratch::new();
        let mut subject = start(&scratch.compile("subject", &flags), "compute");
        let sample = subject.sample_in("inlined_loop");
        assert_computing_with_lines(&sample);
        assert_eq!((sample.status.state, sample.is_truncated), (State::Running, false));
        assert_eq!(subject.target.runtime(), Ok(Runtime::Native));
    }
}

#[test]
fn a_blocked_thread_is_read_without_a_stop() {
    for flags in [
        ["-fomit-frame-pointer", "-O2"],
        ["-fno-omit-frame-pointer", "-O2"],
        ["-fno-omit-frame-pointer", "-O0"],
        ["-fno-omit-frame-pointer", "-fstack-clash-protection"],
    ] {
        let scratch = Scratch::new();
        let mut subject = start(&scratch.compile("subject", &flags), "wait");
        let is_in_epoll = |it: &Sample| matches!(it.status.state, State::Blocked(Some(call)) if call.to_string().starts_with("epoll_"));
        let sample = subject.sample_until(is_in_epoll);
        assert_eq!(own_functions(&sample), ["wait_for_events", "middle", "main"], "{flags:?}");
        assert!(sample.stopped_for.is_zero() && !sample.is_truncated);
    }
}

#[test]
fn a_deep_stack_keeps_both_ends() {
    let scratch = Scratch::new();
    let sample = start(&scratch.compile("subject", &[]), "recurse").sample_in("inlined_loop");
    assert!(sample.is_truncated && sample.frames.len() == 256);
    assert_eq!(own_functions(&sample).last(), Some(&"main"));
}

#[test]
fn the_walk_goes_through_a_signal_handler() {
    let scratch = Scratch::new();
    let sample = start(&scratch.compile("subject", &[]), "handler").sample_in("inlined_loop");
    assert_eq!(own_functions(&sample), ["inlined_loop", "compute", "compute_in_handler", "main"]);
}

#[test]
fn a_thread_is_read_after_the_first_has_ended() {
    let scratch = Scratch::new();
    let mut subject = start(&scratch.compile("subject", &[]), "thread");
    eventually("the first thread's end", || {
        (subject.target.sample(subject.pid).err()? == Error::Gone).then_some(())
    });
    let tid = threads(subject.pid).unwrap().into_iter().find(|&it| it != subject.pid).unwrap();
    let mut in_the_loop =
        || subject.target.sample(tid).ok().filter(|it| it.frames[0].function == "inlined_loop");
    // A sample's status is read before its stack, so the first may be from before the thread took its name.
    eventually("the loop", &mut in_the_loop);
    let sample = eventually("the loop", in_the_loop);
    assert_eq!(own_functions(&sample), ["inlined_loop", "compute", "middle", "run_thread"]);
    assert_eq!(sample.status.name, "a (worker)");
    assert_eq!(subject.target.runtime(), Ok(Runtime::Native));
}

#[test]
fn a_separate_debug_file_is_used_only_if_it_is_of_the_same_build() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    let (program, debug) = (scratch.compile("subject", &["-Wl,--build-id"]), scratch.0.join("subject.debug"));
    run(Command::new("objcopy").arg("--only-keep-debug").args([&program, &debug]));
    run(Command::new("objcopy").args(["--strip-all", "--add-gnu-debuglink"]).args([&debug, &program]));
    assert_computing_with_lines(&start(&program, "compute").sample_in("inlined_loop"));

    std::fs::rename(other.compile("subject", &["-Wl,--build-id", "-O0"]), debug).unwrap();
    let sample = start(&program, "compute").sample_until(|it| it.frames[0].origin == Origin::Program);
    assert!(own_functions(&sample).iter().all(|it| it.starts_with("subject+0x")), "{sample:?}");
}

#[test]
fn files_that_were_replaced_give_no_wrong_name() {
    let (scratch, other) = (Scratch::new(), Scratch::new());
    let (program, plugin) =
        (scratch.compile("subject", &[]), scratch.compile("plugin", &["-shared", "-fPIC"]));
    let mut subject = Subject::start(Command::new(&program).arg("plugin").arg(&plugin));
    std::fs::rename(other.compile("subject", &["-Dcompute=impostor"]), program).unwrap();
    std::fs::rename(other.compile("plugin", &["-shared", "-fPIC", "-Dplugin_call=impostor"]), plugin)
        .unwrap();

    let sample = subject.sample_in("inlined_loop");
    let ["inlined_loop", "compute", in_plugin, "main"] = own_functions(&sample)[..] else {
        panic!("{sample:?}")
    };
    // Only a privileged user can open a library that is gone.
    assert!(in_plugin == "plugin_call" || in_plugin.starts_with("plugin+0x"), "{in_plugin}");
}

#[test]
fn files_are_found_in_another_mount_namespace() {
    let unshare = || {
        let mut command = Command::new("unshare");
        command.args(["--map-root-user", "--mount"]);
        command
    };
    if !unshare().arg("true").status().is_ok_and(|it| it.success()) {
        return eprintln!("skipped: mount namespaces cannot be made here");
    }
    let (scratch, hidden) = (Scratch::new(), Scratch::new());
    let (program, plugin) =
        (scratch.compile("subject", &[]), scratch.compile("plugin", &["-shared", "-fPIC"]));
    let script = r#"mount -t tmpfs none "$2" && cp "$1" "$2" && exec "$0" plugin "$2/plugin""#;
    let mut subject =
        Subject::start(unshare().args(["sh", "-c", script]).args([&program, &plugin, &hidden.0]));
    assert_eq!(
        own_functions(&subject.sample_in("inlined_loop")),
        ["inlined_loop", "compute", "plugin_call", "main"]
    );
}

#[test]
fn an_address_is_named_after_its_process_has_ended() {
    let scratch = Scratch::new();
    let mut subject = start(&scratch.compile("subject", &["-fPIE", "-pie"]), "compute");
    let address = u64::from_str_radix(&subject.first_line[2..], 16).unwrap();
    let (location, pid) = (subject.target.locate(address), subject.pid);
    assert_eq!(subject.target.locate(0x10).frame().function, "0x10");
    // In the first segments of a position-independent program, addresses are offsets.
    let path = location.path().unwrap();
    assert_eq!(Location::in_file(path, location.address()), location);
    drop((subject, scratch));
    assert_eq!(Location::in_file(path, 0x10).frame().function, "subject+0x10");

    let frame = location.frame();
    assert_eq!((&*frame.function, frame.line), ("middle", Some(line_of("subject.c", "middle"))));
    assert_eq!(Target::new(pid).sample(pid).err(), Some(Error::Gone));
}
