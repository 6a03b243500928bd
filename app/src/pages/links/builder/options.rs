//! The builder's options. Each is a button that shows its state, and opens its fields beneath the row.

use duan_core::model::links::options::Card;
use duan_core::model::links::{Link, RedirectStatus};
use duan_core::redirect::PERMANENT_LIFETIME_SECONDS;
use leptos::prelude::*;

use super::{Builder, card, checkbox, marketing, routing, text_field, time_field};
use crate::components::{
    Choice, Field, Icon, Select, Symbol, TimeField, conflict_notice, format_local_time, label_of,
};
use crate::pages::links::form::inputs::{STORED_EXPIRY, STORED_PASSWORD};
use crate::pages::links::form::times::{
    EXPIRY_KEEP, EXPIRY_NEVER, EXPIRY_ON_DATE, EXPIRY_PRESET_HOURS,
};
use crate::pages::links::form::{LinkForm, non_blank, redirect_status_label, split_list};
use crate::web::merge::Conflicts;
use crate::web::text::{self, t};
use crate::web::{FormError, geography, viewer};

const HOURS_PER_DAY: i64 = 24;

/// A group of fields behind a button.
pub(super) struct OptionGroup {
    pub id: &'static str,
    pub symbol: Symbol,
    pub title: String,
    /// What is set, in a few words. It is empty if nothing is.
    pub state: String,
    /// The names of the fields. An error or a conflict at one of them opens the group.
    pub field_names: &'static [&'static str],
    pub fields: AnyView,
}

pub(super) fn render(builder: &Builder) -> AnyView {
    let groups = [
        marketing::utm(builder),
        marketing::tracking(builder),
        lifetime(builder),
        access(builder),
        preview_card(builder),
        rules(builder),
        reach(&builder.form),
        redirect(&builder.form),
    ];
    let groups = groups.map(|group| render_group(group, &builder.form));
    view! { <div class="options">{groups}</div> }.into_any()
}

fn render_group(group: OptionGroup, form: &LinkForm) -> AnyView {
    let has_conflict = group
        .field_names
        .iter()
        .any(|name| Conflicts::for_input(name).is_some());
    let is_open = has_conflict
        || FormError::is_in_groups(group.field_names)
        || group_of(&form.intent) == group.id;
    let is_wanted = form.intent == group.id;
    // Only one group of a name can be open, and conflicts may be in several.
    let name = form.conflicts.is_none().then_some("options");
    view! {
        <details id=group.id name=name open=is_open>
            <summary class="button">
                <Icon symbol=group.symbol />
                {group.title}
                <span
                    id=format!("{}-state", group.id)
                    class="state one-line"
                    data-live
                    inner_html=text::escaped(&group.state)
                >
                </span>
            </summary>
            <div class="stack option-fields" tabindex=is_wanted.then_some("-1") autofocus=is_wanted>
                {group.fields}
            </div>
        </details>
    }
    .into_any()
}

/// Whether `intent` is that of a link which opens the form at one group.
pub(super) fn is_group(intent: &str) -> bool {
    ["lifetime", "access", "card", "routing", "reach", "redirect"].contains(&intent)
}

/// Returns the id of the group that has the button with this `intent`.
fn group_of(intent: &str) -> &str {
    match intent {
        super::COPY_FETCHED_CARD | "upload" => "card",
        "try" => "routing",
        _ if intent.contains(' ') => "routing",
        // A link can name the group to open.
        id => id,
    }
}

/// When the link works, and how often.
fn lifetime(builder: &Builder) -> OptionGroup {
    let form = builder.form.clone();
    let expiry = match form.expiry.as_str() {
        "" | EXPIRY_NEVER => None,
        EXPIRY_KEEP if form.expires_at.is_empty() => None,
        _ => non_blank(&describe_expiry(&form)),
    };
    let start =
        non_blank(&form.starts_at).map(|time| t!("starts-on", date = format_local_time(&time)));
    let limit = non_blank(&form.max_clicks).map(|limit| t!("limit-of-clicks", limit = limit));
    let choices = expiry_choices(builder.stored.as_ref());
    let date_label = t!(
        "expiry-date",
        zone = geography::zone_name(&form.zone_name())
    );
    let starts_field = time_field(&form, "starts_at", t!("starts"), &form.starts_at);
    let conflict = conflict_notice(STORED_EXPIRY, |fields| {
        describe_expiry(&LinkForm::from_merged(fields))
    });
    OptionGroup {
        id: "lifetime",
        symbol: Symbol::Expire,
        title: t!("expiry"),
        state: text::join_with_dots([expiry, start, limit]),
        field_names: &["expiry", "expires_at", STORED_EXPIRY, "starts_at", "max_clicks", "expired_url"],
        fields: view! {
            <div class="field-grid">
                <div class="expiry stack">
                    <Select name="expiry" label=t!("expires") choices value=form.expiry />
                    {conflict}
                    <TimeField name="expires_at" label=date_label value=form.expires_at />
                </div>
                {starts_field}
                <Field
                    name="max_clicks"
                    label=t!("max-clicks")
                    value=form.max_clicks
                    hint=t!("max-clicks-hint")
                    keyboard="numeric"
                />
                {text_field("expired_url", t!("expired-url"), &form.expired_url, t!("expired-url-hint"))}
            </div>
        }
        .into_any(),
    }
}

fn describe_expiry(form: &LinkForm) -> String {
    match form.expiry.as_str() {
        EXPIRY_KEEP if form.expires_at.is_empty() => t!("expiry-never"),
        EXPIRY_KEEP | EXPIRY_ON_DATE | "" => format_local_time(&form.expires_at),
        choice => label_of(&expiry_choices(None), choice),
    }
}

