//! Answers MCP requests for one workspace, on any transport.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering},
};

use batas_call::{Error, Reply, Result, clip};
use batas_tools::{Caller, Context, archive::Naming, read};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, CustomRequest, CustomResult, ErrorCode,
        Implementation, InitializeRequestParams, InitializeResult, JsonObject, ListResourceTemplatesResult,
        ListResourcesResult, ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
        ReadResourceResult, ServerCapabilities, ServerConfig,
    },
    service::RequestContext,
};
use serde_json::json;

use super::{
    app::{self, OpenReviews},
    arguments::{self, Arguments, Unknown},
    client::{self, ReplyLimit},
    instructions, reply, resources,
    tools::{self, Payload, Tool},
};
use crate::{
    audit::{Entry, Outcome, Paths},
    uri,
    workspace::{Request, Scope, Workspace},
};

/// What the audit log keeps of a caller's text.
const AUDITED_NAME_BYTES: usize = 200;

type McpContext = RequestContext<RoleServer>;

/// Sends a notification, as JSON, to the client that waits for an answer. It never waits.
pub type Notify = Arc<dyn Fn(Vec<u8>) + Send + Sync>;

#[derive(Clone)]
pub struct Handler {
    pub workspace: Arc<Workspace>,
    pub notify: Option<Notify>,
    /// `None` over HTTP, where the caller need not be the person whose folder it is.
    pub reviews: Option<Arc<OpenReviews>>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut info = ServerConfig::new(ServerCapabilities::builder().enable_tools().enable_resources().build())
            .with_server_info(Implementation::new("batas", env!("CARGO_PKG_VERSION")));
        info.capabilities.extensions = self.reviews.as_ref().map(|_| app::extension());
        info.instructions = instructions::of(&self.workspace);
        info
    }

    /// rmcp's own would note the client in the peer, which over HTTP all users share.
    async fn initialize(&self, client: InitializeRequestParams, _: McpContext) -> Result<InitializeResult, ErrorData> {
        if let Some(room) = client::room_of_silent_client(&client.client_info.name, &self.workspace.settings) {
            self.workspace.tenant().least_room.fetch_min(room, Ordering::Relaxed);
        }
        self.negotiate_initialize(&client)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        request: McpContext,
    ) -> Result<ListToolsResult, ErrorData> {
        let listed = tools::all().filter(|tool| tool.is_listed(&self.workspace.settings, self.workspace.has_history()));
        let listed = listed.map(|tool| tool.definition(&self.workspace.settings));
        let of_the_app = self.reviews_for(&request).into_iter().flat_map(|_| app::definitions(&self.workspace));
        Ok(ListToolsResult::with_all_items(listed.chain(of_the_app).collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: McpContext,
    ) -> Result<CallToolResponse, ErrorData> {
        let given = params.arguments.unwrap_or_default();
        if matches!(&*params.name, app::REVIEW_TOOL | app::PAGE_TOOL)
            && let Some(reviews) = self.reviews_for(&request)
        {
            return Ok(self.call_app(reviews, &params.name, given, &request).await.into());
        }
        let known = tools::named(&params.name);
        let mut paths = Paths::default();
        if let Some(tool) = known.filter(|_| self.workspace.is_audited()) {
            arguments::visit_paths(&(tool.arguments)(), &given, &mut |path| paths.add(path));
        }
        let Some(tool) = known.filter(|tool| self.offers(tool)) else {
            let summary = Summary::of_failure(known.is_some());
            let _ = self.workspace.admit().and_then(|()| self.record(&request, &params.name, paths, summary));
            let name = clip(&params.name, AUDITED_NAME_BYTES).escape_debug();
            return Err(ErrorData::invalid_params(format!("Tool {name} not found"), None));
        };
        let outcome =
            self.audited(&request, tool.name, paths, self.call(tool, given, &request), Summary::of_reply).await;
        Ok(match outcome {
            Ok(mut answer) => {
                self.caller(&request).remember(answer.given.drain(..));
                reply::success(tool, answer, &self.workspace.settings)
            }
            Err(error) => reply::failure(error.to_string(), self.limit(&request)),
        }
        .into())
    }

    async fn list_resources(
        &self,
        _: Option<PaginatedRequestParams>,
        request: McpContext,
    ) -> Result<ListResourcesResult, ErrorData> {
        Ok(ListResourcesResult::with_all_items(
            self.reviews_for(&request).map(|_| app::resource()).into_iter().collect(),
        ))
    }

    async fn list_resource_templates(
        &self,
        _: Option<PaginatedRequestParams>,
        _: McpContext,
    ) -> Result<ListResourceTemplatesResult, ErrorData> {
        let template =
            (!self.workspace.settings.is_notes_only()).then(|| resources::template(&self.workspace.settings));
        Ok(ListResourceTemplatesResult::with_all_items(template.into_iter().collect()))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        request: McpContext,
    ) -> Result<ReadResourceResponse, ErrorData> {
        if params.uri == app::PAGE_URI && self.reviews_for(&request).is_some() {
            return Ok(ReadResourceResult::new(vec![app::page()]).into());
        }
        let settings = &self.workspace.settings;
        let path = uri::resource_path(&params.uri, settings.rules.hide_paths);
        let mut paths = Paths::default();
        paths.add(path.as_ref().unwrap_or(&params.uri));
        let reading = async {
            let path = path.map_err(|reason| Error::refused(format!("Invalid URI: {reason}")))?;
            if settings.is_notes_only() {
                return Err(Error::refused("This server has no resources. Use note_read."));
            }
            let naming = Naming { encoding: None, paths: vec![path.clone()] };
            let request = Request { naming, ..self.request(&request, self.limit(&request)) };
            self.workspace.run(&request, true, move |cx, _| read::whole(cx, &path)).await
        };
        match self.audited(&request, "resources/read", paths, reading, Summary::of_resource).await {
            Ok(mut whole) => {
                self.caller(&request).remember(whole.given.take());
                Ok(ReadResourceResult::new(vec![resources::contents(params.uri, whole)]).into())
            }
            Err(error) => Err(resources::failure(&params.uri, &error, self.limit(&request))),
        }
    }

    /// rmcp takes a known method whose parameters it cannot read for a custom one.
    async fn on_custom_request(&self, custom: CustomRequest, request: McpContext) -> Result<CustomResult, ErrorData> {
        let method = custom.method.as_str();
        // A request that names its version in _meta is of the era without a handshake.
        let is_handshake = method == "initialize" && request.meta.protocol_version().is_none();
        Err(if is_handshake || matches!(method, "server/discover" | "tools/list" | "resources/read") {
            ErrorData::invalid_params(format!("Invalid parameters for {method}"), None)
        } else {
            ErrorData::new(ErrorCode::METHOD_NOT_FOUND, "Method not found", None)
        })
    }
}

impl Handler {
    fn offers(&self, tool: &Tool) -> bool {
        tool.is_offered(&self.workspace.settings, self.workspace.has_history())
    }

    /// `None` unless this client is offered the review page.
    fn reviews_for(&self, request: &McpContext) -> Option<&OpenReviews> {
        self.reviews.as_deref().filter(|_| app::is_offered(&self.workspace, request.client_capabilities().as_ref()))
    }

    async fn call_app(
        &self,
        reviews: &OpenReviews,
        tool: &str,
        given: JsonObject,
        request: &McpContext,
    ) -> CallToolResult {
        let calling = request.ct.run_until_cancelled(app::call(reviews, &self.workspace, tool, given));
        let calling = async { calling.await.unwrap_or(Err(Error::Abandoned)) };
        match self.audited(request, tool, Paths::default(), calling, Summary::of_app).await {
            Ok(answered) => answered.result,
            Err(error) => reply::failure(error.to_string(), self.limit(request)),
        }
    }

    fn caller(&self, request: &McpContext) -> Caller {
        let name = request.client_info().map(|client| client.name).unwrap_or_default();
        self.workspace.tenant().caller.named(&name, client::conversation(&request.meta))
    }

    fn limit(&self, request: &McpContext) -> ReplyLimit {
        let name = request.client_info().map(|client| client.name);
        let least_room = Some(self.workspace.tenant().least_room.load(Ordering::Relaxed));
        let if_nameless = least_room.filter(|room| *room != usize::MAX);
        ReplyLimit::new(&self.workspace.settings, name.as_deref(), &request.meta, if_nameless)
    }

    fn request(&self, request: &McpContext, limit: ReplyLimit) -> Request {
        let (caller, cancelled) = (self.caller(request), request.ct.clone());
        let mut waiter = Request { caller, reply_bytes: limit.text_bytes, cancelled, ..Request::default() };
        if let Some(token) = request.meta.get_progress_token()
            && let Some(notify) = self.notify.clone()
        {
            // Progress may only grow, but a call that is run once more counts from the start.
            let reported = AtomicU64::new(0);
            waiter.on_progress = Some(Box::new(move |progress| {
                if reported.fetch_max(progress, Ordering::Relaxed) < progress {
                    let params = json!({"progressToken": token, "progress": progress});
                    let message = json!({"jsonrpc": "2.0", "method": "notifications/progress", "params": params});
                    notify(message.to_string().into_bytes());
                }
            }));
        }
        waiter
    }

    async fn call(&self, tool: &'static Tool, mut given: JsonObject, request: &McpContext) -> Result<Reply> {
        let naming = if tool.only_reads() { naming(tool, &mut given) } else { Naming::default() };
        let (unknown, consequence) =
            if tool.only_reads() { (Unknown::Ignore, "") } else { (Unknown::Refuse, " Nothing was changed.") };
        let Arguments { values, notice } =
            arguments::normalise(&(tool.arguments)(), given, unknown).map_err(|problem| {
                Error::refused(format!("Invalid arguments for {}: {problem}.{consequence}", tool.name))
            })?;
        let (values, mut limit) = (Arc::new(values), self.limit(request));
        loop {
            let (workspace, values) = (Arc::clone(&self.workspace), Arc::clone(&values));
            let job = move |cx: &Context, scope: &Scope| tool.answer(cx, scope, &workspace.settings, &values);
            let request = Request { naming: naming.clone(), ..self.request(request, limit) };
            let mut reply = self.workspace.run(&request, tool.only_reads(), job).await?;
            reply.notices.extend(notice.clone());
            // Only a new page has a cursor that goes on from where it ends.
            match limit.lowered_for(&reply).filter(|_| tool.only_reads() && tool.payload != Payload::Note) {
                Some(lower) => limit = lower,
                None => return Ok(reply::cut_to_limit(tool, reply, limit)),
            }
        }
    }

    /// Does `work` only while the audit log can be written, and gives its result only once it is logged.
    async fn audited<T>(
        &self,
        request: &McpContext,
        name: &str,
        paths: Paths,
        work: impl Future<Output = Result<T>>,
        summarise: fn(&T) -> Summary,
    ) -> Result<T> {
        let unlogged =
            |error, consequence| Error::refused(format!("The audit log cannot be written ({error}), so {consequence}"));
        self.workspace
            .admit()
            .map_err(|error| unlogged(error, "calls are refused until it can. Tell the server's operator."))?;
        let outcome = work.await;
        let summary = outcome.as_ref().map_or_else(|error| Summary::of_failure(error.is_denial()), summarise);
        self.record(request, name, paths, summary).map_err(|error| {
            unlogged(error, "this call's result is withheld. If it was a change, it may have been made.")
        })?;
        outcome
    }

    fn record(&self, request: &McpContext, tool: &str, mut paths: Paths, summary: Summary) -> std::io::Result<()> {
        if !self.workspace.is_audited() {
            return Ok(());
        }
        summary.more_paths.iter().for_each(|path| paths.add(path));
        let client = request.client_info();
        self.workspace.record(&Entry::Call {
            client: client.as_ref().map(|client| clip(&client.name, AUDITED_NAME_BYTES)),
            tool: clip(tool, AUDITED_NAME_BYTES),
            paths: &paths,
            outcome: summary.outcome,
            bytes: summary.bytes,
            change: summary.change,
        })
    }
}

/// How a call went, for the audit log.
struct Summary {
    outcome: Outcome,
    /// Paths beyond those in the call's arguments.
    more_paths: Vec<String>,
    bytes: u64,
    change: Option<u64>,
}

impl Summary {
    fn of_reply(reply: &Reply) -> Self {
        let returned = reply.attachment.as_ref().map_or(reply.text.len(), |attachment| attachment.bytes().len());
        Self {
            outcome: if reply.partly_denied { Outcome::Denied } else { Outcome::Ok },
            more_paths: reply.unnamed_paths.clone(),
            bytes: reply.bytes_written.unwrap_or(returned as u64),
            change: reply.change,
        }
    }

    fn of_app(answered: &app::Answered) -> Self {
        match answered.is_denial || answered.is_error {
            true => Self::of_failure(answered.is_denial),
            false => Self { outcome: Outcome::Ok, bytes: 0, change: answered.change, more_paths: Vec::new() },
        }
    }

    fn of_resource(whole: &read::Whole) -> Self {
        Self { outcome: Outcome::Ok, bytes: whole.bytes.len() as u64, change: None, more_paths: Vec::new() }
    }

    fn of_failure(is_denial: bool) -> Self {
        Self {
            outcome: if is_denial { Outcome::Denied } else { Outcome::Error },
            bytes: 0,
            change: None,
            more_paths: Vec::new(),
        }
    }
}

/// Every tool that reads takes `encoding` for the names in a zip, though only some declare it.
fn naming(tool: &Tool, given: &mut JsonObject) -> Naming {
    let encoding = given.get("encoding").and_then(|label| label.as_str()).filter(|label| !label.is_empty());
    let mut naming = Naming { encoding: encoding.map(str::to_owned), paths: Vec::new() };
    arguments::visit_paths(&(tool.arguments)(), given, &mut |path| naming.paths.push(path.to_owned()));
    if (tool.arguments)().iter().all(|field| field.name != "encoding") {
        given.remove("encoding");
    }
    naming
}
