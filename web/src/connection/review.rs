//! The routes of a task's changes.

use overpane_shared::checkpoints::Kept;
use overpane_shared::prompt::Receipt;
use overpane_shared::review::{
    Branch, Changes, Comment, Commit, Committed, Continue, Diff, Discard, HunkChange, Look, Looked, Merge,
    MergeOptions, Opened, Progress, PullRequest, Pushed, Scope, SendComments, Stage, Viewed,
};
use overpane_shared::routes;
use overpane_shared::routes::queries::{ChangesQuery, CommentQuery, DiffQuery};
use overpane_shared::workspace::TaskId;

use super::api::{Error, call, call_patiently, perform};
use crate::model::review::Subject;

/// By the task's id.
#[derive(Clone, PartialEq)]
pub struct Api(pub TaskId);

impl Api {
    pub async fn changes(&self, scope: Scope) -> Result<Changes, Error> {
        call(routes::LIST_CHANGES.of(self.0).query(&ChangesQuery { scope })).await
    }

    pub async fn diff(&self, subject: &Subject) -> Result<Diff, Error> {
        let Subject { scope, path, from, hides_space, .. } = subject.clone();
        call_patiently(routes::SHOW_DIFF.of(self.0).query(&DiffQuery {
            scope,
            path,
            from,
            hide_space: hides_space,
        }))
        .await
    }

    pub async fn look(&self, is_done: bool) -> Result<Looked, Error> {
        call_patiently(routes::LOOK.of(self.0).body(&Look { is_done })).await
    }

    pub async fn change_hunk(&self, change: &HunkChange) -> Result<Kept, Error> {
        call_patiently(routes::CHANGE_HUNK.of(self.0).body(change)).await
    }

    pub async fn sent_comments(&self) -> Result<Vec<Comment>, Error> {
        call(routes::LIST_SENT_COMMENTS.of(self.0)).await
    }

    pub async fn set_viewed(&self, mark: &Viewed) -> Result<(), Error> {
        perform(routes::MARK_VIEWED.of(self.0).body(mark)).await
    }

    pub async fn stage(&self, stage: &Stage) -> Result<(), Error> {
        call_patiently(routes::STAGE.of(self.0).body(stage)).await.map(drop)
    }

    pub async fn discard(&self, discard: &Discard) -> Result<Kept, Error> {
        call_patiently(routes::DISCARD.of(self.0).body(discard)).await
    }

    pub async fn commit(&self, commit: &Commit) -> Result<Committed, Error> {
        call_patiently(routes::COMMIT.of(self.0).body(commit)).await
    }

    pub async fn branch(&self) -> Result<Branch, Error> {
        call(routes::SHOW_BRANCH.of(self.0)).await
    }

    pub async fn merge(&self, options: &MergeOptions) -> Result<Merge, Error> {
        call_patiently(routes::MERGE.of(self.0).body(options)).await
    }

    pub async fn update(&self) -> Result<Progress, Error> {
        call_patiently(routes::UPDATE_TASK.of(self.0)).await
    }

    pub async fn resume(&self, allow_markers: bool) -> Result<Progress, Error> {
        call_patiently(routes::CONTINUE_TASK.of(self.0).body(&Continue { allow_markers })).await
    }

    pub async fn abort(&self) -> Result<Kept, Error> {
        call_patiently(routes::ABORT.of(self.0)).await
    }

    pub async fn push(&self) -> Result<Pushed, Error> {
        call_patiently(routes::PUSH.of(self.0)).await
    }

    pub async fn pull_request(&self, request: &PullRequest) -> Result<Opened, Error> {
        call_patiently(routes::OPEN_PULL_REQUEST.of(self.0).body(request)).await
    }

    pub async fn comments(&self) -> Result<Vec<Comment>, Error> {
        call(routes::LIST_COMMENTS.of(self.0)).await
    }

    pub async fn save_comment(&self, comment: &Comment) -> Result<Vec<Comment>, Error> {
        call(routes::SAVE_COMMENT.of(self.0).body(comment)).await
    }

    pub async fn remove_comment(&self, id: u32) -> Result<Vec<Comment>, Error> {
        call(routes::REMOVE_COMMENT.of(self.0).query(&CommentQuery { id })).await
    }

    pub async fn send_comments(&self, send: &SendComments) -> Result<Receipt, Error> {
        call_patiently(routes::SEND_COMMENTS.of(self.0).body(send)).await
    }
}
