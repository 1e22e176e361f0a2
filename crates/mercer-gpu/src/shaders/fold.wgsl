// The second half of a pair sum. The tiles left a sum for each held point, and one thread here adds
// those of one held piece, weighted by their masses.

@group(0) @binding(2) var<storage, read> sums: array<vec4<total>>;
@group(0) @binding(3) var<storage, read> held_bounds: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> results: array<total>;

// Quads are added in runs, and then the runs, so that neither sum is long.
const RUN = 16u;

@compute @workgroup_size(THREADS)
fn main(@builtin(global_invocation_id) thread: vec3<u32>) {
    let row = thread.x / block.held_pieces;
    if row >= block.rows {
        return;
    }
    let bounds = held_bounds[block.first_held_piece + thread.x % block.held_pieces];
    var sum = vec4<total>(0.0);
    for (var first = bounds.x; first < bounds.y; first += RUN) {
        var run = vec4<total>(0.0);
        for (var quad = first; quad < min(first + RUN, bounds.y); quad++) {
            let values = sums[row * block.held_quads + quad - block.first_held_quad];
            run = fma(values, vec4<total>(held[address(quad, MASS)]), run);
        }
        sum += run;
    }
    results[thread.x] = (sum.x + sum.y) + (sum.z + sum.w);
}
