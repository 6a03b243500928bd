//! The pages that import links from a file: the upload, a preview from a dry run, the progress and
//! the final report.

mod columns;
mod form;
pub mod job;
mod options;
mod remarks;
mod row;
mod rows;
mod summary;
mod update;
pub mod upload;

use duan_core::model::imports::ImportId;

use crate::web::routes;

/// Returns the route of a job's page.
fn job_route(id: ImportId) -> String {
    routes::with_id(routes::IMPORT_JOB, id)
}
