//! The review page as one document, and the policy that lets nothing else run in it.
//!
//! `page.js` imports its backend. Here the import is replaced by the text of `browser.js` or of `chat.js`, so the page
//! needs no build step and loads nothing.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

const IMPORT: &str = r#"import { ask, connect, IS_IN_A_CHAT } from "./browser.js";"#;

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
        let script = include_str!("page.js").replacen(IMPORT, backend, 1);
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
