//! Draws the live view.

use std::path::PathBuf;

use maestro_core::{AgentId, State, Timestamp, fs, text};
use ratatui::Frame;
use ratatui::layout::{Constraint, Layout, Rect};
use ratatui::style::{Color, Style, Stylize};
use ratatui::text::{Line, Span, Text};
use ratatui::widgets::{Block, Borders, HighlightSpacing, List, ListState, Paragraph, Wrap};

use super::actions::Dialog;
use super::snapshot::{AgentStatus, Snapshot};
use crate::commands::refusals::WaitingRefusal;
use crate::ui::columns::{pad, truncate};

const MAX_WAITING_ROWS: usize = 6;
const MAX_SECTION_ROWS: usize = 3;
/// Each has a digit for its key.
const MAX_REFUSAL_ROWS: usize = 9;
const ROWS_PER_AGENT: usize = 2;

#[derive(Default)]
pub(super) struct Screen {
    pub(super) root: PathBuf,
    pub(super) snapshot: Snapshot,
    pub(super) dialog: Option<Dialog>,
    pub(super) selected: Option<AgentId>,
    /// The selected agent's uncommitted lines.
    pub(super) diff: String,
    /// How many lines of the diff are above the screen.
    pub(super) scroll: usize,
    /// The diff fills the screen.
    pub(super) is_zoomed: bool,
    /// Why the last refresh failed.
    pub(super) error: Option<String>,
}

/// A titled list of lines.
struct Section {
    title: String,
    colour: Color,
    lines: Vec<Line<'static>>,
}

impl Section {
    fn new(title: impl Into<String>, colour: Color, lines: Vec<Line<'static>>) -> Self {
        Self {
            title: title.into(),
            colour,
            lines,
        }
    }

    /// Keeps at most `rows` lines, of which the last counts those that are left out.
    fn limited_to(mut self, rows: usize, width: u16) -> Self {
        if self.lines.len() > rows {
            let hidden = self.lines.split_off(rows - 1).len();
            self.lines
                .push(Line::from(format!("  and {hidden} more")).dim());
        }
        self.lines = self
            .lines
            .into_iter()
            .map(|line| fit(line, width))
            .collect();
        self
    }

    fn height(&self) -> u16 {
        height_with_title(self.lines.len())
    }

    fn draw(self, frame: &mut Frame, area: Rect) {
        let block = titled_block(&self.title, self.colour);
        frame.render_widget(Paragraph::new(self.lines).block(block), area);
    }
}

impl Screen {
    fn selected_index(&self) -> Option<usize> {
        let selected = self.selected.as_ref()?;
        self.snapshot
            .agents
            .iter()
            .position(|agent| agent.id == *selected)
    }

    pub(super) fn selected_agent(&self) -> Option<&AgentStatus> {
        self.snapshot.agents.get(self.selected_index()?)
    }

    /// The latest refusals that wait, in the order of their digits. A new one comes last.
    pub(super) fn numbered_refusals(&self) -> Vec<&WaitingRefusal> {
        self.snapshot
            .refusals
            .iter()
            .take(MAX_REFUSAL_ROWS)
            .rev()
            .collect()
    }

    pub(super) fn move_selection(&mut self, step: isize) {
        let agents = &self.snapshot.agents;
        let last = agents.len().saturating_sub(1);
        let index = self
            .selected_index()
            .map_or(0, |index| index.saturating_add_signed(step).min(last));
        self.selected = agents.get(index).map(|agent| agent.id.clone());
    }

    pub(super) fn draw(&self, frame: &mut Frame) {
        let (dialog, dialog_height) = self.dialog_box(frame.area().width);
        let rows = [
            Constraint::Length(1),
            Constraint::Fill(1),
            Constraint::Length(dialog_height),
            Constraint::Length(1),
        ];
        let [header, body, dialog_area, footer] = Layout::vertical(rows).areas(frame.area());
        frame.render_widget(self.header(), header);
        frame.render_widget(dialog, dialog_area);
        frame.render_widget(self.footer(), footer);

        match self.selected_index() {
            None => self.draw_overview(frame, body),
            Some(index) if self.is_zoomed => self.diff_section(index, body).draw(frame, body),
            Some(index) => {
                let rest = self.draw_team(frame, body, body.height / 3);
                self.diff_section(index, body).draw(frame, rest);
            }
        }
    }

