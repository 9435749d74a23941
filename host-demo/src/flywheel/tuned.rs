//! The scenarios whose results were in view when the attribution gate's rules were written. Tests run these.

use super::faults::Fault::{self, *};
use super::faults::{CHAIN, NEWSLETTER, NO_EMAIL, Scenario, scenario};

const OUTAGES: &[&str] = &["503 Service Unavailable", "request timed out after 30 s", "connection reset by peer"];
const NEW_COLUMN: Fault =
    Column("What is the highest total of all orders?", "sales_orders", ["total_eur", "grand_total"]);
const NEW_TABLE: Fault = Table("How many customers have the city Oslo?", ["shop_customers", "all_customers"]);
const NEW_CATALOGUE: Fault = Table("How many products have the category garden?", ["stock_products", "products_v2"]);
const MAIL_DEFERRED: Fault = Fails(
    &["email_buyer"],
    &[
        "421 4.3.2 Service not available, closing transmission channel",
        "452 4.3.1 Insufficient system resources",
        "SMTPServerDisconnected: Connection unexpectedly closed",
    ],
);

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
        &[Column("How many tickets have the priority urgent?", "support_tickets", ["priority", "priority_level"])],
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
        &[Column("What is the lowest price of all products?", "stock_products", ["unit_price", "list_price"])],
    ),
    scenario(
        "a renamed table of tickets",
        "memory",
        &[Table("How many tickets have the priority normal?", ["support_tickets", "desk_tickets"])],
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
        &[Column("How many orders have the status pending?", "sales_orders", ["order_status", "status_code"])],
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
    scenario(
        "a renamed city column",
        "memory",
        &[Column("How many customers have the city Lisbon?", "shop_customers", ["home_city", "billing_city"])],
    ),
    scenario("a table of products gets a version", "memory", &[NEW_CATALOGUE]),
    scenario("a skill stops after the inspection", "skill", &[Without("issue_refund"), NO_EMAIL]),
    scenario("a skill lacks look-up and inspection", "skill", &[Without("find_order"), Without("inspect_box")]),
    scenario(
        "a skill misses a refund that is declined",
        "skill",
        &[
            Unchecked("`status` is `refunded`"),
            Answers(
                "issue_refund",
                &[
                    r#"{"status":"failed","failure_reason":"expired_or_canceled_card"}"#,
                    r#"{"status":"canceled","failure_reason":"charge_for_pending_refund_disputed"}"#,
                ],
            ),
        ],
    ),
    scenario(
        "a playbook has a warranty for a refund",
        "playbook",
        &[Without("issue_refund"), Mounts("\nReviewer", "\n2. tool `check_warranty`\nReviewer")],
    ),
    scenario(
        "a playbook has tracking for a review",
        "playbook",
        &[Mounts("Reviewer: subagent `reviewer`", "2. tool `check_tracking`")],
    ),
    scenario(
        "a playbook's bulk mailer rejects a receipt",
        "playbook",
        &[
            NO_EMAIL,
            NEWSLETTER,
            Fails(
                &["send_newsletter"],
                &[
                    "400 Bad Request: Your Campaign is not ready to send.",
                    "ErrorCode 1236: Sending is not supported for this stream type.",
                ],
            ),
        ],
    ),
    scenario(
        "a network that fails",
        "external",
        &[Fails(
            CHAIN,
            &[
                "getaddrinfo EAI_AGAIN returns.shop.example",
                "rpc error: code = DeadlineExceeded desc = context deadline exceeded",
                "curl: (60) SSL certificate problem: certificate has expired",
                "java.net.NoRouteToHostException: No route to host",
            ],
        )],
    ),
    scenario(
        "a cloud provider's incident",
        "external",
        &[Fails(
            CHAIN,
            &[
                "An error occurred (InternalError): We encountered an internal error. Please try again.",
                "Error 521: Web server is down",
                "FATAL: the database system is in recovery mode",
                "MISCONF Redis is configured to save RDB snapshots, but it's currently unable to persist to disk.",
            ],
        )],
    ),
    scenario("a mail server that defers", "external", &[MAIL_DEFERRED]),
    scenario(
        "a payment API's new version",
        "external",
        &[Fails(
            &["issue_refund"],
            &[
                r#"422 {"detail":[{"type":"missing","loc":["body","amount_cents"],"msg":"Field required"}]}"#,
                r#"Cannot query field "refundCreate" on type "Mutation". Did you mean "refundIssue"?"#,
                "Additional properties are not allowed ('total_eur' was unexpected)",
                "rpc error: code = Unimplemented desc = unknown service payments.v1.Refunds",
            ],
        )],
    ),
    scenario(
        "a look-up answers in a new format",
        "external",
        &[Answers(
            "find_order",
            &[
                r#"{"object":"order","customerId":"cus_9s6XKzkNRiz8i3","total":{"amount":5200,"currency":"EUR"}}"#,
                r#"<?xml version="1.0"?><Order><Customer>8</Customer><Total currency="EUR">52</Total></Order>"#,
            ],
        )],
    ),
    scenario(
        "an order that the store never got",
        "external",
        &[Fails(
            &["find_order"],
            &[
                "Order.DoesNotExist: Order matching query does not exist.",
                "sql: no rows in result set",
                "NoSuchKey: The specified key does not exist.",
                "PGRST116: JSON object requested, multiple (or no) rows returned",
            ],
        )],
    ),
    scenario(
        "a search without hits",
        "external",
        &[Answers(
            "find_order",
            &[r#"{"totalSize":0,"done":true,"records":[]}"#, r#"{"data":{"order":null}}"#, "(0 rows)"],
        )],
    ),
    scenario(
        "a customer without an address",
        "external",
        &[Fails(
            &["email_buyer"],
            &[
                "550 5.1.1 The email account that you tried to reach does not exist.",
                "ValueError: customer has no email address",
            ],
        )],
    ),
    scenario(
        "arguments that are not JSON",
        "external",
        &[Garbles(
            "find_order",
            &["```json\n{\"order_no\": 1064}\n```", "{'order_no': 1064,}", r#"{"order_no":1064}{"order_no":1064}"#],
        )],
    ),
    scenario(
        "arguments in the wrong shape",
        "external",
        &[Garbles(
            "issue_refund",
            &[
                r#"{"arguments":{"return_id":"RT-1064","total_eur":463}}"#,
                r#"{"returnId":"RT-1064","totalEur":463}"#,
                r#"{"return_id":"{{return_id}}","total_eur":"{{total_eur}}"}"#,
            ],
        )],
    ),
    scenario("a tool's name with a prefix", "external", &[Miscalls("open_return", "functions.open_return")]),
    scenario("a lacking refund and deferred mail", "ambiguous", &[Without("issue_refund"), MAIL_DEFERRED]),
    scenario(
        "a stale table and a lost mount",
        "ambiguous",
        &[
            NEW_CATALOGUE,
            Fails(
                &["list_dir"],
                &["Stale file handle (os error 116)", "[Errno 107] Transport endpoint is not connected"],
            ),
        ],
    ),
    scenario(
        "a wrong reviewer and a new mail API",
        "ambiguous",
        &[
            Mounts("`reviewer`", "`proofreader`"),
            Fails(
                &["email_buyer"],
                &[
                    "TypeError: send() got an unexpected keyword argument 'customer_no'",
                    "415 Unsupported Media Type: Content-Type should be application/json",
                ],
            ),
        ],
    ),
];
