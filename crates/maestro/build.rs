//! Links the code that hooks run on everyday events side by side. A hook runs most of its code
//! once, so its cost is the pages that it touches.
#![expect(
    clippy::disallowed_methods,
    reason = "cargo talks to a build script through variables"
)]

use std::{env, fs, io};

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=hot-code.ld");
    let variable = |name: &str| env::var(name).unwrap_or_default();

    // The usual linkers take this script. One that the user has chosen, such as mold, may not.
    let flags = variable("CARGO_ENCODED_RUSTFLAGS");
    let has_own_linker =
        flags.contains("-ld") || flags.contains("linker") || !variable("RUSTC_LINKER").is_empty();

    if variable("CARGO_CFG_TARGET_OS") == "linux"
        && variable("PROFILE") == "release"
        && !has_own_linker
    {
        // Cargo reuses this output after the checkout has moved, and then corrects only `OUT_DIR`.
        let script = format!("{}/hot-code.ld", variable("OUT_DIR"));
        fs::copy("hot-code.ld", &script)?;
        println!("cargo::rustc-link-arg-bins=-T{script}");
    }
    Ok(())
}
