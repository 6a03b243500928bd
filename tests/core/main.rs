//! The backend's behaviour through its real router, on SQLite and on Postgres.

#![allow(clippy::unwrap_used)]

mod accounts;
mod admin_users;
mod aliases_and_history;
mod api_input;
mod backups;
mod cards;
mod catalogues;
mod change_feed;
mod code_issuing;
mod code_properties;
mod counting;
mod creation;
mod destinations;
mod domains;
mod exports;
mod fetching;
mod forwarding;
mod gates_and_caps;
mod import_files;
mod import_properties;
mod import_rules;
mod import_sources;
mod jobs;
mod journal;
mod lifetime;
mod link_health;
mod listing;
mod moderation;
mod policy;
mod qr_codes;
mod recycling;
mod routing;
mod scripting;
mod slugs;
mod stats_export;
mod stats_properties;
mod stats_upkeep;
mod stats_views;
mod support;
mod teams;
mod url_standard;
mod visitor_details;
mod webhooks;
mod yourls_api;
