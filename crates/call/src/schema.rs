//! The shape of a tool's arguments and results. That of the arguments is derived from the struct that reads them, and
//! both the JSON Schema and the checks of a call are built from it.

pub use batas_derive::Declared;
use batas_documents::{Align, ValueType};

#[derive(Clone, Copy)]
pub enum Type {
    Text,
    /// Text that the audit log records.
    Path,
    /// A path of 1 to this many characters.
    ShortPath(usize),
    Flag,
    /// A whole number, with its least value.
    Count(u64),
    Choice(&'static [&'static str]),
    List(&'static Type),
    Object(&'static [Field]),
}

pub const PATH: Type = Type::Path;
pub const PATHS: Type = Type::List(&PATH);
pub const FROM_ONE: Type = Type::Count(1);

#[derive(Clone, Copy)]
pub struct Field {
    pub name: &'static str,
    pub kind: Type,
    pub is_required: bool,
    /// For the model. Empty where the name says it all.
    pub about: &'static str,
}

pub const fn required(name: &'static str, kind: Type, about: &'static str) -> Field {
    Field { name, kind, is_required: true, about }
}

pub const fn optional(name: &'static str, kind: Type, about: &'static str) -> Field {
    Field { name, kind, is_required: false, about }
}

pub trait Declared {
    const TYPE: Type;
}

/// The arguments that a struct holds.
pub fn fields<T: Declared>() -> Vec<Field> {
    if let Type::Object(fields) = T::TYPE { fields.to_vec() } else { Vec::new() }
}

impl Declared for &str {
    const TYPE: Type = Type::Text;
}

impl Declared for bool {
    const TYPE: Type = Type::Flag;
}

impl Declared for u64 {
    const TYPE: Type = Type::Count(0);
}

impl<T: Declared> Declared for Option<T> {
    const TYPE: Type = T::TYPE;
}

impl<T: Declared> Declared for Vec<T> {
    const TYPE: Type = Type::List(&T::TYPE);
}

impl Declared for Align {
    const TYPE: Type = Type::Choice(&["left", "center", "right"]);
}

impl Declared for ValueType {
    const TYPE: Type = Type::Choice(&["text", "number", "date", "boolean"]);
}
