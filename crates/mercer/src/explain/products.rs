//! Geometry by inner products alone, among the stored examples sᵢ, the mean training embedding m
//! and one example x.

use crate::gram::Measure;

/// The inner products of one stored example s.
#[derive(Clone, Copy, Default)]
pub(super) struct StoredProducts {
    /// ‖s‖².
    pub(super) squared_norm: f64,
    /// ⟨s, m⟩.
    pub(super) with_mean: f64,
    /// ⟨s, x⟩.
    pub(super) with_example: f64,
}

/// Inner products in one term of the embedding, or summed over several.
#[derive(Clone, Default)]
pub(super) struct Products {
    pub(super) stored: Vec<StoredProducts>,
    /// ‖m‖².
    pub(super) mean_squared_norm: f64,
    /// ⟨m, x⟩.
    pub(super) mean_with_example: f64,
    /// ‖x‖².
    pub(super) example_squared_norm: f64,
}

impl Products {
    pub(super) fn zeros(stored_count: usize) -> Self {
        Self {
            stored: vec![StoredProducts::default(); stored_count],
            ..Self::default()
        }
    }

    /// Adds the products of another term, as in the direct sum of the two spaces.
    pub(super) fn add(&mut self, other: &Self) {
        for (total, other) in self.stored.iter_mut().zip(&other.stored) {
            total.squared_norm += other.squared_norm;
            total.with_mean += other.with_mean;
            total.with_example += other.with_example;
        }
        self.mean_squared_norm += other.mean_squared_norm;
        self.mean_with_example += other.mean_with_example;
        self.example_squared_norm += other.example_squared_norm;
    }

    /// The inner product or squared distance between each stored example and z = m + τ(x − m).
    pub(super) fn measure_at(&self, measure: Measure, tau: f64) -> Vec<f64> {
        let point_squared_norm = (1.0 - tau).powi(2) * self.mean_squared_norm
            + 2.0 * tau * (1.0 - tau) * self.mean_with_example
            + tau * tau * self.example_squared_norm;
        let to_point = |stored: &StoredProducts| {
            let product = stored.with_mean + tau * (stored.with_example - stored.with_mean);
            match measure {
                Measure::Dot => product,
                _ => stored.squared_norm + point_squared_norm - 2.0 * product,
            }
        };
        self.stored.iter().map(to_point).collect()
    }
}

/// The vector Σ storedᵢ·sᵢ + mean·m + example·x.
#[derive(Clone)]
pub(super) struct Direction {
    pub(super) stored: Vec<f64>,
    pub(super) mean: f64,
    pub(super) example: f64,
}

impl Direction {
    pub(super) fn zero(stored_count: usize) -> Self {
        Self {
            stored: vec![0.0; stored_count],
            mean: 0.0,
            example: 0.0,
        }
    }

    /// Its inner product with m.
    pub(super) fn dot_mean(&self, products: &Products) -> f64 {
        let terms = self.stored.iter().zip(&products.stored);
        let of_stored: f64 = terms.map(|(alpha, stored)| alpha * stored.with_mean).sum();
        of_stored
            + self.mean * products.mean_squared_norm
            + self.example * products.mean_with_example
    }
}
