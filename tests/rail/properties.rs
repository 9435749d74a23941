use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use ttse_host_api::Scope;
use ttse_plugin::asset::{Kind, Origin};
use ttse_plugin::curate::Curator;
use ttse_plugin::episode::call::Call;
use ttse_plugin::episode::secret::Masker;
use ttse_plugin::episode::{failure, finding};

use super::*;

/// `PROPTEST_CASES` and `PROPTEST_RNG_SEED` turn these into a long random search.
fn cases(cases: u32) -> Config {
    let quick = Config { cases, rng_seed: RngSeed::Fixed(7), ..Config::default() };
    Config {
        failure_persistence: None,
        ..if std::env::var_os("PROPTEST_CASES").is_some() { Config::default() } else { quick }
    }
}

/// Text made of the pieces that the readers look for.
fn tool_text() -> impl Strategy<Value = String> {
    let pieces = "SELECT |FROM |WITH |DESC |SHOW |TABLES|CREATE TABLE |ALTER TABLE |RENAME |JOIN |AS |PRAGMA table_info|information_schema|\
                  ls |cd |cat |git |npm run |curl |sqlite3 |sudo |find |-|--help|http://|/|..|.|,|;|(|)|[|]|{|}|'|\"|`|\\|$|*|<<|>|&&|\n|\t| |:|=|?|\
                  a|b1|é|订|😀|no such column: |not found|password=|Bearer ";
    let pieces: Vec<&str> = pieces.split('|').chain(["|"]).collect();
    prop::collection::vec(prop::sample::select(pieces), 0..14).prop_map(|pieces| pieces.concat())
}

fn curator(world: &World) -> Curator<'_> {
    Curator { bank: world.rail.bank().unwrap(), masker: Masker::default(), name: "test".into() }
}

proptest! {
    #![proptest_config(cases(1_500))]

    #[test]
    fn no_call_or_result_panics_a_reader(text in tool_text(), output in tool_text(), start in prop::sample::select(vec!["", "SELECT ", "DESC ", "ls ", "SHOW TABLES"])) {
        let text = format!("{start}{text}");
        for (tool, key) in [("sql", "query"), ("bash", "command"), ("http", "url"), ("list_dir", "path"), ("describe", "table"), ("get_schema", "db")] {
            let args = json!({key: text});
            let call = Call::read(tool, &args, &Default::default());
            let (failure, blamed) = failure::read(&call, &args, &output);
            prop_assert!(finding::of_failure(&call, &args, &output, &blamed).is_empty() || failure.cause == failure::Cause::Absent);
            finding::of_success(&call, &output, true);
            ttse_plugin::episode::call::shell::without_values(&text, &call);
            ttse_plugin::episode::call::sql::without_values(&text);
        }
    }

    #[test]
    fn no_cut_leaves_a_piece_of_a_secret(before in tool_text(), limit in 0usize..120) {
        let text = format!("{before} sk-{} end", "Zq9".repeat(10));
        prop_assert!(!Masker::default().excerpt(&text, limit, &mut Default::default()).contains("Zq9"));
    }
}

