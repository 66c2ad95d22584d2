//! The tool `edit_sheet`.

use batas_documents::{CellEdit, Edit, Kind, SheetEdit, ValueType};
use serde::Deserialize;

use super::{document::change_document, revise::EditCall};
use crate::{Context, Error, Reply, Result, clip, schema::Declared};

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default, rename_all = "camelCase")]
pub struct SheetArgs<'a> {
    #[argument(required, kind = PATH)]
    path: &'a str,
    /// Made if missing
    sheet: &'a str,
    cells: Vec<CellArgs<'a>>,
    /// CSV
    append_rows: &'a str,
    dry_run: bool,
    expected_version: Option<&'a str>,
}

#[derive(Debug, Default, Deserialize, Declared)]
#[serde(default)]
struct CellArgs<'a> {
    #[argument(required)]
    cell: &'a str,
    /// Text unless plainly a number, ISO date or boolean
    value: Option<&'a str>,
    formula: &'a str,
    r#type: Option<ValueType>,
}

pub fn edit_sheet(cx: &Context, args: &SheetArgs) -> Result<Reply> {
    let call = EditCall { path: args.path, expected_version: args.expected_version, dry_run: args.dry_run };
    change_document(cx, "edit_sheet", &call, |kind| match kind {
        Kind::Xlsx if args.cells.is_empty() && args.append_rows.is_empty() && args.sheet.is_empty() => {
            Err(Error::refused("There is nothing to do. Give cells, appendRows, or the name of a new sheet."))
        }
        Kind::Xlsx => Ok(Edit::Sheet(SheetEdit {
            sheet: Some(args.sheet.to_owned()).filter(|name| !name.is_empty()),
            cells: args.cells.iter().map(cell_edit).collect::<Result<_>>()?,
            append_rows: args.append_rows.to_owned(),
        })),
        _ => Err(Error::refused(format!(
            "edit_sheet changes only .xlsx and .xlsm files, and this {} is not one.{}",
            kind.label(),
            if kind.has_sheets() { " Save it as .xlsx first." } else { "" }
        ))),
    })
}

/// Some models fill in every argument, so `""` beside the other of `value` and `formula` counts as absent.
fn cell_edit(args: &CellArgs) -> Result<CellEdit> {
    let name = clip(args.cell, 100);
    let (value, formula) = match (args.value, args.formula) {
        (Some(value), "") => (Some(value.to_owned()), None),
        (None, "") => return Err(Error::refused(format!("{name} needs a value or a formula. \"\" empties a cell."))),
        (None | Some(""), formula) => (None, Some(formula.to_owned())),
        _ => return Err(Error::refused(format!("{name} has both a value and a formula. Give only one."))),
    };
    Ok(CellEdit { cell: args.cell.to_owned(), value, formula, kind: args.r#type })
}
