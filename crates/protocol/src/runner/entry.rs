//! A hook's entry point.

/// Expands to the whole of a hook binary, given `runner::main::<ItsHandler>`.
///
/// Under glibc the binary is `no_main`, and skips Rust's own start-up. That reads `/proc/self/maps`
/// and maps a signal stack, only to word a stack overflow better.
#[macro_export]
macro_rules! hook_binary {
    ($main:expr) => {
        #[cfg(target_env = "gnu")]
        #[allow(
            unsafe_code,
            reason = "the crate is `no_main`, so this is the only `main`"
        )]
        #[unsafe(no_mangle)]
        extern "C" fn main() -> std::ffi::c_int {
            $main().into()
        }

        #[cfg(not(target_env = "gnu"))]
        fn main() -> std::process::ExitCode {
            $main().into()
        }
    };
}

/// Turns a closed pipe and a file size limit into errors, which can fail open.
pub(super) fn ignore_write_signals() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: ignoring a signal installs no code, and nothing else in a hook handles these.
        #[expect(unsafe_code, reason = "the standard library has no call for it")]
        unsafe {
            libc::signal(signal, libc::SIG_IGN);
        }
    }
}
