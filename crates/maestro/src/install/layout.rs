//! The files of both plugins.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use maestro_core::{IoContext, Role, fs, process};
use maestro_protocol::{Hook, generated_files, plugin_name};

/// A hook that came with this program: under its cargo name, or in a plugin under its short one.
pub(crate) fn hook_binary(hook: Hook) -> Result<PathBuf> {
    let maestro = process::maestro_path()?;
    let name = hook.binary();
    let places = [
        format!("maestro-hook-{name}"),
        name.to_owned(),
        format!("../../{}/bin/{name}", plugin_name(Role::Worker)),
    ];
    places.iter().map(|place| maestro.with_file_name(place)).find(|path| fs::is_executable(path)).with_context(|| {
        format!("the hook `{name}` is missing beside {}; run `make install` in a clone, or `maestro install` from an archive", maestro.display())
    })
}

/// Writes a file unless it is already right. It is replaced in one step, so running agents are safe.
pub(super) fn put(path: &Path, content: &[u8], mode: u32) -> Result<bool> {
    if fs::read_optional(path)?.is_some_and(|old| old == content)
        && fs::is_executable(path) == (mode & 0o100 != 0)
    {
        return Ok(false);
    }
    path.parent().map_or(Ok(()), |folder| {
        std::fs::create_dir_all(folder).at("create", folder)
    })?;
    fs::write_atomically(path, content, mode)?;
    Ok(true)
}

/// Whether anything had to change.
pub(super) fn lay_out(dir: &Path) -> Result<bool> {
    let mut changed = false;
    for &role in Role::ALL {
        let root = dir.join(plugin_name(role));
        // Binaries first, so that the hooks file never names one that is not there.
        let hooks = Hook::ALL
            .into_iter()
            .filter(|hook| hook.serves(role))
            .map(|hook| Ok((hook.binary(), hook_binary(hook)?)));
        for binary in [Ok(("maestro", process::maestro_path()?))]
            .into_iter()
            .chain(hooks)
            .collect::<Result<Vec<_>>>()?
        {
            let (name, source) = binary;
            changed |= put(
                &root.join("bin").join(name),
                &std::fs::read(&source).at("read", &source)?,
                0o755,
            )?;
        }
        for (path, content) in generated_files(role) {
            changed |= put(
                &root.join(path),
                content.as_bytes(),
                if content.starts_with("#!") {
                    0o755
                } else {
                    0o644
                },
            )?;
        }
    }
    Ok(changed)
}
