//! The fields of the builder that most links need: destination, short link, title, tags and notes.

use duan_core::clients::outbound::OutboundPolicy;
use leptos::prelude::*;

use super::{Builder, checkbox};
use crate::components::{Field, FieldMessage, TagsField, TextArea, conflict_notice};
use crate::pages::links::form::DomainSelect;
use crate::web::text::t;
use crate::web::{FormError, viewer};

pub(super) fn render(builder: &Builder) -> AnyView {
    let form = builder.form.clone();
    let split_warning = (!form.split.is_empty())
        .then(|| view! { <p class="notice warning">{t!("split-replaces")}</p> });
    let may_fetch = !matches!(viewer().duan.config.outbound, OutboundPolicy::Off);
    let fetch_title = may_fetch.then(|| {
        checkbox(
            "fetch_title",
            t!("fetch-title"),
            form.fetch_title,
            t!("fetch-title-hint"),
        )
    });
    let slug_field = render_slug_field(builder);
    let known = builder.tags.clone();
    let opens_group = super::options::is_group(&form.intent);
    view! {
        <Field
            name="url"
            label=t!("destination")
            value=form.url
            placeholder="https://example.com/".to_owned()
            keyboard="url"
            required=true
            autofocus=!opens_group
        />
        {split_warning}
        {slug_field}
        <div class="field-grid">
            <Field name="title" label=t!("title") value=form.title placeholder=t!("title-hint") />
            <TagsField name="tags" label=t!("tags") value=form.tags known />
        </div>
        {fetch_title}
        <TextArea name="notes" label=t!("notes") value=form.notes hint=t!("notes-hint") rows=2 />
    }
    .into_any()
}

/// Renders the domain and the slug as one field, above whether the slug is free.
fn render_slug_field(builder: &Builder) -> AnyView {
    let viewer = viewer();
    let form = &builder.form;
    let host = builder
        .stored
        .as_ref()
        .and_then(|link| link.host.as_deref());
    let prefix = viewer
        .duan
        .config
        .public_url
        .for_host(host)
        .display_prefix();
    let domain_select = builder
        .stored
        .is_none()
        .then(|| view! { <DomainSelect chosen=form.domain.clone() /> });
    let placeholder = builder.stored.is_none().then(|| t!("slug-placeholder"));
    let error = FormError::message_for(Some("slug"));
    let has_error = error.is_some();
    let (class, message) = match (error, &builder.slug_check) {
        (Some(error), _) => ("error", error),
        (None, Some(Err(reason))) => ("error", reason.clone()),
        (None, _) if builder.stored.is_some() => ("hint", t!("slug-hint-edit")),
        (None, Some(Ok(()))) => ("hint good", t!("slug-free")),
        (None, None) => ("hint", t!("slug-hint")),
    };
    let role = if has_error { "alert" } else { "status" };
    view! {
        <div class="field">
            <label for="slug">{t!("short-link")}</label>
            <div class="prefixed">
                {domain_select}
                <span class="prefix one-line">{prefix}</span>
                <input
                    id="slug"
                    name="slug"
                    type="text"
                    value=form.slug.clone()
                    placeholder=placeholder
                    inputmode="url"
                    autocapitalize="none"
                    spellcheck="false"
                    autofocus=has_error
                    aria-invalid=has_error.then_some("true")
                    aria-describedby="slug-message"
                />
            </div>
            {conflict_notice("slug", |form| form.value("slug"))}
            <p id="slug-message" class=class role=role data-live>{message}</p>
            <FieldMessage name="domain" hint=None />
        </div>
    }
    .into_any()
}
