//! Ties each C struct to the Rust type that lives in it, checked at compile time.

/// `layout!(uv_timer_t => Timer { timeout: entry.deadline.millis })` pairs the two types, and
/// asserts that the second fits in the first and that each pair of fields has the same offset.
macro_rules! layout {
    ($c_struct:ty => $inner:ty { $($(#[$condition:meta])? $($c_field:ident).+ : $($field:ident).+),* $(,)? }) => {
        // SAFETY: the assertions below.
        unsafe impl $crate::raw::CStruct for $c_struct {
            type Inner = $inner;
        }

        const _: () = {
            assert!(size_of::<$inner>() <= size_of::<$c_struct>());
            assert!(align_of::<$inner>() <= align_of::<$c_struct>());
            $($(#[$condition])? assert!(
                std::mem::offset_of!($c_struct, $($c_field).+) == std::mem::offset_of!($inner, $($field).+)
            );)*
        };
    };
}
pub(crate) use layout;
