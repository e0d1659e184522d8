//! Turning symbols into names that people can read.

use crate::frame::LONGEST_NAME;

pub fn demangle(symbol: &str) -> String {
    // Rust goes first, because its older names are also valid C++ ones.
    let name = match rustc_demangle::try_demangle(symbol) {
        Ok(name) => format!("{name:#}"),
        Err(_) => {
            cpp(without_clone_suffix(symbol)).unwrap_or_else(|| without_clone_suffix(symbol).to_owned())
        }
    };
    name.chars().take(LONGEST_NAME).collect()
}

/// Compilers mark their specialised copies of a function, as in `parse.constprop.0`.
fn without_clone_suffix(symbol: &str) -> &str {
    let marks = [".constprop.", ".isra.", ".part.", ".lto_priv.", ".llvm.", ".localalias"];
    let end = marks.iter().filter_map(|mark| symbol.find(mark)).min().unwrap_or(symbol.len());
    symbol[..end].trim_end_matches(".cold").trim_end_matches(".abi0")
}

fn cpp(symbol: &str) -> Option<String> {
    // The demangler would take a C function called `f` for the type `float`.
    symbol.starts_with("_Z").then_some(())?;
    let brief = cpp_demangle::DemangleOptions::new().no_params().no_return_type();
    let mut name = Bounded(String::new());
    cpp_demangle::Symbol::new(symbol).ok()?.structured_demangle(&mut name, &brief).ok()?;
    Some(tidy(&name.0))
}

/// A short symbol can refer back to its own parts so often that it expands without limit.
struct Bounded(String);

impl std::fmt::Write for Bounded {
    fn write_str(&mut self, text: &str) -> std::fmt::Result {
        self.0.push_str(text);
        if self.0.len() < 1 << 16 { Ok(()) } else { Err(std::fmt::Error) }
    }
}

/// Drops template arguments, and the parameters that a lambda's name spells out. A lambda becomes `{lambda}`
/// after the function that it is in, however it is called and however deeply it is nested.
fn tidy(name: &str) -> String {
    let name = name.replace("(anonymous namespace)::", "");
    let (mut kept, mut depth, mut rest) = (String::new(), 0usize, name.as_str());
    while let Some(character) = rest.chars().next() {
        let mut length = character.len_utf8();
        match character {
            _ if depth == 0 && rest.starts_with("operator()") => {
                length = "operator()".len();
                kept.push_str("operator()");
            }
            // The brackets of `operator<<` and `operator->` open and close nothing.
            '<' | '>' if depth == 0 && kept.trim_end_matches(['<', '>', '-', '=']).ends_with("operator") => {
                kept.push(character);
            }
            '(' | '<' | '[' if !rest.starts_with("[]") => depth += 1,
            ')' | '>' | ']'
                if depth > 0 && !(character == ']' && name[..name.len() - rest.len()].ends_with('[')) =>
            {
                depth -= 1;
            }
            _ if depth == 0 => kept.push(character),
            _ => {}
        }
        rest = &rest[length..];
    }
    let mut parts = Vec::new();
    for part in kept.split("::").map(|it| it.trim().trim_end_matches(" const")) {
        let is_in_lambda = parts.last() == Some(&"{lambda}");
        match part {
            // GCC numbers lambdas in the first way, and Clang in the second.
            _ if part.starts_with("{lambda") || part.starts_with("$_") => {
                parts.extend((!is_in_lambda).then_some("{lambda}"));
            }
            "operator()" | "_FUN" | "__invoke" if is_in_lambda => {}
            _ => parts.push(part),
        }
    }
    parts.join("::")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_demangled_by_language() {
        for (symbol, name) in [
            ("_ZN4node11Environment9RunTimersEP10uv_timer_s", "node::Environment::RunTimers"),
            ("_ZN3app7on_tick17h0123456789abcdefE", "app::on_tick"),
            ("_RNvC3app7on_tick", "app::on_tick"),
            ("main.(*Server).handle", "main.(*Server).handle"),
            ("f", "f"),
            ("_Z!", "_Z!"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }

    #[test]
    fn names_are_tidied() {
        for (symbol, name) in [
            ("_ZZN3app5startEiENUlPvE_4_FUNES0_", "app::start::{lambda}"),
            ("_ZZZN3app5startEvENKUlvE_clEvENUlPvE_4_FUNES1_", "app::start::{lambda}"),
            ("_ZZN3app5startEvEN3$_08__invokeEPv", "app::start::{lambda}"),
            ("_ZN12_GLOBAL__N_14loadEv.cold", "load"),
            ("_ZNSt6vectorIiSaIiEE9push_backERKi", "std::vector::push_back"),
            ("_ZNSt6vectorIiSaIiEEixEm", "std::vector::operator[]"),
            ("_ZN3app3LoglsEi", "app::Log::operator<<"),
            ("_ZNK3app4TaskclEv", "app::Task::operator()"),
            ("_ZN3app4nameB5cxx11Ev", "app::name"),
            ("parse.constprop.0.isra.0", "parse"),
        ] {
            assert_eq!(demangle(symbol), name);
        }
    }
}
