//! Pointers to objects that stay in place and are changed only through cells.

use std::cell::Cell;
use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ops::Deref;
use std::ptr::NonNull;

/// A copyable pointer to a live object.
///
/// It never gives `&mut`, because any callback may re-enter the library and reach the same object.
#[repr(transparent)]
pub struct Ptr<T: ?Sized>(NonNull<T>);

impl<T: ?Sized> Ptr<T> {
    /// # Safety
    /// `pointer` is null, or points to an initialised `T` that keeps the contract of [`crate::raw`].
    pub unsafe fn new(pointer: *const T) -> Option<Self> {
        NonNull::new(pointer.cast_mut()).map(Self)
    }

    /// Points to an object that will not move. Nothing checks that: see the contract on lifetime.
    pub fn to(object: &T) -> Self {
        Self(NonNull::from(object))
    }

    pub fn as_raw(self) -> *mut T {
        self.0.as_ptr()
    }
}

impl<T> Ptr<T> {
    /// The same object as C sees it.
    pub fn as_c<C: CStruct<Inner = T>>(self) -> *mut C {
        self.as_raw().cast()
    }

    #[inline(always)]
    pub fn part<Part>(self) -> Ptr<Part>
    where
        T: Embeds<Part>,
    {
        let part = self.as_raw().wrapping_byte_add(T::OFFSET).cast::<Part>();
        // The optimiser removes this for every true `Embeds`.
        assert!(std::ptr::eq(part, T::field(&self)), "`Embeds` gives a false offset");
        // SAFETY: it is the address of a field, so it is not null.
        Ptr(unsafe { NonNull::new_unchecked(part) })
    }

    /// The object that this one is a field of. See the contract on downcasts.
    #[inline(always)]
    pub fn owner<Owner: Embeds<T>>(self) -> Ptr<Owner> {
        debug_assert!(Owner::may_own(&self), "a downcast to the wrong type");
        // SAFETY: by the contract on downcasts, `self` lies at this offset in an `Owner`.
        let owner: Ptr<Owner> = Ptr(unsafe { self.0.byte_sub(Owner::OFFSET) }.cast());
        assert!(std::ptr::eq(self.as_raw(), Owner::field(&owner)), "`Embeds` gives a false offset");
        owner
    }
}

impl<T: ?Sized> Deref for Ptr<T> {
    type Target = T;

    fn deref(&self) -> &T {
        // SAFETY: the object is live by the contract on lifetime, and no `&mut` to it exists.
        unsafe { self.0.as_ref() }
    }
}

impl<T: ?Sized> Clone for Ptr<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Ptr<T> {}

impl<T: ?Sized> PartialEq for Ptr<T> {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::addr_eq(self.as_raw(), other.as_raw())
    }
}

/// Says where a `Part` lies inside `Self`. [`Ptr`] holds the offset to the field, so it cannot be false.
pub trait Embeds<Part> {
    const OFFSET: usize;

    fn field(&self) -> &Part;

    /// False if `part` shows that it is in some other type. Debug builds check each downcast with it.
    fn may_own(_part: &Part) -> bool {
        true
    }
}

/// `embeds!(Timer, entry.handle: Handle)` lets a [`Ptr`] move between the whole and that field. For a handle or
/// a request, end it with `, kind UV_TIMER` to have downcasts checked.
macro_rules! embeds {
    ($owner:ty, $($field:ident).+ : $part:ty $(, $($tag:ident).+ $($kind:ident)|+)?) => {
        impl $crate::raw::Embeds<$part> for $owner {
            const OFFSET: usize = std::mem::offset_of!($owner, $($field).+);

            #[inline(always)]
            fn field(&self) -> &$part {
                &self.$($field).+
            }

            $(fn may_own(part: &$part) -> bool {
                [$($crate::abi::$kind),+].contains(&part.$($tag).+)
            })?
        }
    };
}
pub(crate) use embeds;

/// A struct of the C API, and the Rust type that lives in its memory.
///
/// # Safety
/// `Inner` fits in `Self`, and has each public field where C expects it.
pub unsafe trait CStruct {
    type Inner;
}

/// The `void* data` that C keeps at the start of each of its objects.
pub type UserData = Cell<*mut c_void>;

/// The caller's memory for a `T` that begins with [`UserData`], before it is initialised.
pub struct Vacant<T>(NonNull<T>);

impl<T> Vacant<T> {
    /// # Safety
    /// `pointer` is null, or has room for a `T` that will keep the contract of [`crate::raw`].
    pub unsafe fn new(pointer: *mut T) -> Option<Self> {
        NonNull::new(pointer).map(Self)
    }

    /// Whether `address` lies in the memory that [`Self::fill`] overwrites.
    pub fn holds<U>(&self, address: *const U) -> bool {
        address.addr().wrapping_sub(self.0.addr().get()) < size_of::<T>()
    }

    /// Whatever an earlier use of the memory left in one field, for carrying it over.
    pub fn leftover<Field>(&self) -> Cell<MaybeUninit<Field>>
    where
        T: Embeds<Cell<MaybeUninit<Field>>>,
    {
        // SAFETY: the field is in bounds, and any bytes are valid for its type.
        unsafe { self.0.byte_add(T::OFFSET).cast().read() }
    }

    /// Moves `value` in, but keeps `data`, which C may have set already.
    #[inline]
    pub fn fill(self, value: T) -> Ptr<T> {
        const { assert!(size_of::<T>() >= size_of::<UserData>()) };
        let data = self.0.cast::<MaybeUninit<*mut c_void>>();
        // SAFETY: `new` promised room for a `T`, whose first word is `data`.
        unsafe {
            let kept = data.read();
            self.0.write(value);
            data.write(kept);
        }
        Ptr(self.0)
    }
}

/// A heap object that is lent out as a [`Ptr`], inside a caller's object, which nothing drops.
#[repr(transparent)]
pub struct Owned<T>(Cell<Option<NonNull<T>>>);

impl<T> Owned<T> {
    pub fn new(object: Box<T>) -> Self {
        Self(Cell::new(Some(NonNull::from(Box::leak(object)))))
    }

    pub fn get(&self) -> Option<Ptr<T>> {
        self.0.get().map(Ptr)
    }

    /// The object, which `create` makes if there is none yet.
    #[cfg(windows)]
    pub fn get_or_create<E>(&self, create: impl FnOnce() -> Result<Box<T>, E>) -> Result<Ptr<T>, E> {
        let object =
            self.0.get().map_or_else(|| create().map(|object| NonNull::from(Box::leak(object))), Ok)?;
        self.0.set(Some(object));
        Ok(Ptr(object))
    }

    /// # Safety
    /// No `Ptr` that [`Self::get`] gave is used again.
    pub unsafe fn free(&self) {
        // SAFETY: the pointer came from `Box::leak`, and taking it leaves no second owner.
        drop(self.0.take().map(|object| unsafe { Box::from_raw(object.as_ptr()) }));
    }
}

impl<T> Default for Owned<T> {
    fn default() -> Self {
        Self(Cell::new(None))
    }
}
