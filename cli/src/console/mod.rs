//! The web console: pages rendered on the server, with plain links and forms and no script.
//!
//! `gate` decides who gets in, `visit` is one request, and `layout`, `parts`, `words`, `text` and `chart` are what pages
//! are made of. Each other file is a page, with what can be done on it.

mod asset;
mod chart;
mod editor;
mod experience;
mod gate;
mod graph;
mod layout;
mod ontology;
mod overview;
mod parts;
mod prompt;
mod proposals;
mod review;
mod skills;
mod task;
mod tasks;
mod text;
mod visit;
mod words;

use std::sync::Arc;

use axum::http::header::CONTENT_TYPE;
use axum::routing::{MethodFilter, MethodRouter, get, on};
use axum::{Router, middleware};
use parking_lot::Mutex;
use ttse_plugin::bank::{Bank, BankError, Ledger};
use ttse_plugin::browse::Directory;
use ttse_plugin::config::Config;
use ttse_plugin::recall::Meanings;

use crate::tokens::Tokens;
pub use visit::address;
use visit::{Problem, Reply, Visit};

pub struct Server {
    bank: Arc<Bank>,
    config: Config,
    meanings: Option<Arc<Meanings>>,
    directory: Mutex<Directory>,
    replays: review::Replays,
    tokens: Tokens,
    port: u16,
}

impl Server {
    /// Reads the bank's assets once, so that the first page is as quick as the rest.
    pub fn open(config: Config, tokens: Tokens, port: u16) -> Result<Self, BankError> {
        let bank = Arc::new(Bank::open(&config)?);
        let meanings = Meanings::configured(&config, &bank);
        let server =
            Self { bank, config, meanings, directory: Mutex::default(), replays: Default::default(), tokens, port };
        server.browse(|_, _| Ok(()))?;
        Ok(server)
    }

    pub fn routes(self: Arc<Self>) -> Router {
        let page = |render| handle(MethodFilter::GET, render);
        let action = |act| handle(MethodFilter::POST, act);
        Router::new()
            .route("/", page(overview::page))
            .route("/experience", page(experience::page))
            .route("/experience/new", page(editor::new).merge(action(editor::add)))
            .route("/experience/prompt", page(prompt::page))
            .route("/assets/{id}", page(asset::page))
            .route("/assets/{id}/edit", page(editor::page).merge(action(editor::save)))
            .route("/assets/{id}/disable", action(asset::disable))
            .route("/assets/{id}/enable", action(asset::enable))
            .route("/assets/{id}/rollback", action(asset::roll_back))
            .route("/assets/{id}/approve", action(review::approve))
            .route("/assets/{id}/reject", action(review::reject))
            .route("/assets/{id}/replay", action(review::replay))
            .route("/assets/{id}/share", action(skills::share))
            .route("/assets/{id}/SKILL.md", page(skills::file))
            .route("/tasks", page(tasks::page))
            .route("/tasks/{id}", page(task::page))
            .route("/tasks/{id}/feedback", action(task::feedback))
            .route("/proposals", page(proposals::page))
            .route("/proposals/evolve", action(proposals::evolve))
            .route("/answers/{id}", action(proposals::decide))
            .route("/skills", page(skills::page))
            .route("/ontology", page(ontology::page))
            .fallback(page(|v| Err(Problem::not_found(v.t("There is no such page.", "没有这个页面。")))))
            .layer(middleware::from_fn_with_state(self.clone(), gate::admit))
            .route("/style.css", get(([(CONTENT_TYPE, "text/css; charset=utf-8")], include_str!("style.css"))))
            .route("/icon.svg", get(([(CONTENT_TYPE, "image/svg+xml")], include_str!("icon.svg"))))
            .layer(middleware::from_fn(gate::confine))
            .with_state(self)
    }

    /// Reads one snapshot of the ledger, with the directory as of that snapshot.
    fn browse<T>(&self, work: impl FnOnce(&Directory, &mut Ledger) -> Result<T, BankError>) -> Result<T, BankError> {
        self.bank.read(|ledger| {
            let mut directory = self.directory.lock();
            directory.follow(ledger)?;
            work(&directory, ledger)
        })
    }
}

/// Pages are plain functions, which may block on the bank.
fn handle(method: MethodFilter, work: fn(&Visit) -> Reply) -> MethodRouter<Arc<Server>> {
    on(method, move |visit: Visit| async move {
        let answer = move || work(&visit).unwrap_or_else(|problem| layout::problem(&visit, &problem));
        tokio::task::spawn_blocking(answer).await.map_err(|_| axum::http::StatusCode::INTERNAL_SERVER_ERROR)
    })
}
