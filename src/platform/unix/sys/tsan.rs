//! Tells ThreadSanitizer how our atomics order the program's memory.
//!
//! A program may be built with the sanitizer while this library is not. The sanitizer then sees none of
//! our atomics and locks, and would report each job and wake-up as a race. Without it, these do nothing.

type Annotation = Option<unsafe extern "C" fn(*const ())>;

// A weak reference is null where nothing defines the symbol. Stable Rust can write one only in assembly.
#[cfg(not(target_os = "macos"))]
std::arch::global_asm!(
    ".weak __tsan_func_entry",
    ".weak __tsan_acquire",
    ".weak __tsan_release",
    ".pushsection .data.rel.ro.tsan_annotations, \"aw\"",
    ".balign 8",
    ".globl TSAN_ANNOTATIONS",
    ".hidden TSAN_ANNOTATIONS",
    "TSAN_ANNOTATIONS: .quad __tsan_func_entry, __tsan_acquire, __tsan_release",
    ".popsection",
);

#[repr(C)]
struct Annotations {
    /// Never called. Go's race detector lacks it, and has other functions under the two names below.
    proof_of_c_runtime: Annotation,
    acquire: Annotation,
    release: Annotation,
}

#[cfg(not(target_os = "macos"))]
#[inline]
fn annotations() -> &'static Annotations {
    unsafe extern "C" {
        safe static TSAN_ANNOTATIONS: Annotations;
    }
    &TSAN_ANNOTATIONS
}

/// Apple's linker wants to know which library defines even a weak symbol, so here they are looked up at load.
#[cfg(target_os = "macos")]
#[inline]
fn annotations() -> &'static Annotations {
    static FOUND: std::sync::OnceLock<Annotations> = std::sync::OnceLock::new();

    super::at_load!(look_up());

    fn look_up() {
        let names = [c"__tsan_func_entry", c"__tsan_acquire", c"__tsan_release"];
        // SAFETY: each symbol is null or such a function. Reading the failure hides it from the program.
        let [proof_of_c_runtime, acquire, release] = names.map(|name| unsafe {
            let address = libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr());
            libc::dlerror();
            std::mem::transmute::<*mut libc::c_void, Annotation>(address)
        });
        _ = FOUND.set(Annotations { proof_of_c_runtime, acquire, release });
    }

    FOUND.get().unwrap_or(&Annotations { proof_of_c_runtime: None, acquire: None, release: None })
}

#[inline]
pub fn is_present() -> bool {
    annotations().proof_of_c_runtime.is_some()
}

/// What this thread has done so far comes before any later [`acquire`] of `object`.
#[inline]
pub fn release<T>(object: &T) {
    annotate(annotations().release, object);
}

#[inline]
pub fn acquire<T>(object: &T) {
    annotate(annotations().acquire, object);
}

#[inline]
fn annotate<T>(annotation: Annotation, object: &T) {
    if let Some(annotation) = annotation.filter(|_| is_present()) {
        // SAFETY: the sanitizer uses the address only as a key.
        unsafe { annotation(std::ptr::from_ref(object).cast()) };
    }
}
