//! `maestro status --watch`: the keys, and when to look again.

use std::time::{Duration, Instant};

use anyhow::Result;
use maestro_core::{Agent, AgentId, CommitId, Context, Run, fs};
use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::actions::Dialog;
use super::screen::Screen;
use super::snapshot::{AgentStatus, Snapshot};
use crate::signals;

const POLL_INTERVAL: Duration = Duration::from_millis(500);

/// An edit from a terminal reaches no hook, and "2m ago" grows old.
const MAX_SNAPSHOT_AGE: Duration = Duration::from_secs(30);

const LINES_PER_PAGE: usize = 8;

/// Changes whenever a hook or a run has done something. It costs a few small reads, where a
/// snapshot asks git.
#[derive(PartialEq)]
struct Fingerprint {
    living_agents: Vec<Agent>,
    journal_size: Option<u64>,
    runs: Vec<Run>,
    head: Option<CommitId>,
}

impl Fingerprint {
    fn read(cx: &Context) -> Result<Self> {
        Ok(Self {
            living_agents: cx.store.living()?,
            journal_size: cx.store.segments()?.last().map(|segment| fs::size(segment)),
            runs: cx.store.load_all()?,
            head: cx.checkout.read_head(),
        })
    }
}

pub(super) fn watch(cx: &Context) -> Result<()> {
    // A hang-up is left to end us: the terminal library would spin on a terminal that is gone.
    let should_stop = signals::catch_only(&[SIGINT, SIGTERM])?;
    let result = run_event_loop(cx, &mut ratatui::try_init()?, &should_stop);
    ratatui::restore();
    result
}

fn run_event_loop(
    cx: &Context,
    terminal: &mut DefaultTerminal,
    should_stop: &dyn Fn() -> bool,
) -> Result<()> {
    let mut screen = Screen {
        root: cx.checkout.root.clone(),
        ..Screen::default()
    };
    let mut shown_fingerprint = None;
    let mut last_refresh = Instant::now();
    let mut needs_drawing = true;

    while !should_stop() {
        let fingerprint = Fingerprint::read(cx).ok();
        let is_current = fingerprint.is_some() && fingerprint == shown_fingerprint;
        if !is_current || last_refresh.elapsed() > MAX_SNAPSHOT_AGE {
            // A store that is busy for a moment is no reason to leave.
            screen.error = match refresh(cx, &mut screen) {
                Ok(()) => None,
                Err(error) => Some(format!("{error:#}")),
            };
            shown_fingerprint = fingerprint;
            last_refresh = Instant::now();
            needs_drawing = true;
        }
        if needs_drawing {
            terminal.draw(|frame| screen.draw(frame))?;
        }

        needs_drawing = event::poll(POLL_INTERVAL)?;
        if needs_drawing && let Event::Key(key) = event::read()? {
            if is_quit(key, &screen) {
                break;
            }
            let selected_before = screen.selected.clone();
            screen.dialog = match screen.dialog.take() {
                Some(dialog) => dialog.handle_key(key.code),
                None => {
                    navigate(key.code, &mut screen);
                    open_dialog(key.code, &screen)
                }
            };
            if screen.selected != selected_before {
                shown_fingerprint = None;
                screen.scroll = 0;
            }
        }
    }
    Ok(())
}

fn is_quit(key: KeyEvent, screen: &Screen) -> bool {
    match key.code {
        KeyCode::Char('c') => key.modifiers.contains(KeyModifiers::CONTROL),
        _ if screen.dialog.is_some() => false,
        KeyCode::Char('q') => true,
        KeyCode::Esc => screen.selected.is_none(),
        _ => false,
    }
}

/// Returns the dialog for the action that a key starts.
fn open_dialog(key: KeyCode, screen: &Screen) -> Option<Dialog> {
    let KeyCode::Char(key) = key else { return None };
    let refusals = &screen.snapshot.refusals;

    match (key, screen.selected_agent()) {
        ('1'..='9', _) => screen
            .numbered_refusals()
            .get(key as usize - '1' as usize)
            .map(|refusal| Dialog::allow(refusal)),
        ('a', None) => refusals.first().map(Dialog::allow),
        ('a', Some(agent)) => refusals
            .iter()
            .find(|refusal| refusal.agent == agent.id)
            .map(Dialog::allow),
        ('u', Some(agent)) => Some(Dialog::undo(agent)),
        ('d', Some(agent)) => Some(Dialog::discard(agent)),
        ('s', Some(agent)) => Some(Dialog::send(agent)),
        ('u' | 'd' | 's', None) => Some(Dialog::Output(
            "Select an agent first, with ↑ or ↓.".to_owned(),
        )),
        _ => None,
    }
}

fn navigate(key: KeyCode, screen: &mut Screen) {
    match key {
        KeyCode::Esc => {
            screen.selected = None;
            screen.is_zoomed = false;
        }
        KeyCode::Down | KeyCode::Tab | KeyCode::Char('j') => screen.move_selection(1),
        KeyCode::Up | KeyCode::BackTab | KeyCode::Char('k') => screen.move_selection(-1),
        KeyCode::Enter if screen.selected.is_none() => screen.move_selection(1),
        KeyCode::Enter => screen.is_zoomed = !screen.is_zoomed,
        KeyCode::PageDown | KeyCode::Char(' ') => {
            let last_line = screen.diff.lines().count().saturating_sub(1);
            screen.scroll = last_line.min(screen.scroll + LINES_PER_PAGE);
        }
        KeyCode::PageUp | KeyCode::Char('b') => {
            screen.scroll = screen.scroll.saturating_sub(LINES_PER_PAGE);
        }
        _ => {}
    }
}

fn refresh(cx: &Context, screen: &mut Screen) -> Result<()> {
    screen.snapshot = Snapshot::take(cx)?;
    screen
        .snapshot
        .agents
        .retain(AgentStatus::is_here_or_left_work);

    screen.diff = match &screen.selected {
        Some(agent) => diff_of(cx, agent)?,
        None => String::new(),
    };
    Ok(())
}

fn diff_of(cx: &Context, agent: &AgentId) -> Result<String> {
    let patches = maestro_work::patches(cx, |_, author| author.includes(agent))?;
    Ok(patches.into_iter().map(|patch| patch.text).collect())
}
