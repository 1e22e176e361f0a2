//! A file of a cohort, with how it is read, as text from which another process can read the same
//! points.

use std::path::PathBuf;

use encoding_rs::Encoding;
use mercer::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::plan::{Contents, Member, Plan};
use crate::readers::source::Source;

#[derive(Serialize, Deserialize)]
struct Address {
    path: PathBuf,
    contents: Contents,
    plan: Plan,
    /// The name of the dialect's encoding.
    encoding: Option<String>,
}

/// `None` unless the member is a plain file.
pub(super) fn encode(member: &Member, plan: &Plan) -> Option<String> {
    let path = std::path::absolute(member.source.path()).ok()?;
    if !path.is_file() {
        return None;
    }
    let address = Address {
        path,
        contents: member.contents.clone(),
        plan: plan.clone(),
        encoding: plan.dialect.encoding.map(|it| it.name().to_owned()),
    };
    serde_json::to_string(&address).ok()
}

pub(super) fn decode(text: &str, context: &Context) -> Result<(Member, Plan)> {
    let address: Address = serde_json::from_str(text)
        .map_err(|error| Error::data(format!("a file's address is malformed: {error}")))?;
    let source = Source::new(&address.path, context).map_err(|error| {
        let path = address.path.display();
        error.at(format!("{path}, which every worker must see at this path"))
    })?;
    let member = Member {
        source: source.in_sheet(),
        contents: address.contents,
    };
    let mut plan = address.plan;
    if let Some(name) = address.encoding {
        plan.dialect.encoding = Encoding::for_label(name.as_bytes());
    }
    Ok((member, plan))
}
