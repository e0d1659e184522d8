//! Standing in for a libuv that is built into the program or into one of its libraries.
//!
//! Half a takeover is memory corruption, since the two libraries lay out their private fields
//! differently. So everything is checked first, and whatever is in doubt stays on its own libuv.
//! `docs/takeover.md` lists the checks.

mod interface;
mod libraries;
#[cfg_attr(target_arch = "x86_64", path = "machine_code/x86_64.rs")]
#[cfg_attr(target_arch = "aarch64", path = "machine_code/aarch64.rs")]
mod machine_code;
mod program;
mod refusal;

use std::ffi::CStr;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};

use interface::Exports;
use refusal::Refusal;

use crate::sys::loader::{self, Object};
use crate::sys::settings;

const SONAME: &CStr = c"libuv.so.1";

/// On glibc, a library calls the function of this name, if there is one, before its constructors.
/// It is meant for gprof, and a program built for that has its own, which the loader finds first.
const LOAD_HOOK: &CStr = c"__gmon_start__";
const HAS_LOAD_HOOK: bool = cfg!(target_env = "gnu");
/// Our function for that. It takes the name only at run time, so that the linker never binds a
/// program to it. The last letters give both names the same hash.
const LOAD_HOOK_AS_EXPORTED: &CStr = c"gyre_private_hook_helkpxck";

/// The loader's count of loads, and the number of objects, when we last looked.
static LOADS_SEEN: AtomicU64 = AtomicU64::new(0);
static OBJECTS_SEEN: AtomicUsize = AtomicUsize::new(0);
static HAS_STARTED: AtomicBool = AtomicBool::new(false);
/// Read once, so that a program that changes its environment cannot change a verdict.
static IS_TURNED_OFF: OnceLock<bool> = OnceLock::new();
/// Whether libraries that are loaded later will be bound to us, and so need a look.
static IS_WATCHING: AtomicBool = AtomicBool::new(false);

/// What is loaded at the moment.
struct Process {
    /// The executable comes first.
    objects: Vec<Object>,
    gyre: Object,
    /// How many of the last objects may be new since the last look.
    new: usize,
}

/// Runs when this library is loaded.
pub fn start() {
    if HAS_STARTED.swap(true, Relaxed) {
        return;
    }
    // Linked from libuv.a, we are just a part of something else.
    let Some(process) = Process::look().filter(|it| it.gyre.soname() == Some(SONAME)) else { return };
    let program = &process.objects[0];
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
            process.objects.iter().filter(|it| !is_gyre(it)).for_each(|it| process.bind_back(it, program));
            return process.withdraw();
        }
        process.settle_beside_program(&process.objects[1..]);
    } else if let Some(first) = process.objects.iter().find(|it| has_libuv(it)) {
        process.settle(&process.objects);
        if process.keeps_own_libuv(first) {
            process.withdraw();
        }
    }
    IS_WATCHING.store(true, Relaxed);
    if let Some(hook) = process.gyre.function(LOAD_HOOK_AS_EXPORTED).filter(|_| HAS_LOAD_HOOK) {
        let _ = process.gyre.rename_symbol(hook, LOAD_HOOK);
    }
}

/// Runs when `dlopen` has bound some libraries.
pub fn libraries_loaded() {
    let Some(process) = Process::look() else { return };
    let program = &process.objects[0];
    let mut new = process.objects[process.objects.len() - process.new..].to_vec();
    // A Python program may load hundreds of libraries, and nearly all have nothing to do with libuv.
    if !new.iter().any(has_libuv) && !libraries::has_refused_any() {
        return;
    }
    // One that does not call the hook may have been running on us for a while.
    new.retain(|it| !HAS_LOAD_HOOK || it.binding(LOAD_HOOK).is_some());
    if has_libuv(program) || needs_libuv(program) {
        process.settle_beside_program(&new);
    } else {
        process.settle(&new);
    }
}

/// For the functions with which a use of libuv begins. A library can get that far before we have
/// seen it: in a constructor that runs before ours, or on musl, which has no hook. If it is then
/// bound back to its own libuv, this gives the function that the present call should have reached.
#[inline]
pub fn diversion(name: &CStr) -> Option<usize> {
    let has_missed_a_load =
        || !HAS_LOAD_HOOK && IS_WATCHING.load(Relaxed) && loader::load_count() != LOADS_SEEN.load(Relaxed);
    if !HAS_STARTED.load(Relaxed) {
        start();
    } else if has_missed_a_load() {
        libraries_loaded();
    } else {
        return None;
    }
    callers_binding(name)
}

#[cold]
fn callers_binding(name: &CStr) -> Option<usize> {
    let (objects, _) = loader::objects();
    let holder_of = |address| objects.iter().find(|it| it.contains(address));
    let gyre = holder_of(&raw const LOADS_SEEN as usize)?;
    objects.iter().any(has_libuv).then_some(())?;
    let caller = holder_of(loader::return_addresses().into_iter().find(|&it| !gyre.contains(it))?)?;
    Some(caller.binding(name)?.target()).filter(|&target| target != 0 && !gyre.contains(target))
}

fn is_turned_off() -> bool {
    *IS_TURNED_OFF.get_or_init(|| settings::switch(c"GYRE_TAKEOVER") == Some(false))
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
    /// None if we are a part of the executable.
    fn look() -> Option<Self> {
        let (objects, loads) = loader::objects();
        let gyre = *objects.iter().skip(1).find(|it| it.contains(&raw const LOADS_SEEN as usize))?;
        // glibc counts objects, and may have unloaded some. musl counts calls to `dlopen`, and unloads none.
        let loaded = loads.saturating_sub(LOADS_SEEN.swap(loads, Relaxed)) as usize;
        let grown = objects.len().saturating_sub(OBJECTS_SEEN.swap(objects.len(), Relaxed));
        let new = loaded.max(grown).min(objects.len() - 1);
        Some(Self { objects, gyre, new })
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
