//! The second step of signing in.

use duan_core::accounts::logins;
use leptos::prelude::*;

use crate::components::{Doorway, Field, FormAlert, Hidden};
use crate::web::routes::{self, href};
use crate::web::text::t;
use crate::web::{Asked, Fields, PageResult, Viewer};

pub async fn show(viewer: Viewer, Asked(query): Asked) -> PageResult {
    if logins::awaiting_code(&viewer.duan, &viewer.session).await?.is_none() {
        return Ok(viewer.go_to(routes::LOGIN));
    }
    viewer.show(move || view! { <CodePage next=query.value("next") /> }).await
}

pub async fn submit(viewer: Viewer, form: Fields) -> PageResult {
    match logins::admit_by_code(&viewer.duan, &viewer.session, form.get("code"), viewer.whence.clone()).await
    {
        Ok(()) => Ok(viewer.go_to(routes::within_dashboard(form.get("next")))),
        Err(error) => {
            viewer.show_form(Some(error), move || view! { <CodePage next=form.value("next") /> }).await
        }
    }
}

#[component]
fn CodePage(next: String) -> impl IntoView {
    view! {
        <Doorway title=t!("two-factor")>
            <form class="stack" method="post" action=href(routes::LOGIN_CODE)>
                <FormAlert />
                <Field name="code" label=t!("code") hint=t!("code-hint") autocomplete="one-time-code" keyboard="text" required=true autofocus=true />
                <Hidden name="next" value=next />
                <button class="primary">{t!("sign-in")}</button>
            </form>
            <p class="hint"><a href=href(routes::LOGIN)>{t!("start-again")}</a></p>
        </Doorway>
    }
}
