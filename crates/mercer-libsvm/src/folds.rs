//! The folds that LIBSVM draws on Linux, so that `-v` and `-b` give its figures.

use std::collections::VecDeque;

/// Each word of the GNU C library's `rand` is the sum of those that lie these distances before it.
const SHORT_LAG: usize = 3;
const LONG_LAG: usize = 31;
/// The first words are the powers of this multiplier by this modulus, when the seed is 1.
const SEED_MULTIPLIER: u64 = 16_807;
const SEED_MODULUS: u64 = (1 << 31) - 1;
/// The number of words that the C library throws away after seeding.
const WARM_UP: usize = 10 * LONG_LAG;

/// The stream of the GNU C library's unseeded `rand`.
pub(crate) struct Shuffler {
    /// The last `LONG_LAG` words, the oldest first.
    words: VecDeque<u32>,
}

/// The rows to train on and to test on.
pub(crate) struct Fold {
    pub(crate) train: Vec<usize>,
    pub(crate) test: Vec<usize>,
}

impl Shuffler {
    pub(crate) fn new() -> Self {
        let mut words = VecDeque::new();
        let mut power = 1;
        for _ in 0..LONG_LAG {
            words.push_back(power as u32);
            power = power * SEED_MULTIPLIER % SEED_MODULUS;
        }
        words.rotate_left(SHORT_LAG);
        let mut shuffler = Self { words };
        for _ in 0..WARM_UP {
            shuffler.draw();
        }
        shuffler
    }

    fn draw(&mut self) -> usize {
        let word = self.words[0].wrapping_add(self.words[LONG_LAG - SHORT_LAG]);
        self.words.pop_front();
        self.words.push_back(word);
        // `rand` drops the lowest bit.
        (word >> 1) as usize
    }

    pub(crate) fn below(&mut self, bound: usize) -> usize {
        self.draw() % bound
    }

    fn shuffle(&mut self, rows: &mut [usize]) {
        for i in 0..rows.len() {
            let other = i + self.below(rows.len() - i);
            rows.swap(i, other);
        }
    }

    /// Shuffles each stratum and gives each of `count` folds an even share of it. Empty folds are
    /// left out.
    pub(crate) fn folds(
        &mut self,
        mut strata: Vec<Vec<usize>>,
        count: usize,
    ) -> impl Iterator<Item = Fold> + use<> {
        for rows in &mut strata {
            self.shuffle(rows);
        }
        let mut test_sets = vec![Vec::new(); count];
        for (fold, test_set) in test_sets.iter_mut().enumerate() {
            for rows in &strata {
                let share = fold * rows.len() / count..(fold + 1) * rows.len() / count;
                test_set.extend_from_slice(&rows[share]);
            }
        }
        test_sets.retain(|test_set| !test_set.is_empty());
        // One at a time, as all the training sets of leave-one-out would take quadratic memory.
        (0..test_sets.len()).map(move |fold| {
            let others = test_sets[..fold].iter().chain(&test_sets[fold + 1..]);
            Fold {
                train: others.flatten().copied().collect(),
                test: test_sets[fold].clone(),
            }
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
