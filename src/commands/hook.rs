//! `batas hook`: what a client runs around its own shell and file tools.
//!
//! It never fails and never holds the agent up for long, since a client may take either for a refusal of the tool. It
//! prints nothing on stdout, which a client would show its model or take for a decision.

use std::{
    env,
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Command, ExitCode, Stdio},
    sync::{Arc, mpsc},
    thread,
    time::{Duration, Instant},
};

use batas_boundary::printable_path;
use batas_call::Control;
use batas_changes::{
    checkpoint::Action, checkpoint::Call, checkpoint::Checkpoints, checkpoint::Conversation, checkpoint::Moment,
};
use batas_setup::{Client, Event};
use clap::{Args, Parser, ValueEnum};

use super::{checkpoint::CheckpointOptions, history::real_paths};
use crate::{
    mcp::tools::{self, Effect},
    stderr,
};

const PATIENCE: Duration = Duration::from_secs(10);
/// An event holds all that a tool was given, and all that it printed.
const MAX_EVENT_BYTES: u64 = 256 << 20;
const CATCH_UP: &str = "--catch-up";

#[derive(Args, Clone)]
pub struct HookArgs {
    client: Client,
    #[arg(value_name = "DIR", required = true)]
    pub dirs: Vec<PathBuf>,
    #[command(flatten)]
    pub options: CheckpointOptions,
    /// Read no event, and make the checkpoint that a hook had no time for
    #[arg(long, hide = true)]
    catch_up: bool,
}

impl HookArgs {
    /// What a client's hooks are started with, if it has any of batas's.
    pub fn installed_in(client: Client) -> Option<Self> {
        #[derive(Parser)]
        struct Hook {
            #[command(flatten)]
            args: HookArgs,
        }
        let words = batas_setup::current_hooks(client, &env::current_exe().unwrap_or_default()).ok()??;
        Some(Hook::try_parse_from(["hook".to_owned(), client.name()].into_iter().chain(words)).ok()?.args)
    }

    /// Each client that has such hooks.
    pub fn all_installed() -> Vec<(Client, Self)> {
        Client::value_variants().iter().filter_map(|client| Some((*client, Self::installed_in(*client)?))).collect()
    }

    pub fn covers(&self, real: &Path) -> bool {
        self.dirs.iter().flat_map(|dir| real_paths(dir)).any(|dir| real.starts_with(dir))
    }
}

/// Those of batas's own tools that a hook is told of.
pub fn own_tools() -> Vec<&'static str> {
    tools::all().filter(|tool| tool.effect != Effect::Reads).map(|tool| tool.name).collect()
}

pub fn run(args: &HookArgs) -> ExitCode {
    if args.catch_up {
        catch_up(args);
    } else if let Err(cause) = checkpoint_for_event(args) {
        stderr::write(format!("batas made no checkpoint: {cause}\n"));
    }
    ExitCode::SUCCESS
}

fn checkpoint_for_event(args: &HookArgs) -> Result<(), String> {
    let (deadline, client) = (Instant::now() + PATIENCE, args.client);
    let event = before(deadline, move || read_event(client)).ok_or("no event came on stdin")?;
    let Some(event) = event? else { return Ok(()) };
    let directories = concerned(&args.dirs, &event);
    if directories.is_empty() {
        return Ok(());
    }
    let options = args.options.clone();
    let checkpoints = before(deadline, move || options.open()).ok_or("the state folder did not answer")?;
    let (checkpoints, moment) = (Arc::new(checkpoints.map_err(|cause| cause.to_string())?), moment(event));
    let outcomes: Vec<_> = directories.iter().map(|dir| record(&checkpoints, dir, &moment, deadline)).collect();
    if outcomes.iter().any(Option::is_none) {
        start_catching_up();
    }
    for (directory, outcome) in directories.into_iter().zip(outcomes) {
        let Err(cause) = outcome.unwrap_or_else(|| Err("it took too long".to_owned())) else { continue };
        stderr::write(format!("batas made no checkpoint of {}: {cause}\n", printable_path(&directory)));
        let checkpoints = Arc::clone(&checkpoints);
        before(Instant::now() + PATIENCE / 5, move || checkpoints.note_missed(&directory, &cause));
    }
    Ok(())
}

