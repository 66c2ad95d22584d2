//! The rules that `--safe` adds.

mod allow;
mod found;
pub(crate) mod git;

pub(crate) use allow::Allow;
pub(crate) use found::{Found, GIT_RULE, ZIP_START, first_bytes};

/// The one glob in [`DENY`] that goes by content too: Keynote names its presentations so.
pub(crate) const KEY: &str = "*.key";
pub(crate) const KEY_RULE: &str = "--safe (deny *.key)";

/// Secrets.
pub const DENY: &[&str] = &[
    ".env",
    ".env.*",
    ".env-*",
    ".env_*",
    ".env~",
    "*.env",
    "*.env.local",
    "*.env.bak",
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
    "*.tfstate.backup",
    // Registry and other logins
    ".npmrc",
    ".pypirc",
    ".netrc",
    "_netrc",
    ".pgpass",
    ".git-credentials",
    ".docker/config.json",
    ".cargo/credentials",
    ".cargo/credentials.toml",
    ".gem/credentials",
    ".m2/settings.xml",
    ".password-store",
    ".claude/.credentials.json",
    ".codex/auth.json",
    ".gemini/oauth_creds.json",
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

/// Files that make code run later.
pub const PROTECT: &[&str] = &[
    ".git",
    ".gitconfig",
    ".config/git",
    ".husky",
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
    // MCP clients
    ".mcp.json",
    ".claude",
    ".claude.json",
    "claude_desktop_config.json",
    ".codex",
    ".cursor",
    ".gemini",
];
