// What every shader reads: the block to work on, and the held points. `points.rs` has the layout.

struct Block {
    first_held_quad: u32,
    held_quads: u32,
    first_held_piece: u32,
    held_pieces: u32,
    first_streamed_quad: u32,
    first_streamed_piece: u32,
    // The rows that the tiles write, each with one number for every held point.
    rows: u32,
    padding: u32,
}

@group(0) @binding(0) var<uniform> block: Block;
@group(0) @binding(1) var<storage, read> held: array<vec4<real>>;

// The fields that follow a point's coordinates.
const NORM = DIM;
const MASS = DIM + 1u;
const FIELDS = DIM + 2u;

// Where a field of a quad lies. A panel has eight quads.
fn address(quad: u32, field: u32) -> u32 {
    return ((quad >> 3u) * FIELDS + field) * 8u + (quad & 7u);
}
