//! LIBSVM's model file: a header of named lines, `SV`, and a line for each support vector.
//!
//! A support vector's line begins with its coefficient against each other class, in the order of the classes.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::io::{self, Write};

use mercer::{Error, Function, Result};

use super::examples::stack;
use super::model::{Svm, pairs};
use super::parameters::{Family, Formulation, Kernel};
use super::probability::{MARKS, Probability};
use super::text::{General, Line, Real, exact, lines};

const KEYS: [&str; 13] = [
    "svm_type",
    "kernel_type",
    "degree",
    "gamma",
    "coef0",
    "nr_class",
    "total_sv",
    "rho",
    "label",
    "probA",
    "probB",
    "prob_density_marks",
    "nr_sv",
];

fn list(
    out: &mut dyn Write,
    key: &str,
    values: impl IntoIterator<Item = impl Display>,
) -> io::Result<()> {
    write!(out, "{key}")?;
    values
        .into_iter()
        .try_for_each(|value| write!(out, " {value}"))?;
    writeln!(out)
}

pub(super) fn write(svm: &Svm, out: &mut dyn Write) -> io::Result<()> {
    let Kernel {
        family,
        degree,
        gamma,
        offset,
    } = svm.kernel;
    writeln!(
        out,
        "svm_type {}",
        Formulation::NAMES[svm.formulation as usize]
    )?;
    writeln!(out, "kernel_type {}", Family::NAMES[family as usize])?;
    let keys = [
        ("degree", degree.into(), family.has_degree()),
        ("gamma", gamma, family.has_gamma()),
        ("coef0", offset, family.has_offset()),
    ];
    keys.into_iter()
        .filter(|key| key.2)
        .try_for_each(|(key, value, _)| list(out, key, [exact(value)]))?;
    let classes = if svm.formulation.classifies() {
        svm.classes.len()
    } else {
        2
    };
    writeln!(out, "nr_class {classes}\ntotal_sv {}", svm.support.len())?;
    list(
        out,
        "rho",
        svm.functions
            .iter()
            .map(|function| exact(0.0 - function.bias)),
    )?;
    if svm.formulation.classifies() {
        list(out, "label", &svm.classes)?;
    }
    match &svm.probability {
        Some(Probability::Sigmoids(sigmoids)) => {
            list(
                out,
                "probA",
                sigmoids.iter().map(|sigmoid| exact(0.0 - sigmoid[0])),
            )?;
            list(
                out,
                "probB",
                sigmoids.iter().map(|sigmoid| exact(0.0 - sigmoid[1])),
            )?;
        }
        Some(Probability::Laplace(sigma)) => list(out, "probA", [exact(*sigma)])?,
        Some(Probability::Marks(marks)) => {
            list(out, "prob_density_marks", marks.iter().copied().map(exact))?
        }
        None => {}
    }
    if svm.formulation.classifies() {
        list(out, "nr_sv", &svm.counts)?;
    }
    writeln!(out, "SV")?;
    write_support(svm, classes, out)
}

fn write_support(svm: &Svm, classes: usize, out: &mut dyn Write) -> io::Result<()> {
    let (width, mut coefficients) = (classes - 1, vec![0.0; svm.support.len() * (classes - 1)]);
    let starts = starts(&svm.counts, svm.support.len());
    for ((a, b), function) in pairs(classes).zip(&svm.functions) {
        for &(i, alpha) in &function.terms {
            coefficients[i * width + if i < starts[b] { b - 1 } else { a }] = alpha;
        }
    }
    let mut line = Vec::new();
    for i in 0..svm.support.len() {
        coefficients[i * width..][..width]
            .iter()
            .try_for_each(|&alpha| write!(line, "{} ", exact(alpha)))?;
        let (indices, values) = svm.support.row(i);
        indices
            .iter()
            .zip(values)
            .try_for_each(|(index, &value)| match svm.kernel.family {
                Family::Precomputed => write!(line, "0:{index} "),
                _ => write!(line, "{index}:{} ", General(value, 8)),
            })?;
        line.push(b'\n');
        out.write_all(&line)?;
        line.clear();
    }
    Ok(())
}

/// Where each class's support vectors start, and where the last ones end. A model without classes is laid out as two,
/// of which the first has all the vectors.
fn starts(counts: &[usize], total: usize) -> Vec<usize> {
    let counts = if counts.is_empty() {
        &[total, 0]
    } else {
        counts
    };
    counts.iter().fold(vec![0_usize], |mut starts, &count| {
        starts.push(starts[starts.len() - 1].saturating_add(count));
        starts
    })
}

struct Header<'a> {
    lines: BTreeMap<&'a str, Line<'a>>,
    /// The line `SV`.
    last: Line<'a>,
}

impl<'a> Header<'a> {
    fn read(all: &mut impl Iterator<Item = Result<Line<'a>>>) -> Result<Self> {
        let mut lines = BTreeMap::new();
        for line in all {
            let mut line = line?;
            match line.words.next() {
                Some("SV") => return line.clone().end().map(|()| Self { lines, last: line }),
                Some(key) if lines.contains_key(key) => {
                    return Err(line.error(format!("`{key}` is repeated; keep one")));
                }
                Some(key) if KEYS.contains(&key) => lines.insert(key, line),
                other => {
                    return Err(
                        line.unexpected(other, "a key of a LIBSVM model, such as `svm_type`")
                    );
                }
            };
        }
        Err(Error::data(
            "it ends before the line `SV`, so it is cut short or no LIBSVM model; copy it again",
        ))
    }

