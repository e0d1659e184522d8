//! A monitored loop's figures as plain words.

use std::{ptr, slice};

use gyre_page::{Figure, Figures};

pub fn clear_figures(figures: &Figures) {
    let count = size_of::<Figures>() / size_of::<Figure>();
    // SAFETY: the figures are whole atomic words, and padding that is only written here.
    let words = unsafe { slice::from_raw_parts(ptr::from_ref(figures).cast::<Figure>(), count) };
    words.iter().for_each(|word| word.set(0));
}
