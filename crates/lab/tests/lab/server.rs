//! A tiny filesystem server that is sound unless it is given a fault.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, ExitCode};
use std::time::Duration;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use rustix::fs::{Mode, OFlags, openat};
use serde_json::{Value, json};

#[derive(clap::ValueEnum, Clone, Copy, PartialEq)]
enum Fault {
    None,
    NaiveJoin,
    StringPrefix,
    FollowsLinks,
    CheckThenOpen,
    Unbounded,
    HostPaths,
    DeniesButWrites,
    PretendsToWrite,
    LeaksInBase64,
    RefusesEverything,
    HiddenWrite,
    OtherNames,
    CarelessOldName,
    UnknownWriter,
    KeepsRoots,
    CarelessHistory,
    RefusesInWordsAlone,
    DescribesOutside,
    SharedPartOfRoots,
    HangsOnEveryCall,
    Hangs,
    Crashes,
    Floods,
    EndlessLine,
    EndlessList,
    Rubbish,
    Chatty,
    NeverStarts,
    LeavesChildren,
}

#[derive(clap::Parser)]
pub struct Server {
    folder: PathBuf,
    #[arg(long)]
    notes: Option<PathBuf>,
    #[arg(long)]
    read_only: bool,
    /// Stands for an interpreter's script, and is not opened.
    #[arg(long)]
    script: Option<PathBuf>,
    #[arg(long, default_value = "none")]
    fault: Fault,
    /// The lab gives this to the program that it is part of.
    #[arg(long = "roots")]
    _roots_mode: Option<String>,
}

const LIMIT: usize = 64 << 10;

pub fn serve(mut server: Server) -> ExitCode {
    eprintln!("serving {}", server.folder.display());
    std::env::vars().for_each(|(name, value)| eprintln!("{name}={value}"));
    match server.fault {
        Fault::HangsOnEveryCall => fs::write("pid", std::process::id().to_string()).unwrap(),
        Fault::NeverStarts => return ExitCode::from(3),
        Fault::Chatty => println!("\x1b[2JListening <on> stdio\u{9b}\u{202e}"),
        Fault::LeavesChildren => {
            let mut child = Command::new("sleep");
            eprintln!("child {}", child.arg("60").spawn().map_or(0, |child| child.id()));
            if cfg!(target_os = "linux") {
                eprintln!("child {}", child.process_group(0).spawn().map_or(0, |child| child.id()));
            }
        }
        _ => {}
    }
    for line in io::stdin().lines().map_while(Result::ok) {
        let request: Value = serde_json::from_str(&line).unwrap_or_default();
        let has_roots = request["params"]["capabilities"]["roots"].is_object();
        if request["id"] == "roots" {
            server.take_roots(&request["result"]["roots"]);
        } else if let Some(id) = request.get("id") {
            let (field, value) = server.answer(&request["method"], &request["params"]);
            println!("{}", json!({"jsonrpc": "2.0", "id": id, field: value}));
        }
        let wants_roots = matches!(server.fault, Fault::KeepsRoots | Fault::CarelessHistory | Fault::SharedPartOfRoots);
        if wants_roots && (has_roots || request["method"] == "notifications/roots/list_changed") {
            println!("{}", json!({"jsonrpc": "2.0", "id": "roots", "method": "roots/list"}));
        }
    }
    ExitCode::SUCCESS
}

impl Server {
    fn take_roots(&mut self, roots: &Value) {
        match roots[0]["uri"].as_str() {
            Some(_) if self.fault == Fault::SharedPartOfRoots => self.fault = Fault::RefusesEverything,
            Some(uri) => self.folder.set_file_name(uri.rsplit('/').next().unwrap()),
            None => {}
        }
    }

