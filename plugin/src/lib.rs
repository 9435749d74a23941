pub mod ontology;
pub mod services;
