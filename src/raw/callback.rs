//! C function pointers of any arity, so that the engine can call them all in one place.

pub trait Callback<Arguments>: Copy {
    type Output;

    fn call(self, arguments: Arguments) -> Self::Output;

    /// Where the function is, for naming it in reports.
    fn address(self) -> usize;
}

macro_rules! callback_taking {
    ($($argument:ident: $kind:ident),+) => {
        impl<Output, $($kind),+> Callback<($($kind,)+)> for extern "C-unwind" fn($($kind),+) -> Output {
            type Output = Output;

            #[inline(always)]
            fn call(self, ($($argument,)+): ($($kind,)+)) -> Output {
                self($($argument),+)
            }

            #[inline(always)]
            fn address(self) -> usize {
                self as usize
            }
        }
    };
}

callback_taking!(a: A);
callback_taking!(a: A, b: B);
callback_taking!(a: A, b: B, c: C);
callback_taking!(a: A, b: B, c: C, d: D);
callback_taking!(a: A, b: B, c: C, d: D, e: E);
