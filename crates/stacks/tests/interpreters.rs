//! Reading Node and CPython, as `GYRE_NODES` and `GYRE_PYTHONS` list them, and programs on musl.

mod support;

use std::io::Write;
use std::process::Command;

use gyre_stacks::{Language, Origin, Runtime, Sample, State, threads};
use support::*;

fn for_each(variable: &str, test: impl Fn(&str)) {
    let list = std::env::var(variable).expect("run this through `make test-stacks`");
    assert!(!list.trim().is_empty());
    for program in list.split_whitespace() {
        println!("{program}");
        test(program);
    }
}

/// The innermost frames of the program's own are these, each on the line that is marked for it.
fn assert_places(sample: &Sample, file: &str, functions: &[&str]) {
    assert_eq!(own_functions(sample)[..functions.len()], *functions);
    for frame in sample.frames.iter().filter(|it| it.origin == Origin::Program).take(functions.len()) {
        assert_eq!(
            (frame.file.as_deref(), frame.line),
            (source(file).to_str(), Some(line_of(file, &frame.function)))
        );
    }
}

/// In `churn`, a stack that has functions of both sides, or has them in the wrong order, never existed.
fn assert_only_real_stacks(subject: &mut Subject, chains: [&[&str]; 2]) {
    let mut checked = 0;
    eventually("enough samples", || {
        let sample = subject.try_sample()?;
        let mut inner = own_functions(&sample);
        inner.retain(|it| it.starts_with("left") || it.starts_with("right"));
        let is_part_of = |chain: &&[&str]| {
            let mut chain = chain.iter();
            inner.iter().all(|name| chain.any(|it| it == name))
        };
        assert!(chains.iter().any(is_part_of), "{inner:?}");
        checked += u32::from(!inner.is_empty());
        (checked == 100).then_some(())
    });
}

struct Node {
    subject: Subject,
    scratch: Scratch,
}

impl Node {
    fn start(node: &str) -> Self {
        let scratch = Scratch::new();
        let subject =
            Subject::start(Command::new(node).arg(source("subject.cjs")).arg(scratch.0.join("stop")));
        Self { subject, scratch }
    }

    fn during<T>(&mut self, case: &str, look: impl FnOnce(&mut Subject) -> T) -> T {
        writeln!(self.subject.child.stdin.as_mut().unwrap(), "{case}").unwrap();
        let seen = look(&mut self.subject);
        std::fs::write(self.scratch.0.join("stop"), "").unwrap();
        assert_eq!(self.subject.read_line(), "done");
        std::fs::remove_file(self.scratch.0.join("stop")).unwrap();
        seen
    }

    /// The place of the function that calls `spin`.
    fn caller_of_spin(&mut self, case: &str) -> (String, String, u32, Origin) {
        let sample = self.during(case, |it| it.sample_in("spin"));
        let caller = sample.frames.into_iter().skip_while(|it| it.function != "spin").nth(1).unwrap();
        (caller.function, caller.file.unwrap(), caller.line.unwrap(), caller.origin)
    }
}

#[test]
fn javascript_functions_of_every_kind_are_named() {
    for_each("GYRE_NODES", |node| {
        let mut node = Node::start(node);
        assert_eq!(node.subject.target.runtime(), Ok(Runtime::Node));
        for (case, functions) in [
            ("classes", &["spin", "get balance", "#audit", "Account", "Savings"][..]),
            ("generators", &["spin", "rows"]),
            ("optimised", &["one", "two"]),
        ] {
            let sample =
                node.during(case, |it| it.sample_until(|it| own_functions(it).starts_with(functions)));
            assert_places(&sample, "subject.cjs", functions);
        }

        let sample = node.during("inferred", |it| it.sample_in("spin"));
        assert_eq!(own_functions(&sample)[..3], ["spin", "(anonymous)", "handlers.onClose"]);
        assert!(sample.frames.iter().any(|it| it.function == "forEach" && it.origin == Origin::Runtime));

        let sample = node
            .during("matchName", |it| it.sample_until(|it| it.frames[0].function == "(regular expression)"));
        assert_places(&sample, "subject.cjs", &["matchName"]);

        let is_waiting = |it: &Sample| {
            matches!(it.status.state, State::Blocked(Some(call)) if call.to_string() == "epoll_pwait")
                && it.frames.iter().any(|it| it.file.as_deref() == Some("node:child_process"))
        };
        let sample = node.during("runChild", |it| it.sample_until(is_waiting));
        assert_places(&sample, "subject.cjs", &["runChild"]);
        assert!(sample.stopped_for.is_zero() && !sample.is_truncated);

        let file = "/a/long/enough/directory/übersicht-😀.js";
        assert_eq!(node.caller_of_spin("script"), ("crowded".into(), file.into(), 102, Origin::Program));

        node.during("worker", |subject| {
            eventually("the worker's stack", || {
                let mut samples =
                    threads(subject.pid).unwrap().into_iter().filter_map(|it| subject.target.sample(it).ok());
                samples.find(|it| own_functions(it).first() == Some(&"inWorker"))
            })
        });
    });
}

