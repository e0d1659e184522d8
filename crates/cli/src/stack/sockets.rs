//! What another process's descriptors lead to.

use std::collections::HashMap;
use std::net::{IpAddr, SocketAddr};

use crate::process;

const TCP_LISTEN: &str = "0A";

pub struct Sockets {
    pub pid: u32,
    /// By the name that a descriptor's link has.
    descriptions: HashMap<String, String>,
}

impl Sockets {
    pub fn of(pid: u32) -> Self {
        let tables = ["tcp", "tcp6", "udp", "udp6"]
            .map(|it| process::read(pid, &format!("net/{it}")).unwrap_or_default());
        let sockets = Vec::from_iter(tables.iter().flat_map(|table| table.lines()).filter_map(parse));
        let ports = Vec::from_iter(sockets.iter().filter(|it| it.is_listening).map(|it| it.local.port()));
        let describe = |it: &Socket| match it {
            Socket { is_listening: true, local, .. } => format!("listening on {local}"),
            Socket { local, remote, .. } if remote.port() == 0 => format!("bound to {local}"),
            Socket { local, .. } if ports.contains(&local.port()) => {
                format!("a client of port {}", local.port())
            }
            Socket { remote, .. } => format!("connected to {remote}"),
        };
        Self {
            pid,
            descriptions: sockets.iter().map(|it| (format!("socket:[{}]", it.inode), describe(it))).collect(),
        }
    }

    pub fn describe(&self, fd: u32) -> String {
        let link = std::fs::read_link(format!("/proc/{}/fd/{fd}", self.pid)).unwrap_or_default();
        let link = link.to_string_lossy();
        let name = ["stdin", "stdout", "stderr"]
            .get(fd as usize)
            .map_or(format!("descriptor {fd}"), |it| it.to_string());
        self.descriptions.get(&*link).cloned().unwrap_or_else(|| format!("{name}, {link}"))
    }
}

struct Socket<'a> {
    local: SocketAddr,
    remote: SocketAddr,
    is_listening: bool,
    inode: &'a str,
}

fn parse(line: &str) -> Option<Socket<'_>> {
    let fields = Vec::from_iter(line.split_whitespace());
    let [_, local, remote, state, _, _, _, _, _, inode, ..] = fields[..] else { return None };
    Some(Socket {
        local: address(local)?,
        remote: address(remote)?,
        is_listening: state == TCP_LISTEN,
        inode,
    })
}

/// The kernel prints an address as 32-bit words in the machine's byte order.
fn address(text: &str) -> Option<SocketAddr> {
    let (host, port) = text.split_once(':')?;
    let word = |start| u32::from_str_radix(host.get(start..start + 8)?, 16).ok().map(u32::to_ne_bytes);
    let bytes = Vec::from_iter((0..4).map_while(|index| word(8 * index)).flatten());
    let host =
        <[u8; 4]>::try_from(&*bytes).map(IpAddr::from).or(<[u8; 16]>::try_from(&*bytes).map(IpAddr::from));
    Some(SocketAddr::new(host.ok()?.to_canonical(), u16::from_str_radix(port, 16).ok()?))
}
