//! Figures and names as people read them.

pub use gyre_export::text::*;
use unicode_width::UnicodeWidthStr;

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
