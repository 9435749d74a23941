//! The integration tests: one binary, a module per topic.

mod demo;
mod dream;
mod embedder;
mod feedback;
mod forget;
mod hosts;
mod hybrid;
mod import;
mod llm;
mod loading;
mod ontology;
mod pages;
mod rail;
mod reflection;
mod report;
mod transfer;
