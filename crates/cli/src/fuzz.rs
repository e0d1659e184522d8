//! Whatever an arena holds, everything that reads it finishes and prints only text.

use std::os::unix::fs::FileExt;

use fastrand::Rng;
use gyre_page::{Arena, Figures, LoopPage, state, store_text};

use crate::collector::{Collector, News, Settings};
use crate::discovery::Scope;
use crate::session::warnings::Warnings;
use crate::session::{export, json, report};
use crate::symbols::Names;
use crate::sys::SharedArena;
use crate::text::{MILLISECOND, SECOND};
use crate::top::{board::Board, view};

const ROUNDS: u64 = 24;
const PAGES_DAMAGED: usize = 3;
const LOOKS: u64 = 3;
const START: u64 = 1000 * SECOND;

fn word(chance: &mut Rng) -> u64 {
    match chance.u8(..6) {
        0 => 0,
        1 => chance.u64(..20),
        2 => u64::MAX - chance.u64(..3),
        3 => chance.u64(START - SECOND..START + SECOND),
        4 => chance.u64(..) >> chance.u8(..64),
        _ => chance.u64(..),
    }
}

/// Most pages are left plausible enough to be read in full.
fn damage(arena: &SharedArena, file: &std::fs::File, chance: &mut Rng) {
    for (index, page) in arena.pages.iter().enumerate().take(PAGES_DAMAGED) {
        let words = (0..size_of::<Figures>() / 8).flat_map(|_| word(chance).to_ne_bytes());
        let offset = std::mem::offset_of!(Arena, pages) + index * size_of::<LoopPage>();
        let figures_offset = offset + std::mem::offset_of!(LoopPage, figures);
        file.write_all_at(&Vec::from_iter(words), figures_offset as u64).unwrap();
        let states = [state::LIVE, state::LIVE, state::LIVE, state::CLOSED, word(chance)];
        file.write_all_at(&chance.choice(states).unwrap().to_ne_bytes(), offset as u64).unwrap();
        if chance.u8(..4) != 0 {
            page.figures.process.pid.set(std::process::id().into());
            page.figures.process.pid_namespace.set(crate::process::our_namespace().unwrap_or(0));
            store_text(&page.figures.process.program, b"\x1b[2J\"\\\n\xff\xc2\x9b");
        }
    }
    arena.header.stall_threshold.set(word(chance));
    arena.header.pages_used.store(word(chance), std::sync::atomic::Ordering::Relaxed);
}

fn assert_is_text(text: &str, seed: u64) {
    assert!(text.chars().all(|it| it == '\n' || !it.is_control()), "seed {seed}: {text:?}");
}

#[test]
fn random_pages_are_read_safely() {
    let factor =
        std::env::var("FUZZ_ROUNDS").map_or(1, |it| it.trim().parse().expect("FUZZ_ROUNDS is a number"));
    let mut loops_reported = 0;
    for seed in 0..ROUNDS * factor {
        let (mut chance, mut names, mut board) = (Rng::with_seed(seed), Names::default(), Board::default());
        let (arena, file) = SharedArena::create(100 * MILLISECOND).unwrap();
        let view = SharedArena::open(&crate::run::path_for_others(&file).unwrap()).unwrap();
        let settings = Settings { threshold: 100 * MILLISECOND, reads_stacks: false, startup_grace: None };
        let mut collector = Collector::new(Some(arena), Scope::Family(u32::MAX), settings, START);
        let mut warnings = Warnings::new(chance.bool());
        for now in (0..LOOKS).map(|look| START + look * 40 * SECOND) {
            damage(&view, &file, &mut chance);
            board.update([&view], |_| true, now);
            let size = (chance.usize(..200), chance.usize(..60));
            assert_is_text(&view::render(&board, &mut names, now, size).concat(), seed);
            for news in collector.look(now) {
                assert_is_text(&warnings.text(&news, now), seed);
                if let News::Ended { stall, .. } = &news {
                    assert_eq!(export::stall(stall).duration, stall.json()["duration_ns"]);
                }
            }
            collector.live(now).for_each(|(it, recent, stuck)| _ = export::one_loop(&it, &recent, stuck));
        }
        let (_, summary) = collector.finish(START + word(&mut chance) / 2);
        assert_is_text(&report::render(&summary, &mut names), seed);
        let saved = json::render(&summary, &serde_json::Value::Null, &mut names);
        assert_eq!(
            serde_json::from_str::<serde_json::Value>(&saved).unwrap()["loop_count"],
            summary.loop_count
        );
        loops_reported += summary.loop_count + summary.background_loops.len() as u64;
    }
    assert!(loops_reported >= ROUNDS, "the pages were too damaged to test anything");
}
