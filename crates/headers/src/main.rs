//! Writes `uv.h`, `gyre.h`, `uv/errno.h`, `uv/os.h` and `uv/version.h` into the directory given,
//! and the reference page for `gyre.h` to the file given.
//! Run it from the top of the repository.

#[allow(dead_code)]
#[path = "../../../src/abi/error.rs"]
mod error;
mod reference;

use std::path::{Path, PathBuf};
use std::{env, fs};

use cbindgen::Config;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Only a name with one of these, or one that `cbindgen.toml` renames, can reach a header.
const API_PREFIXES: [&str; 4] = ["uv_", "UV_", "gyre_", "GYRE_"];

/// Its names are the API's, but the header declares them another way.
const ALIASES: &str = "src/abi/aliases.rs";

/// It has a header of its own, which programs include alone and build systems read.
const VERSION: &str = "src/abi/version.rs";

/// The macro that a system's C compilers define, and the part of the interface that is that system's own.
const SYSTEMS: [(&str, &str); 4] = [
    ("__linux__", "src/abi/os/linux.rs"),
    ("__APPLE__", "src/abi/os/darwin.rs"),
    ("__FreeBSD__", "src/abi/os/freebsd.rs"),
    ("_WIN64", "src/abi/os/windows.rs"),
];

/// What all of those but Windows have in common.
const UNIX: &str = "src/abi/os/unix.rs";

/// Numbers that a system's `<errno.h>` hides in some dialects of C: the name, the systems and the number.
const HIDDEN_ERRNOS: [(&str, &str, i32); 2] = [
    ("EHOSTDOWN", "defined(__APPLE__) || defined(__FreeBSD__)", 64),
    ("ENODATA", "defined(__FreeBSD__)", 9919),
];

/// What Rust cannot declare: a variadic function and an overload.
const BY_HAND: &str = "#ifdef __cplusplus
extern \"C\"
#endif
/** Sets an option. `UV_LOOP_BLOCK_SIGNAL` takes the signal, which must be SIGPROF. */
UV_EXTERN int uv_loop_configure(uv_loop_t *loop, uv_loop_option option, ...);

#ifdef __cplusplus
extern \"C++\" inline int uv_tty_set_mode(uv_tty_t *tty, int mode) {
  return uv_tty_set_mode(tty, static_cast<uv_tty_mode_t>(mode));
}
#endif
";

fn main() -> Result<()> {
    let mut paths = env::args_os().skip(1).map(PathBuf::from);
    let (output, reference_page) =
        paths.next().zip(paths.next()).ok_or("usage: gyre-headers DIRECTORY PAGE")?;
    let config = Config::from_file("cbindgen.toml")?;
    let warning = config.autogen_warning.clone().unwrap_or_default();

    let version = generate(config.clone(), &[VERSION.into()], &[], None)?;
    let os = each_system(&config)?;
    let includes = ["uv/errno.h", "uv/prelude.h", "uv/os.h", "uv/version.h"];
    let uv = generate(config.clone(), &sources(&["src/abi", "src/ffi"])?, &includes, Some(error_enum()))?;
    let gyre = generate(config, &sources(&["src/abi/gyre", "src/ffi/gyre"])?, &["uv.h"], None)?;

    fs::write(reference_page, reference::page(&gyre)?)?;
    fs::create_dir_all(output.join("uv"))?;
    for (name, guard, body) in [
        ("uv/errno.h", "UV_ERRNO_H_", format!("{warning}\n\n{}", error_macros())),
        ("uv/os.h", "UV_OS_H", format!("{warning}\n\n#include \"prelude.h\"\n\n{os}")),
        ("uv/version.h", "UV_VERSION_H", format!("{version}\n#define UV_VERSION_SUFFIX \"\"\n")),
        ("uv.h", "UV_H", format!("{uv}\n{}{BY_HAND}", field_macros(&uv)?)),
        ("gyre.h", "GYRE_H", gyre),
    ] {
        fs::write(output.join(name), guarded(guard, &body))?;
    }
    Ok(())
}

fn guarded(guard: &str, body: &str) -> String {
    format!("#ifndef {guard}\n#define {guard}\n\n{body}\n#endif /* {guard} */\n")
}

/// The declarations of every system, as the branches of one `#if`.
fn each_system(config: &Config) -> Result<String> {
    let mut config = config.clone();
    config.autogen_warning = None;
    let mut branches = Vec::new();
    for (system, source) in SYSTEMS {
        let declarations = generate(config.clone(), &[source.into()], &[], None)?;
        branches.push(format!("if defined({system})\n\n{}\n\n", declarations.trim()));
    }
    let unix = generate(config, &[UNIX.into()], &[], None)?;
    Ok(format!(
        "#if !defined(_WIN32)\n\n{}\n\n#endif\n\n#{}#else\n#error \"Gyre does not support this system\"\n#endif\n",
        unix.trim(),
        branches.join("#el")
    ))
}

fn generate(
    mut config: Config,
    sources: &[PathBuf],
    includes: &[&str],
    preamble: Option<String>,
) -> Result<String> {
    config.includes = includes.iter().copied().map(String::from).collect();
    config.after_includes = preamble;
    config.export.exclude.push("uv_loop_configure".to_owned());

    let mut builder = cbindgen::Builder::new();
    for source in sources {
        let text = fs::read_to_string(source)?;
        let (api, internal): (Vec<_>, Vec<_>) =
            public_names(&text).map(String::from).partition(|name| is_api(name, &config));
        if !api.is_empty() {
            // cbindgen leaves out any type that no function mentions, unless it is named.
            config.export.include.extend(api);
            config.export.exclude.extend(internal);
            builder = builder.with_src(source);
        }
    }
    let mut text = Vec::new();
    builder.with_config(config).generate()?.write(&mut text);
    Ok(tidy_conditions(&String::from_utf8(text)?))
}

