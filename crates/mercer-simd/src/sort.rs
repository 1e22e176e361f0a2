//! Sorting floats as integers, whose comparisons the standard sort runs without branches.

/// Sorts `values` in the order of [`f32::total_cmp`].
pub fn sort(values: &mut [f32]) {
    let keys: &mut [i32] = bytemuck::cast_slice_mut(values);
    flip_negatives(keys);
    keys.sort_unstable();
    flip_negatives(keys);
}

/// The bits of negative floats count the wrong way. Flipping all but their sign mends that, and is
/// its own inverse.
fn flip_negatives(keys: &mut [i32]) {
    for key in keys {
        *key ^= (*key >> 31) & i32::MAX;
    }
}

#[test]
fn floats_of_both_signs_are_sorted() {
    let mut values = [0.5, -2.0, 0.0, 3.0, -0.25, f32::NEG_INFINITY];
    sort(&mut values);
    assert_eq!(values, [f32::NEG_INFINITY, -2.0, -0.25, 0.0, 0.5, 3.0]);
}
