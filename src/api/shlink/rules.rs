//! Translates between Duan's routing rules and Shlink's redirect rules.
//!
//! A condition of Shlink has one value, so a rule of ours with a list becomes one rule for each value.

use axum::Json;
use axum::http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::extract::{Body, LinkCall, parse_time};
use super::{Problem, Result, format_time};
use crate::links::{self, LinkEdit, LinkPatch};
use crate::model::links::options::rules::MAX_RULES;
use crate::model::links::options::{Condition, Rule};
use crate::model::links::{Link, Precondition};

const FIELD: &str = "redirectRules";
/// The values of Shlink's `device` that are operating systems to Duan.
const SYSTEMS: [&str; 6] = ["android", "ios", "windows", "macos", "linux", "chromeos"];
/// What Shlink means by the device `mobile`.
const MOBILE_DEVICES: [&str; 2] = ["mobile", "tablet"];
const BROWSERS: [&str; 6] = [
    "chrome",
    "firefox",
    "edge",
    "safari",
    "opera",
    "android_browser",
];

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Rules {
    redirect_rules: Vec<ShlinkRule>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShlinkRule {
    long_url: String,
    conditions: Vec<ShlinkCondition>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
struct ShlinkCondition {
    #[serde(rename = "type")]
    kind: String,
    match_key: Option<String>,
    match_value: Option<String>,
}

impl ShlinkCondition {
    fn new(kind: &str, value: &str) -> Self {
        Self {
            kind: kind.to_owned(),
            match_key: None,
            match_value: Some(value.to_owned()),
        }
    }
}

pub(super) async fn get(LinkCall { link, .. }: LinkCall) -> Result<Json<Value>> {
    to_json(&link)
}

pub(super) async fn set(
    LinkCall { caller, link, .. }: LinkCall,
    Body(body): Body<Rules>,
) -> Result<Json<Value>> {
    caller.actor.check_editor()?;
    // A client must not replace rules that it cannot have seen.
    to_shlink_rules(&link)?;
    let rules = body
        .redirect_rules
        .into_iter()
        .map(to_our_rule)
        .collect::<Result<_>>()?;
    let edit = LinkEdit {
        patch: LinkPatch {
            rules: Some(rules),
            ..LinkPatch::default()
        },
        precondition: Precondition::unchanged(&link),
        ..LinkEdit::default()
    };
    to_json(&links::edit(&caller.duan, caller.actor, link.id, edit).await?)
}

fn to_json(link: &Link) -> Result<Json<Value>> {
    let rules: Vec<Value> = (1..)
        .zip(to_shlink_rules(link)?)
        .map(|(priority, rule)| {
            json!({
                "longUrl": rule.long_url,
                "priority": priority,
                "conditions": rule.conditions,
            })
        })
        .collect();
    Ok(Json(
        json!({"defaultLongUrl": link.content.destination.as_str(), FIELD: rules}),
    ))
}

fn to_our_rule(rule: ShlinkRule) -> Result<Rule> {
    let mut when = Condition::default();
    for condition in rule.conditions {
        add_condition(&mut when, condition)?;
    }
    Ok(Rule {
        when,
        url: rule.long_url,
    })
}

fn add_condition(when: &mut Condition, condition: ShlinkCondition) -> Result<()> {
    let kind = condition.kind.as_str();
    let refuse = |reason: &str| Problem::invalid(FIELD, &format!("The condition {kind} {reason}."));
    let value = || {
        condition
            .match_value
            .clone()
            .filter(|text| !text.is_empty())
            .ok_or_else(|| refuse("needs a matchValue"))
    };
    let key = || {
        condition
            .match_key
            .clone()
            .filter(|text| !text.is_empty())
            .ok_or_else(|| refuse("needs a matchKey"))
    };
    let fill =
        |list: &mut Vec<String>, values: Vec<String>| !std::mem::replace(list, values).is_empty();
    let is_repeated = match kind {
        "device" => match value()?.as_str() {
            "mobile" => fill(&mut when.device, MOBILE_DEVICES.map(str::to_owned).into()),
            "desktop" => fill(&mut when.device, vec![value()?]),
            system if SYSTEMS.contains(&system) => fill(&mut when.system, vec![value()?]),
            _ => {
                return Err(refuse(&format!(
                    "takes mobile, desktop, {}",
                    SYSTEMS.join(", ")
                )));
            }
        },
        "browser" if BROWSERS.contains(&value()?.as_str()) => {
            fill(&mut when.browser, vec![value()?])
        }
        "browser" => return Err(refuse(&format!("takes {}", BROWSERS.join(", ")))),
        "language" => fill(&mut when.language, vec![value()?]),
        "geolocation-country-code" => fill(&mut when.country, vec![value()?]),
        "query-param" => when.query.insert(key()?, Some(value()?)).is_some(),
        "valueless-query-param" => when.query.insert(key()?, Some(String::new())).is_some(),
        "any-value-query-param" => when.query.insert(key()?, None).is_some(),
        "after-date" => {
            std::mem::replace(&mut when.after, parse_time(FIELD, Some(value()?))?).is_some()
        }
        "before-date" => {
            std::mem::replace(&mut when.before, parse_time(FIELD, Some(value()?))?).is_some()
        }
        _ => return Err(refuse("is not one that Duan can test")),
    };
    if is_repeated {
        return Err(refuse("occurs twice in one rule. Make a rule for each"));
    }
    Ok(())
}

/// Translates the link's rules, or refuses if any of their meaning would be lost.
fn to_shlink_rules(link: &Link) -> Result<Vec<ShlinkRule>> {
    let refusal = || {
        let detail =
            "This link has rules that Shlink's API cannot express. Edit them in Duan's dashboard.";
        Problem::new(StatusCode::CONFLICT, None, detail)
    };
    let mut translated = Vec::new();
    for rule in &link.content.options.rules {
        let mut combinations = vec![Vec::new()];
        for alternatives in to_alternatives(&rule.when).ok_or_else(refusal)? {
            if translated.len() + combinations.len() * alternatives.len() > MAX_RULES {
                return Err(refusal());
            }
            combinations = combine(&combinations, &alternatives);
        }
        translated.extend(combinations.into_iter().map(|conditions| ShlinkRule {
            long_url: rule.url.clone(),
            conditions,
        }));
    }
    Ok(translated)
}

/// Extends each of the combinations by each of the alternatives.
fn combine(
    combinations: &[Vec<ShlinkCondition>],
    alternatives: &[ShlinkCondition],
) -> Vec<Vec<ShlinkCondition>> {
    let mut extended = Vec::new();
    for earlier in combinations {
        for alternative in alternatives {
            extended.push(earlier.iter().chain([alternative]).cloned().collect());
        }
    }
    extended
}

/// Returns lists of conditions such that `when` holds if one in each list does, or `None` if it has
/// a value that Shlink lacks.
fn to_alternatives(when: &Condition) -> Option<Vec<Vec<ShlinkCondition>>> {
    let browsers: Vec<String> = when
        .browser
        .iter()
        .map(|name| name.replace('-', "_"))
        .collect();
    let are_among = |values: &[String], known: &[&str]| {
        values.iter().all(|value| known.contains(&value.as_str()))
    };
    if !are_among(&when.system, &SYSTEMS) || !are_among(&browsers, &BROWSERS) {
        return None;
    }
    let each = |kind, values: &[String]| {
        values
            .iter()
            .map(|value| ShlinkCondition::new(kind, value))
            .collect()
    };
    let mut lists: Vec<Vec<ShlinkCondition>> = vec![
        each("device", &when.system),
        each("device", &to_shlink_devices(&when.device)?),
        each("browser", &browsers),
        each("geolocation-country-code", &when.country),
        each("language", &when.language),
        each("after-date", when.after.map(format_time).as_slice()),
        each("before-date", when.before.map(format_time).as_slice()),
    ];
    for (name, value) in &when.query {
        let kind = match value.as_deref() {
            None => "any-value-query-param",
            Some("") => "valueless-query-param",
            Some(_) => "query-param",
        };
        lists.push(vec![ShlinkCondition {
            kind: kind.to_owned(),
            match_key: Some(name.clone()),
            match_value: value.clone().filter(|value| !value.is_empty()),
        }]);
    }
    lists.retain(|list| !list.is_empty());
    Some(lists)
}

fn to_shlink_devices(devices: &[String]) -> Option<Vec<String>> {
    let has = |name: &str| devices.iter().any(|device| device == name);
    if has("tv") || has("console") || has("mobile") != has("tablet") {
        return None;
    }
    Some(
        devices
            .iter()
            .filter(|device| *device != "tablet")
            .cloned()
            .collect(),
    )
}
