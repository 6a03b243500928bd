//! Translation: the supported languages, and the Fluent catalogues that turn messages into text.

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
        $crate::i18n::Message {
            id: $id,
            arguments: vec![$($crate::i18n::NamedArgument {
                name: stringify!($name),
                value: $value.into(),
            }),*],
        }
    };
}

/// A message that has not been translated yet. A [`Catalogue`] turns it into text.
#[derive(Clone, Debug, PartialEq)]
pub struct Message {
    /// The message's id in the Fluent files.
    pub id: &'static str,
    pub arguments: Vec<NamedArgument>,
}

/// A variable of a Fluent message, such as `$limit`, with its value.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedArgument {
    pub name: &'static str,
    pub value: Argument,
}

/// The value of a message's variable. Numbers stay numbers, so that Fluent can choose plural forms.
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
    /// One bundle for each language, in the order of [`Language::all`].
    bundles: Vec<Bundle>,
}

impl Catalogue {
    /// Parses the Fluent file of each language, as `locale_files!` gives them.
    pub fn new(files: &[&str]) -> Self {
        let bundles = Language::all()
            .zip(files)
            .map(|(language, file)| parse_bundle(language, file))
            .collect();
        Self { bundles }
    }

    /// Formats a message in this language, or in English if it has not been translated. An unknown
    /// message gives its id.
    pub fn format(&self, language: Language, message: &Message) -> String {
        let text = language.look_up(&self.bundles, |bundle| format_with(bundle, message));
        text.unwrap_or_else(|| message.id.to_owned())
    }
}

/// Parses one language's Fluent file, and panics on a syntax error. The files are compiled in, so
/// the tests meet any such error first.
fn parse_bundle(language: Language, file: &str) -> Bundle {
    let tag = language.tag();
    let resource = FluentResource::try_new(file.to_owned())
        .unwrap_or_else(|(_, errors)| panic!("broken {tag} catalogue: {errors:?}"));
    let mut bundle = FluentBundle::new_concurrent(tag.parse().into_iter().collect());
    // Fluent would wrap each argument in invisible Unicode isolation marks, which users would copy
    // along with a link or a key.
    bundle.set_use_isolating(false);
    bundle.add_resource_overriding(resource);
    bundle
}

/// Formats a message with one bundle, or returns `None` if the bundle lacks it.
fn format_with(bundle: &Bundle, message: &Message) -> Option<String> {
    let pattern = bundle.get_message(message.id)?.value()?;
    let mut arguments = FluentArgs::new();
    for argument in &message.arguments {
        let value = match &argument.value {
            Argument::Text(text) => FluentValue::from(text.as_str()),
            Argument::Number(number) => FluentValue::from(*number),
        };
        arguments.set(argument.name, value);
    }
    let mut ignored_errors = Vec::new();
    let text = bundle.format_pattern(pattern, Some(&arguments), &mut ignored_errors);
    Some(text.into_owned())
}

/// Returns the catalogue of error messages, which the API, the pages and the command line share.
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
            let message = Message {
                id,
                arguments: Vec::new(),
            };
            catalogue.format(chinese, &message)
        };
        assert_eq!(format("hello"), "你好");
        assert_eq!(format("bye"), "Bye");
    }
}
