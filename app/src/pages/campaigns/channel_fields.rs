//! The part of a form in which channels are ticked or typed, and the domain of their links is chosen.

use duan_core::campaigns::{self, NewChannel, NewChannels};
use duan_core::model::campaigns::{Channel, ChannelGroup, KnownValues, PRESETS, Preset};
use duan_core::{Error, Result};
use leptos::prelude::*;

use crate::components::{FieldMessage, IntentButton, UtmField, utm_suggestions};
use crate::pages::links::form::DomainSelect;
use crate::web::text::t;
use crate::web::{Fields, SignedIn, malformed_form_error, viewer};

/// The name of the checkboxes, and of the field at which errors about them are shown.
const TICKED: &str = "channels";
/// The name of the rows in which further channels are typed.
const TYPED: &str = "other";

/// The channels as a form has posted them.
#[derive(Clone, Default)]
pub struct ChannelChoice {
    ticked: Vec<Channel>,
    typed: Vec<Channel>,
    domain: String,
}

/// What the workspace has used before.
#[derive(Clone)]
pub struct Offer {
    own: Vec<Channel>,
    pub known: KnownValues,
    /// The channels that the campaign has already.
    taken: Vec<Channel>,
}

impl Offer {
    pub async fn load(viewer: &SignedIn, taken: Vec<Channel>) -> Result<Self> {
        Ok(Self {
            own: campaigns::own_channels(&viewer.duan, viewer.actor).await?,
            known: campaigns::known_values(&viewer.duan, viewer.actor).await?,
            taken,
        })
    }
}

impl ChannelChoice {
    pub fn read(fields: &Fields) -> Result<Self> {
        let to_channel = |row: &Fields| Channel {
            source: row.value("source"),
            medium: row.value("medium"),
            content: row.value("content"),
        };
        Ok(Self {
            ticked: fields
                .all(TICKED)
                .iter()
                .map(|value| decode(value))
                .collect::<Result<_>>()?,
            typed: fields.rows(TYPED).iter().map(to_channel).collect(),
            domain: fields.value("domain"),
        })
    }

    pub fn to_request(&self, viewer: &SignedIn) -> NewChannels {
        let to_new = |channel: &Channel| NewChannel {
            channel: channel.clone(),
            slug: None,
        };
        NewChannels {
            channels: self.ticked.iter().chain(&self.typed).map(to_new).collect(),
            domain: Some(self.domain.clone()).filter(|host| !host.is_empty()),
            language: viewer.language,
        }
    }

    /// Moves an error about an entry of [`Self::to_request`] to the field that it came from.
    pub fn place_error(&self, error: Error) -> Error {
        let entry = error
            .field()
            .and_then(|field| field.strip_prefix("channels[")?.split_once("]."));
        let Some((index, part)) = entry else {
            return error;
        };
        let row = index
            .parse::<usize>()
            .ok()
            .and_then(|index| index.checked_sub(self.ticked.len()));
        let field = row.map_or(TICKED.to_owned(), |row| format!("{TYPED}[{row}].{part}"));
        error.with_field(&field)
    }

    pub fn render(&self, offer: &Offer) -> AnyView {
        let presets_of = |group: ChannelGroup| -> Vec<Channel> {
            PRESETS
                .iter()
                .filter(|preset| preset.group == group)
                .map(Preset::channel)
                .collect()
        };
        let groups = [
            self.render_group(t!("channels-own"), &offer.own, offer),
            self.render_group(t!("channels-mail"), &presets_of(ChannelGroup::Mail), offer),
            self.render_group(
                t!("channels-western"),
                &presets_of(ChannelGroup::Western),
                offer,
            ),
            self.render_group(
                t!("channels-chinese"),
                &presets_of(ChannelGroup::Chinese),
                offer,
            ),
            self.render_group(
                t!("channels-print"),
                &presets_of(ChannelGroup::Print),
                offer,
            ),
        ];
        let blank = Channel::default();
        let rows = self.typed.iter().chain([&blank]).enumerate();
        let rows = rows
            .map(|(index, channel)| render_row(index, channel, &offer.known))
            .collect_view();
        view! {
            <div class="stack channel-groups">{groups}<FieldMessage name=TICKED hint=None /></div>
            <fieldset id="other-channels" class="stack other-channels">
                <legend>{t!("channels-other")}</legend>
                {rows}
                <div class="spread">
                    <p class="hint grow">{t!("channels-other-hint")}</p>
                    <IntentButton intent="add" label=t!("channel-add-another") anchor="other-channels" />
                </div>
            </fieldset>
            {utm_suggestions(&offer.known, &["utm_source", "utm_medium", "utm_content", "utm_campaign"])}
            <DomainSelect chosen=self.domain.clone() />
            <FieldMessage name="domain" hint=None />
        }
        .into_any()
    }

    fn render_group(&self, legend: String, channels: &[Channel], offer: &Offer) -> Option<AnyView> {
        let render_checkbox = |channel: &Channel| {
            let is_taken = offer.taken.contains(channel);
            let is_checked = is_taken || self.ticked.contains(channel);
            view! {
                <label class="tick" data-key=encode(channel)>
                    <input
                        type="checkbox"
                        name=TICKED
                        value=encode(channel)
                        checked=is_checked
                        disabled=is_taken
                    />
                    <bdi>{channel.name(viewer().language)}</bdi>
                </label>
            }
        };
        let checkboxes = channels.iter().map(render_checkbox).collect_view();
        (!channels.is_empty()).then(|| {
            view! { <fieldset><legend>{legend}</legend>{checkboxes}</fieldset> }.into_any()
        })
    }
}

fn render_row(index: usize, channel: &Channel, known: &KnownValues) -> AnyView {
    let render_field = |part: &str, parameter: &'static str, label: String, value: &str| {
        let near_miss = known
            .near_miss(parameter, &Channel::spell(value))
            .map(str::to_owned);
        view! {
            <UtmField
                name=format!("{TYPED}[{index}].{part}")
                parameter
                label
                value=value.to_owned()
                near_miss
            />
        }
    };
    view! {
        <div class="channel-row">
            {render_field("source", "utm_source", t!("utm-source"), &channel.source)}
            {render_field("medium", "utm_medium", t!("utm-medium"), &channel.medium)}
            {render_field("content", "utm_content", t!("utm-content"), &channel.content)}
        </div>
    }
    .into_any()
}

/// Writes a channel as the value of its checkbox.
fn encode(channel: &Channel) -> String {
    serde_json::json!([channel.source, channel.medium, channel.content]).to_string()
}

fn decode(value: &str) -> Result<Channel> {
    let [source, medium, content] =
        serde_json::from_str(value).map_err(|_| malformed_form_error())?;
    Ok(Channel {
        source,
        medium,
        content,
    })
}
