//! The URL of a PostgreSQL bank: TLS, passwords, and moving a bank there.

use ttse_host_api::Host;
use ttse_plugin::bank::Location;
use ttse_plugin::config::Config;
use ttse_tests::postgres::{PASSWORD, Postgres};
use ttse_tests::worker::Worker;

use super::*;

/// `ttse list` on a URL: nothing, or what it said when it failed.
fn refusal(world: &World, url: &str) -> String {
    String::from_utf8(world.command(&["list", "--json", "--bank", url]).output().unwrap().stderr).unwrap()
}

#[test]
fn each_sslmode_checks_what_it_does_in_libpq() {
    let (world, server) = (World::on_sqlite(""), Postgres::shared());
    let file = |name: &str| server.folder.join(name).display().to_string();
    let (ours, strangers) = (file("authority.crt"), file("stranger.crt"));
    let identity = format!("sslcert={}&sslkey={}", file("client.crt"), file("client.key"));
    // The certificate names `localhost`. `template1` admits only TLS with a client's certificate.
    for (host, database, parameters, fault) in [
        ("127.0.0.1", "postgres", "sslmode=disable".to_owned(), ""),
        ("127.0.0.1", "postgres", "sslmode=require&channel_binding=require".to_owned(), ""),
        ("127.0.0.1", "postgres", format!("sslmode=require&sslrootcert={strangers}"), "UnknownIssuer"),
        ("127.0.0.1", "postgres", format!("sslmode=verify-ca&sslrootcert={ours}"), ""),
        ("127.0.0.1", "postgres", format!("sslmode=verify-ca&sslrootcert={strangers}"), "UnknownIssuer"),
        ("127.0.0.1", "postgres", "sslmode=verify-ca".to_owned(), "sslrootcert"),
        ("localhost", "postgres", format!("sslmode=verify-full&sslrootcert={ours}"), ""),
        ("127.0.0.1", "postgres", format!("sslmode=verify-full&sslrootcert={ours}"), "not valid for name"),
        ("localhost", "postgres", "sslmode=verify-full".to_owned(), "UnknownIssuer"),
        ("localhost", "postgres", "sslrootcert=system".to_owned(), "UnknownIssuer"),
        ("localhost", "postgres", "sslmode=verify-full&sslrootcert=gone.crt".to_owned(), "gone.crt"),
        ("localhost", "postgres", "sslmode=verify".to_owned(), "`sslmode` is one of"),
        ("127.0.0.1", "template1", identity.clone(), ""),
        ("127.0.0.1", "template1", format!("sslmode=disable&{identity}"), "no encryption"),
        ("127.0.0.1", "template1", "sslmode=require".to_owned(), "client certificate"),
    ] {
        let said =
            refusal(&world, &format!("postgres://ttse:{PASSWORD}@{host}:{}/{database}?{parameters}", server.port));
        assert!(said.contains(fault) && said.is_empty() == fault.is_empty(), "{host} {parameters}: {said}");
    }
}

#[test]
fn a_password_is_in_no_message_and_no_file_name_however_the_url_is_wrong() {
    let (world, at) = (World::on_sqlite(""), format!("127.0.0.1:{}", Postgres::shared().port));
    for (url, cause) in [
        (format!("postgres://ttse:hunter2@{at}/postgres"), "password authentication failed"),
        (format!(" PostgreSQL://{at}/postgres?user=ttse&password=hunter2"), "password authentication failed"),
        (format!("postgres://ttse:a@hunter2@{at}/postgres"), "%40"),
        (format!("postgres://{at}/postgres?password=a@hunter2"), "%40"),
        (format!("postgres://ttse:hunter2@{at}/postgres?colour=red"), "colour"),
        ("postgres://ttse:hunter2".to_owned(), "port"),
        (format!("mysql://ttse:hunter2@{at}/postgres"), "must start with postgres://"),
        ("host=127.0.0.1 password=hunter2".to_owned(), "write it as postgres://"),
    ] {
        let mut worker = Worker::start(&world, &["--bank", &url]);
        let (status, log) = (worker.send(r#"{"hook":"hello"}"#), worker.stop());
        assert_one_warning(&log, cause);
        let files = std::process::Command::new("find").arg(world.path("")).output().unwrap().stdout;
        let doctor = diagnosis(world.command(&["doctor", "--bank", &url]));
        let all = format!("{status}{log}{doctor}{}{}", refusal(&world, &url), String::from_utf8_lossy(&files));
        assert!(!all.contains("hunter2"), "{all}");
    }
}

#[test]
fn waiting_tasks_stay_with_their_bank_when_its_credentials_change() {
    let folder = |url: &str| Location::of(&Config { bank: Some(url.into()), ..Config::default() }).unwrap().folder;
    let usual = folder("postgres://ada:old@localhost/shop");
    assert_eq!(usual, folder("postgresql://bo:new@LOCALHOST:5432/shop?sslmode=require&schema=ttse"));
    for other in ["localhost/shop?schema=other", "localhost/other", "localhost:5433/shop"] {
        assert_ne!(usual, folder(&format!("postgres://ada:old@{other}")));
    }
}

#[test]
fn export_and_import_move_a_bank_to_postgres_unchanged() {
    let (old, new) = (World::on_sqlite(""), World::at(Postgres::shared().new_bank(), "", Host::default()));
    learn_column(&old, "placed_on");
    old.ttse(&["add", "tip", "When 订单 are late, ask the courier", "--workspace", "shop"]);
    let exported = old.run(&["export"]).stdout;
    std::fs::write(new.path("bank.json"), &exported).unwrap();
    new.ttse(&["import", "bank.json"]);
    assert_eq!(String::from_utf8(new.run(&["export"]).stdout), String::from_utf8(exported));
    assert_eq!(new.prompt("Check the late orders"), old.prompt("Check the late orders"));
}