/// cbindgen gives each conditional field an `#if` of its own, and leaves its semicolon outside, where ISO C
/// forbids one with no field. This moves the semicolon in, and joins neighbours with the same condition.
fn tidy_conditions(header: &str) -> String {
    let header = header.replace("\n#endif\n  ;", ";\n#endif");
    let (mut lines, mut condition) = (Vec::new(), "");
    for line in header.lines() {
        if line == condition && lines.last() == Some(&"#endif") {
            lines.pop();
            continue;
        }
        if line.starts_with("#if") {
            condition = line;
        }
        lines.push(line);
    }
    lines.join("\n") + "\n"
}

fn sources(directories: &[&str]) -> Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for directory in directories {
        for entry in fs::read_dir(directory)? {
            paths.push(entry?.path());
        }
    }
    paths.retain(|path| path.is_file() && path != Path::new(ALIASES) && path != Path::new(VERSION));
    paths.sort();
    Ok(paths)
}

/// What a file declares `pub` at its top level.
fn public_names(source: &str) -> impl Iterator<Item = &str> {
    const KEYWORDS: [&str; 7] = ["struct", "enum", "union", "type", "const", "static", "fn"];
    source.lines().filter_map(|line| {
        let words = line.strip_prefix("pub ")?.split(|it: char| !it.is_alphanumeric() && it != '_');
        words.skip_while(|word| !KEYWORDS.contains(word)).find(|word| !KEYWORDS.contains(word))
    })
}

fn is_api(name: &str, config: &Config) -> bool {
    API_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) || config.export.rename.contains_key(name)
}

/// The `UV__E*` macros, from the table that the library itself uses. Unlike the enum, `#if` can read them.
fn error_macros() -> String {
    let mut text = String::from("#include <errno.h>\n\n#define UV__ERR(x) (-(x))\n\n");
    for error in error::DESCRIPTIONS {
        let name = error.name.to_string_lossy();
        let define = |number| format!("#define UV__{name} (-{number})\n");
        if !error.is_errno {
            text += &define(error.own_number);
            continue;
        }
        text += &format!("#if defined({name}) && !defined(_WIN32)\n#define UV__{name} UV__ERR({name})\n");
        for (_, systems, number) in HIDDEN_ERRNOS.into_iter().filter(|hidden| hidden.0 == name) {
            text += &format!("#elif {systems}\n{}", define(number));
        }
        text += &format!("#else\n{}#endif\n", define(error.own_number));
    }
    text
}

/// `uv_errno_t` and `UV_ERRNO_MAP`.
fn error_enum() -> String {
    let (mut codes, mut map) = (String::new(), String::new());
    for error::Description { name, message, .. } in error::DESCRIPTIONS {
        let name = name.to_string_lossy();
        codes += &format!("  UV_{name} = UV__{name},\n");
        map += &format!(" \\\n  XX({name}, {message:?})");
    }
    format!(
        "\ntypedef enum {{\n{codes}  UV_ERRNO_MAX = UV_EOF - 1\n}} uv_errno_t;\n\n#define UV_ERRNO_MAP(XX){map}"
    )
}

/// The macros with which programs declare structs that begin as a request, a handle or a stream does.
fn field_macros(header: &str) -> Result<String> {
    let (windows, unix) = (field_macros_for(header, true)?, field_macros_for(header, false)?);
    Ok(format!("#if defined(_WIN32)\n\n{windows}#else\n\n{unix}#endif\n\n"))
}

fn field_macros_for(header: &str, windows: bool) -> Result<String> {
    let (request, handle) = (fields(header, "uv_req_s", windows)?, fields(header, "uv_handle_s", windows)?);
    let stream = fields(header, "uv_stream_s", windows)?;
    let stream = stream.strip_prefix(&handle[..]).ok_or("uv_stream_s does not begin as uv_handle_s does")?;
    Ok([("REQ", &request[..]), ("HANDLE", &handle), ("STREAM", stream)]
        .map(|(kind, fields)| format!("#define UV_{kind}_FIELDS \\\n{}\n\n", fields.join(" \\\n")))
        .concat())
}

/// The lines that declare a struct's fields on Windows or on Unix, without their comments.
fn fields<'a>(header: &'a str, name: &str, windows: bool) -> Result<Vec<&'a str>> {
    let (_, rest) = header.split_once(&format!("struct {name} {{\n")).ok_or(format!("{name} is missing"))?;
    let body = rest.lines().take_while(|line| !line.starts_with('}'));
    let (mut fields, mut applies) = (Vec::new(), true);
    for line in body.filter(|line| !line.trim_start().starts_with(['/', '*'])) {
        match line {
            "#if defined(_WIN32)" => applies = windows,
            "#if !defined(_WIN32)" => applies = !windows,
            "#endif" => applies = true,
            _ if applies => fields.push(line),
            _ => {}
        }
    }
    Ok(fields)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_api_reaches_the_header() {
        let header = generate(Config::default(), &sources(&["tests/sample"]).unwrap(), &[], None).unwrap();
        for name in ["uv_unmentioned_s", "UV_LIMIT", "gyre_answer"] {
            assert!(header.contains(name), "{name} is missing from {header}");
        }
        assert!(!header.to_lowercase().contains("inner"), "{header}");
    }
}
