//! The integration tests: one binary, a module per topic.

mod console;
mod demo;
mod dream;
mod embedder;
mod evolve;
mod faults;
mod feedback;
mod fleet;
mod flywheel;
mod forget;
mod hosts;
mod hybrid;
mod import;
mod inputs;
mod layers;
mod llm;
mod loading;
mod ontology;
mod pages;
mod rail;
mod reflection;
mod report;
mod transfer;
