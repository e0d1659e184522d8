//! The format of an IPC pipe, which is libuv's, since the process at the other end may be running on that.
//!
//! Each write is one frame. Its numbers have four bytes each, and are little-endian.
//!
//! | Bytes | Hold |
//! |---|---|
//! | 4 | Flags: 1 if there is data, 2 if there is a socket, 4 if that socket is a connection |
//! | 4 | Zero, but any value is accepted |
//! | 4 | The length of the data |
//! | 4 | Zero |
//! | 628, with a socket | Its `WSAPROTOCOL_INFOW` |
//! | 4, with a socket | Zero, or the Winsock error that its `bind` has yet to report |
//! | The rest | The data |

use windows_sys::Win32::Networking::WinSock::{AF_INET, AF_INET6, SOCK_STREAM, WSAEADDRINUSE};

use crate::abi::{Error, Result};
use crate::platform::windows::handles::tcp::SharedSocket;
use crate::sys::pipe::{DescriptionBytes, description_from_bytes, description_to_bytes};

const HAS_DATA: u32 = 1;
const HAS_SOCKET: u32 = 2;
const IS_CONNECTION: u32 = 4;

const FIXED_LEN: usize = 16;
const SOCKET_LEN: usize = size_of::<DescriptionBytes>() + 4;

/// What libuv reports for a frame that makes no sense.
const MALFORMED: Error = Error::ECONNABORTED;

/// All of a frame that comes before its data.
pub struct Header {
    pub data_len: u32,
    pub socket: Option<SharedSocket>,
}

impl Header {
    pub fn encode(&self) -> Vec<u8> {
        let data_flag = if self.data_len > 0 { HAS_DATA } else { 0 };
        let socket_flags = match &self.socket {
            None => 0,
            Some(socket) if socket.is_connection => HAS_SOCKET | IS_CONNECTION,
            Some(_) => HAS_SOCKET,
        };
        let mut bytes = [data_flag | socket_flags, 0, self.data_len, 0].map(u32::to_le_bytes).concat();
        if let Some(socket) = &self.socket {
            bytes.extend(description_to_bytes(socket.description));
            bytes.extend((if socket.is_address_in_use { WSAEADDRINUSE } else { 0 }).to_le_bytes());
        }
        bytes
    }

    /// How long the header that starts with `bytes` is, as far as they tell.
    pub fn len(bytes: &[u8]) -> Result<usize> {
        let Some([flags, _, data_len, reserved]) = fixed_part(bytes) else { return Ok(FIXED_LEN) };
        match flags & !HAS_DATA {
            _ if reserved != 0 || flags & HAS_DATA == 0 && data_len != 0 => Err(MALFORMED),
            0 => Ok(FIXED_LEN),
            others if others & !IS_CONNECTION == HAS_SOCKET => Ok(FIXED_LEN + SOCKET_LEN),
            _ => Err(MALFORMED),
        }
    }

    /// `None` if `bytes` are only its start. They come from another process, and may be anything.
    pub fn decode(bytes: &[u8]) -> Result<Option<Self>> {
        let len = Self::len(bytes)?;
        let Some([flags, _, data_len, _]) = fixed_part(bytes).filter(|_| bytes.len() == len) else {
            return Ok(None);
        };
        let socket = match &bytes[FIXED_LEN..] {
            [] => None,
            socket => Some(decode_socket(socket, flags & IS_CONNECTION != 0).ok_or(MALFORMED)?),
        };
        Ok(Some(Self { data_len, socket }))
    }
}

fn fixed_part(bytes: &[u8]) -> Option<[u32; 4]> {
    bytes.as_chunks().0.first_chunk().map(|numbers| numbers.map(u32::from_le_bytes))
}

fn decode_socket(bytes: &[u8], is_connection: bool) -> Option<SharedSocket> {
    let (description, error) = bytes.split_first_chunk()?;
    let description = description_from_bytes(*description);
    let is_tcp = description.iSocketType == SOCK_STREAM
        && matches!(description.iAddressFamily.try_into(), Ok(AF_INET | AF_INET6));
    is_tcp.then_some(SharedSocket { description, is_connection, is_address_in_use: error != [0; 4] })
}
