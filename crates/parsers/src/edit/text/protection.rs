//! What a document's own settings forbid.

use batas_documents::TextEdit;

use crate::edit::{Outcome, refuse};
use crate::office::package::Source;
use crate::office::xml::{attribute, find, is_true, switch};

/// Refuses what the document's own settings forbid, and gives any remarks on them.
pub(super) fn check_allowed(main: &Source, is_word: bool, edit: &TextEdit) -> Outcome<Vec<String>> {
    const PASSWORD: &str = "It needs a password to be changed. Lift that in Office, or edit a copy that has none.";
    let (is_tracked, only_comments) = (edit.is_tracked, edit.replacements.is_empty() && !edit.comments.is_empty());
    if !is_word {
        let has_password = main.package.parsed(&main.name, |root| Ok(find(root, &["modifyVerifier"]).is_some()))?;
        return match (has_password, is_tracked) {
            (Some(true), _) => refuse(PASSWORD),
            (_, true) => refuse("Only Word documents have tracked changes. Leave `tracked` out."),
            _ if !edit.comments.is_empty() => {
                refuse("Only Word documents take comments. A slide takes a line that starts with Notes:.")
            }
            _ => Ok(Vec::new()),
        };
    }
    let check = |settings: roxmltree::Node| {
        let has_hash = |node: roxmltree::Node| node.attributes().any(|it| it.name().starts_with("hash"));
        let protection = find(settings, &["documentProtection"]).filter(|it| is_true(attribute(*it, "enforcement")));
        match protection.and_then(|protection| attribute(protection, "edit")) {
            _ if find(settings, &["writeProtection"]).is_some_and(has_hash) => refuse(PASSWORD),
            None | Some("trackedChanges" | "comments") if only_comments => Ok(Vec::new()),
            Some("trackedChanges") if !is_tracked => refuse("It allows only tracked changes. Pass tracked: true."),
            Some("readOnly" | "comments" | "forms") => {
                refuse("It is protected against editing. Lift that in Word, under Review, Restrict Editing.")
            }
            _ if !is_tracked && switch(settings, &["trackRevisions"]) == Some(true) => {
                Ok(vec!["Track Changes is on in this document, but only tracked: true makes tracked changes.".into()])
            }
            _ => Ok(Vec::new()),
        }
    };
    main.linked("settings", |settings| Ok(check(settings)))?.unwrap_or(Ok(Vec::new()))
}
