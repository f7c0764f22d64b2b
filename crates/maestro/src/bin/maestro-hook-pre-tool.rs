//! The `pre-tool` hook.
#![cfg_attr(target_env = "gnu", no_main)]

maestro_protocol::hook_binary!(maestro_protocol::runner::main::<maestro_pre_tool::PreTool>);
