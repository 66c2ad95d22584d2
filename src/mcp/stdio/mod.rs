//! One client on stdin and stdout.
//!
//! rmcp interprets each request, but its own loop keeps no order, leaves bad lines unanswered and
//! drops calls at the end of input. So the reading, ordering and answering are done here.

mod connection;
mod lines;
mod outbox;
mod queue;
#[cfg(unix)]
mod socket_writer;
mod streams;

use std::{pin::pin, sync::Arc};

use connection::Connection;
use outbox::Outbox;
use tokio::io::BufReader;

pub use super::order::OVERLAP;
use super::roots::describe;
use crate::{failure::Failure, stderr, workspace::Workspace};

const READ_BUFFER_BYTES: usize = 64 * 1024;

/// Serves until the end of input, and then finishes what was accepted.
pub async fn serve(workspace: Arc<Workspace>) -> Result<(), Failure> {
    if workspace.settings.has_directories {
        tracing::info!("allowed directories: {}", describe(&workspace.scope().policy.directories()));
    } else if !workspace.settings.is_notes_only() {
        tracing::info!("no directories were given, so only a client's Roots can allow any");
    }
    stderr::stop_depending_on_reader();
    let (input, output, _modes) = streams::open();
    let (outbox, writing) = Outbox::new(output);
    let mut writing = pin!(tokio::spawn(writing));
    let mut connection = Connection::new(workspace, outbox);
    let reading = async {
        let mut input = BufReader::with_capacity(READ_BUFFER_BYTES, input);
        while let Ok(Some(line)) = lines::next(&mut input).await {
            connection.receive(line).await?;
        }
        Ok(())
    };
    tokio::select! {
        outcome = reading => {
            connection.finish().await;
            let _ = writing.await;
            outcome
        }
        // Nobody is listening any more. Changes that are committing still complete.
        _ = &mut writing => {
            connection.cancel_all();
            connection.finish().await;
            Ok(())
        }
    }
}
