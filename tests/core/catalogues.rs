//! Every message that the source names has a text, and no catalogue has one left over.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use duan_core::i18n::Language;

/// The languages that must have every message. Others may fall back to English.
const COMPLETE: [&str; 2] = ["en", "zh-CN"];

/// The text of all Rust files beneath a folder.
fn rust_source(folder: &Path) -> String {
    let read = |path: &Path| match path.extension() {
        None => rust_source(path),
        Some(extension) if extension == "rs" => fs::read_to_string(path).unwrap(),
        Some(_) => String::new(),
    };
    fs::read_dir(folder)
        .unwrap()
        .map(|entry| read(&entry.unwrap().path()))
        .collect()
}

/// Each message's id, and the variables in it.
fn messages(catalogue: &str) -> BTreeMap<String, BTreeSet<String>> {
    let text = catalogue.replace("=\n ", "= ").replace("\n ", " ");
    let variables = |pattern: &str| {
        let name = |rest: &str| {
            rest.chars()
                .take_while(|c| c.is_ascii_lowercase() || *c == '_')
                .collect()
        };
        pattern.split('$').skip(1).map(name).collect()
    };
    text.lines()
        .filter_map(|line| line.split_once(" = "))
        .map(|(id, pattern)| (id.to_owned(), variables(pattern)))
        .collect()
}

/// The ids in all calls of `message!` and `t!`.
fn ids_in_use() -> BTreeSet<String> {
    let source = rust_source(Path::new("src")) + &rust_source(Path::new("app/src"));
    let code: String = source
        .lines()
        .map(str::trim)
        .filter(|line| !line.starts_with("//"))
        .collect();
    let mut ids = BTreeSet::new();
    for (at, opening) in code.match_indices("!(\"") {
        let macro_name = code[..at].rsplit(|c: char| !c.is_ascii_alphabetic()).next();
        if matches!(macro_name, Some("message" | "t")) {
            let (id, _) = code[at + opening.len()..].split_once('"').unwrap();
            ids.insert(id.to_owned());
        }
    }
    ids
}

fn messages_of(language: Language) -> BTreeMap<String, BTreeSet<String>> {
    let folder = Path::new("src/i18n/locales").join(language.tag());
    let read = |file: &str| fs::read_to_string(folder.join(file)).unwrap();
    messages(&(read("refusals.ftl") + &read("pages.ftl")))
}

#[test]
fn the_catalogues_hold_exactly_the_messages_in_use() {
    let used = ids_in_use();
    let english = messages_of(Language::ENGLISH);
    for language in Language::all() {
        let tag = language.tag();
        let translated = messages_of(language);
        for (id, variables) in &translated {
            assert!(used.contains(id), "{id} in {tag} is not in use");
            assert!(
                variables.is_subset(&english[id]),
                "{id} in {tag} needs a variable that English lacks"
            );
        }
        if COMPLETE.contains(&tag) {
            for id in &used {
                assert!(translated.contains_key(id), "{tag} lacks {id}");
            }
        }
    }
}

#[test]
fn every_locale_folder_is_a_listed_language() {
    let folders: BTreeSet<String> = fs::read_dir("src/i18n/locales")
        .unwrap()
        .map(Result::unwrap)
        .filter(|entry| entry.path().is_dir())
        .map(|entry| entry.file_name().into_string().unwrap())
        .collect();
    let tags: BTreeSet<String> = Language::all()
        .map(|language| language.tag().to_owned())
        .collect();
    assert_eq!(folders, tags);
}
