//! Where a sampled function crosses a level.

use super::Point;

/// The pieces of the curve at `level`, by marching squares. `values` are taken at `points`, a grid of `side` a row.
pub(crate) fn contour(
    points: &[Point],
    values: &[f64],
    side: usize,
    level: f64,
) -> Vec<[Point; 2]> {
    let crossing = |a: usize, b: usize| {
        let share = (level - values[a]) / (values[b] - values[a]);
        ((values[a] < level) != (values[b] < level))
            .then(|| [0, 1].map(|k| points[a][k] + share * (points[b][k] - points[a][k])))
    };
    let mut pieces = Vec::new();
    for first in (0..values.len() - side).filter(|first| first % side != side - 1) {
        let corners = [first, first + 1, first + side + 1, first + side];
        let crossings: Vec<Point> = (0..4)
            .filter_map(|k| crossing(corners[k], corners[(k + 1) % 4]))
            .collect();
        pieces.extend(crossings.as_chunks::<2>().0);
    }
    pieces
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_contour_of_a_cone_is_a_circle() {
        let points: Vec<_> = (0..1600)
            .map(|i| [f64::from(i % 40) - 19.5, f64::from(i / 40) - 19.5])
            .collect();
        let values: Vec<_> = points.iter().map(|[x, y]| x.hypot(*y)).collect();
        let pieces = super::contour(&points, &values, 40, 12.0);
        let length: f64 = pieces
            .iter()
            .map(|[a, b]| (a[0] - b[0]).hypot(a[1] - b[1]))
            .sum();
        assert!(
            (length / (24.0 * std::f64::consts::PI) - 1.0).abs() < 1e-3,
            "{length}"
        );
    }
}
