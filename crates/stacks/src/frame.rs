//! One call on a stack, in any language.

/// Names are cut to this many characters.
pub(crate) const LONGEST_NAME: usize = 400;

/// The text comes from the target as it is, so escape it before showing it.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Frame {
    pub function: String,
    /// The source file. Native code has one only with debug information.
    pub file: Option<String>,
    /// In JavaScript, where the function begins. Otherwise the line being executed.
    pub line: Option<u32>,
    pub language: Language,
    pub origin: Origin,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Language {
    JavaScript,
    Python,
    Native,
}

/// Whose code it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Origin {
    Program,
    /// An installed package or library.
    Dependency,
    /// The interpreter, the language's standard library, the C library or libuv.
    Runtime,
}

impl Origin {
    /// Tells installed packages from the program by where package managers put them.
    pub(crate) fn of_path(path: &str) -> Self {
        const PACKAGES: [&str; 8] = [
            "node_modules/",
            "/.yarn/",
            "/site-packages/",
            "/dist-packages/",
            "/cargo/registry/",
            "/.cargo/registry/",
            "/.cargo/git/",
            "/pkg/mod/",
        ];
        if PACKAGES.iter().any(|it| path.contains(it)) { Self::Dependency } else { Self::Program }
    }
}
