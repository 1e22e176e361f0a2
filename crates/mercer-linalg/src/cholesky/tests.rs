use super::*;

/// Two whole bands and a short one.
const SIZE: usize = 2 * BAND + 17;

fn factor(size: usize, entry: fn(usize, usize) -> f64, proceed: bool) -> Result<Cholesky, Failure> {
    let fill = |band: Range<usize>, out: &mut [f64]| {
        for (at, value) in out.iter_mut().enumerate() {
            *value = entry(at / band.len(), band.start + at % band.len());
        }
    };
    Cholesky::new(size, &fill, &|_| proceed)
}

fn definite(i: usize, j: usize) -> f64 {
    (-(i.abs_diff(j) as f64) / 50.0).exp() + f64::from(i == j)
}

fn numbers(count: usize) -> Vec<f64> {
    (0..count).map(|i| (i as f64).cos()).collect()
}

#[test]
fn solves_across_band_edges() {
    for size in [1, 5, BAND, SIZE] {
        let factor = factor(size, definite, true).unwrap();
        // Few vectors and many take different products.
        for count in [2, 7] {
            let wanted = numbers(count * size);
            let mut solved = wanted.clone();
            factor.solve(&mut solved);
            for (solution, wanted) in solved.chunks(size).zip(wanted.chunks(size)) {
                for (i, want) in wanted.iter().enumerate() {
                    let got: f64 = (0..size).map(|j| definite(i, j) * solution[j]).sum();
                    assert!((got - want).abs() < 1e-10);
                }
            }
        }
    }
}

#[test]
fn products_and_the_inverse_root_match_their_formulas() {
    let factor = factor(SIZE, definite, true).unwrap();
    let x = numbers(2 * SIZE);
    let root = factor.inverse_root(&|| true);
    let times = factor.times(&x);
    let weighed = factor.weigh_rows(&x);
    let squares = factor.column_squares();
    let assert_sum = |got: f64, term: &dyn Fn(usize) -> f64| {
        assert!((got - (0..SIZE).map(term).sum::<f64>()).abs() < 1e-12);
    };
    for i in [0, 7, BAND, SIZE - 1] {
        assert_sum(times[2 * i + 1], &|j| factor.entry(i, j) * x[SIZE + j]);
        assert_sum(weighed[SIZE + i], &|j| factor.entry(j, i) * x[2 * j + 1]);
        assert_sum(squares[i], &|j| factor.entry(j, i).powi(2));
        for k in [0, 200, SIZE - 1] {
            assert_sum(definite(i, k), &|j| factor.entry(i, j) * factor.entry(k, j));
            assert_sum(f64::from(i == k), &|j| {
                factor.entry(i, j) * root[k * SIZE + j]
            });
        }
    }
}

#[test]
fn says_why_it_failed() {
    let indefinite = factor(3, |i, j| if i == j { 1.0 } else { 2.0 }, true);
    assert_eq!(indefinite.err(), Some(Failure::Indefinite));
    let undefined = factor(3, |i, j| if i == j { 1.0 } else { f64::NAN }, true);
    assert_eq!(undefined.err(), Some(Failure::Indefinite));
    assert_eq!(factor(3, definite, false).err(), Some(Failure::Stopped));
}
