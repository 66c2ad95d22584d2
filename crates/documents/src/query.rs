//! A query over tables. The child is given the files one after another, and then the [`Query`] that says what they are.

use serde::{Deserialize, Serialize};

use crate::extract::make_line;
use crate::limits::{EDITED_BYTES, MIB};

const MAX_REMARKS: usize = 40;
const REMARK_BYTES: usize = 600;
/// A refusal may list every column.
const REFUSAL_BYTES: usize = 4000;

#[derive(Debug, Serialize, Deserialize)]
pub struct Query {
    pub sources: Vec<Source>,
    /// Without it, each table is described.
    pub sql: Option<String>,
    pub output: Output,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Source {
    pub name: String,
    pub files: Vec<SourceFile>,
    /// Its rows then say which file they are from.
    pub is_glob: bool,
    pub hints: Hints,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceFile {
    /// What to call it in a reply.
    pub name: String,
    pub size: u64,
    pub format: TableFormat,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum TableFormat {
    /// Separated text or JSON Lines, in the encoding of this name.
    Text {
        encoding: String,
    },
    Workbook,
    /// Its write-ahead log follows it.
    Database {
        log_size: u64,
    },
}

/// What the caller says where a file could be read in two ways.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Hints {
    pub sheet: Option<String>,
    pub range: Option<String>,
    /// It counts from 1, and 0 says that there is none.
    pub heading_row: Option<usize>,
    pub separator: Option<u8>,
    pub decimal: Option<DecimalMark>,
    pub date_order: Option<DateOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    Dmy,
    Mdy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Output {
    /// As many of the rows after the first `skip` as fit into `bytes`.
    Page {
        skip: u64,
        bytes: usize,
    },
    CsvFile,
    WorkbookFile,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Answer {
    /// A page's text, or a whole file.
    pub bytes: Vec<u8>,
    /// The rows of the whole result, or the tables that are described.
    pub count: u64,
    /// How many of them to skip for the next page, if there is one.
    pub next: Option<u64>,
    /// What was left out or assumed, the most important first.
    pub remarks: Vec<String>,
}

/// The answer, or the sentences that refuse the query.
pub type QueryReply = Result<Answer, String>;

impl Answer {
    pub(crate) const MAX_ENCODED_BYTES: usize = EDITED_BYTES + MIB;

    /// Whatever the child sent, the sentences in the result are few, short and single lines.
    pub(crate) fn decode(bytes: &[u8]) -> Option<QueryReply> {
        let mut reply: QueryReply = postcard::from_bytes(bytes).ok()?;
        match &mut reply {
            Ok(Self { remarks, .. }) => {
                let more = remarks.len().saturating_sub(MAX_REMARKS);
                remarks.truncate(MAX_REMARKS);
                remarks.iter_mut().for_each(|remark| make_line(remark, REMARK_BYTES));
                remarks.extend((more > 0).then(|| format!("There are {more} more such remarks.")));
            }
            Err(refusal) => make_line(refusal, REFUSAL_BYTES),
        }
        Some(reply)
    }
}