    fn line(&self, key: &str) -> Result<Line<'a>> {
        let missing = || {
            self.last.error(format!(
                "the header ends without `{key}`; mend the file, or write it again"
            ))
        };
        self.lines.get(key).cloned().ok_or_else(missing)
    }

    /// The only value after `key`, as `read` takes it.
    fn one<T>(&self, key: &str, wanted: &str, read: impl Fn(&str) -> Option<T>) -> Result<T> {
        let mut line = self.line(key)?;
        let word = line.words.next();
        let value = word
            .and_then(read)
            .ok_or_else(|| line.unexpected(word, wanted))?;
        line.end().map(|()| value)
    }

    fn named<T: Copy>(&self, key: &str, names: [&str; 5], all: [T; 5]) -> Result<T> {
        let find = |word: &str| {
            names
                .iter()
                .position(|&name| name == word)
                .map(|place| all[place])
        };
        self.one(key, &format!("one of {}", names.join(", ")), find)
    }

    fn whole(&self, key: &str, least: u32, most: u32) -> Result<u32> {
        let read = |word: &str| {
            word.parse()
                .ok()
                .filter(|value| (least..=most).contains(value))
        };
        self.one(key, &format!("a whole number from {least} to {most}"), read)
    }

    fn kernel(&self) -> Result<Kernel> {
        let family = self.named("kernel_type", Family::NAMES, Family::ALL)?;
        let mut kernel = Kernel {
            family,
            ..Kernel::DEFAULT
        };
        if family.has_degree() {
            kernel.degree = self.whole("degree", 0, 100)?;
        }
        if family.has_gamma() {
            let read = |word: &str| {
                word.parse()
                    .ok()
                    .map(|Real(gamma)| gamma)
                    .filter(|&gamma| gamma >= 0.0)
            };
            kernel.gamma = self.one("gamma", "a number of 0 or more", read)?;
        }
        if family.has_offset() {
            kernel.offset = self.line("coef0")?.reals(1)?[0];
        }
        Ok(kernel)
    }

    fn probability(&self, formulation: Formulation, pairs: usize) -> Result<Option<Probability>> {
        let has = |key| self.lines.contains_key(key);
        Ok(Some(
            if formulation.classifies() && (has("probA") || has("probB")) {
                let (slopes, offsets) = (
                    self.line("probA")?.reals(pairs)?,
                    self.line("probB")?.reals(pairs)?,
                );
                Probability::Sigmoids(
                    slopes
                        .iter()
                        .zip(offsets)
                        .map(|(slope, offset)| [-slope, -offset])
                        .collect(),
                )
            } else if formulation.regresses() && has("probA") {
                Probability::Laplace(self.line("probA")?.reals(1)?[0])
            } else if formulation == Formulation::OneClass && has("prob_density_marks") {
                Probability::Marks(self.line("prob_density_marks")?.reals(MARKS)?)
            } else {
                return Ok(None);
            },
        ))
    }
}

/// The `index:value` words that end a support vector's line.
fn vector(mut line: Line, family: Family) -> Result<(Vec<u32>, Vec<f64>)> {
    let (mut indices, mut values) = (Vec::new(), Vec::new());
    while let Some(word) = line.words.next() {
        let entry = word
            .split_once(':')
            .and_then(|(index, value)| index.parse().ok().zip(value.parse().ok()));
        let Some((index, Real(value))) = entry.filter(|entry| indices.last() < Some(&entry.0))
        else {
            return Err(line.unexpected(
                Some(word),
                "INDEX:VALUE, with a rising index and a finite value",
            ));
        };
        indices.push(index);
        values.push(value);
    }
    match (family, &indices[..], &values[..]) {
        (Family::Precomputed, [0], &[serial])
            if serial >= 1.0 && f64::from(serial as u32) == serial =>
        {
            Ok((vec![serial as u32], vec![1.0]))
        }
        (Family::Precomputed, ..) => {
            Err(line.error("a precomputed kernel's support vector must be 0:SERIAL; mend it"))
        }
        _ => Ok((indices, values)),
    }
}

