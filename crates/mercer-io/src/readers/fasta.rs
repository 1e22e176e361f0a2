//! FASTA: each record is a header line that starts with `>`, and then the lines of its sequence.

use mercer::Result;

use super::text::{self, Text};

#[derive(Default)]
pub(crate) struct Fasta {
    /// Each record's header, without the `>`.
    pub(crate) headers: Vec<String>,
    pub(crate) sequences: Vec<String>,
}

pub(crate) fn parse(text: Text) -> Result<Fasta> {
    let mut fasta = Fasta::default();
    text.for_each_line(|line| fasta.add_line(line))?;
    Ok(fasta)
}

impl Fasta {
    fn add_line(&mut self, line: &[u8]) -> Result<()> {
        match (line, self.sequences.last_mut()) {
            ([b'>', header @ ..], _) => {
                let header = text::normalize(header.trim_ascii());
                self.headers.push(header.into_owned());
                self.sequences.push(String::new());
            }
            ([b';' | b'#', ..], _) => {}
            (_, Some(sequence)) => {
                ensure!(
                    !line.contains(&b'>'),
                    "a `>` is inside a sequence; start each record on a line of its own"
                );
                sequence.extend(text::decode(line).split_whitespace());
            }
            (_, None) => bail!("a sequence comes before any `>` line; give each record one"),
        }
        Ok(())
    }
}
