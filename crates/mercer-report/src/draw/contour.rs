//! Where a sampled function crosses a level, by marching squares.

use super::Point;

/// The segments of the curve at `level`. The `values` are taken at `points`, which are a grid of
/// `side` to a row.
pub(crate) fn contour(
    points: &[Point],
    values: &[f64],
    side: usize,
    level: f64,
) -> Vec<[Point; 2]> {
    // Along the edge between two neighbours, the function is taken to be linear.
    let crossing = |a: usize, b: usize| {
        if (values[a] < level) == (values[b] < level) {
            return None;
        }
        let share = (level - values[a]) / (values[b] - values[a]);
        Some([0, 1].map(|k| points[a][k] + share * (points[b][k] - points[a][k])))
    };
    let mut segments = Vec::new();
    for row in 0..values.len() / side - 1 {
        for column in 0..side - 1 {
            let first = row * side + column;
            let corners = [first, first + 1, first + side + 1, first + side];
            // A square is crossed on 0, 2 or 4 of its edges, so the crossings pair up.
            let crossings: Vec<Point> = (0..4)
                .filter_map(|k| crossing(corners[k], corners[(k + 1) % 4]))
                .collect();
            let (pairs, _) = crossings.as_chunks::<2>();
            segments.extend_from_slice(pairs);
        }
    }
    segments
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