/// Reads a model file. Every count in it is compared with what follows, and none sets the size of anything.
pub(super) fn parse(bytes: &[u8]) -> Result<Svm> {
    let mut lines = lines(bytes);
    let header = Header::read(&mut lines)?;
    let (formulation, kernel) = (
        header.named("svm_type", Formulation::NAMES, Formulation::ALL)?,
        header.kernel()?,
    );
    let (least, most) = if formulation.classifies() {
        (1, 65_535)
    } else {
        (2, 2)
    };
    let size = header.whole("nr_class", least, most)? as usize;
    let total = header.whole("total_sv", 0, u32::MAX)? as usize;
    let rho = header.line("rho")?.reals(size * (size - 1) / 2)?;
    let (mut classes, mut counts) = (Vec::new(), Vec::new());
    if formulation.classifies() {
        classes = header
            .line("label")?
            .values(size, "a whole number for each class")?;
        counts = header
            .line("nr_sv")?
            .values(size, "a count for each class")?;
        if (1..size).any(|i| classes[..i].contains(&classes[i])) {
            return Err(header
                .line("label")?
                .error("a label is repeated; mend the file, or write it again"));
        }
    }
    let (probability, starts) = (
        header.probability(formulation, rho.len())?,
        starts(&counts, total),
    );
    if starts[size] != total {
        return Err(header.line("nr_sv")?.error(format!(
            "the counts do not add up to total_sv, {total}; mend them"
        )));
    }

    let (mut coefficients, mut vectors) = (Vec::new(), Vec::new());
    for line in lines {
        let mut line = line?;
        if vectors.len() == total {
            return Err(line.error(format!(
                "there are more support vectors than total_sv, {total}; mend the file"
            )));
        }
        (1..size).try_for_each(|_| line.real().map(|alpha| coefficients.push(alpha)))?;
        vectors.push(vector(line, kernel.family)?);
    }
    if vectors.len() < total {
        let found = vectors.len();
        let fault = format!(
            "total_sv is {total}, but {found} support vectors follow, so the file is cut short"
        );
        return Err(header
            .line("total_sv")?
            .error(format!("{fault}; copy it again")));
    }
    let side = |class: usize, column: usize| {
        let coefficients = &coefficients;
        (starts[class]..starts[class + 1]).map(move |i| (i, coefficients[i * (size - 1) + column]))
    };
    let function = |((a, b), rho): ((usize, usize), f64)| {
        Function::new(side(a, b - 1).chain(side(b, a)), -rho)
    };
    let functions = pairs(size).zip(rho).map(function).collect();
    Ok(Svm {
        formulation,
        kernel,
        classes,
        counts,
        support: stack(vectors)?,
        functions,
        probability,
    })
}

#[cfg(test)]
mod tests {
    use super::super::folds::Shuffler;
    use super::super::probe::probe_libsvm;
    use super::*;

    const THREE: &str = "svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 0.5\ncoef0 1\nnr_class 3\ntotal_sv 4\n\
        rho 0.25 -1 0\nlabel 7 -2 3\nprobA -1 -2 -3\nprobB 0.5 0 1\nnr_sv 2 1 1\nSV\n\
        1 0 1:0.5 3:-1 \n0.5 2 2:1 \n-1.5 4 \n-2 -4 1:1e-05 \n";

    fn text(svm: &Svm) -> Vec<u8> {
        let mut bytes = Vec::new();
        write(svm, &mut bytes).unwrap();
        bytes
    }

    #[test]
    fn coefficients_reach_their_pairs_and_are_written_back() {
        let svm = parse(THREE.as_bytes()).unwrap();
        let terms: Vec<_> = svm
            .functions
            .iter()
            .map(|function| &function.terms[..])
            .collect();
        assert_eq!(
            terms,
            [
                &[(0, 1.0), (1, 0.5), (2, -1.5)][..],
                &[(1, 2.0), (3, -2.0)],
                &[(2, 4.0), (3, -4.0)]
            ]
        );
        assert_eq!(text(&svm), THREE.as_bytes());
    }

    #[test]
    fn faults_name_their_line() {
        let cases = [
            ("nr_class 3", "nr_class 60000", "line 8"),
            ("total_sv 4", "total_sv 4000000000", "line 12"),
            ("gamma 0.5", "gamma nan", "line 4"),
            ("gamma 0.5\n", "", "line 12"),
            ("label 7 -2", "label 7 7", "line 9"),
            ("1:0.5 3", "3:0.5 3", "line 14"),
            ("-2 -4 1:1e-05 \n", "", "line 7"),
            ("1e-05 \n", "1", "line 17"),
        ];
        for (old, new, place) in cases {
            let error = parse(THREE.replace(old, new).as_bytes())
                .unwrap_err()
                .to_string();
            assert!(error.starts_with(&format!("{place}:")), "{new}: {error}");
        }
        assert!((0..THREE.len()).all(|length| parse(&THREE.as_bytes()[..length]).is_err()));
    }

    #[test]
    fn a_corrupt_file_is_refused_or_is_a_sound_model() {
        let pieces = [
            "",
            "0",
            "1",
            "-",
            ":",
            " ",
            "\n",
            "e99",
            "4294967295",
            "99999999999999999999",
            "nan",
            "SV\n",
            "é",
        ];
        let (mut random, mut sound, context) = (Shuffler::new(), 0, mercer::Context::default());
        for _ in 0..5000 {
            let mut bytes = THREE.as_bytes().to_vec();
            for _ in 0..=random.below(2) {
                let at = random.below(bytes.len() - 2);
                bytes.splice(
                    at..at + random.below(3),
                    pieces[random.below(pieces.len())].bytes(),
                );
            }
            sound += usize::from(probe_libsvm(&bytes, &context));
        }
        assert!((50..2500).contains(&sound), "{sound}");
    }
}
