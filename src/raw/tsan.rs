//! Tells ThreadSanitizer how our atomics order the program's memory.
//!
//! A program may be built with the sanitizer while this library is not. The sanitizer then sees none of
//! our atomics and locks, and would report each job and wake-up as a race. Without it, these do nothing.

type Annotation = Option<unsafe extern "C" fn(*const ())>;

// A weak reference is null where nothing defines the symbol. Stable Rust can write one only in assembly.
std::arch::global_asm!(
    ".weak __tsan_acquire",
    ".weak __tsan_release",
    ".pushsection .data.rel.ro.tsan_annotations, \"aw\"",
    ".balign 8",
    ".globl TSAN_ANNOTATIONS",
    ".hidden TSAN_ANNOTATIONS",
    "TSAN_ANNOTATIONS: .quad __tsan_acquire, __tsan_release",
    ".popsection",
);

#[repr(C)]
struct Annotations {
    acquire: Annotation,
    release: Annotation,
}

unsafe extern "C" {
    safe static TSAN_ANNOTATIONS: Annotations;
}

pub fn is_present() -> bool {
    TSAN_ANNOTATIONS.acquire.is_some()
}

/// What this thread has done so far comes before any later [`acquire`] of `object`.
#[inline]
pub fn release<T>(object: &T) {
    annotate(TSAN_ANNOTATIONS.release, object);
}

#[inline]
pub fn acquire<T>(object: &T) {
    annotate(TSAN_ANNOTATIONS.acquire, object);
}

#[inline]
fn annotate<T>(annotation: Annotation, object: &T) {
    if let Some(annotation) = annotation {
        // SAFETY: the sanitizer uses the address only as a key.
        unsafe { annotation(std::ptr::from_ref(object).cast()) };
    }
}
