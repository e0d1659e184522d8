//! Source maps. Lines and columns count from zero here.

use std::io::Read;

use oxc_sourcemap::{JSONSourceMap, Token};
use serde::Deserialize;

/// Each takes 24 bytes. A map with more is ignored.
const MOST_MAPPINGS: usize = 1_500_000;

/// Unlike the crate's own, this skips the embedded sources as it reads, and takes maps made of sections.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Json {
    source_root: Option<String>,
    sources: Vec<Option<String>>,
    names: Vec<String>,
    mappings: String,
    sections: Vec<JsonSection>,
}

#[derive(Deserialize)]
struct JsonSection {
    offset: Position,
    map: Json,
}

#[derive(Clone, Copy, Default, Deserialize, PartialEq, PartialOrd)]
struct Position {
    line: u32,
    column: u32,
}

type Section = oxc_sourcemap::SourceMap<'static>;

/// Each section, with where it starts in the generated code.
pub struct SourceMap(Vec<(Position, Section)>);

impl SourceMap {
    pub fn read(json: impl Read) -> Option<Self> {
        let mut map: Json = serde_json::from_reader(json).ok()?;
        let mut sections = std::mem::take(&mut map.sections);
        if sections.is_empty() {
            sections.push(JsonSection { offset: Position::default(), map });
        }
        let separators =
            sections.iter().flat_map(|it| it.map.mappings.bytes()).filter(|it| b",;".contains(it));
        (separators.count() <= MOST_MAPPINGS).then_some(())?;
        sections.into_iter().map(|it| Some((it.offset, decode(it.map)?))).collect::<Option<_>>().map(Self)
    }

    pub fn weight(&self) -> usize {
        let weigh = |map: &Section| {
            let text: usize = map.get_names().chain(map.get_sources()).map(|it| it.len() + 40).sum();
            text + map.get_tokens().len() * size_of::<Token>()
        };
        self.0.iter().map(|it| weigh(&it.1)).sum()
    }

    /// The file, unless the code was bundled from several.
    pub fn only_source(&self) -> Option<&str> {
        let mut sources = self.0.iter().flat_map(|it| it.1.get_sources());
        sources.next().filter(|it| !it.is_empty() && sources.next().is_none())
    }

    pub fn original_line(&self, line: u32, column: u32) -> Option<(&str, u32)> {
        let (map, token, _) = self.mapping(Position { line, column })?;
        Some((map.get_source(token.get_source_id()?).filter(|it| !it.is_empty())?, token.get_src_line()))
    }

    pub fn original_name(&self, line: u32, column: u32) -> Option<&str> {
        let (map, token, _) = self.mapping(Position { line, column }).filter(|it| it.2)?;
        map.get_name(token.get_name_id()?)
    }

    /// The last mapping on the line that starts at or before the position, and whether it starts just there.
    fn mapping(&self, at: Position) -> Option<(&Section, Token, bool)> {
        let (start, map) = self.0.iter().rfind(|it| it.0 <= at)?;
        let wanted =
            (at.line - start.line, if at.line == start.line { at.column - start.column } else { at.column });
        let place = |token: Token| (token.get_dst_line(), token.get_dst_col());
        let (mut low, mut high) = (0, map.get_tokens().len() as u32);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) =
                if place(map.get_token(middle)?) <= wanted { (middle + 1, high) } else { (low, middle) };
        }
        let token = map.get_token(low.checked_sub(1)?).filter(|it| it.get_dst_line() == wanted.0)?;
        Some((map, token, place(token) == wanted))
    }
}

fn decode(json: Json) -> Option<Section> {
    let root = json.source_root.filter(|it| (1..4096).contains(&it.len()));
    let with_root = |source: Option<String>| match (&root, source) {
        (Some(root), Some(source)) if !source.starts_with('/') && !source.contains("://") => {
            format!("{}/{source}", root.strip_suffix('/').unwrap_or(root))
        }
        (_, source) => source.unwrap_or_default(),
    };
    let map = JSONSourceMap {
        version: 3,
        file: None,
        mappings: json.mappings,
        source_root: None,
        sources: json.sources.into_iter().map(with_root).collect(),
        sources_content: None,
        names: json.names,
        debug_id: None,
        x_google_ignore_list: None,
    };
    Section::from_json(map).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_position_is_looked_up_in_its_section() {
        let json = r#"{"version": 3, "sections": [
            {"offset": {"line": 0, "column": 0}, "map": {"sources": ["a.ts"], "mappings": "AAAA;;AAIA"}},
            {"offset": {"line": 5, "column": 10},
             "map": {"sourceRoot": "src/", "sources": ["b.ts"], "names": ["load"], "mappings": "AACA,SAEAA"}}]}"#;
        let map = SourceMap::read(json.as_bytes()).unwrap();
        assert_eq!(map.original_line(2, 7), Some(("a.ts", 4)));
        assert_eq!(map.original_line(1, 0), None);
        assert_eq!(map.original_line(5, 18), Some(("src/b.ts", 1)));
        assert_eq!(map.original_line(5, 20), Some(("src/b.ts", 3)));
        assert_eq!([19, 20].map(|column| map.original_name(5, column)), [Some("load"), None]);
        assert_eq!(map.only_source(), None);
    }
}
