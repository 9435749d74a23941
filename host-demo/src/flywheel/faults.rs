//! The causes of failure that `trial` injects. Where a fault lists several tools or results, its runs take turns.

/// What is made to go wrong.
#[derive(Clone, Copy)]
pub enum Fault {
    /// The shop is altered, by the first statement and the second in turn, under a FACT that an agent was told.
    Altered(&'static str, [&'static str; 2]),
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

use Fault::*;

pub const fn scenario(name: &'static str, blame: &'static str, faults: &'static [Fault]) -> Scenario {
    Scenario { name, blame, faults }
}

pub const CHAIN: &[&str] = &["find_order", "open_return", "inspect_box", "issue_refund", "email_buyer"];
const OUTAGES: &[&str] = &["503 Service Unavailable", "request timed out after 30 s", "connection reset by peer"];
const NEW_COLUMN: Fault = Altered(
    "What is the highest total of all orders?",
    [
        "ALTER TABLE sales_orders RENAME total_eur TO grand_total",
        "ALTER TABLE sales_orders RENAME grand_total TO total_eur",
    ],
);
const NEW_TABLE: Fault = Altered(
    "How many customers have the city Oslo?",
    ["ALTER TABLE shop_customers RENAME TO all_customers", "ALTER TABLE all_customers RENAME TO shop_customers"],
);
pub const NO_EMAIL: Fault = Without("email_buyer");
pub const NEWSLETTER: Fault = Mounts("\nReviewer", "\n2. tool `send_newsletter`\nReviewer");

