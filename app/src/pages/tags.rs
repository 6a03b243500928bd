//! The page of a workspace's tags, and the dialogs that rename, colour, merge and delete one.

use duan_core::links::tagging::{self, TagEdit};
use duan_core::model::links::tags::{self, PALETTE, Tag};
use duan_core::model::paging::{PageRequest, Paged};
use duan_core::{Error, Result};
use leptos::prelude::*;
use serde::Deserialize;

use crate::components::{
    Dashboard, Dialog, DialogButtons, Field, FieldMessage, FormAlert, GetForm, Hidden, Icon,
    NextPage, PageHeader, PostForm, SearchField, Section, Symbol, tag_chip,
};
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::{self, t};
use crate::web::{Flash, Form, PageResult, Query, SignedIn, viewer};

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ListQuery {
    q: String,
    cursor: String,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default)]
pub struct TagForm {
    /// The tag as it is called now.
    tag: String,
    name: String,
    color: String,
    /// The colour that the form first showed. If that is kept, someone else's change stays.
    shown_color: String,
    /// The tag that the user has been warned about merging into.
    merge_into: String,
    back: String,
}

impl TagForm {
    fn return_route(&self) -> String {
        routes::return_route_or(&self.back, routes::TAGS)
    }

    async fn load_tag(&self, viewer: &SignedIn) -> Result<Tag> {
        viewer.actor.check_editor()?;
        let tag = tagging::find(&viewer.duan, viewer.actor, &tags::key(&self.tag)).await?;
        tag.ok_or_else(Error::not_found)
    }

    /// Returns the other tag that has the typed name, if there is one.
    async fn find_merge_target(&self, viewer: &SignedIn) -> Result<Option<Tag>> {
        let key = tags::key(&self.name);
        if key == tags::key(&self.tag) {
            return Ok(None);
        }
        tagging::find(&viewer.duan, viewer.actor, &key).await
    }
}

pub async fn show_all(viewer: SignedIn, Query(query): Query<ListQuery>) -> PageResult {
    let page = tagging::search(
        &viewer.duan,
        viewer.actor,
        &query.q,
        PageRequest::from_cursor(&query.cursor)?,
    )
    .await?;
    viewer
        .show(move || view! { <TagsPage page search=query.q /> })
        .await
}

pub async fn show(viewer: SignedIn, Query(mut form): Query<TagForm>) -> PageResult {
    let tag = form.load_tag(&viewer).await?;
    form.name = tag.name;
    form.shown_color.clone_from(&tag.color);
    form.color = tag.color;
    viewer
        .show(move || view! { <EditDialog form target=None /> })
        .await
}

/// Saves the tag. Merging cannot be undone, so a name that another tag has is first asked about.
pub async fn submit(viewer: SignedIn, Form(form): Form<TagForm>) -> PageResult {
    form.load_tag(&viewer).await?;
    let target = form.find_merge_target(&viewer).await?;
    let mut error = None;
    if target
        .as_ref()
        .is_none_or(|target| target.name == form.merge_into)
    {
        let edit = TagEdit {
            name: (form.name != form.tag).then(|| form.name.clone()),
            color: (form.color != form.shown_color).then(|| form.color.clone()),
        };
        match tagging::edit(&viewer.duan, viewer.actor, &form.tag, edit).await {
            Ok(tag) => {
                return Ok(
                    viewer.redirect_with_flash(&form.return_route(), Flash::TagSaved(tag.name))
                );
            }
            Err(refusal) => error = Some(refusal),
        }
    }
    viewer
        .show_form(error, move || view! { <EditDialog form target /> })
        .await
}

pub async fn confirm_deleting(viewer: SignedIn, Query(form): Query<TagForm>) -> PageResult {
    let tag = form.load_tag(&viewer).await?;
    let back = form.return_route();
    viewer
        .show(move || view! { <DeleteDialog tag back /> })
        .await
}

pub async fn delete(viewer: SignedIn, Form(form): Form<TagForm>) -> PageResult {
    let tag = form.load_tag(&viewer).await?;
    tagging::delete(&viewer.duan, viewer.actor, &tag.name).await?;
    Ok(viewer.redirect_with_flash(&form.return_route(), Flash::TagDeleted(tag.name)))
}

#[component]
fn TagsPage(page: Paged<Tag>, search: String) -> impl IntoView {
    let route = routes::with_query(routes::TAGS, &[("q", &search)]);
    let is_searching = !search.is_empty();
    let search_form = (is_searching || !page.items.is_empty()).then(|| {
        view! {
            <GetForm route=routes::TAGS class="filters" role="search" is_filter=true>
                <SearchField value=search />
                <button class="without-script">{t!("apply")}</button>
            </GetForm>
        }
    });
    let content = if page.items.is_empty() && is_searching {
        view! { <p class="muted" role="status">{t!("no-tag-found")}</p> }.into_any()
    } else if page.items.is_empty() {
        view! {
            <div class="card empty">
                <Icon symbol=Symbol::Tag />
                <h2>{t!("no-tags")}</h2>
                <p>{t!("no-tags-advice")}</p>
                <a class="button" href=href(routes::LINKS)>{t!("to-links")}</a>
            </div>
        }
        .into_any()
    } else {
        view! {
            <ul class="card rows tag-rows">{page.items.iter().map(render_row).collect_view()}</ul>
        }
        .into_any()
    };
    view! {
        <Dashboard title=t!("tags") section=Section::Tags>
            <PageHeader title=t!("tags") />
            {search_form}
            {content}
            <NextPage route cursor=page.next />
        </Dashboard>
    }
}

