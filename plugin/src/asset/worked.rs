//! The check of a TIP that gives an example: the call that settled a request.

use serde::{Deserialize, Serialize};

use crate::episode::call::{self, Effect, Language, Usage, shell, sql};
use crate::episode::personal::Personal;
use crate::episode::{Place, Role, Step, failure, record};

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
        let read = step.call();
        let call = match step.language {
            Language::Sql if step.effect == Effect::Reads => sql::without_values(text),
            Language::Shell if !read.mentions.iter().any(|mention| mention.usage == Usage::Removes) => {
                shell::without_values(text, &read)
            }
            _ => return None,
        };
        let is_lookup = read.lookup.is_some() && !step.selects_rows();
        let has_record = step.language == Language::Sql
            && call.split(|c: char| !c.is_alphanumeric() && c != '_').any(record::is_record);
        let is_bare = call.split(' ').filter(|word| *word != "?").count() < 2;
        let placed = step.worked().filter(|(places, _)| places.len() == 1);
        let names = placed.map(|(places, name)| (places[0].clone(), name.clone())).collect();
        (call.len() <= LONGEST && !is_lookup && !has_record && !is_bare && !failure::looks_failed(&step.output))
            .then(|| Self { tool: step.tool.clone(), call, names })
    }

    /// Whether a path, an alias or another word of the agent's choosing is called after the people of its task.
    pub fn gives_away(&self, step: &Step, personal: &Personal) -> bool {
        let is_given = |role: Role| role.is_schema() || matches!(role, Role::Program | Role::Flag | Role::Command);
        let mut given = if step.language == Language::Sql { sql::vocabulary(&self.call) } else { Vec::new() };
        given.extend(step.worked().filter(|(places, _)| is_given(places[0].role)).map(|(_, name)| name.clone()));
        let is_chosen = |word: &&str| !given.iter().any(|name| name.eq_ignore_ascii_case(word));
        let words =
            self.call.split(|c: char| !c.is_alphanumeric() && c != '_' && (c != '-' || step.language == Language::Sql));
        words.filter(is_chosen).any(|word| personal.gives_away(word))
            || self.names.iter().any(|(place, name)| personal.is_named(place, name))
    }
}
