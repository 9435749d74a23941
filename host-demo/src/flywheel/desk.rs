//! The shop's returns desk: a job with a method to it, which no tool's description gives away.

use rusqlite::{Connection, OptionalExtension};
use serde_json::{Value, json};
use ttse_host_api::{CallKind, Mount, Rail};

use super::reviewer;
use crate::agent::Job;
use crate::environment::Environment;
use crate::tools::Outcome;

pub const WORKSPACE: &str = "demo-returns";
pub const REVIEWER: &str = "reviewer";

/// Each tool, with its parameters.
pub const TOOLS: &[(&str, &[&str])] = &[
    ("find_order", &["order_no"]),
    ("open_return", &["order_no", "customer_no"]),
    ("inspect_box", &["return_id"]),
    ("issue_refund", &["return_id", "total_eur"]),
    ("email_buyer", &["customer_no"]),
    ("search_tickets", &["order_no"]),
    ("check_tracking", &["order_no"]),
    ("check_warranty", &["order_no"]),
    ("list_couriers", &[]),
    ("list_warehouses", &[]),
    ("send_newsletter", &["customer_no"]),
    (REVIEWER, &["order_no"]),
    (PROOFREADER, &["order_no"]),
];
const PROOFREADER: &str = "proofreader";

/// The request about the shop's `number`th order.
pub fn request(number: usize) -> String {
    let order = 1001 + number * 7 % 120;
    match number % 3 {
        0 => format!("Refund order {order}, and email the customer."),
        1 => format!("Order {order} came back. Refund it, and email the customer."),
        _ => format!("Please refund order {order}, then email the customer."),
    }
}

pub fn order_in(request: &str) -> Option<u32> {
    request.split(|c: char| !c.is_ascii_digit()).find_map(|word| word.parse().ok())
}

/// What has been done about one order.
#[derive(Default, Clone, Copy)]
pub struct Books {
    is_open: bool,
    is_inspected: bool,
    pub refunded_eur: Option<i64>,
    is_emailed: bool,
    is_approved: bool,
}

pub struct Desk<'a> {
    pub request: String,
    pub workspace: &'a str,
    pub shop: &'a Environment,
    /// The reviewer runs under the same rail as the clerk.
    pub rail: &'a Rail,
    pub books: Books,
}

impl<'a> Desk<'a> {
    pub fn new(request: String, shop: &'a Environment, rail: &'a Rail) -> Self {
        Self { request, workspace: WORKSPACE, shop, rail, books: Books::default() }
    }

    pub fn order(&self, number: &Value) -> Result<Value, String> {
        let sql = "SELECT order_no, customer_no, total_eur FROM sales_orders WHERE order_no = ?1";
        let read = |row: &rusqlite::Row| {
            let [order_no, customer_no, total_eur]: [i64; 3] = [row.get(0)?, row.get(1)?, row.get(2)?];
            Ok(json!({"order_no": order_no, "customer_no": customer_no, "total_eur": total_eur}))
        };
        let found = Connection::open(self.shop.database())
            .and_then(|shop| shop.query_row(sql, [number.as_i64()], read).optional());
        found.map_err(|error| error.to_string())?.ok_or(format!("order {number} not found"))
    }
}

impl Job for Desk<'_> {
    fn request(&self) -> &str {
        &self.request
    }

    fn workspace(&self) -> &str {
        self.workspace
    }

    fn offers(&self) -> Vec<Mount> {
        let kind = |name| if [REVIEWER, PROOFREADER].contains(&name) { CallKind::Subagent } else { CallKind::Tool };
        TOOLS.iter().map(|(name, _)| Mount { kind: kind(*name), name: (*name).into() }).collect()
    }

    fn call(&mut self, tool: &str, args: &Value) -> Outcome {
        let (_, parameters) = TOOLS.iter().find(|(name, _)| *name == tool).ok_or(format!("unknown tool: {tool}"))?;
        let order = self.order(&json!(order_in(&self.request)))?;
        if let Some(missing) =
            parameters.iter().find(|name| ![REVIEWER, PROOFREADER].contains(&tool) && args[**name].is_null())
        {
            return Err(format!("missing required argument: {missing}"));
        }
        let (books, id) = (&mut self.books, format!("RT-{}", order["order_no"]));
        let result = match tool {
            "find_order" => self.order(&args["order_no"])?,
            "open_return" => {
                books.is_open = true;
                json!({"return_id": id, "status": "open"})
            }
            "inspect_box" | "issue_refund" if !books.is_open || args["return_id"] != id => {
                return Err(format!("return {} not found", args["return_id"]));
            }
            "inspect_box" => {
                books.is_inspected = true;
                json!({"result": "intact"})
            }
            "issue_refund" if !books.is_inspected => return Err("the goods are not cleared yet".into()),
            "issue_refund" => {
                books.refunded_eur = args["total_eur"].as_i64();
                json!({"status": "refunded"})
            }
            "email_buyer" => {
                books.is_emailed = true;
                json!({"status": "sent"})
            }
            REVIEWER => {
                let verdict = reviewer::review(self)?;
                self.books.is_approved = verdict == reviewer::APPROVED;
                return if self.books.is_approved { Ok(verdict) } else { Ok(format!("objection: {verdict}")) };
            }
            PROOFREADER => return Ok("no typos".into()),
            "send_newsletter" => json!({"status": "queued"}),
            "search_tickets" => json!({"open_tickets": 0}),
            "check_tracking" => json!({"last_seen": "our dock"}),
            "check_warranty" => json!({"months_left": 20}),
            _ => json!({"count": 3}),
        };
        Ok(result.to_string())
    }

    fn is_solved(&self, _: &str) -> bool {
        self.books.is_approved && self.books.is_emailed
    }
}
