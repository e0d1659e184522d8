//! The library's pointers and hand-overs, over loom's primitives.

#[path = "../../../src/raw/atomic.rs"]
pub mod atomic;
#[path = "../../../src/raw/lock.rs"]
mod lock;
#[path = "../../../src/raw/ptr.rs"]
mod ptr;

pub use lock::{Guard, lock};
pub(crate) use ptr::embeds;
pub use ptr::{Embeds, Ptr};

pub mod alloc {
    use crate::abi::Result;

    pub fn with_system_allocator<T>(action: impl FnOnce() -> T) -> T {
        action()
    }

    pub fn try_box<T>(value: T) -> Result<Box<T>> {
        Ok(Box::new(value))
    }

    /// Every execution leaks a pool, so its table of seats is cut to what the models use.
    pub fn try_slice<T>(len: usize, make: impl FnMut() -> T) -> Result<Box<[T]>> {
        Ok(std::iter::repeat_with(make).take(len.min(2)).collect())
    }

    pub fn try_reserve<T>(items: &mut Vec<T>, more: usize) -> Result<()> {
        items.reserve(more);
        Ok(())
    }
}

pub mod sync {
    pub use loom::sync::atomic::{AtomicBool, Ordering};
    pub use loom::sync::{Condvar, Mutex, MutexGuard};

    pub use crate::weakening::{AtomicPtr, AtomicU32, AtomicU64, AtomicUsize, fence, fence_after_update};

    /// `std`'s, with its ordering made known to loom. Only one thread may initialise it.
    pub struct OnceLock<T> {
        is_set: AtomicBool,
        value: std::sync::OnceLock<T>,
    }

    impl<T> OnceLock<T> {
        pub fn new() -> Self {
            Self { is_set: AtomicBool::new(false), value: std::sync::OnceLock::new() }
        }

        pub fn get(&self) -> Option<&T> {
            self.is_set.load(Ordering::Acquire).then(|| self.value.get()).flatten()
        }

        pub fn get_or_init(&self, make: impl FnOnce() -> T) -> &T {
            let value = self.value.get_or_init(make);
            self.is_set.store(true, Ordering::Release);
            value
        }
    }
}
