//! The source of each shader, specialised to its job, dimension and arithmetic.
//!
//! The files in `shaders/` are WGSL with two directives. Lines between `#if NAME` and `#end` are
//! kept if that switch is on. Lines between `#each i COUNT` and `#end` are repeated with `$i` as 0,
//! 1, and so on. Loops are written out in this way because an array stays in registers only while
//! all its indices are constants, and drivers differ in what they unroll.

use crate::arithmetic::{Family, Float};

/// The most sums that one pass keeps for a held point: bandwidths, or functions of an expansion.
pub(crate) const MOST_CHANNELS: usize = 8;
/// The threads of a workgroup. Every adapter allows 256.
pub(crate) const THREADS: usize = 128;
/// The most bytes of a point that a thread keeps in registers: 32 coordinates in f32.
const NARROW_BYTES: usize = 128;
/// The registers that a thread may spend on its held points and their sums, of about 255.
const REGISTERS: usize = 176;

/// What becomes of the distance, or the product, of a held point x and a streamed point y.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Mode {
    /// Channel c sums mass(y)·k_c(x, y) over a piece, for a ladder of kernels k_c.
    Ladder(Family),
    /// Channels 0 and 1 sum mass(y)·cos(2π x·y) and mass(y)·sin(2π x·y) over a piece.
    Waves,
    /// Channel c sums coefficient_c(y)·k(x, y) over a piece.
    Expansion(Family),
    /// Each k(x, y) is stored.
    Entries(Family),
}

/// Everything that a tile shader is specialised on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Tiles {
    pub(crate) mode: Mode,
    pub(crate) channels: usize,
    pub(crate) dim: usize,
    /// Whether a squared distance is ‖x‖² + ‖y‖² − 2x·y.
    pub(crate) expanded: bool,
    /// The type of points and kernel values.
    pub(crate) float: Float,
    /// The type of sums.
    pub(crate) sum_float: Float,
    /// Whether the held side is large enough to fill the GPU with two quads a thread.
    pub(crate) many_held: bool,
}

impl Tiles {
    /// Whether the held points fit in registers.
    fn is_narrow(&self) -> bool {
        self.dim * self.float.bytes() <= NARROW_BYTES
    }

    /// The quads that a thread holds. Two halve the reads of workgroup memory for each pair.
    pub(crate) fn held_quads(&self) -> usize {
        // A quad takes one register for each byte of its type, and each sum has two levels.
        let registers = self.dim * self.float.bytes() + 2 * self.channels * self.sum_float.bytes();
        let has_room = self.is_narrow() && 2 * registers <= REGISTERS;
        if self.many_held && has_room { 2 } else { 1 }
    }

    /// About how many f32 multiply-adds one pair costs.
    pub(crate) fn pair_cost(&self) -> f64 {
        // Most cards do f64 at a sixteenth of the speed or less, and have no f64 exponential.
        let (distance, channel) = match (self.float, self.sum_float) {
            (Float::Double, _) => (16.0, 400.0),
            (Float::Single, Float::Double) => (1.0, 40.0),
            (Float::Single, Float::Single) => (1.0, 8.0),
        };
        let operations = if self.expanded || self.mode == Mode::Waves {
            1.0
        } else {
            2.0
        };
        operations * distance * self.dim as f64 + channel * self.channels as f64
    }

