//! Signing in with tokens in the shapes that real OpenID providers document, and linking an identity.

use duan_core::Result;
use duan_core::accounts::oidc::{Callback, Provider, StartedSignIn};
use duan_core::http::client_address::ClientAddress;
use serde_json::{Value, json};

use crate::support::database::on_both_databases;
use crate::support::openid::{CLIENT_ID, OpenIdProvider, new_key};
use crate::support::{App, PASSWORD};

on_both_databases!(
    each_providers_token_shape_signs_in,
    a_token_for_another_client_or_an_unproven_address_is_refused,
    the_secret_goes_where_the_provider_wants_it_and_a_new_key_is_found,
    a_user_links_an_identity_with_any_address,
);

/// A site that gives everyone at the provider an account.
struct Setup {
    app: App,
    server: OpenIdProvider,
    provider: Provider,
}

impl Setup {
    async fn new(app: App) -> Self {
        app.admin()
            .await
            .set_policy(json!({"provider_sign_up": true}))
            .await;
        let server = OpenIdProvider::start().await;
        let issuer = Provider::parse_issuer(&server.issuer).unwrap();
        let provider = Provider::new(
            issuer,
            CLIENT_ID.to_owned(),
            Some("secret".to_owned()),
            None,
        );
        Self {
            app,
            server,
            provider,
        }
    }

    /// Has the provider sign in the person with this subject, and returns its callback.
    fn answer(
        &self,
        started: &StartedSignIn,
        subject: &str,
        mut id_token: Value,
        mut user_info: Value,
    ) -> Callback {
        id_token["sub"] = subject.into();
        user_info["sub"] = subject.into();
        let mut behaviour = self.server.behaviour.lock().unwrap();
        behaviour.id_token = id_token;
        behaviour.user_info = user_info;
        let url = url::Url::parse(&started.provider_url).unwrap();
        let parameter = |name: &str| {
            url.query_pairs()
                .find(|(key, _)| key == name)
                .unwrap()
                .1
                .into_owned()
        };
        Callback {
            state: parameter("state"),
            code: parameter("nonce"),
            ..Callback::default()
        }
    }

    /// Returns the email address of the user who is signed in.
    async fn sign_in(&self, subject: &str, id_token: Value, user_info: Value) -> Result<String> {
        let started = self.provider.begin(&self.app.duan).await?;
        let callback = self.answer(&started, subject, id_token, user_info);
        let user = self
            .provider
            .finish(&self.app.duan, Some(started.attempt), &callback)
            .await?;
        Ok(user.email)
    }
}

async fn each_providers_token_shape_signs_in(app: App) {
    let mut setup = Setup::new(app).await;
    let email = "{name}@example.com";
    let verified = json!({"email": email, "email_verified": true});
    let unverified = json!({"email": email, "email_verified": false});
    for (name, needs_trust, id_token, user_info) in [
        (
            "entra",
            false,
            json!({"email": email, "xms_edov": true, "tid": "tenant", "ver": "2.0"}),
            json!({"email": email}),
        ),
        (
            "entra-text",
            false,
            json!({"email": email, "xms_edov": "1"}),
            json!({"email": email}),
        ),
        (
            "entra-plain",
            true,
            json!({"email": email, "tid": "tenant"}),
            json!({"email": email}),
        ),
        (
            "google",
            false,
            json!({"email": email, "email_verified": true, "azp": CLIENT_ID, "hd": "example.com"}),
            verified.clone(),
        ),
        (
            "keycloak",
            false,
            json!({"email": email, "email_verified": true, "azp": CLIENT_ID, "typ": "ID", "acr": "1"}),
            verified.clone(),
        ),
        ("authentik", true, unverified.clone(), unverified.clone()),
        (
            "authelia",
            false,
            json!({"aud": [CLIENT_ID], "azp": CLIENT_ID, "amr": ["pwd"]}),
            verified.clone(),
        ),
        (
            "pocket-id",
            true,
            json!({"aud": [CLIENT_ID], "email": email, "email_verified": false, "type": "id-token"}),
            unverified.clone(),
        ),
        (
            "zitadel",
            false,
            json!({"aud": [CLIENT_ID, "another-app", "project"], "azp": CLIENT_ID, "client_id": CLIENT_ID}),
            verified.clone(),
        ),
    ] {
        let named = |claims: &Value| {
            claims
                .to_string()
                .replace("{name}", name)
                .parse::<Value>()
                .unwrap()
        };
        setup.provider.trusts_email = false;
        let mut outcome = setup
            .sign_in(name, named(&id_token), named(&user_info))
            .await;
        if needs_trust {
            assert!(
                outcome
                    .unwrap_err()
                    .to_string()
                    .contains("has not verified"),
                "{name}"
            );
            setup.provider.trusts_email = true;
            outcome = setup
                .sign_in(name, named(&id_token), named(&user_info))
                .await;
        }
        assert_eq!(outcome.unwrap(), format!("{name}@example.com"));
    }
}

