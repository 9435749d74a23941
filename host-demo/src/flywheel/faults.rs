//! The causes of failure that `trial` injects. Where a fault lists several tools or results, its runs take turns.

/// What is made to go wrong.
#[derive(Clone, Copy)]
pub enum Fault {
    /// Under a FACT that this request is told, a table goes back and forth between two names.
    Table(&'static str, [&'static str; 2]),
    /// The same for a column of this table.
    Column(&'static str, &'static str, [&'static str; 2]),
    /// A handbook page is renamed under a FACT that lists it.
    Moved,
    /// The approved skill is edited to lose the step with this tool.
    Without(&'static str),
    /// The approved skill is edited to lose this checkpoint.
    Unchecked(&'static str),
    /// In the approved playbook, one text is replaced with another.
    Mounts(&'static str, &'static str),
    /// One of these tools fails with one of these errors.
    Fails(&'static [&'static str], &'static [&'static str]),
    /// The tool does nothing, and answers with one of these results.
    Answers(&'static str, &'static [&'static str]),
    /// The model writes these arguments for the tool.
    Garbles(&'static str, &'static [&'static str]),
    /// The model calls the first tool by the second name, or not at all if that is empty.
    Miscalls(&'static str, &'static str),
}

pub struct Scenario {
    pub name: &'static str,
    /// The right verdict.
    pub blame: &'static str,
    pub faults: &'static [Fault],
}

pub const fn scenario(name: &'static str, blame: &'static str, faults: &'static [Fault]) -> Scenario {
    Scenario { name, blame, faults }
}

pub const CHAIN: &[&str] = &["find_order", "open_return", "inspect_box", "issue_refund", "email_buyer"];
pub const NO_EMAIL: Fault = Fault::Without("email_buyer");
pub const NEWSLETTER: Fault = Fault::Mounts("\nReviewer", "\n2. tool `send_newsletter`\nReviewer");
