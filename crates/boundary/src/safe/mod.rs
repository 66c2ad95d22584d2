//! The rules that `--safe` adds.

mod allow;
mod content;
pub(crate) mod git_config;
mod preset;

use std::sync::LazyLock;

pub(crate) use allow::Allow;
pub(crate) use content::{Content, ContentRule, goes_by_content};
use preset::{Ends, Preset, without_end};

use crate::rules::Restriction;

/// The one glob in [`DENY`] that goes by content too: Keynote names its presentations so.
const KEY: &str = "*.key";
/// A file with one of these after a denied name holds the same.
const COMPRESSED: [&str; 4] = [".gz", ".xz", ".zst", ".bz2"];
const BACKUPS: [&str; 5] = ["~", ".bak", ".old", ".orig", ".backup"];
/// Clients that check a project out again below their own folder, for an agent to work in.
const WITH_WORK_TREES: [&str; 5] = ["/.claude", "/.codex", "/.copilot", "/.cursor", "/.gemini"];

static SECRETS: LazyLock<Preset> = LazyLock::new(|| Preset::new("deny", DENY.iter().filter(|glob| **glob != KEY)));
static TEMPLATES: LazyLock<Preset> = LazyLock::new(|| Preset::new("deny", NOT_DENIED));
static RUN_LATER: LazyLock<Preset> = LazyLock::new(|| Preset::new("protect", PROTECT));

static SECRET_ENDS: LazyLock<Ends> =
    LazyLock::new(|| Ends::of([DENY, &COMPRESSED, &BACKUPS, &content::GIT_CONFIGS].into_iter().flatten()));

/// The rule that denies this very path by its name.
pub(crate) fn secret(folded_path: &str) -> Option<&'static str> {
    let rule = |path| SECRETS.matching(path).filter(|_| TEMPLATES.matching(path).is_none());
    rule(folded_path).or_else(|| Some(without_copy_suffix(folded_path)).filter(|it| *it != folded_path).and_then(rule))
}

/// The rule that protects this very path by its name.
pub(crate) fn runs_later(folded_path: &str) -> Option<&'static str> {
    RUN_LATER.matching(folded_path)
}

/// Whether `path` is in a work tree of the client whose folder is `level`.
pub(crate) fn is_in_work_tree(path: &str, level: &str) -> bool {
    path[level.len()..].starts_with("/worktrees/") && WITH_WORK_TREES.iter().any(|client| level.ends_with(client))
}

pub(crate) fn restriction_at(folded_path: &str) -> Option<Restriction> {
    secret(folded_path).map(|_| Restriction::Denied).or_else(|| runs_later(folded_path).map(|_| Restriction::Protected))
}

/// False for nearly every name that is no secret, and quick.
pub(crate) fn may_be_secret(name: &[u8]) -> bool {
    // Every glob of a secret that ends in `*` is for a name that starts with a dot.
    let ends_like_one = || name.starts_with(b".") || SECRET_ENDS.may_end(name);
    let is_copy = || COMPRESSED.iter().chain(&BACKUPS).any(|suffix| without_end(name, suffix).is_some());
    !name.is_ascii() || (ends_like_one() && (SECRETS.may_match(name) || goes_by_content(name) || is_copy()))
}

pub(crate) fn without_compression(folded_path: &str) -> Option<&str> {
    COMPRESSED.iter().find_map(|suffix| folded_path.strip_suffix(suffix))
}

fn without_copy_suffix(folded_path: &str) -> &str {
    let path = without_compression(folded_path).unwrap_or(folded_path);
    BACKUPS.iter().find_map(|suffix| path.strip_suffix(suffix)).unwrap_or(path)
}

/// The folders in which the globs go on, as `.config/git` does in `.config`.
pub(crate) fn leading_names() -> impl Iterator<Item = (&'static str, Restriction)> {
    let of = |globs: &'static [&'static str], restriction| {
        globs.iter().filter_map(move |glob| Some((glob.split_once('/')?.0, restriction)))
    };
    // On macOS, `Code/User` is in there.
    let settings = ("Application Support", Restriction::Protected);
    of(DENY, Restriction::Denied).chain(of(PROTECT, Restriction::Protected)).chain([settings])
}

