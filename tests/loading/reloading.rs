//! Replacing the library and editing the configuration while tasks run.

use super::*;

#[test]
fn a_running_task_finishes_on_the_old_generation_which_then_closes() {
    let install = Install::stand_in("label: old");
    let rail = install.load();
    assert_eq!(begin(&rail, "running"), "old");

    install.configure("label: new");
    eventually(|| install.journal().contains("new open") && ask(&rail, "unknown").message == "new");
    assert_eq!(begin(&rail, "later"), "new");
    assert_eq!(ask(&rail, "running").message, "old");
    assert_eq!(install.journal(), "old open, new open");

    end(&rail, "running");
    eventually(|| install.journal().ends_with("old close"));
}

#[test]
fn the_watcher_loads_a_replaced_library_after_the_old_one_gives_up_the_ledger() {
    let install = Install::stand_in("");
    let rail = install.load();
    let old = which_copy(&rail);
    install.rebuild();
    eventually(|| install.journal() == "rail open, rail release, rail open, rail close");
    assert_ne!(which_copy(&rail), old);
}

#[test]
fn an_edit_loads_no_new_copy_and_one_outside_the_block_changes_nothing() {
    let install = Install::stand_in("label: a");
    let rail = install.load();
    let copy = which_copy(&rail);
    install.write_config("\u{feff}model: other\r\nreact:\r\n  ttse: {enabled: true, label: a}\r\n");
    assert_eq!(rail.reload(), Ok(false));
    install.configure("label: b");
    rail.reload().unwrap();
    assert_eq!((begin(&rail, "t"), which_copy(&rail)), ("b".into(), copy));
}

#[test]
fn a_broken_replacement_leaves_the_old_generation_serving() {
    let install = Install::stand_in("label: old");
    let rail = install.load();
    let assert_old_serves = || {
        rail.reload().unwrap_err();
        assert_eq!(begin(&rail, "t"), "old");
        let status = rail.status();
        assert!(status.active && status.reason.contains("the latest change is not in use"), "{status:?}");
    };
    for keys in ["[", "refuses: true", "broken: true", "panics: [open]"] {
        install.configure(keys);
        assert_old_serves();
    }
    fs::remove_file(install.library()).unwrap();
    install.configure("label: new");
    assert_old_serves();
    fs::copy(test_library("incompatible"), install.library()).unwrap();
    assert_old_serves();

    fs::copy(test_library("stand_in"), install.library()).unwrap();
    eventually(|| begin(&rail, "t") == "new");
}

#[test]
fn the_old_build_gets_its_ledger_back_when_the_new_one_cannot_work() {
    let install = Install::stand_in("label: old");
    let rail = install.load();
    install.configure("label: new, broken: true");
    install.rebuild();
    rail.reload().unwrap_err();
    assert!(install.journal().ends_with("old release, new open, new close, old reclaim"), "{}", install.journal());
}

#[test]
fn of_several_rails_on_one_bank_only_one_build_has_the_ledger() {
    let install = Install::stand_in("");
    let load = |library: &str, keys: &str| {
        let text = format!("ttse: {{enabled: true, {keys}}}");
        Rail::load(install.path(library), ConfigSource::Text { text, base_dir: install.path("") }, Host::default())
    };
    fs::copy(install.library(), install.path("one")).unwrap();
    fs::copy(install.library(), install.path("same")).unwrap();
    install.rebuild();
    fs::copy(install.library(), install.path("other")).unwrap();

    let (a, b) = (load("one", "label: a"), load("same", "label: b"));
    assert_eq!(which_copy(&a), which_copy(&b));
    let _elsewhere = load("other", "label: c, bank: elsewhere");
    assert_eq!(install.journal(), "a open, b open, c open");

    let d = load("other", "label: d");
    assert!(a.status().reason.contains("another build"));
    drop(d);
    assert!(install.journal().ends_with("a release, b release, d open, d close, a reclaim, b reclaim"));
}

#[test]
fn the_rail_can_be_turned_off_and_on_while_the_host_runs() {
    let install = Install::stand_in("label: first");
    let rail = install.load();
    begin(&rail, "running");

    install.write_config("ttse: {enabled: false}");
    eventually(|| begin(&rail, "later").is_empty());
    assert_eq!(ask(&rail, "running").message, "first");
    end(&rail, "running");
    eventually(|| install.journal().ends_with("first close"));

    install.configure("label: second");
    eventually(|| begin(&rail, "later") == "second");
}

#[test]
fn a_library_that_arrives_late_lifts_the_guard() {
    let install = Install::without_library("ontology: {packs: [rules.yaml]}");
    let rail = install.load();
    assert_eq!(ask(&rail, "t").verdict, Verdict::Deny);
    fs::copy(test_library("stand_in"), install.library()).unwrap();
    eventually(|| ask(&rail, "t").verdict == Verdict::Warn);
}

#[test]
fn capabilities_given_in_hello_outlast_a_reload() {
    let install = Install::stand_in("label: a");
    let rail = install.load();
    assert!(rail.call(&Hello { capabilities: Some(vec![Capability::ToolGate]) }).active);
    install.configure("label: b");
    rail.reload().unwrap();
    assert_eq!(rail.status().reason, "[ToolGate]");
}

#[test]
fn a_task_id_that_is_used_again_lets_go_of_the_old_generation() {
    let install = Install::stand_in("label: old");
    let rail = install.load();
    begin(&rail, "t");
    install.configure("label: new");
    rail.reload().unwrap();
    assert_eq!((begin(&rail, "t"), ask(&rail, "t").message), ("new".into(), "new".into()));
    eventually(|| install.journal().ends_with("old close"));
}

#[test]
fn tasks_that_never_end_keep_few_generations_open_and_never_cost_a_live_task_its_own() {
    let install = Install::stand_in("label: first");
    let rail = install.load();
    begin(&rail, "live");
    for edit in 0..30 {
        install.configure(&format!("label: edit-{edit}"));
        rail.reload().unwrap();
        begin(&rail, &format!("abandoned-{edit}"));
        assert_eq!(ask(&rail, "live").message, "first");
    }
    let open = || install.journal().matches("open").count() - install.journal().matches("close").count();
    eventually(|| open() == 1 + 8);
    drop(rail);
    assert_eq!(open(), 0);
}