proptest! {
    #![proptest_config(cases(12))]

    #[test]
    fn the_prompt_never_exceeds_its_budget(budget in 0usize..600, texts in prop::collection::vec((tool_text(), any::<bool>()), 1..12)) {
        let world = World::with(&format!("inject_budget_chars: {budget}"));
        for (text, pinned) in texts {
            curator(&world).add(Kind::Tip, Scope::workspace(ttse_tests::WORKSPACE), &format!("orders {text}"), pinned).unwrap();
        }
        describe(world.task("orders"), "orders", &["total", "订单"]);
        prop_assert!(world.prompt("orders").chars().count() <= budget);
    }

    #[test]
    fn no_sequence_of_tasks_shows_a_name_outside_its_scope(tasks in prop::collection::vec((0..2u8, 0..3u8, 0..2u8, 0..3u8), 1..14)) {
        let world = World::default();
        let tag = |workspace: u8, user: u8| format!("seen_{}_{}", (b'a' + workspace) as char, (b'a' + user) as char);
        for (workspace, user, version, deed) in tasks {
            // User 0 is nobody in particular, whose experience is the whole workspace's.
            let scope = Scope { workspace: workspace.to_string(), user: (user > 0).then(|| user.to_string()), account: None, version: Some(version.to_string()) };
            let (task, own) = (world.task_in(scope, "Check the orders"), tag(workspace, user));
            let query = format!("SELECT {own} FROM orders");
            let told = [task.recall.prompt.clone(), task.ask("sql", json!({"query": "SELECT x FROM orders"})).message, match deed {
                0 => task.sql("DESCRIBE orders", Ok(&format!("[('{own}',), ('id',)]"))) + &task.sql(&query, Ok("[]")),
                1 => task.sql(&query, Ok("[]")),
                _ => task.sql(&query, Err(&format!("no such column: {own}"))),
            }].concat();
            task.end(1.0);
            prop_assert!(!told.replace(&own, "").replace(&tag(workspace, 0), "").contains("seen_"), "{own} was told {told}");
        }
    }

    #[test]
    fn an_export_and_import_changes_nothing(deeds in prop::collection::vec((0..5u8, tool_text()), 1..8)) {
        let (old, new) = (World::with("dream_enabled: false"), World::with("dream_enabled: false"));
        let (shop, curator) = (Scope::workspace(ttse_tests::WORKSPACE), curator(&old));
        for (deed, text) in deeds {
            match (deed, old.assets().first()) {
                (0, _) => drop(curator.add(Kind::Fact, shop.clone(), &format!("orders {text}"), false).unwrap()),
                (1, Some(asset)) => drop(curator.disable(&asset.id.0, None).unwrap()),
                (2, _) => describe(old.task(&text), "orders", &["total", &text]),
                _ => {
                    let task = old.task_in(Scope::workspace(&text), &text);
                    task.sql("SELECT total FROM orders", Err(&format!("no such column: total {text}")));
                    task.end(0.0);
                }
            }
        }
        let export = |world: &World| {
            let mut file = Vec::new();
            ttse_plugin::bank::export::export(world.rail.bank().unwrap(), None, &mut file).unwrap();
            String::from_utf8(file).unwrap()
        };
        let file = export(&old);
        for world in [&new, &old] {
            ttse_plugin::bank::import::import(world.rail.bank().unwrap(), file.as_bytes()).unwrap();
            prop_assert_eq!(&export(world), &file);
        }
        prop_assert_eq!(new.prompt("orders"), old.prompt("orders"));
    }

    #[test]
    fn a_rollback_restores_the_earlier_state(deeds in prop::collection::vec(0..4u8, 1..8), pick in any::<prop::sample::Index>()) {
        let world = world_with_orders();
        let curator = curator(&world);
        let id = world.assets().into_iter().find(|asset| asset.text.contains("columns")).unwrap().id.0;
        for (round, deed) in deeds.into_iter().enumerate() {
            match deed {
                0 => drop(curator.edit(&id, &format!("Edit {round}"), None).unwrap()),
                1 => drop(curator.disable(&id, None).unwrap()),
                2 => drop(curator.enable(&id, None).unwrap()),
                _ => describe(world.task("Check"), "orders", &[&format!("column_{round}")]),
            }
        }
        let versions = ttse_plugin::curate::history(curator.bank, &id).unwrap().versions;
        let earlier = &pick.get(&versions).asset;
        let restored = curator.rollback(&id, Some(earlier.version), None).unwrap();
        prop_assert_eq!((&restored.text, restored.status, &restored.check), (&earlier.text, earlier.status, &earlier.check));
        prop_assert_eq!(restored.origin == Origin::Person, earlier.text.starts_with("Edit"));
    }
}
