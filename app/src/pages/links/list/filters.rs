//! The search field and the menus that filter and sort the list, and the chips of the filters in use.

use duan_core::model::links::{ListParameters, Sort, Status, filter, tags};
use leptos::prelude::*;

use super::Listing;
use crate::components::{
    Choice, FieldMessage, GetForm, Hidden, Menu, NarrowingField, SearchField, Symbol, filter_chip,
    label_of, tag_chip,
};
use crate::web::text::t;
use crate::web::{routes, viewer};

/// A parameter of the list that has one of a few values. The first choice is the default.
struct Facet {
    name: &'static str,
    label: String,
    choices: Vec<Choice>,
    value_in: fn(&mut ListParameters) -> &mut String,
}

impl Facet {
    fn value(&self, listing: &Listing) -> String {
        (self.value_in)(&mut listing.parameters.clone()).clone()
    }
}

/// The options of a filter by link status. The first one matches any status.
pub fn status_choices() -> Vec<Choice> {
    vec![
        Choice::new("", t!("any-status")),
        Choice::new(Status::Active.name(), t!("status-active")),
        Choice::new(Status::Scheduled.name(), t!("status-scheduled")),
        Choice::new(Status::Expired.name(), t!("status-expired")),
        Choice::new(Status::UsedUp.name(), t!("status-used-up")),
        Choice::new(Status::Disabled.name(), t!("status-disabled")),
        Choice::new(Status::Trashed.name(), t!("status-trashed")),
    ]
}

/// Lists the filters that make a difference in this workspace, or that are in use.
fn facets(listing: &Listing) -> Vec<Facet> {
    let viewer = viewer();
    let with_default =
        |default: String, others: Vec<Choice>| [vec![Choice::new("", default)], others].concat();
    let site = viewer.duan.site();
    let domains: Vec<Choice> = site
        .domains
        .iter()
        .filter(|domain| {
            domain.is_default
                || viewer
                    .workspace_id()
                    .is_some_and(|id| domain.is_open_to(id))
        })
        .map(|domain| Choice::new(&domain.host, domain.url.display_prefix()))
        .collect();
    let domains = if domains.len() > 1 {
        domains
    } else {
        Vec::new()
    };
    let makers = listing
        .members
        .iter()
        .map(|member| Choice::new(&member.id.to_string(), member.email.clone()));
    let checks_links = viewer
        .workspace
        .as_ref()
        .is_some_and(|workspace| workspace.check_links);
    let broken = (checks_links || !listing.parameters.broken.is_empty())
        .then(|| Choice::new("true", t!("broken")));

    let mut facets = vec![
        Facet {
            name: "status",
            label: t!("status"),
            choices: status_choices(),
            value_in: |parameters| &mut parameters.status,
        },
        Facet {
            name: "clicked",
            label: t!("clicks"),
            choices: with_default(
                t!("any"),
                vec![
                    Choice::new("true", t!("clicked")),
                    Choice::new("false", t!("never-clicked")),
                ],
            ),
            value_in: |parameters| &mut parameters.clicked,
        },
        Facet {
            name: "archived",
            label: t!("archive-filter"),
            choices: with_default(
                t!("not-archived"),
                vec![
                    Choice::new("true", t!("archived")),
                    Choice::new(filter::ANY, t!("archived-or-not")),
                ],
            ),
            value_in: |parameters| &mut parameters.archived,
        },
        Facet {
            name: "domain",
            label: t!("domain"),
            choices: with_default(t!("any"), domains),
            value_in: |parameters| &mut parameters.domain,
        },
        Facet {
            name: "created_by",
            label: t!("maker"),
            choices: with_default(t!("anyone"), makers.collect()),
            value_in: |parameters| &mut parameters.created_by,
        },
        Facet {
            name: "broken",
            label: t!("link-checks"),
            choices: with_default(t!("any-health"), broken.into_iter().collect()),
            value_in: |parameters| &mut parameters.broken,
        },
        Facet {
            name: "external_id",
            label: t!("external-id"),
            choices: with_default(t!("any"), Vec::new()),
            value_in: |parameters| &mut parameters.external_id,
        },
    ];
    // A value that only the URL has named becomes a choice too, so that the form keeps it.
    for facet in &mut facets {
        let value = facet.value(listing);
        if facet.choices.iter().all(|choice| choice.value != value) {
            facet.choices.push(Choice::new(&value, value.clone()));
        }
    }
    facets.retain(|facet| facet.choices.len() > 1);
    facets
}