/// Secrets.
pub const DENY: &[&str] = &[
    ".env",
    ".env.*",
    ".env-*",
    ".env_*",
    "*.env",
    "*.env.local",
    ".flaskenv",
    ".dev.vars",
    ".dev.vars.*",
    // Private keys
    ".ssh",
    ".gnupg",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ecdsa_sk",
    "id_ed25519",
    "id_ed25519_sk",
    "*.pem",
    KEY,
    "*.p8",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "*.keystore",
    "*.kdbx",
    // Cloud credentials
    ".aws",
    ".azure",
    ".kube",
    ".config/gcloud",
    ".config/gh",
    ".config/rclone",
    ".s3cfg",
    ".vault-token",
    ".terraformrc",
    "credentials.tfrc.json",
    "*.tfstate",
    // Registry and other logins
    ".npmrc",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".config/git/credentials",
    ".docker/config.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".password-store",
    ".bash_history",
    ".zsh_history",
    // Clients' logins
    ".claude.json",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".codex/.credentials.json",
    ".copilot/config.json",
    ".config/github-copilot",
    ".gemini/oauth_creds.json",
    ".gemini/mcp-oauth-tokens.json",
    // Old secrets live on in commits, those of submodules too.
    ".git/objects",
    ".git/modules/**/objects",
];

/// Templates that [`DENY`] would otherwise cover. The operator's own `--deny` still can.
pub const NOT_DENIED: &[&str] = &[
    ".env.example",
    ".env.sample",
    ".env.template",
    ".env-example",
    ".env-sample",
    ".env-template",
    ".env_example",
    ".env_sample",
    ".env_template",
    "example.env",
    "sample.env",
    "template.env",
    "*.example.env",
    "*.sample.env",
    "*.template.env",
    ".dev.vars.example",
];

/// Files that make code run later. What a client keeps its own tools from is here, or batas would be a way round that.
pub const PROTECT: &[&str] = &[
    ".git",
    ".gitconfig",
    ".config/git",
    ".gitmodules",
    ".husky",
    ".pre-commit-config.yaml",
    "lefthook.*",
    ".lefthook.*",
    "lefthook-local.*",
    ".lefthook-local.*",
    // Shell start-up
    ".profile",
    ".bashrc",
    ".bash_profile",
    ".bash_login",
    ".bash_logout",
    ".bash_aliases",
    ".zshrc",
    ".zshenv",
    ".zprofile",
    ".zlogin",
    ".zlogout",
    ".envrc",
    ".config/fish",
    "profile.ps1",
    "Microsoft.PowerShell_profile.ps1",
    ".config/autostart",
    ".config/systemd",
    "Library/LaunchAgents",
    // Editors
    ".vscode",
    "*.code-workspace",
    "Code/User",
    ".idea",
    ".zed",
    ".vimrc",
    ".exrc",
    ".config/nvim",
    ".emacs",
    ".emacs.d",
    ".devcontainer",
    ".devcontainer.json",
    "pyrightconfig.json",
    ".ripgreprc",
    // What a build tool runs before it looks at the project
    ".cargo",
    ".yarn",
    ".yarnrc",
    ".yarnrc.yml",
    ".pnp.cjs",
    ".pnp.loader.mjs",
    ".pnpmfile.cjs",
    "bunfig.toml",
    ".bunfig.toml",
    ".bazelrc",
    ".bazelversion",
    ".bazeliskrc",
    ".mvn",
    "maven-wrapper.properties",
    "gradle-wrapper.properties",
    // MCP clients
    ".mcp.json",
    ".agents",
    ".claude",
    "claude_desktop_config.json",
    ".codex",
    ".cursor",
    ".gemini",
    ".copilot",
    ".github/agents",
    ".github/copilot",
    ".github/extensions",
    ".github/hooks",
    ".github/skills",
    ".github/lsp.json",
    ".github/mcp.json",
];
