//! As much of Git's config format as the rules need.

pub const MAX_BYTES: u64 = 1 << 20;

/// A name in a URL that is this long is a token.
const TOKEN_LENGTH: usize = 20;
const TOKEN_STARTS: [&str; 7] = ["ghp_", "gho_", "ghs_", "ghu_", "github_pat_", "glpat-", "hf_"];

/// The section, without its subsection, and the key are in lower case.
pub struct Entry {
    pub section: String,
    pub key: String,
    pub value: String,
}

pub fn entries(text: &str) -> Vec<Entry> {
    let text = text.trim_start_matches('\u{feff}').replace("\\\r\n", "").replace("\\\n", "");
    let (mut entries, mut section) = (Vec::new(), String::new());
    for mut line in text.lines().map(str::trim) {
        if let Some(header) = line.strip_prefix('[') {
            section = header.split([' ', '\t', '.', ']']).next().unwrap_or_default().to_ascii_lowercase();
            line = header.split_once(']').map_or("", |(_, rest)| rest);
        }
        if let Some((key, value)) = line.split_once('=').filter(|_| !line.starts_with(['#', ';'])) {
            let key = key.trim().to_ascii_lowercase();
            entries.push(Entry { section: section.clone(), key, value: unquoted(value) });
        }
    }
    entries
}

fn unquoted(value: &str) -> String {
    let (mut text, mut is_quoted, mut characters) = (String::new(), false, value.chars());
    while let Some(character) = characters.next() {
        match character {
            '"' => is_quoted = !is_quoted,
            '#' | ';' if !is_quoted => break,
            '\\' => text.extend(characters.next()),
            _ => text.push(character),
        }
    }
    text.trim().to_owned()
}

/// Whether a config holds a password or a token, even in a comment.
pub fn holds_login(content: &[u8]) -> bool {
    let text = String::from_utf8_lossy(content).to_ascii_lowercase();
    let is_login = |user: &str| {
        user.contains(':') || user.len() >= TOKEN_LENGTH || TOKEN_STARTS.iter().any(|start| user.starts_with(start))
    };
    let hosts = text.split("://").skip(1).filter_map(|url| url.split(['/', '"', ' ', '\n']).next());
    let is_secret = |Entry { key, value, .. }: &Entry| {
        let is_named =
            ["token", "password", "pass", "secret", "apikey", "extraheader"].iter().any(|it| key.ends_with(it));
        (is_named && !value.is_empty() && key != "askpass") || value.contains("password=")
    };
    content.len() as u64 >= MAX_BYTES
        || hosts.filter_map(|host| host.rsplit_once('@')).any(|(user, _)| is_login(user))
        || entries(&text.replace(['#', ';'], "")).iter().any(is_secret)
}
