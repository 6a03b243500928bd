//! Tests that run the real `duan` binary: its commands, its pages, and how it starts, stops and
//! survives failures. `support` holds the test harness.

#![allow(clippy::unwrap_used)]

mod access;
mod certificates;
mod codes;
mod commands;
mod doctor;
mod durability;
mod editor;
mod errors;
mod failures;
mod generated_calls;
mod https;
mod idle_webhooks;
mod import_preview;
mod kept_forms;
mod link_pages;
mod long_lists;
mod markup;
mod nodes;
mod overload;
mod own_domains;
mod paused;
mod process;
mod promises;
mod proxies_and_poolers;
mod repeats;
mod report_queue;
mod settings;
mod shared_redis;
mod shared_reports;
mod sign_in;
mod stale_forms;
mod stats_pages;
mod support;
mod tabs;
mod transfer;
mod two_editors;
mod two_factor;
mod unwritable;
mod wording;
