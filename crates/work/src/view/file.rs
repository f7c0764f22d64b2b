//! One file as it is in a view: as committed, with only some claims' changes.

use anyhow::Result;
use maestro_core::{Agent, Context, Work};
use maestro_lines::{ClaimFilter, Dependency, Pick, Weave};

use crate::tracking::content::Content;
use crate::tracking::line_ends::unmix;
use crate::tracking::texts::Texts;

pub(crate) struct FileView {
    /// `None` if there is no such file in the view.
    pub(crate) content: Option<Content>,
    /// A claim that the picked ones cannot do without.
    pub(crate) dependency: Option<Dependency>,
    /// The weave that is left once the content has been committed.
    pub(crate) rest: Weave,
}

impl FileView {
    pub(crate) fn new(
        cx: &Context,
        work: &Work,
        texts: &Texts,
        is_picked: ClaimFilter,
    ) -> Result<Self> {
        let supersedable = find_supersedable(cx, work)?;
        let woven = texts.woven();
        let view = woven.view(Pick {
            is_picked,
            may_supersede: &|claim| supersedable.contains(&claim),
        });

        // Lines in a new file need the claim that created it.
        let missing_creator = work
            .shape
            .filter(|creator| texts.base.is_none() && !is_picked(*creator));
        // What is too large to read cannot be changed in part.
        let mut missing_rest = None;
        if texts.is_mixed_with_stand_in(&view.text) {
            missing_rest = (0..work.claims.len()).find(|claim| !is_picked(*claim));
        }
        let mut dependency = view.dependency;
        if dependency.is_none()
            && let Some(claim) = missing_creator.or(missing_rest)
        {
            dependency = Some(Dependency::one_way(claim));
        }

        let mode_source = if work.shape.is_some_and(is_picked) {
            texts.now.as_ref()
        } else {
            texts.base.as_ref().or(texts.now.as_ref())
        };
        let bytes = unmix(view.text, woven.base, woven.now);
        let content = mode_source.map(|like| to_content(texts, bytes, like.blob.mode));
        Ok(Self {
            content,
            dependency,
            rest: view.rest,
        })
    }
}

pub(crate) fn to_content(texts: &Texts, bytes: Vec<u8>, mode: u32) -> Content {
    // The stand-in for a large file must stay marked as one.
    for whole in [&texts.now, &texts.base].into_iter().flatten() {
        if whole.blob.skipped && whole.bytes == bytes {
            return whole.clone();
        }
    }
    Content::new(bytes, mode)
}

/// Lists the claims that no living agent is sure to commit, so that nobody has to wait for them.
fn find_supersedable(cx: &Context, work: &Work) -> Result<Vec<usize>> {
    let mut supersedable = Vec::new();
    for (index, claim) in work.claims.iter().enumerate() {
        let agents: Vec<Agent> = cx.store.load_many(claim.author.agents())?;
        if claim.released || !claim.author.is_announced() || !agents.iter().any(Agent::is_alive) {
            supersedable.push(index);
        }
    }
    Ok(supersedable)
}
