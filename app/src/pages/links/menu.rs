//! The menu of what can be done to one link, on its page and in its row of the list.

use duan_core::model::links::job::BulkAction;
use duan_core::model::links::{Link, LinkId};
use leptos::prelude::*;

use super::bulk::moving;
use super::may_change;
use crate::components::{Hidden, Icon, Menu, PostForm, Symbol, action_route};
use crate::web::routes::{self, href, href_with_back};
use crate::web::text::t;
use crate::web::{Viewer, viewer};

pub const SHARED_MENU_ID: &str = "link-menu";

#[derive(Clone, Copy, Debug, PartialEq)]
enum Item {
    Edit,
    Duplicate,
    Share,
    History,
    Move,
    Act(BulkAction),
    EraseStatistics,
    DeleteForGood,
}

/// What choosing an item does. The URL has a placeholder for the link's id.
enum Target {
    Page(String),
    Post(String),
}

impl Item {
    const ALL: [Self; 13] = [
        Self::Edit,
        Self::Duplicate,
        Self::Share,
        Self::History,
        Self::Move,
        Self::Act(BulkAction::Expire),
        Self::Act(BulkAction::Reactivate),
        Self::Act(BulkAction::Archive),
        Self::Act(BulkAction::Unarchive),
        Self::Act(BulkAction::Restore),
        Self::EraseStatistics,
        Self::Act(BulkAction::Trash),
        Self::DeleteForGood,
    ];

    fn is_offered(self, link: &Link, viewer: &Viewer) -> bool {
        let may_change = may_change(link, viewer);
        let is_trashed = link.trashed_at.is_some();
        let has_expired = link.has_expired(viewer.duan.now());
        match self {
            Self::History => true,
            Self::Share => !is_trashed,
            Self::Edit | Self::Duplicate => may_change,
            Self::Move => may_change && moving::may_move(viewer),
            Self::Act(BulkAction::Expire | BulkAction::Reexpire) => may_change && !has_expired,
            Self::Act(BulkAction::Reactivate | BulkAction::Unexpire) => may_change && has_expired,
            Self::Act(BulkAction::Archive) => may_change && !link.content.is_archived,
            Self::Act(BulkAction::Unarchive) => may_change && link.content.is_archived,
            Self::EraseStatistics | Self::Act(BulkAction::Trash) => {
                viewer.may_edit() && !is_trashed
            }
            Self::DeleteForGood | Self::Act(BulkAction::Restore | BulkAction::Delete) => {
                viewer.may_edit() && is_trashed
            }
        }
    }

    fn target(self) -> Target {
        let of_selection =
            |route: &str| Target::Page(href_with_back(&format!("{route}?id={{id}}")));
        match self {
            Self::Edit => Target::Page(href_with_back(routes::EDIT_LINK)),
            Self::Duplicate => Target::Post(routes::action(routes::DUPLICATE_LINK)),
            Self::Share => Target::Page(href(routes::LINK_SHARE)),
            Self::History => Target::Page(href(routes::LINK_HISTORY)),
            Self::Move => of_selection(routes::MOVE_LINKS),
            Self::Act(action) => Target::Post(routes::action(action_route(action))),
            Self::EraseStatistics => Target::Page(href_with_back(routes::ERASE_LINK_STATS)),
            Self::DeleteForGood => of_selection(routes::DELETE_LINKS),
        }
    }