    fn header(&self) -> Line<'static> {
        let project = text::plain(&fs::base_name(&self.root));
        let living = self
            .snapshot
            .agents
            .iter()
            .filter(|agent| !agent.state.is_finished());
        let count = text::count(living.count(), "agent");
        Line::from(vec![
            "maestro ".bold(),
            format!("{project}, {count}").into(),
        ])
    }

    /// Returns the open dialog, and its height. That is 0 if there is none.
    fn dialog_box(&self, width: u16) -> (Paragraph<'static>, u16) {
        let Some(dialog) = &self.dialog else {
            return (Paragraph::default(), 0);
        };
        let content = Text::from(text::plain_lines(&dialog.text_and_keys().0));

        // Wrapping at spaces leaves part of each row empty.
        let usable_width = (usize::from(width) * 4 / 5).max(1);
        let rows = content
            .iter()
            .map(|line| line.width().div_ceil(usable_width).max(1))
            .sum();
        let border = Block::new()
            .borders(Borders::TOP)
            .border_style(Color::Yellow);
        let paragraph = Paragraph::new(content)
            .wrap(Wrap { trim: false })
            .block(border);
        (paragraph, height_with_title(rows))
    }

    fn footer(&self) -> Span<'static> {
        if let Some(dialog) = &self.dialog {
            dialog.text_and_keys().1.yellow()
        } else if let Some(error) = &self.error {
            text::plain(error).red()
        } else if self.selected_index().is_some() {
            "q quit  Esc back  a allow  u undo  d discard  s send  Enter zoom  PgDn scroll".dim()
        } else {
            "q quit  1-9 allow  ↑↓ select an agent to see its diff, undo, discard or send".dim()
        }
    }

    fn draw_overview(&self, frame: &mut Frame, body: Rect) {
        let sections = self.lower_sections(body.width);

        // The agents scroll, so they give way first.
        let taken = self.waiting_section(body.width).height()
            + sections.iter().map(Section::height).sum::<u16>();
        let rest = self.draw_team(frame, body, body.height.saturating_sub(taken));

        let heights = sections
            .iter()
            .map(|section| Constraint::Length(section.height()));
        let areas = Layout::vertical(heights).split(rest);
        for (section, area) in sections.into_iter().zip(areas.iter()) {
            section.draw(frame, *area);
        }
    }

    /// Draws who needs the user, and then the agents in at most `max_height` rows. Returns the area
    /// that is left below.
    fn draw_team(&self, frame: &mut Frame, body: Rect, max_height: u16) -> Rect {
        let waiting = self.waiting_section(body.width);
        let full_height = height_with_title(ROWS_PER_AGENT * self.snapshot.agents.len().max(1));
        let agents_height = full_height.min(max_height.max(height_with_title(ROWS_PER_AGENT)));

        let rows = [
            Constraint::Length(waiting.height()),
            Constraint::Length(agents_height),
            Constraint::Fill(1),
        ];
        let [waiting_area, agents_area, rest] = Layout::vertical(rows).areas(body);
        waiting.draw(frame, waiting_area);
        self.draw_agents(frame, agents_area);
        rest
    }

    fn draw_agents(&self, frame: &mut Frame, area: Rect) {
        let agents = &self.snapshot.agents;
        // Two columns go to the selection's mark.
        let width = area.width.saturating_sub(2);
        let mut cards: Vec<Text> = agents.iter().map(|agent| self.card(agent, width)).collect();
        if cards.is_empty() {
            cards.push(Text::from("No agent is at work here.").dim());
        }

        let visible = usize::from(area.height.saturating_sub(1)) / ROWS_PER_AGENT;
        let title = if visible < agents.len() {
            format!("Agents ({visible} of {}; ↓ for more)", agents.len())
        } else {
            "Agents".to_owned()
        };
        let list = List::new(cards)
            .block(titled_block(&title, Color::Green))
            .highlight_symbol("> ")
            .highlight_spacing(HighlightSpacing::Always);
        let mut state = ListState::default().with_selected(self.selected_index());
        frame.render_stateful_widget(list, area, &mut state);
    }

    /// Returns an agent's two lines.
    fn card(&self, agent: &AgentStatus, width: u16) -> Text<'static> {
        let colour = match agent.state {
            State::Working => Color::Green,
            State::Dead => Color::Red,
            State::Idle | State::Ended => Color::Reset,
        };
        let first = Line::from(vec![
            format!("{} ", pad(&agent.name, 4)).bold(),
            pad(agent.state.as_str(), 8).fg(colour),
            format!("{} ", pad(agent.host.as_str(), 6)).dim(),
            agent.task.clone().into(),
        ]);

        let mut activity = format!("     {}", agent.seen.ago(Timestamp::now()));
        if !agent.activity.is_empty() {
            activity += &format!(": {}", truncate(&without_folders(&agent.activity), 28));
        }
        let mut second = Line::from(vec![activity.dim()]);
        if let Some(branch) = &agent.branch {
            second.push_span(format!("  on {}", text::plain(branch)).cyan());
        }
        if !agent.servers.is_empty() {
            let ports = agent
                .servers
                .iter()
                .map(|server| format!(":{}", server.port));
            second.push_span(format!("  serves {}", text::list(ports, 3)).cyan());
        }
        if let Some(wait) = agent.waits.first() {
            second.push_span(format!("  waits on {}", wait.holder_name).yellow());
        }
        if !agent.files.is_empty() {
            let files = without_folders(&text::list(&agent.files, 3));
            second.push_span(format!("  {} {files}", agent.files_label()));
        }
        Text::from(vec![fit(first, width), fit(second, width)])
    }

    fn waiting_section(&self, width: u16) -> Section {
        let mut lines = Vec::new();
        let mut idle_names = Vec::new();
        for agent in &self.snapshot.agents {
            if let Some(need) = &agent.needs_user {
                lines.push(named_line(&agent.name, need).yellow());
            } else if agent.state == State::Idle {
                idle_names.push(&agent.name);
            }
        }

        if !idle_names.is_empty() {
            lines.push(Line::from(format!(
                "  waiting for a prompt: {}",
                text::list(idle_names, 8)
            )));
        }
        if lines.is_empty() {
            lines.push(Line::from("  nobody").dim());
        }
        Section::new("Needs you", Color::Yellow, lines).limited_to(MAX_WAITING_ROWS, width)
    }

    /// Returns the sections under the agents that have something to show.
    fn lower_sections(&self, width: u16) -> Vec<Section> {
        let Snapshot {
            conflicts,
            runs,
            reports,
            unprotected,
            ..
        } = &self.snapshot;
        let mut refusals = Vec::new();
        for (index, refusal) in self.numbered_refusals().into_iter().enumerate() {
            let ago = refusal.time.ago(Timestamp::now());
            let mut line = named_line(
                &refusal.name,
                &format!(
                    "{ago}: {}: {}",
                    truncate(&refusal.call, 24),
                    text::first_line(&refusal.reason)
                ),
            );
            line.spans.insert(0, format!("  {}", index + 1).yellow());
            refusals.push(line);
        }
        let mut title = "Waiting refusals".to_owned();
        if self.snapshot.refusals.len() > MAX_REFUSAL_ROWS {
            title += " (`maestro allow` lists the older ones)";
        }
        let refusals = Section::new(title, Color::Magenta, refusals);

        let others = [
            Section::new("Conflicts", Color::Red, indented_lines(conflicts)),
            Section::new("Unsupported hosts", Color::Red, indented_lines(unprotected)),
            Section::new("Runs", Color::Cyan, indented_lines(runs.iter().rev())),
            Section::new("Server", Color::Yellow, indented_lines(reports)),
        ];
        let mut sections =
            Vec::from(others.map(|section| section.limited_to(MAX_SECTION_ROWS, width)));
        sections.push(refusals.limited_to(MAX_REFUSAL_ROWS, width));
        sections.retain(|section| !section.lines.is_empty());
        sections
    }

    fn diff_section(&self, agent_index: usize, body: Rect) -> Section {
        let visible = self.diff.lines().skip(self.scroll).take(body.height.into());
        let mut lines: Vec<Line> = visible.map(diff_line).collect();
        if lines.is_empty() {
            lines.push(Line::from("  no uncommitted lines").dim());
        }
        let name = &self.snapshot.agents[agent_index].name;
        Section::new(format!("Diff of {name}"), Color::Cyan, lines)
    }
}

