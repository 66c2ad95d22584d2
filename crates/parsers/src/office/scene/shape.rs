//! One thing that a slide draws, where it lies on the slide whatever groups it is in.

use roxmltree::Node;

use super::contrast::Paint;
use super::writing::Writing;
use crate::office::drawing::rectangle::Rectangle;

pub(in crate::office) struct Shape<'a> {
    pub node: Node<'a, 'a>,
    pub kind: Kind,
    pub role: Role,
    pub outline: Outline,
    pub frame: Rectangle,
    /// By itself, or with its group.
    pub is_turned: bool,
    /// It comes, goes or moves during the show.
    pub moves: bool,
    /// It may be more than bare text.
    pub draws: bool,
    pub paint: Paint,
    /// An end of it is fixed to another shape.
    pub is_glued: bool,
    /// An end of it has an arrow's head. A dot is none.
    pub has_head: bool,
    /// Also in the cells of a table.
    pub has_words: bool,
    /// See [`super::colour_code`].
    pub is_colour_coded: bool,
    pub writing: Writing,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Kind {
    /// A text box, a line or any other outline.
    Figure,
    Picture,
    /// A table, a chart or another program's object.
    Object,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Role {
    Free,
    Title,
    /// Any other that its layout provides.
    Placeholder,
    Footer,
}

#[derive(Clone, Copy, PartialEq)]
pub(in crate::office) enum Outline {
    Box,
    RoundBox,
    Ellipse,
    Line,
    /// A broad arrow, a brace or a bracket.
    Pointer,
    Callout,
    Other,
    /// It may inherit any.
    Unstated,
}

impl Shape<'_> {
    pub(super) fn has_text(&self) -> bool {
        self.kind == Kind::Figure && self.has_words
    }

    pub(super) fn is_text_box(&self) -> bool {
        self.has_text() && self.role == Role::Free
    }

    pub(super) fn has_corners(&self) -> bool {
        self.kind == Kind::Figure && matches!(self.outline, Outline::Box | Outline::RoundBox)
    }

    /// A rule runs across or down.
    pub(super) fn is_slanted_line(&self) -> bool {
        let Rectangle { width, height, .. } = self.frame;
        self.outline == Outline::Line && width.min(height) > width.max(height) / 10.0
    }

    /// A box without words, on which others may lie.
    pub(super) fn is_panel(&self) -> bool {
        self.has_corners() && self.role == Role::Free && !self.has_words && self.draws
    }

    /// What it fills for certain, if it has a fill.
    pub(in crate::office) fn solid_part(&self) -> Option<Rectangle> {
        let Rectangle { width, height, .. } = self.frame;
        let corners = 0.3 * width.min(height);
        match self.outline {
            Outline::Box => Some(self.frame),
            Outline::RoundBox => Some(self.frame.resized(width - corners, height - corners)),
            Outline::Ellipse => Some(self.frame.resized(0.7 * width, 0.7 * height)),
            _ => None,
        }
    }

    /// All that it may cover, which for a turned one is more than its frame.
    pub(in crate::office) fn extent(&self) -> Rectangle {
        if self.is_turned { self.frame.swept() } else { self.frame }
    }

    /// About where its words are, since a frame is often far larger than they. It stays within the frame.
    pub(super) fn ink(&self) -> Rectangle {
        let mut ink = self.written(0.5);
        if ink.height > self.frame.height {
            (ink.top, ink.height) = (self.frame.top, self.frame.height);
        }
        if ink.width > self.frame.width {
            (ink.left, ink.width) = (self.frame.left, self.frame.width);
        }
        ink
    }

    /// All that its words may take up, also where they run out of the frame.
    pub(super) fn reach(&self) -> Rectangle {
        let reach = if self.writing.fits { self.frame } else { self.frame.around(self.written(0.7)) };
        if self.is_turned { reach.swept() } else { reach }
    }

    fn written(&self, breadth: f64) -> Rectangle {
        if self.is_turned { self.frame } else { self.writing.place(self.frame, breadth) }
    }

    pub(super) fn mirror(&mut self) {
        self.frame = self.frame.mirrored();
        self.writing.lines.iter_mut().for_each(|line| line.side = 1.0 - line.side);
    }
}
