// Tiles of points with few coordinates. Held points stay in registers from first to last, and all
// threads read the same streamed quad from workgroup memory, which costs one broadcast.

var<workgroup> tile: array<vec4<real>, FIELDS * TILE_QUADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) workgroup: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    take_places(workgroup.x, thread);
#each h HELD
#each k DIM
    let x$h_$k = held_coordinate($hu, $ku);
#end
#end

    let bounds = streamed_bounds[block.first_streamed_piece + workgroup.y];
    for (var first = bounds.x; first < bounds.y; first += TILE_QUADS) {
        let quads = min(TILE_QUADS, bounds.y - first);
        for (var slot = thread; slot < FIELDS * TILE_QUADS; slot += THREADS) {
            let quad = first + min(slot % TILE_QUADS, quads - 1u);
            tile[slot] = streamed[address(quad, slot / TILE_QUADS)];
        }
        workgroupBarrier();

        for (var step = 0u; step < quads; step++) {
            // The remainder changes nothing, but shows the driver that no index needs checking.
            let q = step % TILE_QUADS;
#each h HELD
            var pairs$h = start_pairs($hu, tile[NORM * TILE_QUADS + q]);
#end
#each k DIM
            let y$k = tile[$ku * TILE_QUADS + q];
#each h HELD
            pairs$h = add_coordinate(pairs$h, x$h_$k, y$k);
#end
#end
#each h HELD
            use_pairs($hu, pairs$h, first + q, tile[MASS * TILE_QUADS + q]);
#end
        }
        end_tile();
        workgroupBarrier();
    }
    end_piece(workgroup.y);
}
