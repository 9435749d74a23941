//! The check of a TIP that gives an example: the call that settled a request.

use serde::{Deserialize, Serialize};

use crate::episode::call::{self, Call, Effect, Language, Usage, shell, sql};
use crate::episode::finding::Finding;
use crate::episode::{Place, Step, failure, record};

/// A longer call costs more to read than it saves.
const LONGEST: usize = 300;

/// The call that settled a request, with `?` for its values.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct WorkedCall {
    pub tool: String,
    pub call: String,
    /// The names in it. While one is known to be missing, the call is not shown.
    pub names: Vec<(Place, String)>,
}

impl WorkedCall {
    /// A tool with named arguments explains itself; a statement or a command is worth an example.
    pub fn of(step: &Step) -> Option<Self> {
        let text = call::main_text(&step.args)?;
        let read = Call::read(&step.tool, &step.args, &Default::default());
        let call = match step.language {
            Language::Sql if step.effect == Effect::Reads => sql::without_values(text),
            Language::Shell if !read.mentions.iter().any(|mention| mention.usage == Usage::Removes) => {
                shell::without_values(text, &read)
            }
            _ => return None,
        };
        let is_lookup = read.lookup.is_some() && step.action != "SELECT";
        let has_record = step.language == Language::Sql
            && call.split(|c: char| !c.is_alphanumeric() && c != '_').any(record::is_record);
        let is_bare = call.split(' ').filter(|word| *word != "?").count() < 2;
        let name = |finding: &Finding| match finding {
            Finding::Worked { places, name } => {
                Some(places.iter().map(|place| (place.clone(), name.clone())).collect::<Vec<_>>())
                    .filter(|all| all.len() == 1)
            }
            _ => None,
        };
        let names = step.findings.iter().filter_map(name).flatten().collect();
        (call.len() <= LONGEST && !is_lookup && !has_record && !is_bare && !failure::looks_failed(&step.output))
            .then(|| Self { tool: step.tool.clone(), call, names })
    }
}
