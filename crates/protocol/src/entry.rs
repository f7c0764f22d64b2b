//! A hook's entry point. Under glibc it skips Rust's own start-up, which reads `/proc/self/maps` and
//! maps a signal stack, only to word a stack overflow better.

/// The whole of a hook binary, for a [`crate::Handler`].
#[macro_export]
macro_rules! hook_main {
    ($handler:ty) => {
        #[cfg(target_env = "gnu")]
        #[allow(
            unsafe_code,
            reason = "the crate is `no_main`, so this is the only `main`"
        )]
        #[unsafe(no_mangle)]
        extern "C" fn main() -> std::ffi::c_int {
            $crate::main::<$handler>().into()
        }

        #[cfg(not(target_env = "gnu"))]
        fn main() -> std::process::ExitCode {
            $crate::main::<$handler>().into()
        }
    };
}

/// Makes a closed pipe and a file size limit into errors, which can fail open.
pub(crate) fn ignore_write_signals() {
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // SAFETY: ignoring a signal installs no code, and nothing else in a hook handles these.
        #[expect(unsafe_code, reason = "the standard library has no call for it")]
        unsafe {
            libc::signal(signal, libc::SIG_IGN);
        }
    }
}
