#![cfg_attr(target_env = "gnu", no_main)]
maestro_protocol::hook_main!(maestro_pre_tool::PreTool);
