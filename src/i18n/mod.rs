//! Languages, and the Fluent catalogues that put messages into them.

mod language;
#[macro_use]
mod locales;

pub use language::{Language, ranked_tags};

use std::sync::LazyLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource, FluentValue};

/// Builds a [`Message`]: `message!("slug-too-long", limit = 200)`.
#[macro_export]
macro_rules! message {
    ($id:literal $(, $name:ident = $value:expr)* $(,)?) => {
        $crate::i18n::Message { id: $id, arguments: vec![$((stringify!($name), $value.into())),*] }
    };
}

/// Something to say, not yet in any language.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    pub id: &'static str,
    pub arguments: Vec<(&'static str, Argument)>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Argument {
    Text(String),
    Number(i64),
}

impl From<String> for Argument {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<i64> for Argument {
    fn from(number: i64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Argument {
    fn from(number: usize) -> Self {
        Self::Number(number.try_into().unwrap_or(i64::MAX))
    }
}

type Bundle = FluentBundle<FluentResource>;

/// One set of messages, in every language.
pub struct Catalogue {
    /// In the order of [`Language::all`].
    bundles: Vec<Bundle>,
}

impl Catalogue {
    /// Parses the Fluent file of each language, as `locale_files!` gives them.
    pub fn new(files: &[&str]) -> Self {
        let bundles = Language::all()
            .zip(files)
            .map(|(language, file)| parse(language, file))
            .collect();
        Self { bundles }
    }

    /// The message in this language, or in English if it has not been translated.
    pub fn format(&self, language: Language, message: &Message) -> String {
        let text = language.look_up(&self.bundles, |bundle| format_with(bundle, message));
        text.unwrap_or_else(|| message.id.to_owned())
    }
}

/// Panics on a syntax error. The files are compiled in, so the tests meet any such error first.
fn parse(language: Language, file: &str) -> Bundle {
    let tag = language.tag();
    let resource = FluentResource::try_new(file.to_owned())
        .unwrap_or_else(|(_, errors)| panic!("broken {tag} catalogue: {errors:?}"));
    let mut bundle = FluentBundle::new_concurrent(tag.parse().into_iter().collect());
    // Isolation marks would be copied along with a link or a key.
    bundle.set_use_isolating(false);
    bundle.add_resource_overriding(resource);
    bundle
}

/// `None` if the bundle lacks the message.
fn format_with(bundle: &Bundle, message: &Message) -> Option<String> {
    let pattern = bundle.get_message(message.id)?.value()?;
    let mut arguments = FluentArgs::new();
    for (name, argument) in &message.arguments {
        let value = match argument {
            Argument::Text(text) => FluentValue::from(text.as_str()),
            Argument::Number(number) => FluentValue::from(*number),
        };
        arguments.set(*name, value);
    }
    let text = bundle.format_pattern(pattern, Some(&arguments), &mut Vec::new());
    Some(text.into_owned())
}

/// The reasons for refusing input, shared by the API, the pages and the command line.
pub fn refusals() -> &'static Catalogue {
    static REFUSALS: LazyLock<Catalogue> =
        LazyLock::new(|| Catalogue::new(locale_files!("locales", "refusals.ftl")));
    &REFUSALS
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_that_a_language_lacks_is_given_in_english() {
        let catalogue = Catalogue::new(&["hello = Hello\nbye = Bye", "hello = 你好"]);
        let chinese = Language::from_tag("zh-CN").unwrap();
        let format = |id| {
            catalogue.format(
                chinese,
                &Message {
                    id,
                    arguments: Vec::new(),
                },
            )
        };
        assert_eq!(format("hello"), "你好");
        assert_eq!(format("bye"), "Bye");
    }
}
