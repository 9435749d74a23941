//! The integration tests: one binary, a module per topic.

mod demo;
mod embedder;
mod hybrid;
mod import;
mod llm;
mod loading;
mod ontology;
mod pages;
mod rail;
mod reflection;
