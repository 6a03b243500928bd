//! The list of languages. Each has a folder beside this file, named by its tag.

/// A language that Duan is translated into.
pub(super) struct Locale {
    /// The language's BCP 47 tag, which is also the name of its folder.
    pub tag: &'static str,
    /// The language's name in that language.
    pub native_name: &'static str,
}

/// Defines `LOCALES` and `locale_files!` from one list, so that their orders agree.
macro_rules! locales {
    ($($tag:literal => $native_name:literal,)*) => {
        pub(super) const LOCALES: &[Locale] = &[
            $(Locale { tag: $tag, native_name: $native_name },)*
        ];

        /// Compiles in one file of every locale, in the order of `Language::all`. `$locales` is the
        /// path from the calling file to the folder that holds the locales.
        ///
        /// The pages' files are thus part of the app crate only, and a change to them does not
        /// rebuild this one.
        #[macro_export]
        macro_rules! locale_files {
            ($locales:literal, $file:literal) => {
                &[$(include_str!(concat!($locales, "/", $tag, "/", $file))),*]
            };
        }
    };
}

// English comes first, since the others fall back to it.
locales! {
    "en" => "English",
    "zh-CN" => "简体中文",
}
