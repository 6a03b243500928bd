//! Imports point down: a module of the backend uses only the modules beneath it.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// The top-level modules from top to bottom. docs/architecture.md draws them.
const LAYERS: &[&str] = &[
    "server",
    "api",
    "redirect",
    "admin",
    "transfer",
    "campaigns",
    "stats",
    "links",
    "accounts",
    "certificates",
    "site",
    "forms",
    "clicks",
    "webhooks",
    "images",
    "audit",
    "cache",
    "runtime",
    "clients",
    "http",
    "store",
    "tables",
    "qr",
    "codes",
    "model",
    "i18n",
];

/// The shared state is the one exception: it holds parts of the modules that use it.
const STATE: &str = "state";
/// The modules beneath this one do not know the shared state.
const LOWEST_WITH_STATE: &str = "runtime";

fn depth(module: &str) -> usize {
    let position = LAYERS.iter().position(|layer| *layer == module);
    position.unwrap_or_else(|| panic!("give the module `{module}` its place in LAYERS"))
}

/// Whether `module` may use the item or module that the crate's root calls `name`.
fn may_use(module: &str, name: &str) -> bool {
    match name {
        "Duan" | "Config" | STATE => depth(module) <= depth(LOWEST_WITH_STATE),
        "Error" | "Result" => depth(module) <= depth("model"),
        "message" => true,
        _ => depth(module) <= depth(name),
    }
}

/// The names that a file takes from the crate's root: `store` for `crate::store::links`.
/// `supers_to_root` is how many `super::` lead from the file to that root.
fn names_from_root(source: &str, supers_to_root: usize) -> BTreeSet<String> {
    // A test module lies one level deeper, and its `super` is the file itself.
    let (product, tests) = source.split_once("#[cfg(test)]").unwrap_or((source, ""));
    let mut names = names_after(source, "crate::");
    names.extend(names_after(product, &"super::".repeat(supers_to_root)));
    names.extend(names_after(tests, &"super::".repeat(supers_to_root + 1)));
    names
}

/// The first name of every path that follows `prefix`, in code and not in comments.
fn names_after(source: &str, prefix: &str) -> BTreeSet<String> {
    let lines = source.lines().map(str::trim);
    let code: String = lines.filter(|line| !line.starts_with("//")).collect();
    let mut names = BTreeSet::new();
    for rest in code.split(prefix).skip(1) {
        let paths = match rest.strip_prefix('{') {
            Some(group) => paths_in_group(group),
            None => vec![rest],
        };
        names.extend(paths.into_iter().filter_map(first_name));
    }
    names
}

/// Splits `a::{b, c}, d}…` into `a::{b, c}` and `d`.
fn paths_in_group(group: &str) -> Vec<&str> {
    let mut paths = Vec::new();
    let mut start = 0;
    let mut nesting = 0;
    for (at, character) in group.char_indices() {
        match character {
            '{' => nesting += 1,
            '}' if nesting > 0 => nesting -= 1,
            ',' | '}' if nesting == 0 => {
                paths.push(&group[start..at]);
                start = at + 1;
                if character == '}' {
                    break;
                }
            }
            _ => {}
        }
    }
    paths
}

/// A glob import counts as the name `*`, which no layer allows.
fn first_name(path: &str) -> Option<String> {
    let is_in_name = |character: &char| character.is_alphanumeric() || "_*".contains(*character);
    let name: String = path.trim_start().chars().take_while(is_in_name).collect();
    (!name.is_empty()).then_some(name)
}

fn rust_files(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap() {
        let path = entry.unwrap().path();
        if path.is_dir() {
            files.extend(rust_files(&path));
        } else if path.extension().is_some_and(|extension| extension == "rs") {
            files.push(path);
        }
    }
    files
}

#[test]
fn no_import_points_up() {
    let mut modules = BTreeSet::new();
    let mut upward = Vec::new();
    for file in rust_files(Path::new("src")) {
        let relative = file.strip_prefix("src").unwrap().with_extension("");
        let module_path: Vec<&str> = relative
            .iter()
            .map(|part| part.to_str().unwrap())
            .filter(|part| *part != "mod")
            .collect();
        let module = *module_path.first().unwrap();
        if ["lib", STATE].contains(&module) {
            continue;
        }
        modules.insert(module.to_owned());
        for name in names_from_root(&fs::read_to_string(&file).unwrap(), module_path.len()) {
            if !may_use(module, &name) {
                upward.push(format!("{} uses {name}", file.display()));
            }
        }
    }
    assert!(upward.is_empty(), "these imports point up: {upward:#?}");
    let listed: BTreeSet<String> = LAYERS.iter().map(|layer| layer.to_string()).collect();
    assert_eq!(modules, listed);
}

#[test]
fn every_way_to_write_an_import_is_seen() {
    let source = "
        use crate::links::create;
        use crate::{
            Duan,
            store::{self, Connection},
            admin,
        };
        use super::super::api;
        use super::sibling;
        // crate::server is only mentioned.
        fn run() { crate::stats::report(); }
    ";
    let names: Vec<String> = names_from_root(source, 2).into_iter().collect();
    assert_eq!(names, ["Duan", "admin", "api", "links", "stats", "store"]);

    assert!(may_use("links", "store"));
    assert!(!may_use("store", "links"));
    assert!(!may_use("store", "Duan"));
}
