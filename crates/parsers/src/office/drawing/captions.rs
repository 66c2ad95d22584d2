//! Keeps each picture next to its caption, since a slide often stores all its pictures first.

use batas_documents::model::Block;

use super::arrange::{Item, Role, is_title, letters};
use super::rectangle::Rectangle;

const MAX_LETTERS: usize = 80;
/// 24 points.
const MAX_GAP: f64 = 304_800.0;

/// Only pictures move, so the texts keep their order.
pub(super) fn rejoin(items: &mut Vec<Item>) {
    let pictures: Vec<_> = items.iter().filter(|item| is_picture(item)).map(|item| item.layer).collect();
    for layer in pictures {
        let Some(picture) = items.iter().position(|item| item.layer == layer) else { continue };
        let Some(own) = items[picture].place else { continue };
        let captions = captions(own, items);
        let is_under =
            |caption: usize| items[caption].place.is_some_and(|it| it.top + it.bottom() < own.top + own.bottom());
        let is_next = |&(caption, _): &(usize, f64)| {
            let between = &items[picture.min(caption) + 1..picture.max(caption)];
            is_under(caption) == (caption < picture) && !between.iter().any(|item| is_picture(item) || item.has_text())
        };
        let nearest = captions.iter().min_by(|a, b| a.1.total_cmp(&b.1));
        if let Some(&(caption, _)) = nearest.filter(|_| !captions.iter().any(is_next)) {
            let place = caption - usize::from(picture < caption) + usize::from(is_under(caption));
            let moved = items.remove(picture);
            items.insert(place, moved);
        }
    }
}

/// The short texts right over or under a picture, or the only one on it, each with its distance.
fn captions(picture: Rectangle, items: &[Item]) -> Vec<(usize, f64)> {
    let texts = || items.iter().enumerate().filter_map(|(index, item)| Some((index, item, item.place?)));
    let is_ground = texts().filter(|(_, item, place)| item.has_text() && picture.holds(*place)).nth(1).is_some();
    let caption = |(index, item, place): (usize, &Item, Rectangle)| {
        let gap = (place.top - picture.bottom()).max(picture.top - place.bottom());
        let reach = picture.resized(picture.width + place.height, picture.height + 3.0 * place.height);
        let is_near =
            gap < MAX_GAP && reach.holds(place) && place.width < 2.0 * picture.width && place.height < picture.height;
        (is_near && !is_ground && is_short(item)).then_some((index, gap))
    };
    texts().filter_map(caption).collect()
}

/// Also a shape that a picture fills, or a group of pictures.
fn is_picture(item: &Item) -> bool {
    !item.has_text()
        && !is_title(item)
        && item.role != Role::Card
        && !matches!(item.content[..], [Block::Hidden { .. }])
}

fn is_short(item: &Item) -> bool {
    let is_list = item.content.iter().any(|block| matches!(block, Block::Item { .. }));
    item.role == Role::Plain && !is_title(item) && !is_list && (1..=MAX_LETTERS).contains(&letters(&item.content))
}
