//! The review page as one document, and the policy that lets nothing else run in it.
//!
//! The page's modules are put one after the other, with `browser.js` or `chat.js` as their backend, so it needs no build
//! step and loads nothing. They then share one scope, in which no two may declare the same name.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

/// `page.js` starts it, and so comes last.
const MODULES: [&str; 8] = [
    include_str!("dom.js"),
    include_str!("view.js"),
    include_str!("difference.js"),
    include_str!("overview.js"),
    include_str!("list.js"),
    include_str!("file.js"),
    include_str!("actions.js"),
    include_str!("page.js"),
];

pub struct Page {
    pub html: String,
    /// For the `Content-Security-Policy` header.
    pub policy: String,
}

impl Page {
    /// For `batas review`, which serves it over HTTP.
    pub fn for_a_browser() -> Self {
        Self::new(include_str!("browser.js"), "connect-src 'self'; frame-ancestors 'none'")
    }

    /// For an MCP App. No header goes with that, so the policy is in the document.
    pub fn for_a_chat() -> String {
        let Self { html, policy } = Self::new(include_str!("chat.js"), "connect-src 'none'");
        html.replacen(
            "<title>",
            &format!(r#"<meta http-equiv="Content-Security-Policy" content="{policy}" /><title>"#),
            1,
        )
    }

    fn new(backend: &str, directives: &str) -> Self {
        let lines = [backend].into_iter().chain(MODULES).flat_map(|module| module.split_inclusive('\n'));
        let script: String = lines.filter(|line| !line.starts_with("import ")).collect();
        // A browser hashes the text after it has made every line end a line feed.
        let [style, script] = [include_str!("page.css"), &script].map(|text| text.replace("\r\n", "\n"));
        let html = include_str!("page.html").replacen("</style>", &format!("{style}</style>"), 1);
        let html = html.replacen("</script>", &format!("{script}</script>"), 1);
        let [style, script] = [style, script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; img-src data:; \
             {directives}; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
        );
        Self { html, policy }
    }
}
