//! Serving several users over HTTP.

use std::{net::TcpListener, num::NonZero, process::ExitCode, thread};

use crate::{
    failure::Failure,
    logging,
    mcp::http::{self, Site},
    settings::{Flags, server::ServerConfig},
    stderr,
    workspace::sandbox,
};

pub fn run(address: &str, flags: &Flags) -> Result<ExitCode, Failure> {
    logging::start_json();
    raise_open_file_limit();
    let config = ServerConfig::load(flags)?;
    if config.has_nobody() {
        return Err(Failure::usage(
            "the config has neither [users.NAME] nor [oauth], and there is no anonymous access. \
             `batas token` makes a token for a user.",
        ));
    }
    let listener = listen(address)?;
    let local = listener.local_addr().map_err(Failure::runtime)?;
    // Asked before the seal, behind which a container's share of the processors cannot be read.
    let workers = thread::available_parallelism().map_or(1, NonZero::get);
    batas_call::when::learn_local_zone();
    let site = Site::first(config, local)?;
    if let Some(reach) = site.strict_reach() {
        sandbox::seal_process_around(reach.clone())?;
    }
    stderr::stop_depending_on_reader();
    let runtime = tokio::runtime::Builder::new_multi_thread()
        .worker_threads(workers)
        .thread_name("batas-http")
        .enable_all()
        .build()
        .map_err(Failure::runtime)?;
    let outcome = runtime.block_on(http::serve(listener, site, flags));
    // A thread stuck on a stalled mount must not hold up the exit.
    runtime.shutdown_background();
    outcome.map(|()| ExitCode::SUCCESS).map_err(Failure::runtime)
}

fn listen(address: &str) -> Result<TcpListener, Failure> {
    TcpListener::bind(address).map_err(|error| match error.kind() {
        std::io::ErrorKind::InvalidInput => {
            Failure::usage(format!("--http needs an address and a port, such as 127.0.0.1:8080, not {address:?}"))
        }
        _ => Failure::runtime(format!("cannot listen on {address:?}: {error}")),
    })
}

/// The usual soft limit of 1,024 is soon met by connections and the users' directory handles.
fn raise_open_file_limit() {
    #[cfg(unix)]
    {
        use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
        // macOS reports no hard limit, and refuses more than this.
        let most = getrlimit(Resource::Nofile).maximum;
        let _ = setrlimit(Resource::Nofile, Rlimit { current: most.or(Some(10_240)), maximum: most });
    }
}
