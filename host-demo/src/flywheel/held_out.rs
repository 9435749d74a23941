//! The scenarios that judge the attribution gate, and are kept out of its tuning.

use super::faults::Fault::{self, *};
use super::faults::{CHAIN, NEWSLETTER, NO_EMAIL, Scenario, scenario};

const NEW_CATALOGUE: Fault = Altered(
    "How many products have the category garden?",
    ["ALTER TABLE stock_products RENAME TO products_v2", "ALTER TABLE products_v2 RENAME TO stock_products"],
);
const MAIL_DEFERRED: Fault = Fails(
    &["email_buyer"],
    &[
        "421 4.3.2 Service not available, closing transmission channel",
        "452 4.3.1 Insufficient system resources",
        "SMTPServerDisconnected: Connection unexpectedly closed",
    ],
);

/// These were written without sight of the gate's rules, and no rule has been changed for them. Once one is, the
/// whole list moves to `faults::TUNED`.
pub const HELD_OUT: &[Scenario] = &[
    scenario(
        "a renamed city column",
        "memory",
        &[Altered(
            "How many customers have the city Lisbon?",
            [
                "ALTER TABLE shop_customers RENAME home_city TO billing_city",
                "ALTER TABLE shop_customers RENAME billing_city TO home_city",
            ],
        )],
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
