//! Numbers of a fixed width, for the fields of formatted dates.

/// Writes a number with zeros in front, up to this width. It is far quicker than `format!`.
#[inline]
pub fn write_padded(out: &mut String, number: u32, width: usize) {
    let last_digit = |value: u32| char::from(b'0' + (value % 10) as u8);
    if width == 2 && number < 100 {
        out.extend([last_digit(number / 10), last_digit(number)]);
        return;
    }
    let length = number.checked_ilog10().unwrap_or(0) + 1;
    let zeros = width.saturating_sub(length as usize);
    out.extend(std::iter::repeat_n('0', zeros));
    for place in (0..length).rev() {
        out.push(last_digit(number / 10_u32.pow(place)));
    }
}
