//! Requests to the services that the operator configured.

use axum::http::{Request, Response};
use reqwest::Certificate;

use super::{FetchError, plain_client_builder, read_body_up_to};

/// How much is read of a response from a service that the operator configured.
const MAX_SERVICE_RESPONSE_BYTES: usize = 1 << 20;

/// The HTTP client for a service that the operator configured, such as an OpenID Connect provider.
/// The outbound policy does not apply to it, and redirects are not followed.
#[derive(Clone)]
pub(crate) struct ServiceClient(reqwest::Client);

impl ServiceClient {
    /// Creates a client that trusts the authorities in a PEM file, or without one the system's.
    pub fn new(authorities: Option<&[u8]>) -> Result<Self, FetchError> {
        let mut builder = plain_client_builder();
        if let Some(pem) = authorities {
            builder = builder.tls_certs_only(Certificate::from_pem_bundle(pem)?);
        }
        Ok(Self(builder.build()?))
    }

    pub async fn send(&self, request: Request<Vec<u8>>) -> Result<Response<Vec<u8>>, FetchError> {
        let mut streamed = self.0.execute(request.try_into()?).await?;
        let body = read_body_up_to(&mut streamed, MAX_SERVICE_RESPONSE_BYTES).await?;
        let mut response = Response::new(body);
        *response.status_mut() = streamed.status();
        *response.headers_mut() = streamed.headers().clone();
        Ok(response)
    }
}

/// Sends one request with a new [`ServiceClient`].
pub(crate) async fn send_to_service(
    request: Request<Vec<u8>>,
) -> Result<Response<Vec<u8>>, FetchError> {
    ServiceClient::new(None)?.send(request).await
}
