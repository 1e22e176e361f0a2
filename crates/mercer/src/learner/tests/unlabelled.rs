//! Principal components and densities.

use super::*;
use crate::Rank;

/// Each row of `across` against the training examples, centred in feature space on those.
fn centred(across: &Matrix, among: &Matrix, shares: &[f64]) -> Matrix {
    let means: Vec<f64> = among.iter().map(|row| dot(row, shares)).collect();
    let across_means: Vec<f64> = across.iter().map(|row| dot(row, shares)).collect();
    let mean = dot(&means, shares);
    Matrix::from_fn(across.rows(), across.columns(), |i, j| {
        across.row(i)[j] - across_means[i] - means[j] + mean
    })
}

#[test]
fn principal_components_solve_their_eigenproblem() {
    // The first size takes the full decomposition, and the second the partial one.
    for size in [40, 260] {
        let x = normals(size, 2, 1);
        let new = normals(5, 2, 2);
        let w = weights(size);
        let shares: Vec<f64> = w
            .iter()
            .map(|weight| weight / w.iter().sum::<f64>())
            .collect();
        let data = vectors(&x).with_weights(w).unwrap();
        let among = gaussian(&x, &x);
        let (model, projection) =
            crate::project(&data, &fixed("pca:components=3"), &context()).unwrap();
        let model = Model::from_bytes(&model.to_bytes().unwrap()).unwrap();
        let centred_among = centred(&among, &among, &shares);
        let scaled = Matrix::from_fn(size, size, |i, j| {
            centred_among.row(i)[j] * (shares[i] * shares[j]).sqrt()
        });
        let all = mercer_linalg::symmetric_eigen(scaled.values(), scaled.rows())
            .unwrap()
            .0;
        assert_close(&projection.eigenvalues, &all[..3], 1e-10);
        assert_close(
            &projection.shares[..1],
            &[all[0] / all.iter().sum::<f64>()],
            1e-10,
        );
        for (k, value) in projection.eigenvalues.iter().enumerate() {
            let z = column(&projection.coordinates, k);
            let weighed: Vec<f64> = z
                .iter()
                .zip(&shares)
                .map(|(z, share)| z * share / value)
                .collect();
            let extend = |rows: &Matrix| {
                rows.iter()
                    .map(|row| dot(row, &weighed))
                    .collect::<Vec<_>>()
            };
            assert_close(&extend(&centred_among), &z, 1e-8);
            assert_close(&[dot(&z, &weighed)], &[1.0], 1e-8);
            let got = column(
                &model
                    .project(&vectors(&new), &context())
                    .unwrap()
                    .coordinates,
                k,
            );
            assert_close(
                &got,
                &extend(&centred(&gaussian(&new, &x), &among, &shares)),
                1e-8,
            );
        }
    }
}

#[test]
fn components_beyond_the_rank_are_zero() {
    for (size, count, rank) in [
        (6, 9, Rank::Exact),
        (260, 4, Rank::Exact),
        (30, 4, Rank::Fixed(8)),
    ] {
        let x = normals(size, 2, 1);
        let options = with_kernel("linear", fixed(&format!("pca:components={count}")));
        let (model, projection) =
            crate::project(&vectors(&x), &Options { rank, ..options }, &context()).unwrap();
        let z = &projection.coordinates;
        assert!(
            z.columns() == count
                && z.iter()
                    .all(|row| row[2..].iter().all(|&value| value == 0.0))
        );
        let apart = |of: &Matrix| (of.row(0)[0] - of.row(1)[0]).hypot(of.row(0)[1] - of.row(1)[1]);
        assert_close(
            &[apart(z), projection.shares.iter().sum()],
            &[apart(&x), 1.0],
            1e-7,
        );
        assert_close(
            model
                .project(&vectors(&x.select(&[3])), &context())
                .unwrap()
                .coordinates
                .row(0),
            z.row(3),
            1e-9,
        );
    }
}

#[test]
fn eigenfunctions_add_up_to_the_kernel() {
    let x = normals(12, 3, 1);
    let options = Options {
        learner: None,
        ..fixed("pca")
    };
    let terms = crate::eigenfunctions(&vectors(&x), &options, 12, &context())
        .unwrap()
        .1;
    let psi = &terms.coordinates;
    let sum = |i: usize, j: usize| {
        (0..12)
            .map(|k| terms.eigenvalues[k] * psi.row(i)[k] * psi.row(j)[k])
            .sum()
    };
    assert_close(
        Matrix::from_fn(12, 12, sum).values(),
        gaussian(&x, &x).values(),
        1e-9,
    );
    assert_close(
        &[0, 1].map(|k| dot(&column(psi, 0), &column(psi, k)) / 12.0),
        &[1.0, 0.0],
        1e-9,
    );
}

