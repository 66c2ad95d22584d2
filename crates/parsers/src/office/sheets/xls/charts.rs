//! The charts of an .xls file. They keep a copy of their data only if it is not in the workbook's cells.

use batas_documents::model::{Chart, Format, Points, Series, general};
use calamine::{Data, Range};

use super::records::{EOF, LABEL, NUMBER, Record, Strings};
use crate::office::sheets::binary::Fields;

const SERIES: usize = 0x1003;
const SERIES_TEXT: usize = 0x100D;
const TEXT: usize = 0x1025;
const OBJECT_LINK: usize = 0x1027;
/// It follows a series that is only a trend line or error bars.
const SER_PARENT: usize = 0x104A;
const BRAI: usize = 0x1051;
const SI_INDEX: usize = 0x1065;
const KINDS: [(usize, &str); 7] = [
    (0x1017, "bar"),
    (0x1018, "line"),
    (0x1019, "pie"),
    (0x101A, "area"),
    (0x101B, "scatter"),
    (0x103E, "radar"),
    (0x103F, "surface"),
];

pub(super) struct Charts<'a> {
    pub strings: Strings,
    /// The cells of each sheet that formulas refer to by number, if it is in this workbook.
    pub referred: Vec<Option<&'a Range<Data>>>,
    pub is_1904: bool,
}

impl Charts<'_> {
    /// Reads to the end of a chart's records.
    pub(super) fn read<'r>(&self, records: &mut impl Iterator<Item = Record<'r>>) -> Chart {
        let (mut chart, mut label) = (Chart::default(), None::<String>);
        let mut copied = 0;
        for Record { kind, fields, .. } in records.take_while(|record| record.kind != EOF) {
            // The copy is laid out like a sheet: a row for each point, and a column for each series.
            if let (NUMBER | LABEL, 1 | 2, Some(series)) = (kind, copied, chart.series.get_mut(fields.u16(2))) {
                let shown = if kind == NUMBER {
                    general(fields.f64(6))
                } else {
                    self.strings.read(fields.from(8), fields.u16(6))
                };
                let points = if copied == 1 { &mut series.values } else { &mut series.categories };
                points.entry(fields.u16(0)).or_insert(shown);
            }
            match (kind, &mut label, chart.series.last_mut()) {
                (SERIES, ..) => {
                    label = None;
                    chart.series.push(Series::default());
                }
                (SI_INDEX, ..) => copied = fields.u16(0),
                (SER_PARENT, ..) => drop(chart.series.pop()),
                (TEXT, ..) => label = Some(String::new()),
                (SERIES_TEXT, Some(words), _) | (SERIES_TEXT, None, Some(Series { name: words, .. })) => {
                    *words = self.strings.read(fields.from(3), fields.u8(2));
                }
                (OBJECT_LINK, Some(words), _) if fields.u16(0) == 1 => chart.title = std::mem::take(words),
                (OBJECT_LINK, Some(words), _) if fields.u16(0) != 4 => chart.axes.push(std::mem::take(words)),
                (BRAI, None, Some(series)) => match (fields.u8(0), self.points(fields)) {
                    (0, Some(name)) => series.name = name.into_values().collect::<Vec<_>>().join(" "),
                    (1, Some(values)) => series.values = values,
                    (2, Some(categories)) => series.categories = categories,
                    _ => {}
                },
                _ => chart.kinds.extend(KINDS.iter().filter(|(id, _)| *id == kind).map(|(_, name)| (*name).to_owned())),
            }
        }
        chart
    }

    /// The values that a `BRAI` record points to, if that is one cell or one area.
    fn points(&self, link: Fields) -> Option<Points> {
        let formula = link.from(8);
        let cells = (*self.referred.get(formula.u16(1))?)?;
        let (rows, columns) = match (link.u16(6), formula.u8(0) & 0x1F) {
            (7, 0x1A) => (formula.u16(3)..=formula.u16(3), formula.u8(5)..=formula.u8(5)),
            (11, 0x1B) => (formula.u16(3)..=formula.u16(5), formula.u8(7)..=formula.u8(9)),
            _ => return None,
        };
        let shown = |row: usize, column: usize| match cells.get_value((row as u32, column as u32))? {
            Data::Empty => None,
            Data::Float(number) => Some(general(*number)),
            Data::DateTime(moment) => Some(Format::new("yyyy").plain(moment.as_f64(), self.is_1904)),
            other => Some(other.to_string()),
        };
        // Points run along the longer side. Across it lie the levels of a category.
        let runs_down = rows.clone().count() >= columns.clone().count();
        let (along, across) = if runs_down { (rows, columns) } else { (columns, rows) };
        let point = |(position, at)| {
            let levels = across.clone().filter_map(|level| if runs_down { shown(at, level) } else { shown(level, at) });
            Some((position, levels.reduce(|outer, inner| format!("{outer} / {inner}"))?))
        };
        Some(along.enumerate().filter_map(point).collect())
    }
}
