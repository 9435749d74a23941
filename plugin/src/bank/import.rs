//! Reads an export into a bank: a row at a time, all or nothing. What the bank already has stays as it is.

use std::cell::Cell as Counter;
use std::io::{self, BufRead, BufReader, Read};

use serde::de::{DeserializeOwned, Error as _, SeqAccess, Visitor};
use serde::{Deserializer as _, Serialize};
use serde_json::{Map, Value};

use super::export::{DERIVED, HEADER, LOCAL_META, Rows, SEQ};
use super::ledger::MIGRATIONS;
use super::store::{Cell, Row};
use super::tables::{Column, Table, tables};
use super::tallies::Sums;
use super::{Bank, BankError, Ledger};
use crate::asset::{Asset, AssetId, Change, Evidence, Status, Version};
use crate::clock::Time;
use crate::episode::Episode;
use crate::episode::escalation::Escalation;
use crate::episode::failure::Failure;
use crate::episode::feedback::Feedback;
use crate::episode::figures::Figures;
use crate::text::head;

/// Many times the largest episode.
const LONGEST_ROW: usize = 64 << 20;
const NOT_AN_EXPORT: &str = "a file that `ttse export` wrote (`ttse learn` reads runs, documents and other banks)";

#[derive(Debug, thiserror::Error)]
pub enum ImportError {
    #[error(transparent)]
    Bank(#[from] BankError),
    #[error("it cannot be read: {0}")]
    Read(#[from] io::Error),
    #[error("it is saved as UTF-16; save it as UTF-8, or let `ttse export FILE` write the file")]
    Utf16,
    #[error("it is empty or cut short ({0})")]
    CutShort(serde_json::Error),
    #[error("{0}")]
    Content(serde_json::Error),
}

#[derive(Debug, Default, Serialize)]
pub struct Imported {
    pub added: Rows,
    /// The assets that the bank had in another state, and keeps so.
    pub differing: u64,
    /// The assets that break an ontology pack, and arrive retired.
    pub refused: u64,
    /// The assets that were active without the approval that this bank asks for, and arrive proposed.
    pub waiting: u64,
}

pub fn import(bank: &Bank, file: impl Read) -> Result<Imported, ImportError> {
    let row_bytes = Counter::new(0);
    let mut file = BufReader::new(Limited { file, row_bytes: &row_bytes });
    match file.fill_buf()? {
        [0xef, 0xbb, 0xbf, ..] => file.consume(3),
        [0xff, 0xfe, ..] | [0xfe, 0xff, ..] => return Err(ImportError::Utf16),
        _ => {}
    }
    let tables = tables()?;
    let read = |ledger: &mut Ledger| {
        let is_new = ledger.query("SELECT id FROM episodes LIMIT 1", &[], Ok)?.is_empty();
        let importer = Importer {
            ledger,
            tables: &tables,
            row_bytes: &row_bytes,
            is_new,
            sums: Sums::default(),
            imported: Imported::default(),
        };
        let mut json = serde_json::Deserializer::from_reader(file);
        let imported = json.deserialize_seq(importer).and_then(|imported| json.end().map(|()| imported));
        imported
            .map_err(|error| if error.is_eof() { ImportError::CutShort(error) } else { ImportError::Content(error) })
    };
    bank.write(|ledger| ledger.in_bulk(read))
}

/// Refuses to read more of one row than a row can hold.
struct Limited<'a, R> {
    file: R,
    row_bytes: &'a Counter<usize>,
}

impl<R: Read> Read for Limited<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.row_bytes.get() > LONGEST_ROW {
            return Err(io::Error::other(format!("a row is longer than {} MiB", LONGEST_ROW >> 20)));
        }
        self.file.read(buffer).inspect(|read| self.row_bytes.set(self.row_bytes.get() + read))
    }
}

struct Importer<'a, 'l> {
    ledger: &'a mut Ledger<'l>,
    tables: &'a [Table],
    row_bytes: &'a Counter<usize>,
    /// The bank has seen no task, so it takes on the settings of the exported one, and the key of its hashes.
    is_new: bool,
    sums: Sums,
    imported: Imported,
}

/// What is wrong with a row. The parser adds its line.
type Flaw = Box<dyn std::error::Error>;

impl<'de> Visitor<'de> for Importer<'_, '_> {
    type Value = Imported;

    fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str(NOT_AN_EXPORT)
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut rows: A) -> Result<Imported, A::Error> {
        let (format, known) =
            (rows.next_element::<Value>()?.and_then(|first| first[HEADER].as_u64()), MIGRATIONS.len());
        let found = format.ok_or_else(|| A::Error::custom(format!("expected {NOT_AN_EXPORT}")))? as usize;
        if found > known {
            return Err(A::Error::custom(BankError::Newer { found, known }));
        }
        while let Some(element) = rows.next_element::<Map<String, Value>>()? {
            self.row_bytes.set(0);
            for (table, row) in element {
                self.take(&table, &row)
                    .map_err(|fault| A::Error::custom(format!("{fault}, in a row of {:?}", head(&table, 40))))?;
            }
        }
        self.admit_assets().and_then(|()| self.sums.store(self.ledger)).map_err(A::Error::custom)?;
        Ok(self.imported)
    }
}

