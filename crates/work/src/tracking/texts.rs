//! The two texts of a file's work, loaded from the store.

use anyhow::Result;
use maestro_core::{Author, Blob, Context, Error, Timestamp, Work};
use maestro_lines::{
    ClaimFilter, Editor, LineEnds, MergeConflict, NumberedLine, Weave, WovenText, count_lines,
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
        let weave = Weave::from_stretches(&work.stretches, &work.overlaps, base_length, now_length);
        Ok(weave.map(|weave| Self { base, now, weave }))
    }

    /// Whether a text that was made from these has a large file's stand-in among other lines. Such
    /// a text is no content of the file.
    pub(crate) fn is_mixed_with_stand_in(&self, text: &[u8]) -> bool {
        let mut stand_ins = [&self.base, &self.now]
            .into_iter()
            .flatten()
            .filter(|content| content.blob.skipped);
        stand_ins.any(|stand_in| {
            text != stand_in.bytes
                && text
                    .windows(stand_in.bytes.len())
                    .any(|part| part == stand_in.bytes)
        })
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

    /// Makes the picked claims' changes in another text of the file, whose line ends may differ.
    pub(crate) fn apply_onto(
        &self,
        picked: ClaimFilter,
        target: &[u8],
    ) -> Result<Vec<u8>, MergeConflict> {
        let woven = self.woven();
        let (own_ends, target_ends) = match (LineEnds::of(woven.base), LineEnds::of(target)) {
            (Some(own_ends), Some(target_ends)) if own_ends != target_ends => {
                (own_ends, target_ends)
            }
            _ => return woven.apply_onto(picked, target),
        };

        match woven.apply_onto(picked, &own_ends.convert(target)) {
            Ok(applied) => Ok(target_ends.convert(&applied)),
            Err(mut conflict) => {
                conflict.partial = target_ends.convert(&conflict.partial);
                Err(conflict)
            }
        }
    }

    /// Makes `earlier` the base. The changes from there to the old base become `outside`'s.
    pub(super) fn start_earlier(&mut self, work: &mut Work, earlier: Content) {
        let outside = claims::find_or_add(work, &Author::Outside, Timestamp::now());
        let mut steps = vec![(outside, bytes_of(self.base.as_ref()).to_vec())];
        steps.extend(self.woven().steps());

        let base = split_lines(&earlier.bytes);
        let mut weave = Weave::unchanged(base.len());
        let mut old = base.clone();
        for (claim, text) in &steps {
            let new = split_lines(text);
            weave = weave
                .edit(&base, &old, &new, Editor::announced(*claim))
                .weave;
            old = new;
        }

        // Among repeated lines, a replay can give a claim others than those that it is known to
        // have.
        if !weave.has_added_lines_of(&self.weave) {
            weave = self
                .weave
                .rebase(&self.base_lines(), &base, &self.now_lines(), outside);
        }

        work.set_weave(&weave);
        work.base = Some(earlier.blob.clone());
        self.weave = weave;
        self.base = Some(earlier);
    }

    /// Returns the same work, measured from another base.
    pub(crate) fn rebase(&self, work: &Work, new_base: Option<&Content>) -> Work {
        self.rebase_as(work, new_base, &Author::Outside)
    }

    /// Like [`Self::rebase`], with an author for the changes that only the old base had.
    pub(super) fn rebase_as(
        &self,
        work: &Work,
        new_base: Option<&Content>,
        author: &Author,
    ) -> Work {
        let mut work = work.clone();
        let authors_claim = claims::find_or_add(&mut work, author, Timestamp::now());

        let new_base_lines = split_lines(bytes_of(new_base));
        let weave = self.weave.rebase(
            &self.base_lines(),
            &new_base_lines,
            &self.now_lines(),
            authors_claim,
        );
        work.set_weave(&weave);
        work.base = blob_of(new_base);

        if git_mode(work.base.as_ref()) == git_mode(work.now.as_ref()) {
            work.shape = None;
        } else if work.shape.is_none() {
            work.shape = Some(authors_claim);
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
