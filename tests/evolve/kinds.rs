//! What a skill is named for, which words ask for it, and whose details stay out of it.

use super::*;

fn record(world: &World, request: &str, calls: &[(&str, Value, Value)], score: f64) {
    let task = world.task(request);
    for (tool, args, result) in calls {
        task.call(tool, args.clone(), Ok(&result.to_string()));
    }
    task.end(score);
}

/// The one skill that these ways to unlock an account lead to. A letter is a tool, and a way with `!` failed.
fn unlocking(ways: &str) -> Value {
    let world = World::default();
    for (number, way) in ways.split(' ').enumerate() {
        let (login, account) =
            (format!("emp{}", 4100 + number), json!({"account_id": format!("ACC{}", 7000 + number)}));
        let call = |letter| match letter {
            'f' => ("find_account", json!({"login": login}), account.clone()),
            'd' => ("search_directory", json!({"login": login}), account.clone()),
            'v' => ("verify_identity", account.clone(), json!({"status": "verified"})),
            'u' => ("unlock_account", account.clone(), json!({"status": "unlocked"})),
            'r' => ("reset_password", account.clone(), json!({"status": "reset"})),
            'l' => ("read_audit_log", account.clone(), json!({"events": 3})),
            'g' => ("list_groups", account.clone(), json!({"total": 1})),
            _ => ("search_kb", json!({"q": "locked"}), json!({"hits": 2})),
        };
        let made: Vec<_> = way.trim_end_matches('!').chars().map(call).collect();
        record(
            &world,
            &format!("Please unlock my locked account, login {login}"),
            &made,
            f64::from(!way.ends_with('!')),
        );
    }
    let [skill] = &proposals(&world)[..] else { panic!("{:#?}", proposals(&world)) };
    assert_eq!(skill["name"], "unlock-account");
    skill.clone()
}

#[test]
fn steps_that_work_in_either_order_are_both_required() {
    let skill = unlocking("fvu kfu! fuv flr! fvu fgu! fuv fr!");
    assert!(calls(&skill).len() == 3 && !text(&skill["text"]).contains("If needed"), "{skill}");
}

#[test]
fn a_step_that_only_prepares_what_was_asked_for_is_no_rival_skill() {
    let skill = unlocking("fvu kfvu fu flvu fvu fgvu fu kflgvu");
    assert_eq!(calls(&skill), ["find_account", "verify_identity", "unlock_account"]);
}

#[test]
fn two_look_ups_that_take_each_others_place_are_one_step() {
    let skill = unlocking("fvu kfu! dvu flr! fvu fgu! dvu fr!");
    assert_eq!(calls(&skill), ["search_directory", "verify_identity", "unlock_account"]);
    assert!(text(&skill["text"]).contains("`find_account` can take its place"));
}

#[test]
fn what_some_runs_look_up_after_the_goal_is_no_step_of_it() {
    let skill = unlocking("fvu fvuk fvuk fvu fvuk fvu");
    assert_eq!(calls(&skill), ["find_account", "verify_identity", "unlock_account"]);
}

/// Pet owners book visits and pay bills. Each gives a phone number, and half of them hear the opening hours.
fn vet(world: &World) -> Vec<Value> {
    for number in 0..24 {
        let (phone, id) = (format!("555-01{number:02}"), |prefix: &str| format!("{prefix}{}", 7000 + number));
        let owner = json!({"ownerId": id("OWN"), "pets": [{"petId": id("P"), "name": "Biscuit"}]});
        let mut made = vec![("lookupOwner", json!({"phone": phone}), owner)];
        made.extend((number % 4 < 2).then(|| ("clinicHours", json!({}), json!({"open": "8-18"}))));
        let wish = if number % 2 == 0 {
            made.push(("bookPetVisit", json!({"petId": id("P")}), json!({"status": "booked"})));
            "Biscuit needs an appointment for my pet's shots"
        } else {
            made.push(("openInvoices", json!({"ownerId": id("OWN")}), json!({"invoiceId": id("INV")})));
            made.push(("chargeCard", json!({"invoiceId": id("INV")}), json!({"status": "paid"})));
            "Pay my pet's invoice"
        };
        record(world, &format!("{wish}, phone {phone}."), &made, 1.0);
    }
    proposals(world)
}

#[test]
fn a_skill_is_named_for_its_change_and_not_for_a_look_up_or_a_pet() {
    let found = vet(&World::default());
    let mut steps: Vec<_> = found.iter().map(|skill| (text(&skill["name"]), calls(skill))).collect();
    steps.sort();
    let paying = vec!["lookupOwner", "openInvoices", "chargeCard"];
    assert_eq!(steps, [("book-pet-visit", vec!["lookupOwner", "bookPetVisit"]), ("charge-card", paying)]);
    assert!(!json!(found).to_string().to_lowercase().contains("biscuit"));
}

#[test]
fn a_word_that_every_request_has_brings_no_skill() {
    let world = World::default();
    vet(&world).iter().for_each(|skill| drop(world.ttse(&["approve", text(&skill["id"])])));
    for request in ["What's your phone number?", "Is my pet overweight?"] {
        assert!(!world.prompt(request).contains("Skill "), "{request}");
    }
    assert!(world.prompt("I want to pay").contains("Skill charge-card"));
}

