use gyre_page::{NEVER, state};

use super::*;
use crate::process;

/// With one loop, which this process is waiting in.
fn collector() -> (Collector, SharedArena) {
    let (arena, file) = SharedArena::create(SECOND).unwrap();
    let page = &arena.pages[0];
    page.figures.created_at.set(1);
    page.figures.process.pid.set(std::process::id().into());
    page.figures.process.pid_namespace.set(process::our_namespace().unwrap_or(0));
    page.figures.has_run.set(1);
    page.figures.stalls.set_held_since(NEVER);
    page.state.store(state::LIVE, Ordering::Release);
    arena.header.pages_used.store(1, Ordering::Release);
    let view = SharedArena::open(&crate::run::path_for_others(&file).unwrap()).unwrap();
    let settings = Settings { threshold: SECOND, reads_stacks: false, startup_grace: None };
    (Collector::new(Some(arena), Scope::Family(u32::MAX), settings, 0), view)
}

#[test]
fn a_delay_is_recent_for_one_to_two_minutes() {
    let (mut collector, arena) = collector();
    arena.pages[0].figures.delay.record(SECOND, 1);
    let recent = [WINDOW - 1, WINDOW, 2 * WINDOW - 1, 2 * WINDOW].map(|now| {
        collector.look(now);
        collector.live(now).next().unwrap().1.delays.max()
    });
    assert_eq!(recent, [SECOND, SECOND, SECOND, 0]);
    assert_eq!(collector.finish(2 * WINDOW).1.totals.delays.max(), SECOND);
}

#[test]
fn damage_is_mentioned_once() {
    let tear = |arena: &SharedArena| {
        arena.pages[0].figures.slowest[0].sequence.set(1);
        arena.pages[0].state.store(state::CLOSED, Ordering::Release);
    };
    let cases: [(fn(&SharedArena), _); 3] = [
        (tear, "record is torn"),
        (|arena| arena.pages[0].state.store(77, Ordering::Release), "no known state"),
        (|arena| arena.header.magic.set(1), "not in Gyre's format"),
    ];
    for (damage, message) in cases {
        let (mut collector, arena) = collector();
        damage(&arena);
        let news = [1, 2].into_iter().flat_map(|now| collector.look(now));
        let errors = Vec::from_iter(
            news.filter_map(|it| if let News::Error(error) = it { Some(error) } else { None }),
        );
        assert!(errors.len() == 1 && errors[0].contains(message), "{errors:?}");
    }
}
