//! Who and where this process is: its ids, its priority, and the names of its system.

use std::ffi::{c_char, c_int};
use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
use std::ptr::null_mut;

use windows_sys::Wdk::System::SystemServices::RtlGetVersion;
use windows_sys::Wdk::System::Threading::{NtQueryInformationProcess, ProcessBasicInformation};
use windows_sys::Win32::Foundation::ERROR_INVALID_PARAMETER;
use windows_sys::Win32::Networking::WinSock::GetHostNameW;
use windows_sys::Win32::System::SystemInformation::*;
use windows_sys::Win32::System::Threading::*;

use super::socket::check_socket;
use super::{check, prepare_process, registry, wide};
use crate::abi::*;

/// Each class stands for the nice values from its own up to that of the next.
const PRIORITY_CLASSES: [(c_int, PROCESS_CREATION_FLAGS); 6] = [
    (UV_PRIORITY_HIGHEST, REALTIME_PRIORITY_CLASS),
    (UV_PRIORITY_HIGH, HIGH_PRIORITY_CLASS),
    (UV_PRIORITY_ABOVE_NORMAL, ABOVE_NORMAL_PRIORITY_CLASS),
    (UV_PRIORITY_NORMAL, NORMAL_PRIORITY_CLASS),
    (UV_PRIORITY_BELOW_NORMAL, BELOW_NORMAL_PRIORITY_CLASS),
    (UV_PRIORITY_LOW, IDLE_PRIORITY_CLASS),
];

/// Windows 11 still calls itself Windows 10 in the registry.
const FIRST_BUILD_OF_WINDOWS_11: u32 = 22_000;

pub fn process_id() -> uv_pid_t {
    std::process::id() as uv_pid_t
}

/// The parent may have ended, and another process have its id. It is -1 if unknown.
pub fn parent_process_id() -> uv_pid_t {
    let mut basics = PROCESS_BASIC_INFORMATION::default();
    let (room, size) = ((&raw mut basics).cast(), size_of_val(&basics) as u32);
    // SAFETY: the struct is writable, and its true size is passed.
    let status = unsafe {
        NtQueryInformationProcess(GetCurrentProcess(), ProcessBasicInformation, room, size, null_mut())
    };
    if status < 0 { -1 } else { basics.InheritedFromUniqueProcessId as uv_pid_t }
}

/// Zero means this process.
fn open(process: uv_pid_t, access: PROCESS_ACCESS_RIGHTS) -> Result<OwnedHandle> {
    // SAFETY: it takes no pointer.
    let handle = unsafe { OpenProcess(access, 0, if process == 0 { process_id() } else { process } as u32) };
    match check((!handle.is_null()).into()) {
        // SAFETY: the handle is new.
        Ok(()) => Ok(unsafe { OwnedHandle::from_raw_handle(handle) }),
        Err(error) if error.is(ERROR_INVALID_PARAMETER) => Err(Error::ESRCH),
        Err(error) => Err(error.into()),
    }
}

/// Another user's process counts too.
pub fn process_exists(process: uv_pid_t) -> bool {
    process > 0 && open(process, PROCESS_QUERY_LIMITED_INFORMATION).err() != Some(Error::ESRCH)
}

pub fn nice_value(process: uv_pid_t) -> Result<c_int> {
    let process = open(process, PROCESS_QUERY_LIMITED_INFORMATION)?;
    // SAFETY: the handle is open.
    let class = unsafe { GetPriorityClass(process.as_raw_handle()) };
    check((class != 0).into())?;
    Ok(PRIORITY_CLASSES
        .iter()
        .find(|&&(_, known)| known == class)
        .map_or(UV_PRIORITY_LOW, |&(value, _)| value))
}

pub fn set_nice_value(process: uv_pid_t, value: c_int) -> Result<()> {
    let &(_, class) = PRIORITY_CLASSES.iter().rfind(|&&(least, _)| least <= value).ok_or(Error::EINVAL)?;
    let process = open(process, PROCESS_SET_INFORMATION)?;
    // SAFETY: the handle is open.
    Ok(check(unsafe { SetPriorityClass(process.as_raw_handle(), class) })?)
}

pub(super) fn system_info() -> SYSTEM_INFO {
    let mut info = SYSTEM_INFO::default();
    // SAFETY: the struct is writable.
    unsafe { GetSystemInfo(&mut info) };
    info
}

pub(super) fn system_version() -> OSVERSIONINFOW {
    let mut version =
        OSVERSIONINFOW { dwOSVersionInfoSize: size_of::<OSVERSIONINFOW>() as u32, ..Default::default() };
    // SAFETY: the struct is writable and states its size. `GetVersionExW` would go by the program's manifest.
    unsafe { RtlGetVersion(&mut version) };
    version
}

pub fn system_names() -> Result<uv_utsname_t> {
    let version = system_version();
    let release = format!("{}.{}.{}", version.dwMajorVersion, version.dwMinorVersion, version.dwBuildNumber);
    Ok(uv_utsname_t {
        sysname: field("Windows_NT"),
        release: field(&release),
        version: field(&product_name(&version)),
        machine: field(architecture()),
    })
}

fn field<const CAPACITY: usize>(text: &str) -> [c_char; CAPACITY] {
    let text = &text.as_bytes()[..text.floor_char_boundary(CAPACITY - 1)];
    std::array::from_fn(|index| text.get(index).map_or(0, |&byte| byte as c_char))
}

/// Such as "Windows 11 Pro", and then any service pack.
fn product_name(version: &OSVERSIONINFOW) -> String {
    let product = registry::text(r"SOFTWARE\Microsoft\Windows NT\CurrentVersion", "ProductName");
    let mut product = String::from_utf16_lossy(&product.unwrap_or_default());
    if version.dwBuildNumber >= FIRST_BUILD_OF_WINDOWS_11 {
        product = product.replacen("Windows 10", "Windows 11", 1);
    }
    let service_pack = String::from_utf16_lossy(wide::until_nul(&version.szCSDVersion));
    format!("{product} {service_pack}").trim().to_owned()
}

fn architecture() -> &'static str {
    // SAFETY: the system fills in this side of the union.
    match unsafe { system_info().Anonymous.Anonymous.wProcessorArchitecture } {
        PROCESSOR_ARCHITECTURE_AMD64 => "x86_64",
        PROCESSOR_ARCHITECTURE_ARM64 => "arm64",
        PROCESSOR_ARCHITECTURE_INTEL => "i686",
        _ => "unknown",
    }
}

pub fn with_host_name(read: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
    prepare_process();
    let mut name = [0; 256];
    // SAFETY: the buffer's true size is passed.
    check_socket(unsafe { GetHostNameW(name.as_mut_ptr(), name.len() as c_int) })?;
    read(&wide::decode(wide::until_nul(&name)))
}
