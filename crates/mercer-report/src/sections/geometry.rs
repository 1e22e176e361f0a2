//! The examples as the kernel sees them: a kernel PCA map, and the Gram matrix.

use mercer::data::{Dataset, Inputs, Matrix, Precomputed};
use mercer::{Context, Options, Result, Spec};

use super::HALF_OF_PAGE;
use super::scatter::map;
use crate::draw::{
    CHARACTER_WIDTH, Colour, Point, label, longest, ramp_key, raster, rectangle, segments, svg,
};
use crate::markup::Markup;
use crate::page::{figure, or_reason, section};
use crate::sample::{Labels, runs_by_class, spaced_indices};
use crate::words::{clip, examples_shown, percent, short};

/// The most examples in the Gram matrix behind the map.
pub(crate) const MAX_SAMPLE: usize = 400;
/// The most rows of the matrix that are drawn, which leaves about two pixels to each.
const MAX_DRAWN: usize = 200;

// The picture of the matrix, in pixels.
const SIDE: f64 = 398.0;
const TOP: f64 = 4.0;
/// A class that takes less of a side than a line of text is not named.
const MIN_NAMED_BLOCK: f64 = 11.0;
const MAX_CLASS_NAME: usize = 16;

/// The map and the matrix of a sample, ordered by label, of `total` examples.
pub(crate) fn view(
    gram: &Matrix,
    labels: &Labels,
    total: usize,
    context: &Context,
) -> Result<Markup> {
    let map = or_reason("The map", pca_map(gram, labels, total, context))?;
    let figures = [map, gram_figure(gram, labels, total)];
    Ok(section("How the kernel sees the data", "", figures))
}

/// The first two kernel principal components of the examples of `gram`.
fn pca_map(gram: &Matrix, labels: &Labels, total: usize, context: &Context) -> Result<Markup> {
    let data = Dataset::new(Inputs::Precomputed(Precomputed::new(gram.clone())?))?;
    let mut options = Options::default();
    options.learner = Some(Spec::new("pca").with("components", 2));
    let (_, projection) = mercer::project(&data, &options, context)?;
    let points: Vec<Point> = projection
        .coordinates
        .iter()
        .map(|row| [row[0], row[1]])
        .collect();
    let title = |k: usize| {
        let share = percent(projection.shares[k]);
        format!("component {} ({share} of the variance)", k + 1)
    };
    let caption = format!(
        "{}. Close marks are alike. Classes that overlap here may part in further components.",
        examples_shown(gram.rows(), total)
    );
    let content = map([&title(0), &title(1)], &points, labels);
    Ok(figure("Kernel PCA map", content, &caption))
}

/// The stretch of each side of the picture that one class takes.
struct ClassBlock {
    name: String,
    start: f64,
    length: f64,
}

impl ClassBlock {
    /// The blocks of `rows`, which are ordered by class, that have room for a name.
    fn all(labels: &Labels, rows: &[usize]) -> Vec<Self> {
        let Labels::Classes { names, codes } = labels else {
            return Vec::new();
        };
        let mut blocks = Vec::new();
        let mut start = 0.0;
        for members in runs_by_class(rows, codes) {
            let length = SIDE * members.len() as f64 / rows.len() as f64;
            if length >= MIN_NAMED_BLOCK {
                let name = clip(&names[codes[members[0]]], MAX_CLASS_NAME);
                blocks.push(Self {
                    name,
                    start,
                    length,
                });
            }
            start += length;
        }
        blocks
    }

    /// The lines at which the block starts, and its name on both sides.
    fn draw(&self, left: f64) -> [Markup; 3] {
        let x = left + self.start;
        let y = TOP + self.start;
        let middle = self.length / 2.0;
        let characters_that_fit = ((self.length / CHARACTER_WIDTH) as usize).max(1);
        let dividers = segments([[[x, TOP], [x, TOP + SIDE]], [[left, y], [left + SIDE, y]]]);
        [
            dividers.class("divider").empty(),
            label([left - 5.0, y + middle])
                .class("end")
                .text(&self.name),
            label([x + middle, TOP + SIDE + 10.0]).text(clip(&self.name, characters_that_fit)),
        ]
    }
}

/// The 1st and 99th percentiles of the entries below the diagonal. The diagonal and a few extremes
/// would take up the whole range of shades.
fn shade_range(gram: &Matrix) -> [f64; 2] {
    // The first entry stands in for the rest when there is only one example.
    let mut values = vec![gram.row(0)[0]];
    for (i, row) in gram.iter().enumerate() {
        values.extend_from_slice(&row[..i]);
    }
    values.sort_by(f64::total_cmp);
    [1, 99].map(|percentile| values[values.len() * percentile / 100])
}

fn gram_figure(gram: &Matrix, labels: &Labels, total: usize) -> Markup {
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
    let rows = spaced_indices(gram.rows(), MAX_DRAWN);
    let blocks = ClassBlock::all(labels, &rows);
    let left = 8.0 + CHARACTER_WIDTH * longest(blocks.iter().map(|block| &block.name));
    let [_, height] = HALF_OF_PAGE;
    let [low, high] = shade_range(gram);
    let shade =
        |i: usize, j: usize| Colour::sequential((gram.row(rows[i])[rows[j]] - low) / (high - low));

    let mut marks = vec![
        raster([left, TOP], [SIDE; 2], rows.len(), shade),
        rectangle([left, TOP], [SIDE; 2]).class("frame").empty(),
    ];
    for block in &blocks {
        marks.extend(block.draw(left));
    }
    let title = label([left + SIDE / 2.0, height - 11.0]).class("title");
    marks.push(title.text(format!("examples on both axes, {order}")));

    let picture = svg([left + SIDE + 2.0, height], "the Gram matrix", marks);
    let low_end = format!("kernel value {}", short(low));
    let key = ramp_key(&low_end, &short(high), Colour::sequential);
    let caption = format!("{}. {guide}", examples_shown(rows.len(), total));
    figure("Gram matrix", [picture, key], &caption)
}
