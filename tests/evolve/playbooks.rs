//! The orchestration engine.

use ttse_host_api::{CallKind, Mount, PostTool};

use super::*;

const TEAM: [(CallKind, &str); 4] = [
    (CallKind::Tool, "search_papers"),
    (CallKind::Skill, "cite-sources"),
    (CallKind::Subagent, "writer"),
    (CallKind::Subagent, "fact_checker"),
];

fn briefing<'a>(world: &'a World, tools: &[&str]) -> Task<'a> {
    let (query, tools) =
        ("Write a briefing on the new guideline".into(), tools.iter().map(|&tool| tool.into()).collect());
    world.begin(PreTask { query, scope: Scope::workspace(WORKSPACE), tools, ..PreTask::default() })
}

fn run(world: &World, team: &[(CallKind, &str)], score: f64) {
    let task = briefing(world, &["search_papers", "search_web", "fact_checker"]);
    for (kind, tool) in team {
        let (id, output) = (task.id.clone(), "done".into());
        world.rail.post_tool(&PostTool { task: id, tool: (*tool).into(), kind: *kind, output, ..PostTool::default() });
    }
    task.end(score);
}

fn active_playbook(world: &World) -> String {
    (0..6).for_each(|_| run(world, &TEAM, 1.0));
    let [playbook] = &proposals(world)[..] else { panic!("one proposal") };
    assert_eq!(briefing(world, &["search_papers"]).recall.playbook, None);
    text(&world.ttse(&["approve", text(&playbook["id"])])["id"]).to_owned()
}

#[test]
fn a_team_that_keeps_succeeding_is_returned_as_data_and_as_text() {
    let world = World::default();
    active_playbook(&world);
    let recall = briefing(&world, &["search_papers", "fact_checker"]).recall;
    let playbook = recall.playbook.unwrap();
    assert_eq!(playbook.mounts, TEAM.map(|(kind, name)| Mount { kind, name: name.into() })[..3]);
    assert_eq!(playbook.reviewer.as_deref(), Some("fact_checker"));
    assert!(
        recall.prompt.contains("1. tool `search_papers`")
            && recall.prompt.contains("Reviewer: subagent `fact_checker`")
    );
    assert_eq!(world.task("Order more gloves").recall.playbook, None);
}

#[test]
fn a_playbook_never_names_what_the_host_did_not_offer() {
    let world = World::default();
    active_playbook(&world);
    for offered in [&["search_web"][..], &[]] {
        let reply = json!(briefing(&world, offered).recall).to_string();
        assert!(
            reply.contains("writer") && !reply.contains("search_papers") && !reply.contains("fact_checker"),
            "{reply}"
        );
    }
}

fn swap_in_the_web_search(world: &World, id: &str) {
    world.ttse(&["edit", id, &text(&world.ttse(&["show", id])["text"]).replace("search_papers", "search_web")]);
    world.ttse(&["replay", id]);
    world.ttse(&["approve", id]);
}

#[test]
fn a_playbook_with_the_wrong_tool_gets_a_proposed_change() {
    let world = World::default();
    let id = active_playbook(&world);
    swap_in_the_web_search(&world, &id);
    run(&world, &[&[(CallKind::Tool, "search_web")], &TEAM[1..]].concat(), 0.0);

    let change = &proposals(&world)[0];
    assert!(change["replaces"] == id && text(&change["text"]).contains("1. tool `search_papers`"), "{change}");
}

#[test]
fn a_wrong_tool_is_the_playbooks_fault_even_if_a_few_successes_happened_to_use_it() {
    let world = World::default();
    let (id, web) = (active_playbook(&world), [(CallKind::Tool, "search_web")]);
    (0..2).for_each(|_| run(&world, &[&web[..], &TEAM].concat(), 1.0));
    swap_in_the_web_search(&world, &id);
    run(&world, &[&web, &TEAM[1..]].concat(), 0.0);

    let change = text(&proposals(&world)[0]["text"]).to_owned();
    assert!(change.contains("1. tool `search_papers`") && !change.contains("search_web"), "{change}");
}
