//! The files of a bag, with how they are read, as text from which another process can read the same
//! points.

use std::path::PathBuf;

use encoding_rs::Encoding;
use mercer::{Context, Error, Result};
use serde::{Deserialize, Serialize};

use super::plan::{Contents, Member, Plan};
use crate::readers::source::Source;

#[derive(Serialize, Deserialize)]
struct Address {
    files: Vec<(PathBuf, Contents)>,
    plan: Plan,
    /// The name of the dialect's encoding.
    encoding: Option<String>,
}

/// `None` unless all members are plain files.
pub(super) fn encode(members: &[Member], plan: &Plan) -> Option<String> {
    let mut files = Vec::new();
    for member in members {
        let path = std::path::absolute(member.source.path()).ok();
        files.push((path.filter(|it| it.is_file())?, member.contents.clone()));
    }
    let address = Address {
        files,
        plan: plan.clone(),
        encoding: plan.dialect.encoding.map(|it| it.name().to_owned()),
    };
    serde_json::to_string(&address).ok()
}

pub(super) fn decode(text: &str, context: &Context) -> Result<(Vec<Member>, Plan)> {
    let address: Address = serde_json::from_str(text)
        .map_err(|error| Error::data(format!("a file's address is malformed: {error}")))?;
    let mut members = Vec::new();
    for (path, contents) in address.files {
        let source = Source::new(&path, context).map_err(|error| {
            let path = path.display();
            error.at(format!("{path}, which every worker must see at this path"))
        })?;
        let source = source.in_sheet();
        members.push(Member { source, contents });
    }
    let mut plan = address.plan;
    if let Some(name) = address.encoding {
        plan.dialect.encoding = Encoding::for_label(name.as_bytes());
    }
    Ok((members, plan))
}