fn render_row(tag: &Tag) -> AnyView {
    let name = tag.name.as_str();
    let route_to = |route: &str| routes::with_query(route, &[("tag", name)]);
    let icon_link = |url: String, symbol: Symbol, label: String, shortcut: Option<&'static str>| {
        view! {
            <a class="button quiet icon-only" href=url title=label.clone() data-shortcut=shortcut>
                <Icon symbol />
                <span>{label.clone()}</span>
            </a>
        }
    };
    let editor_buttons = viewer().may_edit().then(|| {
        view! {
            {icon_link(href_with_back(&route_to(routes::EDIT_TAG)), Symbol::Edit, t!("edit-tag", tag = name), Some("e"))}
            {icon_link(href_with_back(&route_to(routes::DELETE_TAG)), Symbol::Delete, t!("delete-tag", tag = name), None)}
        }
    });
    view! {
        <li data-row data-key=tag.name.clone()>
            <a class="grow" href=href(&route_to(routes::LINKS)) data-row-link>
                {tag_chip(name, &tag.color)}
                <span class="muted">
                    {t!("total-links", count = tag.links, number = text::number(tag.links))}
                </span>
            </a>
            {icon_link(href(&route_to(routes::STATS)), Symbol::Chart, t!("tag-statistics", tag = name), None)}
            {editor_buttons}
        </li>
    }
    .into_any()
}

/// `target` is the tag into which saving the form would merge this one.
#[component]
fn EditDialog(form: TagForm, target: Option<Tag>) -> impl IntoView {
    let back = form.return_route();
    let button_label = if target.is_some() {
        t!("merge-tags")
    } else {
        t!("save")
    };
    let merge_warning = target.map(|target| {
        let warning = t!(
            "merge-warning",
            tag = form.tag.as_str(),
            other = target.name.as_str()
        );
        view! {
            <p class="notice warning" role="alert">{warning}</p>
            <Hidden name="merge_into" value=target.name />
        }
    });
    let colors = render_colors(&form);
    view! {
        <Dialog title=t!("edit-tag", tag = form.tag.as_str()) section=Section::Tags back=back.clone()>
            <PostForm route=routes::EDIT_TAG class="stack">
                <FormAlert />
                <Field
                    name="name"
                    label=t!("tag-name")
                    value=form.name
                    hint=t!("tag-name-hint")
                    required=true
                    autofocus=true
                />
                {merge_warning}
                {colors}
                <Hidden name="tag" value=form.tag />
                <Hidden name="shown_color" value=form.shown_color />
                <DialogButtons back><button class="primary">{button_label}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}

fn render_colors(form: &TagForm) -> AnyView {
    // The labels are in the order of `PALETTE`.
    let labels = [
        t!("color-gray"),
        t!("color-red"),
        t!("color-orange"),
        t!("color-yellow"),
        t!("color-green"),
        t!("color-blue"),
        t!("color-purple"),
        t!("color-pink"),
    ];
    let render_option = |(color, label): (&str, String)| {
        view! {
            <label>
                <input type="radio" name="color" value=color.to_owned() checked={form.color == color} />
                {tag_chip(&label, color)}
            </label>
        }
    };
    // The API can give a tag a colour that has no name.
    let own_color = form.shown_color.as_str();
    let own_option = own_color
        .starts_with('#')
        .then(|| (own_color, own_color.to_owned()));
    let options = PALETTE
        .into_iter()
        .zip(labels)
        .chain(own_option)
        .map(render_option)
        .collect_view();
    view! {
        <fieldset class="color-choice">
            <legend>{t!("color")}</legend>
            {options}
            <FieldMessage name="color" hint=None />
        </fieldset>
    }
    .into_any()
}

#[component]
fn DeleteDialog(tag: Tag, back: String) -> impl IntoView {
    view! {
        <Dialog title=t!("delete-tag", tag = tag.name.as_str()) section=Section::Tags back=back.clone()>
            <PostForm route=routes::DELETE_TAG class="stack">
                <p>{t!("delete-tag-warning", count = tag.links)}</p>
                <Hidden name="tag" value=tag.name />
                <DialogButtons back><button class="danger">{t!("delete")}</button></DialogButtons>
            </PostForm>
        </Dialog>
    }
}
