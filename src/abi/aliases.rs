//! Names that cbindgen must not see, because the header declares them another way.

use std::ffi::{c_int, c_uint};

use super::*;

// The structs refer to each other, so include/uv/prelude.h declares these names ahead of them.
pub type uv_loop_t = uv_loop_s;
pub type uv_handle_t = uv_handle_s;
pub type uv_dir_t = uv_dir_s;
pub type uv_stream_t = uv_stream_s;
pub type uv_tcp_t = uv_tcp_s;
pub type uv_udp_t = uv_udp_s;
pub type uv_pipe_t = uv_pipe_s;
pub type uv_tty_t = uv_tty_s;
pub type uv_poll_t = uv_poll_s;
pub type uv_timer_t = uv_timer_s;
pub type uv_prepare_t = uv_prepare_s;
pub type uv_check_t = uv_check_s;
pub type uv_idle_t = uv_idle_s;
pub type uv_async_t = uv_async_s;
pub type uv_process_t = uv_process_s;
pub type uv_fs_event_t = uv_fs_event_s;
pub type uv_fs_poll_t = uv_fs_poll_s;
pub type uv_signal_t = uv_signal_s;
pub type uv_req_t = uv_req_s;
pub type uv_getaddrinfo_t = uv_getaddrinfo_s;
pub type uv_getnameinfo_t = uv_getnameinfo_s;
pub type uv_shutdown_t = uv_shutdown_s;
pub type uv_write_t = uv_write_s;
pub type uv_connect_t = uv_connect_s;
pub type uv_udp_send_t = uv_udp_send_s;
pub type uv_fs_t = uv_fs_s;
pub type uv_work_t = uv_work_s;
pub type uv_random_t = uv_random_s;
pub type uv_env_item_t = uv_env_item_s;
pub type uv_cpu_info_t = uv_cpu_info_s;
pub type uv_interface_address_t = uv_interface_address_s;
pub type uv_dirent_t = uv_dirent_s;
pub type uv_passwd_t = uv_passwd_s;
pub type uv_group_t = uv_group_s;
pub type uv_utsname_t = uv_utsname_s;
pub type uv_statfs_t = uv_statfs_s;
pub type uv_metrics_t = uv_metrics_s;
pub type uv_thread_options_t = uv_thread_options_s;
pub type uv_stdio_container_t = uv_stdio_container_s;
pub type uv_process_options_t = uv_process_options_s;

// Enums as they arrive from C, possibly out of range. cbindgen.toml pairs each with its Rust enum.
pub type uv_clock_id = c_uint;
pub type uv_dirent_type_t = c_uint;
pub type uv_handle_type = c_uint;
pub type uv_loop_option = c_uint;
pub type uv_membership = c_uint;
pub type uv_req_type = c_uint;
pub type uv_run_mode = c_uint;
pub type uv_stdio_flags = c_uint;
pub type uv_tty_mode_t = c_uint;
pub type uv_tty_vtermstate_t = c_uint;
pub type uv_fs_type = c_int;

#[cfg(all(unix, not(target_os = "freebsd")))]
pub use libc::pthread_once_t;

/// As in `<sys/_pthreadtypes.h>`. The `libc` crate lacks it.
#[cfg(target_os = "freebsd")]
#[repr(C)]
pub struct pthread_once_t {
    state: c_int,
    mutex: libc::pthread_mutex_t,
}
