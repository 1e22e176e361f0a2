// Tiles of points with many coordinates. Here it is the pairs that stay in registers, as in a
// matrix product, while the coordinates pass by a slice at a time. A thread holds one quad.

const SLICE = 64u;

var<workgroup> tile: array<vec4<real>, SLICE * TILE_QUADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    take_places(workgroup.x, thread);

    let bounds = streamed_bounds[block.first_streamed_piece + workgroup.y];
    let last = bounds.y - 1u;
    for (var first = bounds.x; first <= last; first += TILE_QUADS) {
        // A tile that passes the end of the piece repeats its last quad, and leaves it unused.
#each q TILE_QUADS
        var pairs$q = start_pairs(0u, streamed[address(min(first + $qu, last), NORM)]);
#end
        for (var first_axis = 0u; first_axis < DIM; first_axis += SLICE) {
            let axes = min(SLICE, DIM - first_axis);
            for (var slot = thread; slot < axes * TILE_QUADS; slot += THREADS) {
                let quad = min(first + slot % TILE_QUADS, last);
                tile[slot] = streamed[address(quad, first_axis + slot / TILE_QUADS)];
            }
            workgroupBarrier();

            // Four axes a step, so that the loads of all four are under way together.
            for (var axis = 0u; axis + 4u <= axes; axis += 4u) {
                // The mask changes nothing, but shows the driver that no index needs checking.
                let row = axis & (SLICE - 4u);
#each k 4
                let x$k = held_coordinate(0u, first_axis + axis + $ku);
#end
#each k 4
#each q TILE_QUADS
                pairs$q = add_coordinate(pairs$q, x$k, tile[(row + $ku) * TILE_QUADS + $qu]);
#end
#end
            }
            for (var axis = axes & ~3u; axis < axes; axis++) {
                let x = held_coordinate(0u, first_axis + axis);
#each q TILE_QUADS
                pairs$q = add_coordinate(pairs$q, x, tile[axis * TILE_QUADS + $qu]);
#end
            }
            workgroupBarrier();
        }
#each q TILE_QUADS
        if first + $qu <= last {
            use_pairs(0u, pairs$q, first + $qu, streamed[address(first + $qu, MASS)]);
        }
#end
        end_tile();
    }
    end_piece(workgroup.y);
}
