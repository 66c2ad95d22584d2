//! Puts a number's digits into the places that a format has for them.

use super::{Token, general};

/// `value` is finite and not negative.
pub(super) fn show(tokens: &[Token], value: f64) -> String {
    let position = |wanted: fn(&Token) -> bool| tokens.iter().position(wanted);
    if let Some(at) = position(|token| matches!(token, Token::Exponent(_))) {
        scientific(tokens, at, value)
    } else if let Some(at) = position(|token| *token == Token::Slash).filter(|at| is_fraction(tokens, *at)) {
        fraction(tokens, at, value)
    } else if position(is_digit).is_some() {
        decimal(tokens, value, 0)
    } else {
        let piece = |token: &Token| match token {
            Token::General => general(value),
            other => other.as_written().map(String::from).unwrap_or_default(),
        };
        tokens.iter().map(piece).collect()
    }
}

fn is_digit(token: &Token) -> bool {
    matches!(token, Token::Digit(_))
}

fn places(tokens: &[Token]) -> usize {
    tokens.iter().filter(|token| is_digit(token)).count()
}

fn split_at_point(tokens: &[Token]) -> (&[Token], &[Token]) {
    tokens.split_at(tokens.iter().position(|token| *token == Token::Point).unwrap_or(tokens.len()))
}

/// The 15 digits that a spreadsheet keeps, and the power of ten of the first.
fn significant(value: f64) -> (u64, i32) {
    let written = format!("{value:.14e}");
    let (digits, power) = written.split_once('e').unwrap_or_default();
    (digits.replace('.', "").parse().unwrap_or(0), power.parse().unwrap_or(0))
}

/// The digits before and after the point, of `value` times ten to the `shift`. Rounding is done on
/// the decimal digits, since 1.005 is a little less than that in binary and yet shows as 1.01.
fn rounded(value: f64, shift: i32, decimals: usize) -> (String, String) {
    let (digits, power) = significant(value);
    let zeros = power + shift + decimals as i32 - 14;
    let all = match 10u64.checked_pow(zeros.unsigned_abs()) {
        _ if zeros >= 0 => format!("{digits}{}", "0".repeat(zeros as usize)),
        Some(unit) => ((digits + unit / 2) / unit).to_string(),
        None => String::new(),
    };
    let mut whole = format!("{:0>decimals$}", all.trim_start_matches('0'));
    let fraction = whole.split_off(whole.len() - decimals);
    (whole, fraction)
}

fn decimal(tokens: &[Token], value: f64, mut shift: i32) -> String {
    let (before, after) = split_at_point(tokens);
    let (mut is_grouped, mut tokens_so_far) = (false, 0);
    for part in [before, after] {
        for (index, token) in part.iter().enumerate() {
            let follows_digit = || tokens[..tokens_so_far + index].iter().any(is_digit);
            match token {
                Token::Percent => shift += 2,
                // Between digits a comma groups thousands, and after them it divides by a thousand.
                Token::Comma if follows_digit() && places(&part[index..]) > 0 => is_grouped = true,
                Token::Comma if follows_digit() => shift -= 3,
                _ => {}
            }
        }
        tokens_so_far += part.len();
    }
    let (whole, fraction) = rounded(value, shift, places(after));
    let mut shown = whole_number(before, &whole, is_grouped);
    let mut digits = fraction.trim_end_matches('0').chars();
    for token in after {
        match token {
            Token::Digit(place) => shown.extend(digits.next().or((*place == '0').then_some('0'))),
            Token::Comma => {}
            other => shown.extend(other.as_written()),
        }
    }
    shown
}

/// Fills the places from the right. The first takes all the digits that are left.
fn whole_number(tokens: &[Token], digits: &str, is_grouped: bool) -> String {
    let (mut backwards, mut written) = (Vec::new(), 0);
    let mut put = |digit: char, backwards: &mut Vec<char>| {
        if is_grouped && written > 0 && written % 3 == 0 {
            backwards.push(',');
        }
        backwards.push(digit);
        written += 1;
    };
    let (mut digits, mut places_left) = (digits.chars().rev(), places(tokens));
    if places_left == 0 {
        digits.by_ref().for_each(|digit| put(digit, &mut backwards));
    }
    for token in tokens.iter().rev() {
        match token {
            Token::Digit(place) => {
                places_left -= 1;
                let own = digits.next().or((*place == '0').then_some('0'));
                let rest = digits.by_ref().take(if places_left == 0 { usize::MAX } else { 0 });
                own.into_iter().chain(rest).for_each(|digit| put(digit, &mut backwards));
            }
            Token::Comma => {}
            other => backwards.extend(other.as_written()),
        }
    }
    backwards.into_iter().rev().collect()
}

fn scientific(tokens: &[Token], at: usize, value: f64) -> String {
    let (before, after) = split_at_point(&tokens[..at]);
    // With several places before the point, the power is a multiple of their number.
    let step = places(before).max(1) as i32;
    let mut power = significant(value).1.div_euclid(step) * step;
    if rounded(value, -power, places(after)).0.len() > step as usize {
        power += step;
    }
    let sign = match tokens[at] {
        _ if power < 0 => "-",
        Token::Exponent(true) => "+",
        _ => "",
    };
    format!(
        "{}E{sign}{}",
        decimal(&tokens[..at], value, -power),
        whole_number(&tokens[at + 1..], &power.abs().to_string(), false)
    )
}

fn is_in_denominator(token: &Token) -> bool {
    matches!(token, Token::Digit(_) | Token::Literal('1'..='9'))
}

fn is_fraction(tokens: &[Token], slash: usize) -> bool {
    tokens[..slash].last().is_some_and(is_digit) && tokens.get(slash + 1).is_some_and(is_in_denominator)
}

fn fraction(tokens: &[Token], slash: usize, value: f64) -> String {
    let lead = &tokens[..slash - tokens[..slash].iter().rev().take_while(|token| is_digit(token)).count()];
    let (below, trail) =
        tokens[slash + 1..].split_at(tokens[slash + 1..].iter().take_while(|it| is_in_denominator(it)).count());
    let whole = if places(lead) > 0 { value.trunc() } else { 0.0 };
    let part = value - whole;
    let fixed: String = below.iter().map(|token| token.as_written().unwrap_or('0')).collect();
    let denominator = fixed.parse::<f64>().ok().filter(|fixed| *fixed > 0.0).unwrap_or_else(|| {
        let error = |denominator: &f64| ((part * denominator).round() / denominator - part).abs();
        let allowed = (1..10u32.pow(below.len().min(4) as u32)).map(f64::from);
        allowed.min_by(|a, b| error(a).total_cmp(&error(b))).unwrap_or(1.0)
    });
    let numerator = (part * denominator).round();
    let trail: String = trail.iter().filter_map(Token::as_written).collect();
    if places(lead) > 0 && (numerator == 0.0 || numerator == denominator) {
        return whole_number(lead, &(whole + numerator / denominator).to_string(), false).trim_end().to_owned()
            + &trail;
    }
    let whole = if whole == 0.0 { String::new() } else { whole.to_string() };
    let lead = whole_number(lead, &whole, lead.contains(&Token::Comma));
    let gap = if lead.ends_with(|c: char| c.is_ascii_digit()) { " " } else { "" };
    format!("{lead}{gap}{numerator}/{denominator}{trail}")
}
