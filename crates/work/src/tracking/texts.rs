//! The two texts of a file's work, loaded from the store.

use anyhow::Result;
use maestro_core::{Author, Blob, Context, Error, Timestamp, Work};
use maestro_lines::{
    ClaimFilter, Dependency, DependencyKind, NumberedLine, Weave, WovenText, count_lines,
    split_lines,
};

use super::claims;
use super::content::{Content, blob_of, bytes_of, git_mode};

/// A file's committed and current content, and the weave that says who changed which line.
pub(crate) struct Texts {
    pub(crate) base: Option<Content>,
    pub(crate) now: Option<Content>,
    pub(crate) weave: Weave,
}

impl Texts {
    /// Returns `None` if a saved copy is damaged or gone. Content that is `at_hand` is not loaded
    /// again.
    pub(crate) fn load(
        cx: &Context,
        work: &Work,
        at_hand: Option<&Content>,
    ) -> Result<Option<Self>> {
        let now = match load_unless_at_hand(cx, work.now.as_ref(), at_hand) {
            Err(Error::Damaged(_)) => return Ok(None),
            loaded => loaded?,
        };
        let base = match load_unless_at_hand(cx, work.base.as_ref(), now.as_ref()) {
            Err(Error::Damaged(_)) => return Ok(None),
            loaded => loaded?,
        };
        if !claims::are_indexes_valid(work) {
            return Ok(None);
        }

        let base_length = count_lines(bytes_of(base.as_ref()));
        let now_length = count_lines(bytes_of(now.as_ref()));
        let weave = Weave::from_stretches(&work.stretches, base_length, now_length);
        Ok(weave.map(|weave| Self { base, now, weave }))
    }

    pub(crate) fn base_lines(&self) -> Vec<&[u8]> {
        split_lines(bytes_of(self.base.as_ref()))
    }

    pub(crate) fn now_lines(&self) -> Vec<&[u8]> {
        split_lines(bytes_of(self.now.as_ref()))
    }

    pub(crate) fn woven(&self) -> WovenText<'_> {
        WovenText {
            base: bytes_of(self.base.as_ref()),
            now: bytes_of(self.now.as_ref()),
            weave: &self.weave,
        }
    }

    /// Returns the committed file with only the picked claims' changes, or `None` if there would
    /// be no such file.
    pub(crate) fn content_with_only(&self, work: &Work, picked: ClaimFilter) -> Option<Content> {
        let gives_mode = if work.shape.is_some_and(picked) {
            self.now.as_ref()?
        } else {
            self.base.as_ref().or(self.now.as_ref())?
        };
        let bytes = self.woven().with_only(picked);

        // The stand-in for a large file must stay marked as one.
        for whole in [&self.now, &self.base].into_iter().flatten() {
            if whole.blob.skipped && whole.bytes == bytes {
                return Some(whole.clone());
            }
        }
        Some(Content::new(bytes, gives_mode.blob.mode))
    }

    /// Finds a claim that the picked ones cannot be committed without.
    pub(crate) fn dependency(&self, work: &Work, picked: ClaimFilter) -> Option<Dependency> {
        if let Some(dependency) = self.woven().dependency(picked) {
            return Some(dependency);
        }

        // Lines in a new file need the claim that created it.
        let creator = work.shape?;
        if self.base.is_some() || picked(creator) {
            return None;
        }
        Some(Dependency {
            claim: creator,
            kind: DependencyKind::OneWay,
        })
    }

    /// Returns the same work, measured from another base.
    pub(crate) fn rebase(&self, work: &Work, new_base: Option<&Content>) -> Work {
        let mut work = work.clone();
        let outside = claims::find_or_add(&mut work, &Author::Outside, Timestamp::now());

        let new_base_lines = split_lines(bytes_of(new_base));
        let weave = self.weave.rebase(
            &self.base_lines(),
            &new_base_lines,
            &self.now_lines(),
            outside,
        );
        work.stretches = weave.stretches();
        work.base = blob_of(new_base);

        if git_mode(work.base.as_ref()) == git_mode(work.now.as_ref()) {
            work.shape = None;
        } else if work.shape.is_none() {
            work.shape = Some(outside);
        }
        claims::compact(&mut work);
        work
    }
}

/// Returns the text of a line: from the base if it was removed, and else from the current file.
pub(crate) fn text_of_line<'a>(
    line: &NumberedLine,
    base: &[&'a [u8]],
    now: &[&'a [u8]],
) -> &'a [u8] {
    if line.kind.is_removed() {
        base[line.base]
    } else {
        now[line.now]
    }
}

fn load_unless_at_hand(
    cx: &Context,
    blob: Option<&Blob>,
    at_hand: Option<&Content>,
) -> maestro_core::Result<Option<Content>> {
    match at_hand {
        Some(content) if Some(&content.blob) == blob => Ok(Some(content.clone())),
        _ => Content::load_optional(&cx.store, blob),
    }
}
