//! An OpenID provider on loopback, whose tokens and habits a test sets.

use std::collections::HashMap;
use std::process::Command;
use std::sync::{Arc, Mutex};

use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::routing::{get, post};
use axum::{Json, Router};
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use openidconnect::core::{CoreJwsSigningAlgorithm, CoreRsaPrivateSigningKey};
use openidconnect::{JsonWebKeyId, PrivateSigningKey};
use serde_json::{Value, json};
use tokio::net::TcpListener;

pub const CLIENT_ID: &str = "duan";

/// What the provider says and accepts.
pub struct Behaviour {
    /// The claims of the ID token. The issuer and the times are added.
    pub id_token: Value,
    pub user_info: Value,
    /// The ways to send the client's secret that discovery lists.
    pub listed_methods: Value,
    /// Whether the client is registered to send its secret in the body, and not in a header.
    pub wants_secret_in_body: bool,
    pub key: CoreRsaPrivateSigningKey,
}

#[derive(Clone)]
pub struct OpenIdProvider {
    pub issuer: String,
    pub behaviour: Arc<Mutex<Behaviour>>,
}

impl OpenIdProvider {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let behaviour = Behaviour {
            id_token: json!({}),
            user_info: json!({}),
            listed_methods: json!(["client_secret_basic", "client_secret_post"]),
            wants_secret_in_body: false,
            key: new_key("first"),
        };
        let provider = Self {
            issuer: format!("http://{}", listener.local_addr().unwrap()),
            behaviour: Arc::new(behaviour.into()),
        };
        let keys = async |State(provider): State<Self>| {
            Json(json!({"keys": [provider.behaviour.lock().unwrap().key.as_verification_key()]}))
        };
        let user_info = async |State(provider): State<Self>| {
            Json(provider.behaviour.lock().unwrap().user_info.clone())
        };
        let router = Router::new()
            .route("/.well-known/openid-configuration", get(describe))
            .route("/keys", get(keys))
            .route("/token", post(issue_tokens))
            .route("/userinfo", get(user_info))
            .with_state(provider.clone());
        tokio::spawn(axum::serve(listener, router).into_future());
        provider
    }
}

pub fn new_key(id: &str) -> CoreRsaPrivateSigningKey {
    let output = Command::new("openssl")
        .args(["genrsa", "-traditional", "2048"])
        .output()
        .unwrap();
    let pem = String::from_utf8(output.stdout).unwrap();
    CoreRsaPrivateSigningKey::from_pem(&pem, Some(JsonWebKeyId::new(id.to_owned()))).unwrap()
}

async fn describe(State(provider): State<OpenIdProvider>) -> Json<Value> {
    let issuer = &provider.issuer;
    Json(json!({
        "issuer": issuer,
        "authorization_endpoint": format!("{issuer}/authorize"),
        "token_endpoint": format!("{issuer}/token"),
        "userinfo_endpoint": format!("{issuer}/userinfo"),
        "jwks_uri": format!("{issuer}/keys"),
        "response_types_supported": ["code"],
        "subject_types_supported": ["public"],
        "id_token_signing_alg_values_supported": ["RS256"],
        "token_endpoint_auth_methods_supported": provider.behaviour.lock().unwrap().listed_methods,
    }))
}

/// The test passes the nonce as the authorization code.
async fn issue_tokens(
    State(provider): State<OpenIdProvider>,
    headers: HeaderMap,
    body: String,
) -> (StatusCode, Json<Value>) {
    let behaviour = provider.behaviour.lock().unwrap();
    let fields: HashMap<_, _> = url::form_urlencoded::parse(body.as_bytes()).collect();
    let has_secret = if behaviour.wants_secret_in_body {
        fields.contains_key("client_secret")
    } else {
        headers.contains_key("authorization")
    };
    if !has_secret {
        return (
            StatusCode::UNAUTHORIZED,
            Json(json!({"error": "invalid_client"})),
        );
    }
    let now = jiff::Timestamp::now().as_second();
    let mut claims = json!({
        "iss": provider.issuer,
        "aud": CLIENT_ID,
        "iat": now,
        "exp": now + 600,
        "nonce": fields["code"],
    });
    claims
        .as_object_mut()
        .unwrap()
        .extend(behaviour.id_token.as_object().unwrap().clone());
    let key_id = &json!(behaviour.key.as_verification_key())["kid"];
    let encode = |value: Value| URL_SAFE_NO_PAD.encode(value.to_string());
    let signed = format!(
        "{}.{}",
        encode(json!({"alg": "RS256", "typ": "JWT", "kid": key_id})),
        encode(claims)
    );
    let signature = behaviour
        .key
        .sign(
            &CoreJwsSigningAlgorithm::RsaSsaPkcs1V15Sha256,
            signed.as_bytes(),
        )
        .unwrap();
    let id_token = format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature));
    (
        StatusCode::OK,
        Json(json!({"access_token": "opaque", "token_type": "Bearer", "id_token": id_token})),
    )
}
