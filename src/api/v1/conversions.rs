//! The API endpoints that record conversions, and that read and end a link's A/B test.
//!
//! The `///` comments on handlers and schemas are published in the OpenAPI document.

use std::sync::Arc;

use axum::Json;
use axum::extract::State;
use axum::http::StatusCode;
use serde::Deserialize;
use serde_json::Value;
use utoipa::ToSchema;

use super::extract::{JsonBody, LinkAccess};
use crate::api::deserialize::parse_time;
use crate::campaigns::conversions::{self, NewConversion};
use crate::links::{self, split_tests};
use crate::model::accounts::Actor;
use crate::model::conversions::ConversionJson;
use crate::model::conversions::split_test::TestResult;
use crate::{Duan, Error, Result, message};

#[derive(Deserialize, ToSchema)]
#[schema(as = NewConversion)]
pub(super) struct NewConversionJson {
    /// The value of `duan_id` with which the visitor arrived.
    click_id: String,
    /// Up to 64 characters.
    #[schema(example = "purchase")]
    event: String,
    /// In the currency's minor unit: 1999 for 19.99 euros. A negative amount is a refund.
    #[schema(value_type = Option<i64>)]
    amount: Option<Value>,
    /// An ISO 4217 code. An amount needs one.
    currency: Option<String>,
    /// Your id for this event, by which it counts once. A refund needs another than its sale.
    external_id: Option<String>,
    /// When it happened, within 90 days after the click. Now unless given.
    #[schema(format = DateTime)]
    time: Option<String>,
}

#[derive(Deserialize, ToSchema)]
#[schema(as = TestEnd)]
pub(super) struct TestEndJson {
    /// The side to which everyone is sent from now on.
    url: String,
}

/// Report a conversion
///
/// A click id that this installation has not issued gets 422, and one of another workspace 404.
#[utoipa::path(
    post,
    path = "/conversions",
    request_body = NewConversionJson,
    responses(
        (status = 201, description = "The new conversion", body = ConversionJson),
        (status = 200, description = "The earlier conversion with this `external_id`", body = ConversionJson),
    ),
)]
pub(super) async fn report_conversion(
    State(duan): State<Arc<Duan>>,
    actor: Actor,
    JsonBody(body): JsonBody<NewConversionJson>,
) -> Result<(StatusCode, Json<ConversionJson>)> {
    let parse_amount = |amount: Value| {
        amount
            .as_i64()
            .ok_or_else(|| Error::invalid("amount", message!("amount-format")))
    };
    let request = NewConversion {
        click_id: body.click_id,
        event: body.event,
        amount: body.amount.map(parse_amount).transpose()?,
        currency: body.currency,
        external_id: body.external_id,
        time: parse_time("time", body.time)?,
    };
    let recorded = conversions::record(&duan, actor, request).await?;
    let status = if recorded.is_repeat {
        StatusCode::OK
    } else {
        StatusCode::CREATED
    };
    Ok((status, Json((&recorded.conversion).into())))
}

/// A link's A/B test
///
/// A link runs one while it has a split and tracks conversions. Otherwise this is the last that was ended.
#[utoipa::path(
    get,
    path = "/links/{id}/test",
    params(("id" = String, Path)),
    responses((status = 200, description = "The test", body = TestResult)),
)]
pub(super) async fn get_test(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
) -> Result<Json<TestResult>> {
    let link = links::find(&duan, actor, id).await?;
    Ok(Json(split_tests::latest(&duan, &link).await?))
}

/// End a link's A/B test
///
/// The chosen side becomes the link's `url`, its split is removed, and the result is kept.
#[utoipa::path(
    post,
    path = "/links/{id}/test/end",
    params(("id" = String, Path)),
    request_body = TestEndJson,
    responses((status = 200, description = "The test as it ended", body = TestResult)),
)]
pub(super) async fn end_test(
    State(duan): State<Arc<Duan>>,
    LinkAccess { actor, id }: LinkAccess,
    JsonBody(body): JsonBody<TestEndJson>,
) -> Result<Json<TestResult>> {
    Ok(Json(split_tests::end(&duan, actor, id, &body.url).await?))
}