#[test]
fn what_one_customer_always_says_is_neither_a_constant_nor_a_trigger() {
    let skill = |recipient: fn(usize) -> String| {
        let world = World::default();
        for number in 0..9 {
            let order = format!("ORD{}", 5000 + number);
            let shipping = json!({"order": order, "recipient": recipient(number), "plan": "diabetes"});
            let made = [
                ("get_order", json!({"order": order}), json!({"total": number})),
                ("ship_order", shipping, json!({"status": "shipped"})),
            ];
            record(&world, &format!("ship my insulin order {order}"), &made, 1.0);
        }
        text(&proposals(&world)[0]["text"]).to_owned()
    };
    let (of_one, of_many) = (skill(|_| "zorvath".into()), skill(|number| NAMES[number % 5].into()));
    assert!(
        ["diabetes", "insulin"].iter().all(|word| !of_one.contains(word) && of_many.contains(word)),
        "{of_one}{of_many}"
    );
    assert!(of_one.contains("mentions: order, ship."), "{of_one}");
}

/// The skill from nine shipments whose arguments name nobody. `NAME` in the request and the result is the customer.
fn shipping(request: &str, result: &str, customers: &[&str], scope: fn(&str) -> Scope) -> String {
    let world = World::default();
    for (number, name) in customers.iter().cycle().take(9).enumerate() {
        let (order, named) = (json!({"order": format!("ORD{}", 5000 + number)}), |it: &str| it.replace("NAME", name));
        let task = world.task_in(scope(name), &named(request));
        task.call("get_order", order.clone(), Ok(&named(result)));
        task.call("ship_order", order, Ok("status: shipped"));
        task.end(1.0);
    }
    text(&proposals(&world)[0]["text"]).to_lowercase()
}

fn nobody(_: &str) -> Scope {
    Scope::workspace(WORKSPACE)
}

#[test]
fn a_customer_who_is_named_only_in_requests_puts_no_word_into_a_skill() {
    for (request, name) in [
        ("Ship the insulin order to NAME, please", "Zorvath"),
        ("NAME needs the insulin order shipped", "Zorvath"),
        ("Ship my insulin order.\nNAME", "Zorvath"),
        ("NAME here, ship my insulin order", "zorvath"),
        ("hi this is NAME, ship my insulin order", "zorvath"),
        ("ship the insulin order for NAME", "zorvath"),
        ("ship the insulin order (NAME)", "zorvath@example.com"),
        ("我是NAME，请寄出胰岛素", "王伟"),
        ("请给NAME寄出胰岛素", "王伟"),
    ] {
        let skill = shipping(request, "total: 3", &[name], nobody);
        assert!(
            ["insulin", "zorvath", "胰", "王", "伟"].iter().all(|word| !skill.contains(word)),
            "{request}: {skill}"
        );
    }
    let of_many = shipping("Hi, this is NAME. Ship my insulin order.", "total: 3", &NAMES, nobody);
    assert!(of_many.contains("insulin"), "{of_many}");
}

#[test]
fn nor_does_one_who_is_named_only_in_results_or_as_the_user_of_a_shared_account() {
    let signed_in: fn(&str) -> Scope =
        |name| Scope { user: Some(name.into()), account: Some("shop".into()), ..nobody(name) };
    for (result, scope) in [("customer: NAME", nobody as fn(&str) -> Scope), ("total: 3", signed_in)] {
        let has_it = |customers| shipping("ship my insulin order", result, customers, scope).contains("insulin");
        assert_eq!((has_it(&NAMES[..1]), has_it(&NAMES)), (false, true), "{result}");
    }
}

#[test]
fn evolve_says_when_runs_were_read_apart_by_account() {
    let world = World::default();
    for number in 0..6 {
        let scope = Scope { user: Some(format!("user-{number}")), ..Scope::workspace(WORKSPACE) };
        let task = world.begin(PreTask { query: "Move my appointment".into(), scope, ..PreTask::default() });
        Visit { task, number }.does(&MOVE).end(1.0);
    }
    assert_eq!(world.ttse(&["evolve"])["small_accounts"], 6);
    assert!(String::from_utf8(world.run(&["evolve"]).stdout).unwrap().contains("--account"));
}

#[test]
fn what_is_to_be_done_counts_for_more_than_what_it_is_done_to() {
    let world = World::default();
    for (name, words) in [("move-dental-visit", "change, visit"), ("cancel-visit", "cancel"), ("escalate", "cancel")] {
        let skill = format!("---\nname: {name}\ndescription: 'Use when a request mentions: {words}.'\n---\n\nBe kind.");
        std::fs::write(world.path("SKILL.md"), skill).unwrap();
        let imported = world.ttse(&["skill", "import", "SKILL.md", "--workspace", WORKSPACE]);
        world.ttse(&["approve", text(&imported[0]["id"])]);
    }
    for request in ["Cancel my dental visit", "I have to cancel"] {
        assert!(world.prompt(request).contains("Skill cancel-visit"), "{request}");
    }
    assert_eq!(world.prompt("Do you sell dental floss?"), "");
}
