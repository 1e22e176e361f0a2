//! The options that a message names, spelled as flags.

use std::str::FromStr;

use mercer::{Error, Message, Setting};

/// The text of `message` for a user of the command.
pub(crate) fn spelled(message: &Message) -> String {
    message.spelled(&flag)
}

/// A setting as one would type it in a shell.
fn flag(setting: &Setting) -> String {
    let name = setting.name();
    match setting.value() {
        None => format!("--{name}"),
        Some("") => format!("--{name} ''"),
        Some(value) => format!("--{name} {value}"),
    }
}

/// Parses a flag's value for clap, which would otherwise show the error as Rust spells it.
pub(crate) fn parsed<T: FromStr<Err = Error>>(text: &str) -> Result<T, String> {
    text.parse()
        .map_err(|error: Error| spelled(error.message()))
}

#[cfg(test)]
mod tests {
    use mercer::{message, setting};

    #[test]
    fn settings_become_flags() {
        let scale = setting("scale").to("standard");
        let no_time = setting("time").to("");
        let message = message!["use ", scale, ", ", no_time, " or ", setting("drop")];
        assert_eq!(
            super::spelled(&message),
            "use --scale standard, --time '' or --drop"
        );
    }
}
