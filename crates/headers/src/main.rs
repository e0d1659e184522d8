//! Writes `uv.h` and `gyre.h` into the folder given. Run it from the top of the repository.

#[allow(dead_code)]
#[path = "../../../src/abi/error.rs"]
mod error;

use std::path::{Path, PathBuf};
use std::{env, fs};

use cbindgen::Config;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Only a name with one of these, or one that `cbindgen.toml` renames, can reach a header.
const API_PREFIXES: [&str; 4] = ["uv_", "UV_", "gyre_", "GYRE_"];

/// Its names are the API's, but the header declares them another way.
const ALIASES: &str = "src/abi/aliases.rs";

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
    let config = Config::from_file("cbindgen.toml")?;
    let uv = generate(config.clone(), &["src/abi", "src/ffi"], "uv/prelude.h", Some(error_codes()))?;
    let gyre = generate(config, &["src/abi/gyre", "src/ffi/gyre"], "uv.h", None)?;
    fs::write(output.join("uv.h"), guarded("UV_H", &format!("{uv}\n{BY_HAND}")))?;
    fs::write(output.join("gyre.h"), guarded("GYRE_H", &gyre))?;
    Ok(())
}

fn guarded(guard: &str, body: &str) -> String {
    format!("#ifndef {guard}\n#define {guard}\n\n{body}\n#endif /* {guard} */\n")
}

fn generate(mut config: Config, folders: &[&str], include: &str, preamble: Option<String>) -> Result<String> {
    config.includes = vec![include.to_owned()];
    config.after_includes = preamble;
    config.export.exclude.push("uv_loop_configure".to_owned());

    let mut builder = cbindgen::Builder::new();
    for folder in folders {
        for source in sources(Path::new(folder))? {
            let text = fs::read_to_string(&source)?;
            let (api, internal): (Vec<_>, Vec<_>) =
                public_names(&text).map(String::from).partition(|name| is_api(name, &config));
            if !api.is_empty() {
                // cbindgen leaves out any type that no function mentions, unless it is named.
                config.export.include.extend(api);
                config.export.exclude.extend(internal);
                builder = builder.with_src(source);
            }
        }
    }
    let mut text = Vec::new();
    builder.with_config(config).generate()?.write(&mut text);
    Ok(String::from_utf8(text)?)
}

fn sources(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths = fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.retain(|path| path.is_file() && path != Path::new(ALIASES));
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_api_reaches_the_header() {
        let header = generate(Config::default(), &["tests/sample"], "base.h", None).unwrap();
        for name in ["uv_unmentioned_s", "UV_LIMIT", "gyre_answer"] {
            assert!(header.contains(name), "{name} is missing from {header}");
        }
        assert!(!header.to_lowercase().contains("inner"), "{header}");
    }
}
