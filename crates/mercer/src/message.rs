//! Words for the user, with the options that they name kept as data.
//!
//! One option has three spellings: `--scale standard` on the command line, `scale="standard"` in
//! Python, and a field in Rust. So the core never writes an option into a string. It builds a
//! [`Message`], and each front end spells the [`Setting`]s in it for its own users.

use std::fmt;

/// An option that a message names, with the value that it suggests or found.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    name: String,
    value: Option<String>,
}

/// The option with this name, which is written as the command's flag is, without its dashes.
#[doc(hidden)]
pub fn setting(name: &str) -> Setting {
    Setting {
        name: name.to_owned(),
        value: None,
    }
}

impl Setting {
    /// The same option, set to `value`.
    #[doc(hidden)]
    #[must_use]
    pub fn to(self, value: impl fmt::Display) -> Self {
        let value = Some(value.to_string());
        Self { value, ..self }
    }

    /// The option's name, such as `scale`.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The value that goes with it, if the message gives one.
    pub fn value(&self) -> Option<&str> {
        self.value.as_deref()
    }
}

impl fmt::Display for Setting {
    /// The spelling for Rust users.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.value {
            Some(value) => write!(f, "`{} = {value}`", self.name),
            None => write!(f, "`{}`", self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(String),
    Setting(Setting),
}

/// Text that may name options.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Message {
    parts: Vec<Part>,
}

impl Message {
    /// This message followed by `more`.
    #[doc(hidden)]
    #[must_use]
    pub fn then(mut self, more: impl Into<Message>) -> Self {
        self.parts.extend(more.into().parts);
        self
    }

    /// The options that it names, in order.
    pub fn settings(&self) -> impl Iterator<Item = &Setting> {
        self.parts.iter().filter_map(|part| match part {
            Part::Text(_) => None,
            Part::Setting(setting) => Some(setting),
        })
    }

    /// The text, with each option as `spell` writes it.
    pub fn spelled(&self, spell: &dyn Fn(&Setting) -> String) -> String {
        let mut whole = String::new();
        for part in &self.parts {
            match part {
                Part::Text(text) => whole.push_str(text),
                Part::Setting(setting) => whole.push_str(&spell(setting)),
            }
        }
        whole
    }
}

impl<T: Into<String>> From<T> for Message {
    fn from(text: T) -> Self {
        let parts = vec![Part::Text(text.into())];
        Self { parts }
    }
}

impl From<Setting> for Message {
    fn from(setting: Setting) -> Self {
        let parts = vec![Part::Setting(setting)];
        Self { parts }
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.spelled(&Setting::to_string))
    }
}

/// Joins parts into a [`Message`]. A literal is a format string that may capture variables. Any
/// other part is text, a [`Setting`] or a message.
#[doc(hidden)]
#[macro_export]
macro_rules! message {
    () => { $crate::Message::default() };
    ($text:literal $(, $($rest:tt)*)?) => {
        $crate::Message::from(format!($text)) $(.then($crate::message![$($rest)*]))?
    };
    ($part:expr $(, $($rest:tt)*)?) => {
        $crate::Message::from($part) $(.then($crate::message![$($rest)*]))?
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_front_end_spells_the_options_and_leaves_the_users_text_alone() {
        let column = "--scale";
        let cure = setting("scale").to("standard");
        let message = message!["`{column}` overflows; use ", cure, " or ", setting("drop")];
        assert_eq!(
            message.to_string(),
            "`--scale` overflows; use `scale = standard` or `drop`"
        );
        assert_eq!(
            message.spelled(&|setting| format!("{}=", setting.name())),
            "`--scale` overflows; use scale= or drop="
        );
        let values: Vec<_> = message.settings().map(Setting::value).collect();
        assert_eq!(values, [Some("standard"), None]);
    }
}
