//! What an image says about itself.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Photo {
    /// Width and height when it is upright.
    pub pixels: Option<(u32, u32)>,
    pub taken: Option<Taken>,
}

/// The time on the camera's clock. It is shown as `2024-02-29T13:05:09+07:00`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Taken {
    pub date: (u16, u8, u8),
    pub time: (u8, u8, u8),
    /// Minutes ahead of UTC. Many cameras do not say.
    pub offset: Option<i16>,
}

impl fmt::Display for Taken {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { date: (year, month, day), time: (hour, minute, second), offset } = *self;
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        let Some(offset) = offset else { return Ok(()) };
        let (sign, minutes) = (if offset < 0 { '-' } else { '+' }, offset.unsigned_abs());
        write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60)
    }
}
