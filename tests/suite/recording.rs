//! `bringup watch`, `bringup record`, and the recordings that they make. Only `real_server` needs more than a mock.

mod access;
mod command;
mod content;
mod custom;
mod explorer;
mod files;
mod mock;
mod objects;
mod outages;
mod proxies;
mod real_server;
mod run;
