//! How each channel of an FCS file is stored, named and scaled.
//!
//! The keywords of channel n are `$PnN` (name), `$PnS` (marker), `$PnB` (bits), `$PnR` (range),
//! `$PnE` (amplification) and `$PnG` (gain).

use mercer::{Context, Result};
use rustc_hash::FxHashSet;

use super::keywords::Keywords;
use crate::limits;
use crate::readers::scalar::Scalar;
use crate::readers::spillover::without_compensation_mark;
use crate::wording::quoted;

pub(crate) struct Channel {
    pub(crate) name: String,
    /// What it is stained for, if the file says.
    pub(crate) marker: String,
    /// Whether its name or type says that it keeps a record, such as the time, and measures no cell.
    pub(crate) is_bookkeeping: bool,
    /// Whether its name says that it is compensated.
    pub(crate) is_compensated: bool,
    pub(super) scalar: Scalar,
    /// The bits of an integer that are within the range. Instruments keep flags in the others.
    pub(super) mask: u64,
    amplifier: Option<LogAmplifier>,
    gain: f64,
}

/// A stored value x stands for `at_zero` · 10^(`decades_per_step` · x).
#[derive(Clone, Copy)]
struct LogAmplifier {
    decades_per_step: f64,
    at_zero: f64,
}

impl Channel {
    pub(super) fn is_scaled(&self) -> bool {
        self.amplifier.is_some() || self.gain != 1.0
    }

    pub(super) fn is_logarithmic(&self) -> bool {
        self.amplifier.is_some()
    }

    /// Whether it measures scattered light, for which no stain is needed.
    pub(crate) fn is_scatter(&self) -> bool {
        let name = self.name.to_uppercase();
        let starts = ["FSC", "SSC", "FS ", "SS ", "FS-", "SS-"];
        starts.iter().any(|start| name.starts_with(start))
    }

    /// A stored value, with a logarithmic amplifier undone.
    pub(super) fn linear(&self, stored: f64) -> f64 {
        match self.amplifier {
            Some(log) => 10_f64.powf(log.decades_per_step * stored) * log.at_zero,
            None => stored,
        }
    }

    /// The scale value that a stored one stands for.
    pub(super) fn scale(&self, stored: f64) -> f64 {
        self.linear(stored) / self.gain
    }
}

pub(super) fn read(keywords: &Keywords, context: &Context) -> Result<Vec<Channel>> {
    let stated = keywords.require("$PAR")?;
    let count = stated.parse().unwrap_or(0);
    let limit = limits::CHANNELS;
    ensure!(
        (1..=limit).contains(&count),
        "$PAR is ",
        quoted(stated),
        ", and must be from 1 to the limit of {limit} channels"
    );
    let mut channels = Vec::new();
    for number in 1..=count {
        channels.push(read_channel(keywords, number)?);
    }
    strip_compensation_marks(&mut channels);
    rename_duplicates(&mut channels, context);
    Ok(channels)
}

/// Analysis software marks the channels that it has compensated. Without the mark, they match those
/// of other files.
fn strip_compensation_marks(channels: &mut [Channel]) {
    let mut names: FxHashSet<String> = channels.iter().map(|each| each.name.clone()).collect();
    for channel in channels {
        let Some(plain) = without_compensation_mark(&channel.name).map(str::to_owned) else {
            continue;
        };
        // A file may hold each channel twice. Its raw ones then keep their names, and may still be
        // compensated.
        channel.is_compensated = !names.contains(&plain);
        if !plain.is_empty() && names.insert(plain.clone()) {
            channel.name = plain;
        }
    }
}

fn rename_duplicates(channels: &mut [Channel], context: &Context) {
    let mut names = FxHashSet::default();
    for (channel, number) in channels.iter_mut().zip(1..) {
        if !names.insert(channel.name.clone()) {
            let renamed = format!("{}_{number}", channel.name);
            context.warn(format!(
                "two channels are called {}, so the later one is {}",
                quoted(&channel.name),
                quoted(&renamed)
            ));
            channel.name = renamed;
        }
    }
}

