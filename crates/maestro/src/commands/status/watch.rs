//! `maestro status --watch`: the keys, and when to look again.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::{AgentId, Context, Entry, Logged, Run};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyModifiers};

use super::Snapshot;
use super::screen::Screen;

const PULSE: Duration = Duration::from_millis(500);
/// A commit or an edit from a terminal reaches no hook, and "2m ago" grows old.
const STALE: Duration = Duration::from_secs(30);

/// Changes whenever a hook or a run has done something. It costs a few small reads, where a snapshot asks git.
fn pulse(cx: &Context) -> Result<impl PartialEq + use<>> {
    let agents: Vec<_> = cx
        .store
        .present()?
        .into_iter()
        .map(|agent| (agent.is_alive(), agent))
        .collect();
    let journal = cx
        .store
        .segments()?
        .pop()
        .and_then(|path| path.metadata().ok())
        .map(|meta| meta.len());
    Ok((
        agents,
        journal,
        cx.store.load_all::<Run>()?,
        cx.checkout.head(),
    ))
}

fn diff(cx: &Context, agent: &AgentId) -> Result<String> {
    Ok(
        maestro_work::patches(cx, |_, author| author.agents().contains(agent))?
            .into_iter()
            .map(|patch| patch.text)
            .collect(),
    )
}

pub(super) fn watch(cx: &Context) -> Result<()> {
    // A hang-up is left to end us: the terminal library would spin on a terminal that is gone.
    let stop =
        crate::signals::catch_only(&[signal_hook::consts::SIGINT, signal_hook::consts::SIGTERM])?;
    let result = serve(cx, &mut ratatui::try_init()?, &stop);
    ratatui::restore();
    result
}

fn look(cx: &Context, screen: &mut Screen) -> Result<()> {
    screen.snapshot = Snapshot::take(cx)?;
    screen
        .snapshot
        .agents
        .retain(|agent| agent.is_of_interest());
    screen.refusals = cx
        .store
        .recent(|entry: &Entry| matches!(entry.event, Logged::Deny | Logged::Ask))?;
    screen.diff = screen
        .selected
        .as_ref()
        .map(|agent| diff(cx, agent))
        .transpose()?
        .unwrap_or_default();
    Ok(())
}

fn serve(cx: &Context, terminal: &mut DefaultTerminal, stop: &dyn Fn() -> bool) -> Result<()> {
    let mut screen = Screen {
        root: cx.checkout.root.clone(),
        ..Screen::default()
    };
    let (mut seen, mut looked, mut is_drawn) = (None, Instant::now(), false);
    while !stop() {
        let now = pulse(cx).ok();
        if now != seen || looked.elapsed() > STALE || seen.is_none() {
            // A store that is busy for a moment is no reason to leave.
            screen.trouble = look(cx, &mut screen)
                .err()
                .map(|error| format!("{error:#}"));
            (seen, looked, is_drawn) = (now, Instant::now(), false);
        }
        if !std::mem::replace(&mut is_drawn, true) {
            terminal.draw(|frame| screen.draw(frame))?;
        }
        if !event::poll(PULSE)? {
            continue;
        }
        is_drawn = false;
        let Event::Key(key) = event::read()? else {
            continue;
        };
        let before = screen.selected.clone();
        match key.code {
            KeyCode::Char('q') => break,
            KeyCode::Char('c') if key.modifiers.contains(KeyModifiers::CONTROL) => break,
            KeyCode::Esc if screen.selected.is_none() => break,
            KeyCode::Esc => (screen.selected, screen.is_zoomed) = (None, false),
            KeyCode::Down | KeyCode::Tab | KeyCode::Char('j') => screen.select(1),
            KeyCode::Up | KeyCode::BackTab | KeyCode::Char('k') => screen.select(-1),
            KeyCode::Enter if screen.selected.is_none() => screen.select(1),
            KeyCode::Enter => screen.is_zoomed = !screen.is_zoomed,
            KeyCode::PageDown | KeyCode::Char(' ') => {
                screen.scroll = screen
                    .diff
                    .lines()
                    .count()
                    .saturating_sub(1)
                    .min(screen.scroll + 8)
            }
            KeyCode::PageUp | KeyCode::Char('b') => screen.scroll = screen.scroll.saturating_sub(8),
            _ => {}
        }
        if screen.selected != before {
            (seen, screen.scroll) = (None, 0);
        }
    }
    Ok(())
}
