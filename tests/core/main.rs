//! The backend's behaviour through its real router, on SQLite and on Postgres.

#![allow(clippy::unwrap_used)]

mod accounts;
mod admin_users;
mod aliases_and_history;
mod api_input;
mod cards;
mod catalogues;
mod change_feed;
mod code_issuing;
mod code_properties;
mod counting;
mod creation;
mod destinations;
mod domains;
mod fetching;
mod forwarding;
mod gates_and_caps;
mod journal;
mod lifetime;
mod listing;
mod moderation;
mod policy;
mod qr_codes;
mod recycling;
mod routing;
mod slugs;
mod stats_export;
mod stats_properties;
mod stats_upkeep;
mod stats_views;
mod support;
mod teams;
mod url_standard;
mod visitor_details;
