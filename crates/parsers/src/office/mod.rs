//! Word, PowerPoint, Excel and OpenDocument files.
//!
//! A model acts on what it reads, so whatever carries meaning is either shown or leaves a mark.

pub(super) mod container;
pub(super) mod drawing;
mod layouts;
mod look;
mod opendocument;
pub(super) mod package;
mod scene;
mod selection;
pub(super) mod sheets;
mod slides;
pub(super) mod stream;
mod tracked;
mod word;
pub(super) mod xml;

use batas_documents::render::Renderer;
use batas_documents::{Extract, Part};

use super::Result;
use container::Container;

pub(super) fn read(bytes: &[u8], part: &Part) -> Result<Extract> {
    render(&Container::open(bytes)?, part, &mut Renderer::default())
}

pub(super) fn render(file: &Container, part: &Part, text: &mut Renderer) -> Result<Extract> {
    match file {
        Container::Word(package, main) => {
            selection::whole_text(part, text, |text| word::read(package, main, part.shows_changes, text))
        }
        Container::Slides(package, main) => slides::read(package, main, part, text),
        Container::OpenDocument(package) => opendocument::read(package, part, text),
        _ => sheets::grid(file, part, text),
    }
}
