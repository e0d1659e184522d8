//! Standing in for a libuv that is built into the program or into one of its libraries.
//!
//! Half a takeover is memory corruption, since the two libraries lay out their private fields
//! differently. So everything is checked first, and whatever is in doubt stays on its own libuv.
//! `docs/takeover.md` lists the checks. All of this runs inside ELF constructors.

mod interface;
#[cfg_attr(target_arch = "x86_64", path = "jump/x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "jump/aarch64.rs")]
mod jump;
mod libraries;
mod program;
mod refusal;

use std::ffi::CStr;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use interface::Exports;
use refusal::Refusal;

use crate::sys::loader::{self, Object};
use crate::sys::settings;

const SONAME: &CStr = c"libuv.so.1";

/// On glibc, a library calls the function of this name, if there is one, before its constructors.
/// It is meant for gprof, and a program built for that has its own, which the loader finds first.
const LOAD_HOOK: &CStr = c"__gmon_start__";
/// Our function for that. It takes the name only at run time, so that the linker never binds a
/// program to it. The last letters give both names the same hash.
const LOAD_HOOK_AS_EXPORTED: &CStr = c"gyre_private_hook_helkpxck";

/// How many objects had ever been loaded when we last looked.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);

/// What is loaded at the moment.
struct Process {
    /// The executable comes first.
    objects: Vec<Object>,
    gyre: Object,
    /// How many of the last objects may be new since the last look.
    new: usize,
}

/// Runs once, when this library is loaded.
pub fn start() {
    let Some(process) = Process::look() else { return };
    let (program, others) = (&process.objects[0], &process.objects[1..]);
    // Another copy of Gyre that the loader finds first has the say.
    if process.objects.iter().find(|it| is_gyre(it)) != Some(&process.gyre) {
        return;
    }
    if !process.began_with_gyre() {
        if has_libuv(program) {
            Refusal::LoadedLate.report(None);
        }
        return;
    }

    if has_libuv(program) {
        let outcome = if is_turned_off() {
            Err(Refusal::TurnedOff)
        } else {
            program::take_over(program, &process.exports())
        };
        if let Err(refusal) = outcome {
            refusal.report(None);
            others.iter().filter(|it| !is_gyre(it)).for_each(|it| process.bind_back(it, program));
            return process.withdraw();
        }
        process.settle_beside_program(others);
    } else if others.iter().any(has_libuv) {
        // Their constructors ran before ours. A loop that one has made is Gyre's, and must stay so.
        if !loader::has_made_poller() {
            process.settle(&process.objects);
        }
        if others.iter().find(|it| has_libuv(it)).is_some_and(|it| process.keeps_own_libuv(it)) {
            process.withdraw();
        }
    }
    if let Some(hook) = process.gyre.function(LOAD_HOOK_AS_EXPORTED) {
        let _ = process.gyre.rename_symbol(hook, LOAD_HOOK);
    }
}

/// Runs when `dlopen` has bound some libraries, before any of their code.
pub fn libraries_loaded() {
    let Some(process) = Process::look() else { return };
    let new = &process.objects[process.objects.len() - process.new..];
    let program = &process.objects[0];
    if has_libuv(program) || needs_libuv(program) {
        process.settle_beside_program(new);
    } else {
        process.settle(new);
    }
}

fn is_turned_off() -> bool {
    settings::switch(c"GYRE_TAKEOVER") == Some(false)
}

fn is_gyre(object: &Object) -> bool {
    object.function(c"gyre_version").is_some()
}

/// Whether it exports a libuv other than Gyre, or enough of one to run a loop or act on a handle.
fn has_libuv(object: &Object) -> bool {
    let signs = [c"uv_run", c"uv_loop_init", c"uv_default_loop", c"uv_close", c"uv_version"];
    // A tracer defines a few such functions too, and passes each call on to libuv.so.1.
    let is_wrapper = || needs_libuv(object) && object.function(c"uv_version").is_none();
    signs.iter().any(|name| object.function(name).is_some()) && !is_gyre(object) && !is_wrapper()
}

fn needs_libuv(object: &Object) -> bool {
    object.needed().any(|name| name == SONAME)
}

impl Process {
    /// None if we were linked from libuv.a, and so are just a part of something else.
    fn look() -> Option<Self> {
        let (objects, loads) = loader::objects();
        let gyre = *objects.iter().skip(1).find(|it| it.contains(&raw const LOADS_SEEN as usize))?;
        let seen = LOADS_SEEN.swap(loads, Relaxed);
        let new = (loads.saturating_sub(seen) as usize).min(objects.len() - 1);
        (seen != 0 || gyre.soname() == Some(SONAME)).then_some(Self { objects, gyre, new })
    }

    fn exports(&self) -> Exports {
        Exports(self.gyre.uv_functions())
    }

    /// Whatever is preloaded comes before the C library, and whatever `dlopen` loads comes after it.
    fn began_with_gyre(&self) -> bool {
        let later = self.objects.iter().skip_while(|&it| *it != self.gyre);
        later.into_iter().any(|it| it.function(c"__libc_start_main").is_some())
    }

    /// Stops offering libuv in a program that runs on its own. An addon would otherwise find the
    /// functions that the program's version lacks, and call them with the program's handles.
    fn withdraw(&self) {
        // The loader has given us to whatever asked for libuv.so.1, which may not have bound everything yet.
        if !self.objects.iter().any(needs_libuv) {
            let _ = self.gyre.hide_symbols(&self.exports().0).and_then(|()| self.gyre.forget_soname());
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_load_hook_keeps_its_hash_when_renamed() {
        let hash = |name: &std::ffi::CStr| elf::hash::gnu_hash(name.to_bytes());
        assert_eq!(hash(super::LOAD_HOOK), hash(super::LOAD_HOOK_AS_EXPORTED));
    }
}
