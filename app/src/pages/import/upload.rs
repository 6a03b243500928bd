//! The first step of an import: uploading the file, which starts a job with a dry run.

use axum::Extension;
use axum::body::{Body, HttpBody};
use axum::http::{HeaderMap, header};
use axum::response::Response;
use duan_core::transfer::import::{self, MAX_UPLOAD_MEBIBYTES, jobs};
use duan_core::{Error, message};
use futures_util::StreamExt;
use leptos::prelude::*;
use multer::{Constraints, Multipart, SizeLimit};
use sha2::{Digest, Sha256};

use super::job_route;
use crate::components::{Dashboard, FieldMessage, FormAlert, Icon, PostForm, Section, Symbol};
use crate::web::idempotency::IdempotentPost;
use crate::web::routes;
use crate::web::text::t;
use crate::web::{PageResult, SignedIn, malformed_form_error};

const MAX_FILE_BYTES: u64 = MAX_UPLOAD_MEBIBYTES * 1024 * 1024;
/// The request body may hold this much beside the file, for multipart boundaries and headers.
const MULTIPART_OVERHEAD_BYTES: u64 = 64 * 1024;

/// Shows the upload form to a user who may edit the workspace's links.
pub async fn show(viewer: SignedIn) -> PageResult {
    viewer.actor.check_editor()?;
    viewer.show(UploadPage).await
}

/// Receives the file and redirects to its import job, or shows the form again with the error.
pub async fn submit(
    viewer: SignedIn,
    idempotency: Option<Extension<IdempotentPost>>,
    headers: HeaderMap,
    body: Body,
) -> PageResult {
    viewer.actor.check_editor()?;
    match start_job(&viewer, idempotency, &headers, body).await {
        Ok(response) => Ok(response),
        Err(error) => viewer.show_form(Some(error), UploadPage).await,
    }
}

/// Streams the uploaded file to disk, and starts an import job for it.
///
/// If the same form has already been posted with the same file, as by a double click, this returns
/// the first post's response and starts no second job.
async fn start_job(
    viewer: &SignedIn,
    idempotency: Option<Extension<IdempotentPost>>,
    headers: &HeaderMap,
    body: Body,
) -> Result<Response, Error> {
    let duan = &viewer.duan;
    let body_bytes = body.size_hint().lower();
    let announced_file_bytes = body_bytes.saturating_sub(MULTIPART_OVERHEAD_BYTES);
    let mut multipart = open_multipart(headers, body)?;
    let Ok(Some(field)) = multipart.next_field().await else {
        return Err(malformed_form_error());
    };
    let file_name = match field.file_name() {
        Some(name) if !name.is_empty() => name.to_owned(),
        _ => return Err(Error::invalid("file", message!("field-missing"))),
    };

    // The file's name and content are hashed on their way to disk, to recognise a repeated post.
    let mut hasher = Sha256::new_with_prefix(Sha256::digest(&file_name));
    let chunks = StreamExt::inspect(field, |chunk| {
        if let Ok(bytes) = chunk {
            hasher.update(bytes);
        }
    });
    let file = import::spool(duan, viewer.actor, announced_file_bytes, chunks).await?;
    if let Some(Extension(idempotency)) = idempotency {
        let earlier_response = idempotency.claim(&hasher.finalize()).await?;
        if let Some(response) = earlier_response {
            return Ok(response);
        }
    }

    let id = jobs::start(duan, viewer.actor, file, &file_name, viewer.language).await?;
    Ok(viewer.redirect_to(&job_route(id)))
}

/// Prepares to read the body as a multipart form of limited size.
fn open_multipart(headers: &HeaderMap, body: Body) -> Result<Multipart<'static>, Error> {
    let content_type = headers
        .get(header::CONTENT_TYPE)
        .and_then(|value| value.to_str().ok())
        .unwrap_or_default();
    let boundary = multer::parse_boundary(content_type).map_err(|_| malformed_form_error())?;
    let size_limit = SizeLimit::new().whole_stream(MAX_FILE_BYTES + MULTIPART_OVERHEAD_BYTES);
    Ok(Multipart::with_constraints(
        body.into_data_stream(),
        boundary,
        Constraints::new().size_limit(size_limit),
    ))
}

#[component]
fn UploadPage() -> impl IntoView {
    let hint = t!("import-file-hint", limit = MAX_UPLOAD_MEBIBYTES as i64);
    view! {
        <Dashboard title=t!("import") section=Section::Links>
            <h1>{t!("import")}</h1>
            <FormAlert />
            <PostForm route=routes::IMPORT class="card stack" multipart=true>
                <p>{t!("import-intro")}</p>
                <p class="muted">{t!("import-promise")}</p>
                <div class="field">
                    <label for="file">{t!("import-file")}</label>
                    <div class="drop-area large">
                        <Icon symbol=Symbol::Upload />
                        <span class="needs-script" aria-hidden="true" data-file-name>
                            {t!("import-drop")}
                        </span>
                        <input id="file" type="file" name="file" required aria-describedby="file-message" />
                    </div>
                    <FieldMessage name="file" hint=Some(hint) />
                </div>
                <div><button class="primary">{t!("import-preview")}</button></div>
            </PostForm>
        </Dashboard>
    }
}
