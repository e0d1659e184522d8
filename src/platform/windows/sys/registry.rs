//! Reading values under `HKEY_LOCAL_MACHINE`.

use std::ptr::null_mut;

use windows_sys::Win32::Foundation::ERROR_SUCCESS;
use windows_sys::Win32::System::Registry::*;

use super::wide;

/// `None` if it is missing, or longer than any name that we read.
pub fn text(key: &str, name: &str) -> Option<Vec<u16>> {
    read::<512>(key, name, RRF_RT_REG_SZ).map(|units| wide::until_nul(&units).to_vec())
}

pub fn number(key: &str, name: &str) -> Option<u32> {
    read(key, name, RRF_RT_REG_DWORD).map(|[low, high]| u32::from(high) << 16 | u32::from(low))
}

fn read<const UNITS: usize>(key: &str, name: &str, kind: REG_ROUTINE_FLAGS) -> Option<[u16; UNITS]> {
    let (key, name) = (wide::encode(key.as_bytes()).ok()?, wide::encode(name.as_bytes()).ok()?);
    let mut value = [0; UNITS];
    let (room, mut size) = (value.as_mut_ptr().cast(), size_of_val(&value) as u32);
    // SAFETY: both names end in NUL, and the buffer's true size is passed.
    let error = unsafe {
        RegGetValueW(HKEY_LOCAL_MACHINE, key.as_ptr(), name.as_ptr(), kind, null_mut(), room, &mut size)
    };
    (error == ERROR_SUCCESS).then_some(value)
}
