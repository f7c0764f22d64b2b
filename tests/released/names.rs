//! The released names of types, functions, constants and macros.
#![expect(deprecated, unused_imports, reason = "the imports are the whole test")]

mod commands {
    use maestro_commands::{
        AMUX_FILE, CODEX_FILE, Executed, Occasion, Reply, Stop, amux_commands, codex_commands,
        codex_files, declared, execute, run_in_workspace, run_list, scripts_of, serve,
        start_detached, with_stop_tables,
    };
}

mod core {
    use maestro_core::{
        Agent, AgentId, Allowance, Author, Blob, Call, CallKind, Checkout, Claim, Config, Context,
        Dialect, Digest, Entry, Env, Error, FORMAT, FileRecord, Granularity, Host, IoContext, Line,
        Lock, Locked, Logged, Lost, Mark, News, Notice, On, OnDuty, OnError, Phase, Plan, Problem,
        ProcessId, Reader, Readers, Record, RepoFile, Report, Reporter, Reporting, Result, Role,
        Roster, RuleSettings, Ruling, Run, RunStart, Sample, Series, Settings, Skipped, Stage,
        Stasher, State, Store, Stretch, Sweeps, Task, Timestamp, Timing, Totals, Trust,
        UserCommand, Var, Wait, Watch, Window, Work, Worker, Workspace, WorkspaceOnly, nearest,
        parse_duration, parse_toml, role_in,
    };
}

mod core_fs {
    use maestro_core::fs::{
        PRIVATE, clear_temporary, create_private_dir, is_executable, list, optional, read_at,
        read_optional, read_tail, remove_optional, replace_with, resolve, resolve_parent,
        write_atomically,
    };
}

mod core_process {
    use maestro_core::process::{
        Limits, Output, Signal, Watcher, detach, kill_marked, leave_session, maestro_path,
        poll_until, run, run_watched, signal_group, spawn, start_job,
    };
}

mod core_secrets {
    use maestro_core::secrets::{find, mask, mask_evident};
}

mod core_text {
    use maestro_core::text::{
        count, cut, decode, excerpt, fits, last_lines, list, path, plain, plain_lines, quote,
        ranges, span,
    };
}

mod post_tool {
    use maestro_post_tool::PostTool;
}

mod pre_tool {
    use maestro_pre_tool::{PreTool, Reading, read_command};
}

mod protocol {
    use maestro_protocol::{
        Action, Event, Field, FileEdit, Handler, Hook, Invocation, Kind, MARKETPLACE,
        MARKETPLACE_FILE, Outcome, Pause, Refusal, Rule, Source, ToolCall, Verdict,
        context_warning, generated_files, hook_main, is_detached, main, marketplace, plugin_name,
        rehearse, rules_of,
    };
}

mod report {
    use maestro_report::serve;
}

mod runs {
    use maestro_runs::{Landed, land, progress_line, prune, supervise};
}

mod session_end {
    use maestro_session_end::SessionEnd;
}

mod session_start {
    use maestro_session_start::SessionStart;
}

mod shell {
    use maestro_shell::{
        Analysis, Chunk, Effect, FileKind, FilePatch, GitOp, How, Quoting, Staging, Step,
        Unreadable, World, analyse, apply_chunks, parse_patch, quoting,
    };
}

mod stop {
    use maestro_stop::Stop;
}

mod track_file {
    use maestro_track_file::TrackFile;
}

mod user_prompt {
    use maestro_user_prompt::{UserPrompt, plan_for, plan_in};
}

mod work {
    use maestro_work::{
        Blamed, Change, CommitRequest, Committed, Conflict, Dirty, Ending, Git, Holding, Inventory,
        Letter, Machine, Obstacle, Owner, Passage, Patch, Pruned, Replacement, Repository,
        Restoration, Restored, Stance, Tracked, Version, all_conflicts, blame, changers, commit,
        commit_workspace, create_workspace, end_agent, end_calls, fast_forward, find_version,
        forget_outputs, freed, history, holdings, in_scratch_workspace, inventory, is_approved,
        is_running, keep_output, note_read, patches, post, prune, prune_if_due, reap, release,
        remove_workspace, request_sweep, restore_lost, restore_version, send, serve_sweeps, survey,
        sweep, sweep_soon, transfer, undo_restore, workspace_at, workspace_path, workspaces,
    };
}
