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

    /// Points to an object that will not move.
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

    pub fn part<Part>(self) -> Ptr<Part>
    where
        T: Embeds<Part>,
    {
        // SAFETY: `embeds!` takes the offset from a field of that type, so it is in bounds.
        Ptr(unsafe { self.0.byte_add(T::OFFSET) }.cast())
    }

    /// The object that this one is a field of.
    pub fn owner<Owner: Embeds<T>>(self) -> Ptr<Owner> {
        // SAFETY: by the contract on downcasts, `self` lies at this offset in an `Owner`.
        Ptr(unsafe { self.0.byte_sub(Owner::OFFSET) }.cast())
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

/// Says where a `Part` lies inside `Self`. Implement it only through [`embeds!`].
pub trait Embeds<Part> {
    const OFFSET: usize;
}

/// `embeds!(Timer, entry.handle: Handle)` lets a [`Ptr`] move between the whole and that field.
macro_rules! embeds {
    ($owner:ty, $($field:ident).+ : $part:ty) => {
        impl $crate::raw::Embeds<$part> for $owner {
            const OFFSET: usize = {
                let _has_that_type: fn(&$owner) -> *const $part = |owner| &raw const owner.$($field).+;
                std::mem::offset_of!($owner, $($field).+)
            };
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

/// A cell that may hold a heap object, and lends it out as a [`Ptr`].
///
/// Nothing drops the caller's objects, so one that holds an `Owned` must [`take`](Self::take) it.
#[repr(transparent)]
pub struct Owned<T: ?Sized>(Cell<Option<NonNull<T>>>);

impl<T: ?Sized> Owned<T> {
    pub const fn empty() -> Self {
        Self(Cell::new(None))
    }

    pub fn new(object: Box<T>) -> Self {
        Self(Cell::new(Some(NonNull::from(Box::leak(object)))))
    }

    pub fn get(&self) -> Option<Ptr<T>> {
        self.0.get().map(Ptr)
    }

    /// Stores `object`, and drops the one that was here.
    pub fn put(&self, object: Box<T>) -> Ptr<T> {
        let object = NonNull::from(Box::leak(object));
        drop(Self(Cell::new(self.0.replace(Some(object)))));
        Ptr(object)
    }

    pub fn take(&self) -> Option<Box<T>> {
        // SAFETY: the pointer came from `Box::leak`, and taking it leaves no second owner.
        self.0.take().map(|object| unsafe { Box::from_raw(object.as_ptr()) })
    }
}

impl<T: ?Sized> Default for Owned<T> {
    fn default() -> Self {
        Self::empty()
    }
}

impl<T: ?Sized> Drop for Owned<T> {
    fn drop(&mut self) {
        self.take();
    }
}
