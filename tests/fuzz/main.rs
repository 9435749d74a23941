//! Looks for inputs on which our own parsers and the masking panic, overflow the stack, or take more than linear time:
//! `cargo run --bin fuzz -- [SECONDS] [SEED] [TARGET]`. What it finds belongs in `tests/inputs.rs`.

mod pieces;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use ttse_host_api::Scope;
use ttse_plugin::config::Config;
use ttse_plugin::episode::secret::Masker;
use ttse_plugin::import::{Inputs, learn};
use ttse_tests::World;

use pieces::*;

/// The rail catches its own panics, so they are counted where they start.
static PANICS: AtomicUsize = AtomicUsize::new(0);
/// Four times the input may take this many times as long, which is half way to quadratic.
const GROWTH: u32 = 9;
/// Anything quicker is lost in the noise.
const NOTICEABLE: Duration = Duration::from_millis(60);

/// A name, the pieces of its inputs, how many bytes of one are read, and what reads it.
type Target = (&'static str, &'static str, usize, fn(&World, &str));

const TARGETS: &[Target] = &[
    ("sql", SQL, 8_000, |world, text| call(world, "sql", json!({"query": text}), "no such column: a")),
    ("shell", SHELL, 8_000, |world, text| call(world, "bash", json!({"command": text}), "a: not found")),
    ("url", SHELL, 8_000, |world, text| call(world, "http", json!({"url": text, "path": text}), "404 Not Found")),
    ("columns", RESULT, 64_000, |world, text| call(world, "sql", json!({"query": "DESCRIBE a"}), text)),
    ("files", RESULT, 64_000, |world, text| call(world, "bash", json!({"command": "ls -l"}), text)),
    ("help", RESULT, 64_000, |world, text| call(world, "bash", json!({"command": "a --help"}), text)),
    ("page", PAGE, 64_000, |world, text| {
        call(world, "browser_snapshot", json!({}), &format!("- main [ref=e1]:\n{text}"))
    }),
    ("request", TEXT, 8_000, |world, text| world.task(text).end(0.0)),
    ("masking", SECRET, 64_000, |_, text| drop(Masker::default().excerpt(text, 60_000, &mut Default::default()))),
    ("configuration", TEXT, 64_000, |world, text| {
        drop(Config::parse(&format!("ttse:\n bank: {text}"), &world.path("")))
    }),
    ("skill", TEXT, 16_000, |_, text| {
        drop(ttse_plugin::asset::skill::Skill::read(&format!("---\nname: a\ndescription: a\n---\n1. {text}")))
    }),
    ("document", TEXT, 16_000, |world, text| import(world, "notes.md", text)),
    ("runs", RUN, 64_000, |world, text| import(world, "runs.jsonl", text)),
];

/// The output as a result and as an error, through the hooks and the learner.
fn call(world: &World, tool: &str, args: Value, output: &str) {
    let task = world.task_in(fresh_scope(), "a");
    task.call(tool, args.clone(), Err(output));
    task.call(tool, args, Ok(output));
    task.end(1.0);
}

fn import(world: &World, name: &str, text: &str) {
    std::fs::write(world.path(name), text).unwrap();
    let inputs = Inputs::find(&[world.path(name)], fresh_scope(), true).unwrap();
    learn::learn(world.rail.bank().unwrap(), &Config::default(), &inputs, &mut |_| {}).unwrap();
}

/// So that one input's cost does not depend on those before it.
fn fresh_scope() -> Scope {
    static SCOPES: AtomicUsize = AtomicUsize::new(0);
    Scope::workspace(SCOPES.fetch_add(1, Ordering::Relaxed).to_string())
}

fn main() -> ExitCode {
    let number = |at: usize, default: u64| std::env::args().nth(at).map_or(default, |given| given.parse().unwrap());
    let (end, mut random) = (Instant::now() + Duration::from_secs(number(1, 60)), Random(number(2, 1)));
    let only = std::env::args().nth(3);
    std::panic::set_hook(Box::new(|panic| {
        PANICS.fetch_add(1, Ordering::Relaxed);
        println!("{panic}");
    }));
    let world = World::on_sqlite("dream_enabled: false");
    println!("If the stack overflows, the input is in {}", world.path("last").display());
    let (mut inputs, mut findings) = (0, 0);
    let targets = TARGETS.iter().filter(|(name, ..)| only.as_ref().is_none_or(|only| only == name));
    for (name, kind, bytes, read) in targets.cycle().take_while(|_| Instant::now() < end) {
        let mut time = |text: &str, shown: &str| {
            std::fs::write(world.path("last"), format!("{name}: {shown}")).unwrap();
            let (panics, started) = (PANICS.load(Ordering::Relaxed), Instant::now());
            let _ = catch_unwind(AssertUnwindSafe(|| read(&world, text)));
            inputs += 1;
            if PANICS.load(Ordering::Relaxed) > panics {
                findings += 1;
                println!("{name} panics on {shown}");
            }
            started.elapsed()
        };
        for text in (0..8).map(|_| random.text(kind, 16)) {
            time(&text, &format!("{text:?}"));
        }
        // A few pieces over and over, which nests whatever can be nested. `#` counts, so that names differ.
        let [start, unit, rest] = [3, 3, 3].map(|most| random.text(kind, most));
        let unit = if random.below(3) == 0 { unit + "n#" + ["", " ", ",", "\n"][random.below(4)] } else { unit };
        let shown = format!("{start:?}, then {unit:?} over and over, then {rest:?}");
        let mut pumped = |bytes: usize| {
            let units = (0..bytes / (unit.len() + 2)).map(|at| unit.replace("n#", &ttse_tests::worker::word(at)));
            time(&format!("{start}{}{rest}", units.collect::<String>()), &shown)
        };
        // Growing by steps, so that a bad case is reported before it hangs the search.
        let bytes = if pumped(bytes / 16) > NOTICEABLE { bytes / 8 } else { *bytes };
        let mut large = pumped(bytes);
        if large > NOTICEABLE {
            large = large.min(pumped(bytes));
            let small = pumped(bytes / 4);
            if large > NOTICEABLE && large > small * GROWTH {
                findings += 1;
                println!("{name} takes {small:.0?}, and {large:.0?} for four times as much, of {shown}");
            }
        }
    }
    println!("{inputs} inputs, {findings} findings");
    ExitCode::from(u8::from(findings > 0))
}
