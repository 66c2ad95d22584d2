//! The text in a shape, and the room that it takes. That is an estimate, since the font is not at hand.

use roxmltree::NodeId;

use super::Size;
use super::contrast::Colour;
use crate::office::drawing::rectangle::Rectangle;

/// A hundredth of a point, in the unit of places.
pub(in crate::office) const SIZE_UNIT: f64 = 127.0;
pub(in crate::office) const USUAL_SIZE: usize = 1800;

#[derive(Clone, Default)]
pub(in crate::office) struct Writing {
    /// With the empty ones.
    pub lines: Vec<Line>,
    /// The size of its first words, in hundredths of a point, and whether they are bold.
    pub font: (usize, bool),
    /// Each piece that has words, with its colour if that is known and nothing else makes it stand out.
    pub pieces: Vec<(NodeId, Option<Colour>)>,
    /// How much of the frame's spare room lies above it.
    pub anchor: f64,
    pub wraps: bool,
    /// It shrinks to its frame, or the frame grows with it.
    pub fits: bool,
    pub is_upright: bool,
}

#[derive(Clone)]
pub(in crate::office) struct Line {
    pub paragraph: NodeId,
    pub words: String,
    /// In hundredths of a point.
    pub size: usize,
    /// Where its paragraph starts, with any bullet.
    pub indent: f64,
    /// Where its paragraph goes on after the first line.
    pub margin: f64,
    /// How much of its spare room lies left of it.
    pub side: f64,
}

impl Line {
    pub(super) fn has_words(&self) -> bool {
        !self.words.trim().is_empty()
    }
}

impl Writing {
    /// Empty lines do not count.
    pub(super) fn has_several_lines(&self) -> bool {
        self.lines.iter().filter(|line| line.has_words()).nth(1).is_some()
    }

    /// An empty line stands between two that have words.
    pub(super) fn has_inner_space(&self) -> bool {
        self.lines.split(|line| !line.has_words()).filter(|run| !run.is_empty()).nth(1).is_some()
    }

    /// `breadth` is that of a Latin letter, in font sizes.
    pub(super) fn place(&self, frame: Rectangle, breadth: f64) -> Rectangle {
        let (mut left, mut right, mut height) = (f64::MAX, f64::MIN, 0.0);
        for line in self.lines.iter().filter(|_| !self.is_upright) {
            let size = line.size.max(1) as f64 * SIZE_UNIT;
            let length = size * line.words.chars().map(|it| if it < '\u{2E80}' { breadth } else { 1.0 }).sum::<f64>();
            let room = if self.wraps { frame.width } else { length + size }.max(size);
            height += 1.3 * size * (length / room).ceil().max(1.0);
            if line.has_words() {
                let width = (length + size + line.indent.max(0.0)).min(room);
                let start = frame.left + line.side * (frame.width - width);
                (left, right) = (left.min(start), right.max(start + width));
            }
        }
        let top = frame.top + self.anchor * (frame.height - height);
        if left < right { Rectangle { left, top, width: right - left, height } } else { frame }
    }

    /// Whether its frame lies wholly beside the slide, and no line seems to run from there onto it. Authors keep hints
    /// and spares there.
    pub(in crate::office) fn is_beside(&self, frame: Rectangle, slide: Size) -> bool {
        let Rectangle { top, height, .. } = frame.around(self.place(frame, 0.5));
        let it = Rectangle { top, height, ..frame };
        slide.is_some_and(|(width, height)| {
            let has_size = it.width > 0.0 && it.height > 0.0;
            has_size && (it.left >= width || it.top >= height || it.right() <= 0.0 || it.bottom() <= 0.0)
        })
    }
}
