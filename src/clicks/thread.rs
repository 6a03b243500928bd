//! Runs heavy work on clicks away from the threads that answer visits.

use tokio::runtime::Handle;
use tokio_util::sync::CancellationToken;

/// Runs the future that `start` makes on a thread of its own, until it ends or this future is
/// dropped. Returns `None` if the runtime is shutting down.
pub(super) async fn on_own_thread<Work>(
    start: impl FnOnce() -> Work + Send + 'static,
) -> Option<Work::Output>
where
    Work: Future<Output: Send + 'static>,
{
    let runtime = Handle::current();
    let cancellation = CancellationToken::new();
    let _cancel_on_drop = cancellation.clone().drop_guard();
    let span = tracing::Span::current();
    let thread = tokio::task::spawn_blocking(move || {
        let _in_span = span.enter();
        runtime.block_on(async {
            // Once it is cancelled the runtime may be gone, and polling a timer would panic.
            tokio::select! {
                biased;
                () = cancellation.cancelled() => None,
                output = start() => Some(output),
            }
        })
    });
    match thread.await.map_err(|error| error.try_into_panic()) {
        Ok(output) => output,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_cancelled)) => None,
    }
}
