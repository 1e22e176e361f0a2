//! Sorting that is compiled once.
//!
//! The standard library compiles some 8 KB of code for each comparison that it is given. These
//! functions share theirs, at the price of an indirect call for each comparison of items. A sort in
//! an inner loop calls the standard library itself.

use std::cmp::Ordering;

/// Puts numbers in rising order.
pub(crate) fn numbers(values: &mut [f64]) {
    values.sort_unstable_by(f64::total_cmp);
}

/// Puts `items` in rising order of their `value`. Equals keep their order.
pub(crate) fn by_value<T>(items: &mut [T], value: impl Fn(&T) -> f64) {
    let values: Vec<f64> = items.iter().map(value).collect();
    arrange(items, order_of(&values));
}

/// Likewise by a `key`.
pub(crate) fn by_key<T, K: Ord>(items: &mut [T], key: impl Fn(&T) -> K) {
    by(items, |a, b| key(a).cmp(&key(b)));
}

/// Likewise by a comparison.
pub(crate) fn by<T>(items: &mut [T], compare: impl Fn(&T, &T) -> Ordering) {
    let order = order_by(items.len(), &|a, b| compare(&items[a], &items[b]));
    arrange(items, order);
}

/// The places of `values`, from that of the least up. Equals keep their order.
pub(crate) fn order_of(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    order
}

/// Likewise for `count` places, given how two of them `compare`.
#[inline(never)]
pub(crate) fn order_by(count: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut order: Vec<usize> = (0..count).collect();
    order.sort_by(|&a, &b| compare(a, b));
    order
}

/// Moves the item at `order[i]` to the place i, by following each cycle of the permutation.
fn arrange<T>(items: &mut [T], mut order: Vec<usize>) {
    for start in 0..items.len() {
        let mut place = start;
        // A place that points to itself is done.
        let mut source = std::mem::replace(&mut order[place], place);
        while source != start {
            items.swap(place, source);
            place = source;
            source = std::mem::replace(&mut order[place], place);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::random::Random;

    #[test]
    fn items_end_as_the_standard_stable_sort_leaves_them() {
        let mut random = Random::new(0, "sort");
        for count in [0, 1, 2, 7, 300] {
            let items: Vec<(usize, usize)> = (0..count).map(|i| (random.below(9), i)).collect();
            let mut expected = items.clone();
            expected.sort_by_key(|&(key, _)| key);

            let mut keyed = items.clone();
            by_key(&mut keyed, |&(key, _)| key);
            assert_eq!(keyed, expected);
            let mut valued = items;
            by_value(&mut valued, |&(key, _)| key as f64);
            assert_eq!(valued, expected);
        }
    }
}
