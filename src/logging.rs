//! Messages for the operator, on stderr. stdout carries the protocol only.

use std::fmt;

use tracing::{Event, Level, Subscriber};
use tracing_subscriber::{
    filter::Targets,
    fmt::{FmtContext, FormatEvent, FormatFields, format::Writer},
    prelude::*,
    registry::LookupSpan,
};

/// Plain sentences, as a client's log window or a terminal shows them.
pub fn start_plain() {
    let lines = tracing_subscriber::fmt::layer()
        .with_writer(|| crate::stderr::Writer)
        .log_internal_errors(false)
        .event_format(Plain);
    tracing_subscriber::registry().with(own_events()).with(lines).init();
}

pub fn start_json() {
    tracing_subscriber::registry().with(own_events()).with(crate::json_log::JsonLines).init();
}

/// Libraries log request contents, which may be secret.
fn own_events() -> Targets {
    Targets::new().with_target("batas", Level::INFO)
}

struct Plain;

impl<S: Subscriber + for<'a> LookupSpan<'a>, N: for<'a> FormatFields<'a> + 'static> FormatEvent<S, N> for Plain {
    fn format_event(&self, context: &FmtContext<'_, S, N>, mut writer: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        writer.write_str(match *event.metadata().level() {
            Level::ERROR => "batas: error: ",
            Level::WARN => "batas: warning: ",
            _ => "batas: ",
        })?;
        context.format_fields(writer.by_ref(), event)?;
        writeln!(writer)
    }
}