fn height_with_title(rows: usize) -> u16 {
    u16::try_from(rows + 1).unwrap_or(u16::MAX)
}

fn titled_block(title: &str, colour: Color) -> Block<'static> {
    let title = Span::from(format!("{title} ")).fg(colour).bold().not_dim();
    Block::new()
        .borders(Borders::TOP)
        .border_style(Style::new().dim())
        .title(title)
}

fn named_line(name: &str, rest: &str) -> Line<'static> {
    Line::from(vec![
        format!("  {} ", pad(name, 4)).bold(),
        text::plain(rest).into(),
    ])
}

fn indented_lines(items: impl IntoIterator<Item = impl std::fmt::Display>) -> Vec<Line<'static>> {
    items
        .into_iter()
        .map(|item| Line::from(format!("  {item}")))
        .collect()
}

fn diff_line(line: &str) -> Line<'static> {
    let shown = Line::from(text::plain(&line.replace('\t', "    ")));
    match line.chars().next() {
        Some('+') => shown.green(),
        Some('-') => shown.red(),
        Some(' ') => shown,
        _ => shown.dim(),
    }
}

/// Shortens each path to its last part, since the end of a line is the first thing to be cut.
fn without_folders(words: &str) -> String {
    let names: Vec<&str> = words
        .split(' ')
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .collect();
    names.join(" ")
}

/// Cuts the line to `width` columns, with an ellipsis where the rest was.
fn fit(mut line: Line<'static>, width: u16) -> Line<'static> {
    let mut room = usize::from(width);
    for span in &mut line.spans {
        span.content = truncate(&span.content, room).into();
        room = room.saturating_sub(span.width());
    }
    line
}
