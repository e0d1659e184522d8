//! Annotations for ThreadSanitizer, which does not exist for Windows.

#[inline]
pub fn release<T>(_object: &T) {}

#[inline]
pub fn acquire<T>(_object: &T) {}
