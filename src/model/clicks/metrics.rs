//! The metrics that clicks add up to, and how they are stored.

use std::iter::Sum;
use std::ops::AddAssign;

use serde::Serialize;

use super::packing::{FormatError, Reader, Unpacked, Writer};

/// A link's or a workspace's totals over all time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    /// Visits by people.
    pub clicks: i64,
    /// Visits by crawlers, previews and other programs.
    pub bots: i64,
}

impl Counts {
    /// Returns the counts that undo these when they are added.
    pub(crate) fn negated(self) -> Self {
        Self {
            clicks: -self.clicks,
            bots: -self.bots,
        }
    }
}

impl AddAssign for Counts {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.bots += other.bots;
    }
}

impl From<ClickMetrics> for Counts {
    fn from(metrics: ClickMetrics) -> Self {
        Self {
            clicks: metrics.clicks,
            bots: metrics.bots,
        }
    }
}

impl From<Counts> for ClickMetrics {
    fn from(counts: Counts) -> Self {
        Self {
            clicks: counts.clicks,
            bots: counts.bots,
            ..Self::default()
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, utoipa::ToSchema)]
#[schema(as = Figures)]
pub struct ClickMetrics {
    /// Visits by people.
    pub clicks: i64,
    /// Distinct people for each link and UTC day, summed.
    pub visitors: i64,
    /// The clicks that came from a QR code.
    pub qr_scans: i64,
    /// Visits by crawlers, previews and other programs.
    pub bots: i64,
}

impl ClickMetrics {
    /// Returns the metrics of a single visit, each of which is 0 or 1.
    pub(crate) fn of_one_click(is_bot: bool, is_scan: bool, is_new_visitor: bool) -> Self {
        Self {
            clicks: (!is_bot).into(),
            visitors: is_new_visitor.into(),
            qr_scans: is_scan.into(),
            bots: is_bot.into(),
        }
    }

    /// Returns the metrics that undo these when they are added.
    pub(crate) fn negated(self) -> Self {
        Self {
            clicks: -self.clicks,
            visitors: -self.visitors,
            qr_scans: -self.qr_scans,
            bots: -self.bots,
        }
    }
}

impl AddAssign for ClickMetrics {
    fn add_assign(&mut self, other: Self) {
        self.clicks += other.clicks;
        self.visitors += other.visitors;
        self.qr_scans += other.qr_scans;
        self.bots += other.bots;
    }
}

impl Sum for ClickMetrics {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        let mut sum = Self::default();
        for part in parts {
            sum += part;
        }
        sum
    }
}

/// The table of all metrics. Each number is the metric's id in stored data, which must never
/// change. Packed values list the metrics that they have, and any other reads as zero.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Metric {
    Clicks = 1,
    Visitors = 2,
    QrScans = 3,
    Bots = 4,
}

impl Metric {
    pub const ALL: [Self; 4] = [Self::Clicks, Self::Visitors, Self::QrScans, Self::Bots];

    fn field(self, metrics: &mut ClickMetrics) -> &mut i64 {
        match self {
            Self::Clicks => &mut metrics.clicks,
            Self::Visitors => &mut metrics.visitors,
            Self::QrScans => &mut metrics.qr_scans,
            Self::Bots => &mut metrics.bots,
        }
    }
}

/// The metrics that each entry of a packed value has, in their stored order.
#[derive(PartialEq)]
pub(super) struct MetricLayout(Vec<Metric>);

impl MetricLayout {
    /// Writes the header that names these metrics.
    pub fn write_header(metrics: &[Metric], writer: &mut Writer) -> Self {
        let ids: Vec<u8> = metrics.iter().map(|metric| *metric as u8).collect();
        writer.write(&ids);
        Self(metrics.to_vec())
    }

    pub fn read_header(reader: &mut Reader) -> Unpacked<Self> {
        let mut metrics = Vec::new();
        for id in reader.read::<&[u8]>()? {
            let metric = Metric::ALL.into_iter().find(|metric| *metric as u8 == *id);
            metrics.push(metric.ok_or(FormatError::Unknown)?);
        }
        Ok(Self(metrics))
    }

    #[inline]
    pub fn write(&self, mut metrics: ClickMetrics, writer: &mut Writer) {
        for metric in &self.0 {
            writer.signed(*metric.field(&mut metrics));
        }
    }

    #[inline]
    pub fn read(&self, reader: &mut Reader) -> Unpacked<ClickMetrics> {
        let mut metrics = ClickMetrics::default();
        for metric in &self.0 {
            *metric.field(&mut metrics) = reader.signed()?;
        }
        Ok(metrics)
    }
}