impl Importer<'_, '_> {
    fn take(&mut self, name: &str, row: &Value) -> Result<(), Flaw> {
        let table = self.tables.iter().find(|table| table.name == name && name != DERIVED).ok_or("no such table")?;
        if let Some(unknown) = row.as_object().ok_or("expected an object")?.keys().find(|key| !table.has(key)) {
            return Err(format!("no such column as {:?}", head(unknown, 40)).into());
        }
        let seq = self.ledger.seq()?;
        let cell = |column: &Column| if column.name == SEQ { Ok(seq.into()) } else { cell(column, &row[&column.name]) };
        let cells: Vec<Cell> = table.columns.iter().map(cell).collect::<Result<_, _>>()?;
        check_body(name, row)?;
        let text = |column: &str| row[column].as_str().unwrap_or_default();
        match name {
            "meta" if LOCAL_META.contains(&text("key")) || !self.is_new => return Ok(()),
            "meta" => return Ok(self.ledger.set_meta(text("key"), text("value"))?),
            // Two banks' counts of days do not mix. In a bank that has lived, what arrives is as young as its day.
            "calendar" if !self.is_new => return Ok(self.ledger.note_day(Time(Row(cells).integer(0)))?),
            _ => {}
        }
        // Two histories of one asset do not mix.
        if table.has("asset") && self.stored_asset(text("asset"))?.is_some_and(|(changed, _)| changed != seq) {
            return Ok(());
        }
        let slots: Vec<String> = (1..=cells.len()).map(|at| format!("${at}")).collect();
        let sql = format!("INSERT INTO {name} VALUES ({}) ON CONFLICT DO NOTHING", slots.join(", "));
        if !self.ledger.changes(&sql, &cells)? {
            let differs =
                name == "assets" && self.stored_asset(text("id"))?.is_some_and(|(_, body)| body != text("body"));
            self.imported.differing += u64::from(differs);
            return Ok(());
        }
        self.imported.added.count(table);
        if name == "figures" {
            self.sums.add(self.ledger, text("workspace"), &serde_json::from_str(text("body"))?, 1)?;
        }
        Ok(())
    }

    /// Applies approval and admission to what has arrived. It comes last, since what they change is an asset's next
    /// version. A person's decision is part of the asset, and so holds here too.
    fn admit_assets(&mut self) -> Result<(), BankError> {
        let (sql, seq) = ("SELECT id FROM assets WHERE seq = $1", self.ledger.seq()?);
        for id in self.ledger.query(sql, &[seq.into()], |row| Ok(AssetId(row.text(0).to_owned())))? {
            let Some(asset) = self.ledger.asset(&id)? else { continue };
            let status = asset.approved_status(self.ledger.approval);
            if self.ledger.refuse(&asset)?.is_some() {
                self.imported.refused += 1;
            } else if status != asset.status {
                let cause = "it was imported without a person's approval".to_owned();
                self.ledger.revise(asset, Change { cause, by: "import".to_owned(), episode: None, at: Time::now() })?;
                self.imported.waiting += u64::from(status == Status::Proposed);
            }
        }
        Ok(())
    }

    /// The commit that last changed an asset, and its body.
    fn stored_asset(&mut self, id: &str) -> Result<Option<(i64, String)>, BankError> {
        let sql = "SELECT seq, body FROM assets WHERE id = $1";
        Ok(self.ledger.query(sql, &[id.into()], |row| Ok((row.integer(0), row.text(1).to_owned())))?.pop())
    }
}

fn cell(column: &Column, value: &Value) -> Result<Cell, String> {
    match (value, value.as_i64()) {
        (Value::Null, _) if !column.is_required => Ok(Cell::Null),
        (Value::String(text), _) if !column.is_number => Ok(text.as_str().into()),
        (_, Some(number)) if column.is_number => Ok(number.into()),
        _ => Err(format!("`{}` must be {}", column.name, if column.is_number { "a whole number" } else { "text" })),
    }
}

/// One body that cannot be read would stop its whole workspace from loading.
fn check_body(table: &str, row: &Value) -> Result<(), Flaw> {
    fn read<T: DeserializeOwned>(body: &str) -> Result<T, Flaw> {
        serde_json::from_str(body).map_err(|error| format!("its body cannot be read ({error})").into())
    }
    let Some(body) = row["body"].as_str() else { return Ok(()) };
    match table {
        "assets" => {
            let Asset { id, scope, kind, status, .. } = read(body)?;
            let columns =
                [("id", &*id.0), ("workspace", &scope.workspace), ("kind", kind.into()), ("status", status.into())];
            let differing = columns.into_iter().find(|(column, value)| row[column] != *value);
            differing.map_or(Ok(()), |(column, _)| Err(format!("`{column}` is not the same as in its body").into()))
        }
        "versions" => read::<Version>(body).map(drop),
        "evidence" => read::<Evidence>(body).map(drop),
        "episodes" => read::<Episode>(body).map(drop),
        "figures" => read::<Figures>(body).map(drop),
        "rejections" => read::<Failure>(body).map(drop),
        "waiting_feedback" => read::<Feedback>(body).map(drop),
        "escalations" => read::<Escalation>(body).map(drop),
        "forgotten" => read::<super::forget::Marks>(body).map(drop),
        _ => read::<serde::de::IgnoredAny>(body).map(drop),
    }
}
