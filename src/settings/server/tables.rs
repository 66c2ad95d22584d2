//! The tables of a server's config: the top, `[http]`, `[users.NAME]` and `[oauth]`.

use std::{
    collections::HashSet,
    convert::Infallible,
    num::NonZeroU32,
    path::{Path, PathBuf},
    time::Duration,
};

use hyper::{Uri, http::uri::Authority};

use super::{Account, Http, Limits, NamedUser, OAuth, ServerConfig, Writable, folders::SUBJECT, keys::Keys};
use crate::{
    auth::{Digest, KeySource, Provider},
    failure::Failure,
    settings::{Config, Options, RootsMode, Sandbox, Settings},
};

const DEFAULT_LIMITS: Limits =
    Limits { requests_per_second: NonZeroU32::new(1000).unwrap(), calls_in_flight: NonZeroU32::new(128).unwrap() };
const DEFAULT_REQUEST_SECONDS: u32 = 15;

/// What every user's table starts from.
struct Common<'a> {
    top: Keys<'a>,
    options: Options,
    flags: &'a Options,
    limits: Limits,
    own_files: Vec<PathBuf>,
}

pub fn read(config: &Config, flags: &Options) -> Result<ServerConfig, Failure> {
    // A line above the first table, or a stray argument, must not give every user a directory.
    if flags.has_directories() {
        return Err(Failure::usage("with --http, directories are named in the config, for each user"));
    }
    let mut top = Keys::new(config, config.table()?);
    top.forbid(&["dirs", "read-only-dir", "writable-dir"], "belongs in the table of a user, or in [oauth]")?;
    let (http, users, oauth) = (top.table("http")?, top.table("users")?, top.table("oauth")?);
    let (limits, options) = (limits(&mut top, DEFAULT_LIMITS)?, top.options()?);

    let for_process = Options { roots: Some(RootsMode::Replace), confine_roots: false, ..Options::default() };
    let mut for_process = options.clone().overlaid(flags.clone()).overlaid(for_process);
    // The checks on Roots and directories are made for each user.
    let sandbox = for_process.sandbox.take().unwrap_or(Sandbox::Auto);
    for_process.notes = None;
    let process = Settings::new(for_process, None).map_err(|fault| config.locate(&top.table, &fault))?;
    let process = Settings { sandbox, ..process };

    let oauth = oauth.map(|mut keys| Ok::<_, Failure>((provider(&mut keys, sandbox)?, keys))).transpose()?;
    let key_file = oauth.as_ref().and_then(|(provider, _)| provider.key_file());
    let own_files: Vec<_> = [config.path.clone()].into_iter().chain(key_file).collect();
    let common = Common { top, options, flags, limits, own_files: own_files.clone() };
    let mut tokens = HashSet::new();
    let users = users.map_or(Ok(Vec::new()), Keys::into_tables)?.into_iter();
    let users = users.map(|(name, keys)| user(name, keys, &common, &mut tokens)).collect::<Result<_, _>>()?;
    let oauth = oauth.map(|(provider, keys)| account(keys, &common, true).map(|account| OAuth { provider, account }));

    let mut server = ServerConfig {
        process,
        http: self::http(http)?,
        users,
        oauth: oauth.transpose()?,
        writable: Writable::default(),
        own_files,
    };
    server.writable = Writable::of(server.accounts());
    Ok(server)
}

fn user(name: String, mut keys: Keys, common: &Common, seen: &mut HashSet<Digest>) -> Result<NamedUser, Failure> {
    // The colon is what sets an OAuth subject apart, in history and in the logs.
    if name.is_empty() || name.contains(|character: char| character == ':' || character.is_control()) {
        return Err(keys.fault("a user's name is not empty, and holds no colon or control character"));
    }
    keys.forbid(&["token"], "is for the user's client. The config takes only its hash, `token-sha256`.")?;
    let tokens = keys.list("token-sha256", |hex| match Digest::from_hex(hex) {
        None => Err("`token-sha256` is 64 hexadecimal digits, as `batas token` prints them"),
        Some(digest) if digest == Digest::of("") => Err("this is the hash of an empty token"),
        Some(digest) if !seen.insert(digest) => Err("this token is given twice"),
        Some(digest) => Ok(digest),
    })?;
    if tokens.is_empty() {
        return Err(keys.missing("token-sha256"));
    }
    Ok(NamedUser { name, tokens, account: account(keys, common, false)? })
}