#[test]
fn modules_have_paths_and_source_maps_that_still_fit() {
    for_each("GYRE_NODES", |node| {
        let mut node = Node::start(node);
        let directory = node.scratch.0.join("my café");
        std::fs::create_dir_all(directory.join("node_modules")).unwrap();
        let path = |name: &str| directory.join(name).to_str().unwrap().to_owned();
        let write = |name: &str, text: &str| std::fs::write(path(name), text).unwrap();
        let mut place = |name: &str| node.caller_of_spin(&format!("module\t{}", path(name)));

        write("node_modules/top.mjs", "export let a = 1;\nspin();\n");
        assert_eq!(
            place("node_modules/top.mjs"),
            ("(top level)".into(), path("node_modules/top.mjs"), 1, Origin::Dependency)
        );

        let code = "function a() { spin(); }\na();\n//# sourceMappingURL=the%20map\n";
        write("the map", r#"{"sources": ["src/app.ts"], "names": ["start"], "mappings": "AAQA,SAAAA"}"#);
        write("built.mjs", code);
        assert_eq!(place("built.mjs"), ("start".into(), path("src/app.ts"), 9, Origin::Program));

        // This one is built again while it runs.
        write("stale.cjs", &format!("require('fs').writeFileSync(__filename, 'other code');{code}"));
        assert_eq!(place("stale.cjs"), ("a".into(), path("stale.cjs"), 1, Origin::Program));
    });
}

#[test]
fn javascript_that_churns_its_heap_gets_no_wrong_name() {
    for_each("GYRE_NODES", |node| {
        Node::start(node).during("churn", |subject| {
            assert_only_real_stacks(
                subject,
                [&["leftLeaf", "leftInner", "left"], &["rightLeaf", "rightInner", "right"]],
            );
            subject.sample_until(|it| it.in_gc && own_functions(it).contains(&"churn"));
        });
    });
}

fn start_python(python: &str, case: &str) -> Subject {
    Subject::start(Command::new(python).arg(source("subject.py")).arg(case))
}

fn is_asleep(sample: &Sample) -> bool {
    matches!(sample.status.state, State::Blocked(Some(call)) if call.to_string() == "clock_nanosleep")
}

#[test]
fn python_functions_are_named_among_the_native_frames() {
    for_each("GYRE_PYTHONS", |python| {
        let mut subject = start_python(python, "serve");
        assert_eq!(subject.target.runtime(), Ok(Runtime::Python));
        let sample = subject.sample_until(is_asleep);
        assert_places(&sample, "subject.py", &["Größe.计算", "Größe.__init__", "rows", "serve"]);
        assert_eq!(own_functions(&sample)[4..], ["<module>"]);
        let called_from_c = sample.frames.iter().position(|it| it.function == "Größe.计算").unwrap();
        assert_eq!(sample.frames[called_from_c + 1].language, Language::Native);
        assert!(!sample.in_gc && !sample.is_truncated);

        let sample = start_python(python, "descend").sample_until(is_asleep);
        assert!(sample.is_truncated && own_functions(&sample).ends_with(&["descend", "<module>"]));

        let is_collecting = |it: &Sample| {
            it.in_gc && it.frames.iter().any(|it| it.line == Some(line_of("subject.py", "collect")))
        };
        assert_places(
            &start_python(python, "collect").sample_until(is_collecting),
            "subject.py",
            &["collect"],
        );

        let mut subject = start_python(python, "threads");
        subject.sample_in("Größe.计算");
        let other = threads(subject.pid).unwrap().into_iter().find(|&it| it != subject.pid).unwrap();
        let sample = eventually("the other thread", || subject.target.sample(other).ok().filter(is_asleep));
        assert_eq!(own_functions(&sample), ["descend"]);

        assert_only_real_stacks(
            &mut start_python(python, "churn"),
            [&["left_leaf", "left"], &["right_leaf", "right"]],
        );
    });
}

#[test]
#[cfg(target_arch = "x86_64")]
fn the_walk_gets_out_of_musl() {
    for flag in ["-fomit-frame-pointer", "-fno-omit-frame-pointer", "-fno-plt"] {
        let scratch = Scratch::new();
        let mut subject =
            Subject::start(Command::new(scratch.compile_with("musl-gcc", "subject", &[flag])).arg("wait"));
        let sample = subject.sample_until(
            |it| matches!(it.status.state, State::Blocked(Some(call)) if call.to_string() == "epoll_pwait"),
        );
        assert_eq!(own_functions(&sample)[..3], ["wait_for_events", "middle", "main"], "{flag}");
    }
}
