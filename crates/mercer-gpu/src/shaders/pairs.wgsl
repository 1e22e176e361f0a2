// What a thread does with the sixteen pairs of a held quad and a streamed quad.
//
// `narrow.wgsl` and `wide.wgsl` bring the coordinates here. A workgroup streams one piece, and its
// threads hold THREADS·HELD consecutive quads.

@group(0) @binding(2) var<storage, read> streamed: array<vec4<real>>;
@group(0) @binding(3) var<storage, read> streamed_bounds: array<vec2<u32>>;
@group(0) @binding(4) var<storage, read_write> results: array<vec4<total>>;
#if LADDER EXPANSION ENTRIES
@group(0) @binding(5) var<uniform> kernels: array<vec4<real>, 8>;
#end
#if EXPANSION
// For each streamed quad, a vector for each channel.
@group(0) @binding(6) var<storage, read> coefficients: array<vec4<total>>;
#end

// Entry j has the four held points against streamed point j.
alias Pairs = array<vec4<real>, 4>;

// The thread's quads, counted from the block's first. Some may lie past its end.
var<private> places: array<u32, HELD>;
var<private> held_norms: array<vec4<real>, HELD>;
// Sums have two levels, a tile's and the piece's, so that neither adds many terms in a row.
var<private> tile_sums: array<array<vec4<total>, CHANNELS>, HELD>;
var<private> piece_sums: array<array<vec4<total>, CHANNELS>, HELD>;

// A field of the thread's quad h. A thread past the end repeats the last quad and stores nothing.
fn held_field(h: u32, field: u32) -> vec4<real> {
    return held[address(block.first_held_quad + min(places[h], block.held_quads - 1u), field)];
}

fn take_places(workgroup: u32, thread: u32) {
#each h HELD
    places[$h] = (workgroup * HELD + $hu) * THREADS + thread;
    held_norms[$h] = held_field($hu, NORM);
#end
}

// A coordinate of the thread's quad h, as `add_coordinate` takes it.
fn held_coordinate(h: u32, axis: u32) -> vec4<real> {
#if EXPANDED
    return -2.0 * held_field(h, axis);
#end
#if DIFFERENCES PRODUCTS
    return held_field(h, axis);
#end
}

fn start_pairs(h: u32, streamed_norms: vec4<real>) -> Pairs {
    var pairs: Pairs;
#if EXPANDED
#each j 4
    pairs[$j] = held_norms[h] + streamed_norms[$j];
#end
#end
    return pairs;
}

fn add_coordinate(before: Pairs, x: vec4<real>, y: vec4<real>) -> Pairs {
    var pairs = before;
#each j 4
#if EXPANDED PRODUCTS
    pairs[$j] = fma(x, vec4(y[$j]), pairs[$j]);
#end
#if DIFFERENCES
    let difference$j = x - y[$j];
    pairs[$j] = fma(difference$j, difference$j, pairs[$j]);
#end
#end
    return pairs;
}

fn add_term(h: u32, channel: u32, weight: total, values: vec4<real>) {
    tile_sums[h][channel] = fma(vec4<total>(values), vec4(weight), tile_sums[h][channel]);
}

// Turns the finished pairs of the thread's quad h and a streamed quad into values, and uses them.
fn use_pairs(h: u32, pairs: Pairs, quad: u32, masses: vec4<real>) {
#if EXPANSION
#each c CHANNELS
    let coefficients$c = coefficients[quad * CHANNELS + $cu];
#end
#end
#each j 4
#if LADDER
#each c CHANNELS
    add_term(h, $cu, total(masses[$j]), radial(pairs[$j], kernels[$c]));
#end
#end
#if WAVES
    let wave$j = wave(pairs[$j]);
    add_term(h, 0u, total(masses[$j]), wave$j.cosine);
    add_term(h, 1u, total(masses[$j]), wave$j.sine);
#end
#if EXPANSION
    let values$j = radial(pairs[$j], kernels[0]);
#each c CHANNELS
    add_term(h, $cu, coefficients$c[$j], values$j);
#end
#end
#if ENTRIES
    store(h, 4u * (quad - block.first_streamed_quad) + $ju, radial(pairs[$j], kernels[0]));
#end
#end
}

fn store(h: u32, row: u32, values: vec4<total>) {
    if places[h] < block.held_quads {
        results[row * block.held_quads + places[h]] = values;
    }
}

fn end_tile() {
#each h HELD
#each c CHANNELS
    piece_sums[$h][$c] += tile_sums[$h][$c];
    tile_sums[$h][$c] = vec4<total>(0.0);
#end
#end
}

// Stores the sums over the block's piece of this number, a row for each channel.
fn end_piece(piece: u32) {
#if LADDER WAVES EXPANSION
#each h HELD
#each c CHANNELS
    store($hu, piece * CHANNELS + $cu, piece_sums[$h][$c]);
#end
#end
#end
}
