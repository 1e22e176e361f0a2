//! The examples as the kernel sees them: a map, and the matrix of their similarities.

use mercer::data::{Dataset, Inputs, Matrix, Precomputed};
use mercer::{Context, Options, Result, Spec};

use super::HALF;
use crate::draw::{
    CHARACTER, Colour, Plot, Point, class_key, extent, label, ramp_key, raster, rectangle,
    segments, svg,
};
use crate::markup::Markup;
use crate::page::{figure, or_why, section};
use crate::sample::{Labels, places};
use crate::words::{clip, percent, short, shown};

/// The most examples in the kernel matrix behind the map.
pub(crate) const SAMPLE: usize = 400;

/// The map and the matrix of a sample, ordered by label, of `all` examples.
pub(crate) fn view(
    gram: &Matrix,
    labels: &Labels,
    all: usize,
    context: &Context,
) -> Result<Markup> {
    let map = or_why(
        "The map",
        components(gram, labels, &shown(gram.rows(), all), context),
    )?;
    Ok(section(
        "How the kernel sees the data",
        "",
        [map, similarities(gram, labels, all)],
    ))
}

/// Draws `points` by their labels, and gives the key.
pub(crate) fn scatter(plot: &mut Plot, points: &[Point], labels: &Labels) -> Markup {
    match labels {
        Labels::Classes { names, codes } => {
            for class in 0..names.len() {
                plot.marks(
                    class,
                    points
                        .iter()
                        .zip(codes)
                        .filter(|pair| *pair.1 == class)
                        .map(|pair| *pair.0),
                );
            }
            class_key(names)
        }
        Labels::Values(values) => {
            let ([low, high], colour) = (extent(values.iter().copied()), |share| {
                Colour::amount(0.15 + 0.85 * share)
            });
            plot.dots(
                points
                    .iter()
                    .zip(values)
                    .map(|(&point, value)| (point, colour((value - low) / (high - low)))),
                6.0,
            );
            ramp_key(&format!("label {}", short(low)), &short(high), colour)
        }
        Labels::Unknown => {
            plot.marks(0, points.iter().copied());
            Markup::default()
        }
    }
}

/// Labelled points, with each class's name at its median if there are several but not too many.
pub(crate) fn map(titles: [&str; 2], points: &[Point], labels: &Labels) -> [Markup; 2] {
    let mut plot = Plot::around(HALF, titles, points);
    let key = scatter(&mut plot, points, labels);
    if let Labels::Classes { names, codes } = labels
        && (4..=12).contains(&names.len())
    {
        for (class, name) in names.iter().enumerate() {
            let median = |k: usize| {
                let mut own: Vec<f64> = points
                    .iter()
                    .zip(codes)
                    .filter(|pair| *pair.1 == class)
                    .map(|pair| pair.0[k])
                    .collect();
                own.sort_by(f64::total_cmp);
                own.get(own.len() / 2).copied()
            };
            median(0)
                .zip(median(1))
                .into_iter()
                .for_each(|at| plot.tag(at.into(), name));
        }
    }
    [plot.finish(), key]
}

/// The first two kernel principal components of the examples of `gram`.
fn components(gram: &Matrix, labels: &Labels, shown: &str, context: &Context) -> Result<Markup> {
    let (data, mut options) = (
        Dataset::new(Inputs::Precomputed(Precomputed::new(gram.clone())?))?,
        Options::default(),
    );
    options.learner = Some(Spec::new("pca").with("components", 2));
    let projection = mercer::project(&data, &options, context)?.1;
    let points: Vec<Point> = projection
        .coordinates
        .iter()
        .map(|row| [row[0], row[1]])
        .collect();
    let title = |k: usize| {
        format!(
            "component {} ({} of the variance)",
            k + 1,
            percent(projection.shares[k])
        )
    };
    let caption = format!(
        "{shown}. Close marks are alike. Classes that overlap here may part in further components."
    );
    Ok(figure(
        "Kernel PCA map",
        map([&title(0), &title(1)], &points, labels),
        &caption,
    ))
}

/// The matrix of examples that are ordered by label.
fn similarities(gram: &Matrix, labels: &Labels, all: usize) -> Markup {
    const SIDE: f64 = 398.0;
    let rows = places(gram.rows(), 200);
    // The diagonal and a few extremes would take up the whole range of shades.
    let mut values: Vec<f64> = (0..gram.rows())
        .flat_map(|i| gram.row(i)[..i.max(1)].iter().copied())
        .collect();
    values.sort_by(f64::total_cmp);
    let [low, high] = [1, 99].map(|percentile| values[values.len() * percentile / 100]);
    let (mut blocks, mut start) = (Vec::new(), 0.0);
    if let Labels::Classes { names, codes } = labels {
        for class in rows.chunk_by(|&a, &b| codes[a] == codes[b]) {
            let size = SIDE * class.len() as f64 / rows.len() as f64;
            blocks.extend((size >= 11.0).then(|| (clip(&names[codes[class[0]]], 16), start, size)));
            start += size;
        }
    }
    let left = 8.0
        + CHARACTER
            * blocks
                .iter()
                .map(|block| block.0.chars().count())
                .max()
                .unwrap_or(0) as f64;
    let shade =
        |i: usize, j: usize| Colour::amount((gram.row(rows[i])[rows[j]] - low) / (high - low));
    let mut marks = vec![
        raster([left, 4.0], [SIDE; 2], rows.len(), shade),
        rectangle([left, 4.0], [SIDE; 2]).class("frame").empty(),
    ];
    for (name, start, size) in blocks {
        let (x, y, fits) = (left + start, 4.0 + start, (size / CHARACTER) as usize);
        marks.push(
            segments([[[x, 4.0], [x, 4.0 + SIDE]], [[left, y], [left + SIDE, y]]])
                .class("divider")
                .empty(),
        );
        marks.push(label([left - 5.0, y + size / 2.0]).class("end").text(&name));
        marks.push(label([x + size / 2.0, SIDE + 14.0]).text(clip(&name, fits.max(1))));
    }
    let (order, guide) = match labels {
        Labels::Classes { .. } => (
            "by class",
            "Dark blocks on the diagonal are classes whose examples are alike.",
        ),
        Labels::Values(_) => (
            "by rising label",
            "A dark band along the diagonal means that alike examples have alike labels.",
        ),
        Labels::Unknown => ("as read", "A pale row is an example unlike the others."),
    };
    marks.push(
        label([left + SIDE / 2.0, HALF[1] - 11.0])
            .class("title")
            .text(format!("examples on both axes, {order}")),
    );
    let key = ramp_key(
        &format!("kernel value {}", short(low)),
        &short(high),
        Colour::amount,
    );
    let caption = format!("{}. {guide}", shown(rows.len(), all));
    figure(
        "Gram matrix",
        [
            svg([left + SIDE + 2.0, HALF[1]], "the Gram matrix", marks),
            key,
        ],
        &caption,
    )
}
