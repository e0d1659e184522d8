//! loom's atomics, except in one chosen function of the library. There every ordering is relaxed,
//! fences vanish, and a swap falls apart into a load and a store.

use std::ops::Range;
use std::panic::Location;
use std::sync::{Once, OnceLock};

use loom::sync::atomic::{self, Ordering};

/// Printed once the chosen function has been reached, so that a mistyped name cannot pass for a failure.
pub const APPLIED: &str = "the weakening was applied";

static CHOSEN: OnceLock<(String, Vec<Range<u32>>)> = OnceLock::new();

/// `choice` is `file:function`, with the file under `src/`.
pub fn choose(choice: &str) {
    let (file, function) = choice.split_once(':').expect("a weakening is file:function");
    let source = std::fs::read_to_string(format!("{}/../../src/{file}", env!("CARGO_MANIFEST_DIR")))
        .expect("no such file");
    let lines = || (1..).zip(source.lines());
    let end_of =
        |start| lines().find(|&(number, line)| number > start && line == "    }").expect("a method ends").0;
    let methods = lines().filter(|(_, line)| line.contains(&format!("fn {function}(")));
    CHOSEN.get_or_init(|| (file.to_owned(), methods.map(|(start, _)| start..end_of(start)).collect()));
}

#[track_caller]
fn is_weakened() -> bool {
    static ANNOUNCED: Once = Once::new();
    let caller = Location::caller();
    let is_chosen = CHOSEN.get().is_some_and(|(file, methods)| {
        caller.file().ends_with(file.as_str()) && methods.iter().any(|lines| lines.contains(&caller.line()))
    });
    if is_chosen {
        ANNOUNCED.call_once(|| eprintln!("{APPLIED}"));
    }
    is_chosen
}

#[track_caller]
fn weaken(order: Ordering) -> Ordering {
    if is_weakened() { Ordering::Relaxed } else { order }
}

#[track_caller]
pub fn fence(order: Ordering) {
    if !is_weakened() {
        atomic::fence(order);
    }
}

#[track_caller]
pub fn fence_after_update() {
    fence(Ordering::SeqCst);
}

macro_rules! forward {
    ($value:ty: $($method:ident -> $output:ty),*) => {
        $(
            #[track_caller]
            pub fn $method(&self, value: $value, order: Ordering) -> $output {
                self.0.$method(value, weaken(order))
            }
        )*

        #[track_caller]
        pub fn load(&self, order: Ordering) -> $value {
            self.0.load(weaken(order))
        }

        #[track_caller]
        pub fn swap(&self, value: $value, order: Ordering) -> $value {
            if !is_weakened() {
                return self.0.swap(value, order);
            }
            let old = self.0.load(Ordering::Relaxed);
            self.0.store(value, Ordering::Relaxed);
            old
        }
    };
}

macro_rules! integer {
    ($name:ident, $value:ty) => {
        #[derive(Default)]
        pub struct $name(atomic::$name);

        #[allow(dead_code)]
        impl $name {
            pub fn new(value: $value) -> Self {
                Self(atomic::$name::new(value))
            }

            forward!($value: store -> (), fetch_add -> $value, fetch_sub -> $value, fetch_and -> $value, fetch_or -> $value);

            #[track_caller]
            pub fn fetch_update(
                &self,
                set: Ordering,
                fetch: Ordering,
                update: impl FnMut($value) -> Option<$value>,
            ) -> Result<$value, $value> {
                self.0.fetch_update(weaken(set), weaken(fetch), update)
            }
        }
    };
}

integer!(AtomicU32, u32);
integer!(AtomicU64, u64);
integer!(AtomicUsize, usize);

pub struct AtomicPtr<T>(atomic::AtomicPtr<T>);

impl<T> AtomicPtr<T> {
    pub fn new(value: *mut T) -> Self {
        Self(atomic::AtomicPtr::new(value))
    }

    forward!(*mut T: store -> ());

    #[track_caller]
    pub fn compare_exchange(
        &self,
        old: *mut T,
        new: *mut T,
        success: Ordering,
        failure: Ordering,
    ) -> Result<*mut T, *mut T> {
        self.0.compare_exchange(old, new, weaken(success), weaken(failure))
    }
}
