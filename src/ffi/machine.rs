use std::ffi::{c_char, c_int, c_uint};

use super::convert::status;
use super::layout::layout;
use super::output::{TextOutput, fill, free_array, give_array};
use crate::abi::*;
use crate::host::capacity;
use crate::sys::{self, Cpu, InterfaceAddress, identity};

layout!(uv_cpu_info_t => Cpu { model: model, speed: megahertz, cpu_times: times });
layout!(uv_interface_address_t => InterfaceAddress {
    name: name, phys_addr: hardware_address, is_internal: is_loopback, address: address, netmask: netmask,
});

/// The operating system's name, release and version, and the processor's architecture.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_uname(buffer: *mut uv_utsname_t) -> c_int {
    status(|| unsafe { fill(buffer, identity::system_names) })
}

/// The host's name. Sizes work as in `uv_os_getenv`, and `UV_MAXHOSTNAMESIZE` is always enough.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_os_gethostname(buffer: *mut c_char, size: *mut usize) -> c_int {
    status(|| {
        let output = unsafe { TextOutput::new(buffer, size) }?;
        identity::with_host_name(|name| output.write(name))
    })
}

/// Seconds since the system started.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_uptime(uptime: *mut f64) -> c_int {
    status(|| unsafe { fill(uptime, sys::uptime_seconds) })
}

/// Writes three numbers: the load over the last 1, 5 and 15 minutes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_loadavg(avg: *mut f64) {
    unsafe { avg.cast::<[f64; 3]>().write(sys::load_averages().unwrap_or_default()) };
}

/// The machine's physical memory in bytes, or 0 if unknown.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_total_memory() -> u64 {
    sys::total_memory().unwrap_or(0)
}

/// The bytes that the machine can provide without swapping, or 0 if unknown.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_free_memory() -> u64 {
    sys::free_memory().unwrap_or(0)
}

/// The lowest limit in bytes from the process's cgroup, its ancestors, `RLIMIT_AS` and `RLIMIT_DATA`.
/// `UINT64_MAX` if there is a cgroup but no limit, and 0 if there is neither.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_constrained_memory() -> u64 {
    capacity::memory_limit().unwrap_or(0)
}

/// The part of `uv_get_free_memory` that the process's cgroup and its ancestors still allow.
#[unsafe(no_mangle)]
pub extern "C" fn uv_get_available_memory() -> u64 {
    capacity::available_memory().unwrap_or(0)
}

/// How many CPUs the calling thread's affinity and the cgroup quotas allow, and at least 1.
#[unsafe(no_mangle)]
pub extern "C" fn uv_available_parallelism() -> c_uint {
    capacity::parallelism()
}

/// Describes the online CPUs in an array, to be freed with `uv_free_cpu_info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_cpu_info(cpu_infos: *mut *mut uv_cpu_info_t, count: *mut c_int) -> c_int {
    status(|| unsafe { give_array(cpu_infos, count, sys::cpus) })
}

/// Frees what `uv_cpu_info` returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_free_cpu_info(cpu_infos: *mut uv_cpu_info_t, _count: c_int) {
    unsafe { free_array(cpu_infos) };
}

/// Lists the addresses of the running interfaces in an array, to be freed with `uv_free_interface_addresses`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_interface_addresses(
    addresses: *mut *mut uv_interface_address_t,
    count: *mut c_int,
) -> c_int {
    status(|| unsafe { give_array(addresses, count, sys::interface_addresses) })
}

/// Frees what `uv_interface_addresses` returned.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn uv_free_interface_addresses(addresses: *mut uv_interface_address_t, _count: c_int) {
    unsafe { free_array(addresses) };
}
