//! The query parameters of a statistics page.

use axum::extract::FromRequestParts;
use axum::http::request::Parts;
use duan_core::model::clicks::{Dimension, ShareSettings};
use duan_core::stats::StatsParameters;
use serde::{Deserialize, Serialize};

use super::metrics::Metric;
use crate::web::{Checked, PageError, Query, routes};

pub(super) const DEFAULT_PERIOD: &str = "30d";
const DATE_LENGTH: usize = "YYYY-MM-DD".len();

#[derive(Clone)]
pub struct StatsQuery {
    pub parameters: StatsParameters,
    pub(super) plot: PlotParameters,
}

/// The query parameters that the pages have and the API does not. They say what the chart plots.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct PlotParameters {
    #[serde(skip_serializing_if = "Metric::is_default")]
    pub metric: Metric,
    /// The code of the currency in which revenue is plotted.
    pub currency: String,
    /// Whether channels are ordered by their conversion rate, and not by the metric.
    pub by_rate: Checked,
}

impl StatsQuery {
    /// Returns the route with these parameters.
    pub(super) fn append_to(&self, route: &str) -> String {
        routes::with_query(&routes::with_query(route, &self.parameters), &self.plot)
    }

    /// Selects a metric, and clears the filters that cannot apply to it. A bot's visit has only the
    /// bot dimension, and a person's click has every dimension but that one.
    pub(super) fn select_metric(&mut self, metric: Metric) {
        self.plot.metric = metric;
        self.plot.by_rate = Checked(false);
        let counts_bots = metric == Metric::Bots;
        for dimension in Dimension::ALL {
            let describes_bots = dimension == Dimension::Bot;
            if describes_bots != counts_bots {
                self.parameters.filter_mut(dimension).clear();
            }
        }
    }

    /// Removes whatever would reveal more than a shared report is meant to.
    pub(super) fn restrict_to(&mut self, settings: &ShareSettings) {
        let parameters = &mut self.parameters;
        parameters.clear_subject();
        parameters.destination.clear();
        if !settings.shows_results {
            parameters.event.clear();
            for dimension in Dimension::UTM {
                parameters.filter_mut(dimension).clear();
            }
        }
        // The range is cut to whole dates, since a range of seconds could pick out individual clicks.
        for bound in [&mut parameters.from, &mut parameters.to] {
            bound.truncate(bound.floor_char_boundary(DATE_LENGTH));
        }
    }
}

impl<S: Sync> FromRequestParts<S> for StatsQuery {
    type Rejection = PageError;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Result<Self, PageError> {
        let Query(mut parameters) =
            Query::<StatsParameters>::from_request_parts(parts, state).await?;
        let Query(plot) = Query::from_request_parts(parts, state).await?;
        // A page uses the time zone of the user or the share, and never one from the URL.
        parameters.tz.clear();
        if parameters.period.is_empty() && parameters.from.is_empty() && parameters.to.is_empty() {
            parameters.period = DEFAULT_PERIOD.to_owned();
        }
        Ok(Self { parameters, plot })
    }
}
