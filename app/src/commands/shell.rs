//! Generates the man pages and shell completions that packages install.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::Command;
use clap_complete::Shell;

/// Writes the man pages and completions of `command` into `share`, laid out as `/usr/share` is.
pub(super) fn write_man_pages_and_completions(mut command: Command, share: &Path) -> Result<()> {
    let man_folder = create_subfolder(share, "man/man1")?;
    clap_mangen::generate_to(command.clone().disable_help_subcommand(true), man_folder)?;
    for (shell, subfolder) in [
        (Shell::Bash, "bash-completion/completions"),
        (Shell::Zsh, "zsh/site-functions"),
        (Shell::Fish, "fish/vendor_completions.d"),
    ] {
        let folder = create_subfolder(share, subfolder)?;
        clap_complete::generate_to(shell, &mut command, "duan", folder)?;
    }
    Ok(())
}

fn create_subfolder(parent: &Path, name: &str) -> Result<PathBuf> {
    let folder = parent.join(name);
    fs::create_dir_all(&folder)?;
    Ok(folder)
}