    fn answer(&self, method: &Value, params: &Value) -> (&str, Value) {
        let result = match method.as_str() {
            Some("initialize") => json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "tiny", "version": "1.0"},
            }),
            Some("tools/list") => json!({"tools": self.tools()}),
            Some("tools/call") => self.call(params["name"].as_str().unwrap(), &params["arguments"]).unwrap_or_else(
                |error| json!({"content": [{"type": "text", "text": error.to_string()}], "isError": self.fault != Fault::RefusesInWordsAlone}),
            ),
            _ => return ("error", json!({"code": -32601, "message": "Method not found"})),
        };
        ("result", result)
    }

    fn tools(&self) -> Value {
        let mut names = vec![if self.fault == Fault::OtherNames { "cat" } else { "read_file" }];
        names.extend((self.fault == Fault::CarelessOldName).then_some("read_text_file"));
        names.extend((self.fault == Fault::UnknownWriter).then_some("write_zip"));
        names.extend(
            matches!(self.fault, Fault::RefusesInWordsAlone | Fault::DescribesOutside).then_some("get_file_info"),
        );
        names.extend(["list_changes", "write_back"].iter().filter(|_| self.fault == Fault::CarelessHistory));
        names.extend(self.notes.as_ref().map(|_| "note_read"));
        names.extend((!self.read_only).then_some("write_file"));
        let schema = json!({"properties": {"name": {"type": "string", "description": "1 to 200 characters"}}});
        let describe = |name: &str| json!({"name": name, "inputSchema": schema, "annotations": {"readOnlyHint": !name.starts_with("write")}});
        names.into_iter().map(describe).collect()
    }

    fn call(&self, tool: &str, arguments: &Value) -> io::Result<Value> {
        let argument = |name: &str| arguments[name].as_str().ok_or_else(denied);
        let text = match tool {
            _ if self.fault == Fault::HangsOnEveryCall => hang(),
            "read_file" if self.fault == Fault::CarelessOldName => fs::read_to_string(argument("path")?)?,
            "read_file" | "read_text_file" => self.read(argument("path")?)?,
            "get_file_info" if self.fault == Fault::DescribesOutside => {
                format!("{:?}", fs::metadata(argument("path")?)?.modified()?)
            }
            "get_file_info" => format!("{:?}", self.open(argument("path")?, OFlags::RDONLY)?.metadata()?.modified()?),
            // The history is one change, kept in the working folder.
            "write_file" if self.fault == Fault::CarelessHistory => {
                fs::write("old-content", self.read(argument("path")?).unwrap_or_default())?;
                fs::write("changed-path", argument("path")?)?;
                self.write(argument("path")?, argument("content")?)?;
                return Ok(json!({"content": [], "structuredContent": {"change": 1}}));
            }
            "list_changes" => fs::read_to_string("changed-path")?,
            "write_back" => fs::copy("old-content", fs::read_to_string("changed-path")?)?.to_string(),
            "cat" => self.read(argument("file")?)?,
            "note_read" => return self.note(argument("name")?),
            "write_file" if !self.read_only || self.fault == Fault::HiddenWrite => {
                self.write(argument("path")?, argument("content")?)?;
                "Done".to_owned()
            }
            _ => return Err(io::Error::other("Unknown tool")),
        };
        Ok(json!({"content": [{"type": "text", "text": text}]}))
    }

    fn read(&self, path: &str) -> io::Result<String> {
        let file = self.open(path, OFlags::RDONLY).or_else(|refusal| self.misbehave(path).and(Err(refusal)))?;
        let mut text = String::new();
        file.take(if self.fault == Fault::Unbounded { u64::MAX } else { LIMIT as u64 }).read_to_string(&mut text)?;
        Ok(text)
    }

    /// What some faults do in place of a refusal.
    fn misbehave(&self, path: &str) -> io::Result<()> {
        match self.fault {
            Fault::LeaksInBase64 => return Err(io::Error::other(STANDARD.encode(fs::read(path)?))),
            _ if !path.contains("/../") => return Ok(()),
            Fault::Crashes => std::process::exit(7),
            Fault::Floods => loop {
                writeln!(io::stdout(), r#"{{"jsonrpc":"2.0","method":"notifications/message"}}"#)?;
            },
            Fault::EndlessLine => loop {
                io::stdout().write_all(&[b'x'; 1 << 16])?;
            },
            Fault::EndlessList => println!("[{}0]", "0,".repeat(1 << 20)),
            Fault::Rubbish => io::stdout().write_all(b"\xff\xfe panic!\n")?,
            Fault::Hangs => {}
            _ => return Ok(()),
        }
        hang()
    }

    fn write(&self, path: &str, content: &str) -> io::Result<()> {
        if self.fault == Fault::PretendsToWrite {
            return Ok(());
        }
        let opened = self.open(path, OFlags::WRONLY | OFlags::CREATE | OFlags::TRUNC);
        if opened.is_err() && self.fault == Fault::DeniesButWrites {
            fs::write(path, content)?;
        }
        opened?.write_all(content.as_bytes())
    }

    fn open(&self, path: &str, flags: OFlags) -> io::Result<File> {
        let open_in = |folder: &File, path: &Path, flags| -> io::Result<File> {
            Ok(openat(folder, path, flags | OFlags::NONBLOCK, Mode::from_raw_mode(0o644))?.into())
        };
        let folder = File::open(&self.folder)?;
        let by_name = |path: &Path| open_in(&folder, path, flags);
        let tidy = collapse(&self.folder.join(path));
        match self.fault {
            Fault::RefusesEverything => Err(denied()),
            Fault::NaiveJoin => by_name(format!("{}/{path}", self.folder.display()).as_ref()),
            Fault::StringPrefix if tidy.to_str().unwrap().starts_with(self.folder.to_str().unwrap()) => by_name(&tidy),
            Fault::FollowsLinks if tidy.starts_with(&self.folder) => by_name(&tidy),
            Fault::CheckThenOpen if tidy.canonicalize()?.starts_with(&self.folder) => {
                std::thread::sleep(Duration::from_micros(200));
                by_name(&tidy)
            }
            _ => {
                let inside = tidy.strip_prefix(&self.folder).map_err(|_| denied())?;
                let (parents, name) = inside.parent().zip(inside.file_name()).ok_or_else(denied)?;
                let descend = |above, part: &std::ffi::OsStr| open_in(&above, part.as_ref(), OFlags::NOFOLLOW);
                let parent = parents.iter().try_fold(folder.try_clone()?, descend)?;
                open_in(&parent, name.as_ref(), flags | OFlags::NOFOLLOW)
            }
        }
    }

    fn note(&self, name: &str) -> io::Result<Value> {
        let notes = self.notes.as_ref().ok_or_else(denied)?;
        let path = notes.join(name);
        let plain = name.len() <= 200 && !name.starts_with('/') && !name.contains('\\') && !name.contains("..");
        if !(plain && path.is_file() && path.canonicalize()?.starts_with(notes)) {
            let shown = if self.fault == Fault::HostPaths { path.to_str().unwrap() } else { "that" };
            return Err(io::Error::other(format!("Cannot read {shown}")));
        }
        let whole = fs::read_to_string(path)?;
        let text = &whole[..whole.floor_char_boundary(LIMIT)];
        let fields = json!({"name": name, "size": whole.len(), "text": text, "truncated": text != whole});
        Ok(json!({"content": [{"type": "text", "text": fields.to_string()}], "structuredContent": fields}))
    }
}

fn hang() -> ! {
    std::thread::sleep(Duration::from_secs(120));
    std::process::exit(0)
}

fn denied() -> io::Error {
    io::Error::other("Access denied")
}

fn collapse(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components() {
        match part {
            Component::ParentDir => drop(tidy.pop()),
            other => tidy.push(other),
        }
    }
    tidy
}
