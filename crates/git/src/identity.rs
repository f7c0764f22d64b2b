//! Who a commit is by.

use anyhow::{Context as _, Result};
use maestro_core::{Checkout, CommitId};

use crate::command::Git;

/// A commit's author or committer.
#[derive(Clone, Debug, PartialEq)]
pub struct Identity {
    name: String,
    email: String,
    /// Seconds since 1970, and the time zone.
    date: String,
}

impl Identity {
    /// The author that git would give a new commit.
    pub fn author(checkout: &Checkout) -> Result<Self> {
        Self::parse(&Git::new(&checkout.root, ["var", "GIT_AUTHOR_IDENT"]).text()?)
    }

    /// The committer that git would give a new commit.
    pub fn committer(checkout: &Checkout) -> Result<Self> {
        Self::parse(&Git::new(&checkout.root, ["var", "GIT_COMMITTER_IDENT"]).text()?)
    }

    pub fn author_of(checkout: &Checkout, commit: &CommitId) -> Result<Self> {
        let format = ["--date=raw", "--format=%an <%ae> %ad"];
        Self::parse(
            &latest_commit(checkout)
                .args(format)
                .args([commit.as_str(), "--"])
                .text()?,
        )
    }

    /// Takes the name and address from the value of `--author`: as given, or else from the latest
    /// commit whose author matches.
    pub fn renamed(self, checkout: &Checkout, author: &str) -> Result<Self> {
        let mut found = author.to_owned();
        if !author.contains('>') {
            found = latest_commit(checkout)
                .args([
                    "--all",
                    "-i",
                    "--format=%aN <%aE>",
                    &format!("--author={author}"),
                ])
                .text()?;
        }

        let named = Self::parse(&found)
            .context("--author is not `Name <email>`, and matches no earlier author")?;
        Ok(Self {
            date: self.date,
            ..named
        })
    }

    fn parse(line: &str) -> Result<Self> {
        let (name, rest) = line
            .split_once('<')
            .context("an identity lacks its address")?;
        let (email, date) = rest
            .split_once('>')
            .context("an identity lacks its address")?;
        Ok(Self {
            name: name.trim().to_owned(),
            email: email.to_owned(),
            date: date.trim().to_owned(),
        })
    }

    /// `Name <email>`.
    pub fn name_and_address(&self) -> String {
        format!("{} <{}>", self.name, self.email)
    }

    /// Makes it the author of what the command does.
    pub fn set_as_author(&self, git: Git) -> Git {
        git.env("GIT_AUTHOR_NAME", &self.name)
            .env("GIT_AUTHOR_EMAIL", &self.email)
            .env("GIT_AUTHOR_DATE", format!("@{}", self.date))
    }
}

fn latest_commit(checkout: &Checkout) -> Git {
    Git::new(&checkout.root, ["log", "-n1", "--no-show-signature"])
}
