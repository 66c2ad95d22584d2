//! An equation, as Office's markup and MathML both describe one.

#[derive(Clone, Debug, PartialEq)]
pub enum Math {
    /// A number, a letter or a sign.
    Text(String),
    /// A name of several letters.
    Word(String),
    Row(Vec<Math>),
    Fraction(Box<[Math; 2]>),
    /// One above the other, with no bar between.
    Stack(Box<[Math; 2]>),
    /// A base, what is lowered after it, and what is raised.
    Scripts(Box<[Math; 3]>),
    /// A degree, which may be empty, and what is under the sign.
    Root(Box<[Math; 2]>),
    /// A name and its argument.
    Function(Box<[Math; 2]>),
    /// Such as a sum: its sign with its limits, and what it runs over.
    Operator(Box<[Math; 2]>),
    /// A base, and an accent or anything else that stands over it.
    Over(Box<[Math; 2]>),
    Underlined(Box<Math>),
    /// A brace or the like, and what it spans.
    Spanned(String, Box<Math>),
    Struck(Box<Math>),
    Fenced {
        open: String,
        separator: String,
        close: String,
        items: Vec<Math>,
    },
    Matrix(Vec<Vec<Math>>),
    /// Equations that are aligned with each other.
    System(Vec<Math>),
    /// Equations on lines of their own.
    Lines(Vec<Math>),
    /// Parts whose layout no line can show, such as a long division.
    Loose(Vec<Math>),
}

impl Default for Math {
    fn default() -> Self {
        Self::Row(Vec::new())
    }
}

impl Math {
    pub fn scripts(base: Self, lower: Self, upper: Self) -> Self {
        Self::Scripts(Box::new([base, lower, upper]))
    }
}
