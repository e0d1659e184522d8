//! Writes `uv.h` and `gyre.h` into the folder given. Run it from the top of the repository.

#[allow(dead_code)]
#[path = "../../../src/abi/error.rs"]
mod error;

use std::path::{Path, PathBuf};
use std::{env, fs};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Source files that declare nothing for the header.
const INTERNAL: [&str; 6] = ["mod.rs", "aliases.rs", "error.rs", "convert.rs", "layout.rs", "output.rs"];

/// What Rust cannot declare: a variadic function and an overload.
const BY_HAND: &str = "#ifdef __cplusplus
extern \"C\"
#endif
/** Sets an option. `UV_LOOP_BLOCK_SIGNAL` takes the signal, which must be SIGPROF. */
int uv_loop_configure(uv_loop_t *loop, uv_loop_option option, ...);

#ifdef __cplusplus
extern \"C++\" inline int uv_tty_set_mode(uv_tty_t *tty, int mode) {
  return uv_tty_set_mode(tty, static_cast<uv_tty_mode_t>(mode));
}
#endif
";

fn main() -> Result<()> {
    let output = PathBuf::from(env::args_os().nth(1).ok_or("usage: gyre-headers FOLDER")?);
    let uv = generate(&["src/abi", "src/ffi"], "uv/prelude.h", Some(error_codes()))?;
    let gyre = generate(&["src/abi/gyre", "src/ffi/gyre"], "uv.h", None)?;
    fs::write(output.join("uv.h"), guarded("UV_H", &format!("{uv}\n{BY_HAND}")))?;
    fs::write(output.join("gyre.h"), guarded("GYRE_H", &gyre))?;
    Ok(())
}

fn guarded(guard: &str, body: &str) -> String {
    format!("#ifndef {guard}\n#define {guard}\n\n{body}\n#endif /* {guard} */\n")
}

fn generate(folders: &[&str], include: &str, preamble: Option<String>) -> Result<String> {
    let mut config = cbindgen::Config::from_file("cbindgen.toml")?;
    config.includes = vec![include.to_owned()];
    config.after_includes = preamble;
    config.export.exclude.push("uv_loop_configure".to_owned());

    let mut builder = cbindgen::Builder::new();
    for folder in folders {
        for source in sources(Path::new(folder))? {
            // cbindgen leaves out any type that no function mentions, unless it is named.
            config.export.include.extend(public_types(&fs::read_to_string(&source)?).map(String::from));
            builder = builder.with_src(source);
        }
    }
    let mut text = Vec::new();
    builder.with_config(config).generate()?.write(&mut text);
    Ok(String::from_utf8(text)?)
}

fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && !INTERNAL.iter().any(|name| path.ends_with(name)));
    paths.sort();
    Ok(paths)
}

fn public_types(source: &str) -> impl Iterator<Item = &str> {
    source.lines().filter_map(|line| {
        let (keyword, rest) = line.strip_prefix("pub ")?.split_once(' ')?;
        let name = rest.split(' ').next()?;
        matches!(keyword, "struct" | "enum" | "union" | "type").then_some(name)
    })
}

/// `uv_errno_t` and `UV_ERRNO_MAP`, from the table that the library itself uses.
fn error_codes() -> String {
    let (mut codes, mut map) = (String::new(), String::new());
    for (error, name, message) in error::DESCRIPTIONS {
        let name = name.to_string_lossy();
        codes += &format!("  UV_{name} = {},\n", error.code());
        map += &format!(" \\\n  XX({name}, {message:?})");
    }
    format!(
        "\ntypedef enum {{\n{codes}  UV_ERRNO_MAX = UV_EOF - 1\n}} uv_errno_t;\n\n#define UV_ERRNO_MAP(XX){map}"
    )
}
