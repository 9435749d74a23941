use ttse_host_api::Scope;
use ttse_tests::WORKSPACE;

use super::*;

fn scope(user: Option<&str>, account: Option<&str>, version: Option<&str>) -> Scope {
    let owned = |name: Option<&str>| name.map(str::to_owned);
    Scope { workspace: WORKSPACE.into(), user: owned(user), account: owned(account), version: owned(version) }
}

fn told(world: &World, scope: Scope) -> String {
    world.task_in(scope, "Check the orders").recall.prompt
}

#[test]
fn workspaces_with_one_folder_name_share_nothing() {
    let world = World::default();
    describe(world.task_in(Scope::workspace("/a/app"), "Check the orders"), "orders", &["total"]);
    assert_has(&told(&world, Scope::workspace("/a/app")), "total");
    assert_eq!(told(&world, Scope::workspace("/b/app")), "");
}

#[test]
fn what_tools_showed_belongs_to_the_account_which_defaults_to_the_user() {
    let world = World::default();
    describe(world.task_in(scope(Some("u1"), None, None), "Check the orders"), "orders", &["margin"]);
    describe(world.task_in(scope(Some("u2"), Some("service"), None), "Check the orders"), "orders", &["total"]);
    assert_has(&told(&world, scope(Some("u1"), None, None)), "columns: margin\n");
    assert_has(&told(&world, scope(Some("u3"), Some("service"), None)), "columns: total\n");
    for outsider in [scope(Some("u2"), None, None), scope(None, None, None)] {
        assert_eq!(told(&world, outsider.clone()), "");
        assert!(!warns(&world.task_in(outsider, "x"), "SELECT other FROM orders"));
    }
}

#[test]
fn the_narrower_scope_wins_and_leaves_the_wider_fact_alone() {
    let world = world_with_orders();
    describe(world.task_in(scope(Some("u1"), None, None), "Check the orders"), "orders", &["placed_on"]);
    assert_lacks(&told(&world, scope(Some("u1"), None, None)), "buyer_id");
    assert_has(&told(&world, scope(Some("u2"), None, None)), "columns: total, placed_on, buyer_id\n");
}

#[test]
fn a_new_version_inherits_facts_as_unconfirmed_and_then_keeps_its_own() {
    let world = World::default();
    let version = |name| scope(None, None, Some(name));
    describe(world.task_in(version("1"), "Check the orders"), "orders", &["total"]);
    assert_has(&told(&world, version("2")), "columns: total (unconfirmed in this version)");
    assert!(!warns(&world.task_in(version("2"), "x"), "SELECT amount FROM orders"));
    describe(world.task_in(version("2"), "Check the orders"), "orders", &["amount"]);
    assert_has(&told(&world, version("2")), "columns: amount\n");
    assert_lacks(&told(&world, version("2")), "total");
    assert_has(&told(&world, version("1")), "columns: total\n");
}

#[test]
fn what_a_user_wrote_is_shown_to_that_user_alone() {
    let world = World::default();
    world.ttse(&["add", "tip", "When you check orders, use euros", "--workspace", WORKSPACE, "--user", "u1"]);
    assert_has(&told(&world, scope(Some("u1"), Some("service"), None)), "euros");
    assert_eq!(told(&world, scope(Some("u2"), Some("service"), None)), "");
}
