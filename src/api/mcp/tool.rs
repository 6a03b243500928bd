//! What a tool is, and how it is described and called.

use std::sync::Arc;

use futures_util::future::BoxFuture;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, Tool, ToolAnnotations};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::api::deserialize::from_object;
use crate::i18n::Language;
use crate::model::accounts::Actor;
use crate::{Duan, Error, Result, store};

/// What a tool does to the workspace. Assistants ask their users before they change anything.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Effect {
    Reads,
    Adds,
    /// It changes what visitors of an existing link get.
    Changes,
}

/// The arguments of a tool. The doc comments of their fields are shown to the assistant.
pub(super) trait ToolCall: DeserializeOwned + JsonSchema + Send + 'static {
    const NAME: &str;
    const DESCRIPTION: &str;
    const EFFECT: Effect;

    fn run(
        self,
        duan: &Arc<Duan>,
        actor: Actor,
    ) -> impl Future<Output = Result<CallToolResult>> + Send;
}

pub(super) struct ToolEntry {
    pub definition: Tool,
    effect: Effect,
    run: for<'a> fn(&'a Arc<Duan>, Actor, Value) -> BoxFuture<'a, Result<CallToolResult>>,
}

impl ToolEntry {
    pub fn of<Call: ToolCall>() -> Self {
        let annotations = ToolAnnotations::new()
            .read_only(Call::EFFECT == Effect::Reads)
            .destructive(Call::EFFECT == Effect::Changes)
            .idempotent(Call::EFFECT != Effect::Adds)
            .open_world(false);
        Self {
            definition: Tool::new(Call::NAME, Call::DESCRIPTION, JsonObject::new())
                .with_input_schema::<Call>()
                .with_annotations(annotations),
            effect: Call::EFFECT,
            run: |duan, actor, arguments| {
                Box::pin(async move { from_object::<Call>(arguments)?.run(duan, actor).await })
            },
        }
    }

    pub fn only_reads(&self) -> bool {
        self.effect == Effect::Reads
    }

    /// Runs the tool. A failure is a result too, so that the assistant can read it and try again.
    pub async fn call(
        &self,
        duan: &Arc<Duan>,
        actor: Actor,
        mut arguments: Value,
    ) -> CallToolResult {
        // Some assistants send `null` for each argument that they do not use.
        drop_empty_members(&mut arguments);
        let running = (self.run)(duan, actor, arguments);
        let outcome = if self.only_reads() {
            store::run_read_only(running).await
        } else {
            running.await
        };
        outcome.unwrap_or_else(|error| {
            CallToolResult::error(vec![ContentBlock::text(describe(&error))])
        })
    }
}

fn describe(error: &Error) -> String {
    let reason = error.log_and_describe(Language::ENGLISH);
    match error.field() {
        Some(field) => format!("{field}: {reason}"),
        None => reason,
    }
}

/// Makes a result of a JSON object. Members without a value are left out, to save the assistant's tokens.
pub(super) fn reply(mut value: Value) -> CallToolResult {
    drop_empty_members(&mut value);
    CallToolResult::structured(value)
}

fn drop_empty_members(value: &mut Value) {
    match value {
        Value::Object(members) => {
            members.retain(|_, member| !member.is_null());
            members.values_mut().for_each(drop_empty_members);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_empty_members),
        _ => {}
    }
}
