//! LIBSVM's model file: a header of named lines, `SV`, and a line for each support vector.
//!
//! The support vectors come class by class. Each line begins with the vector's coefficient against
//! each other class, in the order of the classes. A model without classes is laid out as one of
//! two, of which the first has all the vectors.

mod header;
mod read;
mod write;

pub(crate) use read::parse;
pub(crate) use write::write;

/// Where each class's support vectors start, and where the last ones end.
fn class_starts(support_counts: &[usize], total: usize) -> Vec<usize> {
    if support_counts.is_empty() {
        return vec![0, total, total];
    }
    let mut starts = vec![0];
    let mut end = 0_usize;
    for &count in support_counts {
        end = end.saturating_add(count);
        starts.push(end);
    }
    starts
}

/// The column in which a support vector of `class` has its coefficient against `other`.
fn coefficient_column(class: usize, other: usize) -> usize {
    // No class has a column against itself.
    if other > class { other - 1 } else { other }
}

/// A model of three classes, with every line that a classifier's header can have.
#[cfg(test)]
pub(crate) const THREE_CLASSES: &str = "\
    svm_type c_svc\nkernel_type polynomial\ndegree 2\ngamma 0.5\ncoef0 1\nnr_class 3\ntotal_sv 4\n\
    rho 0.25 -1 0\nlabel 7 -2 3\nprobA -1 -2 -3\nprobB 0.5 0 1\nnr_sv 2 1 1\nSV\n\
    1 0 1:0.5 3:-1 \n0.5 2 2:1 \n-1.5 4 \n-2 -4 1:1e-05 \n";

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn coefficients_reach_their_pairs_and_are_written_back() {
        let svm = parse(THREE_CLASSES.as_bytes()).unwrap();
        assert_eq!(svm.functions.len(), 3);
        assert_eq!(svm.functions[0].terms, [(0, 1.0), (1, 0.5), (2, -1.5)]);
        assert_eq!(svm.functions[1].terms, [(1, 2.0), (3, -2.0)]);
        assert_eq!(svm.functions[2].terms, [(2, 4.0), (3, -4.0)]);
        let mut bytes = Vec::new();
        write(&svm, &mut bytes).unwrap();
        assert_eq!(bytes, THREE_CLASSES.as_bytes());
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
            let text = THREE_CLASSES.replace(old, new);
            let error = parse(text.as_bytes()).unwrap_err().to_string();
            assert!(error.starts_with(&format!("{place}:")), "{new}: {error}");
        }
    }

    #[test]
    fn a_file_cut_short_anywhere_is_refused() {
        for length in 0..THREE_CLASSES.len() {
            assert!(parse(&THREE_CLASSES.as_bytes()[..length]).is_err());
        }
    }
}
