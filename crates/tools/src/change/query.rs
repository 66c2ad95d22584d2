//! The `query` step, which saves a query's result as a new file.

use batas_documents::query::Output;

use super::planner::Planner;
use crate::{
    Context, Error, Result,
    plan::{Content, Plan, Step},
    query::{QueryArgs, Sources, run},
};

pub(super) fn plan_query(planner: &Planner, args: &QueryArgs, destination: &str, may_search: bool) -> Result<Plan> {
    let target = planner.view.entry_target(destination)?;
    let extension = std::path::Path::new(target.name()).extension().unwrap_or_default().to_ascii_lowercase();
    let output = match extension.to_str() {
        Some("csv") => Output::CsvFile,
        Some("xlsx") => Output::WorkbookFile,
        _ => return Err(Error::refused("The `destination` of `query` must end in .csv or .xlsx.")),
    };
    if target.meta().is_some() {
        return Err(batas_boundary::Error::Exists(target.shown()).into());
    }
    let cx = &Context { policy: planner.view, ..*planner.cx };
    let sources = Sources::open(cx, &args.sources(), may_search)?;
    let answer = run(cx, &sources, args.sql, output)?;
    let saved = format!("{} has {}.", target.shown(), crate::counted(answer.count, "row", "rows"));
    planner.notice([vec![saved], answer.remarks].concat().join(" "));
    let file = Step::new_file(target.location(), Content::of(answer.bytes));
    planner.with_parents(&target, [Step { sources: sources.locations(cx), ..file }])
}
