//! Reads the digits of timestamps and durations.

/// The value of one to eighteen ASCII digits.
#[inline(always)]
pub fn digits(text: &[u8]) -> Option<i64> {
    leading_number(text, 18)
        .filter(|(_, rest)| rest.is_empty())
        .map(|(value, _)| value)
}

/// The value of the one to `most` digits that `text` starts with, and what follows them.
#[inline(always)]
pub fn leading_number(text: &[u8], most: usize) -> Option<(i64, &[u8])> {
    let mut value = 0;
    let mut len = 0;
    while len < most
        && let Some(digit @ b'0'..=b'9') = text.get(len)
    {
        value = value * 10 + i64::from(digit - b'0');
        len += 1;
    }
    (len > 0).then(|| (value, &text[len..]))
}

/// The digits after a decimal point, in millionths, and what follows all of them.
#[inline(always)]
pub fn leading_millionths(text: &[u8]) -> Option<(i64, &[u8])> {
    /// What the last digit is worth, by the number of digits.
    const PLACE: [i64; 7] = [1_000_000, 100_000, 10_000, 1_000, 100, 10, 1];
    let (value, rest) = leading_number(text, 6)?;
    let value = value * PLACE[text.len() - rest.len()];
    let further_digits = rest.iter().take_while(|byte| byte.is_ascii_digit()).count();
    Some((value, &rest[further_digits..]))
}

/// [`digits`] for a field of fixed width, as in a timestamp.
#[inline(always)]
pub fn fixed_digits<const N: usize>(text: [u8; N]) -> Option<i64> {
    let mut value = 0;
    let mut is_number = true;
    for byte in text {
        let digit = byte.wrapping_sub(b'0');
        is_number &= digit <= 9;
        value = value * 10 + i64::from(digit);
    }
    is_number.then_some(value)
}

/// Reads `hh:mm:ss` from the start of `text`.
#[inline(always)]
pub(super) fn seconds_of_day(text: &[u8]) -> Option<i64> {
    let &[h1, h2, b':', m1, m2, b':', s1, s2, ..] = text else {
        return None;
    };
    let hour = fixed_digits([h1, h2])?;
    let minute = fixed_digits([m1, m2])?;
    let second = fixed_digits([s1, s2])?;
    // The 60th is a leap second.
    (hour < 24 && minute < 60 && second <= 60).then(|| hour * 3600 + minute * 60 + second)
}
