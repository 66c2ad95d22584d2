//! The page as one document, and the policy that lets nothing else run in it.

use base64::{Engine, prelude::BASE64_STANDARD};
use sha2::{Digest, Sha256};

pub struct Page {
    pub html: String,
    /// For the `Content-Security-Policy` header.
    pub policy: String,
}

impl Page {
    pub fn new() -> Self {
        // A browser hashes the text after it has made every line end a line feed.
        let [style, script] =
            [include_str!("page/page.css"), include_str!("page/page.js")].map(|text| text.replace("\r\n", "\n"));
        let html = include_str!("page/page.html").replacen("</style>", &format!("{style}</style>"), 1).replacen(
            "</script>",
            &format!("{script}</script>"),
            1,
        );
        let [style, script] = [style, script].map(|text| BASE64_STANDARD.encode(Sha256::digest(text)));
        let policy = format!(
            "default-src 'none'; script-src 'sha256-{script}'; style-src 'sha256-{style}'; img-src data:; \
             connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
             require-trusted-types-for 'script'"
        );
        Self { html, policy }
    }
}
