//! What a user would call a process, worked out from its command line.

/// Options of Node and Python whose value may be the next argument.
const OPTIONS_WITH_VALUES: [&str; 18] = [
    "-r",
    "--require",
    "--import",
    "--loader",
    "--experimental-loader",
    "-C",
    "--conditions",
    "--env-file",
    "--env-file-if-exists",
    "--title",
    "--input-type",
    "--inspect-port",
    "--disable-warning",
    "--watch-path",
    "--test-reporter",
    "--test-name-pattern",
    "-W",
    "-X",
];
/// With these, the code is on the command line or on stdin.
const WITHOUT_SCRIPT: [&str; 7] = ["-e", "--eval", "-p", "--print", "-pe", "-c", "-"];

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    /// Such as `server.js`. Empty if the process is no interpreter, or runs no file.
    pub name: String,
    /// It is there only to start another program.
    pub is_launcher: bool,
}

impl Script {
    pub fn of(arguments: &[String], is_node: bool) -> Self {
        let Some((interpreter, mut rest)) = arguments.split_first() else { return Self::default() };
        if !is_node && !file_name(interpreter).starts_with("python") {
            return Self::default();
        }
        let mut is_launcher = false;
        while let [word, after @ ..] = rest {
            let option = word.split('=').next().unwrap_or_default();
            if WITHOUT_SCRIPT.contains(&option) {
                break;
            } else if !word.starts_with('-') {
                return Self {
                    name: file_name(word).into(),
                    is_launcher: is_launcher || launches(word, after),
                };
            }
            is_launcher |= ["--run", "--watch"].contains(&option);
            rest = after.get(usize::from(OPTIONS_WITH_VALUES.contains(&word.as_str()))..).unwrap_or_default();
        }
        Self { name: String::new(), is_launcher }
    }
}

pub fn file_name(path: &str) -> &str {
    path.trim_end_matches('/').rsplit('/').next().unwrap_or_default()
}

/// A package manager is the program itself when it installs, and a launcher when it runs a script.
fn launches(script: &str, arguments: &[String]) -> bool {
    let mut words = arguments.iter().map(String::as_str).filter(|word| !word.starts_with('-'));
    match file_name(script) {
        "npx" | "npx-cli.js" | "pnpx" | "tsx" | "nodemon" | "nodemon.js" | "cross-env" => true,
        "cli.mjs" => script.ends_with("/tsx/dist/cli.mjs"),
        "npm" | "npm-cli.js" => {
            words.any(|it| ["run", "run-script", "start", "restart", "test", "t", "exec", "x"].contains(&it))
        }
        "yarn" | "yarn.js" | "pnpm" | "pnpm.cjs" => words
            .next()
            .is_some_and(|it| !["install", "i", "add", "remove", "update", "upgrade"].contains(&it)),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn scripts_and_launchers_are_recognised() {
        for (line, name, is_launcher) in [
            ("node --max-old-space-size=64 -r ./setup.js /srv/server.js --port 80", "server.js", false),
            ("node --import=tsx app.ts", "app.ts", false),
            ("node -e spin() argument", "", false),
            ("node --require", "", false),
            ("node --watch server.js", "server.js", true),
            ("node /usr/bin/npm --silent run dev", "npm", true),
            ("node /usr/bin/npm install", "npm", false),
            ("node node_modules/.bin/tsx app.ts", "tsx", true),
            ("node /usr/bin/yarn dev", "yarn", true),
            ("/usr/bin/python3.12 -X dev -m uvicorn app:app", "uvicorn", false),
            ("python3 -c pass", "", false),
            ("nvim notes.txt", "", false),
        ] {
            let arguments = Vec::from_iter(line.split(' ').map(String::from));
            let expected = Script { name: name.into(), is_launcher };
            assert_eq!(Script::of(&arguments, line.starts_with("node")), expected, "{line}");
        }
    }
}
