//! Figures and names as people read them.

pub const MILLISECOND: u64 = 1_000_000;
pub const SECOND: u64 = 1000 * MILLISECOND;

/// Spells out the characters that a terminal would obey, or that would reorder the line.
pub fn printable(text: &str) -> String {
    let mut shown = String::new();
    for character in text.chars() {
        if character.is_control() || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    shown
}

pub fn seconds(nanoseconds: u64) -> f64 {
    nanoseconds as f64 / SECOND as f64
}

pub fn duration(nanoseconds: u64) -> String {
    let (seconds, whole) = (seconds(nanoseconds), nanoseconds / SECOND);
    match nanoseconds {
        0 => "0".into(),
        1..999_500 => format!("{:.0} µs", (seconds * 1e6).max(1.0)),
        999_500..9_950_000 => format!("{:.1} ms", seconds * 1e3),
        9_950_000..999_500_000 => format!("{:.0} ms", seconds * 1e3),
        _ if whole < 120 => format!("{seconds:.1} s"),
        _ if whole < 7200 => format!("{} min", whole / 60),
        _ => format!("{:.1} h", seconds / 3600.0),
    }
}

pub fn percent(share: f64) -> String {
    format!("{:.0}%", share * 100.0)
}

pub fn counted(count: u64, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// A printable name of bounded length. The middle goes, as a path's end says as much as its start.
pub(crate) fn short_name(text: &str) -> String {
    const HALF: usize = 100;
    let text = printable(text);
    if text.len() <= 2 * HALF {
        return text;
    }
    let (start, end) = (text.floor_char_boundary(HALF), text.ceil_char_boundary(text.len() - HALF));
    format!("{}…{}", &text[..start], &text[end..])
}