    fn render_label(self) -> AnyView {
        let (symbol, label) = match self {
            Self::Edit => (Symbol::Edit, t!("edit")),
            Self::Duplicate => (Symbol::Duplicate, t!("duplicate")),
            Self::Share => (Symbol::Share, t!("share")),
            Self::History => (Symbol::History, t!("history")),
            Self::Move => (Symbol::Move, t!("move")),
            Self::Act(BulkAction::Expire | BulkAction::Reexpire) => {
                (Symbol::Expire, t!("expire-now"))
            }
            Self::Act(BulkAction::Reactivate | BulkAction::Unexpire) => {
                (Symbol::Reactivate, t!("bring-back"))
            }
            Self::Act(BulkAction::Archive) => (Symbol::Archive, t!("archive")),
            Self::Act(BulkAction::Unarchive) => (Symbol::Archive, t!("unarchive")),
            Self::Act(BulkAction::Restore) => (Symbol::Reactivate, t!("restore-from-trash")),
            Self::Act(BulkAction::Trash) => (Symbol::Delete, t!("delete")),
            Self::EraseStatistics => (Symbol::Chart, t!("erase")),
            Self::DeleteForGood | Self::Act(BulkAction::Delete) => {
                (Symbol::Delete, t!("delete-for-good"))
            }
        };
        view! { <Icon symbol />{label} }.into_any()
    }

    fn class(self) -> &'static str {
        let destroys = matches!(
            self,
            Self::EraseStatistics | Self::Act(BulkAction::Trash) | Self::DeleteForGood
        );
        if destroys { "destructive" } else { "" }
    }

    /// Renders the item for one link.
    fn render(self, id: LinkId) -> AnyView {
        let class = self.class();
        let label = self.render_label();
        match self.target() {
            Target::Page(url) => {
                view! { <a class=class href=routes::with_link_id(&url, id)>{label}</a> }.into_any()
            }
            Target::Post(url) => {
                let url = routes::with_link_id(&url, id);
                view! {
                    <button class=class formaction=url name="id" value=id.to_string()>
                        {label}
                    </button>
                }
                .into_any()
            }
        }
    }

    /// Renders the item for the browser to fill in.
    fn render_blank(self, name: usize) -> AnyView {
        let class = self.class();
        let label = self.render_label();
        let shortcut = (self == Self::Edit).then_some("e");
        match self.target() {
            Target::Page(url) => view! {
                <a class=class data-item=name data-url=url data-shortcut=shortcut hidden>
                    {label}
                </a>
            }
            .into_any(),
            Target::Post(url) => view! {
                <button class=class name="id" data-item=name data-url=url hidden>
                    {label}
                </button>
            }
            .into_any(),
        }
    }
}

/// Names the items of the [`SharedLinkMenu`] that apply to a link.
pub fn item_names(link: &Link, viewer: &Viewer) -> String {
    let items = Item::ALL.into_iter().enumerate();
    let offered = items.filter(|(_, item)| item.is_offered(link, viewer));
    let names: Vec<String> = offered.map(|(name, _)| name.to_string()).collect();
    names.join(" ")
}

/// The one menu that all rows of a list open. Fifty menus would make the page several times as large.
#[component]
pub fn SharedLinkMenu() -> impl IntoView {
    let items = Item::ALL
        .into_iter()
        .enumerate()
        .map(|(name, item)| item.render_blank(name))
        .collect_view();
    view! { <div id=SHARED_MENU_ID class="menu" popover="auto"><MenuForm>{items}</MenuForm></div> }
}

/// The menu on a link's page, which leaves out what the page has buttons and tabs for.
#[component]
pub fn LinkMenu(link: Link) -> impl IntoView {
    let viewer = viewer();
    let items: Vec<AnyView> = Item::ALL
        .into_iter()
        .filter(|item| !matches!(item, Item::Edit | Item::Share | Item::History))
        .filter(|item| item.is_offered(&link, &viewer))
        .map(|item| item.render(link.id))
        .collect();
    let label = t!("more-for-link", slug = link.slug.as_str());
    (!items.is_empty()).then(|| {
        view! {
            <Menu id="page-menu" symbol=Symbol::More label class="icon-only">
                <MenuForm>{items}</MenuForm>
            </Menu>
        }
    })
}

/// The form that the items post. Each names its own route.
#[component]
fn MenuForm(children: Children) -> impl IntoView {
    view! {
        <PostForm route=routes::EXPIRE_LINKS>
            <Hidden name="back" value=viewer().current_route() />
            {children()}
        </PostForm>
    }
}
