/// Returns from an export by way of another libuv's function of the same name, if the call came
/// from a library that has only now been found to belong on that one. See `takeover::diversion`.
macro_rules! divert {
    ($function:ident($($argument:ident),*)) => {
        #[cfg(all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")))]
        if let Some(address) = crate::sys::takeover::diversion(const {
            match std::ffi::CStr::from_bytes_with_nul(concat!(stringify!($function), "\0").as_bytes()) {
                Ok(name) => name,
                Err(_) => unreachable!(),
            }
        }) {
            // Ours serves only to give the pointer its type.
            let mut theirs: unsafe extern "C" fn($(divert!(@infer $argument)),*) -> _ = $function;
            // SAFETY: libuv's function of this name has the same signature and the same contract.
            unsafe {
                (&raw mut theirs).cast::<usize>().write(address);
                return theirs($($argument),*);
            }
        }
    };
    (@infer $argument:ident) => { _ };
}
pub(super) use divert;