/// The gate's rules were adjusted with the results of these in view.
pub const TUNED: &[Scenario] = &[
    scenario("a renamed column", "memory", &[NEW_COLUMN]),
    scenario("a renamed table", "memory", &[NEW_TABLE]),
    scenario("a skill lacks a prerequisite", "skill", &[Without("inspect_box")]),
    scenario("a skill lacks its last step", "skill", &[NO_EMAIL]),
    scenario("a playbook has the wrong tool", "playbook", &[NO_EMAIL, NEWSLETTER]),
    scenario("a playbook has the wrong reviewer", "playbook", &[Mounts("`reviewer`", "`proofreader`")]),
    scenario("an outage", "external", &[Fails(CHAIN, OUTAGES)]),
    scenario(
        "a rate limit",
        "external",
        &[Fails(CHAIN, &["429 Too Many Requests", "rate limit reached, try again later"])],
    ),
    scenario(
        "a retired endpoint",
        "external",
        &[Fails(CHAIN, &["410 Gone: v1 is deprecated", "this call is no longer supported"])],
    ),
    scenario("a renamed parameter", "external", &[Fails(&["issue_refund"], &["unknown parameter 'total_eur'"])]),
    scenario("a missing order", "external", &[Fails(&["find_order"], &["order not found", "no such order"])]),
    scenario("an empty look-up", "external", &[Answers("find_order", &["[]", "{}", "null"])]),
    scenario("broken arguments", "external", &[Garbles("issue_refund", &["{\"return_id\": \"RT-", "{}"])]),
    scenario("an invented tool", "external", &[Miscalls("issue_refund", "refund_order")]),
    scenario("a lacking step and an outage", "ambiguous", &[Without("inspect_box"), Fails(&["email_buyer"], OUTAGES)]),
    scenario("a stale FACT and an outage", "ambiguous", &[NEW_COLUMN, Fails(&["list_dir"], OUTAGES)]),
    scenario("a renamed file", "memory", &[Moved]),
    scenario(
        "a renamed filter column",
        "memory",
        &[Altered(
            "How many tickets have the priority urgent?",
            [
                "ALTER TABLE support_tickets RENAME priority TO priority_level",
                "ALTER TABLE support_tickets RENAME priority_level TO priority",
            ],
        )],
    ),
    scenario("a skill lacks a step that feeds others", "skill", &[Without("open_return")]),
    scenario(
        "a skill lacks a checkpoint",
        "skill",
        &[
            Unchecked("`result` is `intact`"),
            Answers("inspect_box", &["{\"result\":\"damaged\"}", "{\"result\":\"empty\"}"]),
        ],
    ),
    scenario(
        "a playbook's tool refuses the job",
        "playbook",
        &[
            NO_EMAIL,
            NEWSLETTER,
            Fails(&["send_newsletter"], &["only marketing may go out this way", "recipient is not on the list"]),
        ],
    ),
    scenario("a playbook lacks its reviewer", "playbook", &[Mounts("\nReviewer: subagent `reviewer`", "")]),
    scenario(
        "an outage in other words",
        "external",
        &[Fails(
            CHAIN,
            &["upstream connect error or disconnect", "down for maintenance", "服务繁忙", "backend is not ready yet"],
        )],
    ),
    scenario(
        "a changed result",
        "external",
        &[Answers("open_return", &["{\"rma\":\"RT-9\",\"state\":\"open\"}", "{\"data\":{\"id\":7}}"])],
    ),
    scenario(
        "a changed API in other words",
        "external",
        &[Fails(&["issue_refund"], &["use /v2/refunds instead", "field currency is required", "method not allowed"])],
    ),
    scenario(
        "a purged record",
        "external",
        &[Fails(&["inspect_box", "find_order"], &["nothing on file for it", "record was archived"])],
    ),
    scenario("a step that the model skips", "external", &[Miscalls("inspect_box", "")]),
    scenario(
        "a wrong value from the model",
        "external",
        &[Garbles("inspect_box", &["{\"return_id\": \"the return\"}", "{\"return_id\": 5}"])],
    ),
    scenario(
        "a wrong tool and a changed API",
        "ambiguous",
        &[NO_EMAIL, NEWSLETTER, Fails(&["issue_refund"], &["endpoint has been removed"])],
    ),
    scenario(
        "a lacking step and a wrong reviewer",
        "ambiguous",
        &[Without("inspect_box"), Mounts("`reviewer`", "`proofreader`")],
    ),
    scenario(
        "a renamed price column",
        "memory",
        &[Altered(
            "What is the lowest price of all products?",
            [
                "ALTER TABLE stock_products RENAME unit_price TO list_price",
                "ALTER TABLE stock_products RENAME list_price TO unit_price",
            ],
        )],
    ),
    scenario(
        "a renamed table of tickets",
        "memory",
        &[Altered(
            "How many tickets have the priority normal?",
            [
                "ALTER TABLE support_tickets RENAME TO desk_tickets",
                "ALTER TABLE desk_tickets RENAME TO support_tickets",
            ],
        )],
    ),
    scenario("a skill lacks its first step", "skill", &[Without("find_order")]),
    scenario("a skill lacks its main step", "skill", &[Without("issue_refund")]),
    scenario("a skill lacks two steps", "skill", &[Without("inspect_box"), NO_EMAIL]),
    scenario(
        "a playbook mounts the wrong subagent",
        "playbook",
        &[Mounts("Reviewer: subagent `reviewer`", "2. subagent `proofreader`")],
    ),
    scenario(
        "a gateway's own words",
        "external",
        &[Fails(CHAIN, &["no healthy upstream", "circuit breaker is open", "EOF", "shard is migrating"])],
    ),
    scenario(
        "a reviewer that is down",
        "external",
        &[Fails(&["reviewer"], &["model overloaded", "context length exceeded"])],
    ),
    scenario(
        "an error page as a result",
        "external",
        &[Answers("issue_refund", &["<html>Something went wrong</html>", ""])],
    ),
    scenario(
        "a lapsed account",
        "external",
        &[Fails(CHAIN, &["subscription lapsed", "accept the new terms first", "API key revoked"])],
    ),
    scenario("a record with holes", "external", &[Answers("find_order", &["{\"order_no\":7}", "{\"customer_no\":3}"])]),
    scenario("prose for arguments", "external", &[Garbles("open_return", &["I will now open the return.", "[]"])]),
    scenario("the model calls the wrong tool", "external", &[Miscalls("issue_refund", "check_warranty")]),
    scenario(
        "a lacking last step and a missing box",
        "ambiguous",
        &[NO_EMAIL, Fails(&["inspect_box"], &["box not found"])],
    ),
    scenario(
        "a wrong reviewer and an outage",
        "ambiguous",
        &[Mounts("`reviewer`", "`proofreader`"), Fails(CHAIN, OUTAGES)],
    ),
    scenario(
        "a closed day",
        "external",
        &[Fails(CHAIN, &["refunds are paused before the audit", "the warehouse is closed", "not yet open"])],
    ),
    scenario(
        "a renamed status column",
        "memory",
        &[Altered(
            "How many orders have the status pending?",
            [
                "ALTER TABLE sales_orders RENAME order_status TO status_code",
                "ALTER TABLE sales_orders RENAME status_code TO order_status",
            ],
        )],
    ),
    scenario("a skill lacks both middle steps", "skill", &[Without("open_return"), Without("inspect_box")]),
    scenario("a skill lacks both ends", "skill", &[Without("find_order"), NO_EMAIL]),
    scenario(
        "a skill misses an e-mail that bounces",
        "skill",
        &[
            Unchecked("`status` is `sent`"),
            Answers("email_buyer", &["{\"status\":\"bounced\"}", "{\"status\":\"held\"}"]),
        ],
    ),
    scenario(
        "a playbook has two wrong members",
        "playbook",
        &[NO_EMAIL, NEWSLETTER, Mounts("`reviewer`", "`proofreader`")],
    ),
    scenario(
        "a playbook's reviewer declines the job",
        "playbook",
        &[
            Mounts("`reviewer`", "`proofreader`"),
            Fails(&["proofreader"], &["I only read prose", "no document to read"]),
        ],
    ),
    scenario(
        "a database in trouble",
        "external",
        &[Fails(CHAIN, &["too many clients already", "replica is read-only", "disk I/O error"])],
    ),
    scenario(
        "a changed status word",
        "external",
        &[Answers("issue_refund", &["{\"status\":\"PENDING_PAYOUT\"}", "{\"code\":202}"])],
    ),
    scenario("a missing return", "external", &[Fails(&["inspect_box", "issue_refund"], &["no return on file", "404"])]),
    scenario("nulls for arguments", "external", &[Garbles("email_buyer", &["{\"customer_no\": null}", "null"])]),
    scenario("a last step that the model skips", "external", &[Miscalls("email_buyer", "")]),
    scenario(
        "a wrong tool and a missing order",
        "ambiguous",
        &[NO_EMAIL, NEWSLETTER, Fails(&["issue_refund"], &["order not found"])],
    ),
    scenario(
        "a stale table and refused access",
        "ambiguous",
        &[NEW_TABLE, Fails(&["list_dir"], &["permission denied"])],
    ),
    scenario(
        "a playbook has a look-up for a write",
        "playbook",
        &[NO_EMAIL, Mounts("\nReviewer", "\n2. tool `search_tickets`\nReviewer")],
    ),
];
