//! Formats that are text under their markup: notebooks, mail, RTF, and the web pages in mail and EPUB books.

pub(super) mod attachments;
pub(super) mod epub;
pub(super) mod html;
pub(super) mod mail;
pub(super) mod notebook;
pub(super) mod outlook;
pub(super) mod rtf;