#[test]
fn parzen_matches_its_formula() {
    let x = normals(30, 3, 1);
    let new = normals(5, 3, 2);
    let prediction = predict(&fit(&vectors(&x), &fixed("density")), &new);
    let density =
        |row: &[f64]| row.iter().sum::<f64>() / 30.0 * (GAMMA / std::f64::consts::PI).powf(1.5);
    let wanted: Vec<f64> = gaussian(&new, &x).iter().map(density).collect();
    assert_close(prediction.scores().values(), &wanted, 1e-12);
    assert_close(
        &prediction.log_densities().unwrap(),
        &wanted.iter().map(|p| p.ln()).collect::<Vec<_>>(),
        1e-9,
    );
}

#[test]
fn densities_integrate_to_one_in_the_units_of_the_data() {
    let noise = normals(25, 2, 1);
    let units = [30.0, 0.2];
    let data = vectors(&Matrix::from_fn(25, 2, |i, j| {
        7.0 + units[j] * noise.row(i)[j]
    }));
    let grid = Matrix::from_fn(6400, 2, |at, j| {
        7.0 + units[j] * ([at / 80, at % 80][j] as f64 / 5.0 - 8.0)
    });
    for (learner, kernel) in [
        ("density", "gaussian"),
        ("density:method=sparse:size=6", "gaussian"),
        ("density", "laplace:gamma=2"),
        ("density", "student:gamma=1:alpha=5"),
    ] {
        let model = fit(
            &data,
            &Options {
                scale: None,
                ..with_kernel(kernel, fixed(learner))
            },
        );
        let mass =
            predict(&model, &grid).scores().values().iter().sum::<f64>() * units[0] * units[1]
                / 25.0;
        assert_close(&[mass], &[1.0], 2e-3);
    }
}

#[test]
fn a_bandwidth_follows_the_modes_and_a_sparse_estimate_follows_parzen() {
    let noise = normals(200, 1, 1);
    let data = vectors(&Matrix::from_fn(200, 1, |i, _| {
        noise.row(i)[0] + 200.0 * (i % 2) as f64
    }));
    let parzen = fit(
        &data,
        &Options {
            kernel: None,
            ..fixed("density")
        },
    );
    // The best bandwidth for 100 normal points is about 0.42, and far below the median distance.
    assert_close(
        &[(2.0 * parzen.kernel().value::<f64>("gamma").unwrap())
            .sqrt()
            .recip()],
        &[0.45],
        0.2,
    );
    let sparse = fit(
        &data,
        &Options {
            kernel: Some(parzen.kernel().clone()),
            ..fixed("density:size=40")
        },
    );
    let line = Matrix::from_fn(30, 1, |i, _| i as f64 / 5.0 - 3.0);
    assert!(sparse.support().len() <= 40);
    assert_close(
        predict(&sparse, &line).scores().values(),
        predict(&parzen, &line).scores().values(),
        0.01,
    );
}

#[test]
fn rounded_data_does_not_collapse_the_bandwidth() {
    let noise = normals(150, 1, 1);
    let data = vectors(&Matrix::from_fn(150, 1, |i, _| {
        (3.0 * noise.row(i)[0]).round()
    }));
    let model = fit(
        &data,
        &Options {
            kernel: None,
            ..fixed("density")
        },
    );
    let density = predict(&model, &Matrix::new(2, 1, vec![0.0, 0.5]).unwrap())
        .scores()
        .clone()
        .into_values();
    assert_close(&density, &[0.12; 2], 0.05);
}

#[test]
fn without_an_integral_the_answer_is_a_novelty() {
    let model = fit(
        &vectors(&normals(20, 3, 1)),
        &with_kernel("student:alpha=1", fixed("density")),
    );
    let prediction = predict(&model, &Matrix::from_fn(2, 3, |i, _| 9.0 * i as f64));
    let novelties = prediction.novelties().unwrap();
    assert!(prediction.log_densities().is_none() && novelties[0] < 0.5 && novelties[1] > 0.8);
}
