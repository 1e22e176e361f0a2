// The functions that turn a squared distance or a phase into a value, four at a time.

const LOG2_E = 1.4426950408889634;
const LN_2 = 0.6931471805599453;
const PI = 3.141592653589793;

#if SINGLE
fn power_of_two(x: vec4<real>) -> vec4<real> {
    return exp2(x);
}

// log₂(1 + x) for x ≥ 0. The built-in has an absolute error, which a large exponent would magnify
// near 0. So there it is the series of 2·artanh(x / (2 + x)).
fn log2_1p(x: vec4<real>) -> vec4<real> {
    let small = min(x, vec4(0.25));
    let z = small / (2.0 + small);
    let zz = z * z;
    let series = 2.0 * LOG2_E * z * (1.0 + zz * (1.0 / 3.0 + zz * (0.2 + zz * (1.0 / 7.0))));
    return select(log2(1.0 + min(x, vec4(1e37))), series, x < vec4(0.25));
}
#end

#if DOUBLE
// No adapter has an exponential in f64. This is 2ⁿ·eʳ for a whole n, by the Taylor series of eʳ.
fn power_of_two(x: vec4<real>) -> vec4<real> {
    let bounded = max(x, vec4<real>(-1000.0));
    let whole = round(bounded);
    let r = (bounded - whole) * LN_2;
    var series = vec4<real>(1.0);
#each n 13
    series = fma(series, r * (1.0 / (13.0 - $n.0)), vec4<real>(1.0));
#end
    return select(ldexp(series, vec4<i32>(whole)), vec4<real>(0.0), x < vec4<real>(-1000.0));
}

// log₂(1 + x) for x ≥ 0: a guess in f32, plus the logarithm of the ratio that it leaves.
fn log2_1p(x: vec4<real>) -> vec4<real> {
    let argument = 1.0 + min(x, vec4<real>(1e37));
    let guess = vec4<real>(log2(vec4<f32>(argument)));
    let excess = argument * power_of_two(-guess) - 1.0;
    return guess + LOG2_E * excess * (1.0 - excess * (0.5 - excess * (1.0 / 3.0)));
}
#end

// The kernel at these squared distances. `Radial::parameters` makes the parameters.
#if GAUSSIAN
fn radial(squared: vec4<real>, parameters: vec4<real>) -> vec4<real> {
    return power_of_two(parameters.x * squared);
}
#end
#if LAPLACE
fn radial(squared: vec4<real>, parameters: vec4<real>) -> vec4<real> {
    return power_of_two(parameters.x * sqrt(squared));
}
#end
#if STUDENT
fn radial(squared: vec4<real>, parameters: vec4<real>) -> vec4<real> {
    return power_of_two(parameters.x * log2_1p(parameters.y * squared));
}
#end

#if WAVES
struct Wave {
    cosine: vec4<real>,
    sine: vec4<real>,
}

// The cosine and the sine of 2π·turns. The built-ins promise only 11 bits, so these are the Taylor
// series of half the angle, followed by the double-angle formulas.
fn wave(turns: vec4<real>) -> Wave {
    let half = PI * (turns - round(turns));
    let square = half * half;
    var cosine = vec4<real>(0.0);
    var sine = vec4<real>(0.0);
#each n WAVE_TERMS
    cosine = fma(cosine, square, vec4<real>(taylor_term(2u * (WAVE_TERMS - $nu) - 2u)));
    sine = fma(sine, square, vec4<real>(taylor_term(2u * (WAVE_TERMS - $nu) - 1u)));
#end
    sine *= half;
    return Wave(1.0 - 2.0 * sine * sine, 2.0 * sine * cosine);
}

// The coefficient of xⁿ in the series of cos x + sin x. The driver folds it to a constant.
fn taylor_term(n: u32) -> real {
    var term = real(1.0);
#each k 21
    term *= select(real(1.0), real(1.0 / ($k.0 + 1.0)), $ku < n);
#end
    return select(term, -term, (n & 2u) != 0u);
}
#end