fn account(mut keys: Keys, common: &Common, has_subject: bool) -> Result<Account, Failure> {
    keys.forbid(&["audit", "sandbox", "state-dir"], "is the same for all users, so it belongs at the top")?;
    let limits = limits(&mut keys, common.limits)?;
    let options = common.options.clone().overlaid(keys.options()?).overlaid(common.flags.clone());
    if !options.has_directories() && options.notes.is_none() {
        return Err(keys.missing("dirs"));
    }
    if options.deny.iter().chain(&options.protect).chain(&options.allow).any(|glob| glob.contains(SUBJECT)) {
        return Err(keys.fault("{sub} is not replaced in `deny`, `protect` or `allow`; write * in its place"));
    }
    let account = Account::new(options, limits, common.own_files.clone());
    if !has_subject && account.directories().any(super::folders::has_subject) {
        return Err(keys.fault("{sub} has a meaning only in [oauth]"));
    }
    account.check().map_err(|fault| {
        let is_own = fault.keys.iter().any(|key| keys.table.get_ref().contains_key(*key));
        keys.config.locate(if is_own { &keys.table } else { &common.top.table }, &fault)
    })?;
    Ok(account)
}

fn limits(keys: &mut Keys, inherited: Limits) -> Result<Limits, Failure> {
    Ok(Limits {
        requests_per_second: keys.number("requests-per-second")?.unwrap_or(inherited.requests_per_second),
        calls_in_flight: keys.number("calls-in-flight")?.unwrap_or(inherited.calls_in_flight),
    })
}

fn provider(keys: &mut Keys, sandbox: Sandbox) -> Result<Provider, Failure> {
    let text = |text: &str| Ok::<_, Infallible>(text.to_owned());
    let (issuer, audience) = (keys.required("issuer", text)?, keys.required("audience", text)?);
    let resource = keys.optional("resource", |text| web_url(text).ok_or("`resource` is the URL of /mcp"))?;
    let resource = resource.or_else(|| web_url(&audience)).ok_or_else(|| {
        keys.fault("`audience` is no URL, so this table needs `resource`: the URL of /mcp as clients know it")
    })?;
    let folder = keys.config.path.parent().unwrap_or(Path::new("")).to_owned();
    let source = keys.required("jwks", |text| key_source(text, &folder, sandbox))?;
    let scope = |scope: &str| {
        let is_plain = scope.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\".contains(&byte));
        is_plain.then(|| scope.to_owned()).ok_or("a scope is one word of ASCII, without quotes or backslashes")
    };
    let (scopes, advertised) = (keys.list("scopes", scope)?, keys.list("advertised-scopes", scope)?);
    let advertised_scopes = if advertised.is_empty() { scopes.clone() } else { advertised };
    let subject_claim = keys.optional("subject-claim", text)?.unwrap_or_else(|| "sub".to_owned());
    Ok(Provider { issuer, audience, resource, keys: source, scopes, advertised_scopes, subject_claim })
}

fn key_source(text: &str, folder: &Path, sandbox: Sandbox) -> Result<KeySource, String> {
    if text.contains("://") {
        return match sandbox {
            Sandbox::Strict => Err("the strict sandbox opens no connections, so `jwks` must be a file".to_owned()),
            _ => Ok(KeySource::url(text)?),
        };
    }
    let path = if text.starts_with('~') { text.into() } else { folder.join(text) };
    let source = KeySource::File(batas_boundary::absolute(&path));
    match source.load() {
        Ok(keys) if keys.is_empty() => Err("`jwks` holds no RSA, elliptic-curve or Ed25519 signing key".to_owned()),
        Ok(_) => Ok(source),
        Err(cause) => Err(format!("cannot read `jwks`: {cause}")),
    }
}

fn http(keys: Option<Keys>) -> Result<Http, Failure> {
    let seconds = |seconds: u32| Duration::from_secs(seconds.into());
    let Some(mut keys) = keys else {
        return Ok(Http { hosts: Vec::new(), origins: Vec::new(), request_time: seconds(DEFAULT_REQUEST_SECONDS) });
    };
    let http = Http {
        hosts: keys.list("hosts", |host| {
            let host = host.parse::<Authority>().ok().filter(|_| !host.contains(['*', '@']));
            host.ok_or("a host is a name with an optional port, such as files.example or files.example:8443")
        })?,
        origins: keys.list("origins", |text| origin(text).ok_or("an origin is of the form https://app.example"))?,
        request_time: seconds(keys.number("request-seconds")?.map_or(DEFAULT_REQUEST_SECONDS, NonZeroU32::get)),
    };
    keys.finish().map(|()| http)
}

fn origin(text: &str) -> Option<String> {
    let url = text.to_ascii_lowercase().parse::<Uri>().ok().filter(|url| url.path() == "/" && !text.contains('*'))?;
    Some(match (url.scheme_str()?, url.port_u16()) {
        (scheme @ "http", Some(80)) | (scheme @ "https", Some(443)) => format!("{scheme}://{}", url.host()?),
        (scheme, _) => format!("{scheme}://{}", url.authority()?),
    })
}

/// It goes between quotes in a header.
fn web_url(text: &str) -> Option<Uri> {
    let is_plain = text.bytes().all(|byte| byte.is_ascii_graphic() && !b"\"\\#".contains(&byte));
    text.parse::<Uri>().ok().filter(|url| is_plain && matches!(url.scheme_str(), Some("http" | "https")))
}
