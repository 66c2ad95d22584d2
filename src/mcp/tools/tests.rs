//! What must hold for every declaration.

use serde_json::{Map, json};

use super::*;
use crate::{
    settings::Options,
    workspace::{self, Request},
};

#[test]
fn a_tool_goes_with_the_tools_that_it_needs() {
    let tool = Tool { needs_tools: &["search_files"], ..Tool::new("finder", "", |_| Ok(Reply::default())) };
    for (disabled, is_offered) in [("search_files", false), ("grep_files", true)] {
        let options = Options { disable_tool: vec![disabled.to_owned()], ..Options::default() };
        assert_eq!(tool.is_offered(&Settings::new(options, None).unwrap(), true), is_offered);
    }
    for needed in all().flat_map(|tool| tool.needs_tools) {
        assert!(named(needed).is_some(), "there is no tool {needed}");
    }
}

/// A struct that lacked serde's `camelCase`, or a tool that declared another's, would take defaults in silence.
#[tokio::test]
async fn every_declared_argument_is_read() {
    for tool in all() {
        assert_eq!(unread_arguments(*tool).await, [""; 0], "{} declares what it does not read", tool.name);
    }
}

/// No argument's type takes this value, so a tool that reads it must complain of it.
const POISON: f64 = -0.25;

async fn unread_arguments(tool: Tool) -> Vec<String> {
    let (_top, workspace) = workspace::for_tests(1);
    let settings = workspace.settings.clone();
    let job = move |cx: &Context, scope: &Scope| {
        let complains = |arguments: &Value| {
            let outcome = (tool.run)(&Call::new(cx, scope, &settings, arguments));
            outcome.is_err_and(|error| error.to_string().contains(&POISON.to_string()))
        };
        let unread = poisoned(&(tool.arguments)()).into_iter().filter(|(_, arguments)| !complains(arguments));
        Ok(unread.map(|(name, _)| name).collect())
    };
    workspace.run(&Request { reply_bytes: 4096, ..Request::default() }, true, job).await.unwrap()
}

/// For each argument at any depth: its name, and a sample of all arguments in which it alone is poisoned.
fn poisoned(fields: &[Field]) -> Vec<(String, Value)> {
    let mut cases = Vec::new();
    for field in fields {
        let with = |value: Value| {
            let mut arguments = sample_of(fields);
            arguments.insert(field.name.to_owned(), value);
            Value::from(arguments)
        };
        cases.push((field.name.to_owned(), with(POISON.into())));
        if let Type::Object(inner) | Type::List(&Type::Object(inner)) = field.kind {
            for (name, value) in poisoned(inner) {
                let value = if matches!(field.kind, Type::List(_)) { json!([value]) } else { value };
                cases.push((format!("{}.{name}", field.name), with(value)));
            }
        }
    }
    cases
}

fn sample_of(fields: &[Field]) -> Map<String, Value> {
    fields.iter().map(|field| (field.name.to_owned(), sample(field.kind))).collect()
}

fn sample(kind: Type) -> Value {
    match kind {
        Type::Text | Type::Path | Type::ShortPath(_) => "x".into(),
        Type::Flag => true.into(),
        Type::Count(_) => 1.into(),
        Type::Choice(choices) => choices[0].into(),
        Type::List(item) => json!([sample(*item)]),
        Type::Object(fields) => sample_of(fields).into(),
    }
}

#[test]
fn settings_know_the_name_of_every_tool() {
    let mut declared: Vec<_> = super::all().map(|tool| tool.name).chain([crate::mcp::app::REVIEW_TOOL]).collect();
    declared.sort_unstable();
    assert_eq!(declared, crate::tool_names::ALL);
}
