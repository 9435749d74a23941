//! A text's direction in a model's space, at a byte a dimension: a quarter of the memory, and a quicker scan.

use data_encoding::HEXLOWER;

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

    /// Text that is not hexadecimal gives the default vector.
    pub fn from_hex(hex: &str) -> Self {
        Self::quantised(HEXLOWER.decode(hex.as_bytes()).unwrap_or_default().into_iter().map(u8::cast_signed).collect())
    }

    pub fn to_hex(&self) -> String {
        HEXLOWER.encode(&self.values.iter().map(|value| value.cast_unsigned()).collect::<Vec<_>>())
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
