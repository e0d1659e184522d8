//! Figures and names as people read them.

use unicode_width::UnicodeWidthStr;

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

/// Lines of aligned columns. A heading that starts with `>` aligns its column to the right.
pub fn table<const N: usize>(
    headings: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
) -> Vec<String> {
    let mut cells = vec![headings.map(|heading| heading.trim_start_matches('>').to_owned())];
    cells.extend(rows.into_iter().map(|row| row.map(|cell| printable(&cell))));
    let widths: [usize; N] =
        std::array::from_fn(|column| cells.iter().map(|row| row[column].width()).max().unwrap_or(0));
    let line = |row: &[String; N]| {
        let padded: [String; N] = std::array::from_fn(|column| {
            let (cell, padding) = (&row[column], " ".repeat(widths[column] - row[column].width()));
            if headings[column].starts_with('>') { padding + cell } else { cell.clone() + &padding }
        });
        padded.join("  ").trim_end().to_owned()
    };
    cells.iter().map(line).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_change_unit_where_rounding_does() {
        let shown =
            [0, 7, 999_499, 999_500, 9_950_001, 999_500_000, 150 * SECOND, 9000 * SECOND].map(duration);
        assert_eq!(shown, ["0", "1 µs", "999 µs", "1.0 ms", "10 ms", "1.0 s", "2 min", "2.5 h"]);
    }

    #[test]
    fn cells_stay_text_and_line_up() {
        let rows = [["日本", "1"], ["\x1b[2J\n", "22"]].map(|row| row.map(String::from));
        assert_eq!(table(["name", ">n"], rows), ["name          n", "日本          1", r"\u{1b}[2J\n  22"]);
    }
}