fn order(facets: &[Facet]) -> Facet {
    let mut choices = vec![
        Choice::new("", t!("sort-created")),
        Choice::new(Sort::Clicks.name(), t!("sort-clicks")),
        Choice::new(Sort::LastClicked.name(), t!("sort-last-clicked")),
    ];
    // These orders are named after their filters, and are of use only where those are.
    for (sort, label) in [
        (Sort::CreatedBy, t!("sort-maker")),
        (Sort::Domain, t!("sort-domain")),
    ] {
        if facets.iter().any(|facet| facet.name == sort.name()) {
            choices.push(Choice::new(sort.name(), label));
        }
    }
    Facet {
        name: "sort",
        label: t!("sort"),
        choices,
        value_in: |parameters| &mut parameters.sort,
    }
}

pub(super) fn render_filters(listing: &Listing) -> AnyView {
    let facets = facets(listing);
    let groups: Vec<AnyView> = facets
        .iter()
        .map(|facet| render_group(facet, &facet.value(listing)))
        .collect();
    let chips = render_chips(listing, &facets);
    let tag_menu = render_tag_menu(listing);

    let order = order(&facets);
    let sort = order.value(listing).replace(Sort::Created.name(), "");
    let order_label = label_of(&order.choices, &sort);
    let order_group = render_group(&order, &sort);
    let search_text = listing.parameters.q.clone();
    let limit = listing.parameters.limit.clone();
    view! {
        <GetForm route=routes::LINKS class="filters" role="search" is_filter=true>
            <SearchField value=search_text />
            {tag_menu}
            <Menu id="filter-menu" symbol=Symbol::Filter label=t!("filter") class="compact">
                <div class="facets">{groups}</div>
                <ApplyButton />
            </Menu>
            <Menu id="sort-menu" symbol=Symbol::Sort label=order_label class="compact">
                {order_group}
                <ApplyButton />
            </Menu>
            <Hidden name="limit" value=limit />
            <ApplyButton />
        </GetForm>
        <FieldMessage name="q" hint=None />
        {chips}
    }
    .into_any()
}

#[component]
fn ApplyButton() -> impl IntoView {
    view! { <button class="without-script">{t!("apply")}</button> }
}

fn render_group(facet: &Facet, value: &str) -> AnyView {
    let render_option = |choice: &Choice| {
        view! {
            <label class="option">
                <input
                    type="radio"
                    name=facet.name
                    value=choice.value.clone()
                    checked={choice.value == value}
                />
                <span class="one-line">{choice.label.clone()}</span>
            </label>
        }
    };
    let options = facet.choices.iter().map(render_option).collect_view();
    view! {
        <fieldset data-key=facet.name><legend>{facet.label.clone()}</legend>{options}</fieldset>
    }
    .into_any()
}

fn render_tag_menu(listing: &Listing) -> Option<AnyView> {
    let chosen_keys: Vec<String> = chosen_tags(listing).map(|tag| tags::key(tag)).collect();
    // A chosen tag may be none of the workspace's first, or differ from it in letter case.
    let known = &listing.tags.names;
    let is_known = |tag: &&String| known.iter().any(|name| tags::key(name) == tags::key(tag));
    let names = known
        .iter()
        .chain(chosen_tags(listing).filter(|tag| !is_known(tag)));
    let render_option = |name: &String| {
        let is_chosen = chosen_keys.contains(&tags::key(name));
        view! {
            <label class="option" data-key=name.clone()>
                <input type="checkbox" name="tag" value=name.clone() checked=is_chosen />
                {tag_chip(name, listing.tags.colors.of(name))}
            </label>
        }
    };
    let options: Vec<_> = names.map(render_option).collect();
    let option_count = options.len();
    let link_to_more = listing.tags.link_to_more();
    let menu = move || {
        view! {
            <Menu id="tag-menu" symbol=Symbol::Tag label=t!("tags") class="compact">
                <NarrowingField label=t!("find-tag") option_count />
                {options}
                {link_to_more}
                <ApplyButton />
            </Menu>
        }
        .into_any()
    };
    (option_count > 0).then(menu)
}

fn chosen_tags(listing: &Listing) -> impl Iterator<Item = &String> {
    listing
        .parameters
        .tag
        .iter()
        .filter(|tag| !tag.trim().is_empty())
}

fn render_chips(listing: &Listing, facets: &[Facet]) -> Option<AnyView> {
    let mut chips = Vec::new();
    for tag in chosen_tags(listing) {
        let url = listing.url_with(|parameters| parameters.tag.retain(|each| each != tag));
        chips.push(filter_chip(t!("tag"), tag.clone(), url));
    }
    for facet in facets {
        let value = facet.value(listing);
        if !value.is_empty() {
            let url = listing.url_with(|parameters| (facet.value_in)(parameters).clear());
            chips.push(filter_chip(
                facet.label.clone(),
                label_of(&facet.choices, &value),
                url,
            ));
        }
    }
    (!chips.is_empty()).then(|| view! { <div class="filter-chips">{chips}</div> }.into_any())
}
