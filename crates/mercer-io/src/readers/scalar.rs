//! Numbers in binary.

use half::f16;

/// How one number is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    /// An unsigned integer of 1 to 8 bytes.
    Unsigned(usize),
    /// A two's-complement integer of 1 to 8 bytes.
    Signed(usize),
    Half,
    Single,
    Double,
}

impl Scalar {
    /// The bytes of one number.
    pub(super) fn size(self) -> usize {
        match self {
            Self::Unsigned(size) | Self::Signed(size) => size,
            Self::Half => 2,
            Self::Single => 4,
            Self::Double => 8,
        }
    }

    /// The number in `bytes`, of whose bits only those in `mask` count.
    #[inline]
    pub(super) fn decode(self, bytes: &[u8], big_endian: bool, mask: u64) -> f64 {
        let bits = unsigned(bytes, big_endian) & mask;
        match self {
            Self::Unsigned(_) => bits as f64,
            Self::Signed(size) => {
                // Shifting up and back down copies the sign into the unused bits.
                let unused = 64 - 8 * size;
                ((bits << unused) as i64 >> unused) as f64
            }
            Self::Half => f16::from_bits(bits as u16).to_f64(),
            Self::Single => f32::from_bits(bits as u32).into(),
            Self::Double => f64::from_bits(bits),
        }
    }

    /// Appends the bytes of `value`, which this type must be able to hold.
    pub(super) fn encode(self, value: f64, big_endian: bool, out: &mut Vec<u8>) {
        let bits = match self {
            Self::Unsigned(_) => value as u64,
            Self::Signed(_) => value as i64 as u64,
            Self::Half => f16::from_f64(value).to_bits().into(),
            Self::Single => (value as f32).to_bits().into(),
            Self::Double => value.to_bits(),
        };
        let start = out.len();
        out.extend_from_slice(&bits.to_le_bytes()[..self.size()]);
        if big_endian {
            out[start..].reverse();
        }
    }

    /// Appends all the numbers in `bytes` to `out`. The common cases have loops of their own, which
    /// are vectorised.
    pub(super) fn decode_all(self, bytes: &[u8], big_endian: bool, out: &mut Vec<f64>) {
        let (singles, _) = bytes.as_chunks::<4>();
        let (doubles, _) = bytes.as_chunks::<8>();
        match (self, big_endian) {
            (Self::Single, false) => {
                out.extend(singles.iter().map(|&x| f64::from(f32::from_le_bytes(x))));
            }
            (Self::Single, true) => {
                out.extend(singles.iter().map(|&x| f64::from(f32::from_be_bytes(x))));
            }
            (Self::Double, false) => out.extend(doubles.iter().map(|&x| f64::from_le_bytes(x))),
            _ => {
                let numbers = bytes.chunks_exact(self.size());
                out.extend(numbers.map(|bytes| self.decode(bytes, big_endian, u64::MAX)));
            }
        }
    }
}

/// The integer in up to 8 bytes.
#[inline]
pub(super) fn unsigned(bytes: &[u8], big_endian: bool) -> u64 {
    let append = |bits: u64, &byte: &u8| bits << 8 | u64::from(byte);
    if big_endian {
        bytes.iter().fold(0, append)
    } else {
        bytes.iter().rfold(0, append)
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
        let half = |bits: u16| Scalar::Half.decode(&bits.to_le_bytes(), false, u64::MAX);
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
