//! The classifiers other than SVMs.

use super::*;
use crate::Rank;
use crate::stats::argmax;

/// Overlapping clouds of unequal sizes, labelled 0, 1, ..., with the class of each point.
fn clouds(count: usize, classes: usize) -> (Matrix, Vec<usize>, Dataset) {
    let noise = normals(count, 2, 1);
    let codes = (0..count).map(|i| i % 5 % classes).collect::<Vec<_>>();
    let x = Matrix::from_fn(count, 2, |i, j| {
        noise.row(i)[j] + (2.0 * codes[i] as f64 + 1.5 * j as f64).cos()
    });
    let data = vectors(&x)
        .with_targets(Targets::Text(codes.iter().map(usize::to_string).collect()))
        .unwrap();
    (x, codes, data.with_weights(weights(count)).unwrap())
}

fn normalised_exponentials(scores: Vec<f64>) -> Vec<f64> {
    let total: f64 = scores.iter().map(|score| score.exp()).sum();
    scores.iter().map(|score| score.exp() / total).collect()
}

#[test]
fn logistic_matches_gradient_descent() {
    for classes in [2, 3] {
        let (x, codes, data) = clouds(15, classes);
        let w = weights(15);
        // With two classes, class 0 keeps a score of 0.
        let k = gaussian(&x, &x);
        let free = usize::from(classes == 2)..classes;
        let mut alphas = vec![vec![0.0; 15]; classes];
        let mut biases = vec![0.0; classes];
        let mut p = Vec::new();
        for _ in 0..1500 {
            let scores = |row: &[f64]| {
                alphas
                    .iter()
                    .zip(&biases)
                    .map(|(alphas, bias)| dot(alphas, row) + bias)
                    .collect()
            };
            p = k.iter().map(scores).map(normalised_exponentials).collect();
            for (class, i) in free
                .clone()
                .flat_map(|class| (0..15).map(move |i| (class, i)))
            {
                let derivative = 2.0 * w[i] * (p[i][class] - f64::from(codes[i] == class));
                alphas[class][i] -= 0.04 * (alphas[class][i] + derivative);
                biases[class] -= 0.04 * derivative;
            }
        }
        let got = predict(&fit(&data, &fixed("logistic:c=2")), &x)
            .probabilities(&context())
            .unwrap();
        assert_close(got.values(), &p.concat(), 1e-5);
    }
}

#[test]
fn logistic_is_stationary_when_its_hessian_is_partial() {
    let (x, codes, data) = clouds(230, 3);
    let w = weights(230);
    let prediction = predict(&fit(&data, &fixed("logistic:c=20:tol=1e-9")), &x);
    let p = prediction.probabilities(&context()).unwrap();
    let k = gaussian(&x, &x);
    let alphas: Vec<f64> = (0..230)
        .map(|i| 20.0 * w[i] * (f64::from(codes[i] == 1) - p.row(i)[1]))
        .collect();
    let biases: Vec<f64> = k
        .iter()
        .zip(prediction.scores().iter())
        .map(|(k, f)| f[1] - dot(k, &alphas))
        .collect();
    assert_close(&biases, &[biases[0]; 230], 1e-4);
    assert_close(&[alphas.iter().sum()], &[0.0], 1e-4);
}

#[test]
fn discriminant_with_the_linear_kernel_is_linear_discriminant_analysis() {
    let (x, codes, data) = clouds(40, 3);
    let w = weights(40);
    let new = normals(8, 2, 2);
    let sum = |term: &dyn Fn(usize) -> f64| (0..40).map(|i| w[i] * term(i)).sum::<f64>();
    let total = sum(&|_| 1.0);
    let sizes = [0, 1, 2].map(|class| sum(&|i| f64::from(codes[i] == class)));
    let means = Matrix::from_fn(3, 2, |class, j| {
        sum(&|i| f64::from(codes[i] == class) * x.row(i)[j]) / sizes[class]
    });
    let off = |i: usize, j: usize| x.row(i)[j] - means.row(codes[i])[j];
    let covariance = Matrix::from_fn(2, 2, |a, b| {
        (sum(&|i| off(i, a) * off(i, b)) + 3.0 * f64::from(a == b)) / total
    });
    let distance = |a: &[f64], b: &[f64]| {
        let apart = [a[0] - b[0], a[1] - b[1]];
        dot(&apart, &eliminate(&covariance, &apart).0)
    };
    let scores = |point| {
        (0..3)
            .map(|class| sizes[class].ln() - 0.5 * distance(point, means.row(class)))
            .collect()
    };
    let wanted: Vec<f64> = new
        .iter()
        .map(scores)
        .flat_map(normalised_exponentials)
        .collect();
    for rank in [Rank::Exact, Rank::Fixed(10)] {
        let model = fit(
            &data,
            &Options {
                rank,
                ..with_kernel("linear", fixed("discriminant:alpha=3"))
            },
        );
        assert_close(
            predict(&model, &new)
                .probabilities(&context())
                .unwrap()
                .values(),
            &wanted,
            1e-7,
        );
        // Two axes span the plane, so distances along them are Mahalanobis distances.
        let z = model
            .project(&vectors(&new), &context())
            .unwrap()
            .coordinates;
        let apart = [0, 1].map(|j| z.row(0)[j] - z.row(1)[j]);
        assert_close(
            &[dot(&apart, &apart)],
            &[distance(new.row(0), new.row(1))],
            1e-7,
        );
        let projection = model.project(&vectors(&means), &context()).unwrap();
        let between = [0, 1].map(|j| {
            (0..3)
                .map(|k| sizes[k] / total * projection.coordinates.row(k)[j].powi(2))
                .sum()
        });
        assert_close(&projection.eigenvalues, &between, 1e-7);
    }
    assert!(refusal(&data, &fixed("discriminant:alpha=1:components=3")).contains("at most 2"));
}

#[test]
fn probabilities_are_sound_on_tiny_and_separated_classes() {
    let new = Matrix::from_fn(60, 1, |i, _| i as f64 * 5.0 - 50.0);
    for (count, classes) in [(6, 3), (16, 2)] {
        let x = Matrix::from_fn(count, 1, |i, _| {
            (i % classes) as f64 * 100.0 + i as f64 * 0.01
        });
        let labels = Targets::Text((0..count).map(|i| (i % classes).to_string()).collect());
        let data = vectors(&x).with_targets(labels).unwrap();
        for learner in ["svc", "logistic", "logistic:c=1e9", "discriminant"] {
            let model = fit(
                &data,
                &Options {
                    learner: Some(learner.parse().unwrap()),
                    ..Options::default()
                },
            );
            assert!(
                (0..count).all(|i| predict(&model, &x).class(i) == i % classes),
                "{learner}"
            );
            let prediction = predict(&model, &new);
            for (i, p) in prediction
                .probabilities(&context())
                .unwrap()
                .iter()
                .enumerate()
            {
                assert!(
                    p.iter().all(|p| (0.0..=1.0).contains(p)) && argmax(p) == prediction.class(i),
                    "{learner}"
                );
                assert_close(&[p.iter().sum()], &[1.0], 1e-9);
            }
        }
    }
}
