//! Finds the text of a setting. A flag wins over the environment, the environment over the TOML
//! file, and the file over the default.

use std::collections::HashMap;
use std::fmt::Display;
use std::path::Path;

use anyhow::{Context, Result, anyhow, bail};
use clap::parser::ValueSource;
use clap::{Arg, ArgMatches};

use super::definitions::{CONFIG, SETTINGS};

/// The configuration file of the installed service. It is read if `--config` is not given, so that
/// commands work on the service's database.
const INSTALLED_FILE: &str = "/etc/duan/duan.toml";

/// Some Windows editors write this character at the start of a file.
const BYTE_ORDER_MARK: char = '\u{FEFF}';

/// The definition of one setting.
pub struct Setting {
    /// The name of the flag, without its dashes, and of the key in the TOML file.
    pub name: &'static str,
    /// The placeholder for the value in `--help`. It is `None` for a switch, which needs no value.
    pub value_name: Option<&'static str>,
    pub default: Option<&'static str>,
    pub help: &'static str,
}

impl Setting {
    fn environment_variable(&self) -> String {
        format!("DUAN_{}", self.name.to_uppercase().replace('-', "_"))
    }

    /// Builds the clap argument for the setting's flag and environment variable.
    pub fn argument(&self) -> Arg {
        let argument = Arg::new(self.name)
            .long(self.name)
            .help(self.help)
            .help_heading("Settings")
            .global(true)
            .env(self.environment_variable())
            .hide_env_values(true);
        match self.value_name {
            Some(value_name) => argument.value_name(value_name).default_value(self.default),
            None => argument
                .value_name("on|off")
                .num_args(0..=1)
                .require_equals(true)
                .default_missing_value("on"),
        }
    }
}

/// Everything that settings are read from.
pub struct Sources<'a> {
    /// The flags and the environment variables.
    matches: &'a ArgMatches,
    /// The path of the configuration file, which is empty if there is none.
    file_path: String,
    /// The values in the configuration file, by the setting's name.
    file_values: HashMap<String, String>,
}

/// The unparsed value of a setting.
struct RawValue<'a> {
    /// How an error message names the place where the value was given.
    origin: String,
    text: Option<&'a str>,
}

impl<'a> Sources<'a> {
    /// Loads the configuration file, if there is one, to go with the parsed command line.
    pub fn read(matches: &'a ArgMatches) -> Result<Self> {
        let mut sources = Self {
            matches,
            file_path: String::new(),
            file_values: HashMap::new(),
        };
        let path = match sources.get_text(&CONFIG)? {
            Some(path) => path,
            None if Path::new(INSTALLED_FILE).exists() => INSTALLED_FILE.to_owned(),
            None => return Ok(sources),
        };
        sources.file_values = read_file(&path)
            .with_context(|| format!("cannot use the configuration file {path}"))?;
        sources.file_path = path;
        Ok(sources)
    }

    /// Parses the setting, if it has a value. An error says where the value was given.
    pub fn get<T, E: Display>(
        &self,
        setting: &Setting,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let RawValue { origin, text } = self.find_raw_value(setting);
        let Some(text) = text else { return Ok(None) };
        match parse(text.trim()) {
            Ok(value) => Ok(Some(value)),
            Err(reason) if may_hold_secret(setting, text) => {
                bail!("wrong value for {origin}: {reason}")
            }
            Err(reason) => bail!("wrong value {text:?} for {origin}: {reason}"),
        }
    }

    /// Returns the trimmed text of the setting, if it has a value.
    pub fn get_text(&self, setting: &Setting) -> Result<Option<String>> {
        self.get(setting, str::parse::<String>)
    }

    /// Parses a setting that always has a value, because it has a default.
    pub fn require<T, E: Display>(
        &self,
        setting: &Setting,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<T> {
        self.get(setting, parse)?
            .with_context(|| format!("--{} needs a value", setting.name))
    }

    /// Takes the setting's text from the first source that has it.
    fn find_raw_value(&self, setting: &Setting) -> RawValue<'_> {
        let name = setting.name;
        let argument = self.matches.get_one::<String>(name).map(String::as_str);
        match self.matches.value_source(name) {
            Some(ValueSource::CommandLine) => RawValue {
                origin: format!("--{name}"),
                text: argument,
            },
            // An empty variable, which deployment templates leave behind, counts as unset.
            Some(ValueSource::EnvVariable) if argument != Some("") => RawValue {
                origin: format!("{} (--{name})", setting.environment_variable()),
                text: argument,
            },
            _ => match self.file_values.get(name) {
                Some(text) => RawValue {
                    origin: format!("{name} in {}", self.file_path),
                    text: Some(text),
                },
                None => RawValue {
                    origin: format!("--{name}"),
                    text: setting.default,
                },
            },
        }
    }
}

/// Whether an error must not quote the value, as with a URL that holds credentials.
fn may_hold_secret(setting: &Setting, text: &str) -> bool {
    text.contains('@') || text.contains("password") || setting.name.ends_with("secret")
}

/// Reads the configuration file into a map from each setting's name to the text that its flag
/// would take. Keys may be written with `-` or `_`.
fn read_file(path: &str) -> Result<HashMap<String, String>> {
    let text = std::fs::read_to_string(path)?;
    let table = parse_toml(text.trim_start_matches(BYTE_ORDER_MARK))?;
    let mut values = HashMap::new();
    for (key, value) in table {
        let name = key.replace('_', "-");
        if name == CONFIG.name || !SETTINGS.iter().any(|setting| setting.name == name) {
            bail!("{key} is not a setting; `duan --help` lists them");
        }
        let text = as_flag_text(&value)
            .with_context(|| format!("{key} must be text, a number, true, false or a list"))?;
        let earlier_value = values.insert(name, text);
        if earlier_value.is_some() {
            bail!("{key} is given twice");
        }
    }
    Ok(values)
}

/// Parses TOML. An error gives only the number of the wrong line: the parser's own message would
/// quote the line, which may hold a password.
fn parse_toml(text: &str) -> Result<toml::Table> {
    text.parse().map_err(|error: toml::de::Error| {
        let text_before_error = error
            .span()
            .and_then(|span| text.get(..span.start))
            .unwrap_or_default();
        let line_number = text_before_error.matches('\n').count() + 1;
        anyhow!("line {line_number}: {}", error.message())
    })
}

/// Writes a TOML value as it would be given to a flag, with commas between the items of a list.
/// Returns `None` for a type that no setting takes.
fn as_flag_text(value: &toml::Value) -> Option<String> {
    match value {
        toml::Value::String(text) => Some(text.clone()),
        toml::Value::Integer(number) => Some(number.to_string()),
        toml::Value::Boolean(flag) => Some(flag.to_string()),
        toml::Value::Array(items) => {
            let texts: Vec<String> = items.iter().map(as_flag_text).collect::<Option<_>>()?;
            Some(texts.join(","))
        }
        _ => None,
    }
}
