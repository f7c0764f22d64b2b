//! Drawing the live view.

use std::path::PathBuf;

use maestro_core::{AgentId, Entry, State, Timestamp, text};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, List, ListState, Paragraph};

use super::{AgentStatus, Snapshot};

const ROWS: usize = 4;

#[derive(Default)]
pub(super) struct Screen {
    pub(super) root: PathBuf,
    pub(super) snapshot: Snapshot,
    pub(super) refusals: Vec<Entry>,
    pub(super) selected: Option<AgentId>,
    /// The selected agent's.
    pub(super) diff: String,
    pub(super) scroll: usize,
    pub(super) is_zoomed: bool,
    pub(super) trouble: Option<String>,
}

fn section(title: &str, colour: Color) -> Block<'static> {
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(Span::from(format!("{title} ")).fg(colour).bold().not_dim())
}

fn named(name: &str, rest: &str) -> Line<'static> {
    Line::from(vec![
        format!("  {name:<4} ").bold(),
        text::plain(rest).into(),
    ])
}

/// Paths by their last part: the end of a line is the first thing to be cut.
fn brief(words: &str) -> String {
    words
        .split(' ')
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .collect::<Vec<_>>()
        .join(" ")
}

/// The line within `width` columns, with an ellipsis where the rest was.
fn fit(mut line: Line<'static>, width: u16) -> Line<'static> {
    let mut room = usize::from(width);
    for span in &mut line.spans {
        span.content = if room == 0 {
            String::new()
        } else {
            text::cut(&span.content, room)
        }
        .into();
        room = room.saturating_sub(span.width());
    }
    line
}

/// At most `rows` lines, of which the last counts those that are left out.
fn capped(mut lines: Vec<Line<'static>>, rows: usize, width: u16) -> Vec<Line<'static>> {
    if lines.len() > rows {
        let more = lines.split_off(rows - 1).len();
        lines.push(Line::from(format!("  and {more} more")).dim());
    }
    lines.into_iter().map(|line| fit(line, width)).collect()
}

fn card(snapshot: &Snapshot, agent: &AgentStatus, width: u16) -> Text<'static> {
    let colour = match agent.state {
        State::Working => Color::Green,
        State::Dead => Color::Red,
        State::Idle | State::Ended => Color::Reset,
    };
    let head = vec![
        format!("{:<4} ", agent.name).bold(),
        format!("{:<8}", agent.state).fg(colour),
        format!("{:<7}", agent.host).dim(),
        agent.task.clone().into(),
    ];
    let activity = format!(
        "{}{}",
        agent.seen.ago(Timestamp::now()),
        if agent.activity.is_empty() {
            String::new()
        } else {
            format!(": {}", text::cut(&brief(&agent.activity), 28))
        }
    );
    let files = if agent.files.is_empty() {
        String::new()
    } else {
        format!(
            "  {} {}",
            if agent.has_finished() {
                "left"
            } else {
                "holds"
            },
            brief(&text::list(&agent.files, 3))
        )
    };
    let waits = agent
        .waits
        .first()
        .map(|wait| format!("  waits on {}", snapshot.name_of(&wait.holder)))
        .unwrap_or_default();
    capped(
        vec![
            Line::from(head),
            Line::from(vec![
                format!("     {activity}").dim(),
                waits.yellow(),
                files.into(),
            ]),
        ],
        2,
        width.saturating_sub(2),
    )
    .into()
}

fn diff_line(line: &str) -> Line<'static> {
    let shown = Line::from(text::plain(&line.replace('\t', "    ")));
    match line.as_bytes().first() {
        Some(b'+') => shown.green(),
        Some(b'-') => shown.red(),
        Some(b' ') => shown,
        _ => shown.dim(),
    }
}

impl Screen {
    fn position(&self) -> Option<usize> {
        self.snapshot
            .agents
            .iter()
            .position(|agent| Some(&agent.id) == self.selected.as_ref())
    }

    pub(super) fn select(&mut self, step: isize) {
        let last = self.snapshot.agents.len().saturating_sub(1);
        let index = self
            .position()
            .map_or(0, |index| index.saturating_add_signed(step).min(last));
        self.selected = self
            .snapshot
            .agents
            .get(index)
            .map(|agent| agent.id.clone());
    }

    /// The lists under the agents, each with its title.
    fn lists(&self, width: u16) -> Vec<(&'static str, Color, Vec<Line<'static>>)> {
        let Snapshot {
            conflicts,
            runs,
            reports,
            ..
        } = &self.snapshot;
        let plain = |text: String| Line::from(format!("  {text}"));
        let refusal = |entry: &Entry| {
            named(
                entry
                    .agent
                    .as_ref()
                    .map_or("-", |agent| self.snapshot.name_of(agent)),
                &format!("{}: {}", entry.time.ago(Timestamp::now()), entry.detail),
            )
        };
        let lists = [
            (
                "Conflicts",
                Color::Red,
                conflicts
                    .iter()
                    .map(ToString::to_string)
                    .map(plain)
                    .collect::<Vec<_>>(),
            ),
            (
                "Runs",
                Color::Cyan,
                runs.iter()
                    .rev()
                    .map(ToString::to_string)
                    .map(plain)
                    .collect(),
            ),
            (
                "Server",
                Color::Yellow,
                reports.iter().map(ToString::to_string).map(plain).collect(),
            ),
            (
                "Latest refusals",
                Color::Magenta,
                self.refusals.iter().rev().map(refusal).collect(),
            ),
        ];
        lists
            .into_iter()
            .filter(|(.., lines)| !lines.is_empty())
            .map(|(title, colour, lines)| (title, colour, capped(lines, ROWS - 1, width)))
            .collect()
    }