    fn template(&self) -> Template {
        let (mode, family) = match self.mode {
            Mode::Ladder(family) => ("LADDER", Some(family)),
            Mode::Waves => ("WAVES", None),
            Mode::Expansion(family) => ("EXPANSION", Some(family)),
            Mode::Entries(family) => ("ENTRIES", Some(family)),
        };
        let mut switches = vec![mode];
        switches.extend(family.map(|family| match family {
            Family::Gaussian => "GAUSSIAN",
            Family::Laplace => "LAPLACE",
            Family::Student => "STUDENT",
        }));
        switches.push(match self.mode {
            Mode::Waves => "PRODUCTS",
            _ if self.expanded => "EXPANDED",
            _ => "DIFFERENCES",
        });
        switches.push(match self.float {
            Float::Single => "SINGLE",
            Float::Double => "DOUBLE",
        });
        // Taylor series of sin and cos on [−π/2, π/2] reach f32 in 7 terms and f64 in 11.
        let wave_terms = if self.float == Float::Single { 7 } else { 11 };
        // 16 quads of the widest narrow points take 9 KiB, and every adapter has 16.
        let tile_quads = if self.is_narrow() { 16 } else { 4 };
        let counts = vec![
            ("CHANNELS", self.channels),
            ("HELD", self.held_quads()),
            ("TILE_QUADS", tile_quads),
            ("WAVE_TERMS", wave_terms),
        ];
        Template { switches, counts }
    }
}

/// One compute shader.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Shader {
    /// Streams pieces past held points.
    Tiles(Tiles),
    /// Adds up the sums of those tiles over each held piece.
    Fold(Tiles),
}

impl Shader {
    pub(crate) fn source(&self) -> String {
        let (Self::Tiles(tiles) | Self::Fold(tiles)) = self;
        let mut files = vec![include_str!("shaders/layout.wgsl")];
        match self {
            Self::Fold(_) => files.push(include_str!("shaders/fold.wgsl")),
            Self::Tiles(_) => files.extend([
                include_str!("shaders/functions.wgsl"),
                include_str!("shaders/pairs.wgsl"),
                if tiles.is_narrow() {
                    include_str!("shaders/narrow.wgsl")
                } else {
                    include_str!("shaders/wide.wgsl")
                },
            ]),
        }
        let mut template = tiles.template();
        template
            .counts
            .extend([("DIM", tiles.dim), ("THREADS", THREADS)]);

        let name = |float: Float| format!("f{}", 8 * float.bytes());
        let mut source = String::new();
        if tiles.sum_float == Float::Double {
            source += "enable wgpu_f64;\n";
        }
        source += &format!("alias real = {};\n", name(tiles.float));
        source += &format!("alias total = {};\n", name(tiles.sum_float));
        for (name, count) in &template.counts {
            source += &format!("const {name} = {count}u;\n");
        }
        for file in files {
            source += &template.expand(&mut file.lines());
        }
        source
    }
}

/// The values that the directives of a file refer to.
struct Template {
    switches: Vec<&'static str>,
    counts: Vec<(&'static str, usize)>,
}

impl Template {
    /// Expands `lines`, up to the `#end` that closes the directive which they are in.
    fn expand(&self, lines: &mut std::str::Lines) -> String {
        let mut source = String::new();
        while let Some(line) = lines.next() {
            match line.split_whitespace().collect::<Vec<_>>()[..] {
                ["#end"] => break,
                ["#if", ref any_of @ ..] => {
                    let body = self.expand(lines);
                    if any_of.iter().any(|name| self.switches.contains(name)) {
                        source += &body;
                    }
                }
                ["#each", variable, count] => {
                    let body = self.expand(lines);
                    for index in 0..self.count(count) {
                        source += &body.replace(&format!("${variable}"), &index.to_string());
                    }
                }
                _ => source.extend([line, "\n"]),
            }
        }
        source
    }

    /// The value of a count's name, or of a number.
    fn count(&self, word: &str) -> usize {
        let named = self.counts.iter().find(|(name, _)| *name == word);
        let count = named.map(|&(_, count)| count).or(word.parse().ok());
        count.expect("the shaders name only counts that exist")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn directives_nest() {
        let template = Template {
            switches: vec!["ON"],
            counts: vec![("ROWS", 2)],
        };
        let file =
            "#each i ROWS\n#if OFF ON\n#each j 2\n$i$j\n#end\n#end\n#if OFF\nno\n#end\n#end\nlast";
        assert_eq!(template.expand(&mut file.lines()), "00\n01\n10\n11\nlast\n");
    }
}
