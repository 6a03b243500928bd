//! Follows problems over time, and mails each once when it begins and once when it is over.

use std::collections::BTreeMap;

use jiff::{SignedDuration, Timestamp};
use serde::{Deserialize, Serialize};

use super::Problem;
use crate::accounts::keepers::active_owners;
use crate::clients::mail::Mailer;
use crate::i18n::refusals;
use crate::model::accounts::{User, UserId};
use crate::{Duan, message};

/// A problem is over once it has been absent for this long, so that one which comes and goes makes
/// no stream of mails.
const CLEARING_TIME: SignedDuration = SignedDuration::from_mins(5);
/// The wait after a mail that the server has not accepted.
const RETRY_DELAY: SignedDuration = SignedDuration::from_mins(10);

/// A problem, and what has been said about it.
#[derive(Serialize, Deserialize)]
pub(super) struct Alert {
    pub problem: Problem,
    /// `None` while the problem is there.
    pub absent_since: Option<Timestamp>,
    /// Whether people were last told that the problem is there.
    is_announced: bool,
    mail_tried_at: Option<Timestamp>,
}

/// What a mail says of its alerts.
#[derive(Clone, Copy, PartialEq, Eq)]
enum News {
    Begun,
    Over,
}

impl Alert {
    fn is_over(&self, now: Timestamp) -> bool {
        self.absent_since
            .is_some_and(|time| now >= time + CLEARING_TIME)
    }

    /// Returns what should be mailed about it now.
    fn news(&self, now: Timestamp) -> Option<News> {
        if self
            .mail_tried_at
            .is_some_and(|time| now.duration_since(time).abs() < RETRY_DELAY)
        {
            return None;
        }
        if self.is_announced {
            self.is_over(now).then_some(News::Over)
        } else {
            self.absent_since.is_none().then_some(News::Begun)
        }
    }
}

/// One mail, with the indexes of the alerts that it tells of.
struct Letter {
    recipient: User,
    alerts: Vec<usize>,
}

/// Brings `alerts` up to date with the problems that are there now, and mails the news.
pub(super) async fn update(
    duan: &Duan,
    alerts: &mut Vec<Alert>,
    problems: Vec<Problem>,
    admins: &[User],
) {
    let now = duan.now();
    // Each alert counts as absent, until its problem is found below.
    for alert in alerts.iter_mut() {
        alert.absent_since.get_or_insert(now);
    }
    for problem in problems {
        match alerts
            .iter_mut()
            .find(|alert| alert.problem.is_same_as(&problem))
        {
            Some(alert) => {
                alert.problem = problem;
                alert.absent_since = None;
            }
            None => alerts.push(Alert {
                problem,
                absent_since: None,
                is_announced: false,
                mail_tried_at: None,
            }),
        }
    }
    if let Some(mailer) = &duan.config.mail {
        for news in [News::Begun, News::Over] {
            send(duan, mailer, alerts, admins, news).await;
        }
    }
    let can_mail = duan.config.mail.is_some();
    alerts.retain(|alert| !alert.is_over(now) || (alert.is_announced && can_mail));
}

/// Sends everyone one mail with all of these news that concern them. An alert counts as told once
/// any of its mails has been accepted.
async fn send(duan: &Duan, mailer: &Mailer, alerts: &mut [Alert], admins: &[User], news: News) {
    let now = duan.now();
    let mut letters: BTreeMap<UserId, Letter> = BTreeMap::new();
    for (index, alert) in alerts.iter_mut().enumerate() {
        if alert.news(now) != Some(news) {
            continue;
        }
        alert.mail_tried_at = Some(now);
        let recipients = recipients(duan, &alert.problem, admins).await;
        if recipients.is_empty() {
            alert.is_announced = false;
        }
        for (id, recipient) in recipients {
            let letter = letters.entry(id).or_insert(Letter {
                recipient,
                alerts: Vec::new(),
            });
            letter.alerts.push(index);
        }
    }
    for letter in letters.into_values() {
        let problems = letter
            .alerts
            .iter()
            .map(|index| &alerts[*index].problem)
            .collect();
        if send_letter(duan, mailer, &letter.recipient, problems, news).await {
            for index in letter.alerts {
                alerts[index].is_announced = news == News::Begun;
                alerts[index].mail_tried_at = None;
            }
        }
    }
}

async fn recipients(duan: &Duan, problem: &Problem, admins: &[User]) -> BTreeMap<UserId, User> {
    let mut users = Vec::new();
    if problem.concerns_admins() {
        users.extend_from_slice(admins);
    }
    if let Some(workspace) = problem.workspace() {
        users.extend(active_owners(duan, workspace).await.unwrap_or_default());
    }
    users.into_iter().map(|user| (user.id, user)).collect()
}

async fn send_letter(
    duan: &Duan,
    mailer: &Mailer,
    recipient: &User,
    problems: Vec<&Problem>,
    news: News,
) -> bool {
    let language = recipient.language();
    let word = match news {
        News::Begun => Problem::message,
        News::Over => Problem::cleared_message,
    };
    let sentences: Vec<String> = problems
        .into_iter()
        .map(|problem| refusals().format(language, &word(problem)))
        .collect();
    let text = sentences.join("\n\n");
    let public_url = &duan.config.public_url;
    let site = public_url.host();
    let route = if recipient.is_admin {
        "/-/admin"
    } else {
        "/-/webhooks"
    };
    let url = format!("{public_url}{route}");
    let subject = match news {
        News::Begun => message!("mail-alert-subject", site = site),
        News::Over => message!("mail-cleared-subject", site = site),
    };
    let body = message!("mail-alert", text = text, url = url);
    mailer.send(&recipient.email, language, subject, body).await
}
