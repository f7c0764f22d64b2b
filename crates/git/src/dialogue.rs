//! A git process that answers one request after another.

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout};

use anyhow::{Context as _, Result, ensure};

use crate::command::Git;

pub(crate) struct Dialogue {
    git: Child,
    requests: ChildStdin,
    replies: BufReader<ChildStdout>,
}

impl Dialogue {
    pub(crate) fn start(git: Git) -> Result<Self> {
        // A dialogue has no timeout, so it must not wait for a network.
        let mut git = git
            .env("GIT_FLUSH", "1")
            .env("GIT_NO_LAZY_FETCH", "1")
            .spawn_quietly()?;
        let requests = git.stdin.take().context("git has no stdin")?;
        let replies = BufReader::new(git.stdout.take().context("git has no stdout")?);
        Ok(Self {
            git,
            requests,
            replies,
        })
    }

    pub(crate) fn send(&mut self, request: &[u8], terminator: u8) -> Result<()> {
        Ok(self
            .requests
            .write_all(&[request, &[terminator]].concat())?)
    }

    /// Reads up to the terminator, which is left out.
    pub(crate) fn read_field(&mut self, terminator: u8) -> Result<String> {
        let mut field = Vec::new();
        self.replies.read_until(terminator, &mut field)?;
        ensure!(field.pop() == Some(terminator), "git has stopped answering");
        Ok(String::from_utf8_lossy(&field).into_owned())
    }

    pub(crate) fn read_bytes(&mut self, length: usize) -> Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        self.replies.read_exact(&mut bytes)?;
        Ok(bytes)
    }
}

impl Drop for Dialogue {
    fn drop(&mut self) {
        // It has answered all that anybody waits for, and holds no lock.
        let _ = self.git.kill();
        let _ = self.git.wait();
    }
}
