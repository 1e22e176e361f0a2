//! Numbers in binary.

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// An unsigned integer of 1 to 8 bytes.
    Unsigned(usize),
    /// A two's-complement integer of 1 to 8 bytes.
    Signed(usize),
    Half,
    Single,
    Double,
}

impl Scalar {
    pub(crate) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) => size,
            Self::Half => 2,
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    /// The number in `bytes`, of whose bits only those in `mask` count.
    #[inline]
    pub(crate) fn decode(self, bytes: &[u8], big_endian: bool, mask: u64) -> f64 {
        let join = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
        let bits = mask
            & if big_endian {
                bytes.iter().fold(0, join)
            } else {
                bytes.iter().rfold(0, join)
            };
        match self {
            Self::Unsigned(_) => bits as f64,
            Self::Signed(size) => ((bits << (64 - 8 * size)) as i64 >> (64 - 8 * size)) as f64,
            Self::Half => half(bits),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// Appends all the numbers in `bytes` to `out`.
    pub(crate) fn decode_all(self, bytes: &[u8], big_endian: bool, out: &mut Vec<f64>) {
        match (self, big_endian) {
            (Self::Single, false) => out.extend(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&b| f64::from(f32::from_le_bytes(b))),
            ),
            (Self::Single, true) => out.extend(
                bytes
                    .as_chunks()
                    .0
                    .iter()
                    .map(|&b| f64::from(f32::from_be_bytes(b))),
            ),
            (Self::Double, false) => {
                out.extend(bytes.as_chunks().0.iter().map(|&b| f64::from_le_bytes(b)))
            }
            _ => out.extend(
                bytes
                    .chunks_exact(self.size())
                    .map(|bytes| self.decode(bytes, big_endian, u64::MAX)),
            ),
        }
    }
}

fn half(bits: u64) -> f64 {
    let fraction = (bits & 0x3ff) as f64 / 1024.0;
    let magnitude = match (bits >> 10 & 31) as i32 {
        0 => fraction * 2_f64.powi(-14),
        31 if fraction == 0.0 => f64::INFINITY,
        31 => f64::NAN,
        exponent => (1.0 + fraction) * 2_f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn bulk_decoding_agrees_with_single_numbers() {
        let bytes: Vec<u8> = (0..64_u8)
            .map(|byte| byte.wrapping_mul(37) & 0xbf)
            .collect();
        for (scalar, big_endian) in [
            (Scalar::Single, false),
            (Scalar::Single, true),
            (Scalar::Double, false),
        ] {
            let mut bulk = Vec::new();
            scalar.decode_all(&bytes, big_endian, &mut bulk);
            let single = bytes
                .chunks(scalar.size())
                .map(|bytes| scalar.decode(bytes, big_endian, u64::MAX));
            assert_eq!(bulk, single.collect::<Vec<_>>());
        }
    }

    #[test]
    fn signs_and_halves() {
        assert_eq!(
            Scalar::Signed(2).decode(&[0xfe, 0xff], false, u64::MAX),
            -2.0
        );
        assert_eq!(
            [0x3c00, 0xc100, 0x7bff, 0x0001].map(half),
            [1.0, -2.5, 65504.0, 2_f64.powi(-24)]
        );
    }
}
