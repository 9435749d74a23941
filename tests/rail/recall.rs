use ttse_host_api::{Consult, Scope};
use ttse_tests::WORKSPACE;

use super::*;

fn add(world: &World, args: &[&str]) {
    world.ttse(&[&["--workspace", WORKSPACE, "add"], args].concat());
}

#[test]
fn an_unrelated_request_gets_only_what_is_pinned() {
    let world = world_with_orders();
    for unrelated in ["Write a haiku about autumn", "What is it?", "", "今天天气怎么样", "\" OR * AND (("] {
        assert_eq!(world.task(unrelated).recall, Default::default());
    }
    add(&world, &["tip", "When you answer, be brief", "--pin"]);
    let recall = world.task("Write a haiku about autumn").recall;
    assert_eq!(recall.items.iter().map(|item| item.text.as_str()).collect::<Vec<_>>(), ["When you answer, be brief"]);
}

#[test]
fn chinese_is_found_and_kept_in_its_language() {
    let world = World::default();
    add(&world, &["fact", "月度报表保存在共享盘的财务目录"]);
    describe(world.task("统计上个月的销售额"), "订单", &["金额", "下单日期"]);
    assert_has(&world.prompt("请问月度报表在哪里？"), "月度报表保存在共享盘的财务目录");
    assert_has(&world.prompt("统计今年销售额"), "Table 订单 has columns: 金额, 下单日期");
}

#[test]
fn names_match_across_case_styles_and_word_forms() {
    let world = World::default();
    describe(world.task("x"), "tblShipmentLeg", &["carrier_code"]);
    for request in ["late shipments", "which CARRIERS?"] {
        assert_has(&world.prompt(request), "tblShipmentLeg");
    }
}

#[test]
fn a_later_turn_is_told_only_what_is_new() {
    let world = world_with_orders();
    describe(world.task("Who supplies us?"), "vendors", &["country"]);
    add(&world, &["fact", "Refunds take five days"]);
    let task = world.task("Sum the orders");
    let later = task.say("And what about refunds on those orders?").prompt;
    assert_has(&later, "Refunds take five days");
    assert_lacks(&later, "placed_on");
    assert_eq!(task.say("And refunds?").prompt, "");
}

#[test]
fn the_same_bank_and_request_give_the_same_bytes_in_any_process() {
    let world = world_with_orders();
    for table in ["order_lines", "order_notes", "order_fees"] {
        describe(world.task("Check the orders"), table, &["order_id", "body"]);
    }
    let prompt = world.prompt("Sum the orders");
    describe(world.task("What did we sell last week?"), "orders", &["total", "placed_on", "buyer_id"]);
    assert_eq!(world.prompt("Sum the orders"), prompt);
    assert_eq!(world.ttse(&["--workspace", WORKSPACE, "recall", "Sum the orders"])["prompt"], prompt);
}

#[test]
fn consult_gives_the_best_few_of_a_kind() {
    let world = World::with("consult_top_k: 2");
    for text in ["When refunding, ask first", "When refunding twice, stop", "When refunding late, apologise"] {
        add(&world, &["tip", text]);
    }
    add(&world, &["fact", "Refunds"]);
    let reply = world.rail.consult(&Consult {
        query: "refund".into(),
        scope: Scope::workspace(WORKSPACE),
        kind: Some("tip".into()),
    });
    assert_eq!(reply.items.iter().map(|item| item.kind.as_str()).collect::<Vec<_>>(), ["tip", "tip"]);
}

#[test]
fn a_held_out_task_gets_nothing_and_is_still_learned_from() {
    let world = World::with("holdout: 1");
    describe(world.task("Sum the orders"), "orders", &["total"]);
    let task = world.task("Sum the orders");
    assert_eq!(task.recall.prompt, "");
    assert!(!warns(&task, "SELECT price FROM orders"));
    assert_eq!(task.sql("SELECT price FROM orders", Err("no such column: price")), "");
    assert!(!world.assets().is_empty());
}
