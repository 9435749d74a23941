//! A text's direction in a model's space, at a byte a dimension: a quarter of the memory, and a quicker scan.

/// A quantised vector. The default one has no direction, and is similar to nothing.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Vector {
    values: Box<[i8]>,
    /// One over the length of `values`.
    scale: f32,
}

impl Vector {
    pub fn new(values: &[f32]) -> Self {
        let largest = values.iter().fold(0.0, |largest, value| value.abs().max(largest));
        Self::quantised(values.iter().map(|value| (value / largest * f32::from(i8::MAX)).round() as i8).collect())
    }

    pub fn from_hex(hex: &str) -> Self {
        let digit = |digit: u8| char::from(digit).to_digit(16).unwrap_or(0) as u8;
        let bytes = hex.as_bytes().chunks_exact(2).map(|pair| digit(pair[0]) << 4 | digit(pair[1]));
        Self::quantised(bytes.map(u8::cast_signed).collect())
    }

    pub fn to_hex(&self) -> String {
        let digits = self.values.iter().map(|value| value.cast_unsigned()).flat_map(|byte| [byte >> 4, byte & 15]);
        digits.filter_map(|digit| char::from_digit(digit.into(), 16)).collect()
    }

    fn quantised(values: Box<[i8]>) -> Self {
        let length = (dot(&values, &values) as f32).sqrt();
        Self { values, scale: if length > 0.0 { length.recip() } else { 0.0 } }
    }

    pub fn width(&self) -> usize {
        self.values.len()
    }

    /// The cosine, from -1 to 1. Vectors of different widths come from different models, and have none.
    pub fn similarity(&self, other: &Self) -> f32 {
        if self.width() != other.width() {
            return 0.0;
        }
        dot(&self.values, &other.values) as f32 * self.scale * other.scale
    }
}

/// An integer sum may be reordered, so the compiler turns this into vector instructions.
fn dot(a: &[i8], b: &[i8]) -> i32 {
    a.iter().zip(b).fold(0, |sum: i32, (&a, &b)| sum.wrapping_add(i32::from(a) * i32::from(b)))
}
