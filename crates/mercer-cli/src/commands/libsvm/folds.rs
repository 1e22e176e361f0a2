//! The folds that LIBSVM draws on Linux, so that `-v` and `-b` give its figures.

use std::collections::VecDeque;

/// The stream of the GNU C library's unseeded `rand`: each word is the sum of those 3 and 31 places before it.
pub(super) struct Shuffler(VecDeque<u32>);

/// The rows to train on and to test on.
pub(super) struct Fold {
    pub(super) train: Vec<usize>,
    pub(super) test: Vec<usize>,
}

impl Shuffler {
    pub(super) fn new() -> Self {
        let powers =
            std::iter::successors(Some(1_u64), |power| Some(power * 16_807 % 2_147_483_647));
        let mut shuffler = Self(powers.take(31).map(|power| power as u32).collect());
        shuffler.0.rotate_left(3);
        for _ in 0..310 {
            shuffler.draw();
        }
        shuffler
    }

    fn draw(&mut self) -> usize {
        let word = self.0[0].wrapping_add(self.0[28]);
        self.0.pop_front();
        self.0.push_back(word);
        (word >> 1) as usize
    }

    pub(super) fn below(&mut self, bound: usize) -> usize {
        self.draw() % bound
    }

    /// Shuffles each stratum and gives each of `count` folds an even share of it. Empty folds are left out.
    pub(super) fn folds(
        &mut self,
        mut strata: Vec<Vec<usize>>,
        count: usize,
    ) -> impl Iterator<Item = Fold> + use<> {
        for rows in &mut strata {
            for place in 0..rows.len() {
                let other = place + self.below(rows.len() - place);
                rows.swap(place, other);
            }
        }
        let share = move |fold: usize| {
            let parts = strata
                .iter()
                .map(|rows| &rows[fold * rows.len() / count..(fold + 1) * rows.len() / count]);
            parts.flatten().copied().collect()
        };
        let shares: Vec<Vec<usize>> = (0..count)
            .map(share)
            .filter(|share: &Vec<_>| !share.is_empty())
            .collect();
        (0..shares.len()).map(move |fold| Fold {
            train: shares[..fold]
                .iter()
                .chain(&shares[fold + 1..])
                .flatten()
                .copied()
                .collect(),
            test: shares[fold].clone(),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_stream_is_that_of_the_c_library() {
        let mut shuffler = Shuffler::new();
        assert_eq!(
            [(); 3].map(|()| shuffler.draw()),
            [1_804_289_383, 846_930_886, 1_681_692_777]
        );
    }
}
