//! What visitors see when a short link leads nowhere: tiny, and without scripts.

use duan_core::redirect::{Notice, NoticePages};
use duan_core::{Duan, message};
use leptos::prelude::*;

use crate::web::assets;
use crate::web::text::CATALOGUE;

pub fn notices(duan: &Duan) -> NoticePages {
    let public_url = &duan.config.public_url;
    NoticePages::new(|notice, language| {
        let (title, advice) = match notice {
            Notice::NotFound => (message!("visitor-not-found"), message!("visitor-not-found-advice")),
            Notice::Mistyped => (message!("visitor-mistyped"), message!("visitor-mistyped-advice")),
            Notice::Expired => (message!("visitor-expired"), message!("visitor-gone-advice")),
            Notice::Deleted => (message!("visitor-deleted"), message!("visitor-gone-advice")),
            Notice::Unavailable => (message!("visitor-unavailable"), message!("visitor-unavailable-advice")),
        };
        let title = CATALOGUE.format(language, &title);
        let page = view! {
            <!DOCTYPE html>
            <html lang=language.tag()>
                <head>
                    <meta charset="utf-8" />
                    <meta name="viewport" content="width=device-width, initial-scale=1" />
                    <title>{title.clone()}</title>
                    <link rel="icon" href=public_url.path(&assets::ICON.route()) />
                    <link rel="stylesheet" href=public_url.path(&assets::NOTICE_STYLE.route()) />
                </head>
                <body>
                    <main>
                        <h1>{title}</h1>
                        <p>{CATALOGUE.format(language, &advice)}</p>
                    </main>
                </body>
            </html>
        };
        page.to_html()
    })
}