fn read_event(client: Client) -> Result<Option<Event>, String> {
    let mut json = Vec::new();
    io::stdin().take(MAX_EVENT_BYTES).read_to_end(&mut json).map_err(|cause| cause.to_string())?;
    Event::read(client, &json, &own_tools())
}

/// The directories in or above which the client works. A command's `cd` moves its folder, and not its project.
fn concerned(directories: &[PathBuf], event: &Event) -> Vec<PathBuf> {
    let project = env::var_os("CLAUDE_PROJECT_DIR").filter(|_| event.client != Client::Codex).map(PathBuf::from);
    let folders = event.folders.iter().chain(&project).filter(|folder| folder.is_absolute());
    let folders: Vec<_> = folders.flat_map(|folder| real_paths(folder)).collect();
    let is_near = |dir: &PathBuf| folders.iter().any(|folder| folder.starts_with(dir) || dir.starts_with(folder));
    directories.iter().filter(|dir| real_paths(dir).iter().any(is_near)).cloned().collect()
}

fn moment(Event { client, conversation, folders, moment }: Event) -> Moment {
    let conversation = Conversation { client: client.name(), id: conversation };
    let start = folders.into_iter().next().unwrap_or_default();
    let call = |batas_setup::Call { id, action }| {
        let action = match action {
            batas_setup::Action::Command(command) => Action::Command(command),
            batas_setup::Action::Edit { tool, paths } => {
                Action::Edit { tool, paths: paths.iter().map(|path| start.join(path)).collect() }
            }
            batas_setup::Action::OwnTool => Action::OwnTool,
        };
        Call { conversation: conversation.clone(), id, action }
    };
    match moment {
        batas_setup::Moment::TurnBegins => Moment::TurnBegins(conversation),
        batas_setup::Moment::TurnEnds => Moment::TurnEnds(conversation),
        batas_setup::Moment::CallBegins(begun) => Moment::CallBegins(call(begun)),
        batas_setup::Moment::CallEnds(ended) => Moment::CallEnds(call(ended)),
    }
}

/// `None` if there was no time.
fn record(
    checkpoints: &Arc<Checkpoints>,
    directory: &Path,
    moment: &Moment,
    deadline: Instant,
) -> Option<Result<(), String>> {
    let control = Arc::new(Control::default());
    let work = {
        let (checkpoints, directory, moment) = (Arc::clone(checkpoints), directory.to_owned(), moment.clone());
        let control = Arc::clone(&control);
        move || checkpoints.record(&directory, &moment, &control).map(drop).map_err(|cause| cause.to_string())
    };
    let outcome = before(deadline, work);
    control.abandon();
    outcome
}

/// What `work` gives, unless it panics or is late. It may be stuck on a mount, so it is left behind.
fn before<T: Send + 'static>(deadline: Instant, work: impl FnOnce() -> T + Send + 'static) -> Option<T> {
    let (sender, receiver) = mpsc::channel();
    thread::Builder::new().spawn(move || sender.send(work()).is_ok()).ok()?;
    receiver.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
}

/// Work that is too much for one hook would be too much for every later one, so a process of its own does it.
fn start_catching_up() {
    let Ok(program) = env::current_exe() else { return };
    let mut command = Command::new(program);
    command.args(["hook", CATCH_UP]).args(env::args_os().skip(2));
    // A client ends a hook's whole group, and waits for its streams.
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(&mut command, 0);
    let _ = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn();
}

/// As the end of a turn that never began, so that what it finds is an open call's or else the person's.
fn catch_up(args: &HookArgs) {
    let Ok(checkpoints) = args.options.open() else { return };
    let moment = Moment::TurnEnds(Conversation { client: args.client.name(), id: CATCH_UP.to_owned() });
    for directory in &args.dirs {
        if let Err(cause) = checkpoints.record(directory, &moment, &Control::default()) {
            checkpoints.note_missed(directory, &cause.to_string());
        }
    }
}
