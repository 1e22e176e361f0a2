//! Holds the pooled responses to plain loops over one pattern and one window at a time.

use super::filters::RIVALS;
use super::shapelets::{FLATNESS, LEAST_OCCURRENCE, STIFFNESS};
use super::{BLOCK, Filters, Shapelets, TILE, Windows, moving_means};
use crate::dispatch::forced::at_every_width;

/// Two channels of three taps.
const STARTS: [usize; 6] = [0, 2, 4, 30, 32, 34];

fn numbers(len: usize, seed: usize) -> Vec<f32> {
    let number = |i: usize| (((i + 1) * (i + seed)) as f64 * 0.7391).sin() as f32;
    (0..len).map(number).collect()
}

fn for_each_length(test: impl Fn(Windows)) {
    at_every_width(|| {
        for count in [1, TILE, BLOCK + 5] {
            test(Windows {
                values: &numbers(34 + count + BLOCK, 3),
                starts: &STARTS,
                taps: 3,
                count,
            });
        }
    });
}

fn response(window: &[f32], weights: &[f32], bank: usize, pattern: usize) -> f32 {
    let column = weights[pattern..].iter().step_by(bank);
    window.iter().zip(column).map(|(x, w)| x * w).sum()
}

#[track_caller]
fn assert_column(out: &[f32], bank: usize, pattern: usize, want: &[f32]) {
    for (got, want) in out[pattern..].iter().step_by(bank).zip(want) {
        assert!((got - want).abs() < 1e-4, "{got} is not {want}");
    }
}

#[test]
fn filters_match_a_plain_loop() {
    const BANK: usize = Filters::BANK;
    let filters = Filters {
        weights: &numbers(STARTS.len() * BANK, 4),
        thresholds: &numbers(Filters::THRESHOLDS * BANK, 5),
    };
    for_each_length(|windows| {
        let mut out = vec![1.0; Filters::OUTPUTS * BANK];
        filters.pool(windows, &mut out);
        for filter in 0..BANK {
            let mut want = [0.0; Filters::OUTPUTS];
            for window in (0..windows.count).map(|t| windows.get(t)) {
                let of = |filter| response(&window, filters.weights, BANK, filter);
                let own = of(filter);
                for row in 0..Filters::THRESHOLDS {
                    want[row] += f32::from(own > filters.thresholds[row * BANK + filter]);
                }
                let mut rivals = (filter % (BANK / RIVALS)..BANK).step_by(BANK / RIVALS);
                if rivals.all(|rival| of(rival).abs() <= own.abs()) {
                    want[Filters::THRESHOLDS + usize::from(own < 0.0)] += own.abs();
                }
            }
            let means = want.map(|sum| sum / windows.count as f32);
            assert_column(&out, BANK, filter, &means);
        }
    });
}

#[test]
fn shapelets_match_a_plain_loop() {
    const BANK: usize = Shapelets::BANK;
    let shapelets = Shapelets {
        shapes: &numbers(STARTS.len() * BANK, 4),
        norms: &numbers(BANK, 5),
        positions: &numbers(BANK, 6),
    };
    for_each_length(|windows| {
        let mut out = vec![1.0; Shapelets::OUTPUTS * BANK];
        shapelets.pool(windows, &mut out);
        let count = windows.count as f32;
        for shapelet in 0..BANK {
            let mut want = [f32::MIN, f32::MAX, f32::MIN, 0.0, f32::MIN];
            for t in 0..windows.count {
                let window = windows.get(t);
                let mut square = 0.0;
                for channel in window.chunks(3) {
                    let mean = channel.iter().sum::<f32>() / 3.0;
                    square += channel.iter().map(|x| (x - mean).powi(2)).sum::<f32>();
                }
                let product = response(&window, shapelets.shapes, BANK, shapelet);
                let correlation = product / (square + FLATNESS).sqrt();
                let shift = (t as f32 + 0.5) / count - shapelets.positions[shapelet];
                want[0] = want[0].max(correlation);
                want[1] = want[1].min(correlation);
                want[2] = want[2].max(correlation - STIFFNESS * shift * shift);
                want[3] += (correlation - LEAST_OCCURRENCE).max(0.0) / count;
                want[4] = want[4].max(2.0 * product * shapelets.norms[shapelet] - square);
            }
            assert_column(&out, BANK, shapelet, &want);
        }
    });
}

#[test]
fn moving_means_come_from_running_sums() {
    let mut means = [0.0; 3];
    moving_means(&[0.0, 1.0, 4.0, 9.0, 16.0], 2, 1, &mut means);
    assert_eq!(means, [2.0, 4.0, 6.0]);
    moving_means(&[0.0, 1.0, 4.0, 9.0, 16.0], 2, 2, &mut means[..2]);
    assert_eq!(means[..2], [2.0, 6.0]);
}
