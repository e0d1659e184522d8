//! Getting our library into a program, and explaining when that cannot work.

use std::ffi::{OsStr, OsString};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use rustix::process::{getgid, getuid};

use crate::symbols::{Binary, open_ordinary_file};

/// Beside the command's own folder: where it is installed, then where it is built.
const LIBRARY_PLACES: [&str; 2] = ["lib/gyre/libuv.so.1", "lib/libuv.so.1"];
/// Linux reads no more of a script than this to find its interpreter.
const LONGEST_FIRST_LINE: u64 = 256;

/// The value for `LD_PRELOAD`: our library, then whatever was there.
pub fn setting() -> Result<OsString, String> {
    let library = find_library()?;
    if library.as_os_str().as_bytes().iter().any(|byte| b" :".contains(byte)) {
        return Err(format!(
            "cannot preload {}: LD_PRELOAD cannot name a path that has a space or a colon. \
             Install Gyre in a folder without them.",
            library.display()
        ));
    }
    let all = [Some(library.into_os_string()), std::env::var_os("LD_PRELOAD").filter(|it| !it.is_empty())];
    Ok(all.into_iter().flatten().collect::<Vec<_>>().join(OsStr::new(":")))
}

fn find_library() -> Result<PathBuf, String> {
    let command = std::env::current_exe().map_err(|error| format!("cannot find my own file: {error}"))?;
    let prefix = command.ancestors().nth(2).unwrap_or(Path::new("/"));
    let places = LIBRARY_PLACES.map(|place| prefix.join(place));
    // The second place may hold the system's libuv.
    let is_ours = |path: &&PathBuf| Binary::open(path).is_some_and(|mut it| it.defines("gyre_version"));
    places.iter().find(is_ours).cloned().ok_or_else(|| {
        format!("Gyre's library is neither at {} nor at {}", places[0].display(), places[1].display())
    })
}

/// What will keep `program` from using our library, if its file shows that.
pub fn obstacle(program: &OsStr) -> Option<String> {
    let program = which::which(program).ok()?;
    let path = interpreter(&program).unwrap_or(program);
    let (mut binary, status) = (Binary::open(&path)?, path.metadata().ok()?);
    let changes_user = status.mode() & libc::S_ISUID != 0 && status.uid() != getuid().as_raw();
    let changes_group = status.mode() & libc::S_ISGID != 0 && status.gid() != getgid().as_raw();
    let cause = if changes_user || changes_group {
        "it is setuid or setgid, so the loader ignores LD_PRELOAD and Gyre ignores GYRE_MONITOR"
    } else if binary.defines("gyre_version") {
        return None;
    } else if binary.is_static() {
        "it is statically linked, so it loads no library"
    } else if binary.defines("uv_run") {
        "it has libuv built in. Use a build that links libuv.so.1, as conda-forge's Node does"
    } else {
        return None;
    };
    Some(format!("{} will not run on Gyre: {cause}.", path.display()))
}

/// For a program that showed no obstacle, and yet no loop.
pub fn why_unused(program: &OsStr) -> String {
    format!(
        "{} never ran a loop on Gyre. Either it does not use libuv, or it ended before uv_run, or it left the \
         work to a program that has libuv built in or did not inherit LD_PRELOAD and GYRE_MONITOR.",
        program.display()
    )
}

/// The program that a script's first line names, looking through `env`.
fn interpreter(script: &Path) -> Option<PathBuf> {
    let mut start = Vec::new();
    open_ordinary_file(script)?.take(LONGEST_FIRST_LINE).read_to_end(&mut start).ok()?;
    let start = String::from_utf8_lossy(start.strip_prefix(b"#!")?);
    let words = start.lines().next()?.split_whitespace();
    let mut programs =
        words.filter(|word| !word.ends_with("/env") && !word.starts_with('-') && !word.contains('='));
    which::which(programs.next()?).ok()
}
