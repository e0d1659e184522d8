//! Comparing another libuv's exports with ours.

use std::ffi::CStr;

use super::machine_code;
use super::refusal::Refusal;
use crate::abi::UV_VERSION_HEX;
use crate::sys::loader::{Object, Symbol};

/// Node 20's own addition. It only reads `UV_USE_IO_URING`, so it stays as it is.
const HARMLESS: &CStr = c"uv__node_patch_is_using_io_uring";

/// The minor version of libuv from which a complete copy has each function. Others date from 1.39 or before.
const ADDED: [(u32, &[&CStr]); 12] = [
    (40, &[c"uv_timer_get_due_in"]),
    (41, &[c"uv_pipe", c"uv_socketpair"]),
    (42, &[c"uv_try_write2"]),
    (44, &[c"uv_available_parallelism"]),
    (
        45,
        &[
            c"uv_clock_gettime",
            c"uv_cpumask_size",
            c"uv_get_available_memory",
            c"uv_metrics_info",
            c"uv_os_free_group",
            c"uv_os_get_group",
            c"uv_os_get_passwd2",
            c"uv_thread_getaffinity",
            c"uv_thread_getcpu",
            c"uv_thread_setaffinity",
        ],
    ),
    (46, &[c"uv_pipe_bind2", c"uv_pipe_connect2"]),
    (48, &[c"uv_thread_getpriority", c"uv_thread_setpriority"]),
    (49, &[c"uv_utf16_length_as_wtf8", c"uv_utf16_to_wtf8", c"uv_wtf8_length_as_utf16", c"uv_wtf8_to_utf16"]),
    (
        50,
        &[
            c"uv_getrusage_thread",
            c"uv_thread_detach",
            c"uv_thread_getname",
            c"uv_thread_setname",
            c"uv_udp_try_send2",
        ],
    ),
    (52, &[c"uv_tcp_keepalive_ex", c"uv_udp_open_ex"]),
    (53, &[c"uv_write_nwritten"]),
    // Only Gyre has it.
    (u32::MAX, &[c"uv_loop_run"]),
];

/// How the names start that a linker leaves out of a library when nothing there uses them.
const LEFT_OUT_IF_UNUSED: [&str; 20] = [
    "uv_barrier_",
    "uv_dl",
    "uv_exepath",
    "uv_freeaddrinfo",
    "uv_fs_get_",
    "uv_getaddrinfo",
    "uv_getnameinfo",
    "uv_handle_get_",
    "uv_handle_set_",
    "uv_handle_type_name",
    "uv_if_indexto",
    "uv_loop_get_",
    "uv_loop_set_",
    "uv_process_get_",
    "uv_random",
    "uv_req_",
    "uv_stream_get_",
    "uv_udp_get_send_",
    "uv_utf16_",
    "uv_wtf8_",
];

/// The `uv_` functions that one object exports, sorted by name.
pub struct Exports(pub Vec<Symbol>);

impl Exports {
    pub fn find(&self, name: &CStr) -> Option<Symbol> {
        self.0.binary_search_by_key(&name, |it| it.name).ok().map(|index| self.0[index])
    }

    /// Each of their functions with the address of ours, if we can stand in for all of them.
    /// `may_lack` names the functions that need not be there.
    pub fn pair_with(
        &self,
        holder: &Object,
        ours: &Self,
        may_lack: impl Fn(&CStr) -> bool,
    ) -> Result<Vec<(Symbol, usize)>, Refusal> {
        // It is read, not called: a runtime may export stubs of libuv's functions that end the process.
        let uv_version = self.find(c"uv_version");
        let version = uv_version.and_then(|it| machine_code::version_in(holder.code(it.address, it.size)?));
        if let Some(newer) = version.filter(|&version| version > UV_VERSION_HEX) {
            return Err(Refusal::Newer(newer));
        }
        let pair = |&theirs: &Symbol| match ours.find(theirs.name) {
            Some(ours) => Ok((theirs, ours.address)),
            None => Err(Refusal::UnknownFunction(theirs.name)),
        };
        let pairs = self.0.iter().filter(|it| it.name != HARMLESS).map(pair).collect::<Result<_, _>>()?;

        // A function that is there but not exported would go on running, on our loops and handles.
        uv_version.ok_or(Refusal::NotExported(c"uv_version"))?;
        let minor = version.ok_or(Refusal::UnknownVersion)? >> 8 & 0xff;
        let is_later = |name| ADDED.iter().any(|(since, names)| *since > minor && names.contains(&name));
        let mut absent = ours.0.iter().map(|it| it.name).filter(|name| self.find(name).is_none());
        absent
            .find(|&name| !is_later(name) && !may_lack(name))
            .map_or(Ok(pairs), |name| Err(Refusal::NotExported(name)))
    }
}

pub fn is_left_out_if_unused(name: &CStr) -> bool {
    LEFT_OUT_IF_UNUSED.iter().any(|start| name.to_bytes().starts_with(start.as_bytes()))
}
