//! The manual's reference page, made from the declarations and comments of `gyre.h`.

use crate::Result;

const INTRODUCTION: &str = "# Reference for `gyre.h`

<!-- Generated from the comments in src/abi/gyre and src/ffi/gyre. Edit those, then run `make headers`. -->

`gyre.h` has what Gyre adds to libuv. For `uv.h`, use [libuv's reference](https://docs.libuv.org/en/v1.x/api.html).

Unless it says otherwise, a function that returns `int` gives zero or one of libuv's negative error codes, and one that
takes a loop or a loop's object is for that loop's thread. [Scheduling](scheduling.md), [Monitoring](monitoring.md) and
[Writer threads](writers.md) explain how the parts are used.
";

/// A declaration goes in the first section that has a word of its name, or else in the last.
const SECTIONS: [(&str, &[&str]); 7] = [
    ("Ticks, microtasks and immediates", &["task", "tick", "microtask", "immediate", "starvation", "drain"]),
    ("Sliced jobs", &["sliced", "step"]),
    ("Precise timers", &["timer"]),
    ("The pool and the writer threads", &["pool", "lane", "writers"]),
    ("Delay histograms", &["delay"]),
    ("The version", &["version"]),
    ("Utilisation, stalls and holders", &[]),
];

struct Declaration<'a> {
    name: &'a str,
    comment: String,
    code: String,
}

pub fn page(header: &str) -> Result<String> {
    let declarations = header.split("\n\n").filter_map(parse).collect::<Result<Vec<_>>>()?;
    let section_of = |name: &str| {
        let has_word = |word: &&str| {
            name.to_lowercase().split('_').any(|it| it.trim_end_matches('s') == word.trim_end_matches('s'))
        };
        SECTIONS.iter().position(|(_, words)| words.iter().any(has_word)).unwrap_or(SECTIONS.len() - 1)
    };
    let mut page = INTRODUCTION.to_owned();
    for (index, (title, _)) in SECTIONS.iter().enumerate() {
        page += &format!("\n## {title}\n");
        for Declaration { name, comment, code } in
            declarations.iter().filter(|it| section_of(it.name) == index)
        {
            page += &format!("\n### `{name}`\n\n```c\n{code}\n```\n\n{comment}\n");
        }
    }
    Ok(page)
}

/// `None` for a paragraph of the header that declares nothing. A missing explanation is an error.
fn parse(paragraph: &str) -> Option<Result<Declaration<'_>>> {
    let (comment, code) = match paragraph.strip_prefix("/**\n") {
        Some(rest) => rest.split_once("\n */\n")?,
        None => ("", paragraph),
    };
    let is_name = |word: &&str| word.to_lowercase().starts_with("gyre_") && *word != "GYRE_H";
    // The name of a function or a callback is the last before its arguments. Any other comes first.
    let head = code.lines().find(|line| *line != "UV_EXTERN")?;
    let name = match head.rsplit_once('(') {
        Some((before, _)) => words(before).filter(is_name).last(),
        None => words(head).find(is_name),
    }?;
    let comment =
        comment.lines().map(|line| line.trim_start_matches([' ', '*'])).collect::<Vec<_>>().join("\n");
    let arguments = code.split_once(")(").map_or("", |(_, arguments)| arguments).split_terminator(',');
    let mut names = arguments.filter_map(|argument| words(argument).last());
    Some(match names.find(|argument| !comment.contains(&format!("`{argument}`"))) {
        _ if comment.is_empty() => Err(format!("{name} has no comment").into()),
        Some(argument) => Err(format!("the comment on {name} does not explain `{argument}`").into()),
        None => Ok(Declaration { name, comment, code: compact(code) }),
    })
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|it: char| !it.is_alphanumeric() && it != '_').filter(|word| !word.is_empty())
}

/// Puts each field's comment on as few lines as it can be, and drops what only the compiler needs.
fn compact(code: &str) -> String {
    code.replace("/**\n   * ", "/* ")
        .replace("\n   */", " */")
        .replace("UV_EXTERN\n", "")
        .replace("UV_EXTERN ", "")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_callback_must_explain_each_argument() {
        let callback = |comment| {
            page(&format!("/**\n * {comment}\n */\ntypedef void (*gyre_x_cb)(int one, void *two);"))
        };
        assert!(callback("`one` and `two`").unwrap().contains("### `gyre_x_cb`"));
        assert!(callback("only `one`").unwrap_err().to_string().contains("`two`"));
        assert!(page("int gyre_bare(void);").is_err());
    }
}