async fn a_token_for_another_client_or_an_unproven_address_is_refused(app: App) {
    let setup = Setup::new(app).await;
    let email = "owner@example.com";
    let verified = json!({"email": email, "email_verified": true});
    for (id_token, user_info, cause) in [
        (
            json!({"aud": [CLIENT_ID, "other"], "azp": "other"}),
            verified.clone(),
            "not valid",
        ),
        (
            json!({"aud": [CLIENT_ID, "other"]}),
            verified.clone(),
            "not valid",
        ),
        (
            json!({"aud": "other", "azp": CLIENT_ID}),
            verified.clone(),
            "not valid",
        ),
        (json!({"nonce": "replayed"}), verified.clone(), "not valid"),
        (
            json!({"email": email, "xms_edov": false}),
            json!({}),
            "has not verified",
        ),
        (
            json!({"email": email, "xms_edov": "0"}),
            json!({}),
            "has not verified",
        ),
        // The token's verdict is not about an address that comes from elsewhere.
        (
            json!({"email_verified": true}),
            json!({"email": email}),
            "has not verified",
        ),
        (json!({}), json!({}), "did not name"),
    ] {
        let error = setup
            .sign_in("impostor", id_token.clone(), user_info)
            .await
            .unwrap_err();
        assert!(error.to_string().contains(cause), "{id_token}: {error}");
    }
}

async fn the_secret_goes_where_the_provider_wants_it_and_a_new_key_is_found(app: App) {
    for listed_methods in [
        json!(["client_secret_post"]),
        json!(["client_secret_basic", "client_secret_post"]),
    ] {
        let setup = Setup::new(crate::support::start(app.database.engine).await).await;
        {
            let mut behaviour = setup.server.behaviour.lock().unwrap();
            behaviour.wants_secret_in_body = true;
            behaviour.listed_methods = listed_methods;
        }
        let claims = json!({"email": "new@example.com", "email_verified": true});
        setup.sign_in("one", claims, json!({})).await.unwrap();
        setup.server.behaviour.lock().unwrap().key = new_key("second");
        assert_eq!(
            setup.sign_in("one", json!({}), json!({})).await.unwrap(),
            "new@example.com"
        );
    }
}

async fn a_user_links_an_identity_with_any_address(app: App) {
    let setup = Setup::new(app).await;
    let Setup { app, provider, .. } = &setup;
    let client = ClientAddress([127, 0, 0, 1].into());
    let claims = json!({"email": "private@example.org", "email_verified": false});
    let link = async |app: &App, password: &str, subject: &str| {
        let started = provider
            .begin_linking(&app.duan, &app.user, password, client)
            .await?;
        let callback = setup.answer(&started, subject, claims.clone(), json!({}));
        provider
            .finish_linking(&app.duan, &app.user, started.attempt, &callback)
            .await
    };
    assert_eq!(
        link(app, "a guess", "one").await.unwrap_err().field(),
        Some("provider_password")
    );
    link(app, PASSWORD, "one").await.unwrap();
    assert_eq!(
        setup
            .sign_in("one", claims.clone(), json!({}))
            .await
            .unwrap(),
        "owner@example.com"
    );

    assert_eq!(
        link(&app.stranger().await, PASSWORD, "one")
            .await
            .unwrap_err()
            .status(),
        409
    );
    assert_eq!(link(app, PASSWORD, "two").await.unwrap_err().status(), 409);

    provider.unlink(&app.duan, &app.user).await.unwrap();
    setup
        .sign_in("one", claims.clone(), json!({}))
        .await
        .unwrap_err();
}
