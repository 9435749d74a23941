//! The few forms of request that the explorer understands. They give it the user's words, never a real name.

/// What is being asked.
pub enum Request<'a> {
    /// How many THINGS have the ATTRIBUTE VALUE?
    Count { things: &'a str, attribute: &'a str, value: &'a str },
    /// What is the highest ATTRIBUTE of all THINGS? Also: lowest, combined.
    Aggregate { function: &'static str, attribute: &'a str, things: &'a str },
    /// What does the FOLDER say about TOPIC?
    Read { folder: &'a str, topic: &'a str },
    /// Export the THINGS to PATH.
    Export { things: &'a str, path: &'a str },
}

impl<'a> Request<'a> {
    pub fn read(text: &'a str) -> Option<Self> {
        Some(match *text.trim_end_matches(['?', '.']).split(' ').collect::<Vec<_>>() {
            ["How", "many", things, "have", "the", attribute, value] => Self::Count { things, attribute, value },
            ["What", "is", "the", extreme, attribute, "of", "all", things] => {
                let functions = [("highest", "max"), ("lowest", "min"), ("combined", "sum")];
                Self::Aggregate { function: functions.iter().find(|(word, _)| *word == extreme)?.1, attribute, things }
            }
            ["What", "does", "the", folder, "say", "about", topic] => Self::Read { folder, topic },
            ["Export", "the", things, "to", path] => Self::Export { things, path },
            _ => return None,
        })
    }
}
