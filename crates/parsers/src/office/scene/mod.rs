//! How a slide looks, whatever its format, and what that means for its reading: which text does not show, from which
//! side it is read, and whether the lines tell all that the look does.

mod annotation;
mod arrangement;
pub(super) mod colour_code;
pub(super) mod contrast;
pub(super) mod cover;
mod direction;
mod doubt;
mod foot;
pub(super) mod outline;
pub(super) mod shape;
mod texts;
mod ties;
pub(super) mod title;
pub(super) mod writing;

use std::collections::{HashMap, HashSet};

use batas_documents::model::Block;
use roxmltree::{Node, NodeId};

use super::drawing::arrange::Role;
use super::drawing::rectangle::Rectangle;
use contrast::Backdrop;
use cover::Covered;
use shape::{Kind, Shape};
use writing::Writing;

/// Comparing them takes time by their square.
const MAX_SHAPES: usize = 2000;

/// A slide's width and height.
pub(super) type Size = Option<(f64, f64)>;

pub(super) struct Scene<'a> {
    /// Those that show, from the bottom up, as [`Sight::as_read`] places them.
    shapes: Vec<Shape<'a>>,
    size: Size,
    is_partly_covered: bool,
    has_faint_text: bool,
    pub sight: Sight,
}

/// What a reader must know of the look before it puts the shapes in order.
#[derive(Clone)]
pub(super) struct Sight {
    /// Shapes, and pieces of their text.
    unseen: HashSet<NodeId>,
    /// The part that each plays in the order of reading.
    roles: HashMap<NodeId, Role>,
    demoted: HashSet<NodeId>,
    /// Of each shape with text.
    writings: HashMap<NodeId, Writing>,
    /// The only text of several lines. Among others, an empty line in it would look like the start of the next.
    main_text: Option<NodeId>,
    is_from_right: bool,
}

impl<'a> Scene<'a> {
    /// `is_opaque` is asked only of a shape that lies over text or a picture, since it may have to decode a picture.
    pub(super) fn new(
        mut shapes: Vec<Shape<'a>>,
        size: Size,
        backdrop: &Backdrop,
        is_opaque: impl Fn(&Shape) -> bool,
    ) -> Self {
        let texts = shapes.iter().filter(|shape| shape.has_text());
        let writings = texts.map(|shape| (shape.node.id(), shape.writing.clone())).collect();
        let mut unseen = contrast::lost(&shapes, backdrop);
        shapes.retain(|shape| !unseen.contains(&shape.node.id()) || shape.draws);
        let Covered { wholly, is_partly } = Covered::among(&shapes, is_opaque);
        unseen.extend(wholly);
        shapes.retain(|shape| !unseen.contains(&shape.node.id()));
        let has_faint_text = contrast::has_faint_text(&shapes, backdrop, &unseen);
        let is_from_right = direction::is_from_right(&shapes);
        if is_from_right {
            shapes.iter_mut().for_each(Shape::mirror);
        }
        let small_print = foot::small_print(&shapes, size);
        let role = |shape: &Shape| match shape.kind {
            Kind::Picture | Kind::Object if !shape.has_words => Role::Picture,
            _ if shape.is_panel() => Role::Panel,
            _ if small_print.contains(&shape.node.id()) => Role::SmallPrint,
            _ => Role::Plain,
        };
        let roles = shapes.iter().map(|shape| (shape.node.id(), role(shape))).collect();
        let demoted = title::demoted(&shapes);
        let main_text = main_text(&shapes);
        Self {
            shapes,
            size,
            is_partly_covered: is_partly,
            has_faint_text,
            sight: Sight { unseen, roles, demoted, writings, main_text, is_from_right },
        }
    }

    /// With more that is hidden, and so was not among its shapes.
    pub(super) fn without(mut self, hidden: &[Node]) -> Self {
        self.sight.unseen.extend(hidden.iter().map(Node::id));
        self
    }

    /// What `blocks`, its reading, does not tell. `named` are the lines whose two ends the reading names.
    pub(super) fn marks(&self, blocks: &[Block], named: &HashSet<NodeId>) -> Vec<Block> {
        let covered = self.is_partly_covered.then_some("a picture or shape may cover some of its text");
        let faint = self.has_faint_text.then_some("some of its text may not show against what is behind it");
        let coded =
            self.shapes.iter().any(|it| it.is_colour_coded).then_some("colours in a table say what its words do not");
        let doubts = doubt::of(blocks, self, named).into_iter().chain(covered).chain(faint).chain(coded);
        doubts.map(|doubt| Block::mark("Layout not shown", doubt)).collect()
    }
}

fn main_text(shapes: &[Shape]) -> Option<NodeId> {
    let texts =
        shapes.iter().filter(|it| it.has_text() && !matches!(it.role, shape::Role::Title | shape::Role::Footer));
    let mut long = texts.filter(|it| it.writing.has_several_lines());
    long.next().filter(|_| long.next().is_none()).map(|only| only.node.id())
}

/// A layout's picture that is no logo, border or background. Converters from PDF put a slide's own picture there.
pub(super) fn is_illustration(picture: Rectangle, size: Size) -> bool {
    size.is_some_and(|(width, height)| {
        let margins = [
            picture.left / width,
            picture.top / height,
            1.0 - picture.right() / width,
            1.0 - picture.bottom() / height,
        ];
        picture.area() > 0.05 * width * height && margins.iter().filter(|margin| **margin < 0.01).count() <= 1
    })
}

impl Sight {
    pub(super) fn font(&self, shape: Node) -> Option<(usize, bool)> {
        self.writings.get(&shape.id()).map(|it| it.font)
    }

    /// A shape's paragraphs, nested and parted as they look.
    pub(super) fn outline(&self, shape: Node, content: Vec<Block>) -> Vec<Block> {
        let lines = self.writings.get(&shape.id()).map_or(&[][..], |it| &it.lines);
        outline::blocks(content, lines, self.main_text == Some(shape.id()))
    }

    pub(super) fn hides(&self, node: Node) -> bool {
        self.unseen.contains(&node.id())
    }

    /// A slide that is read from the right is mirrored, so that "left" means "earlier" in every script.
    pub(super) fn as_read(&self, place: Rectangle) -> Rectangle {
        if self.is_from_right { place.mirrored() } else { place }
    }

    /// It is stored as the title, but does not look like one.
    pub(super) fn demotes(&self, node: Node) -> bool {
        self.demoted.contains(&node.id())
    }

    pub(super) fn role(&self, node: Node) -> Role {
        self.roles.get(&node.id()).copied().unwrap_or_default()
    }
}
