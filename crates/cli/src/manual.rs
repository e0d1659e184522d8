//! The manual page and the shell completions, both made from the grammar of the command line.

use clap_complete::Shell;
use clap_mangen::Man;

use crate::options::grammar;

const STATUSES: &str = r#".SH "EXIT STATUS"
\fBgyre run\fR exits as its program does. The command's own statuses are:
.TP
1
\fBgyre top\fR found no loop in the process.
.TP
2
A mistake on the command line.
.TP
123
\fB\-\-fail\-on\-stall\fR found a stall, or no loop.
.TP
125
The command failed.
.TP
126, 127
The program cannot be executed, or was not found.
"#;

pub fn completions(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut grammar(), "gyre", &mut script);
    String::from_utf8_lossy(&script).into()
}

/// One page, with a section for each subcommand.
pub fn page() -> String {
    let mut command = grammar().disable_help_subcommand(true);
    command.build();
    let (man, mut roff) = (Man::new(command.clone()), Vec::new());
    // Writing to memory cannot fail.
    _ = man
        .render_title(&mut roff)
        .and(man.render_name_section(&mut roff))
        .and(man.render_synopsis_section(&mut roff));
    let mut page = String::from_utf8_lossy(&roff).into_owned();
    for subcommand in command.get_subcommands() {
        let (man, mut roff) = (Man::new(subcommand.clone()), Vec::new());
        _ = man
            .render_synopsis_section(&mut roff)
            .and(man.render_description_section(&mut roff))
            .and(man.render_options_section(&mut roff));
        page += &format!(".SH \"GYRE {}\"\n", subcommand.get_name().to_uppercase());
        for line in String::from_utf8_lossy(&roff)
            .lines()
            .filter(|line| *line != ".SH SYNOPSIS" && *line != ".SH OPTIONS")
        {
            page.extend([if line.starts_with(".SH") { ".PP" } else { line }, "\n"]);
        }
    }
    page + STATUSES
}
