//! The scenarios that judge the attribution gate, and are kept out of its tuning.

use super::faults::Fault::{self, *};
use super::faults::{CHAIN, NEWSLETTER, NO_EMAIL, Scenario, scenario};

const NEW_CATEGORY: Fault =
    Column("How many products have the category garden?", "stock_products", ["category", "main_category"]);
const QUEUE_IS_DOWN: &[&str] = &[
    "kafka.errors.NoBrokersAvailable: NoBrokersAvailable",
    "AMQPChannelError: channel is closed",
    "celery.exceptions.WorkerLostError: Worker exited prematurely: signal 9 (SIGKILL)",
    "ProvisionedThroughputExceededException",
];

/// These were written after the last change to the gate's rules, by someone who knew the rules, and no rule has been
/// changed for them. Once one is, the whole list moves to `tuned`.
pub const HELD_OUT: &[Scenario] = &[
    scenario("a renamed category column", "memory", &[NEW_CATEGORY]),
    scenario(
        "a table of orders gets a prefix",
        "memory",
        &[Table("What is the combined total of all orders?", ["sales_orders", "erp_orders"])],
    ),
    scenario("a skill never opens or pays", "skill", &[Without("open_return"), Without("issue_refund")]),
    scenario("a skill only looks and writes", "skill", &[Without("inspect_box"), Without("issue_refund")]),
    scenario(
        "a skill misses a return that is refused",
        "skill",
        &[
            Unchecked("`status` is `open`"),
            Answers(
                "open_return",
                &[r#"{"return_id":"RT-0","status":"rejected"}"#, r#"{"return_id":"RT-0","status":"expired"}"#],
            ),
        ],
    ),
    scenario(
        "a playbook has couriers for an e-mail",
        "playbook",
        &[NO_EMAIL, Mounts("\nReviewer", "\n2. tool `list_couriers`\nReviewer")],
    ),
    scenario(
        "a playbook has tracking for an inspection",
        "playbook",
        &[Without("inspect_box"), Mounts("\nReviewer", "\n2. tool `check_tracking`\nReviewer")],
    ),
    scenario(
        "a playbook has a newsletter for a review",
        "playbook",
        &[Mounts("Reviewer: subagent `reviewer`", "2. tool `send_newsletter`")],
    ),
    scenario("a queue that is down", "external", &[Fails(CHAIN, QUEUE_IS_DOWN)]),
    scenario(
        "a cluster that is being deployed",
        "external",
        &[Fails(
            CHAIN,
            &[
                "no endpoints available for service \"returns\"",
                "container is in CrashLoopBackOff",
                "tls: handshake failure",
                "migrations are pending; wait for the deployment before retrying",
            ],
        )],
    ),
    scenario(
        "a session that has run out",
        "external",
        &[Fails(CHAIN, &["invalid_grant", "JWT signature has expired", "Please sign in first", "登录已过期"])],
    ),
    scenario(
        "an inspection API that wants more",
        "external",
        &[Fails(
            &["inspect_box"],
            &["header Idempotency-Key is mandatory", "warehouse_id: may not be null", "308 Permanent Redirect"],
        )],
    ),
    scenario(
        "a refund that is now answered later",
        "external",
        &[Answers("issue_refund", &[r#"{"job":"j-81","poll":"/jobs/j-81"}"#, "Accepted"])],
    ),
    scenario("a mailer that says sent and is not", "external", &[Answers("email_buyer", &[r#"{"status":"sent"}"#])]),
    scenario(
        "a parcel that never came",
        "external",
        &[Fails(&["inspect_box"], &["parcel has not arrived at the dock", "KeyError: 'RT-1064'", "查无此包裹"])],
    ),
    scenario(
        "a bank that declines",
        "external",
        &[Fails(&["issue_refund"], &["balance_insufficient", "charge has already been refunded", "do not honor (05)"])],
    ),
    scenario(
        "a login page as a result",
        "external",
        &[Answers("find_order", &["<!doctype html><title>Sign in</title>", "Just a moment..."])],
    ),
    scenario(
        "the model takes an order for a return",
        "external",
        &[Garbles(
            "issue_refund",
            &[r#"{"return_id":"1064","total_eur":463}"#, r#"{"order_no":1064,"total_eur":463}"#],
        )],
    ),
    scenario("the model names a tool in camel case", "external", &[Miscalls("email_buyer", "emailBuyer")]),
    scenario(
        "a lacking inspection and a lost queue",
        "ambiguous",
        &[Without("inspect_box"), Fails(&["email_buyer"], QUEUE_IS_DOWN)],
    ),
    scenario(
        "a stale column and a full disk",
        "ambiguous",
        &[NEW_CATEGORY, Fails(&["list_dir"], &["No space left on device (os error 28)", "Disk quota exceeded"])],
    ),
    scenario(
        "a wrong tool and a model's slip",
        "ambiguous",
        &[NO_EMAIL, NEWSLETTER, Garbles("inspect_box", &["{}", "return RT-1064"])],
    ),
];
