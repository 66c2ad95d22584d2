//! `sum`, `total` and `avg` that refuse text. SQLite's own take `n/a` for 0 and `1,200` for 1.

use rusqlite::functions::{Aggregate, Context, FunctionFlags, WindowAggregate};
use rusqlite::types::{Value, ValueRef};
use rusqlite::{Connection, Error, Result};

pub(super) fn install(connection: &Connection) -> Result<()> {
    let flags = FunctionFlags::SQLITE_UTF8 | FunctionFlags::SQLITE_DETERMINISTIC | FunctionFlags::SQLITE_INNOCUOUS;
    let functions = [("sum", Function::Sum), ("total", Function::Total), ("avg", Function::Average)];
    functions.into_iter().try_for_each(|(name, function)| connection.create_window_function(name, 1, flags, function))
}

#[derive(Clone, Copy)]
enum Function {
    Sum,
    Total,
    Average,
}

#[derive(Clone, Copy, Default)]
struct Sum {
    count: i64,
    whole: i128,
    /// The other values, with what rounding has lost of them (Neumaier's method), so that cents do not drift.
    fractional: f64,
    lost: f64,
}

impl Sum {
    /// `sign` is -1 for a row that leaves a window.
    fn add(&mut self, value: ValueRef, sign: i8) -> Result<()> {
        let number = match value {
            ValueRef::Null => return Ok(()),
            ValueRef::Integer(whole) => {
                self.whole += i128::from(whole) * i128::from(sign);
                0.0
            }
            ValueRef::Real(number) => number,
            ValueRef::Text(bytes) | ValueRef::Blob(bytes) => {
                let text = String::from_utf8_lossy(bytes);
                text.trim().parse().ok().filter(|number: &f64| number.is_finite()).ok_or_else(|| {
                    let start = &text[..text.floor_char_boundary(40)];
                    Error::UserFunctionError(
                        format!("{start:?} is not a number, and cannot be summed. Leave such rows out").into(),
                    )
                })?
            }
        } * f64::from(sign);
        let sum = self.fractional + number;
        let (large, small) =
            if self.fractional.abs() >= number.abs() { (self.fractional, number) } else { (number, self.fractional) };
        (self.lost, self.fractional, self.count) =
            (self.lost + (large - sum) + small, sum, self.count + i64::from(sign));
        Ok(())
    }
}

impl Function {
    fn of(self, sum: Sum) -> Value {
        let total = sum.whole as f64 + sum.fractional + sum.lost;
        match (self, i64::try_from(sum.whole)) {
            (Self::Total, _) => Value::Real(total),
            _ if sum.count == 0 => Value::Null,
            (Self::Average, _) => Value::Real(total / sum.count as f64),
            (Self::Sum, Ok(whole)) if sum.fractional == 0.0 && sum.lost == 0.0 => Value::Integer(whole),
            (Self::Sum, _) => Value::Real(total),
        }
    }
}

impl Aggregate<Sum, Value> for Function {
    fn init(&self, _: &mut Context) -> Result<Sum> {
        Ok(Sum::default())
    }

    fn step(&self, context: &mut Context, sum: &mut Sum) -> Result<()> {
        sum.add(context.get_raw(0), 1)
    }

    fn finalize(&self, _: &mut Context, sum: Option<Sum>) -> Result<Value> {
        Ok(self.of(sum.unwrap_or_default()))
    }
}

impl WindowAggregate<Sum, Value> for Function {
    fn value(&self, sum: Option<&mut Sum>) -> Result<Value> {
        Ok(self.of(sum.copied().unwrap_or_default()))
    }

    fn inverse(&self, context: &mut Context, sum: &mut Sum) -> Result<()> {
        sum.add(context.get_raw(0), -1)
    }
}
