//! How each channel of an FCS file is stored, named and scaled.

use mercer::{Context, Result};
use rustc_hash::FxHashSet;

use super::keywords::Keywords;
use crate::error::quoted;
use crate::formats::scalar::Scalar;
use crate::limits;

pub(super) struct Channel {
    pub(super) name: String,
    pub(super) marker: String,
    pub(super) scalar: Scalar,
    /// The bits of an integer that are within the range. Instruments keep flags in the others.
    pub(super) mask: u64,
    pub(super) is_time: bool,
    pub(super) is_compensated: bool,
    /// For logarithmic amplification, the decades of one step and the value at 0.
    logarithm: Option<(f64, f64)>,
    gain: f64,
}

impl Channel {
    pub(super) fn is_scaled(&self) -> bool {
        self.logarithm.is_some() || self.gain != 1.0
    }

    pub(super) fn scale(&self, value: f64) -> f64 {
        self.logarithm
            .map_or(value, |(step, first)| 10_f64.powf(step * value) * first)
            / self.gain
    }
}

pub(super) fn read(keywords: &Keywords, context: &Context) -> Result<Vec<Channel>> {
    let count = keywords.require("$PAR")?;
    let Some(count) = count
        .parse::<usize>()
        .ok()
        .filter(|count| (1..=limits::CHANNELS).contains(count))
    else {
        bail!(
            "$PAR is {}, and must be from 1 to the limit of {} channels",
            quoted(count),
            limits::CHANNELS
        );
    };
    let mut channels = (1..=count)
        .map(|number| channel(keywords, number))
        .collect::<Result<Vec<_>>>()?;

    // Analysis software marks the channels that it has compensated. Without the mark they match other files'.
    let mut names: FxHashSet<String> = channels
        .iter()
        .map(|channel| channel.name.clone())
        .collect();
    for channel in &mut channels {
        let name = &channel.name;
        let prefixed = ["Comp-", "FJComp-", "Comp_"]
            .into_iter()
            .find_map(|mark| name.strip_prefix(mark));
        let plain = prefixed
            .or_else(|| name.strip_prefix('<')?.strip_suffix('>'))
            .map(str::to_owned);
        // A file may hold each channel twice. Its raw ones then keep their names, and may still be compensated.
        channel.is_compensated = plain.as_ref().is_some_and(|plain| !names.contains(plain));
        if let Some(plain) = plain.filter(|plain| !plain.is_empty() && names.insert(plain.clone()))
        {
            channel.name = plain;
        }
    }
    names.clear();
    for (channel, number) in channels.iter_mut().zip(1..) {
        if !names.insert(channel.name.clone()) {
            let (old, new) = (quoted(&channel.name), format!("{}_{number}", channel.name));
            context.observer().warn(&format!(
                "two channels are called {old}, so the later one is {}",
                quoted(&new)
            ));
            channel.name = new;
        }
    }
    Ok(channels)
}

fn channel(keywords: &Keywords, number: usize) -> Result<Channel> {
    let key = |letter: &str| format!("$P{number}{letter}");
    let numbers = |key: &str| -> Result<Vec<f64>> {
        let Some(text) = keywords.get(key) else {
            return Ok(Vec::new());
        };
        let all = text.split(',').map(|part| {
            part.trim()
                .parse()
                .ok()
                .filter(|value: &f64| value.is_finite())
        });
        let Some(all) = all.collect() else {
            bail!(
                "{key} is {}, not a number; export the file again",
                quoted(text)
            )
        };
        Ok(all)
    };
    let sort = keywords
        .get(&key("DATATYPE"))
        .map_or_else(|| keywords.require("$DATATYPE"), Ok)?
        .to_uppercase();
    let bits = keywords.require(&key("B"))?;
    let scalar = match (sort.as_str(), bits.parse().unwrap_or(0)) {
        ("I", bits @ 8..=64) if bits % 8 == 0 => Scalar::Unsigned(bits / 8),
        ("F", 32) => Scalar::Single,
        ("D", 64) => Scalar::Double,
        _ => bail!(
            "channel {number} has data of type {} in {} bits; export it as whole bytes of integers, or as floats",
            quoted(&sort),
            quoted(bits)
        ),
    };
    let range = numbers(&key("R"))
        .unwrap_or_default()
        .first()
        .copied()
        .filter(|&range| range > 1.0);
    let ceiling = range
        .filter(|_| sort == "I")
        .and_then(|range| (range.ceil() as u64).checked_next_power_of_two());
    let logarithm = match (numbers(&key("E"))?.as_slice(), range) {
        (&[decades, first], Some(range)) if decades > 0.0 => {
            Some((decades / range, if first > 0.0 { first } else { 1.0 }))
        }
        (&[decades, _], None) if decades > 0.0 => {
            bail!("channel {number} is logarithmic but has no range; export it again")
        }
        ([] | [_, _] | [0.0], _) => None,
        _ => bail!(
            "{} does not hold two numbers; export the file again",
            key("E")
        ),
    };
    let name = keywords
        .get(&key("N"))
        .map_or_else(|| format!("P{number}"), str::to_owned);
    let is_time = [Some(name.as_str()), keywords.get(&key("TYPE"))]
        .iter()
        .flatten()
        .any(|text| text.eq_ignore_ascii_case("time"));
    let positive = |key: &str| {
        Ok::<_, mercer::Error>(
            numbers(key)?
                .first()
                .copied()
                .filter(|&value| value > 0.0)
                .unwrap_or(1.0),
        )
    };
    let gain = if is_time {
        positive("$TIMESTEP").map_or(1.0, f64::recip)
    } else {
        positive(&key("G"))?
    };
    let (marker, mask) = (
        keywords.get(&key("S")).unwrap_or("").to_owned(),
        ceiling.map_or(u64::MAX, |top| top - 1),
    );
    Ok(Channel {
        name,
        marker,
        scalar,
        mask,
        is_time,
        is_compensated: false,
        logarithm,
        gain,
    })
}