fn read_channel(keywords: &Keywords, number: usize) -> Result<Channel> {
    let key = |suffix: &str| format!("$P{number}{suffix}");
    let scalar = read_scalar(keywords, number)?;
    // The range is often nonsense in files of floats, which seldom need it.
    let range = numbers(keywords, &key("R")).unwrap_or_default();
    let range = range.first().copied().filter(|&range| range > 1.0);
    let ceiling = match (scalar, range) {
        (Scalar::Unsigned(_), Some(range)) => (range.ceil() as u64).checked_next_power_of_two(),
        _ => None,
    };
    // Floats are always stored linear, and a $PnE beside them is left over from the instrument.
    let amplifier = match scalar {
        Scalar::Unsigned(_) => read_amplifier(keywords, number, range)?,
        _ => None,
    };
    let name = match keywords.get(&key("N")) {
        Some(name) => name.to_owned(),
        None => format!("P{number}"),
    };
    let channel_type = keywords.get(&key("TYPE")).unwrap_or("");
    let is_time = name.eq_ignore_ascii_case("time") || channel_type.eq_ignore_ascii_case("time");
    let is_index = channel_type.eq_ignore_ascii_case("index");
    let is_bookkeeping = is_time || is_index || names_a_record(&name);
    let gain = if is_time {
        // Time is stored in steps of so many seconds.
        factor(keywords, "$TIMESTEP").map_or(1.0, f64::recip)
    } else if amplifier.is_some() {
        // $PnE alone gives the scale of a logarithmic channel.
        1.0
    } else {
        factor(keywords, &key("G"))?
    };
    Ok(Channel {
        name,
        marker: keywords.get(&key("S")).unwrap_or("").to_owned(),
        is_bookkeeping,
        is_compensated: false,
        scalar,
        mask: ceiling.map_or(u64::MAX, |ceiling| ceiling - 1),
        amplifier,
        gain,
    })
}

/// Whether a channel is called as instruments and analysis software call their clocks, counters
/// and numbers of samples.
fn names_a_record(name: &str) -> bool {
    const SUBJECTS: [&str; 9] = [
        "event", "cell", "sample", "file", "well", "tube", "row", "batch", "original",
    ];
    const RECORDS: [&str; 7] = ["#", "id", "no", "num", "number", "index", "count"];
    const CLOCKS: [&str; 6] = ["time", "timemsw", "timelsw", "timestamp", "tmsw", "tlsw"];

    let mut key = name.to_lowercase();
    key.retain(|character| character.is_alphanumeric() || character == '#');
    let is_numbering = |subject: &&str| match key.strip_prefix(subject) {
        Some(rest) => rest.is_empty() || RECORDS.contains(&rest),
        None => false,
    };
    // Miltenyi's instruments start theirs with `HDR-`. Our own channels come from the labels.
    let has_prefix = name.starts_with("HDR-") || name.starts_with("mercer_");
    has_prefix || CLOCKS.contains(&key.as_str()) || SUBJECTS.iter().any(is_numbering)
}

fn read_scalar(keywords: &Keywords, number: usize) -> Result<Scalar> {
    // Since FCS 3.2, a channel may have a type of its own.
    let data_type = match keywords.get(&format!("$P{number}DATATYPE")) {
        Some(data_type) => data_type.to_uppercase(),
        None => keywords.require("$DATATYPE")?.to_uppercase(),
    };
    let bits = keywords.require(&format!("$P{number}B"))?;
    match (data_type.as_str(), bits.parse().unwrap_or(0)) {
        ("I", bits @ 8..=64) if bits % 8 == 0 => Ok(Scalar::Unsigned(bits / 8)),
        ("F", 32) => Ok(Scalar::Single),
        ("D", 64) => Ok(Scalar::Double),
        _ => bail!(
            "channel {number} has data of type ",
            quoted(&data_type),
            " in ",
            quoted(bits),
            " bits; export it as whole bytes of integers, or as floats"
        ),
    }
}

/// `$PnE` holds the decades that the range spans, which are 0 if it is linear, and the value at 0.
fn read_amplifier(
    keywords: &Keywords,
    number: usize,
    range: Option<f64>,
) -> Result<Option<LogAmplifier>> {
    let key = format!("$P{number}E");
    match numbers(keywords, &key)?[..] {
        [decades, at_zero] if decades > 0.0 => {
            let Some(range) = range else {
                bail!("channel {number} is logarithmic but has no range; export it again")
            };
            Ok(Some(LogAmplifier {
                decades_per_step: decades / range,
                // Older writers put 0 where they mean 1.
                at_zero: if at_zero > 0.0 { at_zero } else { 1.0 },
            }))
        }
        [] | [_, _] | [0.0] => Ok(None),
        _ => bail!("{key} does not hold two numbers; export the file again"),
    }
}

/// A keyword's number if that is positive, and otherwise 1.
fn factor(keywords: &Keywords, key: &str) -> Result<f64> {
    Ok(match numbers(keywords, key)?[..] {
        [value, ..] if value > 0.0 => value,
        _ => 1.0,
    })
}

/// The comma-separated numbers of a keyword, of which an absent one has none.
fn numbers(keywords: &Keywords, key: &str) -> Result<Vec<f64>> {
    let Some(text) = keywords.get(key) else {
        return Ok(Vec::new());
    };
    let mut numbers = Vec::new();
    for item in text.split(',') {
        match item.trim().parse::<f64>() {
            Ok(number) if number.is_finite() => numbers.push(number),
            _ => bail!(
                "{key} is ",
                quoted(text),
                ", not a number; export the file again"
            ),
        }
    }
    Ok(numbers)
}
