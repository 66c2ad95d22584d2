//! Serving one client on stdio.

use std::{
    io::{self, IsTerminal},
    process::ExitCode,
    sync::Arc,
};

use crate::{
    failure::Failure,
    mcp::stdio,
    settings::{Flags, Sandbox},
    workspace::{Shared, Tenant, Workspace, sandbox},
};

pub fn run(flags: &Flags) -> Result<ExitCode, Failure> {
    let (settings, policies) = flags.load()?;
    let shared = Arc::new(Shared::new(&settings)?);
    let workspace = Arc::new(Workspace::new(settings, policies, shared, Tenant::new(stdio::OVERLAP as usize)));
    if workspace.settings.sandbox == Sandbox::Strict {
        sandbox::seal_process(&workspace)?;
    }
    if io::stdin().is_terminal() {
        tracing::info!(
            "waiting for an MCP client to send requests on stdin; Ctrl-C stops.\n\
             A client normally starts batas itself. To connect one:  batas setup CLIENT --write DIR\n\
             For the options and more examples:                      batas --help"
        );
    }
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(Failure::runtime)?;
    let outcome = runtime.block_on(stdio::serve(workspace));
    // A thread stuck on a stalled mount, or on reading a terminal, must not hold up the exit.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS)
}