/// The options of the `expiry` select. Only a stored link has the option to keep its expiry.
fn expiry_choices(stored_link: Option<&Link>) -> Vec<Choice> {
    let mut choices = Vec::new();
    if let Some(link) = stored_link {
        let label = match link.expiry(viewer().duan.now()) {
            Some(time) => t!("expiry-keep", time = text::date_and_time(time)),
            None => t!("expiry-keep-never"),
        };
        choices.push(Choice::new(EXPIRY_KEEP, label));
    }
    choices.push(Choice::new(EXPIRY_NEVER, t!("expiry-never")));
    for hours in EXPIRY_PRESET_HOURS {
        let label = if hours < HOURS_PER_DAY {
            t!("expiry-in-hours", count = hours)
        } else {
            t!("expiry-in-days", count = hours / HOURS_PER_DAY)
        };
        choices.push(Choice::new(&hours.to_string(), label));
    }
    choices.push(Choice::new(EXPIRY_ON_DATE, t!("expiry-on-date")));
    choices
}

/// Who gets through: a password, a confirmation, and for a new link a code that is hard to guess.
fn access(builder: &Builder) -> OptionGroup {
    let form = &builder.form;
    let has_password = builder.stored.as_ref().is_some_and(|link| {
        let options = &link.content.options;
        options.password_hash.is_some() || options.awaits_password
    });
    let password_hint = if has_password {
        t!("link-password-hint-set")
    } else {
        t!("link-password-hint")
    };
    let remove_password = has_password.then(|| {
        checkbox(
            "remove_password",
            t!("remove-password"),
            form.remove_password,
            String::new(),
        )
    });
    let hard_to_guess = builder.stored.is_none().then(|| {
        checkbox(
            "hard_to_guess",
            t!("hard-to-guess"),
            form.hard_to_guess,
            t!("hard-to-guess-hint"),
        )
    });
    // Only a hash of a stored password is known, so a conflict cannot show that one.
    let conflict = conflict_notice(STORED_PASSWORD, |fields| {
        match LinkForm::from_merged(fields) {
            side if side.stored_password.is_empty() => side.password,
            _ => t!("another-password"),
        }
    });
    let will_have_password = !form.password.is_empty() || (has_password && !form.remove_password.0);
    OptionGroup {
        id: "access",
        symbol: Symbol::Lock,
        title: t!("access"),
        state: text::join_with_dots([
            will_have_password.then(|| t!("password")),
            form.confirm.0.then(|| t!("state-asks")),
            form.hard_to_guess.0.then(|| t!("state-hard-to-guess")),
        ]),
        field_names: &["password", STORED_PASSWORD, "confirm", "hard_to_guess"],
        fields: view! {
            // The password is a plain text input: it is meant to be handed out, and a browser must not
            // fill in the user's own.
            {text_field("password", t!("password"), &form.password, password_hint)}
            {conflict}
            {remove_password}
            {checkbox("confirm", t!("confirm"), form.confirm, t!("confirm-hint"))}
            {hard_to_guess}
        }
        .into_any(),
    }
}

fn preview_card(builder: &Builder) -> OptionGroup {
    let is_custom = builder.form.read_card() != Card::default();
    OptionGroup {
        id: "card",
        symbol: Symbol::Picture,
        title: t!("card"),
        state: if is_custom {
            t!("state-custom")
        } else {
            String::new()
        },
        field_names: &[
            "preview.title",
            "preview.description",
            "preview.image",
            "upload",
        ],
        fields: card::render_fields(builder),
    }
}

fn rules(builder: &Builder) -> OptionGroup {
    let form = &builder.form;
    OptionGroup {
        id: "routing",
        symbol: Symbol::Rules,
        title: t!("routing"),
        state: text::join_with_dots([
            (!form.rules.is_empty()).then(|| t!("state-rules", count = form.rules.len())),
            (!form.split.is_empty()).then(|| t!("state-sides", count = form.split.len())),
        ]),
        field_names: &["rules", "split"],
        fields: routing::render(builder),
    }
}

fn reach(form: &LinkForm) -> OptionGroup {
    let alias_count = split_list(&form.aliases).len();
    let forwards = form.forward_query.0 || form.forward_path.0;
    OptionGroup {
        id: "reach",
        symbol: Symbol::Alias,
        title: t!("reach"),
        state: text::join_with_dots([
            (alias_count > 0).then(|| t!("state-aliases", count = alias_count)),
            forwards.then(|| t!("state-forwards")),
        ]),
        field_names: &["aliases", "forward_query", "forward_path"],
        fields: view! {
            {text_field("aliases", t!("aliases"), &form.aliases, t!("aliases-hint"))}
            {checkbox("forward_query", t!("forward-query"), form.forward_query, t!("forward-query-hint"))}
            {checkbox("forward_path", t!("forward-path"), form.forward_path, t!("forward-path-hint"))}
        }
        .into_any(),
    }
}

fn redirect(form: &LinkForm) -> OptionGroup {
    let choices: Vec<Choice> = RedirectStatus::ALL
        .into_iter()
        .map(|status| Choice::new(&status.code().to_string(), redirect_status_label(status)))
        .collect();
    let hint = t!("redirect-hint", minutes = PERMANENT_LIFETIME_SECONDS / 60);
    let is_default = form
        .read_redirect_status()
        .is_ok_and(|status| status == RedirectStatus::default());
    let value = form.redirect_status.clone();
    OptionGroup {
        id: "redirect",
        symbol: Symbol::Redirect,
        title: t!("redirect"),
        state: if is_default {
            String::new()
        } else {
            value.clone()
        },
        field_names: &["redirect_status"],
        fields:
            view! { <Select name="redirect_status" label=t!("redirect-kind") choices value hint /> }
                .into_any(),
    }
}
