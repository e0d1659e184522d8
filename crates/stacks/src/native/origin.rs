//! Telling the program's own compiled code from its libraries' and its runtime's.

use std::path::Path;

use super::address_space::Module;
use crate::Origin;

/// `None` if that depends on the function.
pub fn of_module(module: &Module, interpreter: Option<&Path>) -> Option<Origin> {
    const RUNTIME_LIBRARIES: &str = "[vdso] ld libc libc++ libc++abi libdl libgcc_s libgyre libm libnode \
                                     libpthread libresolv librt libstdc++ libuv libv8";
    const SYSTEM_DIRECTORIES: [&str; 4] = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"];

    let path = module.path.to_string_lossy();
    let stem = path.rsplit('/').next()?.split(['.', '-']).next()?;
    // An interpreter's own libraries are installed beside it, as in PREFIX/bin/node and PREFIX/lib/libssl.so.
    let is_interpreters = interpreter.is_some_and(|it| {
        let libraries = it.ancestors().nth(2).map(|prefix| prefix.join("lib"));
        let directory = module.path.parent();
        module.is_executable && stem.starts_with("python")
            || module.path == it
            || !module.is_executable && (directory == libraries.as_deref() || directory == it.parent())
    });
    if is_interpreters || path.contains("/lib-dynload/") || RUNTIME_LIBRARIES.split(' ').any(|it| it == stem)
    {
        Some(Origin::Runtime)
    } else if module.is_executable {
        None
    } else {
        let is_installed = SYSTEM_DIRECTORIES.iter().any(|it| module.path.starts_with(it));
        (is_installed || Origin::of_path(&path) == Origin::Dependency).then_some(Origin::Dependency)
    }
}

/// For code that may have been linked into the program from anywhere.
pub fn of_function(name: &str, file: Option<&str>) -> Origin {
    const RUNTIME_PREFIXES: &str = "uv__ gyre:: gyre. std:: core:: alloc:: __gnu_cxx:: _cgo crosscall";
    // A program's own function may begin so too, but then its debug information says whose it is.
    const LIKELY_RUNTIME_PREFIXES: &str = "uv_ gyre_ __ _start";
    const RUNTIME_SOURCES: &str = "/rustc/ /usr/include/ /include/c++/ /deps/uv/ /libuv/src/";
    const GO_LIBRARY: &str = "archive bufio bytes compress container context crypto database encoding errors fmt \
                              hash html image internal io log maps math mime net os path reflect regexp runtime \
                              slices sort strconv strings sync syscall text time unicode";

    let name = name.trim_start_matches(['<', '&']);
    let starts_with_any = |prefixes: &str| prefixes.split(' ').any(|it| name.starts_with(it));
    let go_package = name.split_once(['.', '/']).map(|it| it.0);
    let is_runtime = starts_with_any(RUNTIME_PREFIXES)
        || GO_LIBRARY.split(' ').any(|it| Some(it) == go_package)
        || match file {
            Some(file) => RUNTIME_SOURCES.split(' ').any(|it| file.contains(it)),
            None => starts_with_any(LIKELY_RUNTIME_PREFIXES),
        };
    if is_runtime { Origin::Runtime } else { file.map_or(Origin::Program, Origin::of_path) }
}
