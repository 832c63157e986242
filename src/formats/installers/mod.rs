//! Installers' output. Each installer has a reader here, and its wordings in `assets/installers/`.
//!
//! [`Output`] takes the envelope off each line and offers it to the readers, from the outermost program inwards. They
//! tell what they read to `Steps`, which nests one program's steps in another's.

mod actions;
mod ansible;
mod command;
mod diagnostics;
mod errors;
mod flux;
mod gitlab;
mod helm;
mod helm_listing;
mod helmfile;
mod kind;
mod kubeadm;
mod kubectl;
pub mod kubelet;
mod molecule;
mod orchestrator;
mod output;
mod prow;
mod steps;
mod subjects;
mod terraform;
mod tools;
mod wording;
mod zuul;

pub use helm_listing::HelmListing;
pub use output::Output;
pub use terraform::is_json_line as is_terraform_json;