    pub(super) fn draw(&self, frame: &mut Frame) {
        let (agents, selected) = (&self.snapshot.agents, self.position());
        let [head, body, foot] = Layout::vertical([
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(1),
        ])
        .areas(frame.area());
        let name = text::plain(&self.root.file_name().unwrap_or_default().to_string_lossy());
        frame.render_widget(
            Line::from(vec![
                "maestro ".bold(),
                format!(
                    "{name}, {}",
                    text::count(
                        agents.iter().filter(|agent| !agent.has_finished()).count(),
                        "agent"
                    )
                )
                .into(),
            ]),
            head,
        );
        let keys = if selected.is_some() {
            "↑↓ agent  Enter zoom  PgUp PgDn scroll  Esc back  q quit"
        } else {
            "↑↓ select an agent to see its diff  q quit"
        };
        frame.render_widget(
            self.trouble
                .as_ref()
                .map_or(keys.dim(), |trouble| text::plain(trouble).red()),
            foot,
        );

        let mut urgent: Vec<Line> = agents
            .iter()
            .filter_map(|agent| Some(named(&agent.name, agent.needs_user.as_ref()?).yellow()))
            .collect();
        let idle: Vec<&String> = agents
            .iter()
            .filter(|agent| agent.state == State::Idle && agent.needs_user.is_none())
            .map(|agent| &agent.name)
            .collect();
        urgent.extend(
            (!idle.is_empty())
                .then(|| Line::from(format!("  waiting for a prompt: {}", text::list(idle, 8)))),
        );
        urgent.extend(urgent.is_empty().then(|| Line::from("  nobody").dim()));
        let urgent = capped(urgent, ROWS + 2, body.width);
        let lists = if selected.is_some() {
            Vec::new()
        } else {
            self.lists(body.width)
        };
        let height = |rows: usize| u16::try_from(rows + 1).unwrap_or(u16::MAX);
        let mut rows = vec![Constraint::Length(height(urgent.len()))];
        // The agents scroll, so they give way first.
        let below: u16 = lists
            .iter()
            .map(|(.., lines)| height(lines.len()))
            .sum::<u16>()
            + height(urgent.len());
        let room = if selected.is_some() {
            body.height / 3
        } else {
            body.height.saturating_sub(below)
        };
        rows.push(Constraint::Length(
            height(2 * agents.len().max(1)).min(room.max(3)),
        ));
        rows.extend(
            lists
                .iter()
                .map(|(.., lines)| Constraint::Length(height(lines.len())))
                .chain([Constraint::Fill(1)]),
        );
        let areas = Layout::vertical(rows).split(body);
        if !self.is_zoomed || selected.is_none() {
            frame.render_widget(
                Paragraph::new(urgent).block(section("Needs you", Color::Yellow)),
                areas[0],
            );
            let cards = if agents.is_empty() {
                vec![Text::from("No agent is at work here.").dim()]
            } else {
                agents
                    .iter()
                    .map(|agent| card(&self.snapshot, agent, body.width))
                    .collect()
            };
            let shown = usize::from(areas[1].height.saturating_sub(1) / 2);
            let title = if shown < agents.len() {
                format!("Agents ({shown} of {}; ↓ for more)", agents.len())
            } else {
                "Agents".to_owned()
            };
            let list = List::new(cards)
                .block(section(&title, Color::Green))
                .highlight_symbol("> ")
                .highlight_spacing(ratatui::widgets::HighlightSpacing::Always);
            frame.render_stateful_widget(
                list,
                areas[1],
                &mut ListState::default().with_selected(selected),
            );
        }
        for ((title, colour, lines), area) in lists.into_iter().zip(&areas[2..]) {
            frame.render_widget(Paragraph::new(lines).block(section(title, colour)), *area);
        }
        if let Some(agent) = selected.map(|index| &agents[index]) {
            let lines: Vec<Line> = self
                .diff
                .lines()
                .skip(self.scroll)
                .take(body.height.into())
                .map(diff_line)
                .collect();
            let lines = if lines.is_empty() {
                vec![Line::from("  no uncommitted lines").dim()]
            } else {
                lines
            };
            frame.render_widget(
                Paragraph::new(lines)
                    .block(section(&format!("Diff of {}", agent.name), Color::Cyan)),
                if self.is_zoomed { body } else { areas[2] },
            );
        }
    }
}
