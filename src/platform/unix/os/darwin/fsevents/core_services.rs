//! The functions of the CoreServices framework that FSEvents needs.
//!
//! The framework is opened on first use. Linking it would slow the start of every program, and make the
//! library impossible to build without Apple's SDK.

use std::ffi::{c_char, c_void};
use std::mem::transmute;

use crate::abi::{Error, Result};
use crate::sys::dynamic_library::DynamicLibrary;
use crate::sys::identity::process_id;
use crate::sys::process_lock::ProcessLock;

/// A reference to any of the framework's objects.
pub type Object = *mut c_void;

/// `FSEventStreamCallback`: the stream, the context's `info`, a count, and that many paths, flags and ids.
pub type Callback =
    unsafe extern "C" fn(Object, *const c_void, usize, *const *const c_char, *const u32, *const u64);

/// `FSEventStreamContext`.
#[repr(C)]
pub struct Context {
    pub version: isize,
    pub info: *const c_void,
    pub retain: unsafe extern "C" fn(*const c_void) -> *const c_void,
    pub release: unsafe extern "C" fn(*const c_void),
    pub describe: Option<unsafe extern "C" fn(*const c_void) -> Object>,
}

macro_rules! functions {
    ($($field:ident = $symbol:literal: fn($($parameter:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Clone, Copy)]
        pub struct CoreServices {
            $(pub $field: unsafe extern "C" fn($($parameter),*) $(-> $result)?,)*
        }

        impl CoreServices {
            fn find_in(library: &mut DynamicLibrary) -> Option<Self> {
                // SAFETY: each symbol is a function with the signature that Apple documents for it.
                unsafe {
                    Some(Self {$(
                        $field: transmute::<*mut c_void, Option<unsafe extern "C" fn($($parameter),*) $(-> $result)?>>(
                            library.symbol($symbol)?,
                        )?,
                    )*})
                }
            }
        }
    };
}

// The first three are CoreFoundation's, which CoreServices brings with it.
functions! {
    create_string = c"CFStringCreateWithFileSystemRepresentation": fn(Object, *const c_char) -> Object;
    create_array = c"CFArrayCreate": fn(Object, *const Object, isize, *const c_void) -> Object;
    release = c"CFRelease": fn(Object);
    current_event_id = c"FSEventsGetCurrentEventId": fn() -> u64;
    create_stream = c"FSEventStreamCreate": fn(Object, Callback, *const Context, Object, u64, f64, u32) -> Object;
    set_dispatch_queue = c"FSEventStreamSetDispatchQueue": fn(Object, Object);
    start_stream = c"FSEventStreamStart": fn(Object) -> u8;
    stop_stream = c"FSEventStreamStop": fn(Object);
    invalidate_stream = c"FSEventStreamInvalidate": fn(Object);
    release_stream = c"FSEventStreamRelease": fn(Object);
}

/// The functions, and the process that opened the framework.
static OPENED: ProcessLock<Option<(CoreServices, libc::pid_t)>> = ProcessLock::new(None);

impl CoreServices {
    /// `ENOTSUP` where it cannot be opened, or in a forked child of a process that has used it: the
    /// framework's threads and ports did not come along, and it would crash.
    pub fn get() -> Result<Self> {
        let opened = OPENED.with(|opened| {
            *opened = opened.or_else(|| Some((Self::open()?, process_id())));
            *opened
        });
        opened
            .filter(|&(_, opener)| opener == process_id())
            .map(|(functions, _)| functions)
            .ok_or(Error::ENOTSUP)
    }

    fn open() -> Option<Self> {
        let mut library =
            DynamicLibrary::open(Some(c"/System/Library/Frameworks/CoreServices.framework/CoreServices"));
        library.is_open().then(|| Self::find_in(&mut library))?
    }
}
