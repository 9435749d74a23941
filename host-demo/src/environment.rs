//! The agent's world: a small shop's SQLite database and files, in a temporary folder.

use std::fs;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rusqlite::Connection;
use tempfile::TempDir;

const DATABASE: &str = "
CREATE TABLE shop_customers (customer_no INTEGER PRIMARY KEY, full_name TEXT, home_city TEXT);
CREATE TABLE sales_orders (order_no INTEGER PRIMARY KEY, customer_no INTEGER, order_status TEXT, total_eur INTEGER);
CREATE TABLE stock_products (sku TEXT PRIMARY KEY, product_name TEXT, category TEXT, unit_price INTEGER);
CREATE TABLE support_tickets (ticket_no INTEGER PRIMARY KEY, order_no INTEGER, priority TEXT);

CREATE TEMP TABLE numbers AS WITH RECURSIVE up(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM up LIMIT 120) SELECT n FROM up;
INSERT INTO shop_customers SELECT n, 'Customer ' || n,
    CASE WHEN n % 3 = 0 THEN 'Lisbon' WHEN n % 4 = 0 THEN 'Oslo' ELSE 'Turin' END FROM numbers WHERE n <= 40;
INSERT INTO sales_orders SELECT 1000 + n, 1 + n * 7 % 40,
    CASE WHEN n % 11 = 0 THEN 'returned' WHEN n % 5 = 0 THEN 'pending' ELSE 'shipped' END, 15 + n * 37 % 480 FROM numbers;
INSERT INTO stock_products SELECT 'P-' || n, 'Product ' || n,
    CASE WHEN n % 3 = 0 THEN 'garden' ELSE 'kitchen' END, 4 + n * 13 % 90 FROM numbers WHERE n <= 25;
INSERT INTO support_tickets SELECT n, 1000 + n * 6,
    CASE WHEN n % 4 = 0 THEN 'urgent' ELSE 'normal' END FROM numbers WHERE n <= 18;
";

const FILES: [(&str, &str); 4] = [
    ("handbook/returns-policy.md", "Goods may be sent back within 30 days of delivery.\n"),
    ("handbook/shipping-policy.md", "Delivery is free for orders above 60 euros.\n"),
    ("handbook/warranty-policy.md", "Every product is covered for 24 months.\n"),
    ("reports/last-year.csv", "quarter,revenue\nQ1,20410\nQ2,23980\nQ3,22150\nQ4,31720\n"),
];

/// A fresh shop. Every one starts out the same, and is erased when dropped.
pub struct Environment {
    folder: TempDir,
}

impl Environment {
    pub fn new() -> Result<Self> {
        let environment = Self { folder: TempDir::new().context("cannot make a temporary folder for the shop")? };
        environment.alter(DATABASE)?;
        for (name, text) in FILES {
            let path = environment.files().join(name);
            path.parent().map(fs::create_dir_all).transpose()?;
            fs::write(path, text)?;
        }
        Ok(environment)
    }

    pub fn database(&self) -> PathBuf {
        self.folder.path().join("shop.db")
    }

    /// The folder that the file tools see.
    pub fn files(&self) -> PathBuf {
        self.folder.path().join("files")
    }

    /// Changes the database behind the agent's back.
    pub fn alter(&self, statements: &str) -> Result<()> {
        Ok(Connection::open(self.database())?.execute_batch(&format!("BEGIN; {statements}; COMMIT"))?)
    }
}
