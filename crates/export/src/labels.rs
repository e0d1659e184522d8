//! The labels that `--label KEY=VALUE` puts on everything.

use crate::metrics::FAMILIES;
use crate::text::printable;

/// Each label is repeated on every line of a scrape, so they are limited.
const MOST_LABELS: usize = 16;
const LONGEST_KEY: usize = 64;
const LONGEST_VALUE: usize = 256;

/// Besides those that divide one of [`FAMILIES`].
const RESERVED: [&str; 10] =
    ["cause", "culprit", "le", "location", "loop", "pid", "program", "quantile", "script", "thread"];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Label {
    key: String,
    value: String,
}

impl Label {
    /// White space around the key and the value is dropped.
    pub fn parse(text: &str) -> Result<Self, String> {
        let (key, value) = text.split_once('=').ok_or("a label is KEY=VALUE, such as env=production")?;
        let (key, value) = (key.trim(), value.trim());
        if key.len() > LONGEST_KEY {
            return Err(format!("a label's name may have at most {LONGEST_KEY} characters"));
        }
        let is_allowed = |character: char| character.is_ascii_alphanumeric() || character == '_';
        if !key.chars().all(is_allowed) || key.chars().next().is_none_or(|first| first.is_ascii_digit()) {
            return Err(format!(
                "'{}' is not a label name: use ASCII letters, digits and _, and do not begin with a digit",
                printable(key)
            ));
        }
        if key.starts_with("__") {
            return Err("Prometheus reserves the label names that begin with __".into());
        }
        if RESERVED.contains(&key) || FAMILIES.iter().any(|it| it.divided_by.is_some_and(|by| by.key == key))
        {
            return Err(format!("the label '{key}' is reserved for gyre's own use; choose another name"));
        }
        if value.is_empty() {
            return Err(format!("the label '{key}' has no value"));
        }
        if value.len() > LONGEST_VALUE {
            return Err(format!("the value of the label '{key}' is longer than {LONGEST_VALUE} bytes"));
        }
        Ok(Self { key: key.into(), value: value.into() })
    }
}

/// No two have the same key.
#[derive(Clone, Debug, Default)]
pub struct Labels(Vec<Label>);

impl Labels {
    pub fn new(mut labels: Vec<Label>) -> Result<Self, String> {
        if labels.len() > MOST_LABELS {
            return Err(format!("--label may be given at most {MOST_LABELS} times"));
        }
        labels.sort_by(|left, right| left.key.cmp(&right.key));
        match labels.windows(2).find(|pair| pair[0].key == pair[1].key) {
            Some(pair) => Err(format!("the label '{}' is given twice", pair[0].key)),
            None => Ok(Self(labels)),
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &str)> {
        self.0.iter().map(|label| (&*label.key, &*label.value))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse_all(texts: &[&str]) -> Result<Labels, String> {
        Labels::new(texts.iter().map(|text| Label::parse(text)).collect::<Result<_, _>>()?)
    }

    #[test]
    fn labels_are_read_as_people_type_them() {
        let labels = parse_all(&[" zone = eu west\r", "Query_1=a=b,\"c\""]).unwrap();
        assert_eq!(Vec::from_iter(labels.iter()), [("Query_1", "a=b,\"c\""), ("zone", "eu west")]);
    }

    #[test]
    fn each_mistake_is_named() {
        let (long_key, long_value) = (format!("{}=a", "k".repeat(65)), format!("a={}", "v".repeat(257)));
        for (texts, message) in [
            (&["env"][..], "KEY=VALUE"),
            (&["=a"], "'' is not a label name"),
            (&["app.name=a"], "'app.name' is not a label name"),
            (&["1st=a"], "begin with a digit"),
            (&["é\x1b[0m=a"], r"'é\u{1b}[0m' is not"),
            (&["__name__=a"], "Prometheus reserves"),
            (&["pid=1"], "'pid' is reserved"),
            (&["phase=1"], "'phase' is reserved"),
            (&["env= "], "'env' has no value"),
            (&["env=a", "zone=b", "env=c"], "'env' is given twice"),
            (&[&long_key], "at most 64"),
            (&[&long_value], "longer than 256"),
            (&["a=b"; 17], "at most 16"),
        ] {
            let error = parse_all(texts).unwrap_err();
            assert!(error.contains(message), "{texts:?}: {error}");
        }
    }
}
