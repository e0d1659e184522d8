//! The environment as a list.

use crate::abi::Result;
use crate::raw::alloc::try_push;
use crate::raw::{CArray, CText};
use crate::sys::environment::{SHORTEST_NAME, for_each_entry};

#[repr(C)]
pub struct Variable {
    pub name: CText,
    pub value: CText,
}

/// Leaves out entries that have no `=`.
pub fn variables() -> Result<CArray<Variable>> {
    let mut variables = Vec::new();
    for_each_entry(|entry| {
        let Some(equals) = (SHORTEST_NAME..entry.len()).find(|&index| entry[index] == b'=') else {
            return Ok(());
        };
        let (name, value) = (CText::new(&entry[..equals])?, CText::new(&entry[equals + 1..])?);
        try_push(&mut variables, Variable { name, value })
    })?;
    CArray::new(variables)
}
